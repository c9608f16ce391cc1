//! Planting with the whole clip in view.

use glam::{Quat, Vec3, Vec3A};

use super::body::{Seat, levelling, seat};
use super::limb::{Limb, Reach};
use super::{Bound, HELD, PER_LIMB, SHIFT, TOE, TURN, knees};
use crate::analysis::Footing;
use crate::bake::{Ahead, Controls};
use crate::frame::Moment;
use crate::geometry::{centroid, level, scaled_axis, swing};
use crate::lanes::WIDE;
use crate::ops::Op;
use crate::part::Part;
use crate::signal::{bridge, ease, envelope, smooth, spans};

/// How far a hand is lifted out of the floor when the source's is nowhere near it, in lengths of its
/// arm. Any further, and a long arm would fold up into another gesture.
const MOST_HAND_LIFT: f32 = 0.04;

/// How far a foot's path may stray from a smooth one and be left as it is, in legs.
const MILD_CORNER: f32 = 0.007;

/// One frame of a limb, with its turn corrected but not yet moved.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub planted: bool,
    /// Held in the air, on something that the scene does not show.
    aloft: bool,
    /// The rise that puts its lowest point on what it is planted on.
    to_support: f32,
    /// The least rise that keeps it out of the floor.
    pub least: f32,
    /// The rise that gives it some of the source's clearance too.
    wished: f32,
    /// How far levelling the hips moves its base.
    pub carried: Vec3,
    /// How far its contact moves over the ground by the next frame.
    slip: Vec3,
    pub reach: Reach,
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

/// One limb through the clip. `samples` and `shifts` run over the unrolled laps.
pub struct Track<'a> {
    slot: usize,
    limb: &'a Limb,
    turns: Vec<Vec3>,
    toes: Vec<f32>,
    pub samples: Vec<Sample>,
    holds: Vec<Option<Vec3>>,
    /// How firmly it is planted, eased.
    pub held: Vec<f32>,
    pub shifts: Vec<Vec3>,
}

pub fn prepare(plant: &Bound, ahead: &Ahead) -> Controls {
    let (analysis, laps, fps) = (ahead.analysis, ahead.analysis.laps(), ahead.analysis.fps());
    let timing = Timing {
        ease: plant.settings.ease * fps,
        coast: 0.22 * fps,
        body: analysis.frames_in(0.2),
        reach: analysis.frames_in(0.14),
        clearance: analysis.frames_in(0.04).max(1),
    };
    let trunk = |_, now: Moment<WIDE>| (seat(now), if plant.settings.pelvis { levelling(now) } else { Vec3::ZERO });
    let (seats, levellings): (Vec<Seat>, Vec<Vec3>) = ahead.map(trunk).into_iter().unzip();
    let track = |(index, limb): (usize, _)| {
        let limb: &Limb = limb;
        let footing = analysis.footings.iter().find(|footing| footing.chain == limb.source_chain)?;
        let turns = steady_turns(limb, footing, ahead, &timing);
        let (samples, toes) = measure(limb, footing, &turns, &levellings, ahead);
        let samples = laps.unroll(&samples);
        let holds = holds(&samples, plant.settings.max_hold * ahead.pair.target.leg, &timing);
        let held = bridge(&holds.iter().map(|hold| hold.map(|_| 1.0)).collect::<Vec<_>>(), 0.5 * timing.ease, 0.0);
        Some(Track { slot: index * PER_LIMB, limb, turns, toes, samples, holds, held, shifts: Vec::new() })
    };
    let mut tracks: Vec<Track> = plant.limbs.iter().enumerate().filter_map(track).collect();
    let (legs, seats) = (tracks.iter().take_while(|track| track.limb.tread.is_some()).count(), laps.unroll(&seats));

    let mut rise = vec![0.0; seats.len()];
    if plant.settings.pelvis {
        rise = give_way(&tracks, &seats, settle(&tracks[..legs], &seats, &timing), &timing);
    }
    for foot in &mut tracks[..legs] {
        foot.shifts = shifts(foot, &rise, &timing);
        round_off(foot, analysis.frames_in(0.1), ahead.pair.target.leg);
    }
    tracks[..legs].iter_mut().for_each(|track| allow_for_shin(track, &rise, ahead));
    knees::steady(&mut tracks[..legs], &mut rise, plant.settings.pelvis, analysis.frames_in(0.14));
    tracks[legs..].iter_mut().for_each(|hand| hand.shifts = shifts(hand, &rise, &timing));

    let mut controls = ahead.controls(plant.control_count());
    for track in tracks {
        controls.set(track.slot + SHIFT, laps.roll_up(&track.shifts));
        controls.set(track.slot + TURN, track.turns);
        controls.set(track.slot + TOE, track.toes.into_iter().map(|lift| [lift]));
        controls.set(track.slot + HELD, laps.roll_up(&track.held).into_iter().map(|held| [held.clamp(0.0, 1.0)]));
    }
    controls.set(plant.control_count() - 4, levellings);
    controls.set(plant.control_count() - 1, laps.roll_up(&rise).into_iter().map(|rise| [rise]));
    controls
}

