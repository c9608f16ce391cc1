"""Reaches a workspace through the `rigcast` program, since Blender's Python has no gRPC. Nothing here uses `bpy`."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from .errors import LinkError
from .motion import Motion, read_binds, read_motion
from .transforms import Array


@dataclass(frozen=True)
class Workspace:
    program: str
    root: Path

    def start_daemon(self) -> None:
        self.run("watch", "--detach")

    def read(self, output: str, clip: str, target: str) -> Motion:
        """Other formats than GLB are converted, so that one reader serves. With no mesh, that loses the bind pose."""
        path = self.root / output
        if path.suffix.lower() == ".glb":
            return read_motion(path.read_bytes(), clip, {})
        return read_motion(self.convert(path), clip, self._binds(output, target))

    def _binds(self, output: str, target: str) -> dict[str, Array]:
        try:
            asset = _asset_of(self, output, file_version(self.root / f"rigs/{target}.toml"))
            return _binds_of(self, asset, file_version(asset))
        except LinkError:
            # Most armatures rest in the node pose, and one that does not is refused when it is fitted.
            return {}

    def convert(self, path: Path) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            converted = Path(folder, "converted.glb")
            self.run("convert", "--no-mesh", "--output", converted, path)
            return converted.read_bytes()

    def spawn(self, *arguments: str | Path) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                [self.program, "--json", "-C", self.root, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            advice = "Set the rigcast program in the add-on's preferences"
            raise LinkError(f'Cannot run "{self.program}": {error.strerror}. {advice}') from error

    def run(self, *arguments: str | Path) -> Any:
        process = self.spawn(*arguments)
        said, _ = process.communicate()
        if process.returncode:
            raise LinkError(first_error(json.loads(said)) if said else f"rigcast {arguments[0]} failed")
        return json.loads(said)


@lru_cache(maxsize=64)
def _asset_of(workspace: Workspace, output: str, rig_version: str) -> Path:
    inputs = workspace.run("explain", "--", output)["inputs"]
    _, asset, *_ = next(one["files"] for one in inputs if one["name"] == "target")
    return Path(workspace.root, asset)


@lru_cache(maxsize=16)
def _binds_of(workspace: Workspace, asset: Path, version: str) -> dict[str, Array]:
    return read_binds(workspace.convert(asset))


def file_version(path: Path) -> str:
    try:
        found = path.stat()
    except OSError:
        return ""
    return f"{found.st_mtime_ns} {found.st_size}"


def first_error(holder: dict[str, Any]) -> str:
    for found in holder["diagnostics"]:
        if found["severity"] == "error":
            place = ":".join(str(part) for part in (found["file"], found["line"]) if part)
            return f"{place}: {found['message']}" if place else str(found["message"])
    return ""
