//! What planting measures on one leg or arm in a frame, baked or live.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{Chain, ChainId, JointId, Part, Sole};

use super::stance::Stance;
use super::{MAX_SINK, ON_FLOOR, PlantSettings};

use crate::analysis::FootPoints;
use crate::frame::{BlockView, Goal, LimbAtGoal};
use crate::limb_ik::{Hinge, SOFTNESS, soft_zone};
use crate::pair::RigPair;
use crate::posed_sole::PosedSole;
use crate::whole_body::gap_ratio;

/// Radians that toes bend up at most.
const MAX_TOE_LIFT: f32 = 1.0;
/// Leg lengths above a sole's lowest point within which other points bear weight with it.
const CONTACT_PATCH: f32 = 0.006;
/// The most that the body sinks for one limb, as a fraction of its length.
const MAX_DROP: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct Toe {
    pub joint: JointId,
    /// As at rest: where the toes point, and the axis that lifts them.
    facing: Vec3,
    pub lift_axis: Vec3,
}

pub struct PlantedLimb {
    pub chain: ChainId,
    pub source_chain: ChainId,
    /// The source's foot; a hand has none.
    pub foot_points: Option<FootPoints>,
    /// The source's skinned sole, where it has one. Its slides and hovers are then an animator's, and are kept.
    pub source_sole: Option<Sole>,
    /// Turns the depth to which that sole sinks into one for the target's.
    sink_ratio: f32,
    stance: Option<Stance>,
    /// In metres, the farthest that it is held from where FK has it.
    pub max_hold: f32,
    /// The joint that a tilt of the pelvis moves it with.
    pub carrier: JointId,
    pub toe: Option<Toe>,
    /// Where some of the sole follows the bones above it.
    pub knee: Option<Hinge>,
    /// As at rest, the direction that points up when the foot is flat.
    pub up: Vec3,
    /// Points this near the lowest bear weight with it.
    pub contact_patch: f32,
    pub sole: Sole,
}

/// How far a limb is extended before planting. Lengths are in metres.
#[derive(Clone, Copy)]
pub struct LimbExtension<const N: usize> {
    /// From its base to its goal.
    pub span: SimdVec3<N>,
    /// From its base to its end, in the pose so far.
    pub current: SimdFloat<N>,
    /// The length up to which the solver follows a goal closely.
    pub max_unsoftened: SimdFloat<N>,
    pub longest: SimdFloat<N>,
}

impl<const N: usize> LimbExtension<N> {
    /// The angle at the knee for a length, were both bones alike.
    #[inline(always)]
    pub fn bend(&self, length: SimdFloat<N>) -> SimdFloat<N> {
        (length / self.longest).acos() * 2.0
    }

    #[inline(always)]
    pub fn length(&self, bend: SimdFloat<N>) -> SimdFloat<N> {
        self.longest * (bend * 0.5).sin_cos().1
    }

    /// How far the base must come down for the limb to reach a goal that has moved by `shift`. A limb
    /// that does not point down gains nothing by it.
    #[inline(always)]
    pub fn needed_drop(&self, shift: SimdVec3<N>) -> SimdFloat<N> {
        let (span, square) = (self.span + shift, self.max_unsoftened * self.max_unsoftened);
        let height = (square - span.x * span.x - span.z * span.z).max(square * 0.25).sqrt();
        (-span.y - height).clamp(0.0, self.max_unsoftened * MAX_DROP)
            * (-span.normalize_or_zero().y).smoothstep_between(0.3, 0.6)
    }
}

impl PlantedLimb {
    pub fn new(pair: &RigPair, chain: ChainId, source_chain: ChainId, settings: &PlantSettings) -> Option<Self> {
        let (target, rig) = (&pair.target, &pair.target.rig);
        let is_leg = target.legs.contains(&chain);
        let source_skin =
            pair.source.limb_skin(source_chain).filter(|_| is_leg == pair.source.legs.contains(&source_chain))?;
        let undo = |joint: JointId| target.t_pose.rotation[joint].inverse();
        let sole = target.limb_skin(chain)?.sole.clone();
        let above_end = |(joint, weight): (JointId, f32)| {
            weight > 0.01 && !rig.tree.is_ancestor_or_self(rig.chains[chain].end(), joint)
        };
        let has_authored_toes =
            source_skin.measured && pair.source.rig.toe(&pair.source.rig.chains[source_chain]).is_some();
        let toe = rig.toe(&rig.chains[chain]).filter(|_| settings.toes && !has_authored_toes);
        // Skin that follows the source's shin creeps over the floor under a foot that is still. Another body need not.
        let source_sole = || {
            let (tree, end) = (&pair.source.rig.tree, pair.source.rig.chains[source_chain].end());
            let mut points = source_skin.sole.points.clone();
            let weights = points.iter_mut().flat_map(|point| &mut point.weights).filter(|_| !pair.is_same_skeleton);
            weights.filter(|(joint, _)| !tree.is_ancestor_or_self(end, *joint)).for_each(|(joint, _)| *joint = end);
            Sole::from(points)
        };
        let carrier = if is_leg { Some(&rig.chains[chain]) } else { rig.part(Part::Spine) };
        Some(Self {
            chain,
            source_chain,
            foot_points: is_leg.then(|| FootPoints::new(&pair.source, source_chain)),
            source_sole: source_skin.measured.then(source_sole),
            sink_ratio: gap_ratio(pair),
            stance: Stance::new(pair, chain, source_chain).filter(|_| is_leg && pair.source.floor.is_some()),
            max_hold: settings.max_hold * target.leg_length,
            carrier: carrier.map_or(rig.pelvis, Chain::start),
            toe: toe.map(|joint| Toe { joint, facing: undo(joint) * Vec3::Z, lift_axis: undo(joint) * Vec3::NEG_X }),
            up: undo(rig.chains[chain].end()) * Vec3::Y,
            knee: Hinge::of(target, &rig.chains[chain])
                .filter(|_| is_leg && sole.points.iter().flat_map(|point| point.weights).any(above_end)),
            contact_patch: CONTACT_PATCH * target.leg_length,
            sole,
        })
    }