/// Lowers the pelvis until every planted limb reaches, but not so far that the trunk or a knee is in the floor.
fn give_way(tracks: &[Track], seats: &[Seat], mut rise: Vec<f32>, timing: &Timing) -> Vec<f32> {
    let drop = |frame: usize| {
        let needs = |track: &Track| {
            let sample = Some(track.samples[frame]).filter(|sample| !sample.aloft)?;
            Some(sample.reach.drop(track.holds[frame]? - sample.carried - Vec3::Y * rise[frame]))
        };
        tracks.iter().filter_map(needs).fold(0.0, f32::max)
    };
    let drops = envelope(&(0..rise.len()).map(drop).collect::<Vec<_>>(), timing.reach);
    rise.iter_mut().zip(drops).for_each(|(rise, drop)| *rise -= drop);
    let sunk: Vec<f32> = seats.iter().zip(&rise).map(|(seat, rise)| (seat.least - rise).max(0.0)).collect();
    rise.into_iter().zip(envelope(&sunk, timing.reach)).map(|(rise, lift)| rise + lift).collect()
}

/// Rounds off the sharp corners that a long foot's path has where it lands and leaves. A mild corner, and
/// the middle of a contact, stay exact.
fn round_off(foot: &mut Track, radius: usize, leg: f32) {
    let firm = firmness(foot.samples.iter().map(|sample| sample.planted), radius * 2 / 3);
    for _ in 0..2 {
        for (frame, rounded) in smooth(&foot.shifts, radius).into_iter().enumerate() {
            let (shift, sample) = (&mut foot.shifts[frame], &foot.samples[frame]);
            let lowest = if sample.planted { shift.y } else { sample.least.min(shift.y) };
            let change = rounded.with_y(rounded.y.max(lowest)) - *shift;
            *shift += (change - change.clamp_length_max(MILD_CORNER * leg)) * (1.0 - firm[frame]);
        }
    }
}

/// Corrects a foot's height for the skin that follows its shin, now that the shin's turn is known.
fn allow_for_shin(track: &mut Track, rise: &[f32], ahead: &Ahead) {
    let (limb, laps, mut points) = (track.limb, ahead.analysis.laps(), Vec::new());
    if limb.knee.is_none() {
        return;
    }
    let carried: Vec<Vec3> =
        track.samples.iter().zip(rise).map(|(sample, rise)| sample.carried + Vec3::Y * *rise).collect();
    let (shifts, lifts) = (laps.roll_up(&track.shifts), laps.roll_up(&carried));
    let errors = ahead.map(|frame, now| {
        let (turn, at) = now.goal(limb.chain);
        let (goal, toe) = ((Quat::from_scaled_axis(track.turns[frame]) * turn, at + shifts[frame]), track.toes[frame]);
        limb.pose_sole(now, goal, toe, &mut points) - limb.lowest_when_solved(now, goal, toe, lifts[frame], &mut points)
    });
    for ((shift, sample), error) in track.shifts.iter_mut().zip(&mut track.samples).zip(laps.unroll(&errors)) {
        (shift.y, sample.least) = (shift.y + error, sample.least + error);
    }
}

/// Zero up to the ends of each contact, and rising to one within `radius` frames of them.
pub fn firmness(planted: impl Iterator<Item = bool>, radius: usize) -> Vec<f32> {
    let planted: Vec<f32> = planted.map(f32::from).collect();
    smooth(&planted, radius).into_iter().map(|share| ease(share, 0.55, 1.0)).collect()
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
    let turns = bridge(&known, 0.5 * timing.ease, 0.0);
    // Where a heel starts to lift, the flattening lets go gently.
    let (gentle, firm) =
        (smooth(&turns, timing.reach), firmness(frames.iter().map(|(planted, _)| *planted), timing.reach));
    let blended: Vec<Vec3> =
        turns.iter().zip(gentle).zip(firm).map(|((turn, gentle), firm)| gentle.lerp(*turn, firm)).collect();
    laps.roll_up(&blended)
}

