//! Planting with the whole clip in view.

use glam::{Quat, Vec3, Vec3A};

use super::body::{Seat, seat};
use super::limb::{Limb, Reach};
use super::{Bound, HELD, PER_LIMB, SHIFT, TOE, TURN};
use crate::analysis::Footing;
use crate::bake::{Ahead, Controls};
use crate::geometry::{centroid, level, scaled_axis, swing};
use crate::ops::Op;
use crate::signal::{bridge, ease, envelope, smooth, spans};

/// One frame of a limb, with its turn corrected but not yet moved.
#[derive(Clone, Copy, Default)]
struct Sample {
    planted: bool,
    /// Held in the air, on something that the scene does not show.
    aloft: bool,
    /// The rise that puts its lowest point on what it is planted on.
    to_support: f32,
    /// The least rise that keeps it out of the floor.
    least: f32,
    /// How far its contact moves over the ground by the next frame.
    slip: Vec3,
    reach: Reach,
}

/// The times that shape the corrections, in frames.
struct Timing {
    ease: f32,
    /// How long a correction coasts on after a contact.
    coast: f32,
    body: usize,
    reach: usize,
    clearance: usize,
}

pub fn prepare(plant: &Bound, ahead: &Ahead) -> Controls {
    let (analysis, laps, fps) = (ahead.analysis, ahead.analysis.laps(), ahead.analysis.fps());
    let timing = Timing {
        ease: plant.settings.ease * fps,
        coast: 0.1 * fps,
        body: analysis.frames_in(0.2),
        reach: analysis.frames_in(0.14),
        clearance: analysis.frames_in(0.04).max(1),
    };
    let mut controls = ahead.controls(plant.control_count());
    let mut limbs: Vec<(usize, &Limb, Vec<Sample>)> = Vec::new();
    for (index, limb) in plant.limbs.iter().enumerate() {
        let Some(footing) = analysis.footings.iter().find(|footing| footing.chain == limb.source_chain) else {
            continue;
        };
        let turns = steady_turns(limb, footing, ahead, &timing);
        let (samples, toes) = measure(limb, footing, &turns, ahead);
        controls.set(index * PER_LIMB + TURN, turns);
        controls.set(index * PER_LIMB + TOE, toes.into_iter().map(|lift| [lift]));
        limbs.push((index * PER_LIMB, limb, laps.unroll(&samples)));
    }

    let seats = laps.unroll(&ahead.map(|_, now| seat(now)));
    let most = plant.settings.max_hold * ahead.pair.target.leg;
    let holds: Vec<Vec<Option<Vec3>>> = limbs.iter().map(|(.., samples)| holds(samples, most, &timing)).collect();
    let legs = limbs.iter().take_while(|(_, limb, _)| limb.tread.is_some()).count();
    let settled = if plant.settings.pelvis { settle(&holds[..legs], &seats, &timing) } else { vec![0.0; seats.len()] };
    let eased = |limb: usize, body: &[f32]| shifts(&limbs[limb].2, &holds[limb], body, &timing);

    let mut rise = settled.clone();
    if plant.settings.pelvis {
        let mut drops = vec![0.0_f32; seats.len()];
        for (limb, (.., samples)) in limbs.iter().enumerate() {
            for (frame, (sample, hold)) in
                samples.iter().zip(&holds[limb]).enumerate().filter(|(_, (sample, _))| !sample.aloft)
            {
                drops[frame] =
                    drops[frame].max(hold.map_or(0.0, |hold| sample.reach.drop(hold - Vec3::Y * settled[frame])));
            }
        }
        rise.iter_mut().zip(envelope(&drops, timing.reach)).for_each(|(rise, drop)| *rise -= drop);
        let sunk: Vec<f32> = seats.iter().zip(&rise).map(|(seat, rise)| (seat.least - rise).max(0.0)).collect();
        rise.iter_mut().zip(envelope(&sunk, timing.reach)).for_each(|(rise, lift)| *rise += lift);
    }
    for (limb, (slot, _, samples)) in limbs.iter().enumerate() {
        let held: Vec<Option<f32>> = samples.iter().map(|sample| sample.planted.then_some(1.0)).collect();
        let held = laps.roll_up(&bridge(&held, 0.5 * timing.ease, 0.0));
        controls.set(slot + SHIFT, laps.roll_up(&eased(limb, &rise)));
        controls.set(slot + HELD, held.into_iter().map(|held| [held.clamp(0.0, 1.0)]));
    }
    controls.set(plant.control_count() - 1, laps.roll_up(&rise).into_iter().map(|rise| [rise]));
    controls
}

