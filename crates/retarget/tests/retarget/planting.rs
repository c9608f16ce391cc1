//! The `plant` op, measured on the target's skin.

use rigcast_puppet::Proportions;
use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::bake::SolveOptions;
use rigcast_samples::Mannequin;

use crate::kit::*;

/// Legs of 45 cm on feet of 36.
fn clown() -> Actor {
    let proportions = Proportions { thigh: 0.25, shin: 0.2, foot: 0.36, ..Mannequin::STOUT.proportions };
    skinned(Mannequin { proportions, ..Mannequin::STOUT })
}

/// The greatest change of speed, in metres a frame each frame.
fn sharpest(result: &Actor, joint: &str) -> f32 {
    let at = |frame: usize| result.at(frame, joint);
    most((1..result.last()).map(|frame| (at(frame - 1) + at(frame + 1) - 2.0 * at(frame)).length()))
}

#[test]
fn soles_neither_slide_float_nor_sink() {
    for target in characters() {
        Footwork::of_walk(&WALK.onto(target, "default"), Vec3::ZERO).is_within(0.008, 0.002);
    }
}

#[test]
fn big_feet_on_short_legs_are_planted_where_fk_ploughs_the_floor() {
    let clown = clown();
    let plain = Footwork::of_walk(&WALK.onto(&clown, "pelvis; fk"), Vec3::ZERO);
    assert!(plain.slide > 0.05 && plain.sink > 0.03, "{plain:?}");
    Footwork::of_walk(&WALK.onto(&clown, "default"), Vec3::ZERO).is_within(0.008, 0.003);
}

#[test]
fn noisy_capture_is_planted_too() {
    let source = noisy_walk(1);
    let [plain, planted] = ["pelvis; fk", "default"].map(|ops| Footwork::of_walk(&source.onto(&TALL, ops), Vec3::ZERO));
    planted.is_within(0.2 * plain.slide, 0.003);
}

#[test]
fn on_a_treadmill_soles_keep_to_the_belt() {
    let step = -WALK.travel("hips") * STOUT.size_over(&ACTOR) / WALK.last() as f32;
    Footwork::of_walk(&walk_in_place().onto(&STOUT, "default"), step).is_within(0.012, 0.002);
}

#[test]
fn a_sole_rolls_from_heel_to_toe() {
    let result = WALK.onto(&STOUT, "default");
    let sole = result.skin("leftFoot");
    let touching = |frame: usize| {
        let ahead =
            || sole[frame].iter().filter(|point| point.y < 0.004).map(|point| point.z - result.at(frame, "leftFoot").z);
        [least(ahead()), most(ahead())]
    };
    let ([_, landing], [heel, toe], [leaving, _]) = (touching(34), touching(42), touching(53));
    assert!(landing < 0.0 && toe - heel > 0.18 && leaving > 0.02, "{landing} {heel} {toe} {leaving}");
}

#[test]
fn planting_adds_no_pop() {
    for target in [&*TALL, &STOUT, &clown()] {
        let (plain, planted) = (WALK.onto(target, "pelvis; fk"), WALK.onto(target, "default"));
        for joint in ["hips", "leftLowerLeg", "leftFoot", "rightLowerLeg", "rightFoot"] {
            let (before, after) = (sharpest(&plain, joint), sharpest(&planted, joint));
            assert!(after < 1.5 * before + 0.006, "{joint}: {before} to {after}");
        }
    }
}

#[test]
fn the_pelvis_gives_way_before_a_leg_overstretches() {
    let raised = |keys: &str| WALK.onto(&TALL, &format!("pelvis scale_horizontal = 1.25; fk; plant {keys}"));
    let (giving, rigid) = (raised(""), raised("pelvis = false"));
    // The key on which a heel lands is lifted a little, since the foot would dip just before it.
    Footwork::of_walk(&giving, Vec3::ZERO).is_within(0.012, 0.003);
    assert!(Footwork::of_walk(&rigid, Vec3::ZERO).float > 0.005);
    assert!(giving.at(34, "hips").y < rigid.at(34, "hips").y - 0.01);
    about(rigid.at(34, "hips").y, WALK.onto(&TALL, "pelvis").at(34, "hips").y, EXACT);
}

