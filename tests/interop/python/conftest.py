"""A copy of the sample workspace, and a daemon on it."""

import shutil
from pathlib import Path

import pytest
import rigcast
from rigcast.daemon import Daemon


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).resolve().parents[3]


@pytest.fixture
def workspace(repository, tmp_path, monkeypatch):
    """The walk on three characters. It is also the current folder."""
    root = tmp_path / "my workspace é"
    for folder in ["assets", "rigs", "configs"]:
        shutil.copytree(repository / folder, root / folder)
    shutil.copy(repository / "rigcast.toml", root)
    rule = root / "configs/exports/samples.toml"
    rule.write_text(rule.read_text().replace("*.glb", "walk*.glb"))
    monkeypatch.chdir(root)
    return rigcast.Workspace(root)


@pytest.fixture
def daemon(workspace):
    daemon = Daemon(workspace.root, start=True)
    yield daemon
    daemon.stop()


@pytest.fixture
def break_stout(workspace):
    """Makes the second line of a rig wrong."""
    text = 'format = 1\nasset = 7\npelvis = "hip"\n'
    return lambda: (workspace.root / "rigs/stout.toml").write_text(text)
