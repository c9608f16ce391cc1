//! Planting with the whole clip in view: measure each limb, then decide the pelvis's path and the limbs'.
//!
//! Lists run over the clip's unrolled laps, unless they say otherwise.

mod knees;
mod measure;
mod paths;
mod pelvis;
mod turns;

use glam::Vec3;

use super::body::{levelling, seat};
use super::limb::{Limb, Reach};
use super::{Bound, HELD, PER_LIMB, SHIFT, TOE, TURN};
use crate::analysis::Footing;
use crate::bake::{Ahead, Controls};
use crate::lanes::{Turn, Vector, WIDE, pack, unpack};
use crate::ops::Op;
use crate::signal::{bridge, ease, smooth};
use measure::Gauge;

/// The times that shape the corrections, in frames.
struct Timing {
    ease: f32,
    /// How long a correction coasts on after a contact.
    coast: f32,
    body: usize,
    reach: usize,
    clearance: usize,
}

/// A limb with its turn corrected, but not yet moved.
struct Samples {
    planted: Vec<bool>,
    /// Held in the air, on something that the scene does not show.
    aloft: Vec<bool>,
    /// The rise that puts its lowest point on what it is planted on.
    to_support: Vec<f32>,
    /// The least rise that keeps it out of the floor.
    least: Vec<f32>,
    /// The rise that gives it some of the source's clearance too.
    wished: Vec<f32>,
    /// How far levelling the hips moves its base.
    carried: Vec<Vec3>,
    /// How far its contact has moved over the ground since the frame before.
    slip: Vec<Vec3>,
    /// By block.
    reaches: Vec<Reach<WIDE>>,
}

/// One limb through the clip.
struct Track<'a> {
    gauge: Gauge<'a>,
    samples: Samples,
    holds: Vec<Option<Vec3>>,
    /// How firmly it is planted, eased.
    held: Vec<f32>,
    shifts: Vec<Vec3>,
}

impl Track<'_> {
    fn is_leg(&self) -> bool {
        self.gauge.limb.tread.is_some()
    }

    /// From its base to its goal in one block, once both have moved.
    #[inline(always)]
    fn span(&self, rise: &[f32], block: usize) -> Vector<WIDE> {
        let body = pack::<Vector<WIDE>>(&self.samples.carried, block) + Vector { y: pack(rise, block), ..Vector::ZERO };
        self.samples.reaches[block].span + pack::<Vector<WIDE>>(&self.shifts, block) - body
    }
}

/// Zero up to the ends of each contact, and rising to one within `radius` frames of them.
fn firmness(planted: &[bool], radius: usize) -> Vec<f32> {
    let planted: Vec<f32> = planted.iter().map(|&planted| planted.into()).collect();
    smooth(&planted, radius).into_iter().map(|share| ease(share, 0.55, 1.0)).collect()
}

pub fn prepare(plant: &Bound, ahead: &Ahead) -> Controls {
    let (analysis, laps, fps) = (ahead.analysis, ahead.analysis.laps(), ahead.analysis.fps());
    let (frames, leg) = (ahead.frames(), ahead.pair.target.leg);
    let timing = Timing {
        ease: plant.settings.ease * fps,
        coast: 0.22 * fps,
        body: analysis.frames_in(0.2),
        reach: analysis.frames_in(0.14),
        clearance: analysis.frames_in(0.04).max(1),
    };
    let footing = |limb: &Limb| analysis.footings.iter().find(|footing| footing.chain == limb.source_chain);
    let limbs: Vec<(usize, &Limb, &Footing)> = plant
        .limbs
        .iter()
        .enumerate()
        .filter_map(|(index, limb)| Some((index * PER_LIMB, limb, footing(limb)?)))
        .collect();
    let legs = limbs.iter().take_while(|(_, limb, _)| limb.tread.is_some()).count();

    let (mut controls, mut seats, mut feet) =
        (ahead.controls(plant.control_count()), Vec::new(), vec![Vec::new(); legs]);
    ahead.each_block(|_, now| {
        seats.push(seat(now));
        feet.iter_mut().zip(&limbs).for_each(|(turns, (_, limb, _))| turns.push(now.goal(limb.chain).turn));
    });
    let mut feet = feet.into_iter().map(|turns| unpack(frames, turns));
    let gauge = |&(_, limb, footing)| {
        let steady = |turns: Vec<_>| turns::steady(limb, footing, &turns, ahead, &timing);
        Gauge::new(limb, footing, feet.next().map_or_else(|| vec![Vec3::ZERO; frames], steady), ahead)
    };
    let mut gauges: Vec<Gauge> = limbs.iter().map(gauge).collect();
    ahead.each_block(|block, now| {
        let levelling = if plant.settings.pelvis { levelling(now) } else { Vector::ZERO };
        controls.set_block(block, plant.control_count() - 4, &[levelling.x, levelling.y, levelling.z]);
        let levelling = Turn::from_scaled_axis(levelling);
        gauges.iter_mut().for_each(|gauge| gauge.measure(block, now, levelling));
    });
    let mut tracks = Vec::new();
    for gauge in gauges {
        let samples = gauge.samples(ahead);
        let holds = paths::holds(&samples, plant.settings.max_hold * leg, &timing);
        let held = bridge(&holds.iter().map(|hold| hold.map(|_| 1.0)).collect::<Vec<_>>(), 0.5 * timing.ease, 0.0);
        tracks.push(Track { gauge, samples, holds, held, shifts: Vec::new() });
    }

    let mut rise = laps.unroll(&vec![0.0; frames]);
    if plant.settings.pelvis {
        rise = pelvis::rise(&tracks, &seats, ahead, &timing);
    }
    let (feet, hands) = tracks.split_at_mut(legs);
    for foot in &mut *feet {
        foot.shifts = paths::shifts(foot, &rise, &timing);
        paths::round_off(foot, analysis.frames_in(0.1), leg);
    }
    measure::allow_for_shins(feet, &rise, ahead);
    knees::steady(feet, &mut rise, plant.settings.pelvis, timing.reach);
    hands.iter_mut().for_each(|hand| hand.shifts = paths::shifts(hand, &rise, &timing));

    for (track, (slot, ..)) in tracks.into_iter().zip(limbs) {
        controls.set(slot + SHIFT, laps.roll_up(&track.shifts));
        controls.set(slot + TOE, track.gauge.toe_lifts().map(|lift| [lift]));
        controls.set(slot + TURN, track.gauge.turns);
        controls.set(slot + HELD, laps.roll_up(&track.held).into_iter().map(|held| [held.clamp(0.0, 1.0)]));
    }
    controls.set(plant.control_count() - 1, laps.roll_up(&rise).into_iter().map(|rise| [rise]));
    controls
}
