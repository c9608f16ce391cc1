"""Where Blender puts a file's joints and skin."""

import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from reference import Array, Frame, box_around

TO_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def load(path: Path) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if path.suffix == ".fbx" and not path.read_bytes().startswith(b"Kaydara"):
        # Only the newer importer takes text. It is built on ufbx, as our reader is, so it is the weaker check.
        bpy.ops.wm.fbx_import(filepath=str(path), anim_offset=0)
    elif path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    elif path.suffix == ".usdz":
        bpy.ops.wm.usd_import(filepath=str(path))
        # The importer takes time codes for frames, and leaves the scene's rate alone.
        bpy.context.scene.render.fps = int(re.findall(rb"timeCodesPerSecond = (\d+)", path.read_bytes())[0])
    elif path.suffix == ".bvh":
        bpy.ops.import_anim.bvh(filepath=str(path), update_scene_fps=True)
        # The importer takes a Frame Time of 0.008333 for 120.0048 frames a second, where 120 is meant.
        if abs(fps() - round(fps())) < 0.01:
            bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = round(fps()), 1
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)


def fps() -> float:
    return float(bpy.context.scene.render.fps / bpy.context.scene.render.fps_base)


def objects(kind: str) -> list[Any]:
    return [item for item in bpy.context.scene.objects if item.type == kind]


def vertices(mesh: Any) -> Array:
    data = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    points, world = np.empty(3 * len(data.vertices), np.float32), np.array(mesh.matrix_world)
    data.vertices.foreach_get("co", points)
    return np.asarray((points.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3]) @ TO_Y_UP.T)


def frames(path: Path, times: list[float], scale: float = 1) -> list[Frame]:
    """The first clip, at times from its first key. `scale` is the metres in a unit of a BVH file."""
    load(path)
    playing = [item.animation_data.action for item in bpy.context.scene.objects if item.animation_data]
    start = min((action.curve_frame_range[0] for action in playing if action), default=0)
    seen = []
    for time in times:
        whole, part = divmod(start + time * fps(), 1)
        bpy.context.scene.frame_set(int(whole), subframe=part)
        places = {item.name: item.matrix_world.translation for item in bpy.context.scene.objects}
        for armature in objects("ARMATURE"):
            places |= {bone.name: armature.matrix_world @ bone.head for bone in armature.pose.bones}
        joints = {name.replace("Node_", "#"): TO_Y_UP @ np.array(place) * scale for name, place in places.items()}
        seen.append(Frame(joints, box_around([vertices(mesh) for mesh in objects("MESH")])))
    return seen
