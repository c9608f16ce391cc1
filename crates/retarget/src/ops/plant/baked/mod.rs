//! Planting with the whole clip in view: measure each limb, then decide the pelvis's path and the limbs'.
//!
//! Lists run over the clip with its cyclic padding, unless they say otherwise.

mod knees;
mod measure;
mod paths;
mod pelvis;
mod rotations;

use glam::Vec3;
use rigcast_math::signal::{fill_gaps, smooth, smoothstep};
use rigcast_math::simd::{LANES, SimdQuat, SimdVec3, load_block, unpack_blocks};

use super::body::{levelling, trunk_support};
use super::limb::{LimbExtension, PlantedLimb};
use super::{CHANNELS_PER_LIMB, HOLD_WEIGHT, PlantOp, ROTATION, TOE_LIFT, TRANSLATION};
use crate::analysis::ContactTrack;
use crate::op::{ClipContext, Controls, Op};
use measure::SoleSampler;

/// A correction keeps its velocity for this long after a contact, so that a foot leaves the floor with no kink.
const COAST_SECONDS: f32 = 0.22;
/// The pelvis's rise is smoothed over this long: about a third of a step.
const BODY_SECONDS: f32 = 0.2;
/// The pelvis starts to sink this long before a leg would overstretch.
const REACH_SECONDS: f32 = 0.14;
/// A swinging foot's lift out of the floor is smoothed over this long.
const CLEARANCE_SECONDS: f32 = 0.04;
/// Corners in a foot's path are rounded over this long.
const CORNER_SECONDS: f32 = 0.1;

/// The times that shape the corrections, in frames.
struct Timing {
    ease: f32,
    /// How long a correction coasts on after a contact.
    coast: f32,
    body: usize,
    reach: usize,
    clearance: usize,
}

/// A limb whose rotation is corrected, but which is not yet moved. Rises are in metres.
struct Samples {
    planted: Vec<bool>,
    /// Held in the air, on something that the scene does not show.
    in_air: Vec<bool>,
    /// The rise that puts its lowest point on what it is planted on.
    rise_to_support: Vec<f32>,
    /// The least rise that keeps it out of the floor.
    min_rise: Vec<f32>,
    /// The rise that gives it some of the source's clearance too.
    preferred_rise: Vec<f32>,
    /// How far levelling the hips moves its base.
    carried: Vec<Vec3>,
    /// How far its contact has moved over the ground since the frame before.
    slip: Vec<Vec3>,
    /// By block.
    extensions: Vec<LimbExtension<LANES>>,
}

/// One limb through the clip.
struct LimbTrack<'a> {
    sampler: SoleSampler<'a>,
    samples: Samples,
    /// In each planted frame, the translation that keeps its contact still.
    planted_offsets: Vec<Option<Vec3>>,
    /// How firmly it is planted, eased.
    held: Vec<f32>,
    /// The translation of its goal in every frame.
    shifts: Vec<Vec3>,
}

impl LimbTrack<'_> {
    fn is_leg(&self) -> bool {
        self.sampler.limb.foot_points.is_some()
    }

    /// From its base to its goal in one block, once both have moved.
    #[inline(always)]
    fn span(&self, rise: &[f32], block: usize) -> SimdVec3<LANES> {
        let body = load_block::<SimdVec3<LANES>>(&self.samples.carried, block)
            + SimdVec3 { y: load_block(rise, block), ..SimdVec3::ZERO };
        self.samples.extensions[block].span + load_block::<SimdVec3<LANES>>(&self.shifts, block) - body
    }
}

/// Zero up to the ends of each contact, and rising to one within `radius` frames of them.
fn contact_firmness(planted: &[bool], radius: usize) -> Vec<f32> {
    let planted: Vec<f32> = planted.iter().map(|&planted| planted.into()).collect();
    smooth(&planted, radius).into_iter().map(|fraction| smoothstep(fraction, 0.55, 1.0)).collect()
}

