"""What `review`, `accept`, `reject` and `diff` answer. Ranges of frames count from zero and include both ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ._errors import Diagnostic
from ._process import Json, record

Standing: TypeAlias = Literal["unreviewed", "accepted", "stale", "rejected"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    check: str
    layer: str
    frames: tuple[tuple[int, int], ...]
    clip: str
    message: str
    cause: str
    cure: str
    file: str | None
    line: int | None
    waived: bool
    part: str = ""
    worst: float | None = None
    limit: float | None = None


@dataclass(frozen=True, kw_only=True)
class Measure:
    """One check's figure, on the part that does worst. The limit applies to `value`."""

    value: float
    limit: float
    unit: str
    mean: float | None
    part: str
    worst: float
    frame: int


@dataclass(frozen=True, kw_only=True)
class Contact:
    chain: str
    part: str
    on: str
    frames: tuple[int, int]
    source_frames: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class ClipReview:
    name: str
    standing: Standing
    frames: int
    fps: float
    measures: Mapping[str, Measure] = field(hash=False)
    contacts: tuple[Contact, ...]


@dataclass(frozen=True, kw_only=True)
class Review:
    output: str
    passed: bool
    standing: Standing
    findings: tuple[Finding, ...]
    score: float = 0.0
    """The worst figure over its limit. Above 1, a check fails."""
    clips: tuple[ClipReview, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ReviewResult:
    ok: bool
    jobs: tuple[Review, ...]
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True, kw_only=True)
class VerdictResult:
    """The outputs that got the verdict. The diagnostics say why any other was refused."""

    ok: bool
    outputs: tuple[str, ...]
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True, kw_only=True)
class ClipChange:
    name: str
    frames: tuple[tuple[int, int], ...]
    joints: Mapping[str, float] = field(hash=False)
    """The millimetres that each joint moved, the furthest first."""
    measures: Mapping[str, tuple[float, float]] = field(hash=False)
    """Each figure that changed, then and now."""
    curves: tuple[str, ...]
    removed_joints: tuple[str, ...]
    added_joints: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class OutputChange:
    output: str
    change: Literal["added", "removed", "broken", "moved"]
    inputs: tuple[str, ...]
    clips: tuple[ClipChange, ...]


@dataclass(frozen=True, kw_only=True)
class DiffResult:
    ok: bool
    outputs: tuple[OutputChange, ...]
    unchanged: int
    diagnostics: tuple[Diagnostic, ...]


def read_review(job: Json) -> Review:
    return record(Review, job, findings=tuple(map(_finding, job["findings"])), clips=tuple(map(_clip, job["clips"])))


def read_change(output: Json) -> OutputChange:
    clips = tuple(map(_clip_change, output.get("clips", ())))
    return record(OutputChange, output, inputs=tuple(output.get("inputs", ())), clips=clips)


def _ranges(frames: list[list[int]]) -> tuple[tuple[int, int], ...]:
    return tuple((first, last) for first, last in frames)


def _finding(found: Json) -> Finding:
    return record(Finding, found, frames=_ranges(found["frames"]), waived=found["waived"] is not None)


def _contact(found: Json) -> Contact:
    return record(Contact, found, frames=tuple(found["frames"]), source_frames=tuple(found["source_frames"]))


def _clip(clip: Json) -> ClipReview:
    measures = {check: record(Measure, figures) for check, figures in clip["measures"].items()}
    return record(ClipReview, clip, measures=measures, contacts=tuple(map(_contact, clip["contacts"])))


def _clip_change(clip: Json) -> ClipChange:
    return ClipChange(
        name=clip["name"],
        frames=_ranges(clip["frames"]),
        joints={moved["joint"]: moved["mm"] for moved in clip["joints"]},
        measures={figure["check"]: (figure["then"], figure["now"]) for figure in clip["measures"]},
        curves=tuple(changed["curve"] for changed in clip["curves"]),
        removed_joints=tuple(clip["joint_names"]["removed"]),
        added_joints=tuple(clip["joint_names"]["added"]),
    )
