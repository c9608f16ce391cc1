//! Keys of one property over time.

use std::ops::{Add, Mul};
use std::sync::Arc;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// Times this close count as one, in seconds: files store them as rounded 32-bit floats.
const SAME_TIME: f64 = 2e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interpolation {
    Step,
    Linear,
    /// Three values a key, as in glTF: in-tangent, value, out-tangent.
    Cubic,
}

/// A value that keys can hold.
pub trait Keyable: Copy + Add<Output = Self> + Mul<f32, Output = Self> {
    fn between(self, next: Self, share: f32) -> Self {
        self * (1.0 - share) + next * share
    }

    /// Corrects an interpolated value, as by normalising a rotation.
    fn normalized(self) -> Self {
        self
    }
}

impl Keyable for f32 {}
impl Keyable for Vec3 {}

impl Keyable for Quat {
    fn between(self, next: Self, share: f32) -> Self {
        self.slerp(next, share).normalized()
    }

    fn normalized(self) -> Self {
        glam::Vec4::from(self).try_normalize().map_or(Self::IDENTITY, Self::from_vec4)
    }
}

/// Has at least one key, times that rise, and finite values; rotations are of unit length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track<T> {
    /// Seconds from the clip's start. Tracks keyed alike share one list.
    pub times: Arc<[f64]>,
    pub values: Vec<T>,
    pub interpolation: Interpolation,
}

impl<T: Keyable> Track<T> {
    pub fn linear(times: Arc<[f64]>, values: Vec<T>) -> Self {
        debug_assert_eq!(times.len(), values.len(), "each key has a time");
        Self { times, values, interpolation: Interpolation::Linear }
    }

    pub fn constant(value: T) -> Self {
        Self::linear(Arc::from([0.0]), vec![value])
    }

    pub fn key(&self, index: usize) -> T {
        match self.interpolation {
            Interpolation::Cubic => self.values[3 * index + 1],
            _ => self.values[index],
        }
    }

    /// The end values hold outside the keys' range.
    pub fn sample(&self, time: f64) -> T {
        self.at(Cursor::new(&self.times, time).seek(time))
    }

    /// Samples at times that never fall, in one pass over the keys.
    pub fn sample_rising<'a>(&'a self, times: &'a [f64]) -> impl Iterator<Item = T> + 'a {
        let mut cursor = Cursor::new(&self.times, times.first().copied().unwrap_or(0.0));
        times.iter().map(move |&time| self.at(cursor.seek(time)))
    }

    /// The value at a place that a [`Cursor`] on its times gave.
    #[inline]
    pub fn at(&self, (key, u): (usize, f32)) -> T {
        if u == 0.0 { self.key(key) } else { self.after(key, u) }
    }

    fn after(&self, key: usize, u: f32) -> T {
        let (passed, span) = (key + 1, (self.times[key + 1] - self.times[key]) as f32);
        match self.interpolation {
            Interpolation::Step => self.key(key),
            Interpolation::Linear => self.key(key).between(self.key(passed), u),
            Interpolation::Cubic => {
                let ease = u * u * (3.0 - 2.0 * u);
                let leaving = self.values[3 * key + 2] * (span * u * (u - 1.0) * (u - 1.0));
                let arriving = self.values[3 * passed] * (span * u * u * (u - 1.0));
                (self.key(key) * (1.0 - ease) + self.key(passed) * ease + leaving + arriving).normalized()
            }
        }
    }
}

/// Finds the keys around times that never fall. Tracks that share their times can share one.
pub struct Cursor<'a> {
    times: &'a [f64],
    passed: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(times: &'a [f64], start: f64) -> Self {
        Self { times, passed: times.partition_point(|&key| reached(key, start)) }
    }

    /// The key at or before a time, and the share of the way to the next: zero on a key, and outside the keys' range.
    #[inline]
    pub fn seek(&mut self, time: f64) -> (usize, f32) {
        while self.times.get(self.passed).is_some_and(|&key| reached(key, time)) {
            self.passed += 1;
        }
        let key = self.passed.saturating_sub(1);
        let elapsed = time - self.times[key];
        match self.times.get(self.passed) {
            Some(next) if elapsed > tolerance(time) => (key, (elapsed / (next - self.times[key])) as f32),
            _ => (key, 0.0),
        }
    }
}

/// One time, at which many tracks are sampled. Those that share their times, one after another, share the search.
pub(crate) struct Moment<'a> {
    time: f64,
    times: &'a [f64],
    place: (usize, f32),
}

impl<'a> Moment<'a> {
    pub fn new(time: f64) -> Self {
        Self { time, times: &[], place: (0, 0.0) }
    }

    #[inline]
    pub fn value_of<T: Keyable>(&mut self, track: &'a Track<T>) -> T {
        if !std::ptr::eq(self.times, &*track.times) {
            (self.times, self.place) = (&track.times, Cursor::new(&track.times, self.time).seek(self.time));
        }
        track.at(self.place)
    }
}

#[inline]
fn tolerance(time: f64) -> f64 {
    SAME_TIME.max(time.abs() * f64::from(f32::EPSILON))
}

#[inline]
fn reached(key: f64, time: f64) -> bool {
    key <= time + tolerance(time)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn track(interpolation: Interpolation, values: &[f32]) -> Track<f32> {
        Track { times: Arc::from([1.0, 3.0]), values: values.to_vec(), interpolation }
    }

    #[test]
    fn ends_hold_and_steps_stay_steps() {
        let times = [0.0, 1.0, 2.5, 3.0, 9.0];
        let sampled = |how| track(how, &[10.0, 30.0]).sample_rising(&times).collect::<Vec<_>>();
        assert_eq!(sampled(Interpolation::Linear), [10.0, 10.0, 25.0, 30.0, 30.0]);
        assert_eq!(sampled(Interpolation::Step), [10.0, 10.0, 10.0, 30.0, 30.0]);
    }

    #[test]
    fn cubic_tangents_are_scaled_by_the_key_gap() {
        let cubic = track(Interpolation::Cubic, &[9.0, 0.0, 1.0, 0.0, 0.0, 9.0]);
        assert_eq!(cubic.sample(2.0), 0.25);
    }

    #[test]
    fn opposite_signs_take_the_short_arc() {
        let turn = Track::linear(Arc::from([0.0, 1.0]), vec![Quat::IDENTITY, -Quat::from_rotation_y(1.0)]);
        assert!(turn.sample(0.5).angle_between(Quat::from_rotation_y(0.5)) < 1e-3);
    }
}
