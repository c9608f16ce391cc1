//! Hands on markers, on each other and on the body, and arms kept out of it.

use rigcast_puppet::{Proportions, Side};
use rigcast_samples::Mannequin;

use crate::kit::*;

static TARGETS: [(&std::sync::LazyLock<Actor>, Proportions); 2] =
    [(&TALL, Mannequin::TALL.proportions), (&STOUT, Mannequin::STOUT.proportions)];

/// The product finds the middle of a palm on the skin, which is this near where the generator put it.
const PALM: f32 = 0.015;

/// By frame, a hand's turn from the T-pose and the skin in the middle of its palm.
fn palms(result: &Actor, body: &Proportions, side: Side) -> Vec<(Quat, Vec3)> {
    let hand = if side == Side::Left { "leftHand" } else { "rightHand" };
    let flat = ACTOR.onto(result, "fk").turn(0, hand);
    let turn = |frame| result.turn(frame, hand) * flat.inverse();
    result.frames().map(|frame| (turn(frame), result.at(frame, hand) + turn(frame) * body.palm(side))).collect()
}

fn reaching(source: &Actor, target: &Actor, marker: &str, keys: &str) -> Actor {
    let about = format!("markers.m = {{ {marker} }}\nreach = [{{ chain = 'RightArm', marker = 'm', {keys} }}]");
    Job::new(source, target, "pelvis; fk; reach; solve").about(&about).run()
}

#[test]
fn a_palm_eases_onto_a_marker_in_the_world_and_takes_its_rotation() {
    let (idle, place) = (acting(Motion::Idle), vec3(-0.25, 1.1, 0.35));
    for (target, body) in TARGETS {
        let marker = format!("position = {place}, rotation = [0, 90, 0]");
        let result = reaching(&idle, target, &marker, "frames = [30, 50], ease = 0.5, orient = true");
        let [held, free] = [&result, &idle.onto(target, "pelvis; fk")].map(|result| palms(result, &body, Side::Right));
        for &(turn, palm) in &held[30..=50] {
            near(palm, place, PALM);
            turned(turn, about_y(90.0), 0.5);
        }
        (0..14).chain(67..96).for_each(|frame| near(held[frame].1, free[frame].1, EXACT));
        let way = free[30].1.distance(place);
        assert!(held.len() > 1 && held.windows(2).all(|step| step[0].1.distance(step[1].1) < 0.2 * way));
    }
}

#[test]
fn a_marker_rides_on_a_joint_of_the_target_or_a_node_of_the_source() {
    let scene = Mannequin::ACTOR.performing(Motion::Reach);
    let source = Actor::new(scene.skeleton, Vec::new(), ACTOR.rig.clone()).playing(scene.clips[0].clone());
    for (target, body) in TARGETS {
        let offset = vec3(-0.2, 0.25, 0.35);
        let result = reaching(&WALK, target, &format!("joint = '{}', position = {offset}", target.rig.pelvis), "");
        for (frame, (_, palm)) in palms(&result, &body, Side::Right).into_iter().enumerate() {
            near(palm, result.at(frame, "hips") + result.turn(frame, "hips") * offset, PALM);
        }
        let result = reaching(&source, target, "source_joint = 'Button'", "frames = [30, 54]");
        for &(_, palm) in &palms(&result, &body, Side::Right)[30..=54] {
            near(palm, source.at(0, "Button"), PALM);
        }
    }
}

#[test]
fn markers_that_cannot_work_are_refused() {
    let job = |reach: &str| {
        Job::new(&WALK, &TALL, "default").about(&format!("markers.grip.joint = 'hand_r'\nreach = [{reach}]"))
    };
    job("{ chain = 'LeftArm', marker = 'grap' }").is_refused("did you mean \"grip\"");
    job("{ chain = 'RightArm', marker = 'grip' }").is_refused("the limb that is to reach it");
    job("{ chain = 'LeftArm', marker = 'grip' }, { chain = 'LeftArm', marker = 'grip' }")
        .is_refused("on another marker");
}

fn palm_gaps(result: &Actor, body: &Proportions) -> Vec<f32> {
    let [left, right] = Side::BOTH.map(|side| palms(result, body, side));
    left.iter().zip(right).map(|(left, right)| left.1.distance(right.1)).collect()
}