#[test]
fn a_chain_with_no_contacts_or_no_hold_is_left_to_slide() {
    let ops = "pelvis scale_horizontal = 1.1; fk; plant";
    let slid = |result: Actor| result.at(44, "leftFoot").z - result.at(38, "leftFoot").z;
    let free = slid(WALK.onto(&SLIM, "pelvis scale_horizontal = 1.1; fk"));
    about(free, 0.1 * WALK.travel("hips").z * 6.0 / 68.0, 0.002);
    about(slid(WALK.onto(&SLIM, ops)), 0.0, 0.002);
    about(slid(Job::new(&WALK, &SLIM, ops).about("contacts.LeftLeg = []").run()), free, 0.002);
    about(slid(WALK.onto(&SLIM, &format!("{ops} max_hold = 0"))), free, 0.004);
}

#[test]
fn a_jump_keeps_its_flight_and_lands_on_its_step() {
    for (target, landing) in [(&*STOUT, 0.0), (&TALL, 0.0), (&STOUT, 0.3)] {
        let (source, size) = (jump(landing), target.size_over(&ACTOR));
        for (frame, lowest) in source.onto(target, "default").lowest("leftFoot").into_iter().enumerate() {
            let wanted = (source.at(frame, "leftFoot") - source.at(0, "leftFoot")).y * size;
            about(lowest, wanted, if (19..40).contains(&frame) { 0.015 } else { 0.002 });
        }
    }
}

/// The slim character in a pose, lowered until a part of its skin touches the floor.
fn on_the_floor(pose: &[(&str, Quat)]) -> Actor {
    let posed = SLIM.animated(12, |_, poser| pose.iter().for_each(|&(joint, by)| poser.turn(joint, by)));
    let height = posed.lowest("hips")[0];
    posed.posed(|poser| poser.shift("hips", Vec3::NEG_Y * height))
}

fn check_resting(target: &Actor) {
    let sitting = [("leftUpperLeg", about_x(-92.0)), ("rightUpperLeg", about_x(-92.0))];
    let on_the_back = [("hips", about_x(-90.0))];
    let on_the_belly = [("hips", about_x(90.0)), ("leftLowerLeg", about_x(60.0)), ("rightLowerLeg", about_x(60.0))];
    let lowest = |pose| on_the_floor(pose).onto(target, "default").lowest("hips")[6];
    let heights = [&sitting[..], &on_the_back, &on_the_belly].map(lowest);
    assert!(!heights.is_empty() && heights.iter().all(|height| height.abs() < 0.025), "off the floor by {heights:?}");
}

#[test]
fn sitting_and_lying_bodies_rest_on_the_floor() {
    check_resting(&TALL);
    check_resting(&STOUT);
}

#[test]
fn a_loop_still_loops_at_any_rate() {
    for (target, fps) in [(&*TALL, 30.0), (&STOUT, 24.0), (&clown(), 60.0)] {
        let result = Job::new(&WALK, target, "default").cut(ClipEdit { fps: Some(fps), ..ClipEdit::default() }).run();
        for role in target.character().roles().keys() {
            near(result.travel(role), result.travel("hips").with_y(0.0), 2.0 * EXACT);
            turned(result.turn(result.last(), role), result.turn(0, role), 0.1);
        }
    }
}

#[test]
fn live_input_is_planted_from_the_past_alone() {
    let live = |source: &Actor, target: &Actor| {
        Job::new(source, target, "default").options(SolveOptions { live: true, ..Default::default() }).run()
    };
    // With no foresight, a big foot on a short leg hovers on some frames of its stance.
    for (target, float) in [(&*TALL, 0.002), (&STOUT, 0.008), (&clown(), 0.012)] {
        let footwork = Footwork::of_walk(&live(&WALK, target), Vec3::ZERO);
        assert!(footwork.slide < 0.008 && footwork.sink < 0.001 && footwork.float < float, "{footwork:?}");
    }
    let stumbling = WALK.edited(|frame, pose| pose.turn("leftUpperLeg", about_x(if frame > 40 { -30.0 } else { 0.0 })));
    let (steady, stumbled) = (live(&WALK, &STOUT), live(&stumbling, &STOUT));
    (0..=40).for_each(|frame| near(stumbled.at(frame, "leftFoot"), steady.at(frame, "leftFoot"), 1e-5));
}

