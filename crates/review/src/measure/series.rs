//! One measured value over time, and statistics of such series.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Check, Sampling};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub check: Check,
    /// A chain's name, or a word for what was measured.
    pub part: String,
    /// The target's chain that the part is of, or else the part again.
    pub chain: String,

    pub worst: f32,
    /// Over the samples where it applies, of which there are `count`.
    pub mean: f32,
    pub count: usize,
    /// One value a sample; zero where it does not apply.
    pub series: Vec<f32>,
}

impl Measure {
    pub(crate) fn new(check: Check, part: &str, values: impl IntoIterator<Item = Option<f32>>) -> Self {
        // A value that is no number comes from a broken pose, which must not pass.
        let values: Vec<Option<f32>> =
            values.into_iter().map(|value| value.map(|v| if v.is_finite() { v.max(0.0) } else { 999.0 })).collect();
        let series: Vec<f32> = values.iter().map(|value| value.unwrap_or(0.0)).collect();
        let (worst, count) = (series.iter().copied().fold(0.0, f32::max), values.iter().flatten().count());
        Self {
            check,
            part: part.to_owned(),
            chain: part.to_owned(),
            worst,
            mean: series.iter().sum::<f32>() / count.max(1) as f32,
            count,
            series,
        }
    }

    pub(crate) fn of_chain(self, chain: &str) -> Self {
        Self { chain: chain.to_owned(), ..self }
    }

    /// As [`Self::new`], with each value averaged over `reach` samples each way, so that a stray one stays small.
    pub(crate) fn sustained(check: Check, part: &str, values: Vec<Option<f32>>, reach: usize) -> Self {
        let values: Vec<Option<f32>> =
            values.into_iter().map(|value| value.map(|v| if v < 0.0 { 0.0 } else { v })).collect();
        let width = (2 * reach + 1).min(values.len()) as f32;
        let mean = |sample: usize| {
            values[sample].map(|_| around(&values, sample, reach).iter().flatten().sum::<f32>() / width)
        };
        let smoothed = Self::new(check, part, (0..values.len()).map(mean));
        Self { mean: Self::new(check, part, values).mean, ..smoothed }
    }

    /// The figure that the limit applies to.
    pub fn value(&self) -> f32 {
        if self.check.limits_the_mean() { self.mean } else { self.worst }
    }

    /// The first and last frame of each stretch that is over the limit.
    pub fn frames_over(&self, limit: f32, sampling: Sampling) -> Vec<[usize; 2]> {
        let over: Vec<bool> = self.series.iter().map(|&value| value > limit).collect();
        runs(&over).into_iter().map(|run| sampling.frames_of(run)).collect()
    }

    pub fn worst_frame(&self, sampling: Sampling) -> usize {
        self.series.iter().position(|&value| value == self.worst).unwrap_or(0) * sampling.step()
    }
}

pub(crate) fn runs(flags: &[bool]) -> Vec<Range<usize>> {
    let chunks = flags.chunk_by(|a, b| a == b).scan(0, |start, chunk| {
        *start += chunk.len();
        Some((chunk[0], *start - chunk.len()..*start))
    });
    chunks.filter_map(|(flag, run)| flag.then_some(run)).collect()
}

pub(crate) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    let place = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(place, f32::total_cmp).1)
}

/// The samples within `reach` of one.
pub(crate) fn around<T>(values: &[T], sample: usize, reach: usize) -> &[T] {
    &values[sample.saturating_sub(reach)..(sample + reach + 1).min(values.len())]
}

/// A value for every sample, from those of some: each holds until the next.
pub(crate) fn held<T: Copy>(
    samples: Range<usize>,
    known: impl IntoIterator<Item = (usize, Option<T>)>,
) -> Vec<Option<T>> {
    let mut known = known.into_iter().peekable();
    let hold = |value: &mut Option<T>, sample: usize| {
        *value = known.next_if(|(at, _)| *at == sample).map_or(*value, |(_, new)| new);
        Some(*value)
    };
    samples.scan(None, hold).collect()
}
