//! What planting measures on one leg or arm in a frame, baked or live.

use glam::Vec3;

use crate::analysis::Tread;
use crate::frame::{AtGoal, Goal, View};
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::pair::Pair;
use crate::solvers::{Hinged, SOFTNESS, soft_zone};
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
#[derive(Clone, Copy)]
pub struct Reach<const N: usize> {
    /// From its base to its goal.
    pub span: Vector<N>,
    /// From its base to its end, in the pose so far.
    pub now: Real<N>,
    /// The length up to which the solver follows a goal closely.
    pub comfortable: Real<N>,
    pub longest: Real<N>,
}

impl<const N: usize> Reach<N> {
    /// The angle at the knee for a length, were both bones alike.
    #[inline(always)]
    pub fn bend(&self, length: Real<N>) -> Real<N> {
        (length / self.longest).acos() * 2.0
    }

    #[inline(always)]
    pub fn length(&self, bend: Real<N>) -> Real<N> {
        self.longest * (bend * 0.5).sin_cos().1
    }

    /// How far the base must come down for the limb to reach a goal that has moved by `shift`. A limb
    /// that does not point down gains nothing by it.
    #[inline(always)]
    pub fn drop(&self, shift: Vector<N>) -> Real<N> {
        let (span, square) = (self.span + shift, self.comfortable * self.comfortable);
        let height = (square - span.x * span.x - span.z * span.z).max(square * 0.25).sqrt();
        (-span.y - height).clamp(0.0, self.comfortable * 0.3) * (-span.unit().y).ease(0.3, 0.6)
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

    /// The limb with its end at `goal`, and the angle by which its toes are lifted there: `share` of the one that
    /// brings toes that point into the floor level.
    pub fn placed<'a, const N: usize>(
        &self,
        now: View<'a, N>,
        goal: &Goal<N>,
        share: Real<N>,
    ) -> (AtGoal<'a, N>, Real<N>) {
        vectorised!(N, {
            let (mut placed, mut lift) = (now.at_goal(self.chain, goal), Real::ZERO);
            if let Some(toe) = self.toe
                && share.any_positive()
            {
                let turn = placed.joint(toe.joint).0;
                let (ahead, up) = (turn.rotate(toe.ahead), turn.rotate(toe.lift_axis.cross(toe.ahead)));
                let pitch = (-ahead.y).atan2(up.y).max(0.0);
                // Past upright the foot lies on its instep, and the toes point along it.
                lift = (pitch * pitch / (pitch + 0.03)).min(MOST_TOE_LIFT) * pitch.ease(1.9, 1.4) * share;
                if lift.any_positive() {
                    placed.bend = Some((toe.joint, Turn::about(turn.rotate(toe.lift_axis), lift)));
                }
            }
            (placed, lift)
        })
    }

    /// Above zero if any point of the sole may be as low as the floor, with the end at that height above it.
    #[inline(always)]
    pub fn may_touch<const N: usize>(&self, pair: &Pair, height: Real<N>) -> Real<N> {
        -height + (self.size + 0.3 * pair.target.leg)
    }

    pub fn reach<const N: usize>(&self, now: View<N>) -> Reach<N> {
        let chain = &now.pair.target.rig.chains[self.chain];
        vectorised!(N, {
            let (base, mut longest) = (now.at(chain.start()), Real::ZERO);
            for bone in chain.joints.windows(2) {
                longest = longest + (now.at(bone[1]) - now.at(bone[0])).length();
            }
            let length = (now.at(chain.end()) - base).length();
            Reach {
                span: now.goal(self.chain).at - base,
                now: length,
                comfortable: longest - soft_zone(length, longest, SOFTNESS),
                longest: longest.max(1e-9),
            }
        })
    }
}
