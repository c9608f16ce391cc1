//! Reads a clip's tracks a block of frames at a time.

use std::array::from_fn;
use std::sync::Arc;

use glam::{Quat, Vec3};
use indexmap::IndexMap;
use rigcast_anim::{Clip, Cursor, Interpolation, Keyable, Track};

use crate::lanes::{Packed, Real, Turn, Vector, WIDE, vectorised};
use crate::pose::Local;
use crate::rig::tree::Tree;

/// Where a block's frames fall among one list of key times.
struct Places<'a> {
    cursor: Cursor<'a>,
    keys: [usize; WIDE],
    shares: Real<WIDE>,
}

impl Places<'_> {
    /// The values at the frames; or, where those are still to be blended, the keys before and after them.
    #[inline(always)]
    fn read<P: Packed<One: Keyable>>(&self, track: &Track<P::One>) -> (P, Option<P>) {
        if track.interpolation != Interpolation::Linear {
            return (P::from_lanes(&from_fn(|lane| track.at((self.keys[lane], self.shares.0[lane])))), None);
        }
        let (values, last) = (&track.values[..], track.values.len() - 1);
        let (mut before, mut after) = ([values[0]; WIDE], [values[0]; WIDE]);
        for (value, key) in before.iter_mut().zip(self.keys) {
            *value = values[key];
        }
        if !self.shares.any_positive() {
            return (P::from_lanes(&before), None);
        }
        for (value, key) in after.iter_mut().zip(self.keys) {
            *value = values[last.min(key + 1)];
        }
        (P::from_lanes(&before), Some(P::from_lanes(&after)))
    }

    fn vectors(&self, track: &Track<Vec3>) -> Vector<WIDE> {
        match self.read::<Vector<WIDE>>(track) {
            (before, Some(after)) => before.lerp(after, self.shares),
            (values, None) => values,
        }
    }

    fn turns(&self, track: &Track<Quat>) -> Turn<WIDE> {
        vectorised!(
            WIDE,
            match self.read::<Turn<WIDE>>(track) {
                (before, Some(after)) => before.slerp(after, self.shares),
                (values, None) => values,
            }
        )
    }
}

pub struct Sampler<'a> {
    clip: &'a Clip,
    times: &'a [f64],
    /// One for each list of key times, which most tracks share.
    places: Vec<Places<'a>>,
    /// By joint: the entries of `places` for its translation, rotation and scale.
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
        let places = |keys| Places { cursor: Cursor::new(keys, times[0]), keys: [0; WIDE], shares: Real::ZERO };
        Self { clip, times, lists, places: known.into_values().map(places).collect() }
    }

    /// Blocks come in order. What has no track is left as it is.
    pub fn sample(&mut self, tree: &Tree, block: usize, locals: &mut [Local<WIDE>]) {
        let times: [f64; WIDE] = from_fn(|lane| self.times[(block * WIDE + lane).min(self.times.len() - 1)]);
        for places in &mut self.places {
            for (lane, &time) in times.iter().enumerate() {
                (places.keys[lane], places.shares.0[lane]) = places.cursor.seek(time);
            }
        }
        for (joint, (tracks, local)) in self.clip.joints.iter().zip(locals).enumerate() {
            let [translation, rotation, scale] = self.lists[joint];
            if let Some(track) = &tracks.translation {
                local.translation = self.places[translation].vectors(track);
            }
            if let Some(track) = &tracks.rotation {
                local.rotation = self.places[rotation].turns(track);
            }
            let scale = tracks.scale.as_ref().map(|track| self.places[scale].vectors(track));
            local.scale = scale.filter(|&scale| scale != tree.locals[joint].scale.into());
        }
    }
}
