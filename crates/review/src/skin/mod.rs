//! A character's real skinned mesh, by part of the body. Nothing here uses the shapes that the solver fits to it.

mod collider;
mod patch;
mod regions;

use glam::Vec3;
use rigcast_anim::Mesh;
use rigcast_rig::Character;

use crate::body::model_world;
pub(crate) use collider::SkinCollider;
pub(crate) use patch::Patch;
pub(crate) use regions::Region;
use regions::{Owner, owners};

/// Of an upper arm or a thigh, the fraction from its base that merges into the trunk.
const BASE_FRACTION: f32 = 0.6;

pub(crate) struct SkinPart {
    pub region: Region,
    /// Empty for the trunk and the head.
    pub chain: String,
    pub patch: Patch,
}

impl SkinPart {
    /// A hand or a foot goes by its chain's name alone.
    pub fn name(&self) -> String {
        let chain = &self.chain;
        match self.region {
            Region::Trunk => "the trunk".to_owned(),
            Region::Head => "the head".to_owned(),
            Region::UpperArm => format!("{chain} above the elbow"),
            Region::Forearm => format!("{chain} below the elbow"),
            Region::Leg => format!("{chain} above the foot"),
            Region::Held => format!("what {chain} holds"),
            Region::Hand | Region::Foot | Region::Appendage => chain.clone(),
        }
    }
}

/// Poses are given as [`crate::model_world`] makes them.
#[derive(Default)]
pub struct Skin {
    /// None of them is empty.
    pub(crate) parts: Vec<SkinPart>,
    /// Trunk, head and legs as one surface: what an arm can be inside.
    pub(crate) body: Patch,
    /// In metres, less props and hair. A creature that is much longer than tall goes by its length.
    pub(crate) height: Option<f32>,
}

impl Skin {
    pub fn new(character: &Character, meshes: &[Mesh]) -> Self {
        let (by_joint, rest) =
            (owners(character, meshes), model_world(character, &character.posed(&Default::default())));
        let owner = |mesh: &Mesh, vertex| by_joint[mesh.joints_of(vertex).max_by(|a, b| a.1.total_cmp(&b.1))?.0];
        let mut by_vertex: Vec<Vec<Option<Owner>>> =
            meshes.iter().map(|mesh| (0..mesh.positions.len()).map(|vertex| owner(mesh, vertex)).collect()).collect();
        // A rigid mesh in a hand that has skin of its own is a sword or a shield.
        let is_hand = |owner: &Option<Owner>| matches!(owner, Some((Region::Hand, _)));
        if meshes.iter().zip(&by_vertex).any(|(mesh, owners)| !mesh.skin.is_empty() && owners.iter().any(is_hand)) {
            let rigid = meshes.iter().zip(&mut by_vertex).filter(|(mesh, _)| mesh.skin.is_empty());
            for (region, _) in rigid.flat_map(|(_, owners)| owners).filter(|owner| is_hand(owner)).flatten() {
                *region = Region::Held;
            }
        }
        let cut = |wanted: &dyn Fn(Owner) -> bool| {
            Patch::cut(meshes, &rest, |mesh, vertex| by_vertex[mesh][vertex].is_some_and(wanted))
        };
        let mut parts: Vec<SkinPart> = Vec::new();
        for &(region, chain) in by_vertex.iter().flatten().flatten() {
            if !parts.iter().any(|part| part.region == region && part.chain == chain) {
                let patch = cut(&|owner| owner == (region, chain));
                parts.push(SkinPart { region, chain: chain.to_owned(), patch });
            }
        }
        parts.sort_by_key(|part| (part.region as usize, part.chain.clone()));
        let body = cut(&|(region, _)| matches!(region, Region::Trunk | Region::Head | Region::Leg));
        for part in parts.iter_mut().filter(|part| matches!(part.region, Region::UpperArm | Region::Leg)) {
            let Some(&[base, next, ..]) = character.chain_joints(&part.chain).as_deref() else { continue };
            let [base, next] = [base, next].map(|joint| Vec3::from(rest[joint].translation));
            let is_free = |point: Vec3| (point - base).dot(next - base) > BASE_FRACTION * base.distance_squared(next);
            part.patch.keep_samples(&rest, is_free);
        }
        let flesh = parts.iter().filter(|part| part.region != Region::Held).flat_map(|part| part.patch.points(&rest));
        let size = flesh.map(|point| (point, point)).reduce(|(low, high), (at, _)| (low.min(at), high.max(at)));
        let height = size.map(|(low, high)| (high.y - low.y).max(0.6 * (high - low).max_element()));
        // A skin that covers only some of the skeleton says nothing of its size.
        Self { parts, body, height: height.filter(|height| *height > 1.3 * character.leg_length()) }
    }

    pub(crate) fn part(&self, region: Region, chain: &str) -> Option<&Patch> {
        self.parts.iter().find(|part| part.region == region && part.chain == chain).map(|part| &part.patch)
    }
}
