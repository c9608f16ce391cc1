//! Frame rates: rounded ones made whole again, and the rate that keys lie on.

use std::sync::Arc;

/// For keys that show no rate of their own.
pub const USUAL: f64 = 30.0;
const NTSC: f64 = 1000.0 / 1001.0;
/// In the order of preference among rates that all fit sparse keys.
const COMMON: [f64; 13] =
    [30.0, 24.0, 25.0, 60.0, 50.0, 48.0, 120.0, 100.0, 90.0, 30.0 * NTSC, 24.0 * NTSC, 60.0 * NTSC, 240.0];

/// The whole or NTSC rate nearest to `fps`, if it is within the share `slack` of it.
pub fn snapped(fps: f64, slack: f64) -> f64 {
    let off = |rate: &f64| (rate / fps - 1.0).abs();
    let near = [fps.round(), 24.0 * NTSC, 30.0 * NTSC, 60.0 * NTSC, 120.0 * NTSC];
    near.into_iter().filter(|rate| off(rate) <= slack).min_by(|a, b| off(a).total_cmp(&off(b))).unwrap_or(fps)
}

/// The rate meant by a frame time that was rounded or cut to `decimals` places.
pub fn from_frame_time(seconds: f64, decimals: i32) -> f64 {
    let fps = 1.0 / seconds;
    let slack = (libm::exp10(f64::from(-decimals)) * fps).clamp(1e-6, 0.011);
    // 0.033 is 30 fps, though 29.97 and 30.3 fit too.
    let whole = COMMON.into_iter().find(|rate| (fps / rate - 1.0).abs() <= slack);
    whole.unwrap_or_else(|| snapped(fps, slack.min(1e-3)))
}

/// Whether every key is on a frame, allowing for times rounded to 32 bits or to a millisecond.
fn on_grid(lists: &[Arc<[f64]>], fps: f64, slack: f64) -> bool {
    let fits = |&time: &f64| {
        let frame = time * fps;
        (frame - frame.round()).abs() <= slack + frame * 2.0 * f64::from(f32::EPSILON)
    };
    lists.iter().all(|times| times.iter().all(fits))
}

/// The rate of keys that lie one on every frame.
pub fn of_baked(times: &[f64]) -> Option<f64> {
    let first = *times.first().filter(|_| times.len() > 4)?;
    let mean = (times.len() - 1) as f64 / (times[times.len() - 1] - first);
    let baked = mean > 9.5 && on_grid(&[times.iter().map(|time| time - first).collect()], mean, 0.13);
    baked.then(|| snapped(mean, 2e-4_f64.max(1e-3 * mean / times.len() as f64)).min(crate::limits::FPS))
}

/// The rate of a clip whose file states none, from its lists of key times, which count from zero.
pub fn from_keys(lists: &[Arc<[f64]>]) -> f64 {
    let Some(densest) = lists.iter().max_by_key(|times| times.len()).filter(|times| times.len() > 1) else {
        return USUAL;
    };
    if let Some(rate) = of_baked(densest) {
        return rate;
    }
    for slack in [2e-3, 0.035] {
        if let Some(rate) = COMMON.into_iter().find(|&rate| on_grid(lists, rate, slack)) {
            return rate;
        }
    }
    let mut gaps: Vec<f64> = densest.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_by(f64::total_cmp);
    let typical = 1.0 / gaps[gaps.len() / 2];
    let common = COMMON.into_iter().find(|rate| (typical / rate - 1.0).abs() < 0.02);
    common.unwrap_or(typical.round().clamp(USUAL, 240.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(frames: impl IntoIterator<Item = u32>, fps: f64) -> Vec<Arc<[f64]>> {
        vec![frames.into_iter().map(|frame| f64::from((f64::from(frame) / fps) as f32)).collect()]
    }

    #[test]
    fn rounded_frame_times_give_the_rate_that_was_meant() {
        let cases = [(0.0083333, 7, 120.0), (0.00833, 5, 120.0), (0.033, 3, 30.0), (0.041667, 6, 24.0)];
        for (seconds, decimals, fps) in cases.into_iter().chain([(0.04, 2, 25.0), (0.033367, 6, 30.0 * NTSC)]) {
            assert_eq!(from_frame_time(seconds, decimals), fps);
        }
        assert_eq!(from_frame_time(0.08, 2), 12.5);
    }

    #[test]
    fn baked_keys_give_their_own_rate() {
        for fps in [12.0, 15.0, 24.0, 30.0 * NTSC, 30.0, 72.0, 120.0] {
            assert_eq!(from_keys(&keys(0..40, fps)), fps);
        }
        assert_eq!(from_keys(&keys(0..432_000, 120.0)), 120.0);
    }

    #[test]
    fn reduced_keys_give_the_grid_that_they_lie_on() {
        for fps in [24.0, 25.0, 30.0, 60.0] {
            assert_eq!(from_keys(&keys([0, 7, 11, 20, 43], fps)), fps);
        }
        assert_eq!(from_keys(&keys([0, 1, 2], 1.0)), 30.0);
        assert_eq!(from_keys(&keys([0], 1.0)), 30.0);
    }
}
