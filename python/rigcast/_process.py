"""Finds the `rigcast` program, and runs it for its JSON."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ._errors import BinaryNotFoundError, Diagnostic, RigcastError

StrPath: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]
Json: TypeAlias = dict[str, Any]
Record = TypeVar("Record")


def find_binary() -> Path:
    """The program that `RIGCAST_BINARY` names, or else this package's own, or else the one on `PATH`."""
    if named := os.environ.get("RIGCAST_BINARY"):
        found = shutil.which(named)
        if not found:
            raise BinaryNotFoundError(f"RIGCAST_BINARY is {named!r}, which is no program")
    else:
        found = _packaged_binary() or shutil.which("rigcast")
        if not found:
            raise BinaryNotFoundError("no rigcast program: install the wheel, put it on PATH, or set RIGCAST_BINARY")
    return Path(found).absolute()


@cache
def _packaged_binary() -> str | None:
    try:
        files = metadata.files("rigcast") or []
    except metadata.PackageNotFoundError:
        return None
    recorded = [Path(file.locate()).parent for file in files if file.name in ("rigcast", "rigcast.exe")]
    # `pip install --target` moves the program beside the package, and leaves its record as it was.
    folders = [Path(__file__).parent.parent / "bin", *recorded]
    return shutil.which("rigcast", path=os.pathsep.join(os.path.normpath(folder) for folder in folders))


def run(*arguments: StrPath, expect: str, directory: StrPath = ".") -> tuple[Json, bool]:
    """A command's JSON, and whether it succeeded. One that ended before it could print the key `expect` raises."""
    done = subprocess.run(
        [find_binary(), "--json", "-C", os.path.abspath(directory), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        # A host with no console, such as Maya, would show one for each call.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    if done.returncode not in (0, 1, 2) or not done.stdout:
        said = done.stderr.strip().split("\n\n")[0].removeprefix("error: ")
        raise RigcastError(said if done.returncode == 2 else f"rigcast ended with status {done.returncode}: {said}")
    answer: Json = json.loads(done.stdout)
    if expect not in answer:
        raise failure(answer)
    return answer, done.returncode == 0


def flags(**values: StrPath | float | Iterable[str] | None) -> list[str]:
    """Each value is joined to its flag, so that one which starts with a dash stays a value."""
    written = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            written.append(flag)
        elif isinstance(value, os.PathLike):
            written.append(f"{flag}={os.fspath(value)}")
        elif isinstance(value, Iterable):
            written += [f"{flag}={item}" for item in names(value)]
        elif value is not None and value is not False:
            written.append(f"{flag}={value}")
    return written


def names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def record(kind: type[Record], values: Json, **converted: object) -> Record:
    """A dataclass from the keys that it knows, since a later program may print more."""
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: value for key, value in (values | converted).items() if key in known})


def diagnostics(answer: Json) -> tuple[Diagnostic, ...]:
    return tuple(record(Diagnostic, one) for one in answer["diagnostics"])


def failure(answer: Json) -> RigcastError:
    found = diagnostics(answer)
    return RigcastError("\n".join(str(one) for one in found if one.severity == "error"), found)
