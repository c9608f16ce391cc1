//! Brings one limb's end to its goal.

use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{ChainId, JointId, JointTree, TargetPose};

use super::SolveSettings;
use crate::frame::Goal;
use crate::limb_ik::ChainSolver;

/// The clavicle starts to help at this many times the arm's own soft zone, so before the arm is straight.
const CLAVICLE_SOFTNESS_FACTOR: f32 = 4.0;

pub struct Limb {
    pub chain: ChainId,
    pub solver: ChainSolver,
    pub clavicle: Option<JointId>,
    /// Whether the body moves for a goal that is out of its reach.
    pub full_body: bool,
    pub is_leg: bool,
}

impl Limb {
    /// Swings the clavicle by up to `max` radians, so that the limb makes up its shortfall. Only its local rotation
    /// changes.
    #[inline(always)]
    fn lean<const N: usize>(&self, pose: &mut TargetPose<N>, clavicle: JointId, shortfall: SimdVec3<N>, max: f32) {
        let lever = pose.bone(clavicle, self.solver.base);
        let wanted = lever.cross(shortfall) * (SimdFloat::ONE / lever.dot(lever).max(1e-12));
        let angle = wanted.length().soft_clamp((0.5 * max).into(), (0.5 * max).into());
        let (change, before) = (SimdQuat::from_axis_angle(wanted.normalize_or_zero(), angle), pose.rotation[clavicle]);
        pose.local_rotation[clavicle] =
            pose.local_rotation[clavicle] * SimdQuat { v: before.inverse().rotate(change.v), w: change.w };
    }

    pub fn reach<const N: usize>(
        &self,
        tree: &JointTree,
        pose: &mut TargetPose<N>,
        goal: &Goal<N>,
        settings: &SolveSettings,
    ) {
        let (end, softness, weight) = (self.solver.end, settings.softness, settings.rotation_weight);
        vectorised!(N, {
            if let Some(clavicle) = self.clavicle {
                let shortfall = self.solver.shortfall(pose, goal.position, CLAVICLE_SOFTNESS_FACTOR * softness);
                if !shortfall.is_zero() {
                    self.lean(pose, clavicle, shortfall, settings.clavicle.to_radians());
                    pose.update_subtree_above(tree, clavicle, end);
                }
            }
            // This leaves the end's own rotation, and all below it, to be set next.
            self.solver.solve(tree, pose, goal.position, goal.swivel, softness);
            pose.set_rotation(
                tree,
                end,
                if weight < 1.0 { pose.rotation[end].slerp(goal.rotation, weight) } else { goal.rotation },
            );
            pose.update_joints(tree, &tree.subtree(end)[1..]);
        });
    }
}
