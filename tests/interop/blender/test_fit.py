"""After a swap, joints and skin are where Blender's own importers put those of the output."""

import subprocess

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from mathutils.kdtree import KDTree
from stage import MILLIMETRE, REPOSITORY, RIGCAST, clear, gap, imported_joints, joints, load, skin

OUTPUTS = ("out/walk.glb", "out/walk.fbx")
SAMPLES = REPOSITORY / "assets/characters"


def skin_gap(seen, expected):
    """Importers order and split vertices as they like."""
    tree = KDTree(len(expected))
    for index, point in enumerate(expected):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in seen[:: len(seen) // 500 + 1])


def compare_with_import(stage, target, record_property):
    stage.make(target, OUTPUTS)
    # The skin shows a wrong roll, which joints do not.
    whole = stage.rule.read_text().replace(str(list(OUTPUTS)), '"out/whole.glb"')
    stage.rule.with_name("whole.toml").write_text(f"{whole}mesh = true\n")
    stage.run("build")
    expected = {output: imported_joints(stage.root / output) for output in OUTPUTS}
    load(stage.root / "out/whole.glb")
    expected_skin = skin(17)
    stage.run("watch", "--detach")

    ways = {".fbx": [{"automatic_bone_orientation": True}, {"newer": True}]}
    for options in [{}, *ways.get(target.suffix, [{"bone_heuristic": "TEMPERANCE"}])]:
        clear()
        stage.follow()
        armature = load(target, **options)
        bpy.context.scene.frame_set(20)
        for output in OUTPUTS:
            stage.link(armature, output)
            if "rigcast.disconnect_bones" in stage.panel():
                bpy.ops.rigcast.disconnect_bones()
            gaps = gap(joints(armature), expected[output]), skin_gap(skin(17), expected_skin)
            record_property("joints_and_skin_mm", [round(float(one) / MILLIMETRE, 3) for one in gaps])
            assert max(gaps) < MILLIMETRE, (output, options, gaps)


@pytest.mark.parametrize("name", ["slim", "tall", "stout"])
def test_samples(stage, name, record_property):
    compare_with_import(stage, SAMPLES / f"{name}.glb", record_property)


@pytest.mark.parametrize(
    "name",
    [
        "cesium_man.glb",  # its skin is Z-up, under turned nodes
        "kenney_character.fbx",  # its nodes are in mid-stride, away from the bind pose
        "rocketbox_male.fbx",  # a Biped in centimetres, whose top node becomes the armature
        "mannequiny.glb",
        "vrm1_human_male.vrm",  # nameless nodes
    ],
)
def test_real_characters(stage, corpus, name, record_property):
    compare_with_import(stage, corpus / "characters" / name, record_property)


def test_a_take_that_moved_the_armature_object_leaves_no_offset(stage, corpus):
    target = corpus / "motion/ozz_walk.fbx"
    stage.make(target)
    stage.start()
    armature = load(target)
    bpy.context.scene.frame_set(30)
    stage.link(armature)
    assert gap(joints(armature), imported_joints(stage.root / "out/walk.glb")) < MILLIMETRE


@pytest.mark.parametrize("apply", [False, True])
def test_the_motion_goes_with_a_character_that_was_placed(stage, apply):
    stage.make()
    stage.start()
    armature = load(SAMPLES / "stout.glb")
    place = Matrix.Translation((3, 1, 0)) @ Matrix.Rotation(1, 4, "Z") @ Matrix.Scale(2, 4)
    armature.matrix_world = place @ armature.matrix_world
    if apply:
        bpy.ops.object.transform_apply()
        assert armature.matrix_world == Matrix.Identity(4)
    stage.link(armature)
    expected = {key: np.array(place @ Vector(at)) for key, at in imported_joints(stage.root / "out/walk.glb").items()}
    assert gap(joints(armature), expected) < MILLIMETRE


def test_reduced_keys_other_rotation_modes_and_added_bones(stage):
    stage.make(keys="max_error_mm = 2")
    stage.start()
    armature = load(SAMPLES / "stout.glb")
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    added = bones.new('my "prop"')
    added.tail, added.parent = (0, 0, 1), bones["lShin"].parent
    bones["lShin"].parent = added
    bones["rShin"].roll += 1
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone, mode in zip(armature.pose.bones, ["XYZ", "ZXY", "AXIS_ANGLE"] * 10, strict=False):
        bone.rotation_mode = mode
    stage.link(armature)
    seen = {key: place for key, place in joints(armature).items() if key[1] != 'my "prop"'}
    assert gap(seen, imported_joints(stage.root / "out/walk.glb")) < MILLIMETRE


@pytest.mark.parametrize("extension", ["bvh", "usdz", "gltf"])
def test_other_formats_play_as_the_glb_does(stage, extension):
    stage.make(SAMPLES / "tall.glb", ["out/walk.glb", f"out/walk.{extension}"])
    stage.start()
    armature = load(SAMPLES / "tall.glb")
    stage.link(armature, f"out/walk.{extension}")
    stage.run("status", "--wait")
    assert gap(joints(armature), imported_joints(stage.root / "out/walk.glb")) < MILLIMETRE


def test_hips_that_the_importer_pinned_are_told_of_and_freed(stage, tmp_path):
    target = tmp_path / "rooted.fbx"
    subprocess.run(
        [RIGCAST, "retarget", REPOSITORY / "assets/clips/idle.glb", SAMPLES / "slim.glb", "--add-root", "-o", target],
        check=True,
    )
    stage.make(target)
    stage.start()
    armature = load(target, force_connect_children=True)
    stage.link(armature)
    expected = imported_joints(stage.root / "out/walk.glb")
    assert "Connected bones cannot move" in stage.panel() and gap(joints(armature), expected) > 10 * MILLIMETRE
    bpy.ops.rigcast.disconnect_bones()
    assert "Connected bones" not in stage.panel() and gap(joints(armature), expected) < MILLIMETRE


def test_another_character_is_refused(stage):
    stage.make()
    stage.start()
    armature = load(SAMPLES / "slim.glb")
    armature.rigcast.output = "out/walk.glb"
    stage.until(lambda: "do not have the names" in stage.panel())
    assert not bpy.data.actions

    armature = load(SAMPLES / "stout.glb")
    armature.data.transform(Matrix.Diagonal((1, 1, 1.5, 1)))
    armature.rigcast.output = "out/walk.glb"
    stage.until(lambda: "is not the target's" in stage.panel())
    assert not bpy.data.actions
