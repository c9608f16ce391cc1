//! Meshes, skins, blend shapes and materials.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use rigcast_anim::{AlphaMode, Material, Mesh, MorphTarget, SkinBinding, Texture};

use super::read::Nodes;
use super::{affine, vector};
use crate::error::{Fallible, excerpt};
use crate::side_files::Role;
use crate::source::Source;
use crate::{geometry, limits};

pub fn meshes(file: &ufbx::Scene, nodes: &Nodes, source: &mut Source) -> Fallible<(Vec<Mesh>, Vec<Material>)> {
    let (mut meshes, mut numbers) = (Vec::new(), 0);
    for (joint, node) in nodes.nodes.iter().enumerate() {
        let Some(mesh) = &node.mesh else { continue };
        numbers += mesh.num_indices * (1 + shapes(mesh).count());
        limits::check("vertices", mesh.num_vertices, limits::VERTICES)?;
        limits::check("corners times blend shapes", numbers, limits::JOINT_FRAMES)?;
        for part in mesh.material_parts.iter().filter(|part| part.num_triangles > 0) {
            let material = node.materials.get(part.index as usize).map(|material| material.element.typed_id as usize);
            let blank = Mesh { name: node.element.name.to_string(), node: joint, material, ..Mesh::default() };
            let part = read_part(node, mesh, part, nodes, blank);
            meshes.push(part.map_err(|cause| format!("mesh \"{}\": {cause}", excerpt(&node.element.name)))?);
        }
    }
    let mut textures = HashMap::new();
    Ok((meshes, file.materials.iter().map(|item| material(item, &mut textures, source)).collect()))
}

/// Maya puts the deformer's name before each of its channels'.
pub fn morph_name<'a>(deformer: &ufbx::BlendDeformer, channel: &'a ufbx::BlendChannel) -> &'a str {
    let name = &*channel.element.name;
    name.strip_prefix(&*deformer.element.name).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}

fn shapes(mesh: &ufbx::Mesh) -> impl Iterator<Item = (&str, &ufbx::BlendShape)> {
    let channels =
        mesh.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter().map(move |c| (deformer, c)));
    channels.filter_map(|(deformer, channel)| Some((morph_name(deformer, channel), &**channel.target_shape.as_ref()?)))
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
    let mut corners = vec![0; 3 * from.max_face_triangles];
    for face in part.face_indices.iter().map(|&face| from.faces[face as usize]).filter(|face| face.num_indices >= 3) {
        let count = ufbx::triangulate_face(&mut corners, from, face) as usize;
        for triangle in &corners.as_chunks::<3>().0[..count] {
            let vertices = triangle.map(|corner| {
                let (corner, normals, uvs) = (corner as usize, &from.vertex_normal, &from.vertex_uv);
                let normal = attribute(&normals.indices, corner).and_then(|at| normals.values.get(at));
                let normal = normal.map_or(Vec3::Y, |&normal| (to_normal * vector(normal)).normalize_or(Vec3::Y));
                let uv = attribute(&uvs.indices, corner).and_then(|at| uvs.values.get(at));
                let uv = uv
                    .map(|uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32))
                    .filter(|uv| uv.is_finite())
                    .unwrap_or_default();
                welder.vertex(&mut mesh, from.vertex_indices[corner] as usize, Some(normal), uvs.exists.then_some(uv))
            });
            mesh.triangles.push(vertices);
        }
    }
    let points = welder.points;
    mesh.positions = points.iter().map(|&point| to_node.transform_point3(vector(from.vertices[point]))).collect();
    for (name, shape) in shapes(from) {
        let offset =
            |&point: &usize| to_node.transform_vector3(vector(ufbx::get_blend_shape_vertex_offset(shape, point)));
        mesh.morphs.push(MorphTarget { name: name.into(), offsets: points.iter().map(offset).collect() });
    }
    if let Some(skin) = from.skin_deformers.first().filter(|skin| !skin.weights.is_empty()) {
        read_skin(skin, &points, nodes, &mut mesh)?;
    }
    geometry::check_finite(&mesh).map(|()| mesh)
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

fn material(item: &ufbx::Material, textures: &mut HashMap<u32, Option<Texture>>, source: &mut Source) -> Material {
    let (pbr, plain) = (&item.pbr, Material::default());
    let number = |map: &ufbx::MaterialMap, default: f32| {
        Some(map.value_vec4.x as f32).filter(|value| map.has_value && value.is_finite()).unwrap_or(default)
    };
    let file = pbr.base_color.texture.as_ref().and_then(|texture| texture.file_textures.first());
    let texture =
        file.and_then(|file| textures.entry(file.element.element_id).or_insert_with(|| texture(file, source)).clone());
    let (color, alpha) = (pbr.base_color.value_vec4, number(&pbr.opacity, 1.0));
    let color = Vec3::new(color.x as f32, color.y as f32, color.z as f32);
    Material {
        name: item.element.name.to_string(),
        // In FBX a texture takes the colour's place, where in glTF the two multiply.
        base_color: match texture {
            Some(_) => [1.0, 1.0, 1.0, alpha],
            None if file.is_none() && pbr.base_color.has_value && color.is_finite() => color.extend(alpha).to_array(),
            None => plain.base_color,
        },
        base_color_texture: texture,
        metallic: number(&pbr.metalness, plain.metallic),
        roughness: number(&pbr.roughness, plain.roughness),
        alpha: if alpha < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque },
        double_sided: false,
    }
}

fn texture(file: &ufbx::Texture, source: &mut Source) -> Option<Texture> {
    let path = if file.relative_filename.is_empty() { &*file.filename } else { &*file.relative_filename };
    // The stored path is often of the artist's machine, with the image shipped beside the file.
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    if !file.content.is_empty() {
        return source.texture(name, Ok(file.content.to_vec()));
    }
    let bytes = source.side_file(path, Role::Image).or_else(|_| source.side_file(name, Role::Image));
    source.side_texture(name, bytes)
}
