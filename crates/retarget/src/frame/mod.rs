//! What an op works on: the source's pose, and the target's pose and goals so far.

mod recorded;
mod view;

use glam::Vec3;
use index_vec::index_vec;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::{ByChain, ChainId, JointId, SourcePose, Stale, TargetPose};

use crate::pair::RigPair;
pub use recorded::{PosedPartner, RecordedPoses};
pub use view::{BlockView, FrameView, LimbAtGoal};

/// An IK goal: where a chain's end should be, in model space.
#[derive(Clone, Copy, Debug)]
pub struct Goal<const N: usize> {
    pub position: SimdVec3<N>,
    pub rotation: SimdQuat<N>,
    /// Radians that the knee or elbow swings about the line from the limb's base to the goal.
    pub swivel: SimdFloat<N>,
    /// How firmly, 0 to 1, a contact holds the position against later ops.
    pub hold_weight: SimdFloat<N>,
    /// How firmly, 0 to 1, a hand, or the foot of a body that lies, stays on its spot of the floor. Its height is left to the whole-body solve.
    pub floor_weight: SimdFloat<N>,
    /// How firmly, 0 to 1, the two hands keep their places relative to each other.
    pub pair_weight: SimdFloat<N>,
}

impl<const N: usize> Goal<N> {
    /// With nothing holding it there.
    #[inline(always)]
    pub fn at(position: SimdVec3<N>, rotation: SimdQuat<N>) -> Self {
        let [swivel, hold_weight, floor_weight, pair_weight] = [SimdFloat::ZERO; 4];
        Self { position, rotation, swivel, hold_weight, floor_weight, pair_weight }
    }
}

/// The target so far, in `N` frames.
#[derive(Clone, Debug)]
pub struct FrameState<const N: usize> {
    pub pose: TargetPose<N>,
    /// By chain. A goal exists from the first op that edits it until it is solved.
    pub goals: ByChain<Option<Goal<N>>>,
    /// By the plan's rules for the whole body: how much of each holds, from 0 to 1.
    pub rule_weights: Vec<SimdFloat<N>>,
    /// The part of the `pelvis` op's offsets that IK goals do not follow.
    pub goal_lag: SimdVec3<N>,
    /// The source's positions are read as `position * source_scale + source_shift`.
    pub source_scale: SimdFloat<N>,
    pub source_shift: SimdVec3<N>,
}

impl<const N: usize> FrameState<N> {
    /// The target in its standing pose, which joints that no op moves will keep.
    pub fn new(pair: &RigPair, rules: usize) -> Self {
        Self {
            pose: TargetPose::new(&pair.target.rig.tree, &pair.target.standing),
            goals: index_vec![None; pair.source_chains.len()],
            rule_weights: vec![SimdFloat::ZERO; rules],
            goal_lag: SimdVec3::ZERO,
            source_scale: SimdFloat::ONE,
            source_shift: (Vec3::Y * (pair.target_floor - pair.source_floor)).into(),
        }
    }

    /// Goes back to the state that this one is a clone of, which has no goals.
    pub fn restore(&mut self, original: &Self) {
        self.pose.restore(&original.pose);
        self.goals.iter_mut().for_each(|goal| *goal = None);
        self.rule_weights.fill(SimdFloat::ZERO);
        (self.goal_lag, self.source_scale, self.source_shift) =
            (original.goal_lag, original.source_scale, original.source_shift);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.pose.copy_from(&other.pose);
        self.goals.copy_from_slice(&other.goals);
        self.rule_weights.iter_mut().zip(&other.rule_weights).for_each(|(own, other)| *own = *other);
        (self.goal_lag, self.source_scale, self.source_shift) =
            (other.goal_lag, other.source_scale, other.source_shift);
    }

    /// A chain's goal; until an op edits it, that is where the chain's end is.
    #[inline(always)]
    pub fn goal(&self, pair: &RigPair, chain: ChainId) -> Goal<N> {
        if let Some(goal) = self.goals[chain] {
            return goal;
        }
        let end = pair.target.rig.chains[chain].end();
        let (position, rotation) = (self.pose.position[end] - self.goal_lag, self.pose.rotation[end]);
        Goal::at(position, rotation)
    }

    /// Keeps only `weight` of the change since `before`, whose FK must be current.
    pub fn blend_from(&mut self, pair: &RigPair, before: &Self, weight: SimdFloat<N>) {
        let tree = &pair.target.rig.tree;
        for &joint in tree.order() {
            let (current, earlier) = (&mut self.pose, &before.pose);
            if current.local_rotation[joint] != earlier.local_rotation[joint] {
                current.local_rotation[joint] =
                    earlier.local_rotation[joint].slerp(current.local_rotation[joint], weight);
            }
            for (current, earlier) in [
                (&mut current.translation_offset, &earlier.translation_offset),
                (&mut current.scale_factor, &earlier.scale_factor),
            ] {
                if current.is_touched(joint) {
                    current[joint] = earlier[joint].lerp(current[joint], weight);
                }
            }
        }
        self.pose.stale = Stale::RotationsAndPositions;
        for (chain, goal) in self.goals.iter_mut_enumerated() {
            let (Some(current), earlier) = (goal, before.goal(pair, chain)) else { continue };
            *current = Goal {
                position: earlier.position.lerp(current.position, weight),
                rotation: earlier.rotation.slerp(current.rotation, weight),
                swivel: earlier.swivel.lerp(current.swivel, weight),
                hold_weight: earlier.hold_weight.lerp(current.hold_weight, weight),
                floor_weight: earlier.floor_weight.lerp(current.floor_weight, weight),
                pair_weight: earlier.pair_weight.lerp(current.pair_weight, weight),
            };
        }
        for (current, earlier) in self.rule_weights.iter_mut().zip(&before.rule_weights) {
            *current = earlier.lerp(*current, weight);
        }
        self.goal_lag = before.goal_lag.lerp(self.goal_lag, weight);
        self.source_scale = before.source_scale.lerp(self.source_scale, weight);
        self.source_shift = before.source_shift.lerp(self.source_shift, weight);
    }
}

/// What [`apply`](crate::op::Op::apply) works on: `N` frames at once.
pub struct Frame<'a, const N: usize> {
    pub pair: &'a RigPair,
    pub source: &'a SourcePose<N>,
    pub state: &'a mut FrameState<N>,
}

impl<const N: usize> Frame<'_, N> {
    #[inline(always)]
    pub fn goal(&mut self, chain: ChainId) -> &mut Goal<N> {
        let goal = self.state.goal(self.pair, chain);
        self.state.goals[chain].insert(goal)
    }

    /// Where a source joint is at its own size, standing on the target's floor.
    #[inline(always)]
    pub fn scaled_source_position(&self, joint: JointId) -> SimdVec3<N> {
        self.source.position[joint] * self.state.source_scale + self.state.source_shift
    }
}
