//! The fingerprint in the approvals of rigcast 0.1.0, which is still compared but no longer written.
//!
//! It holds the least, mean and greatest of one coordinate of each joint over a few stretches of the clip. None of
//! these can change by more than the joint moved, but a brief change can leave them all as they were.

use glam::Affine3A;
use rigcast_anim::JointKind;
use rigcast_rig::Character;
use serde::{Deserialize, Serialize};

use super::skin_point;

const STRETCHES: usize = 6;
const MAX_JOINTS: usize = 128;
/// Metres in one step.
const QUANTUM: f32 = 0.0005;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Summary {
    frames: usize,
    /// For each stretch and joint: the mean, then how far least and greatest are from it.
    figures: Vec<(i32, u32, u32)>,
}

pub(super) struct SummaryBuilder {
    frames: usize,
    leg: f32,
    bones: Vec<usize>,
    /// For each stretch and bone: the least, the sum and the greatest.
    sums: [Vec<(f32, f64, f32)>; STRETCHES],
}

fn frames_of(stretch: usize, frames: usize) -> std::ops::Range<usize> {
    let first = stretch * frames / STRETCHES;
    first..((stretch + 1) * frames / STRETCHES).max(first + 1)
}

impl SummaryBuilder {
    pub fn new(character: &Character, frames: usize) -> Self {
        let joints = character.skeleton().joints();
        let mut bones: Vec<usize> = (0..joints.len()).filter(|&joint| joints[joint].kind == JointKind::Bone).collect();
        // Of a rig with a face or hair, the joints nearest the root are kept.
        bones.sort_by_cached_key(|&joint| character.skeleton().ancestors_and_self(joint).count());
        bones.truncate(MAX_JOINTS);
        bones.sort_unstable();
        let sums = std::array::from_fn(|_| vec![(f32::MAX, 0.0, f32::MIN); bones.len()]);
        Self { frames, leg: character.leg_length(), bones, sums }
    }

    pub fn push(&mut self, frame: usize, world: &[Affine3A]) {
        for stretch in (0..STRETCHES).filter(|&stretch| frames_of(stretch, self.frames).contains(&frame)) {
            for (place, (&joint, sum)) in self.bones.iter().zip(&mut self.sums[stretch]).enumerate() {
                let value = skin_point(&world[joint], stretch, self.leg)[(place + stretch) % 3] / QUANTUM;
                *sum = (value.min(sum.0), sum.1 + f64::from(value), value.max(sum.2));
            }
        }
    }

    pub fn finish(self) -> Summary {
        let mut figures = Vec::new();
        for (stretch, sums) in self.sums.into_iter().enumerate() {
            figures.extend(sums.into_iter().map(|(least, sum, most)| {
                let mean = (sum / frames_of(stretch, self.frames).len() as f64).round() as f32;
                (mean as i32, (mean - least).round() as u32, (most - mean).round() as u32)
            }));
        }
        Summary { frames: self.frames, figures }
    }
}

impl Summary {
    /// Millimetres that some joint has moved, at the least; `None` if the two differ in frames or joints.
    pub fn distance(&self, other: &Self) -> Option<f32> {
        let spread = |&(mean, below, above): &(i32, u32, u32)| {
            [0, -i64::from(below), i64::from(above)].map(|off| i64::from(mean) + off)
        };
        let steps =
            self.figures.iter().flat_map(spread).zip(other.figures.iter().flat_map(spread)).map(|(a, b)| (a - b).abs());
        let alike = self.frames == other.frames && self.figures.len() == other.figures.len();
        alike.then(|| (steps.max().unwrap_or(0) - 1).max(0) as f32 * QUANTUM * 1000.0)
    }
}