/// The corrections, as scaled axes, that take capture's wobble out of a planted foot: a nearly flat
/// sole lies flat, and only a real pivot turns it.
fn steady_turns(limb: &Limb, footing: &Footing, ahead: &Ahead, timing: &Timing) -> Vec<Vec3> {
    if limb.tread.is_none() {
        return vec![Vec3::ZERO; ahead.frames()];
    }
    let (laps, fps, captured) = (ahead.analysis.laps(), ahead.analysis.fps(), ahead.pair.source.floor.is_none());
    let frames = laps.unroll(&ahead.map(|frame, now| (footing.planted[frame], now.goal(limb.chain).0)));
    let spins: Vec<f32> = frames.windows(2).map(|step| scaled_axis(step[1].1 * step[0].1.inverse()).y).collect();
    let steady_spins = smooth(&spins, ahead.analysis.frames_in(0.07));
    let mut known = vec![None; frames.len()];
    for span in spans(&frames.iter().map(|(planted, _)| *planted).collect::<Vec<_>>()) {
        let mut yaws = vec![0.0];
        for frame in span.start..span.end - 1 {
            let creep = ease((steady_spins[frame] * fps).abs().to_degrees(), 50.0, 20.0);
            yaws.push(yaws[yaws.len() - 1] - spins[frame] * creep);
        }
        let mean = yaws.iter().sum::<f32>() / yaws.len() as f32;
        for (frame, yaw) in span.zip(yaws) {
            let tilt = scaled_axis(swing(frames[frame].1 * limb.up, Vec3::Y));
            let flatten = if captured { tilt * ease(tilt.length().to_degrees(), 16.0, 3.0) } else { Vec3::ZERO };
            let yaw = Quat::from_rotation_y(0.3 * libm::tanhf((yaw - mean) / 0.3));
            known[frame] = Some(scaled_axis(yaw * Quat::from_scaled_axis(flatten)));
        }
    }
    laps.roll_up(&bridge(&known, 0.5 * timing.ease, 0.0))
}

/// Each frame's sample, and how far the toes are lifted in it.
fn measure(limb: &Limb, footing: &Footing, turns: &[Vec3], ahead: &Ahead) -> (Vec<Sample>, Vec<f32>) {
    let (pair, analysis) = (ahead.pair, ahead.analysis);
    let near = |(frame, clearance): (usize, &f32)| {
        if footing.planted[frame] { 1.0 } else { ease(clearance / pair.source.leg, 0.09, 0.02) }
    };
    let near: Vec<f32> = footing.clearance.iter().enumerate().map(near).collect();
    let near = analysis.laps().smooth(&near, analysis.frames_in(0.07));
    let ground_step = analysis.belt * pair.ratio / analysis.fps();

    let (mut samples, mut toes): (Vec<Sample>, Vec<f32>) = (Vec::new(), Vec::new());
    let (mut before, mut points): (Vec<Vec3A>, Vec<Vec3A>) = (Vec::new(), Vec::new());
    let mut last_goal = Vec3::ZERO;
    ahead.each(|frame, now| {
        let (turn, at) = now.goal(limb.chain);
        let goal = (Quat::from_scaled_axis(turns[frame]) * turn, at);
        let (planted, level) = (footing.planted[frame], footing.level[frame]);
        let aloft = planted && limb.tread.is_none() && level > 0.0;
        let toe = if near[frame] > 0.0 { limb.toe_lift(now, goal) * near[frame] } else { 0.0 };
        let may_touch = planted && !aloft || at.y - pair.target_floor < 0.7 * pair.target.leg;
        let lowest = if may_touch { limb.pose_sole(now, goal, toe, &mut points) } else { at.y } - pair.target_floor;
        if let Some(last) = samples.last_mut().filter(|last| planted && last.planted) {
            last.slip = if aloft || last.aloft { at - last_goal } else { limb.slip(&before, &points) - ground_step };
        }
        let allowed = (footing.clearance[frame] + 0.1 * pair.source.leg).min(0.0) * pair.ratio;
        let (to_support, least) = (level * pair.ratio - lowest, allowed - lowest);
        samples.push(Sample { planted, aloft, to_support, least, slip: Vec3::ZERO, reach: limb.reach(now) });
        toes.push(toe);
        last_goal = at;
        std::mem::swap(&mut before, &mut points);
    });
    (samples, toes)
}

