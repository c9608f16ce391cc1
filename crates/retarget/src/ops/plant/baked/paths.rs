//! How far a limb's end is moved in each frame, on and between its contacts.

use glam::Vec3;

use super::{Samples, Timing, Track, firmness};
use crate::geometry::{centroid, level};
use crate::signal::{bridge, envelope, smooth, spans};

/// How far a foot's path may stray from a smooth one and be left as it is, in legs.
const MILD_CORNER: f32 = 0.007;

/// While planted, the shift that keeps the contact still and on its support, as near FK as can be.
pub fn holds(samples: &Samples, most: f32, timing: &Timing) -> Vec<Option<Vec3>> {
    let mut holds = vec![None; samples.planted.len()];
    for span in spans(&samples.planted) {
        let mut path = vec![Vec3::ZERO; span.len()];
        (1..span.len()).for_each(|step| path[step] = path[step - 1] - samples.slip[span.start + step]);
        let middle = centroid(path.iter().copied());
        path.iter_mut().for_each(|shift| *shift -= middle);
        let mut excess: Vec<Vec3> =
            path.iter().map(|&shift| level(shift) - level(shift).clamp_length_max(most)).collect();
        if excess.iter().any(|excess| *excess != Vec3::ZERO) {
            excess = smooth(&excess, timing.body);
        }
        for ((frame, shift), excess) in span.zip(path).zip(excess) {
            let shift = shift - excess;
            holds[frame] = Some(if samples.aloft[frame] { shift } else { shift.with_y(samples.to_support[frame]) });
        }
    }
    holds
}

/// A limb's shift in every frame: held while planted, carried with the body between, and clear of the floor.
pub fn shifts(track: &Track, rise: &[f32], timing: &Timing) -> Vec<Vec3> {
    let Samples { planted, least, wished, carried, .. } = &track.samples;
    let body = |frame: usize| carried[frame] + Vec3::Y * rise[frame];
    let from_body: Vec<Option<Vec3>> =
        track.holds.iter().enumerate().map(|(frame, hold)| Some((*hold)? - body(frame))).collect();
    let mut shifts = bridge(&from_body, timing.ease, timing.coast);
    shifts.iter_mut().enumerate().for_each(|(frame, shift)| *shift += body(frame));

    let lack = |(frame, shift): (usize, &Vec3)| {
        let wanted = least[frame] + (wished[frame] - least[frame]) * (1.0 - track.held[frame]);
        if planted[frame] { 0.0 } else { (wanted - shift.y).max(0.0) }
    };
    let needed: Vec<f32> = shifts.iter().enumerate().map(lack).collect();
    if needed.iter().all(|needed| *needed == 0.0) {
        return shifts;
    }
    let mut lifts = needed.clone();
    if track.is_leg() {
        for _ in 0..4 {
            lifts = smooth(&lifts, timing.clearance);
            for ((lift, needed), &planted) in lifts.iter_mut().zip(&needed).zip(planted) {
                *lift = if planted { 0.0 } else { lift.max(*needed) };
            }
        }
    } else {
        lifts = envelope(&needed, timing.body)
            .into_iter()
            .zip(&track.held)
            .map(|(lift, held)| lift * (1.0 - held))
            .collect();
    }
    shifts.iter_mut().zip(lifts).for_each(|(shift, lift)| shift.y += lift);
    shifts
}

/// Rounds off the sharp corners that a long foot's path has where it lands and leaves. A mild corner, and
/// the middle of a contact, stay exact.
pub fn round_off(foot: &mut Track, radius: usize, leg: f32) {
    let Samples { planted, least, .. } = &foot.samples;
    let firm = firmness(planted, radius * 2 / 3);
    for _ in 0..2 {
        for (frame, rounded) in smooth(&foot.shifts, radius).into_iter().enumerate() {
            let shift = &mut foot.shifts[frame];
            let lowest = if planted[frame] { shift.y } else { least[frame].min(shift.y) };
            let change = rounded.with_y(rounded.y.max(lowest)) - *shift;
            *shift += (change - change.clamp_length_max(MILD_CORNER * leg)) * (1.0 - firm[frame]);
        }
    }
}
