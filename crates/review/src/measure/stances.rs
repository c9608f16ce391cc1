//! When a source's feet are planted. This is found here afresh, so that a stance which the solver
//! missed is still held against it.

use glam::Vec3;

use super::series::quantile;
use crate::body::Limb;
use crate::sampled::SampledBody;

/// Centimetres, and centimetres a second. A planted joint is this near its lowest, and this still.
const MAX_PLANTED_HEIGHT_CM: f32 = 2.5;
const MAX_VERTICAL_SPEED: f32 = 10.0;
const MAX_PLANTED_SPEED: f32 = 21.0;
/// Feet that get no nearer to the floor than this are swimming or falling.
const MAX_FLOOR_GAP_CM: f32 = 25.0;
/// A foot bears no weight unless the hips are this far above it.
const MIN_HIP_HEIGHT_CM: f32 = 20.0;

pub(super) struct FootContacts {
    /// For each leg, and the step that ends at each sample.
    pub planted: Vec<Vec<bool>>,
    /// Whether the clip stays in place while the ground runs under it.
    pub on_treadmill: bool,
}

pub(super) fn median(vectors: &[Vec3]) -> Vec3 {
    [0, 1, 2].map(|axis| quantile(vectors.iter().map(|vector| vector[axis]), 0.5).unwrap_or(0.0)).into()
}

pub(super) fn contacts(source: &SampledBody, legs: &[&Limb]) -> FootContacts {
    let position = |leg: &Limb, joint: usize, n: usize| source.levelled_point(source.position(joint, n), &leg.chain, n);
    let heights = |place: usize| {
        let joints = legs.iter().filter_map(move |leg| Some((leg, leg.foot().nth(place)?)));
        joints.flat_map(|(leg, joint)| source.samples().map(move |n| position(leg, joint, n).y))
    };
    let (lowest, cm) = ([0, 1].map(|place| quantile(heights(place), 0.05).unwrap_or(0.0)), source.to_leg_cm());
    // The joint's velocity, if it is low and level.
    let skimming = |leg: &Limb, place: usize, joint: usize, sample: usize| {
        let end = sample.max(1).min(source.samples().end - 1);
        let (from, to) = (position(leg, joint, end.saturating_sub(1)), position(leg, joint, end));
        let velocity = (to - from) * source.sampling.rate() * cm;
        let is_low =
            (from.y.max(to.y) - lowest[place]) * cm < MAX_PLANTED_HEIGHT_CM && velocity.y.abs() < MAX_VERTICAL_SPEED;
        let is_grounded = (lowest[place] - source.standing_height(leg, joint)).abs() * cm < MAX_FLOOR_GAP_CM;
        (is_low && is_grounded && (source.hips(sample).y - to.y) * cm > MIN_HIP_HEIGHT_CM).then_some(velocity)
    };
    let velocities = |leg: &Limb, sample: usize| -> Vec<Vec3> {
        leg.foot().enumerate().filter_map(|(place, joint)| skimming(leg, place, joint, sample)).collect()
    };
    let all: Vec<Vec3> = legs.iter().flat_map(|leg| source.samples().flat_map(|n| velocities(leg, n))).collect();
    let ground = Some(median(&all)).filter(|ground| ground.length() > MAX_PLANTED_SPEED).unwrap_or_default();
    let is_planted =
        |leg: &Limb, n: usize| velocities(leg, n).iter().any(|velocity| velocity.distance(ground) < MAX_PLANTED_SPEED);
    let planted = legs.iter().map(|leg| source.samples().map(|n| is_planted(leg, n)).collect()).collect();
    FootContacts { planted, on_treadmill: ground != Vec3::ZERO }
}
