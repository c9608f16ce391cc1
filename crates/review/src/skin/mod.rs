//! Measures taken on a character's real skinned mesh, and not on the shapes that the solver fits to it.

mod collider;
mod patch;

use glam::{Affine3A, Vec3};
use rigcast_anim::Mesh;
use rigcast_rig::{Character, Digit, Part, Side, find_joint};

use crate::body::model_world;
pub(crate) use patch::Patch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Region {
    /// Torso, neck, head and thighs.
    Trunk,
    UpperArm(Side),
    Forearm(Side),
    Palm(Side),
    Fingers(Side),
    /// By its place among the character's legs.
    Foot(usize),
    /// Shins, and whatever hangs on joints of its own: hair, skirts, capes.
    Other,
}

/// A character's mesh, sorted by part of the body. Poses are given as [`crate::model_world`] makes them.
pub struct Skin {
    trunk: Patch,
    upper_arms: [Patch; 2],
    /// From the elbow to the fingertips.
    lower_arms: [Patch; 2],
    hands: [Patch; 2],
    palms: [Patch; 2],
    /// One for each of the character's legs.
    pub(crate) feet: Vec<Patch>,
    rest: Vec<Affine3A>,
}

/// The arms' vertices that are inside torso, head or thighs, without those that are inside at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Inside {
    pub upper_arms: usize,
    /// Forearms and hands.
    pub lower_arms: usize,
    /// How many vertices the arms have.
    pub of: usize,
}

impl Skin {
    pub fn new(character: &Character, meshes: &[Mesh]) -> Self {
        let (by_joint, rest) = (regions(character), model_world(character, &character.posed(&Default::default())));
        let region = |mesh: &Mesh, vertex| {
            mesh.joints_of(vertex).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(joint, _)| by_joint[joint])
        };
        let regions: Vec<Vec<Region>> = meshes
            .iter()
            .map(|mesh| (0..mesh.positions.len()).map(|vertex| region(mesh, vertex).unwrap_or(Region::Other)).collect())
            .collect();
        // A rigid mesh in a hand that has skin of its own is a sword or a shield.
        let in_hand = |region: &Region| matches!(region, Region::Palm(_) | Region::Fingers(_) | Region::Forearm(_));
        let has_skin =
            meshes.iter().zip(&regions).any(|(mesh, regions)| !mesh.skin.is_empty() && regions.iter().any(in_hand));
        let is_prop =
            |mesh: usize, vertex: usize| has_skin && meshes[mesh].skin.is_empty() && in_hand(&regions[mesh][vertex]);
        let cut = |wanted: &[Region]| {
            Patch::cut(meshes, &rest, |mesh, n| wanted.contains(&regions[mesh][n]) && !is_prop(mesh, n))
        };
        Self {
            trunk: cut(&[Region::Trunk]),
            upper_arms: Side::BOTH.map(|side| cut(&[Region::UpperArm(side)])),
            lower_arms: Side::BOTH.map(|side| cut(&[Region::Forearm(side), Region::Palm(side), Region::Fingers(side)])),
            hands: Side::BOTH.map(|side| cut(&[Region::Palm(side), Region::Fingers(side)])),
            palms: Side::BOTH.map(|side| cut(&[Region::Palm(side)])),
            feet: (0..character.legs().len()).map(|leg| cut(&[Region::Foot(leg)])).collect(),
            rest,
        }
    }

    /// Counts every vertex, in each of the poses.
    pub fn arms_inside(&self, poses: impl IntoIterator<Item = Vec<Affine3A>>) -> Vec<Inside> {
        let patches = [&self.upper_arms[0], &self.upper_arms[1], &self.lower_arms[0], &self.lower_arms[1]];
        let free = patches.map(|patch| self.free_at_rest(patch, usize::MAX));
        let of = patches.iter().map(|patch| patch.points(&self.rest).len()).sum();
        let count = |world: Vec<Affine3A>| {
            let trunk = self.trunk.collider(&world);
            let [a, b, c, d] = [0, 1, 2, 3].map(|n| {
                let points = patches[n].points(&world);
                free[n].iter().filter(|&&vertex| trunk.contains(points[vertex])).count()
            });
            Inside { upper_arms: a + b, lower_arms: c + d, of }
        };
        poses.into_iter().map(count).collect()
    }

    /// Metres between the skins of the two hands, without their fingers. Where they overlap it is the
    /// depth of that, with a minus.
    pub fn palm_gap(&self, world: &[Affine3A]) -> Option<f32> {
        let [left, right] = &self.palms;
        let depth = |palm: &Patch, hand: &Patch| {
            let collider = hand.collider(world);
            let inside = palm.points(world).into_iter().filter(|&point| collider.contains(point));
            inside.map(|point| collider.distance(point, f32::MAX)).fold(0.0, f32::max)
        };
        let overlap = depth(left, &self.hands[1]).max(depth(right, &self.hands[0]));
        gap(left, right, world).map(|gap| if overlap > 0.0 { -overlap } else { gap })
    }

    /// Metres between the two hands, fingers included.
    pub fn hand_gap(&self, world: &[Affine3A]) -> Option<f32> {
        gap(&self.hands[0], &self.hands[1], world)
    }

    /// Metres from a hand to torso, head or thighs.
    pub fn body_gap(&self, side: Side, world: &[Affine3A]) -> Option<f32> {
        let (hand, trunk) = (&self.hands[side as usize], self.trunk.collider(world));
        let points = hand.points(world);
        let touches = points.iter().step_by(16).any(|&point| trunk.contains(point));
        (!hand.is_empty() && !self.trunk.is_empty()).then(|| if touches { 0.0 } else { nearest(&points, &trunk) })
    }

    /// For each pose and side, metres that forearm or hand is inside the trunk at the deepest,
    /// going by an even sample of their vertices.
    pub(crate) fn depths(&self, poses: impl Iterator<Item = Vec<Affine3A>>) -> Option<Vec<[f32; 2]>> {
        const SAMPLE: usize = 96;
        let free = self.lower_arms.each_ref().map(|arm| self.free_at_rest(arm, SAMPLE));
        let depths = |world: Vec<Affine3A>| {
            let trunk = self.trunk.collider(&world);
            [0, 1].map(|side| {
                let points = self.lower_arms[side].points(&world);
                let inside = free[side].iter().map(|&vertex| points[vertex]).filter(|&point| trunk.contains(point));
                inside.map(|point| trunk.distance(point, f32::MAX)).fold(0.0, f32::max)
            })
        };
        (!self.trunk.is_empty() && free.iter().any(|free| !free.is_empty())).then(|| poses.map(depths).collect())
    }

    fn free_at_rest(&self, patch: &Patch, most: usize) -> Vec<usize> {
        let (points, trunk) = (patch.points(&self.rest), self.trunk.collider(&self.rest));
        let sample = (0..points.len()).step_by(points.len().div_ceil(most).max(1));
        sample.filter(|&vertex| !trunk.contains(points[vertex])).collect()
    }
}

