//! A target made ready to take clips: its old ones gone, and all its data in one buffer.

use std::collections::{BTreeMap, BTreeSet};

use glam::Mat4;
use rigcast_anim::Skeleton;
use serde_json::{Value, json};

use super::accessor::Accessors;
use super::builder::{Builder, pad, push};
use super::document::{DRACO, Document, MESHOPT, index, items, items_mut, remove};
use super::from_scene::set_transform;
use super::mesh_read::morph_names;
use super::vrm;
use crate::error::Fallible;
use crate::geometry::inverse_or_identity;

/// Extensions, by the start of their names, that point at no accessor or view unknown to this file.
const UNDERSTOOD: [&str; 11] = [
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_animation_pointer",
    "KHR_xmp",
    "VRM",
    DRACO,
    MESHOPT[0],
    MESHOPT[1],
];

/// The morph targets of one node's mesh.
pub struct Morphs {
    pub names: Vec<String>,
    pub defaults: Vec<f32>,
}

pub struct Template {
    pub json: Value,
    pub bin: Vec<u8>,
    /// The length of buffer 1, which meshopt data unpacks into and which has no bytes in the file.
    pub stand_in: Option<(&'static str, usize)>,
    /// The node of each joint.
    pub nodes: Vec<usize>,
    pub morphs: BTreeMap<usize, Morphs>,
    pub expressions: Vec<vrm::MorphBind>,
    pub springs: BTreeSet<usize>,
    pub warnings: Vec<String>,
}

impl Template {
    /// `nodes` gives each joint's node in the document, or none for one that was added.
    pub fn new(document: &Document, skeleton: &Skeleton, nodes: &[Option<usize>], mesh: bool) -> Fallible<Self> {
        let mut template = Self {
            json: if mesh { without_clips(&document.json) } else { skeleton_alone(&document.json) },
            bin: Vec::new(),
            stand_in: None,
            nodes: Vec::new(),
            morphs: morphs(document),
            expressions: vrm::morph_binds(document),
            springs: vrm::spring_nodes(document),
            warnings: Vec::new(),
        };
        let json = &mut template.json;
        if let Some(extensions) = json.get_mut("extensions") {
            // It describes the clips that are gone.
            remove(extensions, vrm::VRMA);
        }
        for list in ["extensionsUsed", "extensionsRequired"] {
            if let Some(Value::Array(names)) = json.get_mut(list) {
                names.retain(|name| name != vrm::VRMA && name != "KHR_animation_pointer");
            }
        }
        let mut data = Builder::default();
        if mesh {
            template.repack(document)?;
            data = Builder::after(&template.json, &template.bin);
            template.embed_images(document, &mut data);
        }
        let added = template.graft(skeleton, nodes);
        template.rebind(document, skeleton, &added, !mesh, &mut data)?;
        data.finish(&mut template.json, &mut template.bin);
        if let Value::Object(root) = &mut template.json {
            let is_empty = |value: &Value| value == &json!([]) || value == &json!({});
            root.retain(|key, value| key == "extras" || !is_empty(value));
        }
        Ok(template)
    }

    /// Copies the data that is still in use into one buffer.
    fn repack(&mut self, document: &Document) -> Fallible<()> {
        let json = &mut self.json;
        let understood =
            |name: &Value| UNDERSTOOD.iter().any(|start| name.as_str().is_some_and(|n| n.starts_with(start)));
        let may_renumber = items(&json["extensionsUsed"]).iter().all(understood);
        let samplers = document.list("animations").iter().flat_map(|animation| items(&animation["samplers"]));
        let mut accessors: BTreeSet<usize> =
            samplers.flat_map(|s| [&s["input"], &s["output"]]).filter_map(index).collect();
        let view_of = |accessor: usize| index(&document.json["accessors"][accessor]["bufferView"]);
        let mut views: BTreeSet<usize> = accessors.iter().filter_map(|&accessor| view_of(accessor)).collect();
        // What nothing uses could be any bytes of another file, so that is not passed on either.
        if may_renumber {
            views.extend((0..document.list("bufferViews").len()).filter(|&view| document.is_in_side_file(view)));
            let is_in_side_file =
                |&accessor: &usize| view_of(accessor).is_some_and(|view| document.is_in_side_file(view));
            accessors.extend((0..document.list("accessors").len()).filter(is_in_side_file));
        }
        drop_unused(json, "accessors", &accessors, may_renumber, accessor_uses);
        drop_unused(json, "bufferViews", &views, may_renumber, view_uses);

        // Views may overlap, and a copy of each could then dwarf the file.
        let most = 2 * document.buffers.iter().map(Vec::len).sum::<usize>() + 4 * items(&json["bufferViews"]).len();
        for (number, view) in items_mut(json, "bufferViews").iter_mut().enumerate() {
            let mut range = view;
            if let Some(name) = MESHOPT.into_iter().find(|name| range["extensions"][name].is_object()) {
                let (_, length) = self.stand_in.get_or_insert((name, 0));
                (range["buffer"], range["byteOffset"]) = (json!(1), json!(*length));
                *length += index(&range["byteLength"]).unwrap_or_default().min(u32::MAX as usize).next_multiple_of(4);
                range = &mut range["extensions"][name];
            }
            let bytes = document.range(range).map_err(|cause| format!("bufferViews[{number}]: {cause}"))?;
            (range["buffer"], range["byteOffset"]) = (json!(0), json!(self.bin.len()));
            self.bin.extend_from_slice(bytes);
            pad(&mut self.bin, 0);
            if self.bin.len() > most.max(64 << 20) {
                return Err("its buffer views overlap too much to be copied".into());
            }
        }
        if let Some((name, _)) =
            self.stand_in.filter(|(name, _)| !items(&json["extensionsRequired"]).contains(&json!(name)))
        {
            push(json, "extensionsRequired", json!(name));
        }
        Ok(())
    }

