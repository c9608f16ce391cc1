//! Hands that touch each other, the head or the body in the source, and how far apart those are on the target.

use std::cell::LazyCell;

use glam::{Affine3A, Vec3};
use rigcast_rig::{Part, Side, find_joint};

use super::series::{held, runs};
use super::{Contact, Measure, Pairing};
use crate::Check;
use crate::body::rotation_between;
use crate::sampled::SampledBody;
use crate::skin::{Patch, Region};

/// Centimetres within which two skins of the source touch.
const SKIN_CONTACT_CM: f32 = 1.0;
/// The same for a palm that is estimated from its joints: against the other, and against the body.
const PALM_CONTACT_CM: f32 = 3.0;
const BODY_CONTACT_CM: f32 = 1.5;
/// Hands whose wrists are farther apart than this cannot touch.
const MAX_WRIST_GAP_CM: f32 = 50.0;
/// An estimated palm rests on the body if it moves no faster over it, in centimetres a second, for this long.
const MAX_RESTING_SPEED: f32 = 8.0;
const RESTING_SECONDS: f32 = 0.4;
/// A hand that is on the body for less than this only brushes past.
const BRUSH_SECONDS: f32 = 0.2;
/// So does one that moves over it faster than this, in centimetres a second.
const MAX_STROKING_SPEED: f32 = 40.0;

/// A head or a trunk that is this many times as bulky on the source as on the target, for the length of the arm, is in
/// the way of many a gesture. A hand that touches it there need not on the target.
const MAX_BULK_RATIO: f32 = 2.0;

/// The girth of a head or a trunk at rest, over the length of an arm.
fn bulk(sampled: &SampledBody, region: Region) -> Option<f32> {
    let (body, arm) = (sampled.body, sampled.body.arms.iter().flatten().next()?);
    let points = body.skin.part(region, "")?.outline(&body.rest).into_iter();
    let (low, high) = points.fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
    let length: f32 = arm.bones().iter().map(|&[from, to]| body.at_rest(from).distance(body.at_rest(to))).sum();
    Some((high.x - low.x + high.z - low.z) / length)
}

/// Centimetres from a hand to some other skin, or `limit` if it is farther.
fn gap(sampled: &SampledBody, hand: &Patch, other: &Patch, world: &[Affine3A], limit: f32) -> f32 {
    if !hand.may_be_within(limit / sampled.to_cm(), other, world) {
        return limit;
    }
    other.collider(world).gap(&hand.outline(world), limit / sampled.to_cm()) * sampled.to_cm()
}

fn hand<'a>(sampled: &'a SampledBody, side: Side) -> Option<&'a Patch> {
    sampled.body.skin.part(Region::Hand, &Part::Arm(side).chain_name())
}

/// By sample, the source's own gap where its hands touch each other.
fn hand_on_hand(source: &SampledBody, wrists: [usize; 2]) -> Vec<Option<f32>> {
    let touching = |n: usize| match Side::BOTH.map(|side| hand(source, side)) {
        _ if source.bone(wrists, n).length() * source.to_cm() > MAX_WRIST_GAP_CM => None,
        [Some(left), Some(right)] => {
            Some(gap(source, left, right, &source.world(n), 2.0 * SKIN_CONTACT_CM)).filter(|gap| *gap < SKIN_CONTACT_CM)
        }
        _ => Some(palm(source, Side::Left, n).distance(palm(source, Side::Right, n)) * source.to_leg_cm())
            .filter(|gap| *gap < PALM_CONTACT_CM),
    };
    source.samples().map(touching).collect()
}

/// Whether a hand moves too fast against both the hips and the head to be lying on either.
fn sweeps_past(source: &SampledBody, side: Side, n: usize) -> bool {
    let Some(arm) = &source.body.arms[side as usize] else { return false };
    let [before, after] = [n.saturating_sub(1), (n + 1).min(source.samples().end - 1)];
    let is_fast = |joint: usize| {
        let seen = |n: usize| source.rotation_from_neutral(joint, n).inverse() * source.bone([joint, arm.end], n);
        seen(before).distance(seen(after)) * source.to_cm() * source.sampling.rate()
            > MAX_STROKING_SPEED * (after - before) as f32
    };
    source.body.chain_end(Part::Head).into_iter().chain([source.body.character.pelvis()]).all(is_fast)
}

