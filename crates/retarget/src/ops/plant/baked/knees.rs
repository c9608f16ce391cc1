//! Takes the flutter out of nearly straight knees.
//!
//! A millimetre at the foot bends a straight knee by six degrees. So the bend that planting adds is
//! smoothed, and the difference goes to the pelvis or to a foot in the air, where it cannot be seen.

use super::{Track, firmness};
use crate::lanes::{Real, Vector, WIDE, by_blocks, pack, vectorised};
use crate::signal::smooth;

/// How far a planted foot may come off the floor for a knee's sake, in lengths of its leg.
const GIVE: f32 = 0.0015;

/// The same for the pelvis's own rise and fall.
const MOST_RISE: f32 = 0.02;

/// The knee's bend in each block, with what planting adds smoothed over `radius` frames.
fn calm_bends(leg: &Track, rise: &[f32], radius: usize) -> Vec<Real<WIDE>> {
    let reaches = &leg.samples.reaches;
    let bent: Vec<Real<WIDE>> = reaches.iter().map(|reach| reach.bend(reach.now)).collect();
    let added = by_blocks(rise.len(), |block| {
        let reach = &reaches[block];
        reach.bend(leg.span(rise, block).length().min(reach.comfortable)) - bent[block]
    });
    let added = smooth(&added, radius);
    let calm = |(block, reach): (usize, &super::Reach<WIDE>)| {
        (bent[block] + pack::<Real<WIDE>>(&added, block)).max(reach.bend(reach.comfortable))
    };
    reaches.iter().enumerate().map(calm).collect()
}

pub fn steady(legs: &mut [Track], rise: &mut Vec<f32>, pelvis_moves: bool, radius: usize) {
    let bends: Vec<Vec<Real<WIDE>>> = legs.iter().map(|leg| calm_bends(leg, rise, radius)).collect();
    if pelvis_moves && let Some(first) = legs.first() {
        *rise = by_blocks(rise.len(), |block| {
            vectorised!(WIDE, {
                // Least squares in the knees' angles, so the straighter leg has the say.
                let (mut pull, mut total) = (Real::ZERO, Real::from(1.5));
                for (leg, bends) in legs.iter().zip(&bends) {
                    let (span, bend, held): (_, _, Real<WIDE>) =
                        (leg.span(rise, block), bends[block], pack(&leg.held, block));
                    let (upright, weight) = (-span.unit().y, held * held * held * held / (bend * bend + 0.01));
                    pull = pull + weight * upright * (leg.samples.reaches[block].length(bend) - span.length());
                    total = total + weight * upright * upright;
                }
                let most = first.samples.reaches[block].longest * MOST_RISE;
                most * (pull / total / most).tanh() + pack::<Real<WIDE>>(rise, block)
            })
        });
    }
    for (leg, bends) in legs.iter_mut().zip(&bends) {
        let (samples, firm) = (&leg.samples, firmness(&leg.samples.planted, radius / 2));
        let room = |frame: usize| if samples.planted[frame] { 0.0 } else { samples.least[frame] - leg.shifts[frame].y };
        let room: Vec<f32> = (0..rise.len()).map(room).collect();
        leg.shifts = by_blocks(rise.len(), |block| {
            vectorised!(WIDE, {
                let (span, reach, held): (_, _, Real<WIDE>) =
                    (leg.span(rise, block), &samples.reaches[block], pack(&leg.held, block));
                let (lack, along) = (reach.length(bends[block]) - span.length(), span.unit());
                let most = ((held - 1.0) * (held - 1.0) * 0.1 + GIVE) * reach.longest;
                let lift = (along.y * lack).clamp(pack::<Real<WIDE>>(&room, block).min(0.0), most);
                // What the floor forbids, a foot that is just landing or leaving makes up along it.
                let creep = along.level() * ((lack - along.y * lift) / (along.x * along.x + along.z * along.z + 0.02));
                let creep = creep.capped(reach.longest * (3.0 * GIVE)) * (held - pack::<Real<WIDE>>(&firm, block));
                pack::<Vector<WIDE>>(&leg.shifts, block) + Vector { y: lift, ..creep }
            })
        });
    }
}
