//! Mesh operations that several formats share.

use std::collections::BTreeMap;

use glam::{Affine2, Affine3A, Vec2, Vec3};
use rigcast_anim::{Mesh, MorphTarget, Skeleton, SkinBinding};

use crate::error::Fallible;
use crate::limits;

/// Adds the next vertex's `(slot, weight)` shares. A vertex with no weight follows the first joint.
pub fn push_weights(mesh: &mut Mesh, shares: impl Iterator<Item = (usize, f32)>) -> Fallible<()> {
    let (mut slots, mut weights, mut used, mut minor) = ([0u16; 4], [0f32; 4], 0, Vec::<(u16, f32)>::new());
    for (slot, weight) in shares.filter(|(_, weight)| *weight > 0.0 && *weight < 1e30) {
        let Some(slot) = u16::try_from(slot).ok().filter(|_| slot < mesh.skin.len()) else {
            let (vertex, count) = (mesh.weights.len(), mesh.skin.len());
            return Err(format!("vertex {vertex} is bound to joint {slot}, out of range: the skin has {count}"));
        };
        if let Some(at) = slots[..used].iter().position(|&known| known == slot) {
            weights[at] += weight;
        } else if let Some(known) = minor.iter_mut().find(|known| known.0 == slot) {
            known.1 += weight;
        } else if used < 4 {
            (slots[used], weights[used]) = (slot, weight);
            used += 1;
        } else {
            limits::check("joints on one vertex", used + minor.len() + 1, limits::INFLUENCES)?;
            let lightest = (0..4).min_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or_default();
            minor.push(match weight > weights[lightest] {
                true => {
                    (std::mem::replace(&mut slots[lightest], slot), std::mem::replace(&mut weights[lightest], weight))
                }
                false => (slot, weight),
            });
        }
    }
    let total: f32 = weights.iter().sum();
    if !minor.is_empty() || !mesh.minor_weights.is_empty() {
        mesh.minor_weights.resize(mesh.weights.len(), Vec::new());
        mesh.minor_weights.push(minor.into_iter().map(|(slot, weight)| (slot, weight / total)).collect());
    }
    mesh.influences.push(slots);
    mesh.weights.push(if total > 0.0 { weights.map(|weight| weight / total) } else { [1.0, 0.0, 0.0, 0.0] });
    Ok(())
}

/// Each vertex's slots and weights, filled up with zeros to `width`.
pub fn weight_rows(mesh: &Mesh, width: usize) -> Vec<(u16, f32)> {
    let row = |vertex: usize| mesh.all_weights(vertex).chain(std::iter::repeat((0, 0.0))).take(width);
    (0..mesh.weights.len()).flat_map(row).collect()
}

/// A transform of coordinates that start at an image's bottom left, for those that start at its top left.
pub fn from_top_left(transform: Affine2) -> Affine2 {
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    flip * transform * flip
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
        mesh.uv_sets.iter_mut().for_each(|set| keep(set, &used));
        keep(&mut mesh.minor_weights, &used);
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

pub fn morph_weight(parts: &[&Mesh], name: &str) -> f32 {
    parts.iter().flat_map(|part| &part.morphs).find(|morph| morph.name == name).map_or(0.0, |morph| morph.weight)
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
    let morphs = morph_names(parts).into_iter().map(|name| MorphTarget {
        name: name.into(),
        offsets: Vec::new(),
        weight: morph_weight(parts, name),
    });
    let mut all =
        Mesh { name: parts[0].name.clone(), node: parts[0].node, morphs: morphs.collect(), ..Mesh::default() };
    let smooth = parts.iter().all(|part| !part.normals.is_empty());
    all.uv_sets = vec![Vec::new(); parts.iter().map(|part| part.uv_sets.len()).max().unwrap_or(0)];
    let mut slots = BTreeMap::new();
    for part in parts {
        let (base, end) = (all.positions.len(), all.positions.len() + part.positions.len());
        all.positions.extend(&part.positions);
        all.normals.extend(part.normals.iter().filter(|_| smooth));
        for (number, set) in all.uv_sets.iter_mut().enumerate() {
            set.extend(part.uv_sets.get(number).into_iter().flatten());
            set.resize(end, Vec2::ZERO);
        }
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
        if !part.minor_weights.is_empty() {
            all.minor_weights.resize(base, Vec::new());
            let minor =
                |own: &Vec<(u16, f32)>| own.iter().map(|&(slot, weight)| (moved[usize::from(slot)], weight)).collect();
            all.minor_weights.extend(part.minor_weights.iter().map(minor));
        }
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

/// The vertices that a morph target moves. The first always counts: importers drop a shape that lists none.
pub fn moved_vertices(morph: &MorphTarget) -> impl Iterator<Item = usize> + Clone {
    (0..morph.offsets.len()).filter(|&vertex| vertex == 0 || morph.offsets[vertex] != Vec3::ZERO)
}

/// A point, and the bits of its normal, of its first texture coordinates and of any others.
type Corner = (usize, [u32; 3], [u32; 2], Vec<[u32; 2]>);

/// Makes one vertex of the corners that share a point, a normal and texture coordinates.
#[derive(Default)]
pub struct Welder {
    known: std::collections::HashMap<Corner, u32>,
    /// The point of each vertex so far.
    pub points: Vec<usize>,
}

impl Welder {
    /// `uvs` has one entry for each set of the mesh.
    pub fn vertex(&mut self, mesh: &mut Mesh, point: usize, normal: Option<Vec3>, uvs: &[Vec2]) -> u32 {
        // The first set is apart from the others, so that the usual mesh takes no allocation for each corner.
        let mut bits = uvs.iter().map(|uv| uv.to_array().map(f32::to_bits));
        let key = (
            point,
            normal.unwrap_or_default().to_array().map(f32::to_bits),
            bits.next().unwrap_or_default(),
            bits.collect(),
        );
        *self.known.entry(key).or_insert_with(|| {
            mesh.normals.extend(normal);
            mesh.uv_sets.resize(uvs.len(), Vec::new());
            mesh.uv_sets.iter_mut().zip(uvs).for_each(|(set, &uv)| set.push(uv));
            self.points.push(point);
            self.points.len() as u32 - 1
        })
    }
}