    /// Images go inside the file, so that it works from any folder.
    fn embed_images(&mut self, document: &Document, data: &mut Builder) {
        for (number, image) in items_mut(&mut self.json, "images").iter_mut().enumerate() {
            if let Some(texture) = document.images.get(&number) {
                // glTF has extensions for WebP and KTX2, and none for TGA.
                let converted = texture.mime_type.contains("tga").then(|| crate::images::portable(texture));
                let converted = converted.and_then(|result| result.map_err(|cause| self.warnings.push(cause)).ok());
                let texture = converted.as_ref().unwrap_or(texture);
                remove(image, "uri");
                (image["bufferView"], image["mimeType"]) = (json!(data.blob(&texture.bytes)), json!(texture.mime_type));
            } else if let Some(uri) = image["uri"].as_str().filter(|uri| !uri.starts_with("data:")) {
                self.warnings.push(format!("the texture \"{uri}\" was not found, so the output only names it"));
            }
        }
    }

    /// Makes a node of each joint that was added, and returns those that were put above the document's own.
    fn graft(&mut self, skeleton: &Skeleton, nodes: &[Option<usize>]) -> Vec<usize> {
        let json = &mut self.json;
        let node_of = |(joint, node): (usize, &Option<usize>)| {
            node.unwrap_or_else(|| push(json, "nodes", json!({ "name": skeleton.name(joint) })))
        };
        self.nodes = nodes.iter().enumerate().map(node_of).collect();
        let children = skeleton.children();
        let (added, hung): (Vec<usize>, Vec<usize>) = (0..nodes.len())
            .filter(|&joint| nodes[joint].is_none())
            .partition(|&joint| children[joint].iter().any(|&child| nodes[child].is_some()));
        for joint in hung {
            set_transform(&mut json["nodes"][self.nodes[joint]], skeleton.joints()[joint].rest);
            match skeleton.parent(joint) {
                Some(parent) => _ = push(&mut json["nodes"][self.nodes[parent]], "children", json!(self.nodes[joint])),
                None => add_to_scene(json, self.nodes[joint]),
            }
        }
        for &joint in added.iter().rev() {
            let (node, adopted) = (self.nodes[joint], children[joint].iter().map(|&child| self.nodes[child]));
            let adopted: Vec<Value> = adopted.map(Value::from).collect();
            for (list, key) in [("nodes", "children"), ("scenes", "nodes")] {
                for holder in items_mut(json, list) {
                    let Some(Value::Array(members)) = holder.get_mut(key) else { continue };
                    if let Some(first) = members.iter().position(|member| adopted.contains(member)) {
                        members[first] = json!(node);
                        members.retain(|member| !adopted.contains(member));
                    }
                }
            }
            for &moved in children[joint].iter().chain([&joint]) {
                set_transform(&mut json["nodes"][self.nodes[moved]], skeleton.joints()[moved].rest);
            }
            json["nodes"][node]["children"] = Value::Array(adopted);
        }
        added
    }

