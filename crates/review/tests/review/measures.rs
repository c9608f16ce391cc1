//! A perfect result is spoilt by a known amount, and each figure must give that amount.

use glam::Vec3;
use rigcast_anim::{Clip, JointKind};
use rigcast_review::{Change, Check, Fingerprint, Layer, Measured, Sampling, movement};
use rigcast_rig::{Document, MarkerSpec, ReachSpec};
use rigcast_samples::{Mannequin, Motion};

use crate::setup::{Case, bind};
use crate::spoil::{rotate, shift};

/// The actor is 176.5 cm tall, and figures are for a body of 170.
const TO_ADULT: f32 = 170.0 / 176.5;

/// The actor onto its own skinned self.
fn perfect(motion: Motion) -> Case {
    Case::sample(motion, Mannequin::ACTOR).with_fk()
}

#[track_caller]
fn assert_figure(measured: &Measured, check: Check, expected: f32, slack: f32) {
    let value = measured.worst(check).unwrap().value();
    assert!((value - expected).abs() <= slack, "{} is {value}, not {expected}", check.name());
}

#[test]
fn a_perfect_result_measures_next_to_nothing() {
    for motion in [Motion::Walk, Motion::Clap, Motion::DeepCrouch] {
        for measure in perfect(motion).measure(|_, _| {}).measures {
            let (check, value) = (measure.check, measure.value());
            assert!(
                value < 0.15 * check.default_limit(),
                "{motion:?}: {} of {} is {value}",
                check.name(),
                measure.part
            );
        }
    }
}

#[test]
fn feet_that_float_sink_and_slide() {
    let idle = perfect(Motion::Idle);
    let raised = idle.measure(|clip, who| shift(clip, who, "Hips", |_| Vec3::Y * 0.03));
    assert_figure(&raised, Check::Float, 3.0 * TO_ADULT, 0.05);
    assert_figure(&raised, Check::Sink, 0.0, 0.0);
    assert_figure(&raised, Check::Height, 3.0 * TO_ADULT, 0.7);

    let dipped = idle
        .measure(|clip, who| shift(clip, who, "Hips", |n| Vec3::Y * if (40..=45).contains(&n) { -0.05 } else { 0.0 }));
    assert_figure(&dipped, Check::Sink, 5.0 * TO_ADULT, 0.05);
    assert_eq!(dipped.worst(Check::Sink).unwrap().frames_over(2.0, dipped.sampling), [[40, 45]]);

    let drifting = idle.measure(|clip, who| shift(clip, who, "Hips", |n| Vec3::X * 0.2 * n as f32 / 30.0));
    assert_figure(&drifting, Check::Slide, 20.0 * TO_ADULT, 0.2);
}

#[test]
fn a_walk_that_goes_twice_as_far_or_faces_aside() {
    let walk = perfect(Motion::Walk);
    let stride = 2.0 * 1.42 * 0.84 / 68.0;
    assert_figure(
        &walk.measure(|clip, who| shift(clip, who, "Hips", |n| Vec3::Z * stride * n as f32)),
        Check::Travel,
        100.0,
        2.0,
    );
    assert_figure(&walk.measure(|clip, who| rotate(clip, who, "Hips", Vec3::Y, |_| 30.0)), Check::Heading, 30.0, 0.5);
}

#[test]
fn limbs_that_stretch_point_away_jolt_and_twist() {
    let idle = perfect(Motion::Idle);
    assert_figure(
        &idle.measure(|clip, who| shift(clip, who, "LeftHand", |_| Vec3::X * 0.026)),
        Check::Stretch,
        10.0,
        0.1,
    );
    assert_figure(
        &idle.measure(|clip, who| rotate(clip, who, "LeftUpperArm", Vec3::Y, |_| 40.0)),
        Check::Limb,
        40.0,
        1.0,
    );
    assert_figure(
        &idle.measure(|clip, who| rotate(clip, who, "RightHand", Vec3::X, |_| 100.0)),
        Check::WristTwist,
        100.0,
        3.0,
    );
    assert_figure(
        &idle.measure(|clip, who| rotate(clip, who, "LeftUpperArm", Vec3::X, |_| 90.0)),
        Check::Shoulder,
        90.0,
        10.0,
    );

    let jolted =
        idle.measure(|clip, who| rotate(clip, who, "LeftUpperLeg", Vec3::X, |n| if n == 50 { 15.0 } else { 0.0 }));
    assert_figure(&jolted, Check::Pop, 30.0, 1.0);
    assert_eq!(jolted.worst(Check::Pop).unwrap().worst_frame(jolted.sampling), 50);
}

#[test]
fn a_loop_that_does_not_close() {
    let idle = perfect(Motion::Idle);
    let ajar = idle.measure(|clip, who| shift(clip, who, "Hips", |n| Vec3::Y * 0.04 * n as f32 / 96.0));
    assert_figure(&ajar, Check::SeamPose, 4.0 * TO_ADULT, 0.1);
    let kinked = idle.measure(|clip, who| shift(clip, who, "Hips", |n| Vec3::Y * 0.01 * n.min(96 - n).min(5) as f32));
    assert_figure(&kinked, Check::SeamPose, 0.0, 0.01);
    assert_figure(&kinked, Check::SeamSpeed, 60.0 * TO_ADULT, 3.0);
}

