//! Mesh work that several formats share.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec2, Vec3};
use rigcast_anim::{Material, Mesh, MorphTarget, Skeleton, SkinBinding, Texture};

use crate::error::Fallible;

/// Adds the next vertex's four heaviest `(slot, weight)` shares, scaled to sum to one.
/// A vertex with no weight follows the first joint.
pub fn push_weights(mesh: &mut Mesh, shares: impl Iterator<Item = (usize, f32)>) -> Fallible<()> {
    let (mut slots, mut weights, mut used) = ([0u16; 4], [0f32; 4], 0);
    for (slot, weight) in shares.filter(|(_, weight)| *weight > 0.0 && *weight < 1e30) {
        let Some(slot) = u16::try_from(slot).ok().filter(|_| slot < mesh.skin.len()) else {
            let (vertex, count) = (mesh.weights.len(), mesh.skin.len());
            return Err(format!("vertex {vertex} is bound to joint {slot}, out of range: the skin has {count}"));
        };
        if let Some(at) = slots[..used].iter().position(|&known| known == slot) {
            weights[at] += weight;
        } else if used < 4 {
            (slots[used], weights[used]) = (slot, weight);
            used += 1;
        } else {
            let lightest = (0..4).min_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or_default();
            if weight > weights[lightest] {
                (slots[lightest], weights[lightest]) = (slot, weight);
            }
        }
    }
    let total: f32 = weights.iter().sum();
    mesh.influences.push(slots);
    mesh.weights.push(if total > 0.0 { weights.map(|weight| weight / total) } else { [1.0, 0.0, 0.0, 0.0] });
    Ok(())
}

/// Drops the vertices that no triangle uses, as when parts share one list; `None` if none is left.
pub fn without_loose_vertices(mut mesh: Mesh) -> Option<Mesh> {
    let mut used = vec![false; mesh.positions.len()];
    mesh.triangles.as_flattened().iter().for_each(|&corner| used[corner as usize] = true);
    if used.contains(&false) {
        let places = places(&used);
        mesh.triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = places[*corner as usize]);
        keep(&mut mesh.positions, &used);
        keep(&mut mesh.normals, &used);
        keep(&mut mesh.uvs, &used);
        keep(&mut mesh.influences, &used);
        keep(&mut mesh.weights, &used);
        mesh.morphs.iter_mut().for_each(|morph| keep(&mut morph.offsets, &used));
    }
    (!mesh.triangles.is_empty()).then_some(mesh)
}

/// The morph targets of a mesh's parts, each once.
pub fn morph_names<'a>(parts: &[&'a Mesh]) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    parts
        .iter()
        .flat_map(|part| &part.morphs)
        .map(|morph| morph.name.as_str())
        .filter(|name| seen.insert(*name))
        .collect()
}

/// Keeps the marked items.
pub fn keep<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
    items.shrink_to_fit();
}

/// Where each marked item lies after `keep`.
pub fn places(kept: &[bool]) -> Vec<u32> {
    kept.iter().scan(0, |next, &kept| Some(std::mem::replace(next, *next + u32::from(kept)))).collect()
}

pub fn check_finite(mesh: &Mesh) -> Fallible<()> {
    let mut points = mesh.positions.iter().chain(mesh.morphs.iter().flat_map(|morph| &morph.offsets));
    let finite = points.all(|point| point.is_finite()) && mesh.skin.iter().all(|bind| bind.mesh_to_joint.is_finite());
    finite.then_some(()).ok_or_else(|| "a vertex or a bind matrix is NaN or infinite".into())
}

/// A flattened matrix has no inverse.
pub fn inverse_or_identity(matrix: Affine3A) -> Affine3A {
    Some(matrix.inverse()).filter(Affine3A::is_finite).unwrap_or(Affine3A::IDENTITY)
}

/// The parts of each mesh, by their node and by whether they are rigid.
pub type Groups<'a> = BTreeMap<(usize, bool), Vec<&'a Mesh>>;

