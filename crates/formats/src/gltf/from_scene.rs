//! A glTF document for a scene that did not come from one. Node `n` is joint `n`.

use std::collections::BTreeMap;

use glam::{Affine3A, Mat4, Vec3};
use rigcast_anim::{JointKind, Material, Mesh, Scene, Skeleton, SkinBinding, Transform};
use serde_json::{Value, json};

use super::builder::{Builder, INDEX_DATA, UNSIGNED_INT, UNSIGNED_SHORT, VERTEX_DATA, push};
use super::document::{Document, items, remove};
use super::read::unit;
use crate::geometry::{by_node, inverse_or_identity, morph_weight, weight_rows};

/// `materials` stand in for the scene's own.
pub fn document(scene: &Scene, materials: &[Material]) -> Document {
    let skeleton = &scene.skeleton;
    let mut json = json!({ "asset": { "version": "2.0", "generator": "rigcast" }, "scene": 0, "scenes": [{}] });
    let mut data = Builder::default();
    for (index, (joint, children)) in skeleton.joints().iter().zip(skeleton.children()).enumerate() {
        let mut node = if joint.name == format!("#{index}") { json!({}) } else { json!({ "name": joint.name }) };
        set_transform(&mut node, joint.rest);
        if !children.is_empty() {
            node["children"] = json!(children);
        }
        push(&mut json, "nodes", node);
    }
    let mut roots: Vec<usize> = (0..skeleton.len()).filter(|&joint| skeleton.parent(joint).is_none()).collect();

    let nodes: Vec<usize> = (0..skeleton.len()).collect();
    if add_meshes(skeleton, &scene.meshes, &nodes, &mut roots, &mut json, &mut data) {
        roots = vec![push(&mut json, "nodes", json!({ "name": "Scene", "children": roots }))];
    }
    if !roots.is_empty() {
        json["scenes"][0]["nodes"] = json!(roots);
    }
    if !scene.meshes.is_empty() {
        super::material_write::write(materials, &mut json, &mut data);
    }
    let mut bin = Vec::new();
    data.finish(&mut json, &mut bin);
    Document { json, buffers: vec![bin], ..Document::default() }
}

/// Writes meshes, and skins for them and for all bones. `nodes` gives each joint's node, and `roots` gains those that are
/// to be at the top of the scene. Says whether any skin lacks a common root.
pub fn add_meshes(
    skeleton: &Skeleton,
    meshes: &[Mesh],
    nodes: &[usize],
    roots: &mut Vec<usize>,
    json: &mut Value,
    data: &mut Builder,
) -> bool {
    let (mut skins, first_skin) = (Skins::new(skeleton), items(&json["skins"]).len());
    for ((joint, rigid), parts) in by_node(meshes) {
        let mut node = nodes[joint];
        // Importers make a bone or a mesh of a node, not both.
        if skeleton.joints()[joint].kind == JointKind::Bone || json["nodes"][node].get("mesh").is_some() {
            node = push(json, "nodes", json!({ "name": format!("{}_mesh", parts[0].name) }));
            if rigid {
                push(&mut json["nodes"][nodes[joint]], "children", json!(node));
            } else {
                roots.push(node);
            }
        }
        if !rigid {
            json["nodes"][node]["skin"] = json!(first_skin + skins.add(&parts));
        }
        let mesh = mesh(&parts, &skins, data);
        json["nodes"][node]["mesh"] = json!(push(json, "meshes", mesh));
    }
    skins.finish(nodes, json, data)
}

pub fn set_transform(node: &mut Value, transform: Transform) {
    let Transform { translation, rotation, scale } = transform;
    for key in ["matrix", "translation", "rotation", "scale"] {
        remove(node, key);
    }
    if translation != Vec3::ZERO {
        node["translation"] = json!(translation.to_array());
    }
    if rotation != glam::Quat::IDENTITY {
        node["rotation"] = json!(unit(rotation).to_array().map(|part| part.clamp(-1.0, 1.0)));
    }
    if scale != Vec3::ONE {
        node["scale"] = json!(scale.to_array());
    }
}

/// glTF skins, shared between meshes where their bind matrices agree.
struct Skins<'a> {
    skeleton: &'a Skeleton,
    skins: Vec<BTreeMap<usize, Affine3A>>,
    current: usize,
}

impl<'a> Skins<'a> {
    fn new(skeleton: &'a Skeleton) -> Self {
        Self { skeleton, skins: Vec::new(), current: 0 }
    }

    fn add(&mut self, parts: &[&Mesh]) -> usize {
        let binds = parts.iter().flat_map(|part| &part.skin).map(|bind| (bind.joint, bind.mesh_to_joint));
        let mut skin: BTreeMap<usize, Affine3A> = binds.collect();
        // Every bone of the same trees joins the skin, or importers would leave it out of the armature.
        let (world, tops) = (self.skeleton.rest_world(), self.tops());
        let bound: Vec<Option<usize>> = skin.keys().map(|&joint| tops[joint]).collect();
        let SkinBinding { joint, mesh_to_joint } = parts[0].skin[0];
        let world_to_mesh = inverse_or_identity(world[joint] * mesh_to_joint);
        for joint in (0..world.len()).filter(|&joint| self.is_bone(joint) && bound.contains(&tops[joint])) {
            skin.entry(joint).or_insert_with(|| inverse_or_identity(world_to_mesh * world[joint]));
        }
        let same = |other: &BTreeMap<usize, Affine3A>| {
            other.keys().eq(skin.keys()) && other.values().zip(skin.values()).all(|(a, b)| a.abs_diff_eq(*b, 1e-5))
        };
        self.current = self.skins.iter().position(same).unwrap_or(self.skins.len());
        if self.current == self.skins.len() {
            self.skins.push(skin);
        }
        self.current
    }

