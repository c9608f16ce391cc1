//! Takes capture's wobble out of a planted foot: a nearly flat sole lies flat, and only a real pivot turns it.

use glam::{Quat, Vec3};
use rigcast_math::signal::{fill_gaps, smooth, smoothstep, true_runs};
use rigcast_math::simd::{LANES, SimdFloat, SimdQuat, SimdVec3, collect_blocks, load_block, vectorised};

use super::{Timing, contact_firmness};
use crate::analysis::ContactTrack;
use crate::op::ClipContext;
use crate::ops::plant::limb::PlantedLimb;

/// The most that a foot is turned back against its creep, in radians.
const MAX_YAW: f32 = 0.3;
/// Degrees per second under which a planted foot's yaw is all creep, and is taken out.
const CREEP_SPEED: f32 = 20.0;
/// Degrees per second over which it is a real pivot, and is kept.
const PIVOT_SPEED: f32 = 50.0;
/// A captured sole that is tilted by less than this is laid flat.
const FLAT_TILT: f32 = 3_f32.to_radians();
/// One that is tilted by more is rolling off its heel or toe, and is left so.
const RAISED_TILT: f32 = 16_f32.to_radians();

/// The corrections of a foot's `rotations`, as scaled axes. Both run over the clip's own frames.
pub fn steady(
    limb: &PlantedLimb,
    contact_track: &ContactTrack,
    rotations: &[Quat],
    context: &ClipContext,
    timing: &Timing,
) -> Vec<Vec3> {
    if limb.source_sole.is_some() {
        return vec![Vec3::ZERO; rotations.len()];
    }
    let (padding, fps, captured) =
        (context.analysis.padding(), context.analysis.fps(), context.pair.source.floor.is_none());
    let (planted, rotations) = (padding.pad(&contact_track.planted), padding.pad(rotations));
    let spins = collect_blocks(rotations.len() - 1, |block| {
        vectorised!(LANES, {
            let (from, to): (SimdQuat<LANES>, SimdQuat<LANES>) =
                (load_block(&rotations, block), load_block(&rotations[1..], block));
            (to * from.inverse()).to_scaled_axis().y
        })
    });
    let (steady_spins, mut yaws) = (smooth(&spins, context.analysis.frames_in(0.07)), vec![0.0; rotations.len()]);
    for span in true_runs(&planted) {
        for frame in span.start..span.end - 1 {
            let creep = smoothstep((steady_spins[frame] * fps).abs().to_degrees(), PIVOT_SPEED, CREEP_SPEED);
            yaws[frame + 1] = yaws[frame] - spins[frame] * creep;
        }
        let mean = yaws[span.clone()].iter().sum::<f32>() / span.len() as f32;
        yaws[span].iter_mut().for_each(|yaw| *yaw -= mean);
    }
    let corrections = collect_blocks(rotations.len(), |block| {
        vectorised!(LANES, {
            let yaw = (load_block::<SimdFloat<LANES>>(&yaws, block) / MAX_YAW).tanh() * MAX_YAW;
            if captured {
                let up = load_block::<SimdQuat<LANES>>(&rotations, block).rotate(limb.up);
                let tilt = SimdQuat::from_rotation_arc(up, Vec3::Y.into()).to_scaled_axis();
                let flatten = tilt * tilt.length().smoothstep_between(RAISED_TILT, FLAT_TILT);
                (SimdQuat::from_axis_angle(Vec3::Y.into(), yaw) * SimdQuat::from_scaled_axis(flatten)).to_scaled_axis()
            } else {
                SimdVec3 { y: yaw, ..SimdVec3::ZERO }
            }
        })
    });
    let known: Vec<Option<Vec3>> =
        planted.iter().zip(corrections).map(|(planted, rotation)| planted.then_some(rotation)).collect();
    let rotations = fill_gaps(&known, 0.5 * timing.ease, 0.0);
    // Where a heel starts to lift, the flattening lets go gently.
    let (gentle, firm) = (smooth(&rotations, timing.reach), contact_firmness(&planted, timing.reach));
    let blended: Vec<Vec3> =
        rotations.iter().zip(gentle).zip(firm).map(|((rotation, gentle), firm)| gentle.lerp(*rotation, firm)).collect();
    padding.unpad(&blended)
}
