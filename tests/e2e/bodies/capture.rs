//! Each test damages a clean clip as capture does, and wants the clean clip's result back.

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Scene, Track, Transform};

use super::{frames, load, save};
use crate::harness::Sandbox;

/// The scene keyed anew, after `damage` has changed the world matrices of each frame.
fn damaged(scene: &Scene, mut damage: impl FnMut(usize, &mut [Affine3A])) -> Scene {
    let (mut result, mut frames) = (scene.clone(), frames(scene));
    frames.iter_mut().enumerate().for_each(|(frame, world)| damage(frame, world));
    let times = scene.clips[0].timeline().key_times();
    for (joint, tracks) in result.clips[0].joints.iter_mut().enumerate() {
        let local = |world: &Vec<Affine3A>| {
            let parent = scene.skeleton.parent(joint).map_or(Affine3A::IDENTITY, |parent| world[parent]);
            Transform::from_affine(parent.inverse() * world[joint])
        };
        tracks.translation =
            Some(Track::linear(times.clone(), frames.iter().map(|world| local(world).translation).collect()));
        tracks.rotation =
            Some(Track::linear(times.clone(), frames.iter().map(|world| local(world).rotation).collect()));
    }
    result
}

/// For each frame, the farthest that one of `joints` of the target is from where the clean clip puts it, in metres.
fn errors(sandbox: &Sandbox, clean: &Scene, damaged: &Scene, joints: &[&str], measure: fn(Vec3) -> f32) -> Vec<f32> {
    let [clean, damaged] = [clean, damaged].map(|source| {
        save(sandbox, "source.glb", source);
        sandbox.run(&["retarget", "source.glb", "assets/characters/tall.glb", "-o", "out.glb"]).ok();
        load(sandbox, "out.glb")
    });
    let unit = sandbox.run(&["inspect", "out.glb", "--json"]).json()["unit"].as_f64().unwrap() as f32;
    let error = |(a, b): (Vec<Affine3A>, Vec<Affine3A>)| {
        let joints = joints.iter().map(|name| clean.skeleton.find(name).unwrap());
        joints.map(|joint| measure((a[joint].translation - b[joint].translation).into()) * unit).fold(0.0, f32::max)
    };
    frames(&clean).into_iter().zip(frames(&damaged)).map(error).collect()
}

fn worst(errors: &[f32]) -> f32 {
    errors.iter().copied().fold(0.0, f32::max)
}

#[test]
fn hips_with_no_translation_still_crouch() {
    let sandbox = Sandbox::samples();
    let idle = load(&sandbox, "assets/clips/idle.glb");
    let (skeleton, count) = (&idle.skeleton, frames(&idle).len());
    let joint = |name: &str| skeleton.find(name).unwrap();
    let clean = damaged(&idle, |frame, world| {
        let (ankle, bend) = (world[joint("LeftFoot")].translation.y, (frame as f32 / count as f32 * 3.1).sin().powi(2));
        for (name, turns) in [("UpperLeg", -1.0), ("LowerLeg", 2.0), ("Foot", -1.0)] {
            for top in ["Left", "Right"].map(|side| joint(&format!("{side}{name}"))) {
                let pivot = Affine3A::from_translation(world[top].translation.into());
                let turn = pivot * Affine3A::from_rotation_x(turns * bend) * pivot.inverse();
                let below =
                    (0..skeleton.len()).filter(|&joint| skeleton.ancestors_and_self(joint).any(|above| above == top));
                below.for_each(|joint| world[joint] = turn * world[joint]);
            }
        }
        let rise = world[joint("LeftFoot")].translation.y - ankle;
        world[joint("Hips")..].iter_mut().for_each(|joint| joint.translation.y -= rise);
    });
    let mut pinned = clean.clone();
    pinned.clips[0].joints.iter_mut().for_each(|tracks| tracks.translation = None);
    let errors = errors(&sandbox, &clean, &pinned, &["head", "foot_l", "foot_r"], |offset| offset.y.abs());
    assert!(worst(&errors) < 0.03, "{errors:?}");
}

#[test]
fn one_sag_in_tracking_does_not_lift_the_rest_of_the_clip() {
    let sandbox = Sandbox::samples();
    let clean = load(&sandbox, "assets/clips/walk.glb");
    let (count, hips) = (frames(&clean).len(), clean.skeleton.find("Hips").unwrap());
    let depth = 0.15 * clean.skeleton.rest_world()[hips].translation.y;
    let sagging = damaged(&clean, |frame, world| {
        let is_in_sag = (count * 78 / 100..count * 92 / 100).contains(&frame);
        world[hips..].iter_mut().filter(|_| is_in_sag).for_each(|joint| joint.translation.y -= depth);
    });
    let errors = errors(&sandbox, &clean, &sagging, &["foot_l", "foot_r"], |offset| offset.y.abs());
    assert!(worst(&errors[..count / 2]) < 0.02, "{errors:?}");
}

#[test]
fn right_positions_with_an_arbitrary_roll_of_the_hips_give_the_same_body() {
    let sandbox = Sandbox::samples();
    let clean = load(&sandbox, "assets/clips/walk.glb");
    let hips = clean.skeleton.find("Hips").unwrap();
    for roll in [Vec3::Z * 0.7, Vec3::Y * 1.2] {
        let rolled = damaged(&clean, |_, world| {
            world[hips].matrix3 = glam::Mat3A::from_quat(Quat::from_scaled_axis(roll)) * world[hips].matrix3;
        });
        let errors =
            errors(&sandbox, &clean, &rolled, &["thigh_l", "thigh_r", "head", "hand_l", "foot_r"], Vec3::length);
        assert!(worst(&errors) < 0.04, "{roll}: {errors:?}");
    }
}
