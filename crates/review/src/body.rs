//! The landmarks of a character.

use glam::{Affine3A, Mat3, Quat, Vec3};
use rigcast_anim::{Clip, Transform};

use rigcast_rig::{Character, Part, Side};

use crate::skin::Skin;

/// Each joint's matrix to model space.
pub fn model_world(character: &Character, locals: &[Transform]) -> Vec<Affine3A> {
    let to_model = character.spec().space().file_to_model();
    let mut world: Vec<Affine3A> = Vec::with_capacity(locals.len());
    for (joint, local) in character.skeleton().joints().iter().zip(locals) {
        world.push(joint.parent.map_or(to_model, |parent| world[parent]) * local.to_affine());
    }
    world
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
    pub rests_neutrally: bool,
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
    pub fn landmarks(&self) -> impl Iterator<Item = usize> {
        let parts = [Part::Spine, Part::Head, Part::Clavicle(Side::Left), Part::Clavicle(Side::Right)];
        let limbs =
            self.limbs().flat_map(|limb| [limb.base, limb.middle].into_iter().chain(limb.hands()).chain(limb.toe));
        limbs.chain(parts.into_iter().filter_map(|part| self.chain_end(part))).chain([self.character.pelvis()])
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
