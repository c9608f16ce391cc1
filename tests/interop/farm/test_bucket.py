"""The shared cache in a real S3 server, which checks signatures and rights."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cluster import HOST
from conftest import counts

WALK = ("--clip", "walk")


def test_what_ci_built_is_a_download_for_a_reader(checkout, cluster, expected):
    assert checkout("ci", write=True).rigcast("build")["shared_cache"]["uploaded"] == len(expected)
    desk = checkout("desk")
    keys = {"RIGCAST_S3_ACCESS_KEY_ID": "reader", "RIGCAST_S3_SECRET_ACCESS_KEY": cluster.keys["reader"]}
    assert counts(desk.rigcast("build", **keys)) == [0, len(expected), 0, 0]
    assert desk.outputs() == expected


def test_a_local_cache_can_be_uploaded_later(checkout):
    desk = checkout("desk")
    built = desk.rigcast("build", *WALK)["built"]
    first, again = desk.rigcast("upload", *WALK), desk.rigcast("upload", *WALK)
    assert (first["uploaded"], first["solved"], again["uploaded"], again["present"]) == (built, 0, 0, built)


def test_a_refusal_is_one_warning_that_shows_no_keys(checkout, cluster):
    reader = {"RIGCAST_S3_ACCESS_KEY_ID": "reader", "RIGCAST_S3_SECRET_ACCESS_KEY": cluster.keys["reader"]}
    cases = {
        "SignatureDoesNotMatch": {"RIGCAST_S3_SECRET_ACCESS_KEY": "not-the-secret"},
        "InvalidAccessKeyId": {"RIGCAST_S3_ACCESS_KEY_ID": "not-the-id"},
        "NoSuchBucket": {"RIGCAST_SHARED_CACHE": "s3://no-such-bucket"},
        "AccessDenied": reader,
    }
    for code, variables in cases.items():
        result = checkout(code, write=True).rigcast("build", *WALK, RIGCAST_LOG="trace", **variables)
        assert counts(result) == [3, 0, 0, 0]
        assert result["said"].count("shared cache") == 1 and code in result["said"], result["said"]
        assert not any(secret in str(result) for secret in [*cluster.keys.values(), "not-the-"])


class EmptyBucket(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)


def test_https_needs_a_certificate_that_the_system_trusts(checkout, tmp_path):
    def certificate(name):
        subject = [
            "-subj",
            f"/CN={name}",
            "-addext",
            f"subjectAltName=IP:{HOST}",
            "-addext",
            "basicConstraints=CA:FALSE",
        ]
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return str(tmp_path / f"{name}.pem")

    own, other = certificate("own"), certificate("other")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(own, tmp_path / "own.key")
    with ThreadingHTTPServer((HOST, 0), EmptyBucket) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        endpoint = f"https://{HOST}:{server.server_port}"
        trusting, doubting = (
            checkout(name).rigcast("build", *WALK, RIGCAST_S3_ENDPOINT=endpoint, SSL_CERT_FILE=file)
            for name, file in (("trusting", own), ("doubting", other))
        )
        server.shutdown()
    assert "shared_cache" in trusting and "shared cache" not in trusting["said"]
    assert "invalid peer certificate" in doubting["said"]
