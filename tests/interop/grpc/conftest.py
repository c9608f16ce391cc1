"""A copy of the sample workspace, and a daemon on it."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def rigcast():
    return os.environ["RIGCAST"]


@pytest.fixture
def workspace(repository, tmp_path):
    """The samples, cut down to the walk. The folder's name needs escaping in a URI."""
    root = tmp_path / "my workspace é"
    for folder in ["assets", "rigs", "configs"]:
        shutil.copytree(repository / folder, root / folder)
    shutil.copy(repository / "rigcast.toml", root)
    rule = root / "configs/exports/samples.toml"
    rule.write_text(rule.read_text().replace("*.glb", "walk*.glb"))
    return root


@pytest.fixture(scope="session")
def wait_for():
    def wait(probe):
        deadline = time.monotonic() + 120
        while not (value := probe()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture
def start_daemon(rigcast, workspace, wait_for):
    """Returns what the daemon wrote to daemon.json."""
    started = []

    def start(*flags):
        started.append(subprocess.Popen([rigcast, "-C", workspace, "watch", *flags]))
        contact = workspace / ".rigcast/daemon.json"
        wait_for(lambda: contact.exists() or started[-1].poll() is not None)
        return json.loads(contact.read_text())

    yield start
    for daemon in started:
        daemon.terminate()
        assert daemon.wait(60) == 0
