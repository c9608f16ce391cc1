//! Seats, and ground that is given or that the source shows.

use glam::Quat;
use rigcast_samples::{Mannequin, Motion, glb, ground};

use super::*;
use crate::harness::corpus;

const RAMP: &str = "configs/clips/ramp.toml";

/// By frame, how far the lower foot is above a ground, given as its height at each place.
fn clearances(scene: &Scene, height: impl Fn(Vec3) -> f32) -> Vec<f32> {
    let clearance = |frame: usize| {
        let feet = ["lFoot", "rFoot"].into_iter().flat_map(|foot| skin(scene, foot, frame));
        feet.map(|point| point.y - height(point)).fold(f32::MAX, f32::min)
    };
    (0..scene.clips[0].timeline().frames).map(clearance).collect()
}

fn is_within(values: &[f32], metres: f32) -> bool {
    values.iter().all(|value| value.abs() < metres)
}

#[test]
fn every_character_sits_on_the_one_chair_and_short_legs_dangle() {
    let sandbox = scenes("chair", "[\"tall\", \"stout\"]");
    sandbox.run(&["contacts"]).ok().says("seat");
    for (target, [pelvis, hip, foot], dangles) in
        [("tall", ["pelvis", "thigh_l", "foot_l"], false), ("stout", ["hip", "lThighBend", "lFoot"], true)]
    {
        let scene = sandbox.scene(&format!("out/{target}/chair.glb"));
        let (hips, mut under) = (at(&scene, hip, 60).with_x(0.0), skin(&scene, pelvis, 60));
        under.retain(|point| (point - hips).with_y(0.0).length() < 0.13);
        assert!(
            (lowest(&under) - 0.45).abs() < 0.015 && (hips.z + 0.4).abs() < 0.01,
            "{target}: {} at {hips}",
            lowest(&under)
        );
        assert_eq!(lowest(&skin(&scene, foot, 60)) > 0.05, dangles, "{target}");
        assert!(lowest(&skin(&scene, foot, 0)).abs() < 0.003);
    }
}

#[test]
fn a_squat_is_no_seat() {
    let sandbox = scenes("chair", "[\"slim\"]");
    sandbox.write("assets/clips/chair.glb", glb(Mannequin::ACTOR.performing(Motion::DeepCrouch)).unwrap());
    sandbox.run(&["build"]).ok().says("has no sitting pose");
}

#[test]
fn a_level_walk_goes_up_down_and_across_a_given_slope() {
    let sandbox = scenes("ramp", "[\"stout\"]");
    for (keys, uphill) in [("slope = 12", Vec3::Z), ("slope = -12", Vec3::NEG_Z), ("slope = 12, heading = 90", Vec3::X)]
    {
        sandbox.write(RAMP, format!("format = 1\nfile = \"assets/clips/ramp.glb\"\nground = {{ {keys} }}\n"));
        sandbox.run(&["review"]).ok();
        let found =
            clearances(&sandbox.scene("out/stout/ramp.glb"), |point| point.dot(uphill) * 12_f32.to_radians().tan());
        assert!(is_within(&found, 0.006), "{keys}: {found:?}");
    }
}

#[test]
fn feet_stay_on_a_mesh_and_a_change_to_it_rebuilds() {
    let sandbox = scenes("{ramp,chair}", "[\"stout\"]");
    sandbox.build(&[]).ok();
    let found = clearances(&sandbox.scene("out/stout/ramp.glb"), |point| (point.z - 0.5).max(0.0) * 0.705 / 4.0);
    assert!(is_within(&found, 0.012), "{found:?}");
    sandbox.write("assets/ground/ramp.glb", glb(ground(&[[-1.0, 0.0], [0.6, 0.0], [0.6, 0.12], [5.0, 0.12]])).unwrap());
    assert_eq!(sandbox.rebuilt(&[]), ["out/stout/ramp.glb"]);
    let found = clearances(&sandbox.scene("out/stout/ramp.glb"), |point| if point.z > 0.62 { 0.12 } else { 0.0 });
    assert!(found.iter().all(|height| *height > -0.01), "{found:?}");
    sandbox.write("assets/ground/ramp.glb", glb(ground(&[[-1.0, 0.0], [0.6, 0.0]])).unwrap());
    sandbox.run(&["build"]).ok().says("is not under the character");
}

#[test]
fn a_slope_is_found_from_the_feet_of_the_source() {
    let sandbox = scenes("ramp", "[\"stout\"]");
    sandbox.remove(RAMP);
    let (mut source, tilt) = (Mannequin::ACTOR.performing(Motion::Walk), Quat::from_rotation_x(-10_f32.to_radians()));
    let hips = node(&source, "Hips");
    let tracks = &mut source.clips[0].joints[hips];
    tracks.translation.as_mut().unwrap().values.iter_mut().for_each(|value| *value = tilt * *value);
    tracks.rotation.as_mut().unwrap().values.iter_mut().for_each(|value| *value = tilt * *value);
    sandbox.write("assets/clips/ramp.glb", glb(source).unwrap());
    sandbox.run(&["review"]).ok();
    let found = clearances(&sandbox.scene("out/stout/ramp.glb"), |point| point.z * 10_f32.to_radians().tan());
    let from_plane: Vec<f32> = found.iter().map(|height| height - found[30]).collect();
    assert!(is_within(&from_plane, 0.01), "{from_plane:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn captured_walks_on_uneven_ground_and_on_a_ramp_pass_review() {
    let sandbox = Sandbox::empty();
    let files = ["motion/cmu_03_01_uneven.bvh", "motion/cmu_12_01_walk.bvh", "characters/m2m_female.glb"]
        .map(|file| corpus().join(file));
    let [uneven, walk, target] = files.each_ref().map(|file| file.to_str().unwrap());
    sandbox.run(&["init", "--source", uneven, walk, "--target", target]).ok();
    sandbox.append(RULE, "[[override]]\nclips = \"*walk\"\nground = { slope = 10 }\n");
    sandbox.run(&["review"]).ok().says("2 passed");
}

#[test]
#[ignore = "needs the corpus"]
fn feet_that_keep_still_in_a_jump_or_on_a_chair_show_no_ground() {
    let sandbox = Sandbox::empty();
    let files = ["kaykit_knight.glb", "m2m_female.glb"].map(|file| corpus().join("characters").join(file));
    let [source, target] = files.each_ref().map(|file| file.to_str().unwrap());
    for clips in [["Jump_Idle", "Jump_Land"], ["Lie_Idle", "Lie_Pose"], ["Sit_Chair_Idle", "Sit_Chair_Pose"]] {
        let [one, other] = clips.map(|clip| {
            sandbox.run(&["retarget", source, target, "--clip", clip, "--no-mesh", "-o", "a.glb"]).ok();
            at(&sandbox.scene("a.glb"), "foot_l", 0)
        });
        assert!(one.distance(other) < 0.005, "{clips:?} start alike in the source");
    }
}
