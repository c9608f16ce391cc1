import json

import numpy as np
import pytest

from product import CORPUS, SAMPLES, SCRIPTS, convert, corpus, node, rigcast, run
from reference import Frame, Glb

VRMA = CORPUS / "motion/three_vrm_test.vrma"


def joints(ours, played):
    return [
        Frame({ours.names[int(n)]: np.array(at) for n, at in frame["joints"].items()}) for frame in played["frames"]
    ]


def test_a_clip_written_alone_is_an_armature_and_plays_on_its_model(tmp_path, agree):
    model = CORPUS / "characters/mannequiny.glb"
    ours = Glb(convert(model, tmp_path / "clip.glb", "--no-mesh", "--clip", "run_root.001"))
    played = node("play.mjs", model, tmp_path / "clip.glb", *ours.times())
    assert played["bones"] == len(ours.joints) > 20
    agree(ours.frames(ours.times()), joints(ours, played))


@pytest.mark.parametrize("file", corpus(".vrm"))
def test_three_vrm_plays_our_vrma(file, tmp_path, agree):
    for output in ("walk.glb", "walk.vrma"):
        rigcast("retarget", SAMPLES / "clips/walk.glb", CORPUS / file, "-o", tmp_path / output)
    ours = Glb(tmp_path / "walk.glb")
    played = node("play.mjs", CORPUS / file, tmp_path / "walk.vrma", *ours.times())
    frames = ours.frames(ours.times(), skin=False)
    # VRMA has no root bone, so a root's travel is on the hips.
    hips = json.loads(rigcast("inspect", CORPUS / file, "--json"))["roles"]["hips"]
    below = [ours.names.index(hips)]
    for index in below:
        below.extend(ours.json["nodes"][index].get("children", []))
    body = {ours.names[index] for index in below}
    agree([Frame({n: at for n, at in frame.joints.items() if n in body}) for frame in frames], joints(ours, played))


def test_expressions_move_the_morph_targets_that_three_vrm_moves(tmp_path):
    model, times = CORPUS / "characters/godette.vrm", [0.5, 1.0, 1.5, 2.0, 2.5]
    rigcast("retarget", VRMA, model, "-o", tmp_path / "out.glb")
    convert(VRMA, tmp_path / "out.vrma")
    clips = (VRMA, tmp_path / "out.glb", tmp_path / "out.vrma")
    theirs, *ours = [
        np.hstack([w for f in node("play.mjs", model, clip, *times)["frames"] for w in f["morphs"].values()])
        for clip in clips
    ]
    assert theirs.max() > 0.4
    for weights in ours:
        assert weights == pytest.approx(theirs, abs=0.01)


def gltfpack(source, output, *options):
    run(SCRIPTS / "node_modules/.bin/gltfpack", "-i", source, "-o", output, "-kn", *options)
    return output


@pytest.mark.parametrize("options", [["-c"], ["-cc"], ["-cz"], ["-cc", "-vpf"]], ids=" ".join)
def test_meshopt_files_unpack_as_gltfpack_unpacks_them(options, tmp_path):
    packed = gltfpack(CORPUS / "characters/mannequiny.glb", tmp_path / "packed.glb", *options)
    plain = gltfpack(packed, tmp_path / "plain.glb", "-noq", "-af", "0")
    # By way of USD, since GLB to GLB leaves the mesh packed.
    ours = Glb(convert(convert(packed, tmp_path / "ours.usda", "--clip", "run_root.001"), tmp_path / "ours.glb"))
    theirs = Glb(convert(plain, tmp_path / "theirs.glb", "--clip", "run_root.001"))
    for time in ours.times():
        own, other = (np.vstack(glb.vertices(glb.world(time))) for glb in (ours, theirs))
        assert np.linalg.norm(own[::40, None] - other, axis=2).min(1).max() < 1e-3
    assert surface(ours) == pytest.approx(surface(theirs), rel=1e-3)


def surface(glb):
    """The posed area, which a single wrong index changes."""
    parts = [
        part for item in glb.json["nodes"] if "mesh" in item for part in glb.json["meshes"][item["mesh"]]["primitives"]
    ]
    triangles = [
        points[glb.accessor(part["indices"]).astype(int).reshape(-1, 3)]
        for part, points in zip(parts, glb.vertices(glb.world(0)), strict=True)
    ]
    a, b, c = np.vstack(triangles).swapaxes(0, 1)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()