fn nearest(points: &[Vec3], collider: &collider::SkinCollider) -> f32 {
    points.iter().fold(f32::MAX, |limit, &point| collider.distance(point, limit))
}

fn gap(a: &Patch, b: &Patch, world: &[Affine3A]) -> Option<f32> {
    let gap = nearest(&a.points(world), &b.collider(world)).min(nearest(&b.points(world), &a.collider(world)));
    (gap < f32::MAX).then_some(gap)
}

/// The region of each joint's skin.
fn regions(character: &Character) -> Vec<Region> {
    let skeleton = character.skeleton();
    let chain = |part: Part| character.chain_joints(&part.chain_name()).unwrap_or_default();
    let mut named: Vec<Option<Region>> = vec![None; skeleton.len()];
    let mut mark = |joints: &[usize], region: Region| joints.iter().for_each(|&joint| named[joint] = Some(region));
    let trunk = [Part::Spine, Part::Neck, Part::Head].into_iter().chain(Side::BOTH.map(Part::Clavicle)).flat_map(chain);
    let above_thighs = Side::BOTH.into_iter().filter_map(|side| chain(Part::Leg(side)).first().copied());
    for joint in trunk.chain(above_thighs).chain([character.pelvis()]) {
        mark(&skeleton.ancestors_and_self(joint).collect::<Vec<_>>(), Region::Trunk);
    }
    for (index, leg) in character.legs().into_iter().filter_map(|name| character.chain_joints(name)).enumerate() {
        mark(&leg[1..], Region::Other);
        mark(&leg[leg.len() - 1..], Region::Foot(index));
    }
    for side in Side::BOTH {
        let arm = chain(Part::Arm(side));
        let (upper, lower) = arm.split_at(arm.len() / 2);
        mark(upper, Region::UpperArm(side));
        mark(lower, Region::Forearm(side));
        mark(&arm[arm.len().saturating_sub(1)..], Region::Palm(side));
        Digit::ALL.into_iter().for_each(|digit| mark(&chain(Part::Finger(side, digit)), Region::Fingers(side)));
    }
    let spec = character.spec();
    let skipped = spec.chains.values().flat_map(|chain| &chain.skip);
    let helpers: Vec<usize> =
        spec.twist.iter().chain(skipped).filter_map(|label| find_joint(skeleton, label)).collect();
    let mut regions: Vec<Region> = Vec::with_capacity(skeleton.len());
    for (joint, named) in named.into_iter().enumerate() {
        let is_part = helpers.contains(&joint) || skeleton.joints()[joint].kind != rigcast_anim::JointKind::Bone;
        let inherited =
            skeleton.parent(joint).map(|parent| regions[parent]).filter(|&above| above != Region::Trunk || is_part);
        regions.push(named.or(inherited).unwrap_or(Region::Other));
    }
    regions
}
