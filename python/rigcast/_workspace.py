"""Calls on a workspace that run to their end, with no daemon."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ._errors import Diagnostic, RigcastError
from ._process import Json, Names, StrPath, diagnostics, flags, record, run


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    ok: bool
    jobs: int
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True, kw_only=True)
class BuildResult:
    """Counts of jobs: solved, taken from the cache, up to date already, and failed."""

    ok: bool
    built: int
    restored: int
    fresh: int
    failed: int
    failed_outputs: tuple[str, ...]
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True, kw_only=True)
class Finding:
    check: str
    layer: str
    frames: tuple[tuple[int, int], ...]
    """Ranges that count from zero and include both ends."""
    clip: str
    message: str
    cause: str
    cure: str
    file: str | None
    line: int | None
    waived: bool


@dataclass(frozen=True, kw_only=True)
class Review:
    output: str
    passed: bool
    standing: Literal["unreviewed", "accepted", "stale", "rejected"]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, kw_only=True)
class ReviewResult:
    ok: bool
    jobs: tuple[Review, ...]
    diagnostics: tuple[Diagnostic, ...]


class Workspace:
    """The workspace that holds a folder. A failed job or check is a result whose `ok` is false."""

    def __init__(self, folder: StrPath = ".") -> None:
        start = Path(folder).resolve()
        if not start.is_dir():
            raise RigcastError(f"{start} is no folder")
        root = next((above for above in (start, *start.parents) if (above / "rigcast.toml").is_file()), None)
        if root is None:
            raise RigcastError(f"{start} is in no workspace: there is no rigcast.toml in it or above it")
        self.root: Path = root

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    def check(self) -> CheckResult:
        """Finds every problem, and builds nothing."""
        answer, ok = run("check", expect="jobs", directory=self.root)
        return CheckResult(ok=ok, jobs=answer["jobs"], diagnostics=diagnostics(answer))

    def build(
        self,
        *,
        clips: Names = (),
        targets: Names = (),
        rules: Names = (),
        force: bool = False,
        threads: int | None = None,
    ) -> BuildResult:
        """Brings the outputs up to date."""
        chosen = flags(clip=clips, target=targets, rule=rules, force=force, threads=threads)
        answer, ok = run("build", *chosen, expect="built", directory=self.root)
        failed = tuple(job["output"] for job in answer["jobs"] if job["outcome"] == "failed")
        return record(BuildResult, answer, ok=ok, failed_outputs=failed, diagnostics=diagnostics(answer))

    def review(
        self, *, clips: Names = (), targets: Names = (), rules: Names = (), locked: bool = False, strict: bool = False
    ) -> ReviewResult:
        """Builds, then measures the outputs.

        With `locked`, stale and rejected ones fail too, and so do approved ones that are no longer built.
        With `strict`, unreviewed ones fail as well.
        """
        chosen = flags(clip=clips, target=targets, rule=rules, locked=locked, strict=strict)
        answer, ok = run("review", *chosen, expect="jobs", directory=self.root)
        jobs = tuple(record(Review, job, findings=tuple(map(_finding, job["findings"]))) for job in answer["jobs"])
        return ReviewResult(ok=ok, jobs=jobs, diagnostics=diagnostics(answer))


def _finding(found: Json) -> Finding:
    frames = tuple((first, last) for first, last in found["frames"])
    return record(Finding, found, frames=frames, waived=found["waived"] is not None)
