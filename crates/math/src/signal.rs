//! Filters over tracks with one value for each frame. Widths are in frames.

use crate::geometry::squared;
use std::ops::{Add, Mul, Range, Sub};

use glam::Vec3;

use crate::simd::{LANES, SimdFloat, vectorised};

pub trait Sample: Copy + Default + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> {}

impl Sample for f32 {}
impl Sample for Vec3 {}

/// Smoothstep from 0 at `from` to 1 at `to`. `to` may be the lesser, which gives a falling curve.
#[inline]
pub fn smoothstep(value: f32, from: f32, to: f32) -> f32 {
    SimdFloat([value]).smoothstep_between(from, to).0[0]
}

/// The value that `fraction` of the values lie under.
pub fn quantile(values: impl IntoIterator<Item = f32>, fraction: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    let rank = (values.len().checked_sub(1)? as f32 * fraction).round() as usize;
    let rank = rank.min(values.len() - 1);
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// Axis by axis.
pub fn median(points: &[Vec3]) -> Option<Vec3> {
    let along = |axis: usize| quantile(points.iter().map(|point| point[axis]), 0.5);
    Some(Vec3::new(along(0)?, along(1)?, along(2)?))
}

/// The runs of frames whose flag is set.
pub fn true_runs(flags: &[bool]) -> Vec<Range<usize>> {
    let mut start = 0;
    let runs = flags.chunk_by(|a, b| a == b).map(|run| {
        start += run.len();
        (run[0], start - run.len()..start)
    });
    runs.filter_map(|(set, span)| set.then_some(span)).collect()
}

fn smoothing_kernel(radius: usize) -> Vec<f32> {
    let weights: Vec<f32> =
        (0..=2 * radius).map(|tap| smoothstep(tap.abs_diff(radius) as f32, radius as f32 + 1.0, 0.0)).collect();
    let total: f32 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// Folds the `2 * radius + 1` frames around each frame. `beyond` gives those before the first and after the last.
#[inline(always)]
fn fold_windows<T: Sample>(
    values: &[T],
    radius: usize,
    beyond: impl Fn(isize) -> T,
    start: T,
    fold: impl Fn(T, T, usize) -> T,
) -> Vec<T> {
    if values.is_empty() {
        return Vec::new();
    }
    let (count, reach) = (values.len() as isize, radius as isize);
    let mut padded = Vec::with_capacity(values.len() + 2 * radius + LANES);
    padded.extend((-reach..0).map(&beyond));
    padded.extend_from_slice(values);
    padded.extend((count..count + reach).map(&beyond).chain([start; LANES]));
    vectorised!(LANES, {
        // A block's results go over frames that no later window reads.
        for first in (0..values.len()).step_by(LANES) {
            let mut block = [start; LANES];
            for (tap, frames) in padded[first..first + 2 * radius + LANES].array_windows::<LANES>().enumerate() {
                for lane in 0..LANES {
                    block[lane] = fold(block[lane], frames[lane], tap);
                }
            }
            padded[first..first + LANES].copy_from_slice(&block);
        }
    });
    padded.truncate(values.len());
    padded
}

fn convolve<T: Sample>(values: &[T], radius: usize, beyond: impl Fn(isize) -> T) -> Vec<T> {
    let weights = &smoothing_kernel(radius)[..];
    fold_windows(values, radius, beyond, T::default(), |sum, value, tap| sum + value * weights[tap])
}

/// A bell-shaped average over `radius` frames each way. The end values hold beyond the ends.
pub fn smooth<T: Sample>(values: &[T], radius: usize) -> Vec<T> {
    convolve(values, radius, |frame| values[frame.clamp(0, values.len() as isize - 1) as usize])
}

/// As [`smooth`], but a steady drift comes through whole, and both ends stay where they are.
pub fn smooth_path<T: Sample>(values: &[T], radius: usize) -> Vec<T> {
    let last = values.len().saturating_sub(1) as isize;
    convolve(values, radius.min(last as usize), |frame| {
        let end = frame.clamp(0, last);
        values[end as usize] * 2.0 - values[(2 * end - frame) as usize]
    })
}

/// A smooth curve that is nowhere below `needed`, and near it wherever that is steady.
pub fn upper_envelope(needed: &[f32], radius: usize) -> Vec<f32> {
    let higher = |peak: f32, value: f32, _| if value > peak { value } else { peak };
    let peaks = fold_windows(needed, radius, |_| f32::MIN, f32::MIN, higher);
    smooth(&peaks, radius)
}

/// Fills the gaps between known values. Each known stretch keeps its slope for about `coast` frames, and blends into
/// the next one or, where that is over twice `fade_frames` away, to zero.
pub fn fill_gaps<T: Sample>(known: &[Option<T>], fade_frames: f32, coast: f32) -> Vec<T> {
    let mut values: Vec<T> = known.iter().map(|value| value.unwrap_or_default()).collect();
    let value_at = |frame: Option<usize>| *known.get(frame?)?;
    let edge = |position: Option<usize>, inner: Option<usize>| {
        value_at(position).map(|value| (value, value_at(inner).map_or(T::default(), |inner| value - inner)))
    };
    for gap in true_runs(&known.iter().map(Option::is_none).collect::<Vec<_>>()) {
        let before = edge(gap.start.checked_sub(1), gap.start.checked_sub(2));
        let after = edge(Some(gap.end), Some(gap.end + 1));
        let steps = gap.len() as f32 + 1.0;
        let fade = if before.is_some() && after.is_some() && steps < 2.0 * fade_frames { steps } else { fade_frames };
        let fraction = |edge: Option<(T, T)>, distance: f32| {
            let coasted = distance * squared((1.0 - distance / coast.min(fade).max(1.0)).max(0.0));
            edge.map_or(T::default(), |(value, slope)| value * smoothstep(distance, fade, 0.0) + slope * coasted)
        };
        for (step, value) in values[gap].iter_mut().enumerate() {
            let step = step as f32 + 1.0;
            *value = fraction(before, step) + fraction(after, steps - step);
        }
    }
    values
}

/// Fills the gaps between known values with a blend from the one before to the one after, which `ease` shapes. The first
/// and last hold to the ends.
pub fn bridge_gaps<T: Sample>(known: &[Option<T>], ease: impl Fn(f32) -> f32) -> Vec<T> {
    let mut values: Vec<T> = known.iter().map(|value| value.unwrap_or_default()).collect();
    for gap in true_runs(&known.iter().map(Option::is_none).collect::<Vec<_>>()) {
        let [before, after] = [gap.start.checked_sub(1), Some(gap.end)].map(|frame| *known.get(frame?)?);
        let (from, to) = (before.or(after).unwrap_or_default(), after.or(before).unwrap_or_default());
        let steps = gap.len() as f32 + 1.0;
        for (step, value) in values[gap].iter_mut().enumerate() {
            *value = from + (to - from) * ease((step as f32 + 1.0) / steps);
        }
    }
    values
}

/// Pads a looping clip with a whole cycle before and after, so that a filter sees no seam. Other clips are left as they
/// are.
#[derive(Clone, Copy)]
pub struct CyclicPadding {
    frames: usize,
    looped: bool,
}

impl CyclicPadding {
    pub fn new(frames: usize, looped: bool) -> Self {
        Self { frames, looped: looped && frames > 2 }
    }

    pub fn is_looped(self) -> bool {
        self.looped
    }

    /// The last frame of a loop is its first again, and so counts once.
    pub fn pad<T: Copy>(self, values: &[T]) -> Vec<T> {
        if !self.looped {
            return values.to_vec();
        }
        values[..self.frames - 1].iter().cycle().take(3 * (self.frames - 1) + 1).copied().collect()
    }

    /// The clip's own frames again, with what is left of a seam spread over them.
    pub fn unpad<T: Sample>(self, values: &[T]) -> Vec<T> {
        if !self.looped {
            return values.to_vec();
        }
        let steps = self.frames - 1;
        let seam = values[2 * steps] - values[steps];
        (0..=steps).map(|frame| values[steps + frame] - seam * (frame as f32 / steps as f32 - 0.5)).collect()
    }

    pub fn filter<T: Copy, U: Sample>(self, values: &[T], filter: impl FnOnce(&[T]) -> Vec<U>) -> Vec<U> {
        self.unpad(&filter(&self.pad(values)))
    }

    pub fn smooth<T: Sample>(self, values: &[T], radius: usize) -> Vec<T> {
        self.filter(values, |values| smooth(values, radius))
    }
}

/// A critically damped spring, which smooths live input.
#[derive(Clone, Copy, Debug, Default)]
pub struct DampedSpring<T> {
    pub value: T,
    pub velocity: T,
}

impl<T: Sample> DampedSpring<T> {
    /// Covers nine tenths of a step in about `seconds`.
    pub fn step_towards(&mut self, goal: T, seconds: f32, step: f32) -> T {
        let rate = 4.0 / seconds.max(1e-4);
        let (gap, decay) = (self.value - goal, libm::expf(-rate * step));
        let push = self.velocity + gap * rate;
        self.value = goal + (gap + push * step) * decay;
        self.velocity = (self.velocity - push * (rate * step)) * decay;
        self.value
    }

    /// Moves to `value` at once, and keeps the velocity of that move.
    pub fn snap_to(&mut self, value: T, step: f32) -> T {
        self.velocity = (value - self.value) * if step > 0.0 { 1.0 / step } else { 0.0 };
        self.value = value;
        value
    }
}
