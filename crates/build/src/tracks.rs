//! A clip as bytes, for the cache and for hashing. Equal clips give equal bytes.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Quat, Vec3};
use rigcast_anim::{Clip, Curve, CurveTarget, Interpolation, JointTracks, Track};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Key;

/// The keyframe values follow it as raw bytes, since serde would take longer over them than the solver does.
#[derive(Serialize, Deserialize)]
struct Header {
    name: String,
    duration: f64,
    fps: f64,
    times: Vec<Arc<[f64]>>,
    joints: Vec<[Option<Layout>; 3]>,
    curves: Vec<(String, CurveTarget, Layout)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Layout {
    times: usize,
    values: usize,
    interpolation: Interpolation,
}

/// The lists of key times in a clip, each once.
#[derive(Default)]
struct Layouts {
    times: Vec<Arc<[f64]>>,
    times_by_key: HashMap<Key, usize>,
}

impl Layouts {
    fn of<T>(&mut self, track: &Track<T>) -> Layout {
        Layout { times: self.times(&track.times), values: track.values.len(), interpolation: track.interpolation }
    }

    fn times(&mut self, times: &Arc<[f64]>) -> usize {
        self.times.iter().take(4).position(|known| Arc::ptr_eq(known, times)).unwrap_or_else(|| {
            let bytes: Vec<[u8; 8]> = times.iter().map(|time| time.to_le_bytes()).collect();
            *self.times_by_key.entry(Key::of_bytes(bytes.as_flattened())).or_insert_with(|| {
                self.times.push(times.clone());
                self.times.len() - 1
            })
        })
    }
}

/// Appends the clip to `bytes`.
pub(crate) fn encode(clip: &Clip, bytes: &mut Vec<u8>) {
    let mut layouts = Layouts::default();
    let joint = |tracks: &JointTracks| {
        [
            tracks.translation.as_ref().map(|track| layouts.of(track)),
            tracks.rotation.as_ref().map(|track| layouts.of(track)),
            tracks.scale.as_ref().map(|track| layouts.of(track)),
        ]
    };
    let joints = clip.joints.iter().map(joint).collect();
    let curves = clip.curves.iter().map(|curve| (curve.name.clone(), curve.target, layouts.of(&curve.track))).collect();
    let (name, times) = (clip.name.clone(), layouts.times);
    put(&Header { name, duration: clip.duration, fps: clip.fps, times, joints, curves }, bytes);
    // The cache adds a hash, which must not make it copy a long clip.
    bytes.reserve_exact(clip.key_bytes() + size_of::<Key>());
    for tracks in &clip.joints {
        tracks.translation.iter().for_each(|track| put_values(track, Vec3::into, bytes));
        tracks.rotation.iter().for_each(|track| put_values::<_, 4>(track, Quat::into, bytes));
        tracks.scale.iter().for_each(|track| put_values(track, Vec3::into, bytes));
    }
    clip.curves.iter().for_each(|curve| put_values(&curve.track, |value| [value], bytes));
}

fn put_values<T: Copy, const N: usize>(track: &Track<T>, split: impl Fn(T) -> [f32; N], bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.resize(start + track.values.len() * N * 4, 0);
    for (bytes, &value) in bytes[start..].chunks_exact_mut(N * 4).zip(&track.values) {
        bytes.copy_from_slice(split(value).map(f32::to_le_bytes).as_flattened());
    }
}

/// Takes a clip off the front of `bytes`.
pub(crate) fn decode(bytes: &mut &[u8]) -> Option<Clip> {
    let Header { name, duration, fps, times, joints, curves } = take(bytes)?;
    let mut clip = Clip { name, duration, fps, joints: Vec::with_capacity(joints.len()), curves: Vec::new() };
    for [translation, rotation, scale] in joints {
        clip.joints.push(JointTracks {
            translation: translation.map_or(Some(None), |at| track(at, &times, bytes, Vec3::from_array).map(Some))?,
            rotation: rotation.map_or(Some(None), |at| track(at, &times, bytes, Quat::from_array).map(Some))?,
            scale: scale.map_or(Some(None), |at| track(at, &times, bytes, Vec3::from_array).map(Some))?,
        });
    }
    for (name, target, layout) in curves {
        clip.curves.push(Curve { name, target, track: track(layout, &times, bytes, |[value]| value)? });
    }
    Some(clip)
}

fn track<T, const N: usize>(
    layout: Layout,
    times: &[Arc<[f64]>],
    bytes: &mut &[u8],
    join: impl Fn([f32; N]) -> T,
) -> Option<Track<T>> {
    let numbers = bytes.split_off(..layout.values.checked_mul(N * 4)?)?.as_chunks::<4>().0;
    let values = numbers.as_chunks::<N>().0.iter().map(|value| join(value.map(f32::from_le_bytes))).collect();
    Some(Track { times: times.get(layout.times)?.clone(), values, interpolation: layout.interpolation })
}

pub(crate) fn put(value: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::to_io(value, bytes).expect("plain data can be written to memory");
}

pub(crate) fn bytes_of(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    put(value, &mut bytes);
    bytes
}

pub(crate) fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}

/// About how many bytes a clip takes in memory.
pub(crate) fn memory_size(clip: &Clip) -> usize {
    size_of_val(&clip.joints[..]) + clip.key_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clip_comes_back_whole_and_a_cut_one_not_at_all() {
        let times = || Arc::from([0.0, 0.5]);
        let moving = JointTracks {
            translation: Some(Track::linear(times(), vec![Vec3::X, Vec3::new(1.0, 2.0, 3.0)])),
            rotation: Some(Track::linear(times(), vec![Quat::IDENTITY, Quat::from_rotation_y(1.0)])),
            scale: Some(Track::constant(Vec3::splat(2.0))),
        };
        let curves = vec![Curve { name: "blink".into(), target: CurveTarget::Morph, track: Track::constant(0.25) }];
        let clip =
            Clip { name: "walk".into(), duration: 0.5, fps: 2.0, joints: vec![JointTracks::default(), moving], curves };
        let mut bytes = Vec::new();
        encode(&clip, &mut bytes);
        assert_eq!(decode(&mut &bytes[..]), Some(clip));
        assert!((0..bytes.len()).all(|length| decode(&mut &bytes[..length]).is_none()));
    }
}
