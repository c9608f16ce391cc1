"""An S3 server, a Dask scheduler and workers, each bound to loopback and ended with the cluster."""

import json
import os
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from pathlib import Path

HOST = "127.0.0.1"
BUCKET = "anim"
Process = subprocess.Popen[bytes]


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def wait_until(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.1)


def kill(process: Process) -> None:
    """With its children. Nothing here is worth the half minute that SeaweedFS takes to stop by itself."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def status_of(port: int, method: str, path: str, body: bytes | None = None) -> int:
    """Zero, if nothing answers."""
    connection = HTTPConnection(HOST, port, timeout=30)
    try:
        connection.request(method, path, body)
        return connection.getresponse().status
    except OSError:
        return 0
    finally:
        connection.close()


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes: dict[str, Process] = {}
        self.keys = {name: secrets.token_hex(16) for name in ("writer", "reader")}
        s3_port, self.filer_port, scheduler_port, *self._spare_ports = free_ports(9)
        self._s3_port, self._scheduler_port = s3_port, scheduler_port
        self.scheduler = f"tcp://{HOST}:{scheduler_port}"
        # None of the user's own settings, so that nothing can reach their store or their Dask.
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name == "RIGCAST_BINARY" or not name.startswith(("RIGCAST_", "DASK_", "AWS_", "WEED_"))
        } | {
            "NO_PROXY": HOST,
            "RIGCAST_S3_ENDPOINT": f"http://{HOST}:{s3_port}",
            "RIGCAST_S3_ACCESS_KEY_ID": "writer",
            "RIGCAST_S3_SECRET_ACCESS_KEY": self.keys["writer"],
        }

    def start(self) -> None:
        self._start_store()
        self._spawn("scheduler", ["dask", "scheduler", *self._dask_flags(), f"--port={self._scheduler_port}"])
        self._wait_for("store", lambda: status_of(self.filer_port, "POST", f"/buckets/{BUCKET}/") == 201)
        # For its first ten seconds or so, SeaweedFS holds back any write that needs a volume.
        self._wait_for(
            "store", lambda: status_of(self.filer_port, "PUT", f"/buckets/{BUCKET}/ready", bytes(9999)) == 201
        )
        self._wait_for("store", lambda: status_of(self._s3_port, "GET", f"/{BUCKET}/ready") == 403)
        self._wait_for("scheduler", lambda: "Scheduler at" in self.log("scheduler"))

    def stop(self) -> None:
        for process in self.processes.values():
            kill(process)
        # SeaweedFS puts a socket for each gRPC port there, whatever TMPDIR says.
        for port in self._spare_ports:
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()

    def add_workers(self, workers: Mapping[str, Mapping[str, str]]) -> None:
        """Each by name, with the changes to its environment."""
        for name, changes in workers.items():
            flags = [*self._dask_flags(), "--no-nanny", "--nthreads=1", f"--name={name}"]
            self._spawn(name, ["dask", "worker", self.scheduler, *flags, f"--local-directory={self.folder}"], changes)
        for name in workers:
            self._wait_for(name, lambda name=name: "Registered to" in self.log(name))  # type: ignore[misc]

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def _dask_flags(self) -> list[str]:
        # Dask listens on every interface unless told, and serves HTTP even with no dashboard.
        return [f"--host={HOST}", "--no-dashboard", f"--dashboard-address={HOST}:{free_ports(1)[0]}"]

    def _start_store(self) -> None:
        rights = {"writer": ["Read", "List", "Write"], "reader": ["Read", "List"]}
        identities = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": self.keys[name]}], "actions": actions}
            for name, actions in rights.items()
        ]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        (self.folder / "store").mkdir()
        others = ["master.port", "volume.port", *(f"{part}.port.grpc" for part in ("master", "volume", "filer", "s3"))]
        settings: dict[str, object] = {
            "ip": HOST,
            "ip.bind": HOST,
            "dir": self.folder / "store",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 64,
            "filer.port": self.filer_port,
            "filer.localSocket": "filer.sock",
            "s3.port": self._s3_port,
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "s3.config": "s3.json",
            **dict(zip(others, self._spare_ports, strict=True)),
        }
        self._spawn("store", ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in settings.items())])

    def _spawn(self, name: str, command: list[str], changes: Mapping[str, str] | None = None) -> None:
        with open(self.folder / f"{name}.log", "wb") as log:
            self.processes[name] = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**self.environment, "TMPDIR": str(self.folder), **(changes or {})},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _wait_for(self, name: str, holds: Callable[[], bool]) -> None:
        wait_until(f"{name} is ready", lambda: self.processes[name].poll() is not None or holds())
        if self.processes[name].returncode is not None:
            raise RuntimeError(f"{name} has ended:\n{self.log(name)[-2000:]}")
