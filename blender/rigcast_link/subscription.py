"""Hears of each job from the daemon, on a thread. Nothing here uses `bpy`."""

import json
import subprocess
import threading
from dataclasses import dataclass
from typing import Any

from .errors import LinkError
from .workspace import Workspace, file_version, first_error

SECONDS_BETWEEN_TRIES = 1


@dataclass(frozen=True)
class Job:
    target: str
    state: str
    review: str | None
    error: str
    version: str
    """Of a fresh job: differs each time that its output is written."""


@dataclass(frozen=True)
class Status:
    jobs: dict[str, Job] | None = None
    """By output; None while there is no daemon."""
    problem: str = ""


class Subscription:
    """Follows `rigcast status` on a thread, and starts it again whenever it ends.

    `status` is replaced and never changed, so other threads read it with no lock.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.status = Status()
        self._closed = threading.Event()
        self._spawning = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._keep_following, name="rigcast", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self._spawning:
            self._closed.set()
            if self._process:
                self._process.kill()
        self._thread.join()

    def _keep_following(self) -> None:
        while not self._closed.is_set():
            try:
                self._follow()
                self.status = Status(problem="The daemon has stopped")
            except LinkError as error:
                self.status = Status(problem=str(error))
            except (ValueError, KeyError):
                self.status = Status(problem=f'"{self.workspace.program}" does not answer as rigcast does')
            self._closed.wait(SECONDS_BETWEEN_TRIES)

    def _follow(self) -> None:
        with self._spawning:
            if self._closed.is_set():
                return
            process = self._process = self.workspace.spawn("status", "--follow")
        with process:
            try:
                for line in process.stdout or ():
                    self._apply(json.loads(line))
            finally:
                process.kill()

    def _apply(self, event: dict[str, Any]) -> None:
        if "event" not in event:
            raise LinkError(first_error(event))
        if event["event"] in ("snapshot", "jobs"):
            jobs = dict(self.status.jobs or {}) if event["event"] == "jobs" else {}
            for output in event.get("removed", []):
                jobs.pop(output, None)
            self.status = Status(jobs | {job["output"]: self._job(job) for job in event["jobs"]})

    def _job(self, job: dict[str, Any]) -> Job:
        version = file_version(self.workspace.root / job["output"]) if job["state"] == "fresh" else ""
        return Job(job["target"], job["state"], job["review"], first_error(job), version)
