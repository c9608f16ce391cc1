//! Meshes, skins and blend shapes.

use glam::{Vec2, Vec3};
use rigcast_anim::{Material, Mesh, MorphTarget, SkinBinding};

use super::read::Nodes;
use super::{affine, material_read, vector};
use crate::error::{Fallible, excerpt};
use crate::source::Source;
use crate::{bad_numbers, geometry, limits, uv_transforms};

pub fn meshes(file: &ufbx::Scene, nodes: &Nodes, source: &mut Source) -> Fallible<(Vec<Mesh>, Vec<Material>)> {
    let (mut meshes, mut numbers) = (Vec::new(), 0);
    for (joint, node) in nodes.nodes.iter().enumerate() {
        let Some(mesh) = &node.mesh else { continue };
        numbers += mesh.num_indices * (1 + channels(mesh).count());
        limits::check("vertices", mesh.num_vertices, limits::VERTICES)?;
        limits::check("corners times blend shapes", numbers, limits::JOINT_FRAMES)?;
        for part in mesh.material_parts.iter().filter(|part| part.num_triangles > 0) {
            let material = node.materials.get(part.index as usize).map(|material| material.element.typed_id as usize);
            let blank = Mesh { name: node.element.name.to_string(), node: joint, material, ..Mesh::default() };
            let part = read_part(node, mesh, part, nodes, blank);
            meshes.push(part.map_err(|cause| format!("mesh \"{}\": {cause}", excerpt(&node.element.name)))?);
        }
    }
    let materials = uv_transforms::bake(&mut meshes, material_read::materials(file, source));
    Ok((meshes, materials))
}

/// Maya puts the deformer's name before each of its channels'.
fn morph_name<'a>(deformer: &ufbx::BlendDeformer, channel: &'a ufbx::BlendChannel) -> &'a str {
    let name = &*channel.element.name;
    name.strip_prefix(&*deformer.element.name).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}

/// A mesh's blend-shape channels, with their names.
pub fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = (&str, &ufbx::BlendChannel)> {
    let deformers = mesh.blend_deformers.iter();
    deformers
        .flat_map(|deformer| deformer.channels.iter().map(move |channel| (morph_name(deformer, channel), &**channel)))
}

fn read_part(
    node: &ufbx::Node,
    from: &ufbx::Mesh,
    part: &ufbx::MeshPart,
    nodes: &Nodes,
    mut mesh: Mesh,
) -> Fallible<Mesh> {
    // A geometric transform moves this mesh alone, never the node's children.
    let to_node = affine(&node.geometry_to_node);
    let to_normal = to_node.matrix3.inverse().transpose();
    let attribute = |indices: &[u32], corner: usize| indices.get(corner).map(|&at| at as usize);
    let mut welder = geometry::Welder::default();
    let mut uvs = vec![Vec2::ZERO; from.uv_sets.len().min(limits::UV_SETS)];
    let mut corners = vec![0; 3 * from.max_face_triangles];
    for face in part.face_indices.iter().map(|&face| from.faces[face as usize]).filter(|face| face.num_indices >= 3) {
        let count = ufbx::triangulate_face(&mut corners, from, face) as usize;
        for triangle in &corners.as_chunks::<3>().0[..count] {
            let vertices = triangle.map(|corner| {
                let (corner, normals) = (corner as usize, &from.vertex_normal);
                let normal = attribute(&normals.indices, corner).and_then(|at| normals.values.get(at));
                let normal = normal.map_or(Vec3::Y, |&normal| (to_normal * vector(normal)).normalize_or(Vec3::Y));
                // Autodesk's exporters give a corner that has no coordinates the index -1.
                for (uv, set) in uvs.iter_mut().zip(&from.uv_sets) {
                    let stored = attribute(&set.vertex_uv.indices, corner).and_then(|at| set.vertex_uv.values.get(at));
                    *uv = stored
                        .map(|uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32))
                        .filter(|uv| uv.is_finite())
                        .unwrap_or_default();
                }
                welder.vertex(&mut mesh, from.vertex_indices[corner] as usize, Some(normal), &uvs)
            });
            mesh.triangles.push(vertices);
        }
    }
    let points = welder.points;
    mesh.positions = points.iter().map(|&point| to_node.transform_point3(vector(from.vertices[point]))).collect();
    for (name, channel) in channels(from) {
        let Some(shape) = &channel.target_shape else { continue };
        let offset =
            |&point: &usize| to_node.transform_vector3(vector(ufbx::get_blend_shape_vertex_offset(shape, point)));
        let weight = Some(channel.weight as f32).filter(|weight| weight.is_finite()).unwrap_or(0.0);
        mesh.morphs.push(MorphTarget { name: name.into(), offsets: points.iter().map(offset).collect(), weight });
    }
    if let Some(skin) = from.skin_deformers.first().filter(|skin| !skin.weights.is_empty()) {
        read_skin(skin, &points, nodes, &mut mesh)?;
    }
    bad_numbers::check_mesh(&mut mesh).map(|()| mesh)
}

fn read_skin(skin: &ufbx::SkinDeformer, points: &[usize], nodes: &Nodes, mesh: &mut Mesh) -> Fallible<()> {
    for cluster in &skin.clusters {
        let joint = cluster.bone_node.as_ref().and_then(|bone| nodes.joint_of(bone));
        mesh.skin
            .push(SkinBinding { joint: joint.unwrap_or(mesh.node), mesh_to_joint: affine(&cluster.mesh_node_to_bone) });
    }
    for &point in points {
        let range =
            skin.vertices.get(point).map(|v| v.weight_begin as usize..(v.weight_begin + v.num_weights) as usize);
        let shares = range.and_then(|range| skin.weights.get(range)).unwrap_or_default();
        geometry::push_weights(mesh, shares.iter().map(|share| (share.cluster_index as usize, share.weight as f32)))?;
    }
    Ok(())
}
