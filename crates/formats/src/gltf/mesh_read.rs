//! Primitives and skins.

use glam::{Affine3A, Mat4, Vec2, Vec3};
use rigcast_anim::{Material, Mesh, MorphTarget, SkinBinding};
use serde_json::Value;

use super::accessor::Accessors;
use super::document::{DRACO, index, items, name_of};
use super::draco::Unpacked;
use super::material_read;
use super::read::Nodes;
use crate::error::Fallible;
use crate::{bad_numbers, geometry, limits, uv_transforms};

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

pub fn meshes(accessors: &Accessors, file: &Nodes) -> Fallible<(Vec<Mesh>, Vec<Material>)> {
    let document = accessors.document;
    let mut meshes = Vec::new();
    let morphs = super::template::morphs(document);
    for (place, (node, &joint)) in file.nodes.iter().zip(&file.joint_of).enumerate() {
        let Some(number) = node.mesh.map(|mesh| mesh.value()) else { continue };
        let item = document.item("meshes", number)?;
        let skin = node.skin.map_or(Ok(Vec::new()), |skin| bindings(accessors, file, skin.value()))?;
        for (part, primitive) in items(&item["primitives"]).iter().enumerate() {
            let blank = Mesh { name: name_of(item, number), node: joint, skin: skin.clone(), ..Mesh::default() };
            let mesh = read_primitive(accessors, primitive, blank, morphs.get(&place));
            meshes.extend(mesh.map_err(|cause| format!("meshes[{number}].primitives[{part}]: {cause}"))?);
        }
    }
    let materials = uv_transforms::bake(&mut meshes, material_read::materials(accessors));
    Ok((meshes, materials))
}

/// glTF has no place for these names; exporters agree on `extras`.
pub fn morph_names(mesh: &Value, number: usize) -> Vec<String> {
    let first = &mesh["primitives"][0];
    let names = [mesh, first].map(|holder| &holder["extras"]["targetNames"]);
    let name = |morph: usize| match names.iter().find_map(|names| names[morph].as_str()) {
        Some(name) => name.to_owned(),
        None => format!("{}.{morph}", name_of(mesh, number)),
    };
    (0..items(&first["targets"]).len()).map(name).collect()
}

fn bindings(accessors: &Accessors, file: &Nodes, number: usize) -> Fallible<Vec<SkinBinding>> {
    let skin = &file.skins[number];
    let matrices = match skin.inverse_bind_matrices {
        Some(accessor) => {
            accessors.read::<f32, 16>(accessor.value()).map_err(|cause| format!("skins[{number}]: {cause}"))?
        }
        None => vec![Mat4::IDENTITY.to_cols_array(); skin.joints.len()],
    };
    if matrices.len() < skin.joints.len() {
        return Err(format!(
            "skins[{number}] has {} joints but {} inverse bind matrices",
            skin.joints.len(),
            matrices.len()
        ));
    }
    let bind = |(node, matrix): (&gltf::json::Index<_>, _)| SkinBinding {
        joint: file.joint_of[node.value()],
        mesh_to_joint: Affine3A::from_mat4(Mat4::from_cols_array(matrix)),
    };
    Ok(skin.joints.iter().zip(&matrices).map(bind).collect())
}

/// The attributes of one primitive or morph target, each with one element a vertex.
struct Attributes<'a> {
    accessors: &'a Accessors<'a>,
    table: &'a Value,
    vertices: usize,
    draco: Option<&'a Unpacked<'a>>,
}

impl Attributes<'_> {
    fn get<const N: usize>(&self, name: &str) -> Fallible<Vec<[f32; N]>> {
        let Some(accessor) = index(&self.table[name]) else { return Ok(Vec::new()) };
        let normalized = self.accessors.document.item("accessors", accessor)?["normalized"] == true;
        if let Some(values) = self.draco.and_then(|draco| draco.attribute(name, normalized)) {
            return Ok(values);
        }
        match self.accessors.count(accessor)? {
            count if count != self.vertices => {
                Err(format!("{name} has {count} elements for {} vertices", self.vertices))
            }
            _ if name == "POSITION" => self.accessors.finite(accessor),
            // Exporters leave NaN in the normals and texture coordinates of degenerate faces.
            _ => self.accessors.read::<f32, N>(accessor).map(|values| {
                values.into_iter().map(|value| value.map(|part| if part.is_finite() { part } else { 0.0 })).collect()
            }),
        }
    }

    fn vectors(&self, name: &str) -> Fallible<Vec<Vec3>> {
        Ok(self.get(name)?.into_iter().map(Vec3::from).collect())
    }
}

