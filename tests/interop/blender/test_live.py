"""What a swap changes and what it leaves alone, and what the panel says meanwhile."""

import json
import os
import shutil
import signal

import bpy
import pytest
from stage import MILLIMETRE, REPOSITORY, RIGCAST, gap, imported_joints, joints, load

STOUT = REPOSITORY / "assets/characters/stout.glb"


@pytest.fixture
def armature(stage):
    stage.make()
    stage.start()
    armature = load(STOUT)
    stage.link(armature)
    return armature


def is_current(stage, armature):
    return gap(joints(armature), imported_joints(stage.root / "out/walk.glb")) < MILLIMETRE


def test_an_export_changes_the_action_and_nothing_else(stage, armature):
    scene = bpy.context.scene
    before = joints(armature, [17])
    bpy.ops.object.mode_set(mode="POSE")

    def state():
        timeline = scene.frame_current, scene.frame_start, scene.frame_end, scene.render.fps
        return set(bpy.data.user_map()), timeline, bpy.context.mode, bpy.context.selected_objects, bpy.context.object

    kept = state()
    stage.next_swap(armature, lambda: stage.append("mirror = true"))
    assert state() == kept
    # The pose under the playhead is the new one, with no scrubbing.
    bpy.context.view_layer.update()
    shown = {(17, bone.name): armature.matrix_world @ bone.head for bone in armature.pose.bones}
    assert gap(before, shown) > 50 * MILLIMETRE
    assert gap(joints(armature, [17]), shown) < MILLIMETRE
    bpy.ops.object.mode_set(mode="OBJECT")
    assert is_current(stage, armature)
    assert [action.name for action in bpy.data.actions] == ["walk (rigcast)"]
    assert bpy.app.timers.is_registered(stage.add_on.tick)


def test_a_strip_is_kept_current_and_the_users_action_stays_active(stage, armature):
    animation = armature.animation_data
    strip = animation.nla_tracks.new().strips.new("walk", 0, animation.action)
    mine = animation.action = bpy.data.actions.new("mine")
    stage.next_swap(armature, lambda: stage.append("mirror = true"))
    assert animation.action == mine and strip.action == armature.rigcast.action
    assert is_current(stage, armature)

    bpy.ops.rigcast.reload()
    stage.until(lambda: animation.action == strip.action)
    assert mine.use_fake_user


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_it_outlives_the_daemon(stage, armature, ending):
    if ending == "stop":
        stage.run("stop")
    else:
        os.kill(json.loads((stage.root / ".rigcast/daemon.json").read_text())["pid"], signal.SIGKILL)
    stage.until(lambda: "Disconnected" in stage.panel())
    assert "rigcast.start_daemon" in stage.panel()
    assert is_current(stage, armature)

    stage.append("mirror = true")
    stage.next_swap(armature, bpy.ops.rigcast.start_daemon)
    assert "Connected" in stage.panel()
    assert is_current(stage, armature)


def test_a_failed_job_keeps_the_action_and_says_why(stage, armature):
    clip, before = stage.root / "clips/walk.glb", joints(armature)
    clip.write_bytes(clip.read_bytes()[:1000])
    stage.until(lambda: "Failed: clips/walk.glb" in stage.panel())
    assert gap(joints(armature), before) == 0

    stage.next_swap(armature, lambda: shutil.copy(REPOSITORY / "assets/clips/wave.glb", clip))
    assert is_current(stage, armature)
    stage.until(lambda: "passes review" in stage.panel())
    clip.unlink()
    stage.until(lambda: "No job makes this output" in stage.panel() or "Failed" in stage.panel())


def test_a_saved_file_catches_up_when_it_is_opened(stage, armature):
    name, saved = armature.name, str(stage.root / "shots/shot.blend")
    (stage.root / "shots").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=saved)
    bpy.context.scene.rigcast.workspace = "//"
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.read_homefile(use_empty=True)
    stage.until(lambda: "Choose the folder" in stage.panel())
    assert stage.add_on.live.subscription is None
    stage.append("mirror = true")
    stage.run("status", "--wait")

    bpy.ops.wm.open_mainfile(filepath=saved)
    armature = bpy.data.objects[name]
    stage.next_swap(armature, lambda: None)
    assert is_current(stage, armature) and len(bpy.data.actions) == 1
    assert bpy.app.timers.is_registered(stage.add_on.tick)


def test_clips_of_one_file_on_two_armatures(stage):
    stage.make(to=["out/all.glb"])
    shutil.copy(REPOSITORY / "assets/clips/wave.glb", stage.root / "clips")
    stage.start()
    first = load(STOUT)
    stage.link(first, "out/all.glb")
    walking = joints(first)
    assert [clip.name for clip in first.rigcast.clips] == ["walk", "wave"]

    second = first.copy()
    bpy.context.collection.objects.link(second)
    second.rigcast.clip = "wave"
    stage.until(lambda: second.rigcast.version)
    assert [item.animation_data.action.name for item in (first, second)] == ["walk (rigcast)", "wave (rigcast)"]
    assert gap(joints(first), walking) == 0 and gap(joints(second), walking) > 100 * MILLIMETRE

    first.rigcast.clip = "run"
    stage.until(lambda: 'no clip "run"' in stage.panel())


def test_the_scenes_rate_sets_the_frames(stage, armature):
    at_30 = joints(armature, [20])
    stage.next_swap(armature, lambda: setattr(bpy.context.scene.render, "fps", 24))
    assert gap({(20, name): place for (_, name), place in joints(armature, [16]).items()}, at_30) < MILLIMETRE


def test_a_swap_waits_for_edit_mode_to_end(stage, armature):
    bpy.ops.object.mode_set(mode="EDIT")
    version = armature.rigcast.version
    stage.append("mirror = true")
    stage.until(lambda: stage.add_on.live.status.jobs["out/walk.glb"].version not in version)
    assert "Edit Mode" in stage.panel() and armature.rigcast.version == version
    stage.next_swap(armature, lambda: bpy.ops.object.mode_set(mode="OBJECT"))
    assert is_current(stage, armature)


def test_the_panel_says_why_it_is_not_connected(stage, tmp_path):
    stage.preferences.program = str(tmp_path / "missing")
    bpy.context.scene.rigcast.workspace = str(tmp_path)
    stage.until(lambda: "add-on's preferences" in stage.panel())
    stage.preferences.program = RIGCAST
    stage.until(lambda: "rigcast.toml" in stage.panel())
    stage.make()
    stage.follow()
    stage.until(lambda: "no daemon" in stage.panel())
    bpy.context.scene.rigcast.follow = False
    stage.until(lambda: "Paused" in stage.panel())
    assert stage.add_on.live.subscription is None
