//! Inverse kinematics: the ways of bringing a chain's end to its goal.

pub mod full_body;
mod limb;
mod triangle;
mod two_bone;

pub use triangle::Triangle;
pub use two_bone::{Hinged, bend_axis};

use crate::figure::Figure;
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::pose::Pose;
use crate::rig::Chain;
use crate::rig::tree::Tree;
use crate::spec::Solver;

/// The share of a limb's length over which its reach softens, unless the `solve` op says otherwise.
pub const SOFTNESS: f32 = 0.02;

/// Radians from straight, where a rig gives no limits.
const USUAL_LIMITS: [f32; 2] = [0.0, 2.85];

/// The last stretch of a limb's reach, in which it lags behind its goal so as never to snap straight.
/// It shrinks as the pose itself straightens, so a goal where the end already is changes nothing.
#[inline(always)]
pub fn soft_zone<const N: usize>(now: Real<N>, longest: Real<N>, softness: f32) -> Real<N> {
    let (usual, spare) = (longest * softness, (longest - now).max(0.0) * 0.5);
    usual * spare / (usual + spare + 1e-20)
}

/// An inner joint of a chain.
#[derive(Clone, Copy)]
struct Bend {
    /// The joint before it, itself, and the one after.
    hinged: Hinged,
    limits: [f32; 2],
}

/// A chain, ready to be solved.
pub struct Reacher {
    base: usize,
    end: usize,
    bends: Vec<Bend>,
}

impl Reacher {
    pub fn new(figure: &Figure, chain: &Chain) -> Self {
        let limits = |place: usize| chain.limits.get(place - 1).copied().unwrap_or(USUAL_LIMITS);
        let inner = |place: usize| Bend {
            hinged: Hinged {
                joints: [place - 1, place, place + 1].map(|place| chain.joints[place]),
                axis: figure.hinge(chain, place),
            },
            limits: limits(place),
        };
        let bends = match (chain.solver, Hinged::of(figure, chain).zip(chain.middle)) {
            (Solver::TwoBone, Some((hinged, middle))) => vec![Bend { hinged, limits: limits(middle) }],
            _ => (1..chain.joints.len() - 1).map(inner).collect(),
        };
        Self { base: chain.start(), end: chain.end(), bends }
    }

    /// The distance from base to end, with the chain as straight as it goes.
    #[inline(always)]
    pub fn longest<const N: usize>(&self, pose: &Pose<N>) -> Real<N> {
        let last = self.bends.last().map_or(self.base, |bend| bend.hinged.joints[1]);
        let mut sum = pose.bone(last, self.end).length();
        for bend in &self.bends {
            sum = sum + pose.bone(bend.hinged.joints[0], bend.hinged.joints[1]).length();
        }
        sum
    }

    /// How far `goal` is beyond where the chain comfortably reaches, as a vector.
    pub fn shortfall<const N: usize>(&self, pose: &Pose<N>, goal: Vector<N>, softness: f32) -> Vector<N> {
        vectorised!(N, {
            let (to_goal, longest) = (goal - pose.at[self.base], self.longest(pose));
            let comfortable = longest - soft_zone(pose.bone(self.base, self.end).length(), longest, softness);
            to_goal.unit() * (to_goal.length() - comfortable).max(0.0)
        })
    }

    /// Bends the chain to the goal's distance, swings it onto the goal, then swivels it about that line.
    /// The joints under its end are left out of date.
    pub fn solve<const N: usize>(
        &self,
        tree: &Tree,
        pose: &mut Pose<N>,
        goal: Vector<N>,
        swivel: Real<N>,
        softness: f32,
    ) {
        vectorised!(N, {
            let to_goal = goal - pose.at[self.base];
            let reached = match &self.bends[..] {
                [] => pose.bone(self.base, self.end),
                [only] => two_bone::bend(tree, pose, only, to_goal.length(), softness),
                several => limb::bend(tree, pose, several, to_goal.length(), softness),
            };
            let mut turn = Turn::between(reached, to_goal);
            if swivel.abs().any_positive() {
                turn = Turn::about(to_goal.unit(), swivel) * turn;
            }
            pose.aim(tree, self.base, turn * pose.turn[self.base]);
            pose.refresh_up_to(tree, self.base, self.end);
        })
    }
}
