import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from reference import MILLIMETRE

NO_OPTIMIZER = '_subresources={"nodes": {"PATH:AnimationPlayer": {"optimizer/enabled": false}}}'


def godot(project, *arguments):
    home = {f"XDG_{kind}_HOME": str(project.parent / "home") for kind in ("CONFIG", "DATA", "CACHE")}
    command = [os.environ["GODOT"], "--headless", *arguments]
    subprocess.run(command, cwd=project, env=os.environ | home, capture_output=True, timeout=300, check=True)


@pytest.mark.parametrize("ending", [".glb", ".fbx"])
def test_godot_plays_the_takes_with_their_root_motion_and_textures(game, ending, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    (project / "project.godot").write_text("config_version=5\n")
    shutil.copy(Path(__file__).with_name("report.gd"), project)
    for name in ("default", "exact"):
        shutil.copy(game.file(ending), project / f"{name}{ending}")
    godot(project, "--import")
    settings = project / f"exact{ending}.import"
    text = settings.read_text().replace("_subresources={}", NO_OPTIMIZER)
    settings.write_text(text.replace("remove_immutable_tracks=true", "remove_immutable_tracks=false"))
    godot(project, "--import")
    (project / "times.json").write_text(json.dumps({take: ours.times() for take, ours in game.ours.items()}))
    godot(project, "--script", "report.gd")
    reports = json.loads((project / "report.json").read_text())

    worst = {}
    for name, report in reports.items():
        assert sorted(report["takes"]) == list(game.takes)
        assert (report["textures"] > 0) == game.has_texture
        for take, ours in game.ours.items():
            for time, places in zip(ours.times(), report["takes"][take], strict=True):
                # Godot renames joints, so each of ours is compared with the nearest of its own.
                apart = np.linalg.norm(ours.world(time)[ours.joints, None, :3, 3] - np.array(places), axis=2)
                worst[name] = max(worst.get(name, 0), round(apart.min(axis=1).max() / MILLIMETRE, 3))
    print(f"{game.name}{ending}, in millimetres: {worst}")
    assert worst["exact"] < 1