pub fn by_node(meshes: &[Mesh]) -> Groups<'_> {
    let mut groups = Groups::new();
    for mesh in meshes.iter().filter(|mesh| !mesh.triangles.is_empty()) {
        groups.entry((mesh.node, mesh.skin.is_empty())).or_default().push(mesh);
    }
    groups
}

/// The parts of one mesh as one list of vertices and one of triangles, in the parts' order.
pub fn merged(parts: &[&Mesh]) -> Mesh {
    let morphs = morph_names(parts).into_iter().map(|name| MorphTarget { name: name.into(), offsets: Vec::new() });
    let mut all =
        Mesh { name: parts[0].name.clone(), node: parts[0].node, morphs: morphs.collect(), ..Mesh::default() };
    let (smooth, mapped) =
        (parts.iter().all(|part| !part.normals.is_empty()), parts.iter().any(|part| !part.uvs.is_empty()));
    let mut slots = BTreeMap::new();
    for part in parts {
        let (base, end) = (all.positions.len(), all.positions.len() + part.positions.len());
        all.positions.extend(&part.positions);
        all.normals.extend(part.normals.iter().filter(|_| smooth));
        all.uvs.extend(&part.uvs);
        all.uvs.resize(if mapped { end } else { 0 }, Vec2::ZERO);
        all.triangles.extend(part.triangles.iter().map(|triangle| triangle.map(|corner| corner + base as u32)));
        let slot = |bind: &SkinBinding| {
            *slots.entry(bind.joint).or_insert_with(|| {
                all.skin.push(*bind);
                all.skin.len() as u16 - 1
            })
        };
        let moved: Vec<u16> = part.skin.iter().map(slot).collect();
        all.influences.extend(part.influences.iter().map(|own| own.map(|slot| moved[usize::from(slot)])));
        all.weights.extend(&part.weights);
        for morph in &mut all.morphs {
            morph
                .offsets
                .extend(part.morphs.iter().find(|own| own.name == morph.name).iter().flat_map(|own| &own.offsets));
            morph.offsets.resize(end, Vec3::ZERO);
        }
    }
    all
}

/// One world matrix a joint at which the meshes were bound. A skin gives that pose only up to a
/// transform of the whole, so each is placed with its topmost joint, or one shared with an earlier
/// skin, where that joint is. A joint in no skin rests below its parent.
pub fn bind_pose<'a>(skeleton: &Skeleton, meshes: impl Iterator<Item = &'a Mesh>) -> Vec<Affine3A> {
    let (rest, mut bound) = (skeleton.rest_world(), vec![None; skeleton.len()]);
    for mesh in meshes {
        let Some(anchor) = anchor(mesh, |joint| bound[joint].is_some()) else { continue };
        let placed = bound[anchor.joint].unwrap_or(rest[anchor.joint]) * anchor.mesh_to_joint;
        // A file that keeps its mesh where it was bound needs no placing, whatever pose its joints are left in.
        let is_posed = mesh.skin.iter().any(|bind| !close(rest[bind.joint] * bind.mesh_to_joint, placed));
        let mesh_to_world = if is_posed && bound[anchor.joint].is_none() && same_size(rest[mesh.node], placed) {
            rest[mesh.node]
        } else {
            placed
        };
        for bind in &mesh.skin {
            bound[bind.joint].get_or_insert(mesh_to_world * inverse_or_identity(bind.mesh_to_joint));
        }
    }
    let mut world: Vec<Affine3A> = Vec::with_capacity(skeleton.len());
    for (joint, bound) in skeleton.joints().iter().zip(bound) {
        world.push(
            bound.unwrap_or(joint.parent.map_or(Affine3A::IDENTITY, |parent| world[parent]) * joint.rest.to_affine()),
        );
    }
    world
}

