//! The whole-body solve: the ground, the body itself, the ends of clips, and its report.

use std::sync::LazyLock;

use rigcast_puppet::Proportions;
use rigcast_retarget::bake::SolveOptions;
use rigcast_samples::Mannequin;

use crate::kit::*;

const LEFT_ARM: [&str; 3] = ["leftUpperArm", "leftLowerArm", "leftHand"];

/// Its hands hang below its knees.
static APE: LazyLock<Actor> = LazyLock::new(|| {
    let proportions = Proportions { upper_arm: 0.45, forearm: 0.42, ..Mannequin::STOUT.proportions };
    skinned(Mannequin { proportions, ..Mannequin::STOUT })
});

fn slim(motion: Motion) -> Actor {
    SLIM.playing(Mannequin::SLIM.clip(motion))
}

fn bowing() -> Actor {
    let idle = slim(Motion::Idle);
    idle.animated(40, |frame, pose| {
        let degrees = 80.0 * ease(0.0, 25.0, frame as f32);
        pose.turn("spine", about_x(degrees));
        ["leftUpperArm", "rightUpperArm"].into_iter().for_each(|arm| pose.turn(arm, about_x(-degrees)));
    })
}

#[test]
fn long_arms_stay_out_of_the_floor_baked_and_live() {
    let source = bowing();
    assert!(least(source.onto(&APE, "pelvis; fk").lowest("leftHand")) < -0.1);
    for (live, depth) in [(false, 0.01), (true, 0.02)] {
        let result = Job::new(&source, &APE, "default").options(SolveOptions { live, ..Default::default() }).run();
        let lowest = least(result.lowest("hips"));
        assert!(lowest > -depth, "{lowest}");
        // The arms bend, and the feet stay where they are.
        near(result.at(39, "leftFoot"), result.at(0, "leftFoot"), 0.003);
    }
}

#[test]
fn what_the_source_puts_under_the_floor_stays_there() {
    let digging = slim(Motion::Idle).animated(10, |_, pose| {
        pose.turn_about("hips", Vec3::Z * 0.2, about_x(80.0));
        pose.aim("leftUpperArm", "leftHand", Vec3::NEG_Y);
    });
    let result = Job::new(&digging, &SLIM, "default").about("floor = 0").run();
    assert!(digging.lowest("leftHand")[5] < -0.1);
    about(result.lowest("leftHand")[5], digging.lowest("leftHand")[5], 0.001);
}

#[test]
fn a_rig_onto_itself_has_nothing_to_correct() {
    for motion in [Motion::Walk, Motion::Clap, Motion::HandsOnHips, Motion::Carry, Motion::DeepCrouch] {
        let source = STOUT.playing(Mannequin::STOUT.clip(motion));
        same_motion(&source.onto(&STOUT, "default"), &source, 0.002);
    }
}

#[test]
fn clips_that_meet_in_the_source_meet_on_the_target() {
    for source in [bowing(), slim(Motion::Walk), slim(Motion::HandsOnHips)] {
        let pose = |frame: usize| source.clip.pose_at(&source.skeleton, frame as f64 / 30.0);
        let [first, second] = [0..=22, 22..=39].map(|frames| source.in_poses(&frames.map(pose).collect::<Vec<_>>()));
        for target in [&*STOUT, &APE] {
            let [first, second] = [&first, &second].map(|part| part.onto(target, "default"));
            for role in target.character().roles().keys() {
                near(first.at(22, role), second.at(0, role), 0.002);
            }
        }
    }
}

#[test]
fn a_foot_that_skims_the_floor_takes_its_step() {
    let leg = ["leftUpperLeg", "leftLowerLeg", "leftFoot"];
    let lunge = slim(Motion::Idle).animated(60, |frame, pose| {
        let (feet, ahead) = ([pose.at("leftFoot"), pose.at("rightFoot")], 0.5 * ease(5.0, 55.0, frame as f32));
        pose.shift("hips", vec3(0.0, -0.1, 0.5 * ahead));
        pose.reach(leg, feet[0] + Vec3::Z * ahead, Vec3::Z);
        pose.reach(["rightUpperLeg", "rightLowerLeg", "rightFoot"], feet[1], Vec3::Z);
    });
    let result = lunge.onto(&TALL, "default");
    about(result.travel("leftFoot").z, 0.5 * TALL.size_over(&SLIM), 0.02);
    near(result.travel("rightFoot"), Vec3::ZERO, 0.003);
}

#[test]
fn an_arm_that_another_drives_leaves_that_one_as_it_was() {
    let source = slim(Motion::HandsOnHips);
    let crossed = Job::new(&source, &TALL, "default").map("chains.LeftArm = 'RightArm'").run();
    let plain = source.onto(&TALL, "default");
    for frame in plain.frames() {
        let arm = |result: &Actor| result.bone(frame, "rightUpperArm", "rightHand");
        near(arm(&crossed), arm(&plain), 0.03);
    }
}

#[test]
fn a_reach_into_the_belly_is_obeyed_and_the_report_says_what_gave_way() {
    let (source, inside) = (slim(Motion::Idle), STOUT.rest_at("spine") + vec3(0.08, 0.0, 0.08));
    let marker = format!(
        "markers.navel.position = {:?}\nreach = [{{ chain = 'LeftArm', marker = 'navel', frames = [10, 30] }}]",
        inside.to_array()
    );
    let job = Job::new(&source, &STOUT, "default").about(&marker);
    assert!(job.run().at(20, LEFT_ARM[2]).distance(inside) < 0.12);
    let misses = job.solved().misses;
    let miss = misses.iter().find(|miss| miss.constraint == "the left hand must stay out of the body");
    let miss = miss.unwrap_or_else(|| panic!("{misses:?}"));
    assert!(miss.op == "avoid" && miss.distance > 0.05 && (8..=32).contains(&miss.frame), "{miss:?}");
    assert!(miss.gave_way_to.as_ref().is_some_and(|(winner, _)| winner.contains("left hand")), "{miss:?}");
    assert!(job.remarks("because the left hand must"));
    assert!(Job::new(&source, &TALL, "default").solved().misses.is_empty());
}
