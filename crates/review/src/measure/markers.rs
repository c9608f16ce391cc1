//! Hands against their markers.

use rigcast_retarget::bake::HandTarget;

use super::{Measure, Pairing};
use crate::Check;
use crate::sampled::SampledBody;

/// By sample, the centimetres between a palm and its place, where it has one.
pub(super) fn misses(target: &SampledBody, hand_target: &HandTarget) -> Vec<Option<f32>> {
    let mut misses = vec![None; target.samples().end];
    for &(frame, place) in hand_target.frames.iter().filter(|(frame, _)| *frame < target.sampling.frames) {
        let palm = target.world_at_frame(frame as f64)[hand_target.joint].transform_point3(hand_target.point);
        let (miss, slot) = (palm.distance(place) * target.to_cm(), &mut misses[frame / target.sampling.step()]);
        *slot = Some(slot.map_or(miss, |other: f32| other.max(miss)));
    }
    misses
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) {
    let solved = pair.case.solved;
    for hand_target in solved.hand_targets.iter().filter(|_| !solved.in_place) {
        measures.push(Measure::new(Check::Marker, &hand_target.chain, misses(pair.target, hand_target)));
    }
}
