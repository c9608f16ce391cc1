"""A client of the daemon that `rigcast watch` runs for a workspace."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

from ._errors import DaemonUnavailableError, Diagnostic, RigcastError
from ._process import Names, StrPath, names, run
from ._rpc import Connection
from ._workspace import BuildResult, Workspace

__all__ = ["Daemon", "DiagnosticsChanged", "Event", "Job", "JobsChanged", "Snapshot", "Totals"]


@dataclass(frozen=True, kw_only=True)
class Job:
    output: str
    state: Literal["queued", "running", "fresh", "failed"]
    rule: str
    target: str
    clips: tuple[str, ...]
    key: str
    """Of a fresh job: a hash of all that its output is made from."""
    stale: bool
    """The job is not fresh, and an older output is on disk."""
    review: Literal["passed", "failed"] | None
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True, kw_only=True)
class Totals:
    settled: bool
    queued: int
    running: int
    fresh: int
    failed: int
    errors: int
    warnings: int
    orphans: int
    review_passed: int
    review_failed: int


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """The whole state, in place of all that came before."""

    jobs: tuple[Job, ...]
    diagnostics: tuple[Diagnostic, ...]
    totals: Totals


@dataclass(frozen=True, kw_only=True)
class JobsChanged:
    jobs: tuple[Job, ...]
    removed: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class DiagnosticsChanged:
    """Replaces the diagnostics of one file."""

    file: str
    diagnostics: tuple[Diagnostic, ...]


Event: TypeAlias = Snapshot | JobsChanged | DiagnosticsChanged | Totals


class Daemon:
    """A connection to the daemon of the workspace that holds `folder`. Threads may share it.

    With `start`, a daemon is started if none runs. It outlives this connection, until `stop`.
    """

    def __init__(self, folder: StrPath = ".", *, start: bool = False) -> None:
        self._root = Workspace(folder).root
        try:
            self._connection = self._connect()
        except DaemonUnavailableError:
            if not start:
                raise
            self._connection = self._start()

    def _connect(self) -> Connection:
        try:
            # A killed daemon leaves its file, and its port may be another program's. `status` can tell.
            run("status", "--failed", expect="totals", directory=self._root)
        except RigcastError as error:
            if not error.diagnostics:
                raise
            raise DaemonUnavailableError(str(error), error.diagnostics) from None
        try:
            contact = json.loads((self._root / ".rigcast/daemon.json").read_bytes())
        except FileNotFoundError:
            raise DaemonUnavailableError("the daemon has stopped") from None
        return Connection(contact["address"], contact["token"])

    def _start(self) -> Connection:
        try:
            run("watch", "--detach", expect="address", directory=self._root)
        except RigcastError as refusal:
            # Another program may have started one in the meantime.
            try:
                return self._connect()
            except DaemonUnavailableError:
                raise refusal from None
        return self._connect()

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends this connection and its `events`. The daemon goes on."""
        self._connection.close()

    def stop(self) -> None:
        """Ends the daemon, and returns when it is gone."""
        self.close()
        run("stop", expect="stopped", directory=self._root)

    def jobs(self, *, clips: Names = (), targets: Names = (), rules: Names = (), failed: bool = False) -> list[Job]:
        """The jobs as they stand, in the order of their outputs."""
        selection = _selection(clips, targets, rules) | {"failed": failed}
        jobs: list[Job] = []
        token = ""
        while True:
            page = self._connection.call("ListJobs", selection=selection, page={"token": token})
            jobs += map(_job, page.jobs)
            if not (token := page.next_page_token):
                return jobs

    def build(
        self,
        *,
        clips: Names = (),
        targets: Names = (),
        rules: Names = (),
        force: bool = False,
        timeout: float | None = None,
    ) -> BuildResult:
        """Builds these jobs ahead of the others. The result's diagnostics are those of the jobs that failed."""
        selection = _selection(clips, targets, rules)
        done = self._connection.call("Build", timeout, selection=selection, force=force)
        failed = self.jobs(**selection, failed=True) if done.failed else []
        return BuildResult(
            ok=not done.failed,
            built=done.built,
            restored=done.restored,
            fresh=done.fresh,
            failed=done.failed,
            failed_outputs=tuple(job.output for job in failed),
            diagnostics=tuple(dict.fromkeys(found for job in failed for found in job.diagnostics)),
        )

    def wait(self, *, reviews: bool = False, timeout: float | None = None) -> Totals:
        """Returns once every change made before the call is built and, with `reviews`, reviewed."""
        return _totals(self._connection.call("WaitSettled", timeout, reviews=reviews).totals)

    def fetch(self, output: str) -> bytes:
        """An output's bytes, all of one version even if it is rebuilt meanwhile."""
        return b"".join(part.data for part in self._connection.stream("FetchOutput", output=output))

    def events(
        self, *, clips: Names = (), targets: Names = (), rules: Names = (), timeout: float | None = None
    ) -> Iterator[Event]:
        """A `Snapshot`, then every change in order. A reader that falls behind gets a new `Snapshot`."""
        parts = []
        try:
            for response in self._connection.stream("Subscribe", timeout, selection=_selection(clips, targets, rules)):
                match response.WhichOneof("event"):
                    case "snapshot":
                        parts.append(response.snapshot)
                        if response.snapshot.last:
                            yield _snapshot(parts)
                            parts = []
                    case "resync":
                        parts = []
                    case "jobs":
                        removed = tuple(job.output for job in response.jobs.removed)
                        yield JobsChanged(jobs=tuple(map(_job, response.jobs.jobs)), removed=removed)
                    case "diagnostics":
                        change = response.diagnostics
                        yield DiagnosticsChanged(file=change.file, diagnostics=_diagnostics(change))
                    case "totals":
                        yield _totals(response.totals)
        except DaemonUnavailableError:
            if not self._connection.closed:
                raise


def _selection(clips: Names, targets: Names, rules: Names) -> dict[str, Any]:
    return {"clips": names(clips), "targets": names(targets), "rules": names(rules)}


def _word(message: Any, field: str) -> Any:
    """`JOB_STATE_FRESH` is "fresh", and the unspecified value is None."""
    number = getattr(message, field)
    name = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number[number].name
    return name.rpartition("_")[2].lower() if number else None


def _diagnostics(holder: Any) -> tuple[Diagnostic, ...]:
    return tuple(
        Diagnostic(
            severity=_word(found, "severity"),
            message=found.message,
            file=found.file or None,
            line=found.range.start.line + 1 if found.HasField("range") else None,
            column=found.range.start.column + 1 if found.HasField("range") else None,
        )
        for found in holder.diagnostics
    )


def _job(job: Any) -> Job:
    return Job(
        output=job.output,
        state=_word(job, "state"),
        rule=job.rule,
        target=job.target,
        clips=tuple(clip.name for clip in job.clips),
        key=job.key,
        stale=job.stale,
        review=_word(job, "verdict"),
        diagnostics=_diagnostics(job),
    )


def _totals(totals: Any) -> Totals:
    return Totals(**{field.name: getattr(totals, field.name) for field in fields(Totals)})


def _snapshot(parts: list[Any]) -> Snapshot:
    return Snapshot(
        jobs=tuple(_job(job) for part in parts for job in part.jobs),
        diagnostics=tuple(found for part in parts for found in _diagnostics(part)),
        totals=_totals(parts[-1].totals),
    )
