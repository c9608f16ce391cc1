//! A body playing a clip, and where its landmarks go.

use std::borrow::Cow;
use std::collections::BTreeSet;

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::Clip;
use rigcast_retarget::analysis::Analysis;
use rigcast_retarget::footing::FootingTrack;

use crate::body::{Body, Limb, model_world, rotation_between};
use crate::skin::{Patch, Region};

/// An adult's height, and its leg from hip to ankle, in centimetres. Lengths are reported at this size.
const ADULT_HEIGHT: f32 = 170.0;
const ADULT_LEG: f32 = 85.0;

/// The samples whose whole poses are kept, which is two minutes of them. Those of a longer clip are worked out again.
const KEPT_POSES: usize = 3600;

/// Which frames of a clip are looked at: about thirty a second.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Sampling {
    pub fps: f64,
    pub frames: usize,
}

impl Sampling {
    /// Frames from one sample to the next.
    pub fn step(self) -> usize {
        ((self.fps / 30.0).round() as usize).max(1)
    }

    pub fn samples(self) -> usize {
        self.frames.div_ceil(self.step())
    }

    /// Samples a second.
    pub fn rate(self) -> f32 {
        self.fps as f32 / self.step() as f32
    }

    /// The first and last frame of a run of samples.
    pub(crate) fn frames_of(self, samples: std::ops::Range<usize>) -> [usize; 2] {
        [samples.start * self.step(), (samples.end * self.step()).min(self.frames) - 1]
    }

