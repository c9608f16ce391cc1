"""Calls on single files, which need no workspace."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ._errors import Diagnostic
from ._process import Names, StrPath, diagnostics, failure, flags, record, run


@dataclass(frozen=True, kw_only=True)
class RetargetResult:
    outputs: Mapping[Path, tuple[str, ...]]
    """Each file that was written, and the names of the clips in it."""
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True, kw_only=True)
class Joint:
    name: str
    parent: str | None
    chain: str | None


@dataclass(frozen=True, kw_only=True)
class Clip:
    name: str
    seconds: float
    frames: int
    fps: float


@dataclass(frozen=True, kw_only=True)
class Inspection:
    joints: tuple[Joint, ...]
    clips: tuple[Clip, ...]
    roles: Mapping[str, str]
    """Joint names, by their VRM 1.0 roles."""
    missing_roles: tuple[str, ...]
    diagnostics: tuple[Diagnostic, ...]


def retarget(
    source: StrPath,
    target: StrPath,
    output: StrPath,
    *,
    clips: Names = (),
    stack: StrPath = "default",
    profiles: Names = (),
    fps: float | None = None,
    mesh: bool = True,
    add_root: bool = False,
    source_rig: StrPath | None = None,
    target_rig: StrPath | None = None,
    map: StrPath | None = None,
) -> RetargetResult:
    """Puts the clips of a file or folder onto a character, as `rigcast retarget` does. Raises if any clip fails."""
    how = flags(output=output, clip=clips, stack=stack, profile=profiles, fps=fps, no_mesh=not mesh, add_root=add_root)
    documents = flags(source_rig=source_rig, target_rig=target_rig, map=map)
    answer, ok = run("retarget", *how, *documents, "--", source, target, expect="outputs")
    if not ok:
        raise failure(answer)
    outputs = {Path(one["output"]): tuple(one["clips"]) for one in answer["outputs"]}
    return RetargetResult(outputs=outputs, diagnostics=diagnostics(answer))


def inspect(file: StrPath, *, character: str | None = None) -> Inspection:
    """What a file holds. `character` chooses one of several, by name or by number."""
    answer, _ = run("inspect", *flags(character=character), "--", file, expect="joints")
    return Inspection(
        joints=tuple(record(Joint, joint) for joint in answer["joints"]),
        clips=tuple(record(Clip, clip) for clip in answer["clips"]),
        roles=answer["roles"],
        missing_roles=tuple(answer["missing_roles"]),
        diagnostics=diagnostics(answer),
    )
