"""The add-on, installed as a user installs it, and workspaces for it to follow."""

import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from stage import REPOSITORY, Stage


@pytest.fixture(scope="session")
def add_on(tmp_path_factory):
    assert "BLENDER_USER_RESOURCES" in os.environ, "run.sh keeps these tests out of your own Blender"
    package = tmp_path_factory.mktemp("package") / "rigcast_link.zip"
    tool = Path(bpy.utils.system_resource("SCRIPTS")) / "addons_core/bl_pkg/cli/blender_ext.py"
    build = ["build", "--source-dir", REPOSITORY / "blender/rigcast_link", "--output-filepath", package]
    subprocess.run([sys.executable, tool, *build], check=True)
    bpy.ops.extensions.package_install_files(filepath=str(package), repo="user_default", enable_on_install=True)
    name = "bl_ext.user_default.rigcast_link"
    yield sys.modules[name]
    bpy.ops.preferences.addon_disable(module=name)


@pytest.fixture
def stage(add_on, tmp_path):
    stage = Stage(add_on, tmp_path / "my workspace é")
    yield stage
    stage.close()


@pytest.fixture(scope="session")
def corpus():
    if "RIGCAST_CORPUS" not in os.environ:
        pytest.skip("RIGCAST_CORPUS is not set")
    return Path(os.environ["RIGCAST_CORPUS"])
