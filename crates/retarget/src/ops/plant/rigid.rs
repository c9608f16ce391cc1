//! Legs with no knee. They cannot hold a foot still, so the body rides over them as on stilts.

use super::body::seat;
use super::limb::Limb;
use crate::frame::{Frame, View};
use crate::lanes::{Real, Vector};
use crate::pose::Pose;
use crate::rig::tree::Tree;

/// A source's foot is taken to be down under the first of these heights, in legs, and is followed over the second.
const NOISE_OF_FLOOR: [f32; 2] = [0.03, 0.1];
/// The body is drawn down to the floor while a source's foot is under the second of these heights.
const NEAR_FLOOR: [f32; 2] = [0.25, 0.1];

fn lowest_point<const N: usize>(leg: &Limb, tree: &Tree, pose: &Pose<N>) -> Real<N> {
    leg.sole.points.iter().fold(Real::from(f32::MAX), |lowest, point| {
        let height = |&(joint, weight): &(usize, f32)| {
            (pose.at[joint] + pose.turn[joint].rotate(point.at - tree.at(joint))).y * weight
        };
        lowest.min(point.weights.iter().filter(|(_, weight)| *weight > 0.0).map(height).fold(Real::ZERO, |a, b| a + b))
    })
}

/// Raises or lowers the body until its lowest sole is as far from the floor as the source's.
pub fn stand<const N: usize>(legs: &[Limb], frame: &mut Frame<N>) {
    let (pair, source, rig) = (frame.pair, frame.source, &frame.pair.target.rig);
    let (mut lowest, mut source_lowest) = (Real::from(f32::MAX), Real::from(f32::MAX));
    for (leg, tread) in legs.iter().filter_map(|leg| Some((leg, leg.tread?))) {
        lowest = lowest.min(lowest_point(leg, &rig.tree, &frame.state.pose) - pair.target_floor);
        for point in tread.points {
            source_lowest = source_lowest.min((source.at[tread.foot] + source.turn[tread.foot].rotate(point)).y);
        }
    }
    let clearance = (source_lowest - pair.source_floor) * pair.source.leg.recip();
    // A source well under its floor is swimming or falling, and is followed there.
    let under = (clearance + 0.1).min(0.0) * pair.target.leg;
    let matched = clearance * clearance.ease(NOISE_OF_FLOOR[0], NOISE_OF_FLOOR[1]) * pair.target.leg + under - lowest;
    let seated = seat(View { pair, source, state: frame.state });
    let rise = (matched * clearance.ease(NEAR_FLOOR[0], NEAR_FLOOR[1]))
        .lerp(seated.to_floor, seated.resting)
        .max(seated.least)
        .max(under - lowest);
    frame.state.pose.translate(&rig.tree, rig.pelvis, Vector { y: rise, ..Vector::ZERO });
}
