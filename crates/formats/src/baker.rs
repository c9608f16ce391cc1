//! Gathers a pose a frame into tracks, for formats that are sampled and not copied key by key.

use std::sync::Arc;

use glam::{Quat, Vec3};
use rigcast_anim::{JointTracks, Skeleton, Timeline, Track, Transform, long_gaps};

/// The frames of a timeline to evaluate: where each is read from, and where it is written.
/// Those inside a long gap between `keys` are left out, so that a stray key costs no more here than in its file.
pub fn frames_to_bake(timeline: Timeline, keys: impl Iterator<Item = f64>) -> (Vec<f64>, Arc<[f64]>) {
    let gaps = long_gaps([timeline.start, timeline.start + timeline.duration], keys);
    let (times, written, step) = (timeline.sample_times(), timeline.key_times(), 0.5 / timeline.fps);
    let is_kept = |&(time, _): &(f64, f64)| gaps.iter().all(|[from, to]| !(from + step..to - step).contains(&time));
    let (times, written): (Vec<f64>, Vec<f64>) = times.into_iter().zip(written.iter().copied()).filter(is_kept).unzip();
    (times, written.into())
}

/// One joint's translation, rotation or scale. It takes no memory until it leaves its rest value.
#[derive(Clone)]
struct TrackBuilder<T>(Vec<T>);

impl<T: rigcast_anim::Keyable + PartialEq> TrackBuilder<T> {
    fn push(&mut self, frame: usize, value: T, rest: T) {
        if !self.0.is_empty() || value != rest {
            self.0.resize(frame, rest);
            self.0.push(value);
        }
    }

    fn track(mut self, times: &Arc<[f64]>) -> Option<Track<T>> {
        let first = *self.0.first()?;
        self.0.shrink_to_fit();
        let still = self.0.iter().all(|&value| value == first);
        Some(if still { Track::constant(first) } else { Track::linear(times.clone(), self.0) })
    }
}

pub struct Baker {
    rest: Vec<Transform>,
    lanes: Vec<(TrackBuilder<Vec3>, TrackBuilder<Quat>, TrackBuilder<Vec3>)>,
    frame: usize,
}

impl Baker {
    pub fn new(skeleton: &Skeleton) -> Self {
        Self {
            rest: skeleton.rest_pose(),
            lanes: vec![(TrackBuilder(Vec::new()), TrackBuilder(Vec::new()), TrackBuilder(Vec::new())); skeleton.len()],
            frame: 0,
        }
    }

    pub fn push(&mut self, pose: &[Transform]) {
        for ((lanes, local), rest) in self.lanes.iter_mut().zip(pose).zip(&self.rest) {
            lanes.0.push(self.frame, local.translation, rest.translation);
            lanes.1.push(self.frame, local.rotation, rest.rotation);
            lanes.2.push(self.frame, local.scale, rest.scale);
        }
        self.frame += 1;
    }

    pub fn finish(self, times: &Arc<[f64]>) -> Vec<JointTracks> {
        let tracks = |(translation, rotation, scale): (TrackBuilder<Vec3>, TrackBuilder<Quat>, TrackBuilder<Vec3>)| {
            JointTracks {
                translation: translation.track(times),
                rotation: rotation.track(times),
                scale: scale.track(times),
            }
        };
        self.lanes.into_iter().map(tracks).collect()
    }
}
