//! How far a limb's end is moved in each frame, on and between its contacts.

use glam::Vec3;
use rigcast_math::geometry::{centroid, horizontal};
use rigcast_math::signal::{fill_gaps, smooth, true_runs};

use super::{LimbTrack, Samples, Timing, contact_firmness};

/// How far a foot's path may stray from a smooth one and be left as it is, in leg lengths.
const MILD_CORNER: f32 = 0.007;

/// Lets the ground under a clip that runs in place go at the speed that suits the target's feet, the first `legs`.
///
/// A longer foot covers more ground as it rolls. At the source's speed, its legs would have to swing that much less.
pub fn fit_treadmill(limbs: &mut [Samples], legs: usize, ground_velocity: Vec3) {
    let Some(along) = ground_velocity.try_normalize() else { return };
    let slips = limbs[..legs].iter().flat_map(|leg| leg.slip[1..].iter().zip(leg.planted.windows(2)));
    let drift = centroid(slips.filter(|(_, planted)| *planted == [true; 2]).map(|(slip, _)| *slip))
        .project_onto_normalized(along);
    limbs.iter_mut().flat_map(|limb| &mut limb.slip).for_each(|slip| *slip -= drift);
}

/// While planted, the shift that keeps the contact still and on its support, as near its stance as can be. In a frame
/// for which `anchor` gives a shift, it is that one over the floor.
pub fn planted_offsets(
    samples: &Samples,
    anchor: impl Fn(usize) -> Option<Vec3>,
    max: f32,
    timing: &Timing,
) -> Vec<Option<Vec3>> {
    let mut planted_offsets = vec![None; samples.planted.len()];
    for span in true_runs(&samples.planted) {
        let mut path = vec![Vec3::ZERO; span.len()];
        (1..span.len()).for_each(|step| path[step] = path[step - 1] - samples.slip[span.start + step]);
        let gap = |step: usize| Some((step, horizontal(anchor(span.start + step)? - path[step])));
        let gaps: Vec<(usize, Vec3)> = (0..span.len()).filter_map(gap).collect();
        let mut centring =
            centroid(samples.stance[span.clone()].iter().zip(&path).map(|(stance, shift)| stance - shift));
        if !gaps.is_empty() {
            centring = Vec3::Y * centring.y;
        }
        for (step, shift) in path.iter_mut().enumerate() {
            // A foot that never lifts between two anchors has to slide from the one to the other.
            let next = gaps.partition_point(|(anchored, _)| *anchored < step);
            *shift += centring
                + match (next.checked_sub(1).map(|before| gaps[before]), gaps.get(next)) {
                    (Some((from, before)), Some(&(to, after))) => {
                        before.lerp(after, (step - from) as f32 / (to - from) as f32)
                    }
                    (Some((_, gap)), None) | (None, Some(&(_, gap))) => gap,
                    (None, None) => Vec3::ZERO,
                };
        }
        let mut excess: Vec<Vec3> =
            path.iter().map(|&shift| horizontal(shift) - horizontal(shift).clamp_length_max(max)).collect();
        if excess.iter().any(|excess| *excess != Vec3::ZERO) {
            excess = smooth(&excess, timing.body);
        }
        for ((frame, shift), excess) in span.zip(path).zip(excess) {
            let shift = shift - excess;
            planted_offsets[frame] =
                Some(if samples.in_air[frame] { shift } else { shift.with_y(samples.rise_to_support[frame]) });
        }
    }
    planted_offsets
}

/// How much the source's skin stays on the floor. A foot that only passes through it counts for nothing.
pub fn lasting(skims: &[f32], radius: usize) -> Vec<f32> {
    let least =
        |frame: usize| skims[frame.saturating_sub(radius)..].iter().take(2 * radius + 1).copied().fold(1.0, f32::min);
    smooth(&(0..skims.len()).map(least).collect::<Vec<_>>(), 2 * radius)
}

/// A limb's shift in every frame: held while planted, carried with the body between, and clear of the floor.
pub fn shifts(track: &LimbTrack, rise: &[f32], timing: &Timing) -> Vec<Vec3> {
    let Samples { planted, min_rise, preferred_rise, carried, stance, rise_to_support, .. } = &track.samples;
    let body = |frame: usize| carried[frame] + Vec3::Y * rise[frame] + stance[frame];
    // A hand's height on the floor is left to the whole-body solve.
    let from_body = |(frame, hold): (usize, &Option<Vec3>)| {
        let shift = (*hold)? - body(frame);
        Some(if track.is_leg() || track.samples.in_air[frame] { shift } else { horizontal(shift) })
    };
    let from_body: Vec<Option<Vec3>> = track.planted_offsets.iter().enumerate().map(from_body).collect();
    let mut shifts = fill_gaps(&from_body, timing.ease, timing.coast);
    shifts.iter_mut().enumerate().for_each(|(frame, shift)| *shift += body(frame));

    // A foot that is dragged, or lies on its instep, keeps to the floor.
    for (frame, shift) in shifts.iter_mut().enumerate().filter(|(frame, _)| !planted[*frame]) {
        shift.y += (rise_to_support[frame] - shift.y) * track.skims[frame];
    }

    let lack = |(frame, shift): (usize, &Vec3)| {
        let wanted = min_rise[frame] + (preferred_rise[frame] - min_rise[frame]) * (1.0 - track.held[frame]);
        if planted[frame] { 0.0 } else { (wanted - shift.y).max(0.0) }
    };
    let needed: Vec<f32> = shifts.iter().enumerate().map(lack).collect();
    if needed.iter().all(|needed| *needed == 0.0) {
        return shifts;
    }
    let mut lifts = needed.clone();
    for _ in 0..4 {
        lifts = smooth(&lifts, timing.clearance);
        for ((lift, needed), &planted) in lifts.iter_mut().zip(&needed).zip(planted) {
            *lift = if planted { 0.0 } else { lift.max(*needed) };
        }
    }
    shifts.iter_mut().zip(lifts).for_each(|(shift, lift)| shift.y += lift);
    shifts
}

/// Rounds off the sharp corners that a long foot's path has where it lands and leaves. A mild corner, and
/// the middle of a contact, stay exact.
pub fn round_corners(foot: &mut LimbTrack, radius: usize, leg: f32) {
    let Samples { planted, min_rise, stance, .. } = &foot.samples;
    let firm = contact_firmness(planted, radius * 2 / 3);
    for _ in 0..2 {
        // A corner in the stance only undoes one of FK's.
        let from_stance: Vec<Vec3> = foot.shifts.iter().zip(stance).map(|(shift, stance)| shift - stance).collect();
        for (frame, rounded) in smooth(&from_stance, radius).into_iter().enumerate() {
            let (shift, rounded) = (&mut foot.shifts[frame], rounded + stance[frame]);
            let lowest = if planted[frame] { shift.y } else { min_rise[frame].min(shift.y) };
            let change = rounded.with_y(rounded.y.max(lowest)) - *shift;
            *shift += (change - change.clamp_length_max(MILD_CORNER * leg)) * (1.0 - firm[frame]);
        }
    }
}
