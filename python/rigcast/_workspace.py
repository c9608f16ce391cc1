"""Calls on a workspace that run to their end, with no daemon."""

from dataclasses import dataclass
from pathlib import Path

from ._errors import Diagnostic, RigcastError
from ._process import Names, StrPath, diagnostics, flags, names, record, run
from ._review import DiffResult, ReviewResult, VerdictResult, read_change, read_review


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
        return ReviewResult(ok=ok, jobs=tuple(map(read_review, answer["jobs"])), diagnostics=diagnostics(answer))

    def accept(
        self,
        outputs: Names = (),
        *,
        passed: bool = False,
        waive: Names = (),
        reason: str | None = None,
        clips: Names = (),
        targets: Names = (),
        rules: Names = (),
    ) -> VerdictResult:
        """Records that outputs are good. One with findings needs each of their checks in `waive`, and a `reason`."""
        chosen = flags(passed=passed, waive=waive, reason=reason, clip=clips, target=targets, rule=rules)
        answer, ok = run("accept", *chosen, "--", *names(outputs), expect="accepted", directory=self.root)
        return VerdictResult(ok=ok, outputs=tuple(answer["accepted"]), diagnostics=diagnostics(answer))

    def reject(
        self,
        outputs: Names = (),
        *,
        reason: str,
        frames: tuple[int, int] | None = None,
        clips: Names = (),
        targets: Names = (),
        rules: Names = (),
    ) -> VerdictResult:
        """Records that outputs are not good. `frames` are the first and last at fault."""
        span = None if frames is None else f"{frames[0]}..{frames[1]}"
        chosen = flags(reason=reason, frames=span, clip=clips, target=targets, rule=rules)
        answer, ok = run("reject", *chosen, "--", *names(outputs), expect="rejected", directory=self.root)
        return VerdictResult(ok=ok, outputs=tuple(answer["rejected"]), diagnostics=diagnostics(answer))

    def diff(self, revision: str, *, clips: Names = (), targets: Names = (), rules: Names = ()) -> DiffResult:
        """Tells which outputs have changed since a git revision."""
        chosen = flags(clip=clips, target=targets, rule=rules)
        answer, ok = run("diff", *chosen, "--", revision, expect="outputs", directory=self.root)
        outputs = tuple(map(read_change, answer["outputs"]))
        return DiffResult(ok=ok, outputs=outputs, unchanged=answer["unchanged"], diagnostics=diagnostics(answer))
