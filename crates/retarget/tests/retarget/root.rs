//! Root motion.

use rigcast_retarget::bake::{RootLock, SolveOptions};

use crate::kit::*;

/// The same motion, with a root called `top` that `place` puts and turns on each frame.
fn rooted(source: &Actor, place: impl Fn(usize) -> (Vec3, Quat)) -> Actor {
    source.regrouped(|_| None).with_rig(|rig| rig.root = Some("top".into())).edited(|frame, pose| {
        let (at, turn) = place(frame);
        pose.turn_about("hips", at, turn.inverse());
        pose.shift("hips", -at);
        pose.turn("top", turn);
        pose.shift("top", at);
    })
}

/// The walk, from 3 m left and 2 m ahead of the origin, towards +X.
fn walk_aside() -> Actor {
    WALK.posed(|pose| {
        pose.turn_about("hips", Vec3::ZERO, about_y(90.0));
        pose.shift("hips", vec3(3.0, 0.0, 2.0));
    })
}

#[track_caller]
fn body_is_unmoved(result: &Actor, source: &Actor) {
    let plain = source.onto(&TALL, "pelvis; fk");
    for (frame, joint) in result.frames().flat_map(|frame| ["hips", "head", "leftFoot"].map(|joint| (frame, joint))) {
        near(result.at(frame, joint), plain.at(frame, joint), EXACT);
    }
}

#[test]
fn a_generated_root_takes_travel_and_heading_and_leaves_the_sway_to_the_hips() {
    let source = walk_aside();
    let (result, size) = (source.onto(&TALL, "pelvis; fk; root"), TALL.size_over(&ACTOR));
    body_is_unmoved(&result, &source);
    near(result.travel("root"), source.travel("hips") * size, 1e-3);
    for frame in result.frames() {
        let steady = (vec3(3.0, 0.0, 2.0) + source.travel("hips") * frame as f32 / source.last() as f32) * size;
        near(result.at(frame, "root"), steady, 0.015);
        about(result.at(frame, "root").y, 0.0, 1e-6);
        turned(result.turn(frame, "root"), about_y(90.0), 3.5);
    }
}

#[test]
fn root_settings_do_as_they_say() {
    let source = walk_aside();
    let root = |keys: &str| source.onto(&TALL, &format!("pelvis; fk; root {keys}"));
    turned(root("yaw = false").turn(20, "root"), Quat::IDENTITY, 0.01);
    let tight = root("smoothing = 0");
    near(tight.at(20, "root"), tight.at(20, "hips").with_y(0.0), EXACT);
    let behind = root("offset = [0, 0, -0.5]");
    near(behind.at(20, "root") - root("").at(20, "root"), behind.turn(20, "root") * Vec3::Z * -0.5, EXACT);
    body_is_unmoved(&behind, &source);
}

#[test]
fn a_sources_root_is_copied_to_scale() {
    let place = |frame: usize| (vec3(0.01, 0.002, 0.03) * frame as f32, about_y(frame as f32));
    let (source, size) = (rooted(&WALK, place), TALL.size_over(&ACTOR));
    for keys in ["", "motion = 'copy'"] {
        let result = source.onto(&TALL, &format!("pelvis; fk; root {keys}"));
        near(result.at(40, "root"), place(40).0 * size, EXACT);
        turned(result.turn(40, "root"), about_y(40.0), 0.01);
        body_is_unmoved(&result, &WALK);
    }
    near(source.onto(&TALL, "pelvis; fk; root height = false").at(40, "root"), place(40).0.with_y(0.0) * size, EXACT);
    let generated = "pelvis; fk; root motion = 'generate'";
    same_motion(&source.onto(&TALL, generated), &WALK.onto(&TALL, generated), EXACT);
    Job::new(&WALK, &TALL, "pelvis; fk; root motion = 'copy'").is_refused("no `root` to copy");
}

#[test]
fn travel_above_the_hips_reaches_a_target_with_no_root() {
    let source = rooted(&WALK, |frame| (WALK.at(frame, "hips").with_y(0.0), about_y(3.0 * frame as f32)));
    for source in [source.with_rig(|rig| rig.root = None), source] {
        same_motion(&source.onto(&STOUT, "pelvis; fk; root"), &WALK.onto(&STOUT, "pelvis; fk"), EXACT);
    }
}

