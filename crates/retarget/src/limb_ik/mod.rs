//! The exact ways of bringing one chain's end to its goal.

mod limb;
mod triangle;
mod two_bone;

use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{CalibratedRig, Chain, JointId, JointTree, Solver, TargetPose};

pub use triangle::TwoBoneTriangle;
pub use two_bone::{Hinge, bend_axis};

/// The fraction of a limb's length over which its reach softens, unless the `solve` op says otherwise.
pub const SOFTNESS: f32 = 0.02;

/// Radians from straight, where a rig gives no limits.
pub const USUAL_LIMITS: [f32; 2] = [0.0, 2.85];

/// The last part of a limb's reach, in which it lags behind its goal so as never to snap straight: soft IK. It shrinks
/// as the pose itself straightens, so a goal where the end already is changes nothing.
#[inline(always)]
pub fn soft_zone<const N: usize>(current: SimdFloat<N>, longest: SimdFloat<N>, softness: f32) -> SimdFloat<N> {
    let (usual, spare) = (longest * softness, (longest - current).max(0.0) * 0.5);
    usual * spare / (usual + spare + 1e-20)
}

/// An inner joint of a chain.
#[derive(Clone, Copy)]
struct LimitedHinge {
    /// The joint before it, itself, and the one after.
    hinge_joint: Hinge,
    limits: [f32; 2],
}

/// An IK solver for one chain.
pub struct ChainSolver {
    pub base: JointId,
    pub end: JointId,
    bends: Vec<LimitedHinge>,
}

impl ChainSolver {
    pub fn new(calibrated: &CalibratedRig, chain: &Chain) -> Self {
        let limits = |place: usize| chain.limits.get(place - 1).copied().unwrap_or(USUAL_LIMITS);
        let inner = |place: usize| LimitedHinge {
            hinge_joint: Hinge {
                joints: [place - 1, place, place + 1].map(|place| chain.joints[place]),
                axis: calibrated.hinge_axis(chain, place),
            },
            limits: limits(place),
        };
        let bends = match (chain.solver, Hinge::of(calibrated, chain).zip(chain.middle)) {
            (Solver::TwoBone, Some((hinge_joint, middle))) => {
                vec![LimitedHinge { hinge_joint, limits: limits(middle) }]
            }
            _ => (1..chain.joints.len() - 1).map(inner).collect(),
        };
        Self { base: chain.start(), end: chain.end(), bends }
    }

    /// The distance from base to end, with the chain as straight as it goes.
    #[inline(always)]
    pub fn longest<const N: usize>(&self, pose: &TargetPose<N>) -> SimdFloat<N> {
        let last = self.bends.last().map_or(self.base, |bend| bend.hinge_joint.joints[1]);
        let mut sum = pose.bone(last, self.end).length();
        for bend in &self.bends {
            sum = sum + pose.bone(bend.hinge_joint.joints[0], bend.hinge_joint.joints[1]).length();
        }
        sum
    }

    /// How far `goal` is beyond where the chain comfortably reaches, as a vector.
    pub fn shortfall<const N: usize>(&self, pose: &TargetPose<N>, goal: SimdVec3<N>, softness: f32) -> SimdVec3<N> {
        vectorised!(N, {
            let (to_goal, longest) = (goal - pose.position[self.base], self.longest(pose));
            let comfortable = longest - soft_zone(pose.bone(self.base, self.end).length(), longest, softness);
            to_goal.normalize_or_zero() * (to_goal.length() - comfortable).max(0.0)
        })
    }

    /// Bends the chain to the goal's distance, swings it onto the goal, then swivels it about that line.
    /// The joints under its end are left out of date.
    pub fn solve<const N: usize>(
        &self,
        tree: &JointTree,
        pose: &mut TargetPose<N>,
        goal: SimdVec3<N>,
        swivel: SimdFloat<N>,
        softness: f32,
    ) {
        vectorised!(N, {
            let to_goal = goal - pose.position[self.base];
            let reached = match &self.bends[..] {
                [] => pose.bone(self.base, self.end),
                [only] => two_bone::bend(tree, pose, only, to_goal.length(), softness),
                several => limb::bend(tree, pose, several, to_goal.length(), softness),
            };
            let mut rotation = SimdQuat::from_rotation_arc(reached, to_goal);
            if swivel.abs().any_positive() {
                rotation = SimdQuat::from_axis_angle(to_goal.normalize_or_zero(), swivel) * rotation;
            }
            pose.set_rotation(tree, self.base, rotation * pose.rotation[self.base]);
            pose.update_subtree_above(tree, self.base, self.end);
        })
    }
}
