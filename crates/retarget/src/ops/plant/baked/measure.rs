//! Measures a limb's sole against the floor, block by block.

use glam::Vec3;
use rigcast_math::signal::{CyclicPadding, smoothstep};
use rigcast_math::simd::{LANES, Packed, SimdFloat, SimdQuat, SimdVec3, load_block, unpack_blocks, vectorised};
use rigcast_rig::{Chain, JointId, Part};

use super::{LimbTrack, Samples};
use crate::analysis::ContactTrack;
use crate::frame::{BlockView, Goal};
use crate::ik::TwoBoneTriangle;
use crate::op::ClipContext;
use crate::ops::plant::body::MAX_SINK;
use crate::ops::plant::limb::{LimbExtension, PlantedLimb};
use crate::posed_sole::PosedSole;

/// How far a hand is lifted out of the floor when the source's is nowhere near it, in lengths of its
/// arm. Any further, and a long arm would fold up into another gesture.
const MAX_HAND_LIFT: f32 = 0.04;
/// Leg lengths of clearance under which a source's limb counts as on the floor.
const ON_FLOOR: f32 = 0.02;
/// Leg lengths over which it is clear of it.
const OFF_FLOOR: f32 = 0.09;

/// What was measured in one block. [`Samples`] says what the rest is.
#[derive(Clone, Copy)]
struct BlockSample {
    toe_lift: SimdFloat<LANES>,
    /// The sole's height above the floor.
    lowest: SimdFloat<LANES>,
    min_rise: SimdFloat<LANES>,
    preferred_rise: SimdFloat<LANES>,
    carried: SimdVec3<LANES>,
    slip: SimdVec3<LANES>,
    extension: LimbExtension<LANES>,
}

/// Its lists run over the clip's own frames.
pub struct SoleSampler<'a> {
    pub limb: &'a PlantedLimb,
    contact_track: &'a ContactTrack,
    /// The corrections of its rotation, as scaled axes.
    pub rotations: Vec<Vec3>,
    /// How near the floor the source's limb is, 0 to 1.
    near: Vec<f32>,
    /// 1 where it is planted on its sole, -1 where it is held in the air, and otherwise 0.
    contact: Vec<f32>,
    /// The joint that levelling the hips moves it with.
    base: JointId,
    ground_step: Vec3,
    block_samples: Vec<BlockSample>,
    /// The sole in this block and in the one before, where that was skinned; and the goal in the one before.
    soles: [PosedSole<LANES>; 2],
    was_skinned: bool,
    last_goal: SimdVec3<LANES>,
}

impl<'a> SoleSampler<'a> {
    pub fn new(
        limb: &'a PlantedLimb,
        contact_track: &'a ContactTrack,
        rotations: Vec<Vec3>,
        context: &ClipContext,
    ) -> Self {
        let (pair, analysis, rig) = (context.pair, context.analysis, &context.pair.target.rig);
        let near = |(clearance, &planted): (&f32, &bool)| {
            if planted { 1.0 } else { smoothstep(clearance / pair.source.leg_length, OFF_FLOOR, ON_FLOOR) }
        };
        let near: Vec<f32> = contact_track.clearance.iter().zip(&contact_track.planted).map(near).collect();
        let contact = |(&planted, &level): (&bool, &f32)| {
            f32::from(planted) * if limb.foot_points.is_none() && level > 0.0 { -1.0 } else { 1.0 }
        };
        let base = if limb.foot_points.is_some() { Some(&rig.chains[limb.chain]) } else { rig.part(Part::Spine) };
        Self {
            limb,
            contact_track,
            rotations,
            near: analysis.padding().smooth(&near, analysis.frames_in(0.07)),
            contact: contact_track.planted.iter().zip(&contact_track.support_height).map(contact).collect(),
            base: base.map_or(rig.pelvis, Chain::start),
            ground_step: analysis.ground_velocity * pair.size_ratio / analysis.fps(),
            block_samples: Vec::with_capacity(analysis.motion.blocks.len()),
            soles: Default::default(),
            was_skinned: false,
            last_goal: SimdVec3::ZERO,
        }
    }

