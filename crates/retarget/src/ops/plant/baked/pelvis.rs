//! How far the pelvis rises or sinks for the planted limbs.

use glam::Vec3;

use super::{Timing, Track};
use crate::bake::Ahead;
use crate::geometry::centroid;
use crate::lanes::{Real, Vector, WIDE, by_blocks, pack, unpack, vectorised};
use crate::ops::plant::body::Seat;
use crate::signal::{bridge, envelope, smooth};

/// `seats` are the clip's own blocks.
pub fn rise(tracks: &[Track], seats: &[Seat<WIDE>], ahead: &Ahead, timing: &Timing) -> Vec<f32> {
    let part = |part: fn(&Seat<WIDE>) -> Real<WIDE>| {
        ahead.analysis.laps().unroll(&unpack(ahead.frames(), seats.iter().map(part)))
    };
    let feet = &tracks[..tracks.partition_point(Track::is_leg)];
    let settled = settle(feet, &part(|seat| seat.to_floor), &part(|seat| seat.resting), timing);
    give_way(tracks, &part(|seat| seat.least), settled, timing)
}

/// The rise that leaves the knees as bent as they were, or that rests the trunk on the floor.
fn settle(feet: &[Track], to_floor: &[f32], resting: &[f32], timing: &Timing) -> Vec<f32> {
    let stood = |frame: usize| {
        let down = || feet.iter().filter_map(|foot| Some(foot.holds[frame]? - foot.samples.carried[frame]));
        down().next().map(|_| centroid(down()).y)
    };
    let known: Vec<Option<f32>> = (0..resting.len()).map(stood).collect();
    let rested = |(frame, stood): (usize, f32)| {
        // In a jump, long feet lift the body rather than drag.
        let clear = || feet.iter().map(|foot| foot.samples.wished[frame]).reduce(f32::min);
        let stood = if known[frame].is_some() { stood } else { clear().map_or(stood, |clear| clear.max(stood)) };
        stood + (to_floor[frame] - stood) * resting[frame]
    };
    smooth(&bridge(&known, 2.0 * timing.ease, 0.0).into_iter().enumerate().map(rested).collect::<Vec<_>>(), timing.body)
}

/// Lowers the pelvis until every planted limb reaches, but not below `least`, where the trunk or a knee meets the floor.
fn give_way(tracks: &[Track], least: &[f32], mut rise: Vec<f32>, timing: &Timing) -> Vec<f32> {
    let mut drops = vec![0.0_f32; rise.len()];
    for Track { samples, holds, .. } in tracks.iter().filter(|track| track.samples.planted.contains(&true)) {
        let moved = |frame: usize| holds[frame].unwrap_or_default() - samples.carried[frame] - Vec3::Y * rise[frame];
        let moves: Vec<Vec3> = (0..rise.len()).map(moved).collect();
        let needs = by_blocks(rise.len(), |block| {
            vectorised!(WIDE, samples.reaches[block].drop(pack::<Vector<WIDE>>(&moves, block)))
        });
        for (frame, need) in needs.into_iter().enumerate() {
            if samples.planted[frame] && !samples.aloft[frame] {
                drops[frame] = drops[frame].max(need);
            }
        }
    }
    rise.iter_mut().zip(envelope(&drops, timing.reach)).for_each(|(rise, drop)| *rise -= drop);
    let sunk: Vec<f32> = least.iter().zip(&rise).map(|(least, rise)| (least - rise).max(0.0)).collect();
    rise.into_iter().zip(envelope(&sunk, timing.reach)).map(|(rise, lift)| rise + lift).collect()
}
