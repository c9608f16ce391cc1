//! Some of a character's vertices, and the triangles between them, which can be posed alone.

use std::collections::HashMap;

use glam::{Affine3A, Vec3};
use rigcast_anim::Mesh;

use super::collider::{SkinCollider, sort_into_clusters};

#[derive(Default)]
pub(crate) struct Patch {
    pieces: Vec<Mesh>,
    /// Over the vertices of all pieces, one after another.
    triangles: Vec<[u32; 3]>,
}

impl Patch {
    /// The vertices that are `wanted`, by mesh and index. Copies of one, as along a seam, count once.
    pub fn cut(meshes: &[Mesh], rest: &[Affine3A], wanted: impl Fn(usize, usize) -> bool) -> Self {
        let (mut patch, mut count) = (Self::default(), 0);
        for (index, mesh) in meshes.iter().enumerate() {
            let mut piece = Mesh { node: mesh.node, skin: mesh.skin.clone(), ..Mesh::default() };
            let mut welded: HashMap<[u32; 3], u32> = HashMap::new();
            let mut renumber = |vertex: usize| {
                *welded.entry(mesh.positions[vertex].to_array().map(f32::to_bits)).or_insert_with(|| {
                    piece.positions.push(mesh.positions[vertex]);
                    piece.influences.extend(mesh.influences.get(vertex));
                    piece.weights.extend(mesh.weights.get(vertex));
                    count += 1;
                    count - 1
                })
            };
            let numbers: Vec<Option<u32>> =
                (0..mesh.positions.len()).map(|n| wanted(index, n).then(|| renumber(n))).collect();
            let whole =
                |&[a, b, c]: &[u32; 3]| Some([numbers[a as usize]?, numbers[b as usize]?, numbers[c as usize]?]);
            patch.triangles.extend(mesh.triangles.iter().filter_map(whole));
            patch.pieces.extend((!piece.positions.is_empty()).then_some(piece));
        }
        let positions = patch.points(rest);
        sort_into_clusters(&mut patch.triangles, &positions);
        patch
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn points(&self, world: &[Affine3A]) -> Vec<Vec3> {
        self.pieces.iter().flat_map(|piece| piece.posed_positions(world)).collect()
    }

    pub(super) fn collider(&self, world: &[Affine3A]) -> SkinCollider {
        SkinCollider::new(&self.triangles, &self.points(world))
    }
}
