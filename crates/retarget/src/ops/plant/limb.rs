//! What planting measures on one leg or arm in one frame, baked or live.

use glam::{Quat, Vec3, Vec3A};

use crate::analysis::Tread;
use crate::frame::Moment;
use crate::geometry::{level, swing};
use crate::lanes::Real;
use crate::pair::Pair;
use crate::signal::ease;
use crate::solvers::{Hinged, SOFTNESS, middle_after_solve, soft_zone};
use crate::surface::Sole;

/// Radians that toes bend up at most.
const MOST_TOE_LIFT: f32 = 1.0;

#[derive(Clone, Copy)]
pub struct Toe {
    pub joint: usize,
    /// As at rest: where the toes point, and the axis that lifts them.
    ahead: Vec3,
    pub lift_axis: Vec3,
}

pub struct Limb {
    pub chain: usize,
    pub source_chain: usize,
    /// The source's foot; a hand has none.
    pub tread: Option<Tread>,
    pub toe: Option<Toe>,
    /// Where some of the sole follows the bones above it.
    pub knee: Option<Hinged>,
    /// As at rest, the direction that points up when the foot is flat.
    pub up: Vec3,
    /// Points this near the lowest bear weight with it.
    pub patch: f32,
    pub sole: Sole,
    /// No point of the sole is farther than this from the chain's end.
    pub size: f32,
}

/// How a limb is stretched before planting.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// From its base to its goal.
    pub span: Vec3,
    /// The length up to which the solver follows a goal closely.
    pub comfortable: f32,
    pub longest: f32,
    /// How bent it is in the pose so far, as [`Self::bend`] measures that.
    pub bent: f32,
}

impl Reach {
    /// The angle at the knee for a length, were both bones alike.
    pub fn bend(&self, length: f32) -> f32 {
        2.0 * libm::acosf((length / self.longest).min(1.0))
    }

    pub fn length(&self, bend: f32) -> f32 {
        self.longest * libm::cosf(0.5 * bend)
    }

    /// How far the base must come down for the limb to reach a goal that has moved by `shift`. A limb
    /// that does not point down gains nothing by it.
    pub fn drop(&self, shift: Vec3) -> f32 {
        let span = self.span + shift;
        let height =
            (self.comfortable.powi(2) - level(span).length_squared()).max(0.25 * self.comfortable.powi(2)).sqrt();
        (-span.y - height).clamp(0.0, 0.3 * self.comfortable) * ease(-span.normalize_or_zero().y, 0.3, 0.6)
    }
}

impl Limb {
    pub fn new(pair: &Pair, chain: usize, source_chain: usize, toes: bool) -> Option<Self> {
        let (target, rig) = (&pair.target, &pair.target.rig);
        let is_leg = target.legs.contains(&chain);
        pair.source.skin(source_chain).filter(|_| is_leg == pair.source.legs.contains(&source_chain))?;
        let undo = |joint: usize| target.t_pose.turn[joint].inverse();
        let sole = target.skin(chain)?.sole.clone();
        let above_end =
            |(joint, weight): (usize, f32)| weight > 0.01 && !rig.tree.holds(rig.chains[chain].end(), joint);
        let toe = rig.toe(&rig.chains[chain]).filter(|_| toes);
        Some(Self {
            chain,
            source_chain,
            tread: is_leg.then(|| Tread::new(&pair.source, source_chain)),
            toe: toe.map(|joint| Toe { joint, ahead: undo(joint) * Vec3::Z, lift_axis: undo(joint) * Vec3::NEG_X }),
            up: undo(rig.chains[chain].end()) * Vec3::Y,
            knee: Hinged::of(target, &rig.chains[chain])
                .filter(|_| is_leg && sole.points.iter().flat_map(|point| point.weights).any(above_end)),
            patch: 0.006 * target.leg,
            size: sole
                .points
                .iter()
                .map(|point| point.at.distance(rig.tree.at(rig.chains[chain].end())))
                .fold(0.0, f32::max),
            sole,
        })
    }

    /// The angle that brings toes that point into the floor level.
    pub fn toe_lift<const N: usize>(&self, now: Moment<N>, goal: (Quat, Vec3)) -> f32 {
        let Some(toe) = self.toe else { return 0.0 };
        let turn = now.joint_at_goal(self.chain, goal)(toe.joint).0;
        let (ahead, up) = (turn * toe.ahead, turn * toe.lift_axis.cross(toe.ahead));
        let pitch = libm::atan2f(-ahead.y, up.y).max(0.0);
        // Past upright the foot lies on its instep, and the toes point along it.
        (pitch * pitch / (pitch + 0.03)).min(MOST_TOE_LIFT) * ease(pitch, 1.9, 1.4)
    }

