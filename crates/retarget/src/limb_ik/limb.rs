//! The solver for three bones or more. All inner joints open or close together, each towards its
//! limit, so a hind leg keeps its zigzag and the answer changes smoothly with the goal.

use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{JointTree, TargetPose};

use super::{LimitedHinge, soft_zone};

const HALVINGS: usize = 18;

/// A joint's change for `fold`, which runs from -1, fully open, through 0 to 1, fully closed.
fn change<const N: usize>(pose: &TargetPose<N>, bend: &LimitedHinge, fold: SimdFloat<N>) -> SimdQuat<N> {
    vectorised!(N, {
        let [before, joint, after] = bend.hinge_joint.joints;
        let axis = bend.hinge_joint.axis_in(&pose.rotation, &pose.position);
        let angle = pose.bone(before, joint).signed_angle_about(axis, pose.bone(joint, after));
        let [min, max] = bend.limits;
        SimdQuat::from_axis_angle(axis, fold * fold.if_positive((-angle + max).max(0.0), angle - angle.abs().min(min)))
    })
}

/// From the base to the end, at a fold.
fn span<const N: usize>(pose: &TargetPose<N>, bends: &[LimitedHinge], fold: SimdFloat<N>) -> SimdVec3<N> {
    let below = bends.iter().rev().fold(SimdVec3::ZERO, |below, bend| {
        change(pose, bend, fold).rotate(below + pose.bone(bend.hinge_joint.joints[1], bend.hinge_joint.joints[2]))
    });
    below + pose.bone(bends[0].hinge_joint.joints[0], bends[0].hinge_joint.joints[1])
}

/// As the two-bone solver's `bend`.
pub(super) fn bend<const N: usize>(
    tree: &JointTree,
    pose: &mut TargetPose<N>,
    bends: &[LimitedHinge],
    distance: SimdFloat<N>,
    softness: f32,
) -> SimdVec3<N> {
    let current = span(pose, bends, SimdFloat::ZERO).length();
    let longest = span(pose, bends, -SimdFloat::ONE).length().max(current);
    let zone = soft_zone(current, longest, softness);
    let distance = distance.soft_clamp(longest - zone, zone);

    // A limb that curls one way grows longer again once closed far enough, so stop at the first quarter that does.
    let (mut open, mut closed) = ((distance - current).if_positive(-SimdFloat::ONE, SimdFloat::ZERO), SimdFloat::ONE);
    for fold in [0.75, 0.5, 0.25, 0.0].map(SimdFloat::from) {
        closed = (span(pose, bends, fold).length() - distance).if_positive(closed, fold);
    }
    for _ in 0..HALVINGS {
        let fold = (open + closed) * 0.5;
        let too_long = span(pose, bends, fold).length() - distance;
        (open, closed) = (too_long.if_positive(fold, open), too_long.if_positive(closed, fold));
    }

    let reached = span(pose, bends, closed);
    for bend in bends {
        let joint = bend.hinge_joint.joints[1];
        // Only `local` changes, so every joint's change is worked out from the same pose.
        pose.local_rotation[joint] =
            (pose.rotation[tree.parent[joint]].inverse() * change(pose, bend, closed) * pose.rotation[joint])
                .normalized();
    }
    reached
}