/// The topmost of a skin's joints that `preferred` accepts, or else of all.
fn anchor(mesh: &Mesh, preferred: impl Fn(usize) -> bool) -> Option<SkinBinding> {
    mesh.skin.iter().copied().min_by_key(|bind| (!preferred(bind.joint), bind.joint))
}

fn close(a: Affine3A, b: Affine3A) -> bool {
    a.matrix3.abs_diff_eq(b.matrix3, 1e-2 * b.matrix3.x_axis.length())
}

fn same_size(a: Affine3A, b: Affine3A) -> bool {
    (a.matrix3.determinant() / b.matrix3.determinant() - 1.0).abs() < 0.05
}

/// Moves a mesh's vertices by a matrix.
pub fn transform(mesh: &mut Mesh, matrix: Affine3A) {
    let to_normal = inverse_or_identity(matrix).matrix3.transpose();
    mesh.positions.iter_mut().for_each(|point| *point = matrix.transform_point3(*point));
    mesh.normals.iter_mut().for_each(|normal| *normal = (to_normal * *normal).normalize_or(Vec3::Y));
    mesh.morphs
        .iter_mut()
        .flat_map(|morph| &mut morph.offsets)
        .for_each(|offset| *offset = matrix.transform_vector3(*offset));
}

/// Restates a skinned mesh in the space `holder`, as it lies at the pose `bound`. It deforms as before.
pub fn rebind(mesh: &mut Mesh, bound: &[Affine3A], holder: Affine3A) {
    let Some(anchor) = anchor(mesh, |_| true) else { return };
    let change = inverse_or_identity(holder) * bound[anchor.joint] * anchor.mesh_to_joint;
    if !change.abs_diff_eq(Affine3A::IDENTITY, 1e-4) {
        transform(mesh, change);
        mesh.skin.iter_mut().for_each(|bind| bind.mesh_to_joint *= inverse_or_identity(change));
    }
}

/// A material's texture and a safe file name for it, if it is of a kind that every format takes.
pub fn portable_texture<'a>(material: &'a Material, warnings: &mut Vec<String>) -> Option<(&'a Texture, String)> {
    let texture = material.base_color_texture.as_ref()?;
    let Some(extension @ ("png" | "jpeg")) = texture.mime_type.strip_prefix("image/") else {
        warnings.push(format!(
            "the texture \"{}\" is {}, not PNG or JPEG, and is left out",
            texture.name, texture.mime_type
        ));
        return None;
    };
    let stem = texture.name.rsplit_once('.').map_or(&*texture.name, |(stem, _)| stem);
    Some((
        texture,
        format!("{}.{}", crate::names::identifier(&crate::error::excerpt(stem)), extension.replace("jpeg", "jpg")),
    ))
}

/// The vertices that a morph target moves. The first always counts: importers drop a shape that lists none.
pub fn moved_vertices(morph: &MorphTarget) -> impl Iterator<Item = usize> + Clone {
    (0..morph.offsets.len()).filter(|&vertex| vertex == 0 || morph.offsets[vertex] != Vec3::ZERO)
}

/// Makes one vertex of the corners that share a point, a normal and a texture coordinate.
#[derive(Default)]
pub struct Welder {
    known: std::collections::HashMap<(usize, [u32; 3], [u32; 2]), u32>,
    /// The point of each vertex so far.
    pub points: Vec<usize>,
}

impl Welder {
    pub fn vertex(&mut self, mesh: &mut Mesh, point: usize, normal: Option<Vec3>, uv: Option<Vec2>) -> u32 {
        let key = (
            point,
            normal.unwrap_or_default().to_array().map(f32::to_bits),
            uv.unwrap_or_default().to_array().map(f32::to_bits),
        );
        *self.known.entry(key).or_insert_with(|| {
            mesh.normals.extend(normal);
            mesh.uvs.extend(uv);
            self.points.push(point);
            self.points.len() as u32 - 1
        })
    }
}
