//! Takes capture's wobble out of a planted foot: a nearly flat sole lies flat, and only a real pivot turns it.

use glam::{Quat, Vec3};

use super::{Timing, firmness};
use crate::analysis::Footing;
use crate::bake::Ahead;
use crate::lanes::{Real, Turn, Vector, WIDE, by_blocks, pack, vectorised};
use crate::ops::plant::limb::Limb;
use crate::signal::{bridge, ease, smooth, spans};

/// The most that a foot is turned back against its creep, in radians.
const MOST_YAW: f32 = 0.3;

/// The corrections of a foot's `turns`, as scaled axes. Both run over the clip's own frames.
pub fn steady(limb: &Limb, footing: &Footing, turns: &[Quat], ahead: &Ahead, timing: &Timing) -> Vec<Vec3> {
    let (laps, fps, captured) = (ahead.analysis.laps(), ahead.analysis.fps(), ahead.pair.source.floor.is_none());
    let (planted, turns) = (laps.unroll(&footing.planted), laps.unroll(turns));
    let spins = by_blocks(turns.len() - 1, |block| {
        vectorised!(WIDE, {
            let (from, to): (Turn<WIDE>, Turn<WIDE>) = (pack(&turns, block), pack(&turns[1..], block));
            (to * from.inverse()).to_scaled_axis().y
        })
    });
    let (steady_spins, mut yaws) = (smooth(&spins, ahead.analysis.frames_in(0.07)), vec![0.0; turns.len()]);
    for span in spans(&planted) {
        for frame in span.start..span.end - 1 {
            let creep = ease((steady_spins[frame] * fps).abs().to_degrees(), 50.0, 20.0);
            yaws[frame + 1] = yaws[frame] - spins[frame] * creep;
        }
        let mean = yaws[span.clone()].iter().sum::<f32>() / span.len() as f32;
        yaws[span].iter_mut().for_each(|yaw| *yaw -= mean);
    }
    let corrections = by_blocks(turns.len(), |block| {
        vectorised!(WIDE, {
            let yaw = (pack::<Real<WIDE>>(&yaws, block) / MOST_YAW).tanh() * MOST_YAW;
            if captured {
                let up = pack::<Turn<WIDE>>(&turns, block).rotate(limb.up);
                let tilt = Turn::between(up, Vec3::Y.into()).to_scaled_axis();
                let flatten = tilt * tilt.length().ease(16_f32.to_radians(), 3_f32.to_radians());
                (Turn::about(Vec3::Y.into(), yaw) * Turn::from_scaled_axis(flatten)).to_scaled_axis()
            } else {
                Vector { y: yaw, ..Vector::ZERO }
            }
        })
    });
    let known: Vec<Option<Vec3>> =
        planted.iter().zip(corrections).map(|(planted, turn)| planted.then_some(turn)).collect();
    let turns = bridge(&known, 0.5 * timing.ease, 0.0);
    // Where a heel starts to lift, the flattening lets go gently.
    let (gentle, firm) = (smooth(&turns, timing.reach), firmness(&planted, timing.reach));
    let blended: Vec<Vec3> =
        turns.iter().zip(gentle).zip(firm).map(|((turn, gentle), firm)| gentle.lerp(*turn, firm)).collect();
    laps.roll_up(&blended)
}
