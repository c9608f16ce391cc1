"""Plays a rigcast workspace's outputs on armatures, and swaps each one in again when it is exported."""

import atexit
import traceback

import bpy

from .live import SECONDS_BETWEEN_TICKS, live
from .panel import DisconnectBones, Panel, Reload, StartDaemon
from .settings import Link, Named, Preferences, SceneSettings

CLASSES = (Preferences, SceneSettings, Named, Link, StartDaemon, Reload, DisconnectBones, Panel)


def tick() -> float:
    """Blender drops a timer that raises."""
    try:
        live.tick()
    except Exception:
        traceback.print_exc()
    return SECONDS_BETWEEN_TICKS


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Scene.rigcast = bpy.props.PointerProperty(type=SceneSettings)
    bpy.types.Object.rigcast = bpy.props.PointerProperty(type=Link)
    bpy.app.timers.register(tick, persistent=True)
    atexit.register(live.close)


def unregister() -> None:
    atexit.unregister(live.close)
    bpy.app.timers.unregister(tick)
    live.close()
    del bpy.types.Object.rigcast, bpy.types.Scene.rigcast
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
