//! How well the end of one clip meets the start of the next, or its own.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Measure, Measured};
use crate::Check;
use crate::body::{Played, turn_between};

/// The first and last frame of a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ends([Instant; 2]);

/// The limbs' joints from the hips, in centimetres and centimetres a second. They are seen from
/// the pelvis, so that a loop may travel and turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Instant {
    places: Vec<Vec3>,
    velocities: Vec<Vec3>,
}

impl Ends {
    pub fn of(played: &Played) -> Self {
        let (pelvis, last) = (played.body.character.pelvis(), played.sampling.frames - 1);
        let places = |frame: usize| -> Vec<Vec3> {
            let world = played.world_at_frame(frame as f64);
            let (hips, undo) =
                (Vec3::from(world[pelvis].translation), turn_between(played.neutral[pelvis], world[pelvis]).inverse());
            let joints = played.body.limbs().flat_map(|limb| [limb.middle, limb.end]);
            let seen = joints.map(|joint| undo * (Vec3::from(world[joint].translation) - hips));
            seen.chain([Vec3::Y * hips.y]).map(|place| place * played.to_cm()).collect()
        };
        let step = played.sampling.step().min(last);
        let instant = |frame: usize, from: usize| {
            let velocities =
                places(from + step).iter().zip(places(from)).map(|(b, a)| (*b - a) * played.sampling.rate()).collect();
            Instant { places: places(frame), velocities }
        };
        Self([instant(0, 0), instant(last, last - step)])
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
        let [own, made] = [0, 1].map(|side| self.ends[side].jumps(&next.ends[side]));
        let last = self.sampling.samples() - 1;
        // Longer arms on the same legs make more of whatever the source has.
        let at_end = |figure: usize| (0..=last).map(move |n| (n == last).then_some(made[figure] - 2.0 * own[figure]));
        [Measure::new(Check::SeamPose, part, at_end(0)), Measure::new(Check::SeamSpeed, part, at_end(1))]
    }
}
