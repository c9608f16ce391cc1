//! How well the end of one clip meets the start of the next, or its own.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Measure, Measured};
use crate::Check;
use crate::body::{SampledBody, rotation_between};

/// The first and last frame of a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ends([PoseSample; 2]);

/// The limbs' joints from the hips, in centimetres and centimetres a second. They are seen from
/// the pelvis, so that a loop may travel and turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PoseSample {
    places: Vec<Vec3>,
    velocities: Vec<Vec3>,
}

impl Ends {
    pub fn of(sampled: &SampledBody) -> Self {
        let (pelvis, last) = (sampled.body.character.pelvis(), sampled.sampling.frames - 1);
        let places = |frame: usize| -> Vec<Vec3> {
            let world = sampled.world_at_frame(frame as f64);
            let (hips, undo) = (
                Vec3::from(world[pelvis].translation),
                rotation_between(sampled.neutral[pelvis], world[pelvis]).inverse(),
            );
            let joints = sampled.body.limbs().flat_map(|limb| [limb.middle, limb.end]);
            let seen = joints.map(|joint| undo * (Vec3::from(world[joint].translation) - hips));
            seen.chain([Vec3::Y * hips.y]).map(|place| place * sampled.to_cm()).collect()
        };
        let step = sampled.sampling.step().min(last);
        let pose_sample = |frame: usize, from: usize| {
            let velocities =
                places(from + step).iter().zip(places(from)).map(|(b, a)| (*b - a) * sampled.sampling.rate()).collect();
            PoseSample { places: places(frame), velocities }
        };
        Self([pose_sample(0, 0), pose_sample(last, last - step)])
    }

    /// The jumps in pose and in speed from this clip's end to the start of `next`.
    fn jumps(&self, next: &Self) -> [f32; 2] {
        let most = |a: &[Vec3], b: &[Vec3]| a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
        let (end, start) = (&self.0[1], &next.0[0]);
        [most(&end.places, &start.places), most(&end.velocities, &start.velocities)]
    }
}

impl Measured {
    /// The seam from this clip into `next`, beyond what the source has there. `part` names it.
    pub fn seam_into(&self, next: &Self, part: &str) -> [Measure; 2] {
        let [own, result] = [0, 1].map(|side| self.ends[side].jumps(&next.ends[side]));
        let last = self.sampling.samples() - 1;
        // Longer arms magnify any jump in the source, so twice that is allowed.
        let at_end = |figure: usize| (0..=last).map(move |n| (n == last).then_some(result[figure] - 2.0 * own[figure]));
        [Measure::new(Check::SeamPose, part, at_end(0)), Measure::new(Check::SeamSpeed, part, at_end(1))]
    }
}