#[test]
fn a_clap_closes_palm_to_palm_and_does_not_overlap() {
    let clap = acting(Motion::Clap);
    for (target, body) in TARGETS {
        let gaps = |ops: &str| {
            let result = clap.onto(target, ops);
            let (left, right, palms) = (result.skin("leftHand"), result.skin("rightHand"), palm_gaps(&result, &body));
            let skins =
                |frame: usize| least(left[frame].iter().map(|at| at.x)) - most(right[frame].iter().map(|at| at.x));
            [24, 36, 48, 60].map(|frame| (skins(frame), palms[frame]))
        };
        let is_closed = |(skins, palms): &(f32, f32)| (-0.002..0.015).contains(skins) && *palms < 0.02;
        let (plain, closed) = (gaps("pelvis; fk"), gaps("default"));
        assert!(!plain.iter().any(is_closed) && closed.iter().all(is_closed), "{closed:?} from {plain:?}");
    }
}

#[test]
fn two_hands_on_a_box_keep_their_distance() {
    for (target, body) in TARGETS {
        let gaps = palm_gaps(&acting(Motion::Carry).onto(target, "default"), &body);
        assert!(most(gaps.clone()) - least(gaps.clone()) < 0.003, "{gaps:?}");
    }
}

/// From the middle of a palm to the nearest vertex of the trunk, whose skin is the hips' less the arms'.
fn gap_to_trunk(result: &Actor, body: &Proportions, frame: usize) -> f32 {
    let still = result.in_poses(&[result.clip.pose_at(&result.skeleton, frame as f64 / 30.0)]);
    let (palm, arm) = (palms(&still, body, Side::Left)[0].1, still.skin("leftUpperArm").remove(0));
    let nearby = still.skin("hips").remove(0).into_iter().filter(|point| point.distance(palm) < 0.25);
    least(nearby.filter(|point| !arm.contains(point)).map(|point| point.distance(palm)))
}

#[test]
fn hands_land_on_the_hips() {
    let source = SLIM.playing(Mannequin::SLIM.clip(Motion::HandsOnHips));
    for (target, body) in TARGETS {
        let gap = gap_to_trunk(&source.onto(target, "default"), &body, 48);
        assert!(gap < 0.03, "{gap}");
    }
}

#[test]
fn avoid_carries_a_stout_bodys_arms_further_out_as_its_limit_allows() {
    let close = acting(Motion::Idle).posed(|pose| pose.turn("leftUpperArm", about_z(-6.0)));
    let out = |ops: &str| close.onto(&STOUT, &format!("pelvis; fk; {ops}")).bone(20, "hips", "leftHand").x;
    let (plain, little, clear) =
        (out("curves"), out("avoid margin = 0.1, limit = 3"), out("avoid margin = 0.1, limit = 60"));
    assert!(plain < little && little + 0.02 < clear, "{plain} {little} {clear}");
}

#[test]
fn a_body_of_the_sources_build_keeps_its_hands_all_but_where_they_were() {
    for motion in [Motion::Wave, Motion::Clap, Motion::HandsOnHips, Motion::Carry] {
        let source = SLIM.playing(Mannequin::SLIM.clip(motion));
        let copy = source.onto(&SLIM, "default");
        for joint in ["leftHand", "rightHand", "leftLowerArm"] {
            let gap = most(source.frames().map(|frame| copy.at(frame, joint).distance(source.at(frame, joint))));
            assert!(gap < 0.01, "{joint} is {gap} m out in {motion:?}");
        }
    }
}

#[test]
fn a_hand_on_the_floor_stays_on_it() {
    // A push-up on the left hand.
    let arm = ["leftUpperArm", "leftLowerArm", "leftHand"];
    let source = SLIM.animated(31, |frame, pose| {
        pose.turn_about("hips", Vec3::Z * 0.2, about_x(76.0 + 4.0 * ease(0.0, 30.0, frame as f32)));
        pose.turn("leftHand", about_x(-76.0 - 4.0 * ease(0.0, 30.0, frame as f32)));
        pose.reach(arm, vec3(0.3, 0.02, 1.55), Vec3::X);
    });
    for (target, _) in TARGETS {
        let result = Job::new(&source, target, "default").about("floor = 0").run();
        for (frame, lowest) in result.lowest("leftHand").into_iter().enumerate() {
            // A hand is planted by a few of its vertices, so another can dip by some millimetres.
            about(lowest, 0.0, 0.01);
            near(result.at(frame, "leftHand"), result.at(15, "leftHand"), 0.005);
        }
    }
}
