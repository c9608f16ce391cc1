"""Writes a motion into an armature's action. Main thread only."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy_extras.anim_utils import action_get_channelbag_for_slot
from mathutils import Euler, Matrix, Quaternion

from .fit import Bone, Fit, Keys
from .transforms import Array

LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value
STILL = 1e-6


def swap(armature: Any, fitted: Fit, fps: float, *, activate: bool) -> None:
    """Replaces the curves of the armature's linked action, so that NLA strips which use it stay whole.

    Without `activate` the action is only kept current: the user may have renamed it, or be playing another.
    """
    link, motion = armature.rigcast, fitted.motion
    # A copy of an armature starts with the original's action.
    if not link.action or any(other != armature and other.rigcast.action == link.action for other in bpy.data.objects):
        link.action, activate = bpy.data.actions.new("rigcast"), True
    _write(armature, link.action, fitted.keys, motion.times * fps)
    for listed, names in ((link.clips, motion.clips), (link.sliding, fitted.sliding)):
        listed.clear()
        for name in names:
            listed.add().name = name
    if activate:
        link.action.name = f"{motion.clip} (rigcast)"
        _play(armature, link.action, Matrix(fitted.home))
    armature.update_tag(refresh={"OBJECT", "TIME"})


def stuck_bones(armature: Any) -> list[str]:
    """Blender ignores the location of a connected bone, and its FBX importer connects any that it can."""
    return [bone.name for bone in armature.data.bones if bone.use_connect and bone.name in armature.rigcast.sliding]


def _write(armature: Any, action: Any, keys: dict[str, Keys], frames: Array) -> None:
    slot = action.slots[0] if action.slots else action.slots.new("OBJECT", armature.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    bag = strip.channelbag(slot, ensure=True)
    bag.fcurves.clear()
    # Rounding puts keys on whole frames where the two rates agree.
    frames = np.round(frames, 3)
    for name, keyed in keys.items():
        bone = armature.pose.bones[name]
        group = bag.groups.get(name) or bag.groups.new(name)
        for path, values in _channels(bone.rotation_mode, keyed):
            for index, column in enumerate(values.T):
                curve = bag.fcurves.new(bone.path_from_id(path), index=index)
                curve.group = group
                _key(curve, frames, column)
    action.update_tag()


def _play(armature: Any, action: Any, home: Any) -> None:
    animation = armature.animation_data_create()
    displaced = animation.action
    # While a strip is being edited, its action is the active one and cannot be changed.
    if animation.use_tweak_mode:
        return
    # A take that came with the character, as a Biped's does, has left the object wherever it had got to.
    curves = displaced and action_get_channelbag_for_slot(displaced, animation.action_slot)
    if curves and any(curve.data_path.startswith(("location", "rotation_")) for curve in curves.fcurves):
        armature.matrix_world = Matrix.Scale(armature.matrix_world.median_scale / home.median_scale, 4) @ home
    animation.action = action
    animation.action_slot = action.slots[0]
    # Blender saves no action that nothing uses.
    if displaced and not displaced.users:
        displaced.use_fake_user = True


def bones_of(armature: Any) -> list[Bone]:
    bones: dict[str, Bone] = {}
    for bone in sorted(armature.data.bones, key=lambda bone: len(bone.parent_recursive)):
        parent = bones[bone.parent.name] if bone.parent else None
        bones[bone.name] = Bone(bone.name, parent, np.array(bone.matrix_local, float))
    return list(bones.values())


def _channels(rotation_mode: str, keys: Keys) -> Iterator[tuple[str, Array]]:
    yield "location", keys.locations
    if rotation_mode == "QUATERNION":
        yield "rotation_quaternion", keys.rotations
    elif rotation_mode == "AXIS_ANGLE":
        turns = (Quaternion(rotation).to_axis_angle() for rotation in keys.rotations)
        yield "rotation_axis_angle", np.array([(angle, *axis) for axis, angle in turns])
    else:
        angles = [Euler((0, 0, 0), rotation_mode)]
        for rotation in keys.rotations:
            angles.append(Quaternion(rotation).to_euler(rotation_mode, angles[-1]))
        yield "rotation_euler", np.array(angles[1:])
    yield "scale", keys.scales


def _key(curve: Any, frames: Array, values: Array) -> None:
    count = len(frames) if np.ptp(values) > STILL else 1
    curve.keyframe_points.add(count)
    curve.keyframe_points.foreach_set("co", np.column_stack([frames, values])[:count].astype(np.float32).ravel())
    curve.keyframe_points.foreach_set("interpolation", np.full(count, LINEAR, np.int32))
    curve.update()
