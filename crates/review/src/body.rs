//! The landmarks of a character, and where they go in a clip.

use std::borrow::Cow;
use std::collections::BTreeMap;

use glam::{Affine3A, Mat3, Quat, Vec3};
use rigcast_anim::{Clip, Transform};
use rigcast_retarget::footing::FootingTrack;
use rigcast_rig::{Character, Part, Side};

use crate::skin::{Patch, Region, Skin};

/// An adult's height, and its leg from hip to ankle, in centimetres. Lengths are reported at this size.
const ADULT_HEIGHT: f32 = 170.0;
const ADULT_LEG: f32 = 85.0;

/// Each joint's matrix to model space.
pub fn model_world(character: &Character, locals: &[Transform]) -> Vec<Affine3A> {
    let to_model = character.spec().space().file_to_model();
    character.skeleton().world(locals).into_iter().map(|matrix| to_model * matrix).collect()
}

/// [`model_world`] at a frame of a clip.
pub fn world_at(character: &Character, clip: &Clip, frame: usize) -> Vec<Affine3A> {
    model_world(character, &clip.pose_at(character.skeleton(), frame as f64 / clip.fps))
}

/// A leg or an arm.
#[derive(Clone, Debug)]
pub(crate) struct Limb {
    pub chain: String,
    pub base: usize,
    /// The knee or elbow; in a chain of two joints, the base again.
    pub middle: usize,
    pub end: usize,
    /// The ball of a foot.
    pub toe: Option<usize>,
    /// Joints below a wrist that are no finger's. Some rigs turn the hand with one of those.
    pub below_end: Vec<usize>,
    /// With one knee or elbow, and a joint at its end. Only such a limb can lie as another does, bone for bone.
    pub is_ordinary: bool,
}

impl Limb {
    fn find(character: &Character, chain: &str, rest: &[Affine3A]) -> Option<Self> {
        let joints = character.chain_joints(chain)?;
        let (base, end) = (joints[0], joints[joints.len() - 1]);
        let apart = |a: usize, b: usize| rest[a].translation.distance(rest[b].translation);
        let lopsided = |joint: &usize| (apart(*joint, base) - apart(*joint, end)).abs();
        let inner = joints.iter().copied().filter(|&joint| joint != base && joint != end);
        let toe = match Part::from_chain_name(chain) {
            Some(Part::Leg(side)) => character.chain_joints(&Part::Toe(side).chain_name()).map(|toe| toe[0]),
            _ => None,
        };
        let middle = inner.min_by(|a, b| lopsided(a).total_cmp(&lopsided(b))).unwrap_or(base);
        let chained: Vec<usize> =
            character.spec().chains.keys().filter_map(|chain| character.chain_joints(chain)).flatten().collect();
        let is_below = |&joint: &usize| character.skeleton().parent(joint) == Some(end) && !chained.contains(&joint);
        let is_arm = matches!(Part::from_chain_name(chain), Some(Part::Arm(_)));
        let below_end = (0..rest.len()).filter(|joint| is_arm && is_below(joint)).collect();
        Some(Self {
            chain: chain.to_owned(),
            base,
            middle,
            end,
            toe,
            below_end,
            is_ordinary: character.is_ordinary_limb(chain),
        })
    }

    pub fn bones(&self) -> [[usize; 2]; 2] {
        [[self.base, self.middle], [self.middle, self.end]]
    }

    /// The joints that could be what turns its hand.
    pub fn hands(&self) -> impl Iterator<Item = usize> {
        self.below_end.iter().copied().chain([self.end])
    }

    pub fn foot(&self) -> impl Iterator<Item = usize> + use<> {
        std::iter::once(self.end).chain(self.toe)
    }
}

pub(crate) struct Body<'a> {
    pub character: &'a Character,
    pub skin: &'a Skin,

    pub legs: Vec<Limb>,
    /// Left, then right.
    pub arms: [Option<Limb>; 2],
    pub rest: Vec<Affine3A>,
    rests_neutrally: bool,
}

impl<'a> Body<'a> {
    pub fn new(character: &'a Character, skin: &'a Skin) -> Self {
        let rest = model_world(character, &character.posed(&Default::default()));
        let legs = character.legs().into_iter().filter_map(|chain| Limb::find(character, chain, &rest)).collect();
        let arms = Side::BOTH.map(|side| Limb::find(character, &Part::Arm(side).chain_name(), &rest));
        Self { character, skin, legs, arms, rest, rests_neutrally: character.has_neutral_rest() }
    }

    pub fn limbs(&self) -> impl Iterator<Item = &Limb> {
        self.legs.iter().chain(self.arms.iter().flatten())
    }

    pub fn limb(&self, chain: &str) -> Option<&Limb> {
        self.limbs().find(|limb| limb.chain == chain)
    }

    /// Legs, then arms; left, then right.
    pub fn humanoid(&self) -> Option<[[&Limb; 2]; 2]> {
        let [left, right] = Side::BOTH.map(|side| self.limb(&Part::Leg(side).chain_name()));
        Some([[left?, right?], [self.arms[0].as_ref()?, self.arms[1].as_ref()?]])
    }

