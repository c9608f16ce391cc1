//! Finds how the floor of a capture wanders up and down, from where the feet come down on it.
//!
//! Heights are in leg lengths.

use rigcast_math::signal::{quantile, smooth};

/// Feet are down where they are within this of their lowest over so many seconds each way. None are in mid-air.
const DOWN_WITHIN: f32 = 0.012;
const DOWN_SECONDS: f32 = 0.2;
/// A foot bounces if it is this much higher so many seconds before and after.
const BOUNCE_HEIGHT: f32 = 0.02;
const BOUNCE_SECONDS: f32 = 0.1;
/// From one footfall to the next, a greater change than this is a step up or down: where both feet stand, and where one
/// only bounces. A standing foot is allowed as much again for each second between the two.
const MAX_CHANGE: [f32; 2] = [0.035, 0.22];
/// Less drift than this is left to planting.
const MIN_DRIFT: f32 = 0.075;
/// A floor that changes by more than this, and by so much a second, is a real slope.
const SLOPE: f32 = 0.25;
const SLOPE_PER_SECOND: f32 = 0.1;

/// By frame, how far the floor has drifted from `floor`, or else from its lowest. `heights` and `is_flat` are of the
/// lower foot.
pub fn find(
    heights: &[f32],
    is_upright: impl Fn(usize) -> bool,
    is_flat: impl Fn(usize) -> bool,
    floor: Option<f32>,
    fps: f32,
) -> Option<Vec<f32>> {
    let (reach, last) = (((DOWN_SECONDS * fps) as usize).clamp(1, heights.len()), heights.len() - 1);
    let brief = ((BOUNCE_SECONDS * fps) as usize).clamp(1, reach);
    let bounces = |frame: usize| heights[frame - brief].min(heights[frame + brief]) > heights[frame] + BOUNCE_HEIGHT;
    // A foot that stands on tiptoe says little of the floor, and a clip may begin or end in the air.
    let is_down = |&frame: &usize| {
        let is_lowest =
            || heights[frame - reach..=frame + reach].iter().all(|other| heights[frame] < other + DOWN_WITHIN);
        is_upright(frame) && is_lowest() && (bounces(frame) || is_flat(frame))
    };
    let down: Vec<usize> = (reach..heights.len().saturating_sub(reach)).filter(is_down).collect();
    let lowest = (0..down.len()).min_by(|&a, &b| heights[down[a]].total_cmp(&heights[down[b]]))?;
    let follow = |frames: &mut dyn Iterator<Item = &usize>| {
        let mut known = down[lowest];
        let is_on_floor = |&frame: &usize| {
            let standing = MAX_CHANGE[0] * (1.0 + frame.abs_diff(known) as f32 / fps).min(3.0);
            let most = if bounces(frame) || bounces(known) { MAX_CHANGE[1] } else { standing };
            let is_on_floor = (heights[frame] - heights[known]).abs() < most;
            known = if is_on_floor { frame } else { known };
            is_on_floor
        };
        frames.copied().filter(is_on_floor).collect::<Vec<usize>>()
    };
    let mut on_floor = follow(&mut down[..lowest].iter().rev());
    on_floor.reverse();
    on_floor.extend(follow(&mut down[lowest..].iter()));

    let highest = on_floor.iter().copied().max_by(|&a, &b| heights[a].total_cmp(&heights[b]))?;
    let (range, seconds) = (heights[highest] - heights[down[lowest]], highest.abs_diff(down[lowest]) as f32 / fps);
    let [bottom, top] =
        [0.03, 0.97].map(|fraction| quantile(on_floor.iter().map(|&frame| heights[frame]), fraction).unwrap_or(0.0));
    if top - bottom < MIN_DRIFT || range > SLOPE.max(SLOPE_PER_SECOND * seconds) {
        return None;
    }
    let level = |frame: usize| {
        let next = on_floor.partition_point(|&known| known < frame);
        let [from, to] = [next.saturating_sub(1), next.min(on_floor.len() - 1)].map(|place| on_floor[place]);
        let fraction = frame.saturating_sub(from) as f32 / (to - from).max(1) as f32;
        (heights[from] + (heights[to] - heights[from]) * fraction).min(heights[frame].max(bottom))
    };
    let levels = smooth(&(0..=last).map(level).collect::<Vec<_>>(), reach);

    let floor = floor.filter(|floor| (bottom - MAX_CHANGE[1]..top + MAX_CHANGE[1]).contains(floor)).unwrap_or(bottom);
    Some(levels.into_iter().map(|level| level - floor).collect())
}