    #[inline(always)]
    fn turned_goal(&self, block: usize, view: BlockView<LANES>) -> Goal<LANES> {
        let (goal, rotation): (_, SimdVec3<LANES>) = (view.goal(self.limb.chain), load_block(&self.rotations, block));
        if rotation.is_zero() {
            goal
        } else {
            Goal { rotation: SimdQuat::from_scaled_axis(rotation) * goal.rotation, ..goal }
        }
    }

    /// Blocks come in order.
    pub fn measure(&mut self, block: usize, view: BlockView<LANES>, levelling: SimdQuat<LANES>) {
        let (limb, pair, is_leg) = (self.limb, view.pair, self.limb.foot_points.is_some());
        let sample = vectorised!(LANES, {
            let (goal, extension) = (self.turned_goal(block, view), limb.extension(view));
            let (near, contact): (SimdFloat<LANES>, SimdFloat<LANES>) =
                (load_block(&self.near, block), load_block(&self.contact, block));
            let (height, [sole, before]) = (goal.position.y - pair.target_floor, &mut self.soles);
            let touches = if is_leg { SimdFloat::ONE } else { contact.max(limb.may_touch(pair, height)) };
            let (mut lowest, mut toe_lift) = (height - limb.size, SimdFloat::ZERO);
            let mut slip =
                goal.position - goal.position.previous_frames(std::mem::replace(&mut self.last_goal, goal.position));
            if touches.any_positive() {
                let placed;
                (placed, toe_lift) = limb.pose_at_goal(view, &goal, near);
                lowest = touches.if_positive(sole.pose(&limb.sole, &placed) - pair.target_floor, lowest);
                if contact.any_positive() {
                    if !self.was_skinned {
                        before.pose(&limb.sole, &placed);
                    }
                    let then = contact.previous_frames(load_block(&self.contact, block.saturating_sub(1)));
                    let rolled = sole.slip(&limb.sole, before, self.ground_step.into(), limb.contact_patch);
                    slip = SimdVec3::select_positive(contact.min(then), rolled, slip);
                }
                std::mem::swap(sole, before);
            }
            self.was_skinned = touches.any_positive();

            let clearance: SimdFloat<LANES> = load_block(&self.contact_track.clearance, block);
            let mut min_rise = (clearance + MAX_SINK * pair.source.leg_length).min(0.0) * pair.size_ratio - lowest;
            let mut spare = clearance.clamp(0.0, 0.3 * pair.source.leg_length) * (0.3 * pair.size_ratio);
            if !is_leg {
                let max = (near + MAX_HAND_LIFT) * extension.longest;
                (min_rise, spare) = (min_rise.if_positive(max * (min_rise / max).tanh(), min_rise), SimdFloat::ZERO);
            }
            let [left, right] = pair.target.hips;
            let from_hips = view.position(self.base) - (view.position(left) + view.position(right)) * 0.5;
            let carried = levelling.rotate(from_hips) - from_hips;
            BlockSample { toe_lift, lowest, min_rise, preferred_rise: min_rise + spare, carried, slip, extension }
        });
        self.block_samples.push(sample);
    }

    fn padded<P: Packed>(&self, padding: CyclicPadding, part: impl Fn(&BlockSample) -> P) -> Vec<P::Scalar> {
        let own = unpack_blocks(self.near.len(), self.block_samples.iter().map(part));
        if padding.is_looped() { padding.pad(&own) } else { own }
    }