    pub fn at_rest(&self, joint: usize) -> Vec3 {
        self.rest[joint].translation.into()
    }

    pub fn chain_end(&self, part: Part) -> Option<usize> {
        self.character.chain_joints(&part.chain_name())?.last().copied()
    }

    /// The joints whose paths are cached.
    fn landmarks(&self) -> impl Iterator<Item = usize> {
        let parts = [Part::Spine, Part::Head, Part::Clavicle(Side::Left), Part::Clavicle(Side::Right)];
        let limbs =
            self.limbs().flat_map(|limb| [limb.base, limb.middle].into_iter().chain(limb.hands()).chain(limb.toe));
        limbs.chain(parts.into_iter().filter_map(|part| self.chain_end(part))).chain([self.character.pelvis()])
    }
}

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

/// A body playing a clip, with the paths of its landmarks cached.
pub(crate) struct SampledBody<'a> {
    pub body: &'a Body<'a>,
    pub clip: &'a Clip,
    pub sampling: Sampling,
    /// The pose that rotations are measured from.
    pub neutral: Vec<Affine3A>,
    pub floor: f32,
    /// What is under its parts, where that is not the floor.
    pub ground: Vec<FootingTrack>,
    /// Metres.
    pub leg: f32,
    paths: BTreeMap<usize, Vec<Affine3A>>,
}

impl<'a> SampledBody<'a> {
    pub fn new(body: &'a Body<'a>, clip: &'a Clip, sampling: Sampling) -> Self {
        let (floor, leg) = (body.character.floor(), body.character.leg_length());
        let mut sampled = Self {
            body,
            clip,
            sampling,
            neutral: body.rest.clone(),
            floor,
            ground: Vec::new(),
            leg,
            paths: BTreeMap::new(),
        };
        let mut paths: BTreeMap<usize, Vec<Affine3A>> = body.landmarks().map(|joint| (joint, Vec::new())).collect();
        for sample in sampled.samples() {
            let world = sampled.world(sample);
            paths.iter_mut().for_each(|(&joint, path)| path.push(world[joint]));
        }
        sampled.paths = paths;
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

    pub fn world(&self, sample: usize) -> Vec<Affine3A> {
        self.world_at_frame((sample * self.sampling.step()) as f64)
    }

    pub fn world_at_frame(&self, frame: f64) -> Vec<Affine3A> {
        let character = self.body.character;
        model_world(character, &self.clip.pose_at(character.skeleton(), frame / self.sampling.fps))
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
        self.paths[&joint][sample].translation.into()
    }

    pub fn bone(&self, [from, to]: [usize; 2], sample: usize) -> Vec3 {
        self.position(to, sample) - self.position(from, sample)
    }

    pub fn rotation_from_neutral(&self, joint: usize, sample: usize) -> Quat {
        rotation_between(self.neutral[joint], self.paths[&joint][sample])
    }

    /// Where the pelvis carries the top of each leg. Some animators slide the legs themselves about.
    fn hip_joints(&self, sample: usize) -> Option<[Vec3; 2]> {
        let (pelvis, [legs, _]) = (self.body.character.pelvis(), self.body.humanoid()?);
        let carry = self.paths[&pelvis][sample] * self.neutral[pelvis].inverse();
        Some(legs.map(|leg| carry.transform_point3(self.neutral[leg.base].translation.into())))
    }

    /// Midway between the legs' tops. A pelvis joint itself sits anywhere from crotch to waist.
    pub fn hips(&self, sample: usize) -> Vec3 {
        let pelvis = || self.position(self.body.character.pelvis(), sample);
        self.hip_joints(sample).map_or_else(pelvis, |[left, right]| left.midpoint(right))
    }

    /// From the right hip to the left, on a humanoid.
    pub fn hip_line(&self, sample: usize) -> Vec3 {
        self.hip_joints(sample).map_or(Vec3::ZERO, |[left, right]| left - right)
    }

    /// From the hips to the middle of the shoulders.
    pub fn torso(&self, sample: usize) -> Option<Vec3> {
        let [_, [left, right]] = self.body.humanoid()?;
        Some(self.position(left.base, sample).midpoint(self.position(right.base, sample)) - self.hips(sample))
    }
}

pub(crate) fn rotation_between(from: Affine3A, to: Affine3A) -> Quat {
    let rotation = Mat3::from(to.matrix3 * from.matrix3.inverse());
    let [x, y, z] = [rotation.x_axis, rotation.y_axis, rotation.z_axis].map(Vec3::normalize_or_zero);
    glam::Vec4::from(Quat::from_mat3(&Mat3::from_cols(x, y, z))).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

/// Degrees between two directions; zero if either has no length.
pub(crate) fn degrees(a: Vec3, b: Vec3) -> f32 {
    glam::Vec2::new(a.dot(b), a.cross(b).length()).to_angle().to_degrees()
}

/// The move that would make the ground under a chain, or else under the body, the level floor.
pub(crate) fn levelling(ground: &[FootingTrack], chain: &str, frame: usize) -> Option<Affine3A> {
    let track = [chain, ""].into_iter().find_map(|name| ground.iter().find(|track| track.chain == name))?;
    Some(track.footings.get(frame)?.placement().inverse())
}
