//! How far the pelvis rises or sinks for the planted limbs.

use glam::Vec3;
use rigcast_math::geometry::centroid;
use rigcast_math::signal::{fill_gaps, smooth, upper_envelope};
use rigcast_math::simd::{LANES, SimdVec3, collect_blocks, load_block, vectorised};

use super::{LimbTrack, Timing};

pub fn rise(feet: &[LimbTrack], frames: usize, timing: &Timing) -> Vec<f32> {
    lower_to_reach(feet, standing_rise(feet, frames, timing), timing)
}

/// The rise that leaves the knees as bent as they were.
fn standing_rise(feet: &[LimbTrack], frames: usize, timing: &Timing) -> Vec<f32> {
    let standing_rise = |frame: usize| {
        let down = || feet.iter().filter_map(|foot| Some(foot.planted_offsets[frame]? - foot.samples.carried[frame]));
        down().next().map(|_| centroid(down()).y)
    };
    let known: Vec<Option<f32>> = (0..frames).map(standing_rise).collect();
    let blended = |(frame, standing_rise): (usize, f32)| {
        // In a jump, long feet lift the body rather than drag.
        let clear = || feet.iter().map(|foot| foot.samples.preferred_rise[frame]).reduce(f32::min);
        if known[frame].is_some() {
            standing_rise
        } else {
            clear().map_or(standing_rise, |clear| clear.max(standing_rise))
        }
    };
    smooth(
        &fill_gaps(&known, 2.0 * timing.ease, 0.0).into_iter().enumerate().map(blended).collect::<Vec<_>>(),
        timing.body,
    )
}

/// Lowers the pelvis until every planted foot reaches.
fn lower_to_reach(tracks: &[LimbTrack], mut rise: Vec<f32>, timing: &Timing) -> Vec<f32> {
    let mut drops = vec![0.0_f32; rise.len()];
    for LimbTrack { samples, planted_offsets, .. } in
        tracks.iter().filter(|track| track.samples.planted.contains(&true))
    {
        let moved =
            |frame: usize| planted_offsets[frame].unwrap_or_default() - samples.carried[frame] - Vec3::Y * rise[frame];
        let moves: Vec<Vec3> = (0..rise.len()).map(moved).collect();
        let needs = collect_blocks(rise.len(), |block| {
            vectorised!(LANES, samples.extensions[block].needed_drop(load_block::<SimdVec3<LANES>>(&moves, block)))
        });
        for (frame, need) in needs.into_iter().enumerate() {
            if samples.planted[frame] {
                drops[frame] = drops[frame].max(need);
            }
        }
    }
    rise.iter_mut().zip(upper_envelope(&drops, timing.reach)).for_each(|(rise, drop)| *rise -= drop);
    rise
}