    pub(crate) fn samples_in(self, seconds: f32) -> usize {
        ((seconds * self.rate()).round() as usize).max(1)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Motion<'a> {
    /// As it was solved from.
    Source(&'a Analysis),
    Result(&'a Clip),
}

/// A body playing a clip, with the paths of its landmarks cached.
pub(crate) struct SampledBody<'a> {
    pub body: &'a Body<'a>,
    motion: Motion<'a>,
    pub sampling: Sampling,
    /// The pose that rotations are measured from.
    pub neutral: Vec<Affine3A>,
    pub floor: f32,
    /// What is under its parts, where that is not the floor.
    pub ground: Vec<FootingTrack>,
    /// Metres.
    pub leg: f32,
    /// By joint and sample, a landmark's position and its rotation from the neutral pose.
    paths: Vec<Vec<(Vec3, Quat)>>,
    /// By sample, where the pelvis carries the top of each leg of a humanoid. Some animators slide the legs themselves about.
    hip_joints: Vec<[Vec3; 2]>,
    poses: Vec<Vec<Affine3A>>,
}

impl<'a> SampledBody<'a> {
    pub fn new(body: &'a Body<'a>, motion: Motion<'a>, sampling: Sampling) -> Self {
        let character = body.character;
        let (neutral, floor, leg) = match motion {
            Motion::Source(source) => (model_world(character, &source.t_pose()), source.floor(), source.leg_length()),
            Motion::Result(_) => (body.rest.clone(), character.floor(), character.leg_length()),
        };
        let to_pelvis = neutral[character.pelvis()].inverse();
        let hips = body
            .humanoid()
            .map(|[legs, _]| legs.map(|leg| to_pelvis.transform_point3(neutral[leg.base].translation.into())));
        let (mut paths, landmarks) = (vec![Vec::new(); neutral.len()], BTreeSet::from_iter(body.landmarks()));
        landmarks.iter().for_each(|&joint| paths[joint].reserve_exact(sampling.samples()));
        let (ground, hip_joints, poses) = Default::default();
        let mut sampled = Self { body, motion, sampling, neutral, floor, ground, leg, paths, hip_joints, poses };
        for sample in sampled.samples() {
            let world = sampled.world(sample).into_owned();
            for &joint in &landmarks {
                let rotation = rotation_between(sampled.neutral[joint], world[joint]);
                sampled.paths[joint].push((world[joint].translation.into(), rotation));
            }
            sampled.hip_joints.extend(hips.map(|hips| hips.map(|hip| world[character.pelvis()].transform_point3(hip))));
            sampled.poses.extend((sample < KEPT_POSES).then_some(world));
        }
        sampled
    }

    pub fn samples(&self) -> std::ops::Range<usize> {
        0..self.sampling.samples()
    }

    /// Centimetres in one of this body's metres, were it as tall as an adult. That is what a viewer sees.
    pub fn to_cm(&self) -> f32 {
        self.body.skin.height.map_or(self.to_leg_cm(), |height| ADULT_HEIGHT / height)
    }

    /// The same, were its legs as long as an adult's. That is how two bodies' steps compare.
    pub fn to_leg_cm(&self) -> f32 {
        ADULT_LEG / self.leg
    }

    /// One sample in about every tenth of a second, and the last, for what takes long to measure.
    pub fn sparse_samples(&self) -> impl Iterator<Item = usize> + use<> {
        let (stride, end) = (self.sampling.samples_in(0.1), self.samples().end);
        (0..end).filter(move |sample| sample.is_multiple_of(stride) || sample + 1 == end)
    }

    /// Centimetres from the floor up to the lowest of some skin, or `ceiling` if it is higher.
    pub fn height_of(&self, patch: &Patch, world: &[Affine3A], ceiling: f32) -> f32 {
        (patch.lowest(world, self.floor + ceiling / self.to_cm()) - self.floor) * self.to_cm()
    }

    /// The height of a foot's joint when it stands on the floor: as at rest, if the rest stands on one.
    pub fn standing_height(&self, leg: &Limb, joint: usize) -> f32 {
        let character = self.body.character;
        let at_rest = |joint: usize| self.body.at_rest(joint).y - character.floor();
        let stands = (0.02..0.6).contains(&(at_rest(leg.end) / self.leg))
            && leg.foot().all(|joint| at_rest(joint) > -0.02 * self.leg);
        let height = |joint: usize| self.neutral[joint].translation.y;
        let lowest = leg.foot().map(height).fold(f32::MAX, f32::min);
        let likely = height(joint) - lowest + self.leg * if leg.toe.is_some() { 0.02 } else { 0.07 };
        let has_sole = self.body.skin.part(Region::Foot, &leg.chain).is_some() && at_rest(leg.end) < 0.6 * self.leg;
        self.floor + if has_sole || stands && self.body.rests_neutrally { at_rest(joint) } else { likely }
    }

    pub fn world(&self, sample: usize) -> Cow<'_, [Affine3A]> {
        let sampled = || self.world_at_frame((sample * self.sampling.step()) as f64).into();
        self.poses.get(sample).map_or_else(sampled, Cow::from)
    }

    pub fn world_at_frame(&self, frame: f64) -> Vec<Affine3A> {
        let character = self.body.character;
        let locals = match self.motion {
            Motion::Source(source) => source.pose_at(frame),
            Motion::Result(clip) => clip.pose_at(character.skeleton(), frame / self.sampling.fps),
        };
        model_world(character, &locals)
    }

    /// A pose as it would be, were the ground under a chain the level floor.
    pub fn levelled<'w>(&self, world: &'w [Affine3A], chain: &str, frame: usize) -> Cow<'w, [Affine3A]> {
        levelling(&self.ground, chain, frame)
            .map_or(world.into(), |by| world.iter().map(|matrix| by * *matrix).collect())
    }

    /// The same for one point.
    pub fn levelled_point(&self, point: Vec3, chain: &str, sample: usize) -> Vec3 {
        levelling(&self.ground, chain, sample * self.sampling.step()).map_or(point, |by| by.transform_point3(point))
    }

    pub fn position(&self, joint: usize, sample: usize) -> Vec3 {
        self.paths[joint][sample].0
    }

    pub fn bone(&self, [from, to]: [usize; 2], sample: usize) -> Vec3 {
        self.position(to, sample) - self.position(from, sample)
    }

    pub fn rotation_from_neutral(&self, joint: usize, sample: usize) -> Quat {
        self.paths[joint][sample].1
    }

    /// Midway between the legs' tops. A pelvis joint itself sits anywhere from crotch to waist.
    pub fn hips(&self, sample: usize) -> Vec3 {
        let pelvis = || self.position(self.body.character.pelvis(), sample);
        self.hip_joints.get(sample).map_or_else(pelvis, |&[left, right]| left.midpoint(right))
    }

    /// From the right hip to the left, on a humanoid.
    pub fn hip_line(&self, sample: usize) -> Vec3 {
        self.hip_joints.get(sample).map_or(Vec3::ZERO, |&[left, right]| left - right)
    }

    /// From the hips to the middle of the shoulders.
    pub fn torso(&self, sample: usize) -> Option<Vec3> {
        let [_, [left, right]] = self.body.humanoid()?;
        Some(self.position(left.base, sample).midpoint(self.position(right.base, sample)) - self.hips(sample))
    }
}

/// The move that would make the ground under a chain, or else under the body, the level floor.
pub(crate) fn levelling(ground: &[FootingTrack], chain: &str, frame: usize) -> Option<Affine3A> {
    let track = [chain, ""].into_iter().find_map(|name| ground.iter().find(|track| track.chain == name))?;
    Some(track.footings.get(frame)?.placement().inverse())
}
