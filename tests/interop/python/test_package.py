import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
import rigcast


def test_the_wheel_carries_the_program_and_its_types(repository, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert rigcast.find_binary() == Path(sys.prefix, "bin/rigcast")
    version = subprocess.check_output([rigcast.find_binary(), "--version"], text=True)
    assert version.split() == ["rigcast", metadata.version("rigcast")]
    assert Path(rigcast.__file__).is_relative_to(sys.prefix)
    assert Path(rigcast.__file__).with_name("py.typed").exists()


def test_the_environment_chooses_another_program(tmp_path, monkeypatch):
    other = tmp_path / "other"
    monkeypatch.setenv("RIGCAST_BINARY", str(other))
    with pytest.raises(rigcast.BinaryNotFoundError, match="RIGCAST_BINARY"):
        rigcast.find_binary()
    other.write_text("#!/bin/sh\necho out of memory >&2\nexit 101\n")
    other.chmod(0o755)
    with pytest.raises(rigcast.RigcastError, match="status 101: out of memory"):
        rigcast.inspect("walk.glb")


def test_generated_stubs_are_not_hidden_and_grpc_is_not_loaded(tmp_path):
    (tmp_path / "rigcast/v1").mkdir(parents=True)
    (tmp_path / "rigcast/v1/types_pb2.py").touch()
    program = "import sys, rigcast.v1.types_pb2; rigcast.retarget; assert 'grpc' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_the_manuals_examples_run(repository, workspace, daemon):
    examples = re.findall(r"```python\n(.*?)```", (repository / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) >= 3
    for example in examples:
        subprocess.run([sys.executable, "-c", example], check=True, timeout=120)
