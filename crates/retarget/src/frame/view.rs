//! Ways to look at a frame without changing it.

use glam::{Quat, Vec3};
use rigcast_math::simd::{SimdQuat, SimdVec3};
use rigcast_rig::{ChainId, JointId, JointTree, PoseView, SourcePose};

use super::{FrameState, Goal};
use crate::pair::RigPair;

/// A block of frames with current FK, for the work that decides an op's control tracks.
#[derive(Clone, Copy)]
pub struct BlockView<'a, const N: usize> {
    pub pair: &'a RigPair,
    pub source: &'a SourcePose<N>,
    pub state: &'a FrameState<N>,
}

impl<'a, const N: usize> BlockView<'a, N> {
    pub fn frame(self, lane: usize) -> FrameView<'a, N> {
        FrameView { pair: self.pair, source: self.source, state: self.state, lane }
    }

    #[inline(always)]
    pub fn position(&self, joint: JointId) -> SimdVec3<N> {
        self.state.pose.position[joint]
    }

    #[inline(always)]
    pub fn goal(&self, chain: ChainId) -> Goal<N> {
        self.state.goal(self.pair, chain)
    }

    /// The target once a chain's end is at `goal`.
    #[inline(always)]
    pub fn at_goal(&self, chain: ChainId, goal: &Goal<N>) -> LimbAtGoal<'a, N> {
        let rig = &self.pair.target.rig;
        let (joints, end) = (self.state.pose.joints(), rig.chains[chain].end());
        let rotation = goal.rotation * joints.rotation[end].inverse();
        LimbAtGoal {
            joints,
            tree: &rig.tree,
            end,
            position: goal.position,
            rotation,
            rotation_above: SimdQuat::IDENTITY,
            bend: None,
        }
    }
}

/// The joints of a limb whose end has been taken to a goal, as they will be once it is solved.
#[derive(Clone, Copy)]
pub struct LimbAtGoal<'a, const N: usize> {
    joints: PoseView<'a, N>,
    pub tree: &'a JointTree,
    end: JointId,
    pub position: SimdVec3<N>,
    /// How the joints at and below the end turn about it, and how those above it do.
    rotation: SimdQuat<N>,
    pub rotation_above: SimdQuat<N>,
    /// A joint below the end, with a further rotation that it takes about itself.
    pub bend: Option<(JointId, SimdQuat<N>)>,
}

impl<'a, const N: usize> LimbAtGoal<'a, N> {
    /// A limb left where it is.
    #[inline(always)]
    pub fn unmoved(joints: PoseView<'a, N>, tree: &'a JointTree, end: JointId) -> Self {
        Self {
            joints,
            tree,
            end,
            position: joints.position[end],
            rotation: SimdQuat::IDENTITY,
            rotation_above: SimdQuat::IDENTITY,
            bend: None,
        }
    }

    #[inline(always)]
    pub fn joint(&self, joint: JointId) -> (SimdQuat<N>, SimdVec3<N>) {
        let PoseView { rotation, position } = self.joints;
        let change = if self.tree.is_ancestor_or_self(self.end, joint) { &self.rotation } else { &self.rotation_above };
        let (rotation, moved) =
            (*change * rotation[joint], self.position + change.rotate(position[joint] - position[self.end]));
        match &self.bend {
            Some((pivot, bend)) if self.tree.is_ancestor_or_self(*pivot, joint) => {
                let from_pivot = change.rotate(position[joint] - position[*pivot]);
                (*bend * rotation, moved - from_pivot + bend.rotate(from_pivot))
            }
            _ => (rotation, moved),
        }
    }
}

/// One frame of a [`BlockView`].
#[derive(Clone, Copy)]
pub struct FrameView<'a, const N: usize> {
    pub pair: &'a RigPair,
    pub source: &'a SourcePose<N>,
    pub state: &'a FrameState<N>,
    pub lane: usize,
}

impl<'a, const N: usize> FrameView<'a, N> {
    pub fn block(&self) -> BlockView<'a, N> {
        BlockView { pair: self.pair, source: self.source, state: self.state }
    }

    pub fn source_joint(&self, joint: JointId) -> (Quat, Vec3) {
        self.source.joint(joint, self.lane)
    }

    /// As [`Frame::scaled_source_position`](super::Frame::scaled_source_position), for any point.
    pub fn scaled_source_position(&self, point: Vec3) -> Vec3 {
        point * self.state.source_scale.0[self.lane] + self.state.source_shift.lane(self.lane)
    }

    pub fn joint(&self, joint: JointId) -> (Quat, Vec3) {
        self.state.pose.joint(joint, self.lane)
    }

    pub fn position(&self, joint: JointId) -> Vec3 {
        self.state.pose.position[joint].lane(self.lane)
    }

    pub fn goal(&self, chain: ChainId) -> (Quat, Vec3) {
        match &self.state.goals[chain] {
            Some(goal) => (goal.rotation.lane(self.lane), goal.position.lane(self.lane)),
            None => {
                let (rotation, position) = self.joint(self.pair.target.rig.chains[chain].end());
                (rotation, position - self.state.goal_lag.lane(self.lane))
            }
        }
    }

    /// As [`BlockView::at_goal`], for one joint.
    pub fn joint_at_goal(&self, chain: ChainId, (rotation, position): (Quat, Vec3), joint: JointId) -> (Quat, Vec3) {
        let goal = Goal { rotation: rotation.into(), position: position.into(), ..self.block().goal(chain) };
        let (rotation, position) = self.block().at_goal(chain, &goal).joint(joint);
        (rotation.lane(self.lane), position.lane(self.lane))
    }
}