    pub fn samples(&self, context: &ClipContext) -> Samples {
        let (padding, ratio) = (context.analysis.padding(), context.pair.size_ratio);
        let (levels, lowest) =
            (padding.pad(&self.contact_track.support_height), self.padded(padding, |sample| sample.lowest));
        let mut slip = self.padded(padding, |sample| sample.slip);
        let mut extensions: Vec<LimbExtension<LANES>> =
            self.block_samples.iter().map(|sample| sample.extension).collect();
        if padding.is_looped() {
            // Each cycle after the first opens with the step into the clip's last frame.
            let (last, own) =
                (self.near.len() - 1, |frame: usize| self.block_samples[frame / LANES].slip.lane(frame % LANES));
            slip.iter_mut().step_by(last).for_each(|slip| *slip = own(last));
            let span = self.padded(padding, |sample| sample.extension.span);
            let current = self.padded(padding, |sample| sample.extension.current);
            let max_unsoftened = self.padded(padding, |sample| sample.extension.max_unsoftened);
            let longest = self.padded(padding, |sample| sample.extension.longest);
            let extension = |block: usize| LimbExtension {
                span: load_block(&span, block),
                current: load_block(&current, block),
                max_unsoftened: load_block(&max_unsoftened, block),
                longest: load_block(&longest, block),
            };
            extensions = (0..span.len().div_ceil(LANES)).map(extension).collect();
        }
        Samples {
            planted: padding.pad(&self.contact_track.planted),
            in_air: padding.pad(&self.contact).into_iter().map(|contact| contact < 0.0).collect(),
            rise_to_support: levels.iter().zip(lowest).map(|(level, lowest)| level * ratio - lowest).collect(),
            min_rise: self.padded(padding, |sample| sample.min_rise),
            preferred_rise: self.padded(padding, |sample| sample.preferred_rise),
            carried: self.padded(padding, |sample| sample.carried),
            slip,
            extensions,
        }
    }

    pub fn toe_lifts(&self) -> impl Iterator<Item = f32> + '_ {
        self.block_samples.iter().flat_map(|sample| sample.toe_lift.0)
    }

    /// How far the sole sinks once the limb is solved, with its end moved by `shift` and its base by `lift`.
    fn sinking(&mut self, block: usize, view: BlockView<LANES>, shift: &[Vec3], lift: &[Vec3]) -> SimdFloat<LANES> {
        let Some(knee) = self.limb.knee else { return SimdFloat::ZERO };
        vectorised!(LANES, {
            let (shift, lift): (SimdVec3<LANES>, SimdVec3<LANES>) = (load_block(shift, block), load_block(lift, block));
            let (goal, [base, middle, end]) = (self.turned_goal(block, view), knee.joints);
            let hinge = view.state.pose.rotation[base].rotate(knee.axis);
            let moved = goal.position + shift - lift;
            let solved = TwoBoneTriangle::new([view.position(base), view.position(middle), view.position(end)], hinge)
                .middle(moved, SimdFloat::ZERO);
            let (mut placed, _) = self.limb.pose_at_goal(view, &goal, load_block(&self.near, block));
            placed.rotation_above =
                SimdQuat::from_rotation_arc(view.position(end) - view.position(middle), moved - solved);
            self.block_samples[block].lowest + view.pair.target_floor - self.soles[0].pose(&self.limb.sole, &placed)
        })
    }
}

/// Corrects each foot's height for the skin at its heel that follows the shin, now that the shin's rotation is known.
pub fn allow_for_shins(feet: &mut [LimbTrack], rise: &[f32], context: &ClipContext) {
    let (padding, mut moves) = (context.analysis.padding(), Vec::new());
    for foot in feet.iter_mut().filter(|foot| foot.sampler.limb.knee.is_some()) {
        let lifts: Vec<Vec3> = foot.samples.carried.iter().zip(rise).map(|(by, rise)| by + Vec3::Y * rise).collect();
        moves.push((padding.unpad(&foot.shifts), padding.unpad(&lifts), foot, Vec::new()));
    }
    if moves.is_empty() {
        return;
    }
    context.for_each_block(|block, view| {
        for (shifts, lifts, foot, errors) in &mut moves {
            errors.push(foot.sampler.sinking(block, view, shifts, lifts));
        }
    });
    for (_, _, foot, errors) in moves {
        let errors = padding.pad(&unpack_blocks(context.frames(), errors));
        for ((shift, min_rise), error) in foot.shifts.iter_mut().zip(&mut foot.samples.min_rise).zip(errors) {
            (shift.y, *min_rise) = (shift.y + error, *min_rise + error);
        }
    }
}
