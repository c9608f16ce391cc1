//! Automatic retarget poses: any two rests give the same motion, down to the palms and fingers.

use rigcast_anim::{Skeleton, Transform};
use rigcast_rig::Rest;
use rigcast_samples::Mannequin;

use crate::kit::*;

const FK: &str = "pelvis; fk";
const SIDES: [&str; 2] = ["left", "right"];

/// Bones, between roles, whose direction must be the source's.
const BONES: [[&str; 2]; 10] = [
    ["UpperArm", "LowerArm"],
    ["LowerArm", "Hand"],
    ["Hand", "MiddleProximal"],
    ["LittleProximal", "IndexProximal"],
    ["ThumbMetacarpal", "ThumbProximal"],
    ["ThumbProximal", "ThumbDistal"],
    ["IndexProximal", "IndexIntermediate"],
    ["LittleIntermediate", "LittleDistal"],
    ["UpperLeg", "LowerLeg"],
    ["LowerLeg", "Foot"],
];

#[track_caller]
fn same_directions(result: &Actor, source: &Actor, within: f32) {
    for (side, bone) in SIDES.into_iter().flat_map(|side| BONES.map(|bone| (side, bone))) {
        let [from, to] = bone.map(|role| format!("{side}{role}"));
        let off =
            most(result.frames().map(|frame| angle(result.bone(frame, &from, &to), source.bone(frame, &from, &to))));
        assert!(off <= within, "{from} to {to} is {off}° out");
    }
}

/// Joints that are left as they stand, and so turn from their rest as the source's do.
#[track_caller]
fn same_turns(result: &Actor, source: &Actor, within: f32) {
    for joint in ["hips", "upperChest", "head", "leftShoulder", "rightShoulder", "leftFoot", "rightFoot"] {
        let off =
            most(result.frames().map(|frame| degrees(result.turn(frame, joint).inverse() * source.turn(frame, joint))));
        assert!(off <= within, "{joint} is {off}° out");
    }
}

#[track_caller]
fn same_toes(result: &Actor, source: &Actor, within: f32) {
    let off = |frame| degrees(result.turn(frame, "leftToes").inverse() * source.turn(frame, "leftToes"));
    let off = most(result.frames().map(off));
    assert!(off <= within, "the toes are {off}° out");
}

#[test]
fn limbs_hands_fingers_head_and_clavicles_agree_between_t_and_a_poses() {
    for motion in [Motion::Wave, Motion::Clap, Motion::DeepCrouch] {
        let a_posed = TALL.playing(Mannequin::TALL.clip(motion));
        for (source, target) in
            [(&acting(motion), &*TALL), (&acting(motion), &STOUT), (&a_posed, &SLIM), (&a_posed, &STOUT)]
        {
            let result = source.onto(target, FK);
            same_directions(&result, source, 0.5);
            same_turns(&result, source, 0.05);
            same_toes(&result, source, 0.05);
        }
    }
}

#[test]
fn a_level_arm_comes_out_level_and_the_skin_turns_with_it() {
    let result = ACTOR.onto(&TALL, FK);
    points(result.bone(0, "leftUpperArm", "leftHand"), Vec3::X, 0.05);
    let hand = &result.skin("leftHand")[0];
    let thickness = most(hand.iter().map(|point| point.y)) - least(hand.iter().map(|point| point.y));
    assert!(thickness < 0.07, "the hand is not flat: {thickness}");
}

#[test]
fn rests_that_differ_in_palm_thumb_and_fingers_are_aligned() {
    let wave = acting(Motion::Wave);
    for roll in [-80.0, 60.0, 170.0] {
        let target = ACTOR.resting(|pose| {
            for (side, sign) in SIDES.into_iter().zip([1.0, -1.0]) {
                pose.turn(&format!("{side}ThumbMetacarpal"), about_x(40.0) * about_y(25.0 * sign));
                pose.turn(&format!("{side}IndexProximal"), about_z(-35.0 * sign));
                pose.turn(&format!("{side}LittleIntermediate"), about_z(-50.0 * sign));
                pose.turn(&format!("{side}Hand"), about_x(roll) * about_z(15.0 * sign));
            }
        });
        same_directions(&wave.onto(&target, FK), &wave, 0.5);
        same_directions(&target.playing(wave.onto(&target, FK).clip).onto(&SLIM, FK), &wave, 0.5);
    }
}

