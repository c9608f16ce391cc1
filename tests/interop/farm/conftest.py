import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cluster import BUCKET, Cluster, kill

BINARY = os.environ["RIGCAST_BINARY"]


class Checkout:
    def __init__(self, root, cluster):
        self.root, self.cluster = root, cluster

    def start(self, command, **variables):
        environment = self.cluster.environment | variables
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def start_farm(self, *flags, scheduler=None):
        program = [sys.executable, "-m", "rigcast.farm", scheduler or self.cluster.scheduler]
        return self.start([*program, "--json", "-C", self.root, *flags])

    def rigcast(self, *arguments, status=0, **variables):
        return ended(self.start([BINARY, "--json", "-C", self.root, *arguments], **variables), status)

    def farm(self, *flags, status=0, scheduler=None):
        return ended(self.start_farm(*flags, scheduler=scheduler), status)

    def outputs(self):
        return {path.relative_to(self.root): path.read_bytes() for path in self.root.glob("out/**/*.glb")}


def ended(process, status=0):
    """Its JSON, with its standard error under "said"."""
    try:
        output, said = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == status and "Traceback" not in said, said
    return json.loads(output) | {"said": said}


def counts(result):
    return [result[key] for key in ("built", "restored", "fresh", "failed")]


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def add_workers(cluster):
    """The workers of one test."""
    names = []

    def add(**workers):
        names.extend(workers)
        cluster.add_workers(workers)

    yield add
    for name in names:
        kill(cluster.processes[name])


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    root = tmp_path_factory.mktemp("samples")
    subprocess.run([BINARY, "init", root, "--sample"], check=True, capture_output=True)
    shutil.rmtree(root / ".rigcast", ignore_errors=True)
    return root


@pytest.fixture(scope="session")
def expected(samples, cluster, tmp_path_factory):
    """The outputs of a build with no shared cache."""
    local = Checkout(Path(shutil.copytree(samples, tmp_path_factory.mktemp("local") / "game")), cluster)
    built = local.rigcast("build")["built"]
    assert len(local.outputs()) == built > 20
    return local.outputs()


@pytest.fixture
def checkout(samples, cluster, tmp_path):
    """Makes new checkouts, which share a part of the bucket that no other test uses."""

    def make(name, write=False):
        root = Path(shutil.copytree(samples, tmp_path / name))
        with open(root / "rigcast.toml", "a") as manifest:
            location = f"s3://{BUCKET}/{tmp_path.name}/café + 100%"
            manifest.write(f"\n[shared_cache]\nlocation = '{location}'\nwrite = {json.dumps(write)}\ntimeout = 120\n")
        return Checkout(root, cluster)

    return make
