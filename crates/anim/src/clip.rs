//! A named motion of one skeleton.

use std::sync::Arc;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::track::Moment;
use crate::{Skeleton, Track, Transform};

/// The keys of one joint, in its parent's space. A part with no track stays at rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JointTracks {
    pub translation: Option<Track<Vec3>>,
    pub rotation: Option<Track<Quat>>,
    pub scale: Option<Track<Vec3>>,
}

impl JointTracks {
    pub fn is_empty(&self) -> bool {
        self.translation.is_none() && self.rotation.is_none() && self.scale.is_none()
    }

    pub fn sample(&self, rest: Transform, time: f64) -> Transform {
        self.at(rest, &mut Moment::new(time))
    }

    #[inline]
    fn at<'a>(&'a self, rest: Transform, moment: &mut Moment<'a>) -> Transform {
        Transform {
            translation: self.translation.as_ref().map_or(rest.translation, |track| moment.value_of(track)),
            rotation: self.rotation.as_ref().map_or(rest.rotation, |track| moment.value_of(track)),
            scale: self.scale.as_ref().map_or(rest.scale, |track| moment.value_of(track)),
        }
    }
}

/// What a curve's name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CurveTarget {
    /// The weight, 0 to 1, of every morph target of that name.
    Morph,
    /// The weight of a VRM expression, by its VRM 1.0 name.
    Expression,
    /// A number that only the game gives meaning to.
    Custom,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    pub name: String,
    pub target: CurveTarget,
    pub track: Track<f32>,
}

/// The highest frame rate that is read, retargeted or written.
pub const MAX_FPS: f64 = 10_000.0;

/// A clip starts at time zero, wherever its first key lay in the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    /// As the file spells it; a nameless clip is `#N`, by its index in the file.
    pub name: String,
    /// Seconds from the first key to the last.
    pub duration: f64,
    /// Frames a second: what the file states, or else the rate that its keys lie on.
    pub fps: f64,
    /// One for each joint of the skeleton.
    pub joints: Vec<JointTracks>,
    pub curves: Vec<Curve>,
}

impl Clip {
    /// One local transform a joint.
    pub fn pose_at(&self, skeleton: &Skeleton, time: f64) -> Vec<Transform> {
        debug_assert_eq!(self.joints.len(), skeleton.len(), "the clip is of another skeleton");
        let mut moment = Moment::new(time);
        skeleton.joints().iter().zip(&self.joints).map(|(joint, tracks)| tracks.at(joint.rest, &mut moment)).collect()
    }

    /// The bytes that the values of its keys take.
    pub fn key_bytes(&self) -> usize {
        fn of<T>(track: &Option<Track<T>>) -> usize {
            track.as_ref().map_or(0, |track| size_of_val(&track.values[..]))
        }
        let joints =
            self.joints.iter().map(|tracks| of(&tracks.translation) + of(&tracks.rotation) + of(&tracks.scale));
        joints.chain(self.curves.iter().map(|curve| size_of_val(&curve.track.values[..]))).sum()
    }

    /// The whole clip at its own rate.
    pub fn timeline(&self) -> Timeline {
        Timeline::new(0.0, self.duration, self.fps)
    }
}

/// Evenly spaced frames that keep both ends of a span, so that a loop closes at any rate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub start: f64,
    pub duration: f64,
    pub frames: usize,
    pub fps: f64,
}

impl Timeline {
    pub fn new(start: f64, duration: f64, fps: f64) -> Self {
        let steps = ((duration * fps).round() as usize).max(usize::from(duration > 0.0));
        Self { start, duration, frames: steps.saturating_add(1), fps }
    }

    /// Where each frame is read from.
    pub fn sample_times(&self) -> Vec<f64> {
        let step = self.duration / (self.frames - 1).max(1) as f64;
        (0..self.frames).map(|frame| self.start + frame as f64 * step).collect()
    }

    /// Where each frame is written: on whole frames from zero. A span that is no whole number of
    /// frames is so stretched by less than half of one.
    pub fn key_times(&self) -> Arc<[f64]> {
        (0..self.frames).map(|frame| frame as f64 / self.fps).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_survive_any_rate() {
        for (fps, frames) in [(24.0, 25), (30.0, 31), (60.0, 61)] {
            let times = Timeline::new(2.0, 1.0, fps).sample_times();
            assert_eq!((times.len(), times[0]), (frames, 2.0));
            assert!((times[frames - 1] - 3.0).abs() < 1e-12);
        }
        assert_eq!(Timeline::new(0.0, 0.0, 30.0).frames, 1);
    }
}
