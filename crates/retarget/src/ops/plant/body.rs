//! How the trunk makes way for the feet, and meets the floor when it sits, kneels or lies.

use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{CalibratedRig, PoseView, Region};

use crate::collider::Collider;
use crate::frame::BlockView;

/// Leg lengths below its floor past which a source is swimming or falling, and the target follows it there.
pub const MAX_SINK: f32 = 0.1;
/// Leg lengths. With its pelvis higher than this, no source's trunk or knee is on the floor.
const STANDING_HEIGHT: f32 = 0.95;
/// Leg lengths from the floor within which a source's trunk rests on it.
const RESTING_GAP: f32 = 0.06;
/// Leg lengths from which it is clear of it.
const CLEAR_GAP: f32 = 0.14;

#[derive(Clone, Copy)]
pub struct TrunkSupport<const N: usize> {
    /// How firmly, 0 to 1, the source's trunk rests on the floor.
    pub resting: SimdFloat<N>,
    /// The rise that puts the target's trunk on the floor.
    pub rise_to_floor: SimdFloat<N>,
    /// The least rise that keeps its trunk, thighs and knees out of the floor.
    pub min_rise: SimdFloat<N>,
}

/// The lowest heights of a trunk, and of its thighs and knees.
fn lowest<const N: usize>(calibrated: &CalibratedRig, joints: PoseView<N>) -> (SimdFloat<N>, SimdFloat<N>) {
    vectorised!(N, {
        let (mut trunk, mut legs) = (SimdFloat::from(f32::MAX), SimdFloat::from(f32::MAX));
        for shape in &calibrated.surface.shapes {
            match shape.region {
                Region::Torso => trunk = trunk.min(Collider::new(shape, joints).lowest()),
                // As balls, since a thigh's shapes run on past its knee.
                Region::Thigh(_) => legs = legs.min(Collider::new(shape, joints).center.y - shape.radii.min_element()),
                Region::Head => {}
            }
        }
        for &leg in &calibrated.legs {
            if let (Some([_, knee, _]), Some(skin)) = (calibrated.rig.chains[leg].limb(), calibrated.limb_skin(leg)) {
                legs = legs.min(joints.position[knee].y - skin.radii[1]);
            }
        }
        (trunk, legs)
    })
}

pub fn trunk_support<const N: usize>(view: BlockView<N>) -> TrunkSupport<N> {
    let (pair, leg) = (view.pair, view.pair.target.leg_length);
    let low = -view.source.position[pair.source.rig.pelvis].y
        + (pair.source_floor + STANDING_HEIGHT * pair.source.leg_length);
    if pair.source.surface.shapes.is_empty() || pair.target.surface.shapes.is_empty() || !low.any_positive() {
        return TrunkSupport { resting: SimdFloat::ZERO, rise_to_floor: SimdFloat::ZERO, min_rise: (-leg).into() };
    }
    let source = <[_; 2]>::from(lowest(&pair.source, view.source.joints()))
        .map(|height| (height - pair.source_floor) / pair.source.leg_length);
    let target =
        <[_; 2]>::from(lowest(&pair.target, view.state.pose.joints())).map(|height| height - pair.target_floor);
    let min_rise = |part: usize| (source[part] + MAX_SINK).min(0.0) * leg - target[part];
    TrunkSupport {
        resting: low.if_positive(source[0].abs().smoothstep_between(CLEAR_GAP, RESTING_GAP), SimdFloat::ZERO),
        rise_to_floor: low.if_positive(-target[0], SimdFloat::ZERO),
        min_rise: low.if_positive(min_rise(0).max(min_rise(1)), (-leg).into()),
    }
}

/// The rotation, as a scaled axis, that levels wide hips until they rise and fall no more than the source's
/// do for its size. The full tilt would leave one knee bent and the other leg too short.
pub fn levelling<const N: usize>(view: BlockView<N>) -> SimdVec3<N> {
    let pair = view.pair;
    let ([left, right], [source_left, source_right]) = (pair.target.hips, pair.source.hips);
    vectorised!(N, {
        let across = view.position(left) - view.position(right);
        let narrower = (view.source.position[source_left] - view.source.position[source_right]).length()
            * pair.size_ratio
            / across.length().max(1e-9);
        let tilt = SimdQuat::from_rotation_arc(across, across.horizontal()).to_scaled_axis();
        tilt * (narrower.smoothstep_between(1.0, 0.8)
            * (-narrower + 1.0)
            * tilt.length().smoothstep_between(50_f32.to_radians(), 15_f32.to_radians()))
    })
}
