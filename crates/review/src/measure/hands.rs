//! Hands against markers, against each other and against the body.

use glam::Vec3;
use rigcast_rig::{Part, Side, find_joint};

use super::series::runs;
use super::{Measure, Pairing};
use crate::Check;
use crate::body::{SampledBody, rotation_between};

/// Centimetres within which a source's palm, which is estimated from its joints, touches.
const PALM_CONTACT_CM: f32 = 3.0;
const BODY_CONTACT_CM: f32 = 1.5;
/// A palm rests on the body if it moves no faster over it, in centimetres a second, for this long.
const MAX_RESTING_SPEED: f32 = 8.0;
const RESTING_SECONDS: f32 = 0.4;
/// Posing a mesh is slow, so a long clip's skin is looked at in this many samples at most.
const MAX_POSES: usize = 600;

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) {
    let Pairing { source, target, skin, .. } = pair;
    for hand_target in pair.case.hand_targets.iter().filter(|_| !pair.case.in_place) {
        let mut misses = vec![None; target.samples().end];
        for &(frame, place) in hand_target.frames.iter().filter(|(frame, _)| *frame < target.sampling.frames) {
            let miss = target.world_at_frame(frame as f64)[hand_target.joint]
                .transform_point3(hand_target.point)
                .distance(place)
                * target.to_arm_cm();
            let slot: &mut Option<f32> = &mut misses[frame / target.sampling.step()];
            *slot = Some(slot.map_or(miss, |other| other.max(miss)));
        }
        measures.push(Measure::new(Check::Marker, &hand_target.chain, misses));
    }
    if source.body.humanoid().is_none() || target.body.humanoid().is_none() {
        return;
    }
    let mut lost = |part: &str, touching: Vec<bool>, gap: &dyn Fn(usize) -> Option<f32>| {
        let stride = touching.iter().filter(|&&touches| touches).count().div_ceil(MAX_POSES / 4).max(1);
        let mut gaps = vec![None; touching.len()];
        for run in runs(&touching) {
            for first in run.clone().step_by(stride) {
                gaps[first..run.end.min(first + stride)].fill(gap(first));
            }
        }
        measures.extend(gaps.iter().any(Option::is_some).then(|| Measure::new(Check::SelfContact, part, gaps)));
    };
    let apart = |n: usize| palm(source, Side::Left, n).distance(palm(source, Side::Right, n)) * source.to_cm();
    lost("hand on hand", source.samples().map(|n| apart(n) < PALM_CONTACT_CM).collect(), &|n| {
        Some(skin.hand_gap(&target.world(n))? * target.to_arm_cm() - apart(n))
    });
    for (side, resting) in Side::BOTH.into_iter().zip(resting_on_body(source)) {
        lost(&Part::Arm(side).chain_name(), resting, &|n| {
            Some(skin.body_gap(side, &target.world(n))? * target.to_arm_cm())
        });
    }

    let stride = target.samples().end.div_ceil(MAX_POSES).max(target.sampling.samples_in(0.1));
    if let Some(depths) = skin.depths(target.samples().step_by(stride).map(|n| target.world(n))) {
        for side in Side::BOTH {
            let depth = |n: usize| Some(depths[n / stride][side as usize] * target.to_arm_cm());
            measures.push(Measure::new(Check::Penetration, &Part::Arm(side).chain_name(), target.samples().map(depth)));
        }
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
                rests |= outside * source.to_cm() < BODY_CONTACT_CM
                    && moved * source.sampling.rate() * source.to_cm() < MAX_RESTING_SPEED;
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