fn read_primitive(
    accessors: &Accessors,
    primitive: &Value,
    mut mesh: Mesh,
    morphs: Option<&super::template::Morphs>,
) -> Fallible<Option<Mesh>> {
    let mode = index(&primitive["mode"]).unwrap_or(TRIANGLES);
    let Some(positions) = index(&primitive["attributes"]["POSITION"]).filter(|_| mode >= TRIANGLES) else {
        return Ok(None);
    };
    let vertices = accessors.count(positions)?;
    limits::check("vertices", vertices, limits::VERTICES)?;
    let draco =
        primitive["extensions"].get(DRACO).map(|packed| Unpacked::new(accessors, packed, vertices)).transpose()?;
    let vertices = draco.as_ref().map_or(vertices, Unpacked::vertices);
    let attributes = Attributes { accessors, table: &primitive["attributes"], vertices, draco: draco.as_ref() };
    mesh.positions = attributes.vectors("POSITION")?;
    mesh.normals = attributes.vectors("NORMAL")?;
    let sets = (0..limits::UV_SETS)
        .map(|set| format!("TEXCOORD_{set}"))
        .take_while(|name| attributes.table.get(name).is_some());
    mesh.uv_sets =
        sets.map(|name| Ok(attributes.get(&name)?.into_iter().map(Vec2::from).collect())).collect::<Fallible<_>>()?;
    mesh.uv_sets.retain(|set: &Vec<Vec2>| set.len() == vertices);
    mesh.material = index(&primitive["material"]);
    mesh.material.map_or(Ok(()), |material| accessors.document.item("materials", material).map(drop))?;

    let corners = match (&draco, index(&primitive["indices"])) {
        (Some(draco), _) => draco.corners(),
        (None, Some(accessor)) => accessors.read::<u32, 1>(accessor)?.into_flattened(),
        (None, None) => (0..vertices as u32).collect(),
    };
    if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= vertices) {
        return Err(format!("the vertex index {corner} is out of range: there are {vertices} vertices"));
    }
    mesh.triangles = match mode {
        STRIP => corners.windows(3).enumerate().map(|(n, w)| [w[0], w[1 + n % 2], w[2 - n % 2]]).collect(),
        FAN => corners.windows(3).map(|w| [w[1], w[2], corners[0]]).collect(),
        _ => corners.as_chunks().0.to_vec(),
    };
    read_weights(&attributes, &mut mesh)?;
    let morphs = morphs.into_iter().flat_map(|morphs| morphs.names.iter().zip(&morphs.defaults));
    for (target, (name, &weight)) in items(&primitive["targets"]).iter().zip(morphs) {
        let mut offsets = Attributes { table: target, draco: None, ..attributes }.vectors("POSITION")?;
        accessors.spend(3 * (vertices - offsets.len()))?;
        offsets.resize(vertices, Vec3::ZERO);
        mesh.morphs.push(MorphTarget { name: name.clone(), offsets, weight });
    }
    bad_numbers::check_mesh(&mut mesh)?;
    Ok(geometry::without_loose_vertices(mesh))
}

fn read_weights(attributes: &Attributes, mesh: &mut Mesh) -> Fallible<()> {
    let mut sets = Vec::new();
    while !mesh.skin.is_empty() {
        let [joints, weights] =
            ["JOINTS", "WEIGHTS"].map(|kind| attributes.get::<4>(&format!("{kind}_{}", sets.len())));
        match (joints?, weights?) {
            (joints, weights) if joints.is_empty() || weights.is_empty() => break,
            set => sets.push(set),
        }
    }
    if sets.is_empty() {
        mesh.skin.clear();
        return Ok(());
    }
    mesh.influences.reserve(attributes.vertices);
    mesh.weights.reserve(attributes.vertices);
    let mut shares = vec![[(0, 0.0); 4]; sets.len()];
    for vertex in 0..attributes.vertices {
        for (shares, (joints, weights)) in shares.iter_mut().zip(&sets) {
            *shares = std::array::from_fn(|at| (joints[vertex][at] as u32 as usize, weights[vertex][at]));
        }
        geometry::push_weights(mesh, shares.as_flattened().iter().copied())?;
    }
    Ok(())
}