    /// Skins the sole with its end at `goal` and its toes lifted, and returns the lowest height.
    pub fn pose_sole<const N: usize>(
        &self,
        now: Moment<N>,
        goal: (Quat, Vec3),
        toe_lift: f32,
        points: &mut Vec<Vec3A>,
    ) -> f32 {
        self.skin(now, goal, toe_lift, Quat::IDENTITY, points)
    }

    fn skin<const N: usize>(
        &self,
        now: Moment<N>,
        goal: (Quat, Vec3),
        toe_lift: f32,
        shin: Quat,
        points: &mut Vec<Vec3A>,
    ) -> f32 {
        let (tree, at_goal) = (&now.pair.target.rig.tree, now.joint_at_goal(self.chain, goal));
        let end = now.pair.target.rig.chains[self.chain].end();
        let bend = self.toe.filter(|_| toe_lift != 0.0).map(|toe| {
            let (turn, at) = at_goal(toe.joint);
            (toe.joint, at, Quat::from_axis_angle(turn * toe.lift_axis, toe_lift))
        });
        let joint_now = |joint: usize| match (at_goal(joint), bend) {
            ((turn, at), Some((toe, pivot, bend))) if tree.holds(toe, joint) => {
                (bend * turn, pivot + bend * (at - pivot))
            }
            ((turn, at), _) if !tree.holds(end, joint) => (shin * turn, goal.1 + shin * (at - goal.1)),
            (unbent, _) => unbent,
        };
        self.sole.pose(tree, joint_now, points);
        Sole::lowest(points)
    }

    /// The sole's lowest height once the limb is solved, with its base moved by `lift`. Skin at the heel
    /// often follows the shin a little.
    pub fn lowest_when_solved<const N: usize>(
        &self,
        now: Moment<N>,
        goal: (Quat, Vec3),
        toe_lift: f32,
        lift: Vec3,
        points: &mut Vec<Vec3A>,
    ) -> f32 {
        let shin = self.knee.map_or(Quat::IDENTITY, |knee| {
            let joints = knee.joints.map(|joint| now.at(joint) + lift);
            let solved = middle_after_solve(joints, now.joint(knee.joints[0]).0 * knee.axis, goal.1, 0.0);
            swing(joints[2] - joints[1], goal.1 - solved)
        });
        self.skin(now, goal, toe_lift, shin, points)
    }

    /// How far the part of the sole that bears the weight moved between two frames, over ground that
    /// moved by `ground`. Undoing that, frame after frame, is rolling without slipping.
    pub fn slip(&self, before: &[Vec3A], after: &[Vec3A], ground: Vec3) -> Vec3 {
        let steps = || before.iter().zip(after).map(|(a, b)| (0.5 * (a.y + b.y), Vec3::from(b - a) - ground));
        let lowest = steps().map(|(height, _)| height).fold(f32::MAX, f32::min);
        let bearing = || {
            steps().map(|(height, moved)| (1.0 - (height - lowest) / self.patch, moved)).filter(|(load, _)| *load > 0.0)
        };
        let speed = |moved: Vec3| level(moved).length_squared() + 1e-8 * self.patch * self.patch;
        let slowest = bearing().map(|(_, moved)| speed(moved)).fold(f32::MAX, f32::min);
        // A foot that turns goes on pivoting about the point where it already nearly does.
        let weighed = bearing().map(|(load, moved)| (moved, load * load * (slowest / speed(moved)).powi(6)));
        let (moved, total) =
            weighed.fold((Vec3::ZERO, 1e-30), |(sum, total), (moved, weight)| (sum + moved * weight, total + weight));
        moved / total
    }

    pub fn reach<const N: usize>(&self, now: Moment<N>) -> Reach {
        let chain = &now.pair.target.rig.chains[self.chain];
        let longest: f32 = chain.joints.windows(2).map(|bone| now.at(bone[0]).distance(now.at(bone[1]))).sum();
        let base = now.at(chain.start());
        let length = base.distance(now.at(chain.end()));
        let zone = soft_zone(Real([length]), Real([longest]), SOFTNESS).0[0];
        let reach = Reach {
            span: now.goal(self.chain).1 - base,
            comfortable: longest - zone,
            longest: longest.max(1e-9),
            bent: 0.0,
        };
        Reach { bent: reach.bend(length), ..reach }
    }
}
