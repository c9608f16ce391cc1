"""What is saved: the program in the preferences, the workspace in the scene, and a link in each armature."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, PointerProperty, StringProperty

from .live import live


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    # Blender takes properties from annotations that are calls, which are no types.
    if not TYPE_CHECKING:
        program: StringProperty(
            name="Program", description="The rigcast program. If empty, the one on PATH", subtype="FILE_PATH"
        )

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "program", placeholder="rigcast")


class SceneSettings(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        workspace: StringProperty(
            name="Workspace",
            description="The folder that holds rigcast.toml",
            subtype="DIR_PATH",
            options={"PATH_SUPPORTS_BLEND_RELATIVE"},
        )
        follow: BoolProperty(
            name="Follow", description="Swap in each clip as it is exported", default=True, options=set()
        )


def _outputs(link: Any, context: Any, text: str) -> list[str]:
    return list(live.status.jobs or ())


def _choose_output(link: Any, context: Any) -> None:
    link.clips.clear()
    link.clip = ""


def _choose_clip(link: Any, context: Any) -> None:
    link.version = link.problem = ""


class Named(bpy.types.PropertyGroup):
    """An entry of a list. In Blender 5.3, a bare group's name cannot be set."""

    if not TYPE_CHECKING:
        name: StringProperty()


class Link(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        output: StringProperty(
            name="Output", description="The output to play on this armature", search=_outputs, update=_choose_output
        )
        clip: StringProperty(name="Clip", description="The output's clip. If empty, its first", update=_choose_clip)
        clips: CollectionProperty(type=Named)
        sliding: CollectionProperty(type=Named)
        action: PointerProperty(type=bpy.types.Action)
        # What the action was made from. It is saved, so opening a file reloads only what has changed since.
        version: StringProperty()
        problem: StringProperty()
