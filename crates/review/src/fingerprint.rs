//! A sketch of a motion, small enough to commit, from which a later motion's distance can be told.
//!
//! A hash could not do that, and would differ between processors. The sketch holds the least, mean
//! and greatest of one coordinate of each joint over a few stretches of the clip. None of these can
//! change by more than the joint moved, so a motion within a tolerance is never called changed.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use glam::Vec3;
use rigcast_anim::{Clip, JointKind};
use rigcast_retarget::tooling::Character;
use serde::{Deserialize, Serialize};

use crate::Sampling;
use crate::body::world_at;

const STRETCHES: usize = 6;
const MOST_JOINTS: usize = 128;
/// Metres in one step of the sketch.
const QUANTUM: f32 = 0.0005;
/// A joint is watched this far off its origin, in legs, where skin would be: so its turns show.
const SKIN: f32 = 0.06;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    frames: usize,
    /// For each stretch and joint: the mean, then how far least and greatest are from it.
    figures: Vec<(i32, u32, u32)>,
}

/// The point at which a joint's motion is watched.
pub(crate) fn skin_point(joint: &glam::Affine3A, index: usize, leg: f32) -> Vec3 {
    let off = [Vec3::new(1.0, 1.0, -1.0), Vec3::new(1.0, -1.0, 1.0), Vec3::new(-1.0, 1.0, 1.0), Vec3::ONE][index % 4];
    Vec3::from(joint.translation) + joint.transform_vector3(off).normalize_or_zero() * SKIN * leg
}

impl Fingerprint {
    pub(crate) fn of(character: &Character, clip: &Clip, sampling: Sampling) -> Self {
        let joints = character.skeleton().joints();
        let mut bones: Vec<usize> = (0..joints.len()).filter(|&joint| joints[joint].kind == JointKind::Bone).collect();
        // Of a rig with a face or hair, the joints nearest the root are kept.
        bones.sort_by_cached_key(|&joint| character.skeleton().lineage(joint).count());
        bones.truncate(MOST_JOINTS);
        bones.sort_unstable();
        let mut figures = Vec::new();
        for stretch in 0..STRETCHES {
            let first = stretch * sampling.frames / STRETCHES;
            let frames = first..((stretch + 1) * sampling.frames / STRETCHES).max(first + 1);
            let mut sums = vec![(f32::MAX, 0.0, f32::MIN); bones.len()];
            for world in frames.clone().map(|frame| world_at(character, clip, frame)) {
                for (place, (&joint, sum)) in bones.iter().zip(&mut sums).enumerate() {
                    let value =
                        skin_point(&world[joint], stretch, character.leg_length())[(place + stretch) % 3] / QUANTUM;
                    *sum = (value.min(sum.0), sum.1 + f64::from(value), value.max(sum.2));
                }
            }
            figures.extend(sums.into_iter().map(|(least, sum, most)| {
                let mean = (sum / frames.len() as f64).round() as f32;
                (mean as i32, (mean - least).round() as u32, (most - mean).round() as u32)
            }));
        }
        Self { frames: sampling.frames, figures }
    }

    /// Metres that some joint has moved, at the least; nothing if the two differ in frames or joints.
    pub fn distance(&self, other: &Self) -> Option<f32> {
        let spread = |&(mean, below, above): &(i32, u32, u32)| {
            [0, -i64::from(below), i64::from(above)].map(|off| i64::from(mean) + off)
        };
        let steps =
            self.figures.iter().flat_map(spread).zip(other.figures.iter().flat_map(spread)).map(|(a, b)| (a - b).abs());
        let alike = self.frames == other.frames && self.figures.len() == other.figures.len();
        alike.then(|| (steps.max().unwrap_or(0) - 1).max(0) as f32 * QUANTUM)
    }

    pub fn to_text(&self) -> String {
        BASE64.encode(postcard::to_stdvec(self).unwrap_or_default())
    }

    pub fn from_text(text: &str) -> Option<Self> {
        postcard::from_bytes(&BASE64.decode(text).ok()?).ok()
    }
}