#[test]
fn a_hand_with_only_a_thumb_has_its_roll_fixed() {
    let mitten = ACTOR
        .with_rig(|rig| {
            rig.chains.retain(|name, _| !["Index", "Middle", "Ring", "Pinky"].iter().any(|digit| name.ends_with(digit)))
        })
        .resting(|pose| SIDES.into_iter().for_each(|side| pose.turn(&format!("{side}Hand"), about_x(-90.0))));
    points(
        ACTOR.onto(&mitten, FK).bone(0, "LeftPinky1", "LeftIndex1"),
        ACTOR.bone(0, "LeftPinky1", "LeftIndex1"),
        20.0,
    );
}

#[test]
fn knees_and_elbows_bend_about_the_targets_own_hinges() {
    // Elbows that rest bent and rolled, and knees that rest bent and splayed.
    let target = ACTOR.resting(|pose| {
        for (side, sign) in SIDES.into_iter().zip([1.0, -1.0]) {
            pose.turn(&format!("{side}LowerArm"), about_y(-40.0 * sign));
            pose.turn(&format!("{side}UpperArm"), about_z(-50.0 * sign) * about_x(35.0));
            pose.turn(&format!("{side}LowerLeg"), about_x(40.0));
            pose.turn(&format!("{side}UpperLeg"), about_y(20.0 * sign) * about_x(-20.0));
        }
    });
    let source = acting(Motion::DeepCrouch);
    let result = source.onto(&target, FK);
    for [base, middle, end] in
        [["leftUpperArm", "leftLowerArm", "leftHand"], ["rightUpperLeg", "rightLowerLeg", "rightFoot"]]
    {
        let at_rest =
            (target.rest_at(middle) - target.rest_at(base)).cross(target.rest_at(end) - target.rest_at(middle));
        points(result.bone(48, base, middle).cross(result.bone(48, middle, end)), result.turn(48, base) * at_rest, 8.0);
    }
}

#[test]
fn a_straight_limb_bends_the_way_that_anatomy_says() {
    for target in characters() {
        let result = ACTOR.onto(target, "pelvis; fk; goals extension = 0.8");
        for side in SIDES {
            let out = |limb: [&str; 3]| {
                let [base, middle, end] = limb.map(|role| format!("{side}{role}"));
                result.bone(0, &base, &middle).reject_from(result.bone(0, &base, &end))
            };
            points(out(["UpperLeg", "LowerLeg", "Foot"]), Vec3::Z, 2.0);
            points(out(["UpperArm", "LowerArm", "Hand"]), Vec3::NEG_Z, 2.0);
        }
    }
}

#[test]
fn soles_stay_flat_whatever_the_ankles_are_like() {
    let heeled = ACTOR.resting(|pose| {
        for (side, sign) in SIDES.into_iter().zip([1.0, -1.0]) {
            pose.shift(&format!("{side}Foot"), Vec3::Y * 0.07);
            pose.shift(&format!("{side}Toes"), vec3(0.0, -0.07, -0.03));
            pose.turn(&format!("{side}Foot"), about_y(20.0 * sign));
        }
    });
    let result = ACTOR.onto(&heeled, FK);
    turned(result.turn(0, "leftFoot"), about_y(-20.0), 0.05);
    about(result.at(0, "leftToes").y, heeled.rest_at("leftToes").y, 1e-3);
    let standing = heeled.playing(result.clip).onto(&STOUT, FK);
    turned(standing.turn(0, "rightFoot"), Quat::IDENTITY, 0.05);
    about(standing.lowest("rightFoot")[0], 0.0, 1e-3);
}

#[test]
fn an_upright_source_leaves_the_target_its_own_curve_of_spine_and_shoulders() {
    let stooped = ACTOR.resting(|pose| {
        [("spine", -10.0), ("chest", 25.0), ("neck", 20.0), ("head", -35.0)]
            .into_iter()
            .for_each(|(joint, by)| pose.turn(joint, about_x(by)));
        [("leftShoulder", -15.0), ("rightShoulder", 15.0)]
            .into_iter()
            .for_each(|(joint, by)| pose.turn(joint, about_z(by)));
    });
    let result = ACTOR.onto(&stooped, FK);
    // The trunk is pitched, whole, a little of the way to the source's lean.
    let pitch = result.turn(0, "hips");
    assert!(degrees(pitch) < 6.5);
    for joint in ["spine", "chest", "upperChest", "neck", "leftUpperArm", "rightUpperArm"] {
        near(result.bone(0, "hips", joint), pitch * (stooped.rest_at(joint) - stooped.rest_at("hips")), 5.0 * EXACT);
    }
    ["neck", "head"].into_iter().for_each(|joint| turned(result.turn(0, joint), Quat::IDENTITY, 0.01));
}

