"""`just farm`: builds a workspace, or new samples, on a farm that lives only as long as the build."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from cluster import BUCKET, Cluster
from rigcast import find_binary


def main(workspace: str | None = None) -> int:
    # Unwinds like Ctrl-C, so that the cluster is stopped.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="rigcast-farm-") as folder:
        if workspace is None:
            workspace = f"{folder}/samples"
            subprocess.run([find_binary(), "init", workspace, "--sample"], check=True, stdout=subprocess.DEVNULL)
        cluster = Cluster(Path(folder))
        try:
            cluster.start()
            cluster.add_workers({"one": {}, "two": {}})
            endpoint = cluster.environment["RIGCAST_S3_ENDPOINT"]
            print(f"S3 at {endpoint}; Dask at {cluster.scheduler}, with two workers", flush=True)
            command = [sys.executable, "-m", "rigcast.farm", cluster.scheduler, "-C", workspace]
            environment = cluster.environment | {"RIGCAST_SHARED_CACHE": f"s3://{BUCKET}"}
            return subprocess.run(command, env=environment).returncode
        finally:
            cluster.stop()


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:2]))
