//! Planting with the whole clip in view: measure each limb, then decide the pelvis's path and the limbs'.
//!
//! Lists run over the clip with its cyclic padding, unless they say otherwise.

mod ends;
mod knees;
mod level;
mod measure;
mod paths;
mod pelvis;
mod rotations;

use glam::Vec3;
use rigcast_math::signal::{fill_gaps, smooth, smoothstep};
use rigcast_math::simd::{LANES, SimdQuat, SimdVec3, load_block, unpack_blocks};

use super::body::levelling;
use super::limb::{LimbExtension, PlantedLimb};
use super::{CHANNELS_PER_LIMB, HOLD_WEIGHT, PlantOp, ROTATION, TOE_LIFT, TRANSLATION};
use crate::analysis::ContactTrack;
use crate::op::{ClipContext, Controls, Op};
use crate::posed_sole::PosedSole;
use level::{levelled, onto_ground};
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

/// A correction is led to what the first or last pose alone gives over this long.
const END_SECONDS: f32 = 0.3;

/// How firmly the whole-body solve holds a foot that is on the floor, but not planted.
const SKIMMING_HOLD: f32 = 0.5;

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
    /// How much, from 0 to 1, the source's skin is on the floor, be it planted or not.
    skims: Vec<f32>,
    /// The move over the floor that its pose alone would give it.
    stance: Vec<Vec3>,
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
    /// How much it stays on the floor, planted or not.
    skims: Vec<f32>,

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

    let limbs: Vec<(usize, &PlantedLimb, &ContactTrack)> = plant
        .limbs
        .iter()
        .enumerate()
        .filter_map(|(index, limb)| Some((index * CHANNELS_PER_LIMB, limb, context.contact_track(limb.chain)?)))
        .collect();
    let legs = limbs.iter().take_while(|(_, limb, _)| limb.foot_points.is_some()).count();

    let (mut controls, mut feet) = (context.empty_controls(plant.control_channels()), vec![Vec::new(); legs]);
    let (mut tilts, mut sole, mut ends) = (Vec::new(), PosedSole::default(), [Vec::new(), Vec::new()]);
    // The drift of raw capture is noise at its ends too, and no other clip is made to meet it. Nor does one pose tell of
    // ground that is not the floor.
    let mut end_footings =
        limbs.iter().flat_map(|(.., track)| track.footings.first().into_iter().chain(track.footings.last()));
    let is_authored = context.pair.source.floor.is_some() && end_footings.all(|footing| footing.rise == 0.0);
    context.for_each_block(|block, view| {
        tilts.push(if plant.settings.pelvis { levelling(plant, view, &mut sole) } else { SimdVec3::ZERO });
        for (rotations, (_, limb, track)) in feet.iter_mut().zip(&limbs) {
            rotations.push(levelled(&track.footings, block, view, |view| view.goal(limb.chain).rotation));
        }
        for (end, frame) in
            ends.iter_mut().zip([0, frames - 1]).filter(|(_, frame)| is_authored && frame / LANES == block)
        {
            *end = ends::from_pose(plant, view, frame % LANES);
        }
    });
    let mut tilts = unpack_blocks(frames, tilts);
    if plant.pitches {
        tilts = padding.smooth(&tilts, timing.body);
    }
    let mut feet = feet.into_iter().map(|rotations| unpack_blocks(frames, rotations));
    let sampler = |&(_, limb, contact_track)| {
        let steady = |rotations: Vec<_>| rotations::steady(limb, contact_track, &rotations, context, &timing);
        SoleSampler::new(limb, contact_track, feet.next().map_or_else(|| vec![Vec3::ZERO; frames], steady), context)
    };
    let mut samplers: Vec<SoleSampler> = limbs.iter().map(sampler).collect();
    context.for_each_block(|block, view| {
        let tilt = SimdQuat::from_scaled_axis(load_block(&tilts, block));
        samplers.iter_mut().for_each(|sampler| sampler.measure(block, view, tilt));
    });
    controls.set(plant.control_channels() - super::PELVIS_CHANNELS, tilts);

    let mut tracks = Vec::new();
    let mut samples: Vec<Samples> = samplers.iter().map(|sampler| sampler.samples(context)).collect();
    if context.pair.source.is_skinned() {
        paths::fit_treadmill(&mut samples, legs, analysis.ground_velocity);
    }
    for ((sampler, samples), (first_channel, ..)) in samplers.into_iter().zip(samples).zip(&limbs) {
        // Every cycle of a padded loop starts on an end.
        let anchor = |frame: usize| {
            let end = &ends[usize::from(frame > 0 && !padding.is_looped())];
            (is_authored && frame.is_multiple_of((frames - 1).max(1)))
                .then(|| Vec3::from_slice(&end[first_channel + TRANSLATION..]))
        };
        let planted_offsets = paths::planted_offsets(&samples, anchor, sampler.limb.max_hold, &timing);
        let on_floor = |(planted, in_air): (&bool, &bool)| (*planted && !in_air).then_some(1.0);
        let held = fill_gaps(
            &samples.planted.iter().zip(&samples.in_air).map(on_floor).collect::<Vec<_>>(),
            0.5 * timing.ease,
            0.0,
        );
        let skims = paths::lasting(&samples.skims, timing.clearance);
        tracks.push(LimbTrack { sampler, samples, planted_offsets, held, skims, shifts: Vec::new() });
    }
    let mut rise = padding.pad(&vec![0.0; frames]);
    if plant.settings.pelvis {
        rise = pelvis::rise(&tracks[..legs], rise.len(), &timing);
    }

    let (feet, hands) = tracks.split_at_mut(legs);
    for foot in &mut *feet {
        foot.shifts = paths::shifts(foot, &rise, &timing);
        paths::round_corners(foot, analysis.frames_in(CORNER_SECONDS), leg);
    }
    measure::allow_for_shins(feet, &rise, context);
    knees::steady(feet, &mut rise, plant.settings.pelvis, timing.reach);
    hands.iter_mut().for_each(|hand| hand.shifts = paths::shifts(hand, &rise, &timing));

    let mut least_rises = Vec::new();
    for (track, (first_channel, _, ContactTrack { footings, .. })) in tracks.into_iter().zip(&limbs) {
        let least = track.shifts.iter().zip(&track.samples.min_rise).map(|(shift, min_rise)| shift.y.min(*min_rise));
        least_rises.push((first_channel + TRANSLATION + 1, padding.unpad(&least.collect::<Vec<_>>())));

        controls.set(first_channel + TRANSLATION, onto_ground(padding.unpad(&track.shifts), footings));
        controls.set(first_channel + TOE_LIFT, track.sampler.toe_lifts().map(|lift| [lift]));
        controls.set(first_channel + ROTATION, onto_ground(track.sampler.rotations, footings));
        let held: Vec<f32> =
            track.held.iter().zip(track.skims).map(|(held, skims)| held.max(SKIMMING_HOLD * skims)).collect();
        controls.set(first_channel + HOLD_WEIGHT, padding.unpad(&held).into_iter().map(|held| [held.clamp(0.0, 1.0)]));
    }
    controls.set(plant.control_channels() - 1, padding.unpad(&rise).into_iter().map(|rise| [rise]));
    if is_authored {
        let fade = analysis.frames_in(END_SECONDS);
        ends::lead_to(&mut controls, &ends, frames - 1, |channel| {
            // A move of a foot is made while it is in the air, as far as there is time.
            let moved = limbs.iter().find(|(first, ..)| (first + TRANSLATION..first + ROTATION).contains(&channel));
            let Some((_, _, ContactTrack { planted, .. })) = moved else { return [fade; 2] };
            let in_air =
                [planted.iter().position(|planted| *planted), planted.iter().rev().position(|planted| *planted)];
            in_air.map(|frames| frames.filter(|frames| *frames > 0).map_or(fade, |frames| frames.clamp(fade / 3, fade)))
        });
        // That must not lead a foot into the floor.
        for (channel, least) in least_rises {
            for frame in context.frame_ids().take(frames - 1).skip(1) {
                let rise = &mut controls.frame_mut(frame)[channel];
                *rise = rise.max(least[frame.index()]);
            }
        }
    }
    controls
}
