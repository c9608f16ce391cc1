//! The `pin` op.

use rigcast_anim::{Space, Track};

use crate::kit::*;

/// An arm of two 1 m links, and a `prop` on a 3 m bone of its own, with its axes rolled by 30° and a `tip` below it.
fn body() -> Actor {
    let joints = [
        ("base", "", Vec3::ZERO),
        ("j0", "base", Vec3::ZERO),
        ("j1", "j0", Vec3::X),
        ("j2", "j1", Vec3::X),
        ("prop", "base", Vec3::X * 3.0),
        ("tip", "prop", Vec3::X),
    ];
    let body = stick_figure(&joints, "pelvis = 'base'\nchains.Links = { from = 'j0', to = 'j2' }");
    body.restated(Space::MODEL, |joint| about_x(if joint == 4 { 30.0 } else { 0.0 }))
}

/// The leader is at (1, 1, 0), turned by 90°, and its bone has its length at rest.
fn pinned(keys: &str) -> Actor {
    bent(&body(), &[0.0, 90.0]).onto(&body(), &format!("fk; pin joints = {{ prop = 'j2' }}, {keys}"))
}

#[test]
fn each_translation_mode_places_the_joint() {
    for (keys, at) in [
        ("", vec3(1.0, 2.0, 0.0)),
        ("translation = 'exact'", vec3(1.0, 1.0, 0.0)),
        ("translation = 'bone'", vec3(0.0, 1.0, 0.0)),
        ("translation = 'none'", vec3(3.0, 0.0, 0.0)),
        ("offset = [0.5, 0, 0]", vec3(1.5, 2.0, 0.0)),
        ("local_offset = [0.5, 0, 0]", vec3(1.0, 2.5, 0.0)),
    ] {
        near(pinned(keys).at(0, "prop"), at, EXACT);
    }
    let stretched = bent(&body(), &[0.0, 90.0]).posed(|pose| pose.shift("j2", Vec3::Y * 0.5));
    for (mode, length) in [("bone", 1.5), ("bone_lengthened", 3.5), ("bone_scaled", 4.5)] {
        let ops = format!("fk translation = 'absolute'; pin joints = {{ prop = 'j2' }}, translation = '{mode}'");
        near(stretched.onto(&body(), &ops).at(0, "prop"), Vec3::Y * length, EXACT);
    }
}

#[test]
fn each_rotation_mode_turns_the_joint() {
    for (keys, axes) in [
        ("", about_z(90.0) * about_x(30.0)),
        ("rotation = 'exact'", about_z(90.0)),
        ("rotation = 'none'", about_x(30.0)),
        ("rotation_offset = [0, 0, 10]", about_z(100.0) * about_x(30.0)),
    ] {
        turned(pinned(keys).axes(0, "prop"), axes, 0.01);
    }
}

#[test]
fn children_come_along_unless_left() {
    near(pinned("").at(0, "tip"), vec3(1.0, 3.0, 0.0), EXACT);
    near(pinned("leave_children = true").at(0, "tip"), vec3(4.0, 0.0, 0.0), EXACT);
}

#[test]
fn a_leader_can_be_the_sources_and_lend_its_scale() {
    let mut source = bent(&links(&[0.5, 0.25], ""), &[0.0, 90.0]);
    source.clip.joints[3].scale = Some(Track::constant(Vec3::splat(2.0)));
    let ops = "fk; pin joints = { prop = 'j2' }, from_source = true, translation = 'exact', scale = true";
    let result = source.onto(&body(), ops);
    near(result.at(0, "prop"), vec3(0.5, 0.25, 0.0), EXACT);
    near(result.bone(0, "prop", "tip"), Vec3::Y * 2.0, EXACT);
}

#[test]
fn a_joint_cannot_be_pinned_to_its_own_child() {
    Job::new(&body(), &body(), "fk; pin joints = { prop = 'tip' }").is_refused("which moves with it");
}

#[test]
fn a_leader_that_is_itself_pinned_is_placed_first() {
    let ops = "pelvis; fk; pin joints = { ik_foot_l = 'ik_hand_l', ik_hand_l = 'hand_l' }, translation = 'exact'";
    let result = WALK.onto(&TALL, ops);
    near(result.at(20, "ik_foot_l"), result.at(20, "hand_l"), EXACT);
}

#[test]
fn the_default_stack_keeps_ik_joints_on_the_feet_and_hands() {
    let result = WALK.onto(&TALL, "default");
    for (joint, leader) in &TALL.rig.pins {
        for frame in result.frames() {
            near(result.at(frame, joint), result.at(frame, leader), EXACT);
            turned(result.axes(frame, joint), result.axes(frame, leader), 0.02);
        }
    }
}