    /// Puts added roots in the skins of the bones below them. Writes the inverse bind matrices of
    /// the skins so changed, or of `all`.
    fn rebind(
        &mut self,
        document: &Document,
        skeleton: &Skeleton,
        added: &[usize],
        all: bool,
        data: &mut Builder,
    ) -> Fallible<()> {
        let (accessors, world) = (Accessors::new(document), skeleton.rest_world());
        let joint_of: BTreeMap<usize, usize> =
            self.nodes.iter().enumerate().map(|(joint, &node)| (node, joint)).collect();
        for (skin, old) in items_mut(&mut self.json, "skins").iter_mut().zip(document.list("skins")) {
            let count = items(&skin["joints"]).len();
            let first = index(&skin["joints"][0]).and_then(|node| joint_of.get(&node).copied());
            let above = |root: &&usize| {
                first.is_some_and(|first| skeleton.ancestors_and_self(first).any(|joint| joint == **root))
            };
            let roots: Vec<usize> = added.iter().filter(above).copied().collect();
            if count == 0 || (roots.is_empty() && !all) {
                continue;
            }
            let mut matrices =
                index(&old["inverseBindMatrices"]).map_or(Ok(Vec::new()), |at| accessors.finite::<16>(at))?;
            matrices.resize(count, Mat4::IDENTITY.to_cols_array());
            for (root, first) in roots.into_iter().zip(first.into_iter().cycle()) {
                let first_to_root = Mat4::from(inverse_or_identity(world[root]) * world[first]);
                matrices.push((first_to_root * Mat4::from_cols_array(&matrices[0])).to_cols_array());
                push(skin, "joints", json!(self.nodes[root]));
                remove(skin, "skeleton");
            }
            data.view(None);
            skin["inverseBindMatrices"] = json!(data.floats(matrices.into_iter()));
        }
        Ok(())
    }
}

pub fn add_to_scene(json: &mut Value, node: usize) {
    let shown = index(&json["scene"]).unwrap_or(0);
    items_mut(json, "scenes").get_mut(shown).map(|scene| push(scene, "nodes", json!(node)));
}

/// All but the animations and the buffers, which are written anew.
fn without_clips(json: &Value) -> Value {
    let members =
        json.as_object().into_iter().flatten().filter(|(key, _)| !["animations", "buffers"].contains(&key.as_str()));
    Value::Object(members.map(|(key, value)| (key.clone(), value.clone())).collect())
}

/// Every node in its place, and the skins, by which importers know an armature.
fn skeleton_alone(json: &Value) -> Value {
    let mut alone = json!({});
    for key in ["asset", "scene", "scenes", "nodes", "skins", "extras"] {
        json.get(key).into_iter().for_each(|value| alone[key] = value.clone());
    }
    remove(&mut alone["asset"], "extensions");
    for list in ["scenes", "nodes", "skins"] {
        for item in items_mut(&mut alone, list) {
            for key in ["mesh", "skin", "camera", "weights", "extensions", "inverseBindMatrices"] {
                remove(item, key);
            }
        }
    }
    alone
}

pub fn morphs(document: &Document) -> BTreeMap<usize, Morphs> {
    let of_node = |(number, node): (usize, &Value)| {
        let mesh = index(&node["mesh"])?;
        let item = document.list("meshes").get(mesh)?;
        let (names, weights) = (morph_names(item, mesh), node.get("weights").unwrap_or(&item["weights"]));
        let defaults = (0..names.len()).map(|morph| weights[morph].as_f64().unwrap_or_default() as f32).collect();
        (!names.is_empty()).then_some((number, Morphs { names, defaults }))
    };
    document.list("nodes").iter().enumerate().filter_map(of_node).collect()
}

type Visit<'a> = &'a mut dyn FnMut(&mut Value);

/// Calls `visit` on each value at a path of keys, where `*` stands for every item of a list or object.
fn each(value: &mut Value, path: &[&str], visit: Visit) {
    match (path, value) {
        ([], value) => visit(value),
        (["*", rest @ ..], Value::Array(items)) => items.iter_mut().for_each(|item| each(item, rest, visit)),
        (["*", rest @ ..], Value::Object(items)) => items.values_mut().for_each(|item| each(item, rest, visit)),
        ([key, rest @ ..], value) => value.get_mut(key).into_iter().for_each(|item| each(item, rest, visit)),
    }
}

fn accessor_uses(json: &mut Value, visit: Visit) {
    each(json, &["meshes", "*", "primitives", "*", "attributes", "*"], visit);
    each(json, &["meshes", "*", "primitives", "*", "indices"], visit);
    each(json, &["meshes", "*", "primitives", "*", "targets", "*", "*"], visit);
    each(json, &["skins", "*", "inverseBindMatrices"], visit);
}

fn view_uses(json: &mut Value, visit: Visit) {
    each(json, &["accessors", "*", "bufferView"], visit);
    each(json, &["accessors", "*", "sparse", "*", "bufferView"], visit);
    each(json, &["images", "*", "bufferView"], visit);
    each(json, &["meshes", "*", "primitives", "*", "extensions", DRACO, "bufferView"], visit);
}

/// Removes the `candidates` of a list that nothing uses. Without `may_renumber` only those at its
/// end go, since an unknown extension may hold indices into it.
fn drop_unused(
    json: &mut Value,
    list: &str,
    candidates: &BTreeSet<usize>,
    may_renumber: bool,
    uses: fn(&mut Value, Visit),
) {
    let mut kept: Vec<bool> = (0..items(&json[list]).len()).map(|item| !candidates.contains(&item)).collect();
    uses(json, &mut |value| index(value).and_then(|item| kept.get_mut(item)).into_iter().for_each(|kept| *kept = true));
    if let Some(last) = kept.iter().rposition(|&kept| kept).filter(|_| !may_renumber) {
        kept[..last].fill(true);
    }
    let places = crate::geometry::places(&kept);
    uses(json, &mut |value| {
        index(value).and_then(|item| places.get(item)).into_iter().for_each(|&at| *value = json!(at))
    });
    if let Some(Value::Array(items)) = json.get_mut(list) {
        crate::geometry::keep(items, &kept);
    }
}