/// For each side and sample, the source's own gap where that hand is on some of its skin. `None` if it has none.
fn hands_on(source: &SampledBody, skin: Option<&Patch>) -> Option<[Vec<Option<f32>>; 2]> {
    let (left, right, skin) = (hand(source, Side::Left)?, hand(source, Side::Right)?, skin?);
    let gaps = |n: usize| {
        let world = source.world(n);
        let (body, limit) = (LazyCell::new(|| skin.collider(&world)), SKIN_CONTACT_CM / source.to_cm());
        let gaps = [(left, Side::Left), (right, Side::Right)].map(|(hand, side)| {
            if sweeps_past(source, side, n) || !hand.may_be_within(limit, skin, &world) {
                limit
            } else {
                body.gap(&hand.outline(&world), limit)
            }
        });
        (n, gaps.map(|gap| (gap < limit).then_some(gap * source.to_cm())))
    };
    let gaps: Vec<_> = source.sparse_samples().map(gaps).collect();
    Some([0, 1].map(|side| {
        let mut gaps = held(source.samples(), gaps.iter().map(|(n, gaps)| (*n, gaps[side])));
        let touching: Vec<bool> = gaps.iter().map(Option::is_some).collect();
        let brief =
            |run: &std::ops::Range<usize>| run.len() < source.sampling.samples_in(BRUSH_SECONDS).min(touching.len());
        runs(&touching).into_iter().filter(brief).for_each(|run| gaps[run].fill(None));
        gaps
    }))
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>, contacts: &mut Vec<Contact>) {
    let Pairing { source, target, .. } = pair;
    let (Some([_, arms]), Some(_)) = (source.body.humanoid(), target.body.humanoid()) else { return };
    let chains = Side::BOTH.map(|side| Part::Arm(side).chain_name());
    // An arm that another chain drives has none of this one's contacts.
    let hands = Side::BOTH.map(|side| {
        let chain = &chains[side as usize];
        hand(target, side).filter(|_| pair.source_chain(chain) == Some(chain))
    });
    let mut compare = |side: usize, what: &str, own: Vec<Option<f32>>, other: Option<&Patch>| {
        let touching: Vec<bool> = own.iter().map(Option::is_some).collect();
        contacts.extend(Contact::over(pair, &chains[side], "hand", what, &touching));
        let (Some(hand), Some(other)) = (hands[side], other) else { return };
        let stride = target.sampling.samples_in(0.1);
        let starts = |n: &usize| n.is_multiple_of(stride) || touching[*n] != touching[n - 1];
        let widening = |n: usize| (n, own[n].map(|own| gap(target, hand, other, &target.world(n), 1e3) - own));
        let widened = held(target.samples(), target.samples().filter(starts).map(widening));
        let part = match what {
            "body" => chains[side].clone(),
            "head" => format!("{} on the head", chains[side]),
            _ => "hand on hand".to_owned(),
        };
        let measure = Measure::new(Check::SelfContact, &part, widened).of_chain(&chains[side]);
        measures.extend((measure.count > 0).then_some(measure));
    };
    compare(0, "other hand", hand_on_hand(source, arms.map(|arm| arm.end)), hands[1]);
    let is_telling = |region: Region| {
        bulk(source, region).zip(bulk(target, region)).is_none_or(|(own, bulk)| own < MAX_BULK_RATIO * bulk)
    };
    let [own_body, body] =
        [source, target].map(|sampled| sampled.body.skin.part(Region::Trunk, "").map(|_| &sampled.body.skin.body));
    let estimated =
        || resting_on_body(source).map(|flags| flags.into_iter().map(|rests| rests.then_some(0.0)).collect());
    for (side, own) in hands_on(source, own_body).unwrap_or_else(estimated).into_iter().enumerate() {
        compare(side, "body", own, body.filter(|_| is_telling(Region::Trunk)));
    }
    let [own_head, head] = [source, target].map(|sampled| sampled.body.skin.part(Region::Head, ""));
    for (side, own) in hands_on(source, own_head).into_iter().flatten().enumerate() {
        compare(side, "head", own, head.filter(|_| is_telling(Region::Head)));
    }
}

/// Where an adult's palm would be, on a source whose neutral pose is a T with the palms down.
fn palm(source: &SampledBody, side: Side, sample: usize) -> Vec3 {
    let offset = Vec3::new(0.072 * side.sign(), -0.02, 0.0) * source.leg;
    let on = |hand: usize| source.position(hand, sample) + source.rotation_from_neutral(hand, sample) * offset;
    source.body.arms[side as usize].as_ref().map_or(Vec3::ZERO, |arm| on(arm.end))
}

/// Thighs are left out: a hand that merely hangs is as near to them as one that rests.
fn resting_on_body(source: &SampledBody) -> [Vec<bool>; 2] {
    let character = source.body.character;
    let shapes = character.fitted_shapes();
    let joints = shapes.iter().filter_map(|shape| Some((find_joint(character.skeleton(), &shape.joint)?, shape)));
    let shapes: Vec<_> = joints.filter(|(joint, _)| source.body.legs.iter().all(|leg| leg.base != *joint)).collect();
    let mut touching = [Vec::new(), Vec::new()];
    let mut before = vec![[Vec3::NAN; 2]; shapes.len()];
    for sample in source.samples() {
        let world = source.world(sample);
        for side in Side::BOTH {
            let mut rests = false;
            for ((joint, shape), before) in shapes.iter().zip(&mut before) {
                let from_joint = palm(source, side, sample) - Vec3::from(world[*joint].translation);
                let seen = rotation_between(source.body.rest[*joint], world[*joint]).inverse() * from_joint
                    - Vec3::from(shape.center);
                let outside = seen.length() * (1.0 - 1.0 / (seen / Vec3::from(shape.radii)).length());
                let moved = std::mem::replace(&mut before[side as usize], seen).distance(seen);
                rests |= outside * source.to_leg_cm() < BODY_CONTACT_CM
                    && moved * source.sampling.rate() * source.to_leg_cm() < MAX_RESTING_SPEED;
            }
            touching[side as usize].push(rests);
        }
    }
    for flags in &mut touching {
        let brief = runs(flags).into_iter().filter(|run| run.len() < source.sampling.samples_in(RESTING_SECONDS));
        brief.for_each(|run| flags[run].fill(false));
    }
    touching
}
