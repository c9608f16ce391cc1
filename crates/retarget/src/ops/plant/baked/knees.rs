//! Takes the flutter out of nearly straight knees.
//!
//! A millimetre at the foot bends a straight knee by six degrees. So the bend that planting adds is
//! smoothed, and the difference goes to the pelvis or to a foot in the air, where it cannot be seen.

use rigcast_math::signal::smooth;
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3, collect_blocks, load_block, vectorised};

use super::{LimbTrack, contact_firmness};

/// How far a planted foot may come off the floor for a knee's sake, in leg lengths.
const MAX_SOLE_LIFT: f32 = 0.0015;

/// The same for the pelvis's own rise and fall.
const MAX_RISE: f32 = 0.02;

/// The knee's bend in each block, with what planting adds smoothed over `radius` frames.
fn smoothed_bends(leg: &LimbTrack, rise: &[f32], radius: usize) -> Vec<SimdFloat<LANES>> {
    let extensions = &leg.samples.extensions;
    let bent: Vec<SimdFloat<LANES>> = extensions.iter().map(|extension| extension.bend(extension.current)).collect();
    let added = collect_blocks(rise.len(), |block| {
        let extension = &extensions[block];
        extension.bend(leg.span(rise, block).length().min(extension.max_unsoftened)) - bent[block]
    });
    let added = smooth(&added, radius);
    let calm = |(block, extension): (usize, &super::LimbExtension<LANES>)| {
        (bent[block] + load_block::<SimdFloat<LANES>>(&added, block)).max(extension.bend(extension.max_unsoftened))
    };
    extensions.iter().enumerate().map(calm).collect()
}

pub fn steady(legs: &mut [LimbTrack], rise: &mut Vec<f32>, pelvis_moves: bool, radius: usize) {
    let bends: Vec<Vec<SimdFloat<LANES>>> = legs.iter().map(|leg| smoothed_bends(leg, rise, radius)).collect();
    if pelvis_moves && let Some(first) = legs.first() {
        *rise = collect_blocks(rise.len(), |block| {
            vectorised!(LANES, {
                // Least squares in the knees' angles, so the straighter leg is weighted more.
                let (mut pull, mut total) = (SimdFloat::ZERO, SimdFloat::from(1.5));
                for (leg, bends) in legs.iter().zip(&bends) {
                    let (span, bend, held): (_, _, SimdFloat<LANES>) =
                        (leg.span(rise, block), bends[block], load_block(&leg.held, block));
                    let (upright, weight) =
                        (-span.normalize_or_zero().y, held * held * held * held / (bend * bend + 0.01));
                    pull = pull + weight * upright * (leg.samples.extensions[block].length(bend) - span.length());
                    total = total + weight * upright * upright;
                }
                let max = first.samples.extensions[block].longest * MAX_RISE;
                max * (pull / total / max).tanh() + load_block::<SimdFloat<LANES>>(rise, block)
            })
        });
    }
    for (leg, bends) in legs.iter_mut().zip(&bends) {
        let (samples, firm) = (&leg.samples, contact_firmness(&leg.samples.planted, radius / 2));
        let room =
            |frame: usize| if samples.planted[frame] { 0.0 } else { samples.min_rise[frame] - leg.shifts[frame].y };
        let room: Vec<f32> = (0..rise.len()).map(room).collect();
        leg.shifts = collect_blocks(rise.len(), |block| {
            vectorised!(LANES, {
                let (span, extension, held): (_, _, SimdFloat<LANES>) =
                    (leg.span(rise, block), &samples.extensions[block], load_block(&leg.held, block));
                let (lack, along) = (extension.length(bends[block]) - span.length(), span.normalize_or_zero());
                let max = ((held - 1.0) * (held - 1.0) * 0.1 + MAX_SOLE_LIFT) * extension.longest;
                let lift = (along.y * lack).clamp(load_block::<SimdFloat<LANES>>(&room, block).min(0.0), max);
                // What the floor forbids, a foot that is just landing or leaving makes up along it.
                let creep =
                    along.horizontal() * ((lack - along.y * lift) / (along.x * along.x + along.z * along.z + 0.02));
                let creep = creep.clamp_length_max(extension.longest * (3.0 * MAX_SOLE_LIFT))
                    * (held - load_block::<SimdFloat<LANES>>(&firm, block));
                load_block::<SimdVec3<LANES>>(&leg.shifts, block) + SimdVec3 { y: lift, ..creep }
            })
        });
    }
}
