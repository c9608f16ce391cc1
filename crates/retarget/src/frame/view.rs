//! Ways to look at a frame without changing it.

use glam::{Quat, Vec3};

use super::{Goal, State};
use crate::lanes::{Turn, Vector};
use crate::pair::Pair;
use crate::pose::{Joints, SourcePose};
use crate::rig::tree::Tree;

/// A settled frame, for the work that decides an op's control tracks.
#[derive(Clone, Copy)]
pub struct View<'a, const N: usize> {
    pub pair: &'a Pair,
    pub source: &'a SourcePose<N>,
    pub state: &'a State<N>,
}

impl<'a, const N: usize> View<'a, N> {
    pub fn moment(self, lane: usize) -> Moment<'a, N> {
        Moment { pair: self.pair, source: self.source, state: self.state, lane }
    }

    #[inline(always)]
    pub fn at(&self, joint: usize) -> Vector<N> {
        self.state.pose.at[joint]
    }

    #[inline(always)]
    pub fn goal(&self, chain: usize) -> Goal<N> {
        self.state.goal(self.pair, chain)
    }

    /// The target once a chain's end is at `goal`.
    #[inline(always)]
    pub fn at_goal(&self, chain: usize, goal: &Goal<N>) -> AtGoal<'a, N> {
        let rig = &self.pair.target.rig;
        let (joints, end) = (self.state.pose.joints(), rig.chains[chain].end());
        let turn = goal.turn * joints.turn[end].inverse();
        AtGoal { joints, tree: &rig.tree, end, at: goal.at, turn, turn_above: Turn::NONE, bend: None }
    }
}

/// The joints of a limb whose end has been taken to a goal, as they will be once it is solved.
#[derive(Clone, Copy)]
pub struct AtGoal<'a, const N: usize> {
    joints: Joints<'a, N>,
    pub tree: &'a Tree,
    end: usize,
    pub at: Vector<N>,
    /// How the joints at and below the end turn about it, and how those above it do.
    turn: Turn<N>,
    pub turn_above: Turn<N>,
    /// A joint below the end, with a further turn that it takes about itself.
    pub bend: Option<(usize, Turn<N>)>,
}

impl<'a, const N: usize> AtGoal<'a, N> {
    /// A limb left where it is.
    #[inline(always)]
    pub fn unmoved(joints: Joints<'a, N>, tree: &'a Tree, end: usize) -> Self {
        Self { joints, tree, end, at: joints.at[end], turn: Turn::NONE, turn_above: Turn::NONE, bend: None }
    }

    #[inline(always)]
    pub fn joint(&self, joint: usize) -> (Turn<N>, Vector<N>) {
        let Joints { turn, at } = self.joints;
        let change = if self.tree.holds(self.end, joint) { &self.turn } else { &self.turn_above };
        let (turn, moved) = (*change * turn[joint], self.at + change.rotate(at[joint] - at[self.end]));
        match &self.bend {
            Some((pivot, bend)) if self.tree.holds(*pivot, joint) => {
                let from_pivot = change.rotate(at[joint] - at[*pivot]);
                (*bend * turn, moved - from_pivot + bend.rotate(from_pivot))
            }
            _ => (turn, moved),
        }
    }
}

/// One lane of a [`View`].
#[derive(Clone, Copy)]
pub struct Moment<'a, const N: usize> {
    pub pair: &'a Pair,
    pub source: &'a SourcePose<N>,
    pub state: &'a State<N>,
    pub lane: usize,
}

impl<'a, const N: usize> Moment<'a, N> {
    pub fn view(&self) -> View<'a, N> {
        View { pair: self.pair, source: self.source, state: self.state }
    }

    pub fn source_joint(&self, joint: usize) -> (Quat, Vec3) {
        self.source.joint(joint, self.lane)
    }

    /// As [`Frame::source_at`].
    pub fn source_at(&self, point: Vec3) -> Vec3 {
        point * self.state.source_scale.0[self.lane] + self.state.source_shift.lane(self.lane)
    }

    pub fn joint(&self, joint: usize) -> (Quat, Vec3) {
        self.state.pose.joint(joint, self.lane)
    }

    pub fn at(&self, joint: usize) -> Vec3 {
        self.state.pose.at[joint].lane(self.lane)
    }

    pub fn goal(&self, chain: usize) -> (Quat, Vec3) {
        match &self.state.goals[chain] {
            Some(goal) => (goal.turn.lane(self.lane), goal.at.lane(self.lane)),
            None => {
                let (turn, at) = self.joint(self.pair.target.rig.chains[chain].end());
                (turn, at - self.state.goal_lag.lane(self.lane))
            }
        }
    }

    /// As [`View::at_goal`], for one joint.
    pub fn joint_at_goal(&self, chain: usize, (turn, at): (Quat, Vec3), joint: usize) -> (Quat, Vec3) {
        let goal = Goal { turn: turn.into(), at: at.into(), ..self.view().goal(chain) };
        let (turn, at) = self.view().at_goal(chain, &goal).joint(joint);
        (turn.lane(self.lane), at.lane(self.lane))
    }
}
