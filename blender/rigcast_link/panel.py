"""The panel in the 3D view's sidebar, and its buttons."""

import textwrap
from typing import Any

import bpy

from .action import stuck_bones
from .errors import LinkError
from .live import live
from .subscription import Job

PIXELS_A_LETTER = 7


class StartDaemon(bpy.types.Operator):
    """Run `rigcast watch` in the background. It goes on after Blender ends, until `rigcast stop`"""

    bl_idname = "rigcast.start_daemon"
    bl_label = "Start Daemon"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return live.subscription is not None and live.status.jobs is None

    def execute(self, context: Any) -> set[str]:
        assert live.subscription
        try:
            live.subscription.workspace.start_daemon()
        except LinkError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class Reload(bpy.types.Operator):
    """Read the output again, and make it the armature's active action"""

    bl_idname = "rigcast.reload"
    bl_label = "Reload"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.object and context.object.rigcast.output and live.status.jobs)

    def execute(self, context: Any) -> set[str]:
        context.object.rigcast.version = ""
        return {"FINISHED"}


class DisconnectBones(bpy.types.Operator):
    """Let the bones that the clip moves leave their parents' tails. The rest pose and the skin stay as they are"""

    bl_idname = "rigcast.disconnect_bones"
    bl_label = "Disconnect Bones"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.object and context.object.type == "ARMATURE" and context.object.data.is_editable)

    def execute(self, context: Any) -> set[str]:
        armature, mode = context.object, context.object.mode
        stuck = stuck_bones(armature)
        bpy.ops.object.mode_set(mode="EDIT")
        for name in stuck:
            armature.data.edit_bones[name].use_connect = False
        bpy.ops.object.mode_set(mode=mode)
        return {"FINISHED"}


class Panel(bpy.types.Panel):
    bl_idname = "RIGCAST_PT_link"
    bl_label = "rigcast"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "rigcast"

    def draw(self, context: Any) -> None:
        layout, settings, status = self.layout, context.scene.rigcast, live.status
        layout.prop(settings, "workspace", text="", placeholder="Workspace")
        layout.prop(settings, "follow")
        if not settings.workspace:
            _say(layout, context, "Choose the folder that holds rigcast.toml", "INFO")
        elif not settings.follow:
            _say(layout, context, "Paused", "PAUSE")
        elif status.jobs is not None:
            _say(layout, context, f"Connected: {len(status.jobs)} outputs", "LINKED")
        elif status.problem:
            _say(layout, context, f"Disconnected: {status.problem}", "UNLINKED")
            layout.operator(StartDaemon.bl_idname)
        else:
            _say(layout, context, "Connecting", "TIME")

        layout.separator(type="LINE")
        if not context.object or context.object.type != "ARMATURE":
            _say(layout, context, "Select an armature", "ARMATURE_DATA")
            return
        link = context.object.rigcast
        row = layout.row(align=True)
        row.prop(link, "output", text="", placeholder="Output", icon="ACTION")
        row.operator(Reload.bl_idname, text="", icon="FILE_REFRESH")
        if len(link.clips) > 1 or link.clip:
            layout.prop_search(link, "clip", link, "clips")
        if link.output and status.jobs is not None:
            _say(layout, context, *_describe(context.object, status.jobs.get(link.output)))
        if link.output and (stuck := stuck_bones(context.object)):
            _say(layout, context, f"Connected bones cannot move as the clip asks: {', '.join(stuck[:4])}", "ERROR")
            layout.operator(DisconnectBones.bl_idname)


def _describe(armature: Any, job: Job | None) -> tuple[str, str]:
    if job is None:
        return "No job makes this output", "ERROR"
    if job.state == "failed":
        return f"Failed: {job.error}", "ERROR"
    if job.state != "fresh":
        return job.state.capitalize(), "TIME"
    if armature.mode == "EDIT":
        return "Waits until you leave Edit Mode", "PAUSE"
    if armature.rigcast.problem:
        return armature.rigcast.problem, "ERROR"
    if job.review == "failed":
        return "Fresh, but fails review", "ERROR"
    return "Fresh, and passes review" if job.review else "Fresh", "CHECKMARK"


def _say(layout: Any, context: Any, text: str, icon: str) -> None:
    """Labels do not wrap."""
    letters = context.region.width / (PIXELS_A_LETTER * (context.preferences.system.ui_scale or 1)) - 10
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(int(letters), 16))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
