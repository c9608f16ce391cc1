//! Triangle meshes, and skinning.

use glam::{Affine3A, Vec2, Vec3};

/// Ties a mesh to one joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SkinBinding {
    pub joint: usize,
    /// The inverse bind matrix.
    pub mesh_to_joint: Affine3A,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    pub name: String,
    /// One a vertex.
    pub offsets: Vec<Vec3>,
    /// Its weight where no curve drives it.
    pub weight: f32,
}

/// Triangles of one material. `normals` is empty or has one entry a vertex, as has each set of `uv_sets`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub name: String,
    /// The node that holds the mesh. A mesh with no skin moves with it; a skinned one ignores it.
    pub node: usize,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// The origin is the image's top left, as in glTF.
    pub uv_sets: Vec<Vec<Vec2>>,
    pub triangles: Vec<[u32; 3]>,
    pub material: Option<usize>,
    /// Empty for a rigid mesh, as are `influences` and `weights`.
    pub skin: Vec<SkinBinding>,
    /// For each vertex, its four heaviest entries of `skin`.
    pub influences: Vec<[u16; 4]>,
    /// For each vertex, weights that sum to one.
    pub weights: Vec<[f32; 4]>,
    /// For each vertex, its further influences, on the scale of `weights`; empty if no vertex has any.
    /// Files get them back, and measuring does without them.
    pub minor_weights: Vec<Vec<(u16, f32)>>,
    pub morphs: Vec<MorphTarget>,
}

impl Mesh {
    /// Every entry of `skin` that moves a vertex, with weights that sum to one.
    pub fn all_weights(&self, vertex: usize) -> impl Iterator<Item = (u16, f32)> + '_ {
        let minor = self.minor_weights.get(vertex).map_or(&[][..], Vec::as_slice);
        let total = 1.0 + minor.iter().map(|(_, weight)| weight).sum::<f32>();
        let shares = self.influences[vertex].into_iter().zip(self.weights[vertex]).chain(minor.iter().copied());
        shares.filter(|(_, weight)| *weight > 0.0).map(move |(slot, weight)| (slot, weight / total))
    }

    /// The most entries of `skin` that move one vertex, counted as four at least.
    pub fn max_influences(&self) -> usize {
        4 + self.minor_weights.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The node that a rigid mesh moves with, or the first joint of a skinned one.
    pub fn carrier(&self) -> usize {
        self.skin.iter().map(|bind| bind.joint).min().unwrap_or(self.node)
    }

    /// The joints that move a vertex, with their weights.
    pub fn joints_of(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> + '_ {
        let skinned = self.influences.get(vertex).zip(self.weights.get(vertex));
        let shares = skinned.into_iter().flat_map(|(slots, weights)| slots.iter().zip(weights));
        shares
            .filter(|(_, weight)| **weight > 0.0)
            .map(|(&slot, &weight)| (self.skin[usize::from(slot)].joint, weight))
            .chain(self.skin.is_empty().then_some((self.node, 1.0)))
    }

    /// Each vertex, given the world matrix of every joint.
    pub fn posed_positions(&self, world: &[Affine3A]) -> Vec<Vec3> {
        self.posed(&self.positions, world, Affine3A::transform_point3)
    }

    pub fn posed_normals(&self, world: &[Affine3A]) -> Vec<Vec3> {
        self.posed(&self.normals, world, Affine3A::transform_vector3).into_iter().map(Vec3::normalize_or_zero).collect()
    }

    fn posed(&self, values: &[Vec3], world: &[Affine3A], carry: impl Fn(&Affine3A, Vec3) -> Vec3) -> Vec<Vec3> {
        if self.skin.is_empty() {
            return values.iter().map(|&value| carry(&world[self.node], value)).collect();
        }
        let palette: Vec<Affine3A> = self.skin.iter().map(|bind| world[bind.joint] * bind.mesh_to_joint).collect();
        let blend = |((&value, slots), weights): ((&Vec3, &[u16; 4]), &[f32; 4])| {
            let shares = slots.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
            shares.map(|(&slot, &weight)| carry(&palette[usize::from(slot)], value) * weight).sum()
        };
        values.iter().zip(&self.influences).zip(&self.weights).map(blend).collect()
    }
}
