//! Motion outside the chains, and keyed translation and scale.

use rigcast_anim::{Track, Transform};
use rigcast_samples::Mannequin;

use crate::kit::*;

/// A spine with a cape on it, which is in no chain.
fn caped(cape: &str) -> Actor {
    let joints = [
        ("hips", "", Vec3::Y),
        ("spine", "hips", Vec3::Y * 0.2),
        ("chest", "spine", Vec3::Y * 0.2),
        (cape, "chest", Vec3::NEG_Z * 0.1),
    ];
    stick_figure(&joints, "pelvis = 'hips'\nchains.Spine = { from = 'spine', to = 'chest' }")
}

#[test]
fn a_joint_outside_the_chains_turns_as_its_namesake_does() {
    let source = caped("cape.L").animated(3, |frame, pose| pose.turn("cape.L", about_x(25.0 * frame as f32)));
    let turn = |cape: &str, ops: &str| source.onto(&caped(cape), ops).turn(2, cape);
    for spelling in ["rig:Left_Cape", "mixamorig:LeftCape", "LCape", "L cape"] {
        turned(turn(spelling, "default"), about_x(50.0), 0.01);
    }
    turned(turn("tail", "default"), Quat::IDENTITY, 0.01);
    turned(turn("cape.L", "pelvis; fk other_joints = false"), Quat::IDENTITY, 0.01);
}

#[test]
fn keyed_translation_and_scale_arrive_unless_they_are_captures() {
    let joint = SLIM.joint("leftIndexProximal");
    let as_socket = |actor: &Actor| actor.with_rig(|rig| rig.chains.retain(|name, _| name != "LeftIndex"));
    let pose = |share: f32| {
        let mut pose: Vec<Transform> = SLIM.skeleton.joints().iter().map(|joint| joint.rest).collect();
        pose[joint].translation *= 1.0 + share;
        pose
    };
    let mut clip = SLIM.in_poses(&[0.0, 0.5, 1.0].map(pose)).clip;
    let tracks = &mut clip.joints[joint];
    tracks.scale =
        tracks.translation.clone().map(|keys| Track { values: [1.0, 0.75, 0.5].map(Vec3::splat).into(), ..keys });
    let (source, name) = (as_socket(&SLIM).playing(clip), SLIM.skeleton.name(joint));
    let target = as_socket(&skinned(Mannequin { proportions: Mannequin::TALL.proportions, ..Mannequin::SLIM }));
    let growth = |actor: &Actor| actor.bone(2, "leftHand", name).length() - actor.bone(0, "leftHand", name).length();
    let scale = |actor: &Actor| actor.clip.pose_at(&actor.skeleton, 2.0 / 30.0)[joint].scale;

    let result = source.onto(&target, "default");
    about(growth(&result), growth(&source) * target.size_over(&source), 0.002);
    near(scale(&result), Vec3::splat(0.5), EXACT);
    let captured = source.without_skin().onto(&target, "default");
    about(growth(&captured), 0.0, EXACT);
    near(scale(&captured), Vec3::ONE, EXACT);
}
