//! Takes the flutter out of nearly straight knees.
//!
//! A millimetre at the foot bends a straight knee by six degrees. So the bend that planting adds is
//! smoothed, and the difference goes to the pelvis or to a foot in the air, where it cannot be seen.

use glam::Vec3;

use super::baked::{Track, firmness};
use crate::geometry::level;
use crate::signal::smooth;

/// How far a planted foot may come off the floor for a knee's sake, in lengths of its leg.
const GIVE: f32 = 0.0015;

/// The same for the pelvis's own rise and fall.
const MOST_RISE: f32 = 0.02;

fn span(leg: &Track, rise: &[f32], frame: usize) -> Vec3 {
    leg.samples[frame].reach.span + leg.shifts[frame] - leg.samples[frame].carried - Vec3::Y * rise[frame]
}

/// The knee's bend in each frame, with what planting adds smoothed over `radius` frames.
fn calm_bends(leg: &Track, rise: &[f32], radius: usize) -> Vec<f32> {
    let added = |frame: usize| {
        let reach = &leg.samples[frame].reach;
        reach.bend(span(leg, rise, frame).length().min(reach.comfortable)) - reach.bent
    };
    let added = smooth(&(0..rise.len()).map(added).collect::<Vec<_>>(), radius);
    leg.samples
        .iter()
        .zip(added)
        .map(|(sample, added)| (sample.reach.bent + added).max(sample.reach.bend(sample.reach.comfortable)))
        .collect()
}

pub fn steady(legs: &mut [Track], rise: &mut [f32], pelvis_moves: bool, radius: usize) {
    let bends: Vec<Vec<f32>> = legs.iter().map(|leg| calm_bends(leg, rise, radius)).collect();
    let firm: Vec<Vec<f32>> =
        legs.iter().map(|leg| firmness(leg.samples.iter().map(|sample| sample.planted), radius / 2)).collect();
    for frame in 0..if pelvis_moves { rise.len() } else { 0 } {
        // Least squares in the knees' angles, so the straighter leg has the say.
        let (mut pull, mut total) = (0.0, 1.5);
        for (leg, bends) in legs.iter().zip(&bends) {
            let (span, bend) = (span(leg, rise, frame), bends[frame]);
            let (upright, weight) = (-span.normalize_or_zero().y, leg.held[frame].powi(4) / (bend * bend + 0.01));
            pull += weight * upright * (leg.samples[frame].reach.length(bend) - span.length());
            total += weight * upright * upright;
        }
        let most = legs.first().map_or(1.0, |leg| MOST_RISE * leg.samples[frame].reach.longest);
        rise[frame] += most * libm::tanhf(pull / total / most);
    }
    for ((leg, bends), firm) in legs.iter_mut().zip(&bends).zip(firm) {
        for (frame, &bend) in bends.iter().enumerate() {
            let (span, sample) = (span(leg, rise, frame), leg.samples[frame]);
            let (lack, shift) = (sample.reach.length(bend) - span.length(), &mut leg.shifts[frame]);
            let (along, most) =
                (span.normalize_or_zero(), (GIVE + 0.1 * (1.0 - leg.held[frame]).powi(2)) * sample.reach.longest);
            let lowest = if sample.planted { 0.0 } else { (sample.least - shift.y).min(0.0) };
            let lift = (along.y * lack).clamp(lowest, most);
            // What the floor forbids, a foot that is just landing or leaving makes up along it.
            let creep = level(along) * (lack - along.y * lift) / (level(along).length_squared() + 0.02);
            *shift += Vec3::Y * lift
                + creep.clamp_length_max(3.0 * GIVE * sample.reach.longest) * (leg.held[frame] - firm[frame]);
        }
    }
}
