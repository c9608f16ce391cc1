//! Each kind of damage is seeded into a result, and its own check must catch it.

use glam::{Quat, Vec3};
use rigcast_anim::Clip;
use rigcast_review::{Check, ClipStarts, Measured, Trial, world_at};
use rigcast_rig::Character;
use rigcast_samples::{Mannequin, Motion};

use crate::setup::Case;
use crate::spoil::{carry, freeze, joint};

/// What is done, the check that is to fail, and the start of its part's name.
type Damage = (&'static str, Check, &'static str, fn(&mut Clip, &Character));

const DAMAGE: [Damage; 12] = [
    ("head under the floor", Check::Sink, "the head", |clip, who| {
        put(clip, who, "head", |at| (at("hips") + Vec3::Z * who.leg_length()).with_y(-0.3 * who.leg_length()))
    }),
    ("hand under the floor", Check::Sink, "LeftArm", |clip, who| {
        put(clip, who, "leftHand", |at| at("leftHand").with_y(-0.1 * who.leg_length()))
    }),
    ("upper arm in the chest", Check::Penetration, "LeftArm above", |clip, who| {
        put(clip, who, "leftUpperArm", |at| {
            at("leftUpperArm") + at("spine").midpoint(at("leftUpperArm").midpoint(at("rightUpperArm")))
                - at("leftLowerArm")
        })
    }),
    ("one leg in the other", Check::Penetration, "LeftLeg", |clip, who| {
        put(clip, who, "leftUpperLeg", |at| at("leftUpperLeg") + at("rightLowerLeg") - at("leftLowerLeg"))
    }),
    ("head turned", Check::Head, "Head", |clip, who| turn(clip, who, "head", Vec3::Y, 45.0)),
    ("hand turned", Check::Hand, "RightArm", |clip, who| turn(clip, who, "rightHand", Vec3::X, 100.0)),
    ("fingers curled", Check::Fingers, "LeftIndex", |clip, who| turn(clip, who, "leftIndexProximal", Vec3::Z, 60.0)),
    ("steps lost", Check::Step, "LeftLeg", |clip, who| {
        let still = world_at(who, clip, 0)[joint(who, "leftFoot")].translation.into();
        put(clip, who, "leftFoot", |_| still)
    }),
    ("a step added", Check::Step, "RightLeg", |clip, who| {
        let aside = |frame: usize| Vec3::NEG_X * 2.5 * who.leg_length() * (frame as f32 / 10.0).min(1.0);
        carry(clip, who, "rightUpperLeg", |frame| (aside(frame), Quat::IDENTITY))
    }),
    ("an arm's motion dropped", Check::Dropped, "RightArm", |clip, who| {
        who.chain_joints("RightArm").unwrap().into_iter().for_each(|joint| freeze(clip, who, joint))
    }),
    ("shaking hips", Check::Jitter, "pelvis", |clip, who| {
        let shake = |frame: usize| Vec3::Y * 0.04 * who.leg_length() * (frame % 2) as f32;
        carry(clip, who, "hips", |frame| (shake(frame), Quat::IDENTITY))
    }),
    ("a body that never lands", Check::Hover, "the body", |clip, who| {
        carry(clip, who, "hips", |_| (Vec3::Y * 0.12 * who.leg_length(), Quat::IDENTITY));
        who.spec()
            .follows
            .keys()
            .filter(|name| name.contains("Foot"))
            .for_each(|foot| carry(clip, who, foot, |_| (Vec3::Y * 0.12 * who.leg_length(), Quat::IDENTITY)))
    }),
];

fn turn(clip: &mut Clip, who: &Character, joint: &str, axis: Vec3, degrees: f32) {
    carry(clip, who, joint, |_| (Vec3::ZERO, Quat::from_axis_angle(axis, degrees.to_radians())));
}

/// Moves a joint to a place that is worked out from where the joints are.
fn put(clip: &mut Clip, who: &Character, name: &str, place: impl Fn(&dyn Fn(&str) -> Vec3) -> Vec3) {
    let before = clip.clone();
    carry(clip, who, name, |frame| {
        let world = world_at(who, &before, frame);
        let at = |name: &str| Vec3::from(world[joint(who, name)].translation);
        (place(&at) - at(name), Quat::IDENTITY)
    });
}

fn figure(measured: &Measured, check: Check, part: &str) -> f32 {
    let same = measured.measures.iter().filter(|measure| measure.check == check && measure.part.starts_with(part));
    same.map(|measure| measure.value()).fold(0.0, f32::max)
}

/// Whether the damage takes a figure over its limit, and by at least that much past the clean result's.
fn is_caught(trial: &Trial, (_, check, part, seed): &Damage, clean: &Measured) -> bool {
    let mut clip = trial.solve().unwrap().clip;
    seed(&mut clip, trial.target);
    let [before, after] = [clean, &trial.measure(&clip).unwrap()].map(|measured| figure(measured, *check, part));
    after > check.default_limit() && after > 1.5 * before
}

fn uncaught(case: &Case, more: &[Damage]) -> Vec<&'static str> {
    let find = |trial: &Trial| {
        let (clean, has_fingers) = (trial.measure_solved()?, trial.target.chain_joints("LeftIndex").is_some());
        let seeded = DAMAGE.iter().chain(more).filter(|damage| damage.1 != Check::Fingers || has_fingers);
        Ok(seeded.filter(|damage| !is_caught(trial, damage, &clean)).map(|damage| damage.0).collect())
    };
    case.trial(find).unwrap()
}

#[test]
fn every_kind_is_caught_on_a_sample() {
    assert_eq!(uncaught(&Case::sample(Motion::Walk, Mannequin::TALL), &[]), [""; 0]);
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn every_kind_is_caught_on_real_characters() {
    let shield: Damage = ("shield in the head", Check::Penetration, "what LeftArm holds", |clip, who| {
        put(clip, who, "handslot.l", |at| at("head") + Vec3::Y * who.leg_length())
    });
    for (character, more) in [("m2m_female.glb", &[][..]), ("godette.vrm", &[]), ("kaykit_knight.glb", &[shield])] {
        let case = Case::real("quaternius_ual.glb", "Walk_Loop", character);
        assert_eq!(uncaught(&case, more), [""; 0], "on {character}");
    }
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn a_socket_that_loses_its_motion_is_caught() {
    let mut knight = crate::setup::from_corpus("characters/kaykit_knight.glb");
    knight.0.clips.retain(|clip| clip.name == "1H_Melee_Attack_Chop");
    let mut case = Case::new(knight.clone(), knight);
    assert_eq!(figure(&case.measure(|_, _| {}), Check::Dropped, ""), 0.0);
    case.set("fk", "other_joints", false.into());
    assert!(figure(&case.measure(|_, _| {}), Check::Dropped, "hand") > 30.0);
}

#[test]
fn a_pop_between_two_clips_is_caught_only_where_the_sources_meet() {
    let joins = |case: &Case| {
        let (first, clean) = (case.measure(|_, _| {}), case.measure(|_, _| {}));
        let raised = case.measure(|clip, who| turn(clip, who, "leftUpperArm", Vec3::Z, 15.0));
        [clean, raised].map(|next| ClipStarts::new([("next", &next)]).worst_join(&first).map(|join| join.value()))
    };
    let mut case = Case::sample(Motion::Idle, Mannequin::STOUT);
    assert!(matches!(joins(&case), [Some(clean), Some(raised)] if clean < 0.1 && raised > 5.0));
    case.source = Mannequin::ACTOR.performing(Motion::Walk);
    case.source.clips[0].duration = 0.5;
    assert_eq!(joins(&case), [None, None]);
}
