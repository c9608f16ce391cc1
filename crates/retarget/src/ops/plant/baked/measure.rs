//! Measures a limb's sole against the floor, block by block.

use glam::Vec3;
use rigcast_math::signal::{CyclicPadding, smoothstep};
use rigcast_math::simd::{LANES, Packed, SimdFloat, SimdQuat, SimdVec3, load_block, unpack_blocks, vectorised};

use super::level::levelled;
use super::{LimbTrack, Samples};
use crate::analysis::ContactTrack;
use crate::frame::{BlockView, Goal};
use crate::limb_ik::TwoBoneTriangle;
use crate::op::ClipContext;

use crate::ops::plant::ON_FLOOR;
use crate::ops::plant::limb::{LimbExtension, PlantedLimb};
use crate::posed_sole::PosedSole;

/// Leg lengths of clearance between which a sole that an animator let sink comes to roll on the floor, and not to swing
/// through it.
const SUNK: [f32; 2] = [-0.09, -0.03];

/// Leg lengths from the floor between which the skin of the source's foot comes to lie or slide on it.
const SKIMMING: [f32; 2] = [0.06, 0.02];

/// What was measured in one block. [`Samples`] says what the rest is.
#[derive(Clone, Copy)]
struct BlockSample {
    toe_lift: SimdFloat<LANES>,
    /// The sole's height above the floor.
    lowest: SimdFloat<LANES>,
    /// The height that it has while it is planted.
    support: SimdFloat<LANES>,
    skims: SimdFloat<LANES>,

    stance: SimdVec3<LANES>,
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

    ground_step: Vec3,
    block_samples: Vec<BlockSample>,
    /// The sole in this block and in the one before, where that was skinned; and the same of the source.
    soles: [PosedSole<LANES>; 2],
    source_soles: [PosedSole<LANES>; 2],
    was_skinned: bool,
    /// In the block before: the goal, less the source's end to scale where that is followed.
    last_lead: SimdVec3<LANES>,
}

