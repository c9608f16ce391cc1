"""grpcurl, which knows the service by reflection alone."""

import base64
import json
import subprocess


def grpcurl(*args):
    return subprocess.run(["grpcurl", "-max-time", "120", *args], capture_output=True, text=True, check=False)


def with_token(daemon):
    return ["-H", f"authorization: Bearer {daemon['token']}"]


def call(daemon, method, *requests):
    data = " ".join(json.dumps(request) for request in requests or [{}])
    run = grpcurl("-plaintext", *with_token(daemon), "-d", data, daemon["address"], f"rigcast.v1.Rigcast/{method}")
    assert run.returncode == 0, run.stderr
    return json.loads("[" + run.stdout.replace("\n}\n{", "\n},\n{") + "]")


def test_reflection_lists_and_describes_but_only_with_the_token(start_daemon):
    daemon = start_daemon()
    listed = grpcurl("-plaintext", *with_token(daemon), daemon["address"], "list").stdout.split()
    assert {"rigcast.v1.Rigcast", "grpc.health.v1.Health"} <= set(listed)
    described = grpcurl("-plaintext", *with_token(daemon), daemon["address"], "describe", "rigcast.v1.Rigcast")
    assert "rpc RetargetLive ( stream" in described.stdout
    refused = grpcurl("-plaintext", daemon["address"], "list")
    assert "Unauthenticated" in refused.stderr


def test_it_builds_lists_fetches_and_streams(start_daemon, workspace):
    daemon = start_daemon()
    assert call(daemon, "WaitSettled")[0]["totals"]["fresh"] == 3
    assert call(daemon, "Build", {"selection": {"targets": ["tall"]}}) == [{"fresh": 1}]
    [job] = call(daemon, "ListJobs", {"selection": {"targets": ["tall"]}})[0]["jobs"]
    assert (job["output"], job["state"]) == ("out/tall/walk.glb", "JOB_STATE_FRESH")
    parts = call(daemon, "FetchOutput", {"output": job["output"]})
    assert b"".join(base64.b64decode(part["data"]) for part in parts) == (workspace / job["output"]).read_bytes()

    start = {"start": {"source": "slim", "target": "tall"}}
    skeletons = call(daemon, "RetargetLive", start)[0]["skeletons"]
    _, answer = call(daemon, "RetargetLive", start, {"frame": {"pose": skeletons["source"]["rest"]}})
    assert len(answer["pose"]["rotations"]) == 4 * len(skeletons["target"]["joints"])


def test_the_remote_address_takes_tls_and_the_token(start_daemon, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=rigcast", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([*make, *subject], check=True, capture_output=True)
    daemon = start_daemon("--remote", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", key)
    status = [daemon["remote_address"], "rigcast.v1.Rigcast/GetStatus"]
    assert json.loads(grpcurl("-cacert", certificate, *with_token(daemon), *status).stdout)["pid"] == daemon["pid"]
    assert "Unauthenticated" in grpcurl("-cacert", certificate, *status).stderr
    assert grpcurl("-plaintext", "-connect-timeout", "2", *with_token(daemon), *status).returncode != 0
