//! Takes the flutter out of nearly straight knees.
//!
//! A millimetre at the foot bends a straight knee by six degrees. So the bend that planting adds is
//! smoothed, and the difference goes to the pelvis or to a foot in the air, where it cannot be seen.

use glam::Vec3;

use super::baked::Track;
use crate::signal::smooth;

/// How far a planted foot may come off the floor for a knee's sake, in lengths of its leg.
const GIVE: f32 = 0.002;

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
    leg.samples.iter().zip(added).map(|(sample, added)| (sample.reach.bent + added).max(sample.reach.bend(sample.reach.comfortable))).collect()
}

pub fn steady(legs: &mut [Track], rise: &mut [f32], pelvis_moves: bool, radius: usize) {
    let bends: Vec<Vec<f32>> = legs.iter().map(|leg| calm_bends(leg, rise, radius)).collect();
    for frame in 0..if pelvis_moves { rise.len() } else { 0 } {
        // Least squares in the knees' angles, so the straighter leg has the say.
        let (mut pull, mut total) = (0.0, 1.5);
        for (leg, bends) in legs.iter().zip(&bends) {
            let (span, bend) = (span(leg, rise, frame), bends[frame]);
            let (upright, weight) = (-span.normalize_or_zero().y, leg.held[frame].powi(4) / (bend * bend + 0.01));
            pull += weight * upright * (leg.samples[frame].reach.length(bend) - span.length());
            total += weight * upright * upright;
        }
        rise[frame] += pull / total;
    }
    for (leg, bends) in legs.iter_mut().zip(&bends) {
        for (frame, &bend) in bends.iter().enumerate() {
            let (span, sample) = (span(leg, rise, frame), leg.samples[frame]);
            let change = span.normalize_or_zero() * (sample.reach.length(bend) - span.length());
            let shift = &mut leg.shifts[frame];
            if sample.planted {
                shift.y += change.y.clamp(0.0, GIVE * sample.reach.longest);
            } else {
                let lowest = sample.least.min(shift.y);
                *shift += change * (1.0 - leg.held[frame].powi(4)).max(0.5);
                shift.y = shift.y.max(lowest);
            }
        }
    }
}