/// The clip on a skeleton whose every bone lies along +X at rest, as in some capture formats.
fn along_one_axis(source: &Actor) -> Actor {
    let children = source.skeleton.children();
    let offset = |joint: usize| source.skeleton.joints()[joint].rest.translation;
    let axes = |joint: usize| {
        children[joint]
            .first()
            .map_or(Quat::IDENTITY, |&child| Quat::from_rotation_arc(Vec3::X, offset(child).normalize()))
    };
    let turned = source.restated(rigcast_anim::Space::MODEL, axes);
    let (mut skeleton, mut clip): (Skeleton, _) = (turned.skeleton.clone(), turned.clip.clone());
    for (joint, tracks) in clip.joints.iter_mut().enumerate() {
        let rest = skeleton.joints()[joint].rest;
        tracks.rotation.get_or_insert(rigcast_anim::Track::constant(rest.rotation));
        skeleton.set_rest(joint, Transform { rotation: Quat::IDENTITY, ..rest });
    }
    Actor::new(skeleton, Vec::new(), source.rig.clone()).playing(clip)
}

#[test]
fn a_zero_pose_that_is_no_pose_is_worked_out_from_the_motion() {
    let source = along_one_axis(&WALK);
    assert!(!source.character().has_neutral_rest());
    let job = Job::new(&source, &TALL, FK);
    assert!(job.remarks("estimated from the motion"));
    let (result, wanted) = (job.run(), WALK.onto(&TALL, FK));
    same_directions(&result, &WALK, 3.0);
    same_turns(&result, &wanted, 12.0);
    result.frames().for_each(|frame| near(result.hips(frame), wanted.hips(frame), 0.03));
}

#[test]
fn a_pose_worked_out_from_the_motion_has_straight_toes() {
    same_toes(&along_one_axis(&WALK).onto(&TALL, FK), &WALK, 6.0);
}

#[test]
fn a_calibration_frame_is_found_used_and_left_out() {
    let source = along_one_axis(&WALK.opening_with(&ACTOR));
    let job = Job::new(&source, &TALL, FK);
    assert!(job.remarks("calibration pose") && !job.remarks("estimated from the motion"));
    let result = job.run();
    assert_eq!(result.frames(), WALK.frames());
    same_directions(&result, &WALK, 0.5);
    same_turns(&result, &WALK, 2.0);
    same_toes(&result, &WALK, 2.0);
    assert_eq!(job.about("calibration = 'none'").run().frames(), source.frames());
}

#[test]
fn a_first_frame_that_is_part_of_the_motion_is_kept_unless_told() {
    let source = ACTOR.animated(10, |frame, pose| pose.turn("leftUpperArm", about_z(-9.0 * frame as f32)));
    let job = Job::new(&source, &TALL, FK);
    assert_eq!(job.run().frames().len(), 10);
    assert_eq!(job.about("calibration = 'first_frame'").run().frames().len(), 9);
}

fn mid_stride(actor: &Actor) -> Actor {
    actor.resting(|pose| {
        [("leftUpperLeg", -35.0), ("rightUpperLeg", 20.0), ("rightLowerLeg", 40.0)]
            .into_iter()
            .for_each(|(joint, by)| pose.turn(joint, about_x(by)));
    })
}

#[test]
fn nodes_that_rest_mid_stride_give_way_to_the_bind_pose_or_are_warned_of() {
    let target = mid_stride(&STOUT);
    let (result, wanted) = (WALK.onto(&target, "default"), WALK.onto(&STOUT, "default"));
    for role in STOUT.character().roles().keys() {
        result.frames().for_each(|frame| near(result.at(frame, role), wanted.at(frame, role), 1e-3));
    }
    for target in [target.with_rig(|rig| rig.rest = Rest::Nodes), target.without_skin()] {
        assert!(Job::new(&WALK, &target, FK).remarks("does not rest in a neutral pose"));
    }
    let source = mid_stride(&WALK);
    assert!(Job::new(&source, &TALL, FK).remarks("not a T-pose"));
    same_directions(&source.onto(&TALL, FK), &WALK, 3.0);
}

#[test]
fn a_characters_poses_can_be_made_matched_and_read_back() {
    let (tall, slim) = (TALL.character(), SLIM.character());
    let level = TALL.in_poses(&[tall.posed(&tall.t_pose())]);
    points(level.bone(0, "rightUpperArm", "rightHand"), Vec3::NEG_X, 0.05);
    same_motion(&TALL.in_poses(&[tall.posed(&tall.pose_from(&tall.posed(&tall.t_pose())))]), &level, 5.0 * EXACT);
    same_directions(
        &SLIM.in_poses(&[slim.posed(&rigcast_retarget::matching::pose_matching(slim, tall, &Default::default()))]),
        &TALL,
        0.5,
    );
}