    fn is_bone(&self, joint: usize) -> bool {
        self.skeleton.joints()[joint].kind != JointKind::Other
    }

    /// For each joint in a tree of bones, the node that the tree hangs from, or its own top.
    fn tops(&self) -> Vec<Option<usize>> {
        let mut tops: Vec<Option<usize>> = Vec::new();
        for (index, joint) in self.skeleton.joints().iter().enumerate() {
            let own = self.is_bone(index).then(|| joint.parent.unwrap_or(index));
            tops.push(joint.parent.and_then(|parent| tops[parent]).or(own));
        }
        tops
    }

    /// Where each of a mesh's bindings lies in the skin that was added last.
    fn slots(&self, mesh: &Mesh) -> Vec<u16> {
        let joints: Vec<usize> = self.skins[self.current].keys().copied().collect();
        mesh.skin.iter().map(|bind| joints.partition_point(|&joint| joint < bind.joint) as u16).collect()
    }

    /// Gives bones that no mesh uses a skin too, and says whether any skin lacks a common root.
    fn finish(mut self, nodes: &[usize], json: &mut Value, data: &mut Builder) -> bool {
        let (world, tops) = (self.skeleton.rest_world(), self.tops());
        let bound: Vec<Option<usize>> = self.skins.iter().flat_map(|skin| skin.keys()).map(|&j| tops[j]).collect();
        let mut bare: BTreeMap<Option<usize>, BTreeMap<usize, Affine3A>> = BTreeMap::new();
        for joint in (0..world.len()).filter(|&joint| self.is_bone(joint) && !bound.contains(&tops[joint])) {
            bare.entry(tops[joint]).or_default().insert(joint, inverse_or_identity(world[joint]));
        }
        self.skins.extend(bare.into_values());
        for skin in &self.skins {
            data.view(None);
            let matrices = data.floats(skin.values().map(|&matrix| Mat4::from(matrix).to_cols_array()));
            push(
                json,
                "skins",
                json!({ "joints": skin.keys().map(|&joint| nodes[joint]).collect::<Vec<_>>(), "inverseBindMatrices": matrices }),
            );
        }
        self.skins.iter().any(|skin| {
            let mut roots = skin.keys().map(|&joint| self.skeleton.ancestors_and_self(joint).last());
            roots.next().is_some_and(|first| roots.any(|root| root != first))
        })
    }
}

fn mesh(parts: &[&Mesh], skins: &Skins, data: &mut Builder) -> Value {
    let names = crate::geometry::morph_names(parts);
    let mut mesh = json!({ "name": parts[0].name });
    for part in parts {
        let mut primitive = primitive(part, skins, data);
        for name in &names {
            let offsets = part.morphs.iter().find(|morph| morph.name == *name).map_or(&[][..], |morph| &morph.offsets);
            let offset = |vertex: usize| offsets.get(vertex).map_or([0.0; 3], Vec3::to_array);
            data.view(Some(VERTEX_DATA));
            push(&mut primitive, "targets", json!({ "POSITION": data.bounded((0..part.positions.len()).map(offset)) }));
        }
        push(&mut mesh, "primitives", primitive);
    }
    if !names.is_empty() {
        mesh["extras"] = json!({ "targetNames": names });
    }
    let weights: Vec<f32> = names.iter().map(|name| morph_weight(parts, name)).collect();
    if weights.iter().any(|weight| *weight != 0.0) {
        mesh["weights"] = json!(weights);
    }
    mesh
}

fn primitive(mesh: &Mesh, skins: &Skins, data: &mut Builder) -> Value {
    let mut attributes = json!({});
    let mut attribute = |name: &str, present: bool, write: &dyn Fn(&mut Builder) -> usize| {
        if present {
            data.view(Some(VERTEX_DATA));
            attributes[name] = json!(write(data));
        }
    };
    attribute("POSITION", true, &|data| data.bounded(mesh.positions.iter().map(Vec3::to_array)));
    attribute("NORMAL", !mesh.normals.is_empty(), &|data| {
        data.floats(mesh.normals.iter().map(|normal| normal.normalize_or(Vec3::Y).to_array()))
    });
    for (number, set) in mesh.uv_sets.iter().enumerate() {
        attribute(&format!("TEXCOORD_{number}"), true, &|data| data.floats(set.iter().map(|uv| uv.to_array())));
    }
    if !mesh.skin.is_empty() {
        let (slots, sets) = (skins.slots(mesh), mesh.max_influences().div_ceil(4));
        let rows = weight_rows(mesh, 4 * sets);
        let joint = |(slot, weight): (u16, f32)| if weight > 0.0 { slots[usize::from(slot)] } else { 0 }.to_le_bytes();
        for set in 0..sets {
            let shares = || rows.as_chunks::<4>().0.iter().skip(set).step_by(sets);
            attribute(&format!("JOINTS_{set}"), true, &|data| {
                data.elements(UNSIGNED_SHORT, shares().map(|four| four.map(joint)))
            });
            attribute(&format!("WEIGHTS_{set}"), true, &|data| {
                data.floats(shares().map(|four| four.map(|share| share.1)))
            });
        }
    }

    data.view(Some(INDEX_DATA));
    let corners = mesh.triangles.as_flattened().iter();
    let indices = match mesh.positions.len() < usize::from(u16::MAX) {
        true => data.elements(UNSIGNED_SHORT, corners.map(|&corner| [(corner as u16).to_le_bytes()])),
        false => data.elements(UNSIGNED_INT, corners.map(|corner| [corner.to_le_bytes()])),
    };
    let mut primitive = json!({ "attributes": attributes, "indices": indices });
    if let Some(material) = mesh.material {
        primitive["material"] = json!(material);
    }
    primitive
}
