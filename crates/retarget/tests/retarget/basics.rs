//! What any retargeter must get exactly right.

use rigcast_anim::{Axis, Space};
use rigcast_samples::Mannequin;

use crate::kit::*;

/// In centimetres.
fn arm(upper: f32, lower: f32) -> Actor {
    let arm = links(&[upper, lower], "goal = true").with_rig(|rig| rig.unit = 0.01);
    Actor::new(arm.skeleton, Vec::new(), arm.rig)
}

#[test]
fn two_links_land_where_trigonometry_says() {
    let source = bent(&arm(100.0, 80.0), &[20.0, 60.0]);
    let hand = |target: &Actor, ops: &str| source.onto(target, ops).at(0, "j2") * 100.0;
    near(hand(&arm(100.0, 80.0), "pelvis; fk"), vec3(107.861, 112.987, 0.0), 0.001);
    near(hand(&arm(140.0, 60.0), "pelvis; fk"), vec3(141.976, 106.971, 0.0), 0.001);
    near(hand(&arm(140.0, 60.0), "pelvis; fk; goals blend_to_source = 1"), vec3(107.861, 112.987, 0.0), 0.001);
    near(hand(&arm(140.0, 60.0), "pelvis; fk; goals blend_to_source = 0.5"), vec3(124.918, 109.979, 0.0), 0.002);
}

#[test]
fn a_rig_onto_itself_returns_the_clip() {
    for (body, who) in
        [(&*ACTOR, Mannequin::ACTOR), (&SLIM, Mannequin::SLIM), (&TALL, Mannequin::TALL), (&STOUT, Mannequin::STOUT)]
    {
        for motion in [Motion::Walk, Motion::WideReach] {
            let source = body.playing(who.clip(motion));
            let copy = source.onto(body, "pelvis; fk; pin");
            for (role, _) in body.character().roles() {
                for frame in source.frames() {
                    near(copy.at(frame, &role), source.at(frame, &role), EXACT);
                    turned(copy.turn(frame, &role), source.turn(frame, &role), 0.02);
                }
            }
        }
    }
}

#[test]
fn the_default_stack_leaves_a_clean_clip_on_its_own_rig_all_but_alone() {
    let source = SLIM.playing(Mannequin::SLIM.clip(Motion::Walk));
    let copy = source.onto(&SLIM, "default");
    // Around toe-off, an ankle is held back by about a centimetre.
    for (joint, within) in
        [("hips", 0.002), ("head", 0.002), ("rightHand", 0.002), ("leftFoot", 0.015), ("rightFoot", 0.015)]
    {
        source.frames().for_each(|frame| near(copy.at(frame, joint), source.at(frame, joint), within));
    }
}

#[test]
fn two_actors_a_fifth_apart_in_size_share_one_rig() {
    let large = Mannequin { proportions: Mannequin::ACTOR.proportions.scaled(1.2), ..Mannequin::ACTOR };
    let large = skinned(large).without_skin().playing(large.clip(Motion::Walk));
    assert_eq!(large.rig, WALK.rig);
    about(large.travel("hips").z / WALK.travel("hips").z, 1.2, 1e-4);
    for ops in ["pelvis; fk", "default"] {
        same_motion(&large.onto(&STOUT, ops), &WALK.onto(&STOUT, ops), 2.0 * EXACT);
    }
}

/// Restates the source, the target or both, and expects the same motion in the world.
fn changes_nothing(restate: impl Fn(&Actor, &mut fastrand::Rng) -> Actor) {
    for (seed, target) in characters().into_iter().enumerate() {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        for _ in 0..2 {
            let (other_source, other_target) = (restate(&WALK, &mut random), restate(target, &mut random));
            // Planting picks a sole's outermost vertices, among which rounding breaks ties.
            for (ops, within) in [("pelvis; fk", 2.0 * EXACT), ("default", 1e-3)] {
                let wanted = WALK.onto(target, ops);
                same_motion(&other_source.onto(target, ops), &wanted, within);
                same_motion(&WALK.onto(&other_target, ops), &wanted, within);
            }
        }
    }
}

#[test]
fn local_axes_change_nothing_in_the_world() {
    changes_nothing(|actor, random| actor.restated(Space::MODEL, |_| random_turn(random)));
}

#[test]
fn the_unit_changes_nothing_in_the_world() {
    changes_nothing(|actor, random| {
        actor.restated(Space { unit: 10_f32.powf(4.0 * random.f32() - 3.0), ..Space::MODEL }, |_| Quat::IDENTITY)
    });
}

#[test]
fn up_and_forward_change_nothing_in_the_world() {
    let (source, target) = (WALK.animated(1, |_, _| {}), TALL.without_skin());
    let wanted = source.onto(&target, "default");
    for (up, forward) in Axis::ALL.into_iter().flat_map(|up| Axis::ALL.map(|forward| (up, forward))) {
        if up.vector().dot(forward.vector()) == 0.0 {
            let restate = |actor: &Actor| actor.restated(Space { up, forward, unit: 1.0 }, |_| Quat::IDENTITY);
            same_motion(&restate(&source).onto(&target, "default"), &wanted, EXACT);
            same_motion(&source.onto(&restate(&target), "default"), &wanted, EXACT);
        }
    }
    changes_nothing(|actor, random| {
        let (up, forward) = [(Axis::Z, Axis::NegY), (Axis::Y, Axis::NegZ), (Axis::Z, Axis::X)][random.usize(..3)];
        actor.restated(Space { up, forward, unit: 0.01 }, |_| random_turn(random))
    });
}

#[test]
fn the_same_inputs_give_the_same_bits() {
    assert_eq!(WALK.onto(&TALL, "default").clip, WALK.onto(&TALL.with_rig(|_| {}), "default").clip);
}
