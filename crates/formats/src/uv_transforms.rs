//! Bakes the transforms that materials put on texture coordinates into the meshes, since formats disagree on them.

use std::collections::BTreeMap;

use glam::Affine2;
use rigcast_anim::{MapKind, Material, Mesh};

/// A material as a file has it. A map with no entry takes its coordinates as they are.
pub struct Transformed {
    pub material: Material,
    pub transforms: BTreeMap<MapKind, Affine2>,
}

/// Maps that read one set through different transforms each get a set of their own.
pub fn bake(meshes: &mut [Mesh], read: Vec<Transformed>) -> Vec<Material> {
    let bake_one = |(number, Transformed { mut material, transforms }): (usize, Transformed)| {
        let known = material.maps.values().map(|map| map.uv_set + 1).max().unwrap_or(0);
        // For each set that results: the one that it is made from, and how.
        let mut sets: Vec<Option<(usize, Affine2)>> = vec![None; known];
        for (kind, map) in &mut material.maps {
            let wanted =
                Some((map.uv_set, transforms.get(kind).copied().filter(Affine2::is_finite).unwrap_or_default()));
            sets[map.uv_set] = sets[map.uv_set].or(wanted);
            map.uv_set = sets.iter().position(|set| *set == wanted).unwrap_or_else(|| {
                sets.push(wanted);
                sets.len() - 1
            });
        }
        for mesh in meshes.iter_mut().filter(|mesh| mesh.material == Some(number) && !mesh.uv_sets.is_empty()) {
            let stored = std::mem::take(&mut mesh.uv_sets);
            let made = sets.iter().enumerate().map(|(place, set)| {
                let (from, transform) = set.unwrap_or((place, Affine2::IDENTITY));
                stored.get(from).unwrap_or(&stored[0]).iter().map(|&uv| transform.transform_point2(uv)).collect()
            });
            mesh.uv_sets = made.chain(stored.iter().skip(known).cloned()).collect();
        }
        material
    };
    read.into_iter().enumerate().map(bake_one).collect()
}
