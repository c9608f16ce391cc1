//! Reads a clip's tracks a block of frames at a time.

use std::array::from_fn;
use std::sync::Arc;

use glam::{Quat, Vec3};
use indexmap::IndexMap;
use rigcast_anim::{Clip, Cursor, Interpolation, Keyable, Track};
use rigcast_math::simd::{LANES, Packed, SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{JointSlice, JointTree, LocalTransform};

/// Where a block's frames fall among one list of key times.
struct KeyCursor<'a> {
    cursor: Cursor<'a>,
    keys: [usize; LANES],
    fractions: SimdFloat<LANES>,
}

impl KeyCursor<'_> {
    /// The values at the frames; or, where those are still to be blended, the keys before and after them.
    #[inline(always)]
    fn read<P: Packed<Scalar: Keyable>>(&self, track: &Track<P::Scalar>) -> (P, Option<P>) {
        if track.interpolation != Interpolation::Linear {
            return (P::from_lanes(&from_fn(|lane| track.at((self.keys[lane], self.fractions.0[lane])))), None);
        }
        let (values, last) = (&track.values[..], track.values.len() - 1);
        let (mut before, mut after) = ([values[0]; LANES], [values[0]; LANES]);
        for (value, key) in before.iter_mut().zip(self.keys) {
            *value = values[key];
        }
        if !self.fractions.any_positive() {
            return (P::from_lanes(&before), None);
        }
        for (value, key) in after.iter_mut().zip(self.keys) {
            *value = values[last.min(key + 1)];
        }
        (P::from_lanes(&before), Some(P::from_lanes(&after)))
    }

    fn vectors(&self, track: &Track<Vec3>) -> SimdVec3<LANES> {
        match self.read::<SimdVec3<LANES>>(track) {
            (before, Some(after)) => before.lerp(after, self.fractions),
            (values, None) => values,
        }
    }

    fn rotations(&self, track: &Track<Quat>) -> SimdQuat<LANES> {
        vectorised!(
            LANES,
            match self.read::<SimdQuat<LANES>>(track) {
                (before, Some(after)) => before.slerp(after, self.fractions),
                (values, None) => values,
            }
        )
    }
}

pub struct Sampler<'a> {
    clip: &'a Clip,
    times: &'a [f64],
    /// One for each list of key times, which most tracks share.
    cursors: Vec<KeyCursor<'a>>,
    /// By joint: the entries of `cursors` for its translation, rotation and scale.
    lists: Vec<[usize; 3]>,
}

impl<'a> Sampler<'a> {
    /// `times` never fall, and the last fills the last block.
    pub fn new(clip: &'a Clip, times: &'a [f64]) -> Self {
        let mut known = IndexMap::new();
        let mut list =
            |keys: Option<&'a Arc<[f64]>>| keys.map_or(0, |keys| known.insert_full(keys.as_ptr(), &keys[..]).0);
        let lists = clip.joints.iter().map(|tracks| {
            let vectors = |track: &'a Option<Track<Vec3>>| track.as_ref().map(|track| &track.times);
            [vectors(&tracks.translation), tracks.rotation.as_ref().map(|track| &track.times), vectors(&tracks.scale)]
                .map(&mut list)
        });
        let lists = lists.collect();
        let cursors =
            |keys| KeyCursor { cursor: Cursor::new(keys, times[0]), keys: [0; LANES], fractions: SimdFloat::ZERO };
        Self { clip, times, lists, cursors: known.into_values().map(cursors).collect() }
    }

    /// Blocks come in order. What has no track is left as it is.
    pub fn sample(&mut self, tree: &JointTree, block: usize, locals: &mut JointSlice<LocalTransform<LANES>>) {
        let times: [f64; LANES] = from_fn(|lane| self.times[(block * LANES + lane).min(self.times.len() - 1)]);
        for cursors in &mut self.cursors {
            for (lane, &time) in times.iter().enumerate() {
                (cursors.keys[lane], cursors.fractions.0[lane]) = cursors.cursor.seek(time);
            }
        }
        for (joint, (tracks, local)) in self.clip.joints.iter().zip(locals).enumerate() {
            let [translation, rotation, scale] = self.lists[joint];
            if let Some(track) = &tracks.translation {
                local.translation = self.cursors[translation].vectors(track);
            }
            if let Some(track) = &tracks.rotation {
                local.rotation = self.cursors[rotation].rotations(track);
            }
            let scale = tracks.scale.as_ref().map(|track| self.cursors[scale].vectors(track));
            local.scale = scale.filter(|&scale| scale != tree.rest_locals.raw[joint].scale.into());
        }
    }
}