#[test]
fn in_place_takes_out_the_net_travel_alone() {
    let hop = |frame: usize| Vec3::Y * 0.3 * (ease(20.0, 30.0, frame as f32) - ease(30.0, 40.0, frame as f32));
    let source = WALK.edited(|frame, pose| pose.shift("hips", hop(frame)));
    for target in [&*TALL, &STOUT] {
        let job = Job::new(&source, target, "pelvis; fk; root motion = 'in_place'");
        let (moving, result) = (source.onto(target, "pelvis; fk"), job.run());
        assert!(job.solved().in_place);
        for frame in result.frames() {
            let travelled = moving.travel("hips") * frame as f32 / moving.last() as f32;
            near(result.at(frame, "hips"), moving.at(frame, "hips") - travelled, EXACT);
        }
    }
}

#[test]
fn a_swaying_idle_keeps_its_root_and_its_feet_still() {
    let idle = acting(Motion::Idle);
    for keys in ["", "motion = 'in_place'", "lock = 'rest'"] {
        let result = idle.onto(&TALL, &format!("pelvis; fk; root {keys}"));
        body_is_unmoved(&result, &idle);
        result.frames().for_each(|frame| near(result.at(frame, "root"), Vec3::ZERO, 1e-6));
    }
}

#[test]
fn a_clip_keeps_its_start_and_heading() {
    let (plain, aside) = (WALK.onto(&STOUT, "default"), walk_aside().onto(&STOUT, "default"));
    let start = vec3(3.0, 0.0, 2.0) * STOUT.size_over(&ACTOR);
    for (frame, joint) in plain.frames().flat_map(|frame| ["hips", "leftToes", "rightHand"].map(|joint| (frame, joint)))
    {
        near(aside.at(frame, joint), start + about_y(90.0) * plain.at(frame, joint), 1e-3);
    }
}

#[test]
fn a_locked_root_stays_put_with_the_body_as_it_was_relative_to_it() {
    let source = walk_aside();
    let target = TALL.without_skin().resting(|pose| pose.shift("root", Vec3::Z * 0.1));
    let free = source.onto(&target, "pelvis; fk; root");
    let relative = |actor: &Actor, frame| actor.turn(frame, "root").inverse() * actor.bone(frame, "root", "head");
    for (root_lock, name, at, turn) in [
        (RootLock::Rest, "rest", Vec3::Z * 0.1, Quat::IDENTITY),
        (RootLock::FirstFrame, "first_frame", free.at(0, "root"), free.turn(0, "root")),
        (RootLock::Zero, "zero", Vec3::ZERO, Quat::IDENTITY),
    ] {
        let locked = source.onto(&target, &format!("pelvis; fk; root lock = '{name}'"));
        for frame in locked.frames() {
            near(locked.at(frame, "root"), at, EXACT);
            turned(locked.turn(frame, "root"), turn, 0.01);
            near(relative(&locked, frame), relative(&free, frame), EXACT);
        }
        let by_rule =
            Job::new(&source, &target, "pelvis; fk").options(SolveOptions { root_lock, ..Default::default() });
        same_motion(&by_rule.run(), &locked, EXACT);
    }
}

#[test]
fn a_lock_takes_out_travel_with_no_root_on_the_target_or_an_idle_one_on_the_source() {
    for source in [&*WALK, &rooted(&WALK, |_| (Vec3::ZERO, Quat::IDENTITY))] {
        let result = source.onto(&STOUT, "pelvis; fk; root lock = 'rest'");
        result.frames().for_each(|frame| near(result.hips(frame).with_y(0.0), Vec3::ZERO, 0.04));
    }
}

#[test]
fn the_root_follows_two_whole_turns_even_where_its_rest_is_rotated() {
    let source = ACTOR.animated(73, |frame, pose| pose.turn("hips", about_y(10.0 * frame as f32)));
    let target = TALL.restated(rigcast_anim::Space::MODEL, |joint| about_x(if joint == 0 { -90.0 } else { 0.0 }));
    let result = source.onto(&target, "pelvis; fk; root");
    result.frames().for_each(|frame| turned(result.turn(frame, "root"), about_y(10.0 * frame as f32), 0.1));
}

#[test]
fn a_backflip_neither_tilts_nor_spins_the_root() {
    let source = ACTOR.animated(61, |frame, pose| {
        pose.turn("hips", about_y(40.0) * about_x(-360.0 * ease(15.0, 45.0, frame as f32)));
    });
    for live in [false, true] {
        let result =
            Job::new(&source, &TALL, "pelvis; fk; root").options(SolveOptions { live, ..Default::default() }).run();
        result.frames().for_each(|frame| turned(result.turn(frame, "root"), about_y(40.0), 0.1));
    }
}