/// Each frame's sample, and how far the toes are lifted in it.
fn measure(
    limb: &Limb,
    footing: &Footing,
    turns: &[Vec3],
    levellings: &[Vec3],
    ahead: &Ahead,
) -> (Vec<Sample>, Vec<f32>) {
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
    let trunk = pair.target.rig.part(Part::Spine).map_or(pair.target.rig.pelvis, |spine| spine.start());
    ahead.each(|frame, now| {
        let (turn, at) = now.goal(limb.chain);
        let goal = (Quat::from_scaled_axis(turns[frame]) * turn, at);
        let (planted, level) = (footing.planted[frame], footing.level[frame]);
        let aloft = planted && limb.tread.is_none() && level > 0.0;
        let toe = if near[frame] > 0.0 { limb.toe_lift(now, goal) * near[frame] } else { 0.0 };
        let may_touch = planted && !aloft || at.y - pair.target_floor < limb.size + 0.3 * pair.target.leg;
        let lowest =
            if may_touch { limb.pose_sole(now, goal, toe, &mut points) } else { at.y - limb.size } - pair.target_floor;
        if let Some(last) = samples.last_mut().filter(|last| planted && last.planted) {
            last.slip = if aloft || last.aloft { at - last_goal } else { limb.slip(&before, &points, ground_step) };
        }
        let allowed = (footing.clearance[frame] + 0.1 * pair.source.leg).min(0.0) * pair.ratio;
        let (to_support, mut least, reach) = (level * pair.ratio - lowest, allowed - lowest, limb.reach(now));
        if limb.tread.is_none() && least > 0.0 {
            let most = (MOST_HAND_LIFT + near[frame]) * reach.longest;
            least = most * libm::tanhf(least / most);
        }
        let clearance =
            if limb.tread.is_some() { 0.3 * footing.clearance[frame].clamp(0.0, 0.3 * pair.source.leg) } else { 0.0 };
        let [left, right] = pair.target.hip_joints().map(|joint| now.at(joint));
        let base = if limb.tread.is_some() { pair.target.rig.chains[limb.chain].start() } else { trunk };
        let from_hips = now.at(base) - left.midpoint(right);
        let carried = Quat::from_scaled_axis(levellings[frame]) * from_hips - from_hips;
        samples.push(Sample {
            planted,
            aloft,
            to_support,
            least,
            wished: least + clearance * pair.ratio,
            carried,
            slip: Vec3::ZERO,
            reach,
        });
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
fn settle(feet: &[Track], seats: &[Seat], timing: &Timing) -> Vec<f32> {
    let stood = |frame: usize| {
        let down = || feet.iter().filter_map(|foot| Some(foot.holds[frame]? - foot.samples[frame].carried));
        down().next().map(|_| centroid(down()).y)
    };
    let known: Vec<Option<f32>> = (0..seats.len()).map(stood).collect();
    let rested = |(frame, stood): (usize, f32)| {
        // In a jump, long feet lift the body rather than drag.
        let clear =
            feet.iter().map(|foot| foot.samples[frame].wished).reduce(f32::min).filter(|_| known[frame].is_none());
        let stood = clear.map_or(stood, |clear| clear.max(stood));
        stood + (seats[frame].to_floor - stood) * seats[frame].resting
    };
    smooth(&bridge(&known, 2.0 * timing.ease, 0.0).into_iter().enumerate().map(rested).collect::<Vec<_>>(), timing.body)
}

/// A limb's shift in every frame: held while planted, carried with the body between, and clear of the floor.
fn shifts(track: &Track, rise: &[f32], timing: &Timing) -> Vec<Vec3> {
    let samples = &track.samples;
    let body = |frame: usize| samples[frame].carried + Vec3::Y * rise[frame];
    let from_body: Vec<Option<Vec3>> =
        track.holds.iter().enumerate().map(|(frame, hold)| Some((*hold)? - body(frame))).collect();
    let mut shifts = bridge(&from_body, timing.ease, timing.coast);
    shifts.iter_mut().enumerate().for_each(|(frame, shift)| *shift += body(frame));

    let lack = |((sample, shift), held): ((&Sample, &Vec3), &f32)| {
        let wanted = sample.least + (sample.wished - sample.least) * (1.0 - held);
        if sample.planted { 0.0 } else { (wanted - shift.y).max(0.0) }
    };
    let needed: Vec<f32> = samples.iter().zip(&shifts).zip(&track.held).map(lack).collect();
    if track.limb.tread.is_none() {
        let lifts = envelope(&needed, timing.body).into_iter().zip(&track.held);
        return shifts
            .into_iter()
            .zip(lifts)
            .map(|(shift, (lift, held))| shift + Vec3::Y * lift * (1.0 - held))
            .collect();
    }
    let mut lifts = needed.clone();
    for _ in 0..if needed.iter().any(|needed| *needed > 0.0) { 4 } else { 0 } {
        lifts = smooth(&lifts, timing.clearance);
        for ((lift, needed), sample) in lifts.iter_mut().zip(&needed).zip(samples) {
            *lift = if sample.planted { 0.0 } else { lift.max(*needed) };
        }
    }
    shifts.into_iter().zip(lifts).map(|(shift, lift)| shift + Vec3::Y * lift).collect()
}
