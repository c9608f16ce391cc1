//! What an op works on: the source's pose, and the target's pose and goals so far.

mod view;

use glam::Vec3;

pub use view::{AtGoal, Moment, View};

use crate::lanes::{Real, Turn, Vector};
use crate::pair::Pair;
use crate::pose::{Pose, SourcePose, Stale};

/// Where a chain's end should be, in model space.
#[derive(Clone, Copy, Debug)]
pub struct Goal<const N: usize> {
    pub at: Vector<N>,
    pub turn: Turn<N>,
    /// Radians that the knee or elbow swings about the line from the limb's base to the goal.
    pub swivel: Real<N>,
    /// How firmly, 0 to 1, a contact holds the position against later ops.
    pub held: Real<N>,
    /// How firmly, 0 to 1, the two hands keep their places relative to each other.
    pub paired: Real<N>,
}

#[derive(Clone, Debug)]
pub struct State<const N: usize> {
    pub pose: Pose<N>,
    /// By chain. A goal exists from the first op that edits it until it is solved.
    pub goals: Vec<Option<Goal<N>>>,
    /// The part of the pelvis op's edits that goals leave behind.
    pub goal_lag: Vector<N>,
    /// The source's positions are read as `position * source_scale + source_shift`.
    pub source_scale: Real<N>,
    pub source_shift: Vector<N>,
}

impl<const N: usize> State<N> {
    /// The target in its standing pose, which joints that no op moves will keep.
    pub fn new(pair: &Pair) -> Self {
        Self {
            pose: Pose::new(&pair.target.rig.tree, &pair.target.standing),
            goals: vec![None; pair.links.len()],
            goal_lag: Vector::ZERO,
            source_scale: Real::ONE,
            source_shift: (Vec3::Y * (pair.target_floor - pair.source_floor)).into(),
        }
    }

    /// Goes back to the state that this one is a clone of, which has no goals.
    pub fn restore(&mut self, original: &Self) {
        self.pose.restore(&original.pose);
        self.goals.iter_mut().for_each(|goal| *goal = None);
        (self.goal_lag, self.source_scale, self.source_shift) =
            (original.goal_lag, original.source_scale, original.source_shift);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.pose.copy_from(&other.pose);
        self.goals.copy_from_slice(&other.goals);
        (self.goal_lag, self.source_scale, self.source_shift) =
            (other.goal_lag, other.source_scale, other.source_shift);
    }

    /// A chain's goal; until an op edits it, that is where the chain's end is.
    #[inline(always)]
    pub fn goal(&self, pair: &Pair, chain: usize) -> Goal<N> {
        if let Some(goal) = self.goals[chain] {
            return goal;
        }
        let end = pair.target.rig.chains[chain].end();
        let (at, turn) = (self.pose.at[end] - self.goal_lag, self.pose.turn[end]);
        Goal { at, turn, swivel: Real::ZERO, held: Real::ZERO, paired: Real::ZERO }
    }

    /// Keeps only `weight` of the change since `before`, which must be settled.
    pub fn fade(&mut self, pair: &Pair, before: &Self, weight: f32) {
        let tree = &pair.target.rig.tree;
        for &joint in tree.order() {
            let (now, then) = (&mut self.pose, &before.pose);
            if now.local[joint] != then.local[joint] {
                now.local[joint] = then.local[joint].slerp(now.local[joint], weight);
            }
            for (now, then) in [(&mut now.shift, &then.shift), (&mut now.growth, &then.growth)] {
                if now.is_touched(joint) {
                    now[joint] = then[joint].lerp(now[joint], weight);
                }
            }
        }
        self.pose.stale = Stale::TurnsAndPositions;
        for (chain, goal) in self.goals.iter_mut().enumerate() {
            let (Some(now), then) = (goal, before.goal(pair, chain)) else { continue };
            *now = Goal {
                at: then.at.lerp(now.at, weight),
                turn: then.turn.slerp(now.turn, weight),
                swivel: then.swivel.lerp(now.swivel, weight),
                held: then.held.lerp(now.held, weight),
                paired: then.paired.lerp(now.paired, weight),
            };
        }
        self.goal_lag = before.goal_lag.lerp(self.goal_lag, weight);
        self.source_scale = before.source_scale.lerp(self.source_scale, weight);
        self.source_shift = before.source_shift.lerp(self.source_shift, weight);
    }
}

pub struct Frame<'a, const N: usize> {
    pub pair: &'a Pair,
    pub source: &'a SourcePose<N>,
    pub state: &'a mut State<N>,
}

impl<const N: usize> Frame<'_, N> {
    #[inline(always)]
    pub fn goal(&mut self, chain: usize) -> &mut Goal<N> {
        let goal = self.state.goal(self.pair, chain);
        self.state.goals[chain].insert(goal)
    }

    /// Where a source joint is at its own size, standing on the target's floor.
    #[inline(always)]
    pub fn source_at(&self, joint: usize) -> Vector<N> {
        self.source.at[joint] * self.state.source_scale + self.state.source_shift
    }
}
