import bpy
import numpy as np
import pytest

import blender
from product import CORPUS, SAMPLES, convert, corpus, rigcast
from reference import Frame, Glb

# Blender has no meshopt decoder, and the other file has no joints.
UNREADABLE = ("formats/valid_meshopt.glb", "formats/interpolation_test/interpolation_test.gltf")


@pytest.mark.parametrize("ending", [".glb", ".fbx", ".bvh"])
def test_blender_reads_what_we_write(moving, ending, agree):
    write, ours, unit = moving
    theirs = blender.frames(write(ending), ours.times(), unit if ending == ".bvh" else 1)
    assert len(blender.objects("ARMATURE")) >= 1
    assert (theirs[0].box is None) == (ending == ".bvh")
    agree(ours.frames(ours.times()), theirs)


def test_blender_skins_our_usd_as_we_do(moving, agree):
    write, ours, _ = moving
    theirs = blender.frames(write(".usdz"), ours.times())
    # Blender names bones by their paths, so the skin alone is compared.
    agree(
        *(
            [Frame(dict(zip("ab", frame.box, strict=True))) for frame in frames]
            for frames in (ours.frames(ours.times()), theirs)
        )
    )


@pytest.mark.parametrize("ending", [".glb", ".fbx"])
def test_a_skeleton_written_alone_is_an_armature(moving, ending, agree):
    write, ours, _ = moving
    theirs = blender.frames(write(f".bare{ending}", "--no-mesh"), ours.times())
    assert len(blender.objects("ARMATURE")) >= 1
    agree(ours.frames(ours.times(), skin=False), theirs)


@pytest.mark.parametrize(
    "file", [file for file in corpus(".bvh", ".fbx", ".glb", ".gltf", ".vrm") if file not in UNREADABLE]
)
def test_we_read_what_blender_reads(file, tmp_path, agree):
    source = CORPUS / file
    if source.suffix in (".bvh", ".fbx"):
        ours = Glb(convert(source, tmp_path / "out.glb"))
    else:
        # By way of FBX, so that the mesh passes through our reader and is not just copied.
        first = Glb(convert(source, tmp_path / "all.glb")).clip.get("name")
        ours = Glb(
            convert(convert(source, tmp_path / "out.fbx", *(["--clip", first] if first else [])), tmp_path / "out.glb")
        )
    frames, metres_a_unit = ours.frames(ours.times()), 1
    if source.suffix == ".bvh":
        # Blender makes no bone of an End Site.
        frames = [
            Frame({name: at for name, at in frame.joints.items() if not name.endswith("_end")}) for frame in frames
        ]
    size = np.ptp(list(frames[0].joints.values()), axis=0).max()
    if source.suffix == ".bvh" or (source.suffix == ".fbx" and size > 10):
        # With no unit, or a wrong one, the figure is taken to be 1.8 m tall.
        metres_a_unit = 1.8 / size
    agree(frames, blender.frames(source, ours.times()), metres_a_unit)


def test_an_fbx_carries_textures_and_blend_shapes(tmp_path):
    source = CORPUS / "characters/godette.vrm"
    found = []
    for path in (source, convert(source, tmp_path / "out.fbx")):
        blender.load(path)
        found.append(sorted(len(keys.key_blocks) for keys in bpy.data.shape_keys))
    assert found[0] == found[1] and max(found[0]) > 5
    assert any(image.size[0] > 0 for image in bpy.data.images)


def test_hips_straight_over_a_root_are_not_connected(tmp_path, agree):
    clip, output = SAMPLES / "clips/walk.glb", tmp_path / "out.fbx"
    rigcast("retarget", clip, SAMPLES / "characters/slim.glb", "--add-root", "-o", output)
    ours = Glb(convert(output, tmp_path / "out.glb"))
    agree(ours.frames(ours.times()), blender.frames(output, ours.times()))
    assert not blender.objects("ARMATURE")[0].data.bones["mixamorig:Hips"].use_connect


def test_an_fbx_says_that_it_is_from_blender_only_if_its_character_does(tmp_path):
    blender.load(SAMPLES / "characters/slim.glb")
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "theirs.fbx"))
    for source, is_from_blender in ((tmp_path / "theirs.fbx", True), (SAMPLES / "characters/slim.glb", False)):
        assert (b"Blender" in convert(source, tmp_path / "out.fbx").read_bytes()[:1000]) == is_from_blender