/// While planted, the shift that keeps the contact still and on its support, as near FK as can be.
fn holds(samples: &[Sample], most: f32, timing: &Timing) -> Vec<Option<Vec3>> {
    let mut holds = vec![None; samples.len()];
    for span in spans(&samples.iter().map(|sample| sample.planted).collect::<Vec<_>>()) {
        let undone = samples[span.clone()]
            .iter()
            .scan(Vec3::ZERO, |sum, sample| Some(std::mem::replace(sum, *sum - sample.slip)));
        let mut path: Vec<Vec3> = undone.collect();
        let middle = centroid(path.iter().copied());
        path.iter_mut().for_each(|shift| *shift -= middle);
        let excess: Vec<Vec3> = path.iter().map(|&shift| level(shift) - level(shift).clamp_length_max(most)).collect();
        for ((frame, shift), excess) in span.zip(path).zip(smooth(&excess, timing.body)) {
            let (sample, shift) = (samples[frame], shift - excess);
            holds[frame] = Some(if sample.aloft { shift } else { shift.with_y(sample.to_support) });
        }
    }
    holds
}

/// The pelvis's rise that leaves the knees as bent as they were, or that rests the trunk on the floor.
fn settle(feet: &[Vec<Option<Vec3>>], seats: &[Seat], timing: &Timing) -> Vec<f32> {
    let stood = |frame: usize| {
        let down = || feet.iter().filter_map(|holds| holds[frame]);
        down().next().map(|_| centroid(down()).y)
    };
    let stood = bridge(&(0..seats.len()).map(stood).collect::<Vec<_>>(), 2.0 * timing.ease, 0.0);
    let rested: Vec<f32> =
        stood.iter().zip(seats).map(|(stood, seat)| stood + (seat.to_floor - stood) * seat.resting).collect();
    smooth(&rested, timing.body)
}

/// A limb's shift in every frame: held while planted, carried with the body between, and never through the floor.
fn shifts(samples: &[Sample], holds: &[Option<Vec3>], rise: &[f32], timing: &Timing) -> Vec<Vec3> {
    let from_body: Vec<Option<Vec3>> =
        holds.iter().zip(rise).map(|(hold, rise)| hold.map(|hold| hold - Vec3::Y * *rise)).collect();
    let mut shifts = bridge(&from_body, timing.ease, timing.coast);
    shifts.iter_mut().zip(rise).for_each(|(shift, rise)| shift.y += rise);

    let needed: Vec<f32> = samples
        .iter()
        .zip(&shifts)
        .map(|(sample, shift)| if sample.planted { 0.0 } else { (sample.least - shift.y).max(0.0) })
        .collect();
    let mut lifts = needed.clone();
    for _ in 0..if needed.iter().any(|needed| *needed > 0.0) { 6 } else { 0 } {
        lifts = smooth(&lifts, timing.clearance);
        for ((lift, needed), sample) in lifts.iter_mut().zip(&needed).zip(samples) {
            *lift = if sample.planted { 0.0 } else { lift.max(*needed) };
        }
    }
    shifts.into_iter().zip(lifts).map(|(shift, lift)| shift + Vec3::Y * lift).collect()
}
