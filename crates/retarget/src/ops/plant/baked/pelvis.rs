//! How far the pelvis rises or sinks for the planted limbs.

use glam::Vec3;
use rigcast_math::geometry::centroid;
use rigcast_math::signal::{fill_gaps, smooth, upper_envelope};
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3, collect_blocks, load_block, unpack_blocks, vectorised};

use super::{LimbTrack, Timing};
use crate::op::ClipContext;
use crate::ops::plant::body::TrunkSupport;

/// `trunk_supports` are the clip's own blocks.
pub fn rise(
    tracks: &[LimbTrack],
    trunk_supports: &[TrunkSupport<LANES>],
    context: &ClipContext,
    timing: &Timing,
) -> Vec<f32> {
    let part = |part: fn(&TrunkSupport<LANES>) -> SimdFloat<LANES>| {
        context.analysis.padding().pad(&unpack_blocks(context.frames(), trunk_supports.iter().map(part)))
    };
    let feet = &tracks[..tracks.partition_point(LimbTrack::is_leg)];
    let resting = resting_rise(
        feet,
        &part(|trunk_support| trunk_support.rise_to_floor),
        &part(|trunk_support| trunk_support.resting),
        timing,
    );
    lower_to_reach(tracks, &part(|trunk_support| trunk_support.min_rise), resting, timing)
}

/// The rise that leaves the knees as bent as they were, or that rests the trunk on the floor.
fn resting_rise(feet: &[LimbTrack], rise_to_floor: &[f32], resting: &[f32], timing: &Timing) -> Vec<f32> {
    let standing_rise = |frame: usize| {
        let down = || feet.iter().filter_map(|foot| Some(foot.planted_offsets[frame]? - foot.samples.carried[frame]));
        down().next().map(|_| centroid(down()).y)
    };
    let known: Vec<Option<f32>> = (0..resting.len()).map(standing_rise).collect();
    let blended = |(frame, standing_rise): (usize, f32)| {
        // In a jump, long feet lift the body rather than drag.
        let clear = || feet.iter().map(|foot| foot.samples.preferred_rise[frame]).reduce(f32::min);
        let standing_rise = if known[frame].is_some() {
            standing_rise
        } else {
            clear().map_or(standing_rise, |clear| clear.max(standing_rise))
        };
        standing_rise + (rise_to_floor[frame] - standing_rise) * resting[frame]
    };
    smooth(
        &fill_gaps(&known, 2.0 * timing.ease, 0.0).into_iter().enumerate().map(blended).collect::<Vec<_>>(),
        timing.body,
    )
}

/// Lowers the pelvis until every planted limb reaches, but not below `min_rise`, where the trunk or a knee meets the floor.
fn lower_to_reach(tracks: &[LimbTrack], min_rise: &[f32], mut rise: Vec<f32>, timing: &Timing) -> Vec<f32> {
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
            if samples.planted[frame] && !samples.in_air[frame] {
                drops[frame] = drops[frame].max(need);
            }
        }
    }
    rise.iter_mut().zip(upper_envelope(&drops, timing.reach)).for_each(|(rise, drop)| *rise -= drop);
    let sunk: Vec<f32> = min_rise.iter().zip(&rise).map(|(min_rise, rise)| (min_rise - rise).max(0.0)).collect();
    rise.into_iter().zip(upper_envelope(&sunk, timing.reach)).map(|(rise, lift)| rise + lift).collect()
}
