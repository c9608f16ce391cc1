//! The exact solver for a limb with one knee or elbow.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{CalibratedRig, Chain, JointId, JointSlice, JointTree, TargetPose};

use super::{LimitedHinge, soft_zone};

/// The weight of the anatomical hinge against the bend's own axis, which counts by the cube of its sine. They are equal
/// at about 17°.
const HINGE_BIAS: f32 = 0.027;

/// A joint that bends, between the joints before and after it.
#[derive(Clone, Copy, Debug)]
pub struct Hinge {
    pub joints: [JointId; 3],
    /// What it bends about, as at rest and carried by the joint before.
    pub axis: Vec3,
}

impl Hinge {
    /// A chain's knee or elbow, between its two ends.
    pub fn of(calibrated: &CalibratedRig, chain: &Chain) -> Option<Self> {
        Some(Self { joints: chain.limb()?, axis: calibrated.hinge_axis(chain, chain.middle?) })
    }

    /// The unit axis that it bends about in a pose.
    #[inline(always)]
    pub fn axis_in<const N: usize>(
        &self,
        rotation: &JointSlice<SimdQuat<N>>,
        position: &JointSlice<SimdVec3<N>>,
    ) -> SimdVec3<N> {
        let [base, middle, end] = self.joints;
        bend_axis(position[middle] - position[base], position[end] - position[middle], rotation[base].rotate(self.axis))
    }
}

/// The axis of the bend that is there, giving way to the anatomical `hinge` as the limb straightens
/// past about 17°: a straight limb has no plane of its own.
pub fn bend_axis<const N: usize>(upper: SimdVec3<N>, lower: SimdVec3<N>, hinge: SimdVec3<N>) -> SimdVec3<N> {
    vectorised!(N, {
        let (upper, lower) = (upper.normalize_or_zero(), lower.normalize_or_zero());
        let bend = upper.cross(lower);
        // The anatomical hinge is ignored in a clear bend, or the limb would leave its plane and never quite
        // straighten.
        let square = bend.dot(bend);
        (hinge.reject_from_normalized(upper) * (square.smoothstep_between(0.4, 0.1) * HINGE_BIAS) + bend * square)
            .normalize_or_zero()
    })
}

/// Bends the middle joint to put the end at `distance` from the base, and returns the new offset
/// between them. The joints below are left out of date.
pub(super) fn bend<const N: usize>(
    tree: &JointTree,
    pose: &mut TargetPose<N>,
    bend: &LimitedHinge,
    distance: SimdFloat<N>,
    softness: f32,
) -> SimdVec3<N> {
    vectorised!(N, {
        let [base, middle, end] = bend.hinge_joint.joints;
        let (upper, lower, axis) =
            (pose.bone(base, middle), pose.bone(middle, end), bend.hinge_joint.axis_in(&pose.rotation, &pose.position));
        let squares = upper.dot(upper) + lower.dot(lower);
        let product = (upper.length() * lower.reject_from_normalized(axis).length() * 2.0).max(1e-20);
        let (current, longest) = ((upper + lower).length(), (squares + product).sqrt());
        let zone = soft_zone(current, longest, softness);
        let distance = distance.soft_clamp(longest - zone, zone);

        let before = upper.signed_angle_about(axis, lower);
        // The difference of two arc cosines is exactly zero for a goal that has not moved.
        let (wanted, had) =
            (((distance * distance - squares) / product).acos(), ((current * current - squares) / product).acos());
        let [min, max] = bend.limits;
        let after = (before.abs() + wanted - had).clamp(before.abs().min(min), before.abs().max(max));
        // A limb bent backwards is brought round to the right side only as the goal asks for a change.
        let backwards =
            (before - before.abs()) * ((distance - current).abs() / longest.max(1e-20)).smoothstep_between(0.01, 0.0);
        let rotation = SimdQuat::from_axis_angle(axis, after + backwards - before);
        pose.set_rotation(tree, middle, rotation * pose.rotation[middle]);
        upper + rotation.rotate(lower)
    })
}