pub fn prepare(plant: &PlantOp, context: &ClipContext) -> Controls {
    let (analysis, padding, fps) = (context.analysis, context.analysis.padding(), context.analysis.fps());
    let (frames, leg) = (context.frames(), context.pair.target.leg_length);
    let timing = Timing {
        ease: plant.settings.ease * fps,
        coast: COAST_SECONDS * fps,
        body: analysis.frames_in(BODY_SECONDS),
        reach: analysis.frames_in(REACH_SECONDS),
        clearance: analysis.frames_in(CLEARANCE_SECONDS).max(1),
    };
    let contact_track = |limb: &PlantedLimb| {
        analysis.contact_tracks.iter().find(|contact_track| contact_track.chain == limb.source_chain)
    };
    let limbs: Vec<(usize, &PlantedLimb, &ContactTrack)> = plant
        .limbs
        .iter()
        .enumerate()
        .filter_map(|(index, limb)| Some((index * CHANNELS_PER_LIMB, limb, contact_track(limb)?)))
        .collect();
    let legs = limbs.iter().take_while(|(_, limb, _)| limb.foot_points.is_some()).count();

    let (mut controls, mut trunk_supports, mut feet) =
        (context.empty_controls(plant.control_channels()), Vec::new(), vec![Vec::new(); legs]);
    context.for_each_block(|_, view| {
        trunk_supports.push(trunk_support(view));
        feet.iter_mut()
            .zip(&limbs)
            .for_each(|(rotations, (_, limb, _))| rotations.push(view.goal(limb.chain).rotation));
    });
    let mut feet = feet.into_iter().map(|rotations| unpack_blocks(frames, rotations));
    let sampler = |&(_, limb, contact_track)| {
        let steady = |rotations: Vec<_>| rotations::steady(limb, contact_track, &rotations, context, &timing);
        SoleSampler::new(limb, contact_track, feet.next().map_or_else(|| vec![Vec3::ZERO; frames], steady), context)
    };
    let mut samplers: Vec<SoleSampler> = limbs.iter().map(sampler).collect();
    context.for_each_block(|block, view| {
        let levelling = if plant.settings.pelvis { levelling(view) } else { SimdVec3::ZERO };
        controls.set_block(
            block,
            plant.control_channels() - super::PELVIS_CHANNELS,
            &[levelling.x, levelling.y, levelling.z],
        );
        let levelling = SimdQuat::from_scaled_axis(levelling);
        samplers.iter_mut().for_each(|sampler| sampler.measure(block, view, levelling));
    });
    let mut tracks = Vec::new();
    for sampler in samplers {
        let samples = sampler.samples(context);
        let planted_offsets = paths::planted_offsets(&samples, plant.settings.max_hold * leg, &timing);
        let held = fill_gaps(
            &planted_offsets.iter().map(|hold| hold.map(|_| 1.0)).collect::<Vec<_>>(),
            0.5 * timing.ease,
            0.0,
        );
        tracks.push(LimbTrack { sampler, samples, planted_offsets, held, shifts: Vec::new() });
    }

    let mut rise = padding.pad(&vec![0.0; frames]);
    if plant.settings.pelvis {
        rise = pelvis::rise(&tracks, &trunk_supports, context, &timing);
    }
    let (feet, hands) = tracks.split_at_mut(legs);
    for foot in &mut *feet {
        foot.shifts = paths::shifts(foot, &rise, &timing);
        paths::round_corners(foot, analysis.frames_in(CORNER_SECONDS), leg);
    }
    measure::allow_for_shins(feet, &rise, context);
    knees::steady(feet, &mut rise, plant.settings.pelvis, timing.reach);
    hands.iter_mut().for_each(|hand| hand.shifts = paths::shifts(hand, &rise, &timing));

    for (track, (first_channel, ..)) in tracks.into_iter().zip(limbs) {
        controls.set(first_channel + TRANSLATION, padding.unpad(&track.shifts));
        controls.set(first_channel + TOE_LIFT, track.sampler.toe_lifts().map(|lift| [lift]));
        controls.set(first_channel + ROTATION, track.sampler.rotations);
        controls.set(
            first_channel + HOLD_WEIGHT,
            padding.unpad(&track.held).into_iter().map(|held| [held.clamp(0.0, 1.0)]),
        );
    }
    controls.set(plant.control_channels() - 1, padding.unpad(&rise).into_iter().map(|rise| [rise]));
    controls
}
