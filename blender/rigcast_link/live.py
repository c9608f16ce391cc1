"""Keeps each linked armature's action equal to its output. A timer drives it, on the main thread.

Outputs are read and fitted on another thread, which touches no Blender data.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy

from .action import bones_of, swap
from .errors import LinkError
from .fit import Fit, fit
from .subscription import Job, Status, Subscription
from .workspace import Workspace

SECONDS_BETWEEN_TICKS = 0.05


@dataclass(frozen=True)
class Load:
    version: str
    fitted: Future[Fit]


class Live:
    def __init__(self) -> None:
        self.subscription: Subscription | None = None
        self._reader = ThreadPoolExecutor(1, "rigcast")
        # By the armature's `session_uid`, since undo leaves references to objects dangling.
        self._loads: dict[int, Load] = {}
        self._shown: Status | None = None

    @property
    def status(self) -> Status:
        return self.subscription.status if self.subscription else Status()

    def close(self) -> None:
        if self.subscription:
            self.subscription.close()
        for load in self._loads.values():
            load.fitted.cancel()
        self.subscription, self._loads = None, {}

    def tick(self) -> None:
        scene = bpy.context.scene
        workspace = _workspace(scene)
        if workspace != (self.subscription and self.subscription.workspace):
            self.close()
            self.subscription = Subscription(workspace) if workspace else None
        if not workspace:
            return
        status = self.status
        if status is not self._shown:
            self._shown = status
            _redraw(only="UI")
        # A render reads the action from another thread.
        if status.jobs and not bpy.app.is_job_running("RENDER"):
            for armature in filter(_is_linked, scene.objects):
                job = status.jobs.get(armature.rigcast.output)
                if job and job.version:
                    self._refresh(armature, workspace, job, scene.render.fps / scene.render.fps_base)

    def _refresh(self, armature: Any, workspace: Workspace, job: Job, fps: float) -> None:
        link = armature.rigcast
        version = repr((link.output, link.clip, job.version, fps))
        if version == link.version:
            return
        load = self._loads.get(armature.session_uid)
        if not load or load.version != version:
            if load:
                load.fitted.cancel()
            output, clip, bones = link.output, link.clip, bones_of(armature)
            fitted = self._reader.submit(lambda: fit(workspace.read(output, clip, job.target), bones))
            self._loads[armature.session_uid] = Load(version, fitted)
        elif load.fitted.done():
            del self._loads[armature.session_uid]
            # Recorded first, so that a failure is not tried again until something changes.
            is_new, link.version = not link.version or bool(link.problem), version
            try:
                swap(armature, load.fitted.result(), fps, activate=is_new)
                link.problem = ""
            except (LinkError, OSError) as error:
                link.problem = str(error)
            except Exception as error:
                link.problem = f"Cannot load {link.output}: {error!r}"
                raise
            finally:
                _redraw()


def _workspace(scene: Any) -> Workspace | None:
    settings = scene.rigcast
    if not (settings.follow and settings.workspace):
        return None
    # The program is a preference, so that opening somebody's file cannot choose what is run.
    program = bpy.context.preferences.addons[__package__].preferences.program
    return Workspace(str(Path(program or "rigcast").expanduser()), _root(bpy.path.abspath(settings.workspace)))


@lru_cache(maxsize=1)
def _root(folder: str) -> Path:
    """Outputs are named from the root, and the user may have chosen a folder inside it."""
    start = Path(folder).expanduser().absolute()
    return next((above for above in (start, *start.parents) if (above / "rigcast.toml").is_file()), start)


def _is_linked(item: Any) -> bool:
    """In edit mode an armature's bones are out of date, so it waits."""
    return bool(item.type == "ARMATURE" and item.rigcast.output and item.is_editable and item.mode != "EDIT")


def _redraw(only: str | None = None) -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if only in (None, region.type):
                    region.tag_redraw()


live = Live()