const LEGS: [&str; 4] = ["LeftLegA", "RightLegA", "LeftLegB", "RightLegB"];

/// Stands on zero, with its front hips and its hind ones at two heights, and its knees at a share of those.
fn quadruped([front, hind]: [f32; 2], knee: f32) -> Actor {
    let mut joints = vec![("body".to_owned(), String::new(), Vec3::Y * hind)];
    let mut rig = "pelvis = 'body'\n".to_owned();
    for leg in LEGS {
        let (height, ahead) = if leg.ends_with('A') { (front, 0.4) } else { (hind, -0.4) };
        let side = if leg.starts_with("Left") { 0.15 } else { -0.15 };
        joints.push((format!("{leg}0"), "body".into(), vec3(side, height - hind, ahead)));
        joints.push((format!("{leg}1"), format!("{leg}0"), vec3(0.0, knee - 1.0, 0.25) * height));
        joints.push((format!("{leg}2"), format!("{leg}1"), vec3(0.0, -knee, -0.25) * height));
        rig += &format!("chains.{leg} = {{ from = '{leg}0', to = '{leg}2', goal = true }}\n");
    }
    stick_figure(&joints, &rig)
}

#[test]
fn four_legs_are_planted() {
    // A trot, in which diagonal pairs are down for 18 frames in 30.
    let phase = |leg: usize, frame: usize| frame + [0, 15, 15, 0][leg];
    let body = quadruped([0.6, 0.6], 0.5);
    let source = body.animated(61, |frame, pose| {
        pose.shift("body", vec3(0.0, -0.03, 0.02 * frame as f32));
        for (index, leg) in LEGS.into_iter().enumerate() {
            let (cycle, since) = (phase(index, frame) / 30, (phase(index, frame) % 30) as f32);
            let swung = ease(18.0, 30.0, since);
            let ahead = 0.6 * (cycle as f32 + swung) - 0.02 * phase(index, 0) as f32 + 0.18;
            let joints = [0, 1, 2].map(|n| format!("{leg}{n}"));
            let goal = body.rest_at(&joints[2]) + vec3(0.0, 0.4 * swung * (1.0 - swung), ahead);
            pose.reach(joints.each_ref().map(String::as_str), goal, Vec3::Z);
        }
    });
    let target = quadruped([0.32, 0.45], 0.35);
    let worst = |ops: &str| {
        let result = source.onto(&target, ops);
        let miss = |(index, leg): (usize, &str)| {
            let (lands, foot) = (30 - phase(index, 0), format!("{leg}2"));
            let place = result.at(lands + 9, &foot).with_y(0.0);
            most((lands..=lands + 18).map(|frame| result.at(frame, &foot).distance(place)))
        };
        most(LEGS.into_iter().enumerate().map(miss))
    };
    let (plain, planted) = (worst("pelvis; fk"), worst("default"));
    assert!(plain > 0.02 && planted < 0.002, "{plain} {planted}");
}

#[test]
fn a_creature_pitches_its_pelvis_to_keep_its_feet_down() {
    // It bows on its front legs, which on the target are too short to bend that far and stay on the floor.
    let body = quadruped([0.6, 0.6], 0.5);
    let source = body.animated(31, |frame, pose| {
        pose.turn_about("body", vec3(0.0, 0.6, -0.4), about_x(20.0 * ease(0.0, 25.0, frame as f32)));
        for leg in LEGS {
            let joints = [0, 1, 2].map(|n| format!("{leg}{n}"));
            pose.reach(joints.each_ref().map(String::as_str), body.rest_at(&joints[2]), Vec3::Z);
        }
    });
    let target = quadruped([0.25, 0.6], 0.5);
    let (plain, planted) = (source.onto(&target, "pelvis; fk"), source.onto(&target, "default"));
    assert!(degrees(planted.turn(30, "body")) < degrees(plain.turn(30, "body")) - 3.0);
    LEGS.into_iter().for_each(|leg| about(planted.at(30, &format!("{leg}2")).y, 0.0, 0.003));
}
