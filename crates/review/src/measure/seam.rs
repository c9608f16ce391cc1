//! How well the end of one clip meets the start of the next, or its own.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Measure, Measured};
use crate::Check;
use crate::body::rotation_between;
use crate::sampled::SampledBody;

/// Centimetres within which one clip of a source ends as another starts.
const MEETS_CM: f32 = 2.0;
/// Of the clips that start nearly alike, so many are tried each way from the nearest.
const MAX_NEIGHBOURS: usize = 32;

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
    /// Lengths are multiplied by `growth`.
    pub fn of(sampled: &SampledBody, growth: f32) -> Self {
        let (pelvis, last) = (sampled.body.character.pelvis(), sampled.sampling.frames - 1);
        let places = |frame: usize| -> Vec<Vec3> {
            let world = sampled.world_at_frame(frame as f64);
            let (hips, undo) = (
                Vec3::from(world[pelvis].translation),
                rotation_between(sampled.neutral[pelvis], world[pelvis]).inverse(),
            );
            let joints = sampled.body.limbs().flat_map(|limb| [limb.middle, limb.end]);
            let seen = joints.map(|joint| undo * (Vec3::from(world[joint].translation) - hips));
            let height = sampled.levelled_point(hips, "", frame / sampled.sampling.step()).y;
            seen.chain([Vec3::Y * height]).map(|place| place * sampled.to_cm() * growth).collect()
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
    /// Longer arms magnify any jump in the source, so twice that is allowed.
    fn excess_jumps(&self, next: &Self) -> [f32; 2] {
        let [own, result] = [0, 1].map(|side| self.ends[side].jumps(&next.ends[side]));
        [0, 1].map(|figure| result[figure] - 2.0 * own[figure])
    }

    /// The seam from this clip into `next`, beyond what the source has there. `part` names it.
    pub fn seam_into(&self, next: &Self, part: &str) -> [Measure; 2] {
        let (excess, last) = (self.excess_jumps(next), self.sampling.samples() - 1);
        let at_end = |figure: usize| (0..=last).map(move |n| (n == last).then_some(excess[figure]));
        [Measure::new(Check::SeamPose, part, at_end(0)), Measure::new(Check::SeamSpeed, part, at_end(1))]
    }
}

/// The first poses of the clips that one source rig gives one target, in order of [`PoseSample::sum`].
pub struct ClipStarts<'a>(Vec<(f32, &'a str, &'a Measured)>);

impl PoseSample {
    /// Two poses that meet have nearly the same.
    fn sum(&self) -> f32 {
        self.places.iter().map(|place| place.element_sum()).sum()
    }
}

impl<'a> ClipStarts<'a> {
    /// Each clip with its name.
    pub fn new(clips: impl IntoIterator<Item = (&'a str, &'a Measured)>) -> Self {
        let mut starts: Vec<_> = clips.into_iter().map(|(name, clip)| (clip.ends[0].0[0].sum(), name, clip)).collect();
        starts.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(starts)
    }

    /// The worst jump from a clip into any other that starts, in the source, as it ends.
    pub fn worst_join(&self, clip: &Measured) -> Option<Measure> {
        let nearest = self.0.partition_point(|(sum, ..)| *sum < clip.ends[0].0[1].sum());
        let others = super::series::around(&self.0, nearest, MAX_NEIGHBOURS).iter();
        let meets = |next: &Measured| {
            !std::ptr::eq(clip, next)
                && clip.is_placed == next.is_placed
                && clip.ends[0].jumps(&next.ends[0])[0] < MEETS_CM
        };
        let jump = |next: &Measured| clip.excess_jumps(next)[0];
        let (_, name, next) = others.filter(|(.., next)| meets(next)).max_by(|a, b| jump(a.2).total_cmp(&jump(b.2)))?;
        clip.seam_into(next, &format!("the join to {name}")).into_iter().next()
    }
}
