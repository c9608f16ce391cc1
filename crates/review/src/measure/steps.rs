//! Steps that were lost or added: how far each foot goes over the floor in a second.

use super::{Measure, Pairing};
use crate::Check;
use crate::sampled::SampledBody;

const WINDOW_SECONDS: f32 = 1.0;

/// `plain` is the result before any IK. Wider hips and other bones rightly change a foot's path, so any distance between
/// the source's and that one's is let off.
pub(super) fn measure(pair: &Pairing, plain: Option<&SampledBody>, measures: &mut Vec<Measure>) {
    let Pairing { source, target, .. } = *pair;
    let Some(plain) = plain.filter(|_| !pair.case.solved.in_place) else { return };
    let (reach, last) = (target.sampling.samples_in(0.5 * WINDOW_SECONDS), target.samples().end - 1);
    for leg in &target.body.legs {
        let Some(own) = pair.source_chain(&leg.chain).and_then(|chain| source.body.limb(chain)) else { continue };
        let error = |n: usize| {
            // A heel that lifts moves the ankle and a pivot on the heel moves the toes, but a step moves both.
            let distance = |sampled: &SampledBody, leg: &crate::body::Limb| {
                let moved = |joint| {
                    sampled.position(joint, (n + reach).min(last)) - sampled.position(joint, n.saturating_sub(reach))
                };
                leg.foot().map(|joint| moved(joint).with_y(0.0).length()).fold(f32::MAX, f32::min)
            };
            let (own, plain) = (distance(source, own) * target.leg / source.leg, distance(plain, leg));
            let result = distance(target, leg);
            Some((own.min(plain) - result).max(result - own.max(plain)) * target.to_cm())
        };
        measures.push(Measure::new(Check::Step, &leg.chain, target.samples().map(error)));
    }
}
