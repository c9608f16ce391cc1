//! Meshes with their skins and blend shapes, beside the `Skeleton`.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Clip, Material, Mesh, Scene, SkinBinding, Texture};

use super::material_write::{self, uv_name};
use super::text::{Text, list, matrix, quoted, tuple};
use super::write::{Layout, place};
use crate::{geometry, images, morph_curves, names};

/// Returns the textures that a package must hold, with their paths in it. `materials` stand in for the scene's own.
pub fn write(
    text: &mut Text,
    scene: &Scene,
    materials: &[Material],
    clips: &[&Clip],
    layout: &Layout,
    bound: &[Affine3A],
    package: bool,
) -> Vec<(String, Arc<[u8]>)> {
    let meshes = &scene.meshes;
    let (groups, world) = (geometry::by_node(meshes), scene.skeleton.rest_world());
    let labels: Vec<&str> = groups.keys().map(|&(node, _)| scene.skeleton.name(node)).collect();
    let (holder, holder_to_world) = layout.holder();
    let wanted = [layout.skeleton_name(), "Materials"].into_iter().chain(labels.iter().copied());
    let names = names::distinct(wanted.map(names::identifier));
    let material_names = names::distinct(scene.materials.iter().map(|material| names::identifier(&material.name)));
    let material_path = |material: usize| format!("{holder}/{}/{}", names[1], material_names[material]);

    for (((&(node, rigid), parts), name), label) in groups.iter().zip(&names[2..]).zip(labels) {
        let mut mesh = geometry::merged(parts);
        for morph in &mut mesh.morphs {
            let own = morph_curves::qualified(label, &morph.name);
            if clips.iter().flat_map(|clip| &clip.curves).any(|curve| curve.name == own) {
                morph.name = own;
            }
        }
        // Joints are no prims, so a mesh that hangs from one is skinned to it.
        let carrier = scene.skeleton.ancestors_and_self(node).find(|joint| layout.joints.binary_search(joint).is_ok());
        if let Some(joint) = carrier.filter(|_| rigid) {
            mesh.skin =
                vec![SkinBinding { joint, mesh_to_joint: geometry::inverse_or_identity(world[joint]) * world[node] }];
            (mesh.influences, mesh.weights) =
                (vec![[0; 4]; mesh.positions.len()], vec![[1.0, 0.0, 0.0, 0.0]; mesh.positions.len()]);
        }
        let is_bound = !mesh.skin.is_empty() || !mesh.morphs.is_empty();
        text.prim("Mesh", name, label, &["MaterialBindingAPI", "SkelBindingAPI"][..1 + usize::from(is_bound)]);
        if mesh.skin.is_empty() {
            place(text, geometry::inverse_or_identity(holder_to_world) * world[node]);
        } else {
            geometry::rebind(&mut mesh, bound, layout.bind_space());
            skin(text, &mesh, layout);
        }
        if is_bound {
            text.line(format_args!("rel skel:skeleton = <{}>", layout.skeleton_path()));
        }
        let double_sided =
            parts.iter().filter_map(|part| scene.materials.get(part.material?)).any(|material| material.double_sided);
        text.line(format_args!("uniform bool doubleSided = {}", u8::from(double_sided)));
        surface(text, &mesh);
        bind_materials(text, parts, &material_path);
        blend_shapes(text, &mesh, &format!("{holder}/{name}"));
        text.end();
    }

    let used: BTreeSet<usize> = meshes.iter().filter_map(|mesh| mesh.material).collect();
    let mut textures: Vec<(String, Arc<[u8]>)> = Vec::new();
    if used.is_empty() {
        return textures;
    }
    text.prim("Scope", &names[1], &names[1], &[]);
    for &number in &used {
        let file_of = |texture: &Texture| {
            let known = textures.iter().position(|(_, bytes)| *bytes == texture.bytes);
            if known.is_none() && package {
                textures.push((
                    format!("textures/{}_{}", textures.len(), images::file_name(texture)),
                    texture.bytes.clone(),
                ));
            }
            known.map_or(textures.last(), |known| textures.get(known)).map(|(path, _)| path.clone())
        };
        text.prim("Material", &material_names[number], &materials[number].name, &[]);
        material_write::write(text, &materials[number], &material_path(number), file_of);
        text.end();
    }
    text.end();
    textures
}

