import os

import numpy as np
from product import run
from reference import MILLIMETRE, Glb, gap


def test_the_sdk_reads_the_takes_their_root_motion_and_the_textures(game, tmp_path):
    run(
        os.environ["FBX2GLTF"],
        "--binary",
        "--anim-framerate",
        "bake30",
        "-i",
        game.file(".fbx"),
        "-o",
        tmp_path / "out",
    )
    theirs = Glb(tmp_path / "out.glb")
    assert sorted(clip["name"] for clip in theirs.json["animations"]) == list(game.takes)
    theirs.joints = range(len(theirs.names))
    for clip in theirs.json["animations"]:
        ours, theirs.clip = game.ours[clip["name"]], clip
        found = gap(*(file.frames(ours.times(), skin=False) for file in (ours, theirs)))
        print(f"{game.name}, {clip['name']}: {found / MILLIMETRE:.3f} mm")
        assert found < MILLIMETRE
    walk = game.ours["walk"]
    roots = [node for node, name in enumerate(walk.names) if "root" in name.lower()]
    assert np.linalg.norm((walk.world(2) - walk.world(0))[roots, :3, 3], axis=1).max() > 0.3
    # It puts an image of one pixel in place of one that it cannot find.
    assert game.has_texture == any("bufferView" in image for image in theirs.json.get("images", []))
