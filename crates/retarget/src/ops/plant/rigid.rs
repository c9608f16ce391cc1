//! Legs with no knee. They cannot hold a foot still, so the body rides over them as on stilts.

use rigcast_math::simd::{SimdFloat, SimdVec3};
use rigcast_rig::{JointId, JointTree, TargetPose};

use super::MAX_SINK;
use super::limb::PlantedLimb;
use crate::frame::Frame;

/// A source's foot is taken to be down under the first of these heights, in leg lengths, and is followed over the second.
const NOISE_OF_FLOOR: [f32; 2] = [0.03, 0.1];
/// The body is drawn down to the floor while a source's foot is under the second of these heights.
const NEAR_FLOOR: [f32; 2] = [0.25, 0.1];

fn lowest_point<const N: usize>(leg: &PlantedLimb, tree: &JointTree, pose: &TargetPose<N>) -> SimdFloat<N> {
    leg.sole.points.iter().fold(SimdFloat::from(f32::MAX), |lowest, point| {
        let height = |&(joint, weight): &(JointId, f32)| {
            (pose.position[joint] + pose.rotation[joint].rotate(point.position - tree.rest_position(joint))).y * weight
        };
        lowest.min(
            point.weights.iter().filter(|(_, weight)| *weight > 0.0).map(height).fold(SimdFloat::ZERO, |a, b| a + b),
        )
    })
}

/// Raises or lowers the body until its lowest sole is as far from the floor as the source's.
pub fn stand<const N: usize>(legs: &[PlantedLimb], frame: &mut Frame<N>) {
    let (pair, source, rig) = (frame.pair, frame.source, &frame.pair.target.rig);
    let (mut lowest, mut source_lowest) = (SimdFloat::from(f32::MAX), SimdFloat::from(f32::MAX));
    for (leg, foot_points) in legs.iter().filter_map(|leg| Some((leg, leg.foot_points?))) {
        lowest = lowest.min(lowest_point(leg, &rig.tree, &frame.state.pose) - pair.target_floor);
        for point in foot_points.points {
            source_lowest = source_lowest
                .min((source.position[foot_points.foot] + source.rotation[foot_points.foot].rotate(point)).y);
        }
    }
    let clearance = (source_lowest - pair.source_floor) * pair.source.leg_length.recip();
    let under = (clearance + MAX_SINK).min(0.0) * pair.target.leg_length;
    let matched =
        clearance * clearance.smoothstep_between(NOISE_OF_FLOOR[0], NOISE_OF_FLOOR[1]) * pair.target.leg_length + under
            - lowest;
    let rise = (matched * clearance.smoothstep_between(NEAR_FLOOR[0], NEAR_FLOOR[1])).max(under - lowest);
    frame.state.pose.translate(&rig.tree, rig.pelvis, SimdVec3 { y: rise, ..SimdVec3::ZERO });
}
