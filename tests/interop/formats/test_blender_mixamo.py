"""The commonest job: a folder of Mixamo-style FBX clips onto an Unreal-style FBX, both made by Blender."""

import bpy
import numpy as np
import pytest

import blender
from product import SAMPLES, convert, rigcast
from reference import Glb

CLIPS = {"Walking": ("walk", 30), "Standing Idle": ("idle", 30), "Waving": ("wave", 60)}


def export_clip(sample, fps, path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = fps
    bpy.ops.import_scene.gltf(filepath=str(SAMPLES / f"clips/{sample}.glb"), disable_bone_shape=True)
    # With one action exported, Blender names the take after the scene.
    scene.name, scene.frame_start, scene.frame_end = "mixamo.com", 0, round(bpy.data.actions[0].frame_range[1])
    options = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "bake_anim_simplify_factor": 0}
    bpy.ops.export_scene.fbx(filepath=str(path), object_types={"ARMATURE"}, add_leaf_bones=False, **options)
    return scene.frame_end


def export_target(path):
    sample = next(file for file in sorted(SAMPLES.glob("characters/*.glb")) if "spine_05" in Glb(file).names)
    blender.load(sample)
    bpy.context.scene.unit_settings.scale_length = 0.01
    blender.objects("ARMATURE")[0].scale = (100, 100, 100)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.transform_apply()
    bpy.ops.export_scene.fbx(filepath=str(path), axis_up="Z", axis_forward="Y", add_leaf_bones=False, bake_anim=False)


class Fbx:
    """A file's records, by Blender's parser."""

    def __init__(self, path):
        from io_scene_fbx import parse_fbx

        sections = {item.id: item for item in parse_fbx.parse(str(path))[0].elems}
        objects = {item.props[0]: item for item in sections[b"Objects"].elems}
        names = {key: item.props[1].split(b"\0")[0].decode() for key, item in objects.items()} | {0: None}
        models = {key for key, item in objects.items() if item.id == b"Model"}
        links = [link.props[1:3] for link in sections[b"Connections"].elems if link.props[0] == b"OO"]
        self.settings = self.properties(sections[b"GlobalSettings"])
        self.parents = {
            names[child]: names[parent] for child, parent in links if child in models and parent in models | {0}
        }
        self.rests = {names[key]: self.properties(objects[key]) for key in models}
        self.takes = [names[key] for key, item in objects.items() if item.id == b"AnimationStack"]

    @staticmethod
    def properties(item):
        return {
            p.props[0].decode(): p.props[4:] for child in item.elems if child.id == b"Properties70" for p in child.elems
        }


def bind_pose(path):
    blender.load(path)
    return {
        bone.name: np.array(item.matrix_world @ bone.matrix_local)
        for item in blender.objects("ARMATURE")
        for bone in item.data.bones
    }


def test_a_mixamo_folder_goes_onto_an_unreal_style_fbx(tmp_path, agree):
    folder, target, workspace = tmp_path / "mixamo", tmp_path / "hero.fbx", tmp_path / "workspace"
    folder.mkdir()
    last_frames = {name: export_clip(*clip, folder / f"{name}.fbx") for name, clip in CLIPS.items()}
    export_target(target)
    wanted, wanted_binds = Fbx(target), bind_pose(target)
    assert (wanted.settings["UpAxis"], wanted.settings["UnitScaleFactor"]) == ([2], [pytest.approx(1)])
    assert 70 < max(binds[2, 3] for binds in wanted_binds.values()) * 100 < 250
    assert {tuple(Fbx(clip).takes) for clip in folder.iterdir()} == {("mixamo.com",)}

    rigcast("init", workspace, "--source", folder, "--target", target, "--format", "fbx")
    rigcast("-C", workspace, "build")
    outputs = {path.stem: path for path in (workspace / "out").rglob("*.fbx")}
    assert outputs.keys() == CLIPS.keys()
    for name, path in outputs.items():
        found = Fbx(path)
        assert (found.takes, found.parents) == ([name], wanted.parents)
        for key in (
            "UpAxis",
            "UpAxisSign",
            "FrontAxis",
            "FrontAxisSign",
            "CoordAxis",
            "CoordAxisSign",
            "UnitScaleFactor",
        ):
            assert found.settings[key] == pytest.approx(wanted.settings[key])
        for joint, rest in wanted.rests.items():
            for key, default in (("Lcl Translation", 0), ("Lcl Rotation", 0), ("Lcl Scaling", 1)):
                assert found.rests[joint][key] == pytest.approx(rest.get(key, [default] * 3), abs=1e-3)
        for joint, matrix in bind_pose(path).items():
            assert matrix == pytest.approx(wanted_binds[joint], abs=1e-4)
        assert (blender.fps(), tuple(bpy.data.actions[0].frame_range)) == (
            CLIPS[name][1],
            pytest.approx((0, last_frames[name]), abs=1e-3),
        )

        ours = Glb(convert(path, tmp_path / f"{name}.glb"))
        seen = blender.frames(path, ours.times())
        agree(ours.frames(ours.times()), seen)
        assert all(frame.joints["head"][1] > 1.2 > 0.4 > frame.joints["foot_l"][1] for frame in seen)
        assert max(np.linalg.norm(frame.joints["hand_r"] - seen[0].joints["hand_r"]) for frame in seen) > 1e-3