fn vectors(values: &[Vec3]) -> impl std::fmt::Display {
    list(values.iter().map(|value| tuple(value.to_array())))
}

fn surface(text: &mut Text, mesh: &Mesh) {
    let extent = [Vec3::min, Vec3::max].map(|pick| mesh.positions.iter().copied().reduce(pick).unwrap_or_default());
    text.line("uniform token subdivisionScheme = \"none\"");
    text.line(format_args!("float3[] extent = {}", vectors(&extent)));
    text.line(format_args!("point3f[] points = {}", vectors(&mesh.positions)));
    text.line(format_args!("int[] faceVertexCounts = {}", list(mesh.triangles.iter().map(|_| 3))));
    text.line(format_args!("int[] faceVertexIndices = {}", list(mesh.triangles.as_flattened().iter())));
    if !mesh.normals.is_empty() {
        text.line(format_args!("normal3f[] normals = {} (interpolation = \"vertex\")", vectors(&mesh.normals)));
    }
    for (number, set) in mesh.uv_sets.iter().enumerate() {
        let uvs = list(set.iter().map(|uv| tuple([uv.x, 1.0 - uv.y])));
        text.line(format_args!("texCoord2f[] primvars:{} = {uvs} (interpolation = \"vertex\")", uv_name(number)));
    }
}

fn skin(text: &mut Text, mesh: &Mesh, layout: &Layout) {
    let width = mesh.max_influences();
    let (rows, per_vertex) =
        (geometry::weight_rows(mesh, width), format!("(elementSize = {width}; interpolation = \"vertex\")"));
    let places: Vec<usize> =
        mesh.skin.iter().map(|bind| layout.joints.binary_search(&bind.joint).unwrap_or_default()).collect();
    let slots = list(rows.iter().map(|&(slot, _)| places[usize::from(slot)]));
    text.line(format_args!("matrix4d primvars:skel:geomBindTransform = {}", matrix(Affine3A::IDENTITY)));
    text.line(format_args!("int[] primvars:skel:jointIndices = {slots} {per_vertex}"));
    text.line(format_args!(
        "float[] primvars:skel:jointWeights = {} {per_vertex}",
        list(rows.iter().map(|(_, weight)| weight))
    ));
}

fn bind_materials(text: &mut Text, parts: &[&Mesh], path_of: &dyn Fn(usize) -> String) {
    if parts.iter().all(|part| part.material == parts[0].material) {
        return parts[0]
            .material
            .into_iter()
            .for_each(|only| text.line(format_args!("rel material:binding = <{}>", path_of(only))));
    }
    text.line("uniform token subsetFamily:materialBind:familyType = \"nonOverlapping\"");
    let mut end = 0;
    for (number, part) in parts.iter().enumerate() {
        end += part.triangles.len();
        let (Some(material), name) = (part.material, format!("part_{number}")) else { continue };
        text.prim("GeomSubset", &name, &name, &["MaterialBindingAPI"]);
        text.line("uniform token elementType = \"face\"");
        text.line("uniform token familyName = \"materialBind\"");
        text.line(format_args!("int[] indices = {}", list(end - part.triangles.len()..end)));
        text.line(format_args!("rel material:binding = <{}>", path_of(material)));
        text.end();
    }
}

fn blend_shapes(text: &mut Text, mesh: &Mesh, path: &str) {
    if mesh.morphs.is_empty() {
        return;
    }
    let names =
        names::distinct(mesh.morphs.iter().map(|morph| names::identifier(&morph.name).replace("part_", "part__")));
    text.line(format_args!(
        "uniform token[] skel:blendShapes = {}",
        list(mesh.morphs.iter().map(|morph| quoted(&morph.name)))
    ));
    text.line(format_args!(
        "rel skel:blendShapeTargets = {}",
        list(names.iter().map(|name| format!("<{path}/{name}>")))
    ));
    for (morph, name) in mesh.morphs.iter().zip(&names) {
        let moved = geometry::moved_vertices(morph);
        text.prim("BlendShape", name, name, &[]);
        text.line(format_args!(
            "uniform vector3f[] offsets = {}",
            list(moved.clone().map(|vertex| tuple(morph.offsets[vertex].to_array())))
        ));
        text.line(format_args!("uniform int[] pointIndices = {}", list(moved)));
        text.end();
    }
}
