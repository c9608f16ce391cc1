//! What an op works on: the source's pose, and the target's pose and goals so far.

use glam::{Quat, Vec3};

use crate::lanes::{Real, Turn, Vector};
use crate::pair::Pair;
use crate::pose::{Pose, SourcePose};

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

    pub fn copy_from(&mut self, other: &Self) {
        self.pose.copy_from(&other.pose);
        self.goals.copy_from_slice(&other.goals);
        (self.goal_lag, self.source_scale, self.source_shift) =
            (other.goal_lag, other.source_scale, other.source_shift);
    }

    /// A chain's goal; until an op edits it, that is where the chain's end is.
    pub fn goal(&self, pair: &Pair, chain: usize) -> Goal<N> {
        self.goals[chain].unwrap_or_else(|| {
            let end = pair.target.rig.chains[chain].end();
            let (at, turn) = (self.pose.at[end] - self.goal_lag, self.pose.turn[end]);
            Goal { at, turn, swivel: Real::ZERO, held: Real::ZERO, paired: Real::ZERO }
        })
    }

    /// Keeps only `weight` of the change since `before`.
    pub fn fade(&mut self, pair: &Pair, before: &Self, weight: f32) {
        let tree = &pair.target.rig.tree;
        for &joint in tree.order() {
            let (now, then) = (&mut self.pose, &before.pose);
            if now.local[joint] != then.local[joint] {
                now.local[joint] = then.local[joint].slerp(now.local[joint], weight);
            }
            now.shift[joint] = then.shift[joint].lerp(now.shift[joint], weight);
            now.growth[joint] = then.growth[joint].lerp(now.growth[joint], weight);
            now.place(tree, joint);
        }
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
    pub fn goal(&mut self, chain: usize) -> &mut Goal<N> {
        let goal = self.state.goal(self.pair, chain);
        self.state.goals[chain].insert(goal)
    }

    /// Where a source joint is at its own size, standing on the target's floor.
    pub fn source_at(&self, joint: usize) -> Vector<N> {
        self.source.at[joint] * self.state.source_scale + self.state.source_shift
    }
}

/// One lane of a frame, for the work that decides an op's control tracks.
#[derive(Clone, Copy)]
pub struct Moment<'a, const N: usize> {
    pub pair: &'a Pair,
    pub source: &'a SourcePose<N>,
    pub state: &'a State<N>,
    pub lane: usize,
}

impl<const N: usize> Moment<'_, N> {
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

    /// A goal's swivel, and how firmly it is held and paired.
    pub fn grip(&self, chain: usize) -> [f32; 3] {
        self.state.goals[chain]
            .as_ref()
            .map_or([0.0; 3], |goal| [goal.swivel, goal.held, goal.paired].map(|v| v.0[self.lane]))
    }

    /// Where a joint at or below a chain's end will be once that end is at `goal`. Joints above the
    /// end move with it but keep their turn.
    pub fn joint_at_goal(&self, chain: usize, goal: (Quat, Vec3)) -> impl Fn(usize) -> (Quat, Vec3) + '_ {
        let rig = &self.pair.target.rig;
        let end = rig.chains[chain].end();
        let (end_turn, end_at) = self.joint(end);
        let change = goal.0 * end_turn.inverse();
        move |joint| match self.joint(joint) {
            (turn, at) if rig.tree.holds(end, joint) => (change * turn, goal.1 + change * (at - end_at)),
            (turn, at) => (turn, goal.1 + at - end_at),
        }
    }
}
