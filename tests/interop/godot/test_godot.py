import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
from product import CORPUS, SAMPLES, convert, rigcast
from reference import MILLIMETRE, Glb

REAL = ["cesium_man.glb", "kaykit_knight.glb", "kenney_character.fbx", "mannequiny.glb", "rocketbox_male.fbx"]
TARGETS = [*SAMPLES.glob("characters/*.glb"), *(CORPUS / "characters" / name for name in REAL)]


def gaps(project):
    """For each character, the farthest that a joint of ours lies from all of Godot's, which renames them."""
    home = {f"XDG_{kind}_HOME": str(project.parent / "home") for kind in ("CONFIG", "DATA", "CACHE")}
    # Godot 3 has no flag to import alone. An export imports first, and then stops for want of a preset.
    for step in (["--export-pack", "none", "none.pck"], ["--script", "joints.gd"]):
        subprocess.run(["godot3-server", *step], cwd=project, env=os.environ | home, capture_output=True, timeout=120)
    played = json.loads((project / "joints.json").read_text())
    (project / "joints.json").unlink()
    found = {}
    for name, frames in played.items():
        clip = Glb(project / "cases" / name / "clip.glb")
        for frame, places in frames.items():
            ours = clip.world(int(frame) / 30)[clip.joints, :3, 3]
            apart = np.linalg.norm(ours[:, None] - np.array(list(places.values())), axis=2)
            found[name] = max(found.get(name, 0), round(apart.min(axis=1).max() / MILLIMETRE, 3))
    assert len(found) == len(TARGETS)
    return found


def test_a_clip_plays_on_its_character(tmp_path):
    project = tmp_path / "project"
    for target in TARGETS:
        case = project / "cases" / target.stem
        case.mkdir(parents=True)
        (shutil.copy if target.suffix == ".glb" else convert)(target, case / "character.glb")
        rigcast("retarget", SAMPLES / "clips/walk.glb", target, "--no-mesh", "-o", case / "clip.glb")
    (project / "project.godot").write_text("config_version=4\n")
    shutil.copy(Path(__file__).with_name("joints.gd"), project)
    print("millimetres, as Godot imports by default:", gaps(project))

    for settings in project.glob("cases/*/clip.glb.import"):
        text = settings.read_text().replace("animation/fps=15", "animation/fps=30")
        settings.write_text(text.replace("optimizer/enabled=true", "optimizer/enabled=false"))
    shutil.rmtree(project / ".import")
    exact = gaps(project)
    print("at the clip's rate, with no optimizer:", exact)
    assert max(exact.values()) < 1