    /// The limb with its end at `goal`, and the angle by which its toes are lifted there: `fraction` of the one that
    /// brings toes that point into the floor level.
    pub fn pose_at_goal<'a, const N: usize>(
        &self,
        view: BlockView<'a, N>,
        goal: &Goal<N>,
        fraction: SimdFloat<N>,
    ) -> (LimbAtGoal<'a, N>, SimdFloat<N>) {
        vectorised!(N, {
            let (mut placed, mut lift) = (view.at_goal(self.chain, goal), SimdFloat::ZERO);
            if let Some(toe) = self.toe
                && fraction.any_positive()
            {
                let rotation = placed.joint(toe.joint).0;
                let (facing, up) = (rotation.rotate(toe.facing), rotation.rotate(toe.lift_axis.cross(toe.facing)));
                let pitch = (-facing.y).atan2(up.y).max(0.0);
                // Past upright the foot lies on its instep, and the toes point along it.
                lift =
                    (pitch * pitch / (pitch + 0.03)).min(MAX_TOE_LIFT) * pitch.smoothstep_between(1.9, 1.4) * fraction;
                if lift.any_positive() {
                    placed.bend = Some((toe.joint, SimdQuat::from_axis_angle(rotation.rotate(toe.lift_axis), lift)));
                }
            }
            (placed, lift)
        })
    }

    /// The height of the source's limb above its floor. If it has a skinned sole, that is left posed in `sole`.
    pub fn source_clearance<const N: usize>(&self, view: BlockView<N>, sole: &mut PosedSole<N>) -> SimdFloat<N> {
        let (source, joints) = (&view.pair.source, view.source.joints());
        let end = source.rig.chains[self.source_chain].end();
        let height = |point: Vec3| (joints.position[end] + joints.rotation[end].rotate(point)).y;
        let lowest = match (&self.source_sole, self.foot_points) {
            (Some(own), _) => sole.pose(own, &LimbAtGoal::unmoved(joints, &source.rig.tree, end)),
            (None, Some(FootPoints { points: [heel, ball], .. })) => height(heel).min(height(ball)),
            (None, None) => height(source.limb_skin(self.source_chain).map_or(Vec3::ZERO, |skin| skin.palm)),
        };
        lowest - view.pair.source_floor
    }

    /// From 0 in the air to 1 on the floor.
    #[inline(always)]
    pub fn nearness<const N: usize>(&self, pair: &RigPair, clearance: SimdFloat<N>) -> SimdFloat<N> {
        (clearance / pair.source.leg_length).smoothstep_between(ON_FLOOR[0], ON_FLOOR[1])
    }

    /// The lowest that the sole may be, for a clearance of the source's. It is never above the floor.
    #[inline(always)]
    pub fn least_height<const N: usize>(&self, pair: &RigPair, clearance: SimdFloat<N>) -> SimdFloat<N> {
        let swum = (clearance + MAX_SINK * pair.source.leg_length).min(0.0) * pair.size_ratio;
        self.source_sole.as_ref().map_or(swum, |_| clearance.min(0.0) * self.sink_ratio)
    }

    /// The height that answers to a clearance of the source's, for a sole that is at `lowest`. It is let sink as the
    /// source's does, and never made to.
    #[inline(always)]
    pub fn matching_height<const N: usize>(
        &self,
        pair: &RigPair,
        clearance: SimdFloat<N>,
        lowest: SimdFloat<N>,
    ) -> SimdFloat<N> {
        let meant = if self.source_sole.is_some() {
            SimdFloat::ONE
        } else {
            (clearance / pair.source.leg_length).smoothstep_between(0.015, 0.045)
        };
        clearance.max(0.0) * meant * pair.size_ratio + lowest.clamp(self.least_height(pair, clearance), 0.0)
    }

    #[inline(always)]
    pub fn stance_offset<const N: usize>(&self, view: BlockView<N>, clearance: SimdFloat<N>) -> SimdVec3<N> {
        self.stance.as_ref().map_or(SimdVec3::ZERO, |stance| {
            stance.offset(view.source, clearance / view.pair.source.leg_length).clamp_length_max(self.max_hold)
        })
    }

    /// How far a tilt of the pelvis moves its base.
    #[inline(always)]
    pub fn carried<const N: usize>(&self, view: BlockView<N>, tilt: SimdQuat<N>) -> SimdVec3<N> {
        let [left, right] = view.pair.target.hips;
        let from_hips = view.position(self.carrier) - (view.position(left) + view.position(right)) * 0.5;
        tilt.rotate(from_hips) - from_hips
    }

    pub fn extension<const N: usize>(&self, view: BlockView<N>) -> LimbExtension<N> {
        let chain = &view.pair.target.rig.chains[self.chain];
        vectorised!(N, {
            let (base, mut longest) = (view.position(chain.start()), SimdFloat::ZERO);
            for bone in chain.joints.windows(2) {
                longest = longest + (view.position(bone[1]) - view.position(bone[0])).length();
            }
            let length = (view.position(chain.end()) - base).length();
            LimbExtension {
                span: view.goal(self.chain).position - base,
                current: length,
                max_unsoftened: longest - soft_zone(length, longest, SOFTNESS),
                longest: longest.max(1e-9),
            }
        })
    }
}
