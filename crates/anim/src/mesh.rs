//! Triangle meshes, their materials, and skinning.

use std::sync::Arc;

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
}

/// Triangles of one material. `normals` and `uvs` are empty or have one entry a vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub name: String,
    /// The node that holds the mesh. A mesh with no skin moves with it; a skinned one ignores it.
    pub node: usize,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// The origin is the image's top left, as in glTF.
    pub uvs: Vec<Vec2>,
    pub triangles: Vec<[u32; 3]>,
    pub material: Option<usize>,
    /// Empty for a rigid mesh, as are `influences` and `weights`.
    pub skin: Vec<SkinBinding>,
    /// For each vertex, its four heaviest entries of `skin`.
    pub influences: Vec<[u16; 4]>,
    /// For each vertex, weights that sum to one.
    pub weights: Vec<[f32; 4]>,
    pub morphs: Vec<MorphTarget>,
}

impl Mesh {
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

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask(f32),
    Blend,
}

/// An image file, not decoded.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    pub name: String,
    pub mime_type: String,
    pub bytes: Arc<[u8]>,
}

/// What survives a change of format: the base colour of a metallic-roughness material.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    /// Linear RGBA.
    pub base_color: [f32; 4],
    pub base_color_texture: Option<Texture>,
    pub metallic: f32,
    pub roughness: f32,
    pub alpha: AlphaMode,
    pub double_sided: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: [0.8, 0.8, 0.8, 1.0],
            base_color_texture: None,
            metallic: 0.0,
            roughness: 0.8,
            alpha: AlphaMode::Opaque,
            double_sided: false,
        }
    }
}