impl<'a> SoleSampler<'a> {
    pub fn new(
        limb: &'a PlantedLimb,
        contact_track: &'a ContactTrack,
        rotations: Vec<Vec3>,
        context: &ClipContext,
    ) -> Self {
        let (pair, analysis) = (context.pair, context.analysis);
        let near = |(clearance, &planted): (&f32, &bool)| {
            if planted { 1.0 } else { smoothstep(clearance / pair.source.leg_length, ON_FLOOR[0], ON_FLOOR[1]) }
        };
        let near: Vec<f32> = contact_track.clearance.iter().zip(&contact_track.planted).map(near).collect();
        let contact = |(&planted, &level): (&bool, &f32)| {
            f32::from(planted) * if limb.foot_points.is_none() && level > 0.0 { -1.0 } else { 1.0 }
        };
        Self {
            limb,
            contact_track,
            rotations,
            near: analysis.padding().smooth(&near, analysis.frames_in(0.07)),
            contact: contact_track.planted.iter().zip(&contact_track.support_height).map(contact).collect(),

            ground_step: analysis.ground_velocity * pair.size_ratio / analysis.fps(),
            block_samples: Vec::with_capacity(analysis.motion.blocks.len()),
            soles: Default::default(),
            source_soles: Default::default(),
            was_skinned: false,
            last_lead: SimdVec3::ZERO,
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
        let (limb, footings) = (self.limb, &self.contact_track.footings);
        let body = vectorised!(LANES, (limb.extension(view), limb.carried(view, levelling)));
        levelled(footings, block, view, |view| self.measure_sole(block, view, body));
    }

    fn measure_sole(
        &mut self,
        block: usize,
        view: BlockView<LANES>,
        (extension, carried): (LimbExtension<LANES>, SimdVec3<LANES>),
    ) {
        let (limb, pair, is_leg) = (self.limb, view.pair, self.limb.foot_points.is_some());
        let sample = vectorised!(LANES, {
            let goal = self.turned_goal(block, view);
            let (near, contact): (SimdFloat<LANES>, SimdFloat<LANES>) =
                (load_block(&self.near, block), load_block(&self.contact, block));
            let ([sole, before], [source_sole, source_before]) = (&mut self.soles, &mut self.source_soles);
            let source_end = view.source.position[pair.source.rig.chains[limb.source_chain].end()];
            let lead =
                if limb.source_sole.is_some() { goal.position - source_end * pair.size_ratio } else { goal.position };
            let mut slip = lead - lead.previous_frames(std::mem::replace(&mut self.last_lead, lead));
            let mut clearance: SimdFloat<LANES> = load_block(&self.contact_track.clearance, block);
            let mut support =
                load_block::<SimdFloat<LANES>>(&self.contact_track.support_height, block) * pair.size_ratio;
            let (mut lowest, mut toe_lift, is_skinned) =
                (SimdFloat::ZERO, SimdFloat::ZERO, is_leg || contact.any_positive());
            if is_skinned {
                let placed;
                (placed, toe_lift) = limb.pose_at_goal(view, &goal, near);
                lowest = sole.pose(&limb.sole, &placed) - pair.target_floor;
                if limb.source_sole.is_some() {
                    clearance = limb.source_clearance(view, source_sole);
                    support = limb.matching_height(pair, clearance, lowest);
                }
                if contact.any_positive() {
                    if !self.was_skinned {
                        before.pose(&limb.sole, &placed);
                        limb.source_clearance(view, source_before);
                    }
                    let then = contact.previous_frames(load_block(&self.contact, block.saturating_sub(1)));
                    let mut rolled = sole.slip(&limb.sole, before, self.ground_step.into(), limb.contact_patch);
                    if let Some(own) = &limb.source_sole {
                        let (ground, patch) =
                            (self.ground_step / pair.size_ratio, limb.contact_patch / pair.size_ratio);
                        rolled = rolled - source_sole.slip(own, source_before, ground.into(), patch) * pair.size_ratio;
                        rolled = slip
                            .lerp(rolled, (clearance / pair.source.leg_length).smoothstep_between(SUNK[0], SUNK[1]));
                    }
                    slip = SimdVec3::select_positive(contact.min(then), rolled, slip);
                }
                std::mem::swap(sole, before);
                std::mem::swap(source_sole, source_before);
            }
            self.was_skinned = is_skinned;

            // The whole-body solve keeps a hand out of the floor.
            let min_rise = if is_leg { limb.least_height(pair, clearance) - lowest } else { (-1e6).into() };
            let preferred_rise =
                min_rise + clearance.clamp(0.0, 0.3 * pair.source.leg_length) * (0.3 * pair.size_ratio);
            let stance = limb.stance_offset(view, clearance);
            let skims = if is_leg && limb.source_sole.is_some() {
                (clearance.abs() / pair.source.leg_length).smoothstep_between(SKIMMING[0], SKIMMING[1])
            } else {
                SimdFloat::ZERO
            };
            BlockSample { toe_lift, lowest, support, skims, stance, min_rise, preferred_rise, carried, slip, extension }
        });
        self.block_samples.push(sample);
    }

    fn padded<P: Packed>(&self, padding: CyclicPadding, part: impl Fn(&BlockSample) -> P) -> Vec<P::Scalar> {
        let own = unpack_blocks(self.near.len(), self.block_samples.iter().map(part));
        if padding.is_looped() { padding.pad(&own) } else { own }
    }

    pub fn samples(&self, context: &ClipContext) -> Samples {
        let padding = context.analysis.padding();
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
            rise_to_support: self.padded(padding, |sample| sample.support - sample.lowest),
            skims: self.padded(padding, |sample| sample.skims),
            stance: self.padded(padding, |sample| sample.stance),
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
            let triangle =
                TwoBoneTriangle::new([view.position(base), view.position(middle), view.position(end)], hinge);
            let shin = |ankle: SimdVec3<LANES>| ankle - triangle.middle(ankle, SimdFloat::ZERO);
            let (mut placed, _) = self.limb.pose_at_goal(view, &goal, load_block(&self.near, block));
            placed.rotation_above = SimdQuat::from_rotation_arc(shin(view.position(end)), shin(moved));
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
            let footings = &foot.sampler.contact_track.footings;
            errors.push(levelled(footings, block, view, |view| foot.sampler.sinking(block, view, shifts, lifts)));
        }
    });
    for (_, _, foot, errors) in moves {
        let errors = padding.pad(&unpack_blocks(context.frames(), errors));
        for ((shift, min_rise), error) in foot.shifts.iter_mut().zip(&mut foot.samples.min_rise).zip(errors) {
            (shift.y, *min_rise) = (shift.y + error, *min_rise + error);
        }
    }
}