#[test]
fn hands_that_miss_a_marker_each_other_or_go_into_the_body() {
    let mut reach = perfect(Motion::Reach);
    let button =
        MarkerSpec { source_joint: Some("Button".into()), position: [0.0, 0.05, 0.0], ..MarkerSpec::default() };
    reach.clip_spec.markers.insert("button".into(), button);
    reach.clip_spec.reach.push(ReachSpec {
        seconds: None,
        chain: "RightArm".into(),
        marker: "button".into(),
        frames: Some([30, 54]),
        ease: 0.3,
        orient: false,
    });
    let missed = reach.measure(|_, _| {});
    assert_figure(&missed, Check::Marker, 5.0 * TO_ADULT, 1.0);
    assert_eq!(missed.worst(Check::Marker).unwrap().frames_over(1.0, missed.sampling), [[30, 54]]);

    let open = perfect(Motion::Clap).measure(|clip, who| shift(clip, who, "LeftShoulder", |_| Vec3::X * 0.1));
    let gap = open.worst(Check::SelfContact).unwrap();
    assert!((gap.series[36] - 10.0 * TO_ADULT).abs() < 0.4 && gap.series[30] == 0.0, "{gap:?}");

    let pressed =
        perfect(Motion::HandsOnHips).measure(|clip, who| shift(clip, who, "LeftShoulder", |_| Vec3::NEG_X * 0.06));
    assert_figure(&pressed, Check::Penetration, 6.0, 1.5);
}

#[test]
fn a_glitch_that_is_kept_is_told_once_against_the_source() {
    let mut case = Case::sample(Motion::Walk, Mannequin::STOUT);
    case.edit.stays_raw = true;
    let actor = bind(&case.source_rig, &case.source);
    rotate(&mut case.source.clips[0], &actor, "LeftUpperLeg", Vec3::X, |n| if n == 26 { 80.0 } else { 0.0 });
    let told: Vec<_> =
        case.diagnoses().unwrap().into_iter().map(|v| (v.check, v.cause.layer, v.cause.document, v.frames)).collect();
    assert_eq!(told, [("glitch", Layer::Asset, Document::Clip, vec![[26, 26]])]);
}

#[test]
fn a_fingerprint_never_overstates_a_change_and_sees_a_brief_one_of_any_joint() {
    let (who, walk) =
        (bind(&perfect(Motion::Walk).rig, &Mannequin::ACTOR.character()), Mannequin::ACTOR.clip(Motion::Walk));
    let print = |clip: &Clip| Fingerprint::of(&who, clip, Sampling { fps: clip.fps, frames: clip.timeline().frames });
    let stored = print(&walk).to_text();
    let moved = |spoil: &dyn Fn(&mut Clip)| {
        let mut clip = walk.clone();
        spoil(&mut clip);
        match print(&clip).change_since(&stored) {
            Change::Moved { millimetres, place } => (millimetres, place.map(|(_, _, frame)| frame)),
            other => panic!("{other}"),
        }
    };
    assert_eq!(moved(&|_| {}).0, 0.0);
    assert!((2.5..=3.01).contains(&moved(&|clip| shift(clip, &who, "Hips", |_| Vec3::X * 0.003)).0));
    assert!(moved(&|clip| shift(clip, &who, "Hips", |n| Vec3::Y * 0.0049 * (n as f32).sin())).0 < 5.0);
    let bones = who.skeleton().joints().iter().filter(|joint| joint.kind == JointKind::Bone);
    for (number, joint) in bones.enumerate() {
        let (frame, axis) = (3 + number, Vec3::AXES[number % 3]);
        let (millimetres, at) =
            moved(&|clip| rotate(clip, &who, &joint.name, axis, |n| if n == frame { 15.0 } else { 0.0 }));
        assert!(millimetres > 5.0 && at == Some(frame), "{}: {millimetres} mm at {at:?}", joint.name);
    }
    assert_eq!(print(&Mannequin::ACTOR.clip(Motion::Idle)).change_since(&stored), Change::Length);
    assert_eq!(print(&walk).change_since(&stored[..stored.len() / 2]), Change::Unreadable);
}

#[test]
fn movement_names_the_joints_and_frames() {
    let (who, before) =
        (bind(&perfect(Motion::Idle).rig, &Mannequin::ACTOR.character()), Mannequin::ACTOR.clip(Motion::Idle));
    let mut after = before.clone();
    shift(&mut after, &who, "LeftFoot", |n| Vec3::Z * if (10..=12).contains(&n) { 0.02 } else { 0.0 });
    let moved = movement((&who, &before), (&who, &after), 0.5);
    let mut joints: Vec<_> = moved.joints.iter().map(|one| (one.joint.as_str(), one.millimetres.round())).collect();
    joints.sort_by_key(|(joint, _)| *joint);
    assert_eq!((joints, moved.frames), (vec![("LeftFoot", 20.0), ("LeftToes", 20.0)], vec![[10, 12]]));
}
