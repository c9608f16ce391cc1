//! Moves the body towards goals that a limb cannot reach alone.

use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{JointId, JointTree, TargetPose};

use super::ChainSolver;

/// Swings a joint by up to `max` radians, so that the limb that it carries makes up its shortfall.
/// Only its `local` changes.
pub fn lean<const N: usize>(
    pose: &mut TargetPose<N>,
    joint: JointId,
    limb: &ChainSolver,
    shortfall: SimdVec3<N>,
    max: f32,
) {
    vectorised!(N, {
        let lever = pose.bone(joint, limb.base);
        let wanted = lever.cross(shortfall) * (SimdFloat::ONE / lever.dot(lever).max(1e-12));
        let angle = wanted.length().soft_clamp((0.5 * max).into(), (0.5 * max).into());
        let (change, before) = (SimdQuat::from_axis_angle(wanted.normalize_or_zero(), angle), pose.rotation[joint]);
        pose.local_rotation[joint] =
            pose.local_rotation[joint] * SimdQuat { v: before.inverse().rotate(change.v), w: change.w };
    })
}

/// Enough for the spine and the pelvis to converge on a goal that they can reach.
const ROUNDS: usize = 8;
/// The most that the whole spine leans, in radians.
const MAX_LEAN: f32 = 0.9;

/// A limb with its goal, and whether the body helps it. The others only hold the pelvis back.
pub type Pull<'a, const N: usize> = (&'a ChainSolver, SimdVec3<N>, bool);

/// Leans the spine and moves the pelvis, a little each round, until the limbs can reach.
pub fn pull<'a, const N: usize>(
    tree: &JointTree,
    pose: &mut TargetPose<N>,
    (pelvis, spine): (JointId, &[JointId]),
    pulls: impl Iterator<Item = Pull<'a, N>> + Clone,
    softness: f32,
) {
    let max = MAX_LEAN / (ROUNDS * spine.len().max(1)) as f32;
    for round in 0..ROUNDS {
        for (limb, goal, _) in pulls.clone().filter(|(_, _, helped)| *helped) {
            for &joint in spine.iter().filter(|&&joint| tree.is_ancestor_or_self(joint, limb.base)) {
                lean(pose, joint, limb, limb.shortfall(pose, goal, softness) * (0.5 / spine.len() as f32), 2.0 * max);
                pose.update_subtree(tree, joint);
            }
            // The spine gets its chance first; the pelvis takes all that is left by the last round.
            let fraction = ((round + 1) as f32 / ROUNDS as f32).powi(2);
            pose.translate(tree, pelvis, limb.shortfall(pose, goal, softness) * fraction);
        }
        for (limb, goal, _) in pulls
            .clone()
            .filter(|(limb, ..)| spine.first().is_none_or(|&top| !tree.is_ancestor_or_self(top, limb.base)))
        {
            pose.translate(tree, pelvis, limb.shortfall(pose, goal, softness));
        }
    }
}
