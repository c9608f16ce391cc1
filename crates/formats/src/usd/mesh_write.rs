//! Meshes with their skins, blend shapes and preview materials, beside the `Skeleton`.

use std::collections::BTreeSet;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Material, Mesh, Scene, SkinBinding};

use super::text::{Text, list, matrix, quoted, tuple};
use super::write::{Layout, place};
use crate::{geometry, names};

/// Returns the textures that a package must hold, with their paths in it.
pub fn write<'a>(
    text: &mut Text,
    scene: &'a Scene,
    meshes: &[Mesh],
    layout: &Layout,
    bound: &[Affine3A],
    package: bool,
    warnings: &mut Vec<String>,
) -> Vec<(String, &'a [u8])> {
    let (groups, world) = (geometry::by_node(meshes), scene.skeleton.rest_world());
    let labels: Vec<&str> = groups.keys().map(|&(node, _)| scene.skeleton.name(node)).collect();
    let (holder, holder_to_world) = layout.holder();
    let wanted = [layout.skeleton_name(), "Materials"].into_iter().chain(labels.iter().copied());
    let names = names::distinct(wanted.map(names::identifier));
    let material_names = names::distinct(scene.materials.iter().map(|material| names::identifier(&material.name)));
    let material_path = |material: usize| format!("{holder}/{}/{}", names[1], material_names[material]);

    for (((&(node, rigid), parts), name), label) in groups.iter().zip(&names[2..]).zip(labels) {
        let mut mesh = geometry::merged(parts);
        // Joints are no prims, so a mesh that hangs from one is skinned to it.
        let carrier = scene.skeleton.lineage(node).find(|joint| layout.joints.binary_search(joint).is_ok());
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
    let mut textures: Vec<(String, &[u8])> = Vec::new();
    if used.is_empty() {
        return textures;
    }
    text.prim("Scope", &names[1], &names[1], &[]);
    for &number in &used {
        let item = &scene.materials[number];
        let file = geometry::portable_texture(item, warnings).filter(|_| package).map(|(texture, name)| {
            let known = textures.iter().find(|(_, bytes)| **bytes == *texture.bytes).map(|(path, _)| path.clone());
            known.unwrap_or_else(|| {
                textures.push((format!("textures/{number}_{name}"), &texture.bytes));
                format!("textures/{number}_{name}")
            })
        });
        text.prim("Material", &material_names[number], &item.name, &[]);
        material(text, item, &material_path(number), file);
        text.end();
    }
    text.end();
    if !package && used.iter().any(|&number| scene.materials[number].base_color_texture.is_some()) {
        warnings.push("a usda file holds no textures; write usdz to keep them".into());
    }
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
    if !mesh.uvs.is_empty() {
        let uvs = list(mesh.uvs.iter().map(|uv| tuple([uv.x, 1.0 - uv.y])));
        text.line(format_args!("texCoord2f[] primvars:st = {uvs} (interpolation = \"vertex\")"));
    }
}

fn skin(text: &mut Text, mesh: &Mesh, layout: &Layout) {
    const FOUR_A_VERTEX: &str = "(elementSize = 4; interpolation = \"vertex\")";
    let places: Vec<usize> =
        mesh.skin.iter().map(|bind| layout.joints.binary_search(&bind.joint).unwrap_or_default()).collect();
    let slots = list(mesh.influences.as_flattened().iter().map(|&slot| places[usize::from(slot)]));
    text.line(format_args!("matrix4d primvars:skel:geomBindTransform = {}", matrix(Affine3A::IDENTITY)));
    text.line(format_args!("int[] primvars:skel:jointIndices = {slots} {FOUR_A_VERTEX}"));
    text.line(format_args!(
        "float[] primvars:skel:jointWeights = {} {FOUR_A_VERTEX}",
        list(mesh.weights.as_flattened().iter())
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

fn material(text: &mut Text, material: &Material, path: &str, texture: Option<String>) {
    let [red, green, blue, alpha] = material.base_color;
    text.line(format_args!("token outputs:surface.connect = <{path}/Surface.outputs:surface>"));
    let mut shader = |name: &str, id: &str, lines: &[&str]| {
        text.prim("Shader", name, name, &[]);
        text.line(format_args!("uniform token info:id = \"{id}\""));
        lines.iter().for_each(|line| text.line(line));
        text.end();
    };
    let color = match texture {
        Some(_) => format!("color3f inputs:diffuseColor.connect = <{path}/Texture.outputs:rgb>"),
        None => format!("color3f inputs:diffuseColor = {}", tuple([red, green, blue])),
    };
    let numbers = [("metallic", material.metallic), ("roughness", material.roughness), ("opacity", alpha)];
    let [metallic, roughness, opacity] = numbers.map(|(name, value)| format!("float inputs:{name} = {value}"));
    shader("Surface", "UsdPreviewSurface", &[&color, &metallic, &roughness, &opacity, "token outputs:surface"]);
    if let Some(file) = texture {
        let (file, scale) = (
            format!("asset inputs:file = @{file}@"),
            format!("float4 inputs:scale = {}", tuple([red, green, blue, 1.0])),
        );
        let uvs = format!("float2 inputs:st.connect = <{path}/Coordinates.outputs:result>");
        let repeat = ["token inputs:wrapS = \"repeat\"", "token inputs:wrapT = \"repeat\""];
        shader("Texture", "UsdUVTexture", &[&file, &scale, &uvs, repeat[0], repeat[1], "float3 outputs:rgb"]);
        shader("Coordinates", "UsdPrimvarReader_float2", &["string inputs:varname = \"st\"", "float2 outputs:result"]);
    }
}
