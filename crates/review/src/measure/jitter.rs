//! Shaking that the source does not have.

use rigcast_rig::Part;

use super::series::{around, quantile};
use super::{Measure, Pairing};
use crate::Check;
use crate::sampled::SampledBody;

/// Shaking must last about this long, so that one impact is not taken for it.
const WINDOW_SECONDS: f32 = 0.5;
/// The eye cannot follow a shake that is under this fraction of a joint's own step.
const MASKING: f32 = 0.05;
/// Longer limbs magnify the source's own by up to this.
const MAGNIFICATION: f32 = 2.0;

/// By sample, the usual centimetres between a joint and a smooth curve through its four neighbours.
fn shaking(sampled: &SampledBody, joint: usize) -> Vec<f32> {
    let off_curve = |n: usize| {
        let at = |step: usize| sampled.position(joint, n + step);
        (at(0) + at(4) - 4.0 * (at(1) + at(3)) + 6.0 * at(2)) / 16.0
    };
    // A shake goes from side to side of the curve, and a fast swing does not.
    let shake = |n: usize| {
        let speed = sampled.position(joint, n).distance(sampled.position(joint, n + 5)) / 5.0;
        ((-off_curve(n).dot(off_curve(n + 1))).max(0.0).sqrt() - MASKING * speed).max(0.0) * sampled.to_cm()
    };
    let offsets: Vec<f32> = (0..sampled.samples().end.saturating_sub(5)).map(shake).collect();
    let reach = sampled.sampling.samples_in(0.5 * WINDOW_SECONDS);
    let usual = |n: usize| {
        let first = n.saturating_sub(2).clamp(reach, offsets.len().saturating_sub(reach + 1).max(reach));
        quantile(around(&offsets, first, reach).iter().copied(), 0.5).unwrap_or(0.0)
    };
    sampled.samples().map(usual).collect()
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) {
    let Pairing { source, target, .. } = *pair;
    let mut add = |part: &str, joints: &[[usize; 2]]| {
        let excess = |&[own, joint]: &[usize; 2]| {
            let (own, result) = (shaking(source, own), shaking(target, joint));
            Measure::new(
                Check::Jitter,
                part,
                own.iter().zip(result).map(|(own, result)| Some(result - MAGNIFICATION * pair.leg_growth() * own)),
            )
        };
        measures.extend(joints.iter().map(excess).max_by(|a, b| a.worst.total_cmp(&b.worst)));
    };
    add("pelvis", &[[source, target].map(|sampled| sampled.body.character.pelvis())]);
    if let [Some(own), Some(head)] = [source, target].map(|sampled| sampled.body.chain_end(Part::Head)) {
        add(&Part::Head.chain_name(), &[[own, head]]);
    }
    for limb in target.body.limbs() {
        if let Some(own) = pair.source_chain(&limb.chain).and_then(|chain| source.body.limb(chain)) {
            add(&limb.chain, &[[own.middle, limb.middle], [own.end, limb.end]]);
        }
    }
}
