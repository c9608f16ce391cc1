//! A template and clips as a GLB or glTF file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine;
use rigcast_anim::Clip;
use serde::Serialize;
use serde_json::{Value, json};

use super::animation_write::{Animation, animation};
use super::builder::{Builder, VERTEX_DATA, pad, push};
use super::document::{BIN_CHUNK, JSON_CHUNK, items};
use super::template::Template;
use super::{from_scene, read};
use crate::asset::Original;
use crate::error::Fallible;
use crate::images::{ConvertedMaterials, Layout};
use crate::space_conversion::{self, SpaceConversion};
use crate::{Asset, WriteOptions, Written};

/// Room for the JSON of a usual file of one clip.
const JSON_BYTES: usize = 64 << 10;

/// The templates made of one asset: a build writes each target many times.
#[derive(Default)]
pub struct Templates(Mutex<Vec<(bool, SpaceConversion, Arc<Template>)>>);

impl Clone for Templates {
    /// A copy of an asset may be changed, so it starts afresh.
    fn clone(&self) -> Self {
        Self::default()
    }
}

fn template(target: &Asset, mesh: bool, conversion: SpaceConversion) -> Fallible<Arc<Template>> {
    let mut made = target.gltf_templates.0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((.., template)) = made.iter().find(|made| (made.0, made.1) == (mesh, conversion)) {
        return Ok(template.clone());
    }
    let template = Arc::new(match &target.original {
        Original::Gltf(document) => {
            let mut template = Template::new(document, &target.scene.skeleton, &target.nodes, mesh)?;
            template.take_edits(target, mesh);
            template
        }
        _ => {
            let scene = conversion.scene(&target.scene);
            let nodes: Vec<_> = (0..scene.skeleton.len()).map(Some).collect();
            let converted_materials =
                if mesh { target.materials(Layout::Packed) } else { &ConvertedMaterials::default() };
            let mut template = Template::new(
                &from_scene::document(&scene, &converted_materials.materials),
                &scene.skeleton,
                &nodes,
                mesh,
            )?;
            template.warnings.extend(converted_materials.warnings.clone());
            template
        }
    });
    made.push((mesh, conversion, template.clone()));
    Ok(template)
}

pub fn write(target: &Asset, clips: &[Clip], options: &WriteOptions, binary: bool) -> Fallible<Written> {
    let (up, unit) = space_conversion::stated(&target.scene.hints, options.space);
    // A glTF file is written as it came, though a VRM 0.x faces backwards.
    let front = target.scene.hints.forward.filter(|_| !matches!(target.original, Original::Gltf(_)));
    let conversion = SpaceConversion::to_y_up(up, unit.unwrap_or(1.0)).facing(front);
    let (template, skeleton) = (template(target, options.mesh, conversion)?, &target.scene.skeleton);
    let clips: Vec<_> = clips.iter().map(|clip| conversion.clip(skeleton, clip)).collect();
    assemble(&template, skeleton, clips.iter().map(AsRef::as_ref), &options.provenance, binary)
}

pub fn assemble<'a>(
    template: &Template,
    skeleton: &rigcast_anim::Skeleton,
    clips: impl Iterator<Item = &'a Clip> + Clone,
    provenance: &BTreeMap<String, String>,
    binary: bool,
) -> Fallible<Written> {
    let mut warnings = template.warnings.clone();
    let mut data = Builder::after(&template.json, &template.bin);
    // With room for key times and all that goes in front, the buffer seldom has to move.
    data.bytes.reserve(template.bin.len() + clips.clone().map(Clip::key_bytes).sum::<usize>() * 9 / 8 + JSON_BYTES);
    let animations: Vec<Animation> =
        clips.map(|clip| animation(template, skeleton, clip, &mut data, &mut warnings)).collect();
    let mut changed = changed_nodes(template, &animations, &mut data)?;
    if !provenance.is_empty() {
        changed["asset"] = template.json["asset"].clone();
        if let extras @ (Value::Null | Value::Object(_)) = &mut changed["asset"]["extras"] {
            extras["rigcast"] = json!(provenance);
        }
    }
    let length = template.bin.len() + data.bytes.len();
    if length > 0 {
        push(&mut changed, "buffers", json!({ "byteLength": length }));
        if !binary {
            let text = base64::engine::general_purpose::STANDARD.encode([&template.bin[..], &data.bytes].concat());
            changed["buffers"][0]["uri"] = json!(format!("data:application/octet-stream;base64,{text}"));
        }
    }
    if let Some((name, length)) = template.stand_in {
        push(&mut changed, "buffers", json!({ "byteLength": length, "extensions": { name: { "fallback": true } } }));
    }

    let members = [&template.json, &changed].into_iter().filter_map(Value::as_object).flatten();
    let root = Root {
        rest: members.filter(|(key, _)| !["accessors", "bufferViews"].contains(&key.as_str())).collect(),
        accessors: Appended(items(&template.json["accessors"]), &data.accessors),
        buffer_views: Appended(items(&template.json["bufferViews"]), &data.views),
        animations: &animations,
    };
    let text = if binary { serde_json::to_vec(&root) } else { serde_json::to_vec_pretty(&root) };
    let text = text.map_err(|error| error.to_string())?;
    Ok(Written { bytes: if binary { container(text, &template.bin, data.bytes)? } else { text }, warnings })
}

/// The members of the root that animating its nodes changes.
fn changed_nodes(template: &Template, animations: &[Animation], data: &mut Builder) -> Fallible<Value> {
    let (mut changed, nodes) = (json!({}), &template.json["nodes"]);
    let channels = animations.iter().flat_map(|animation| &animation.channels);
    let targets: BTreeSet<(usize, bool)> = channels.map(|c| (c.target.node, c.target.path == "weights")).collect();
    for (node, weights) in targets {
        let lacks_mesh = weights && nodes[node].get("mesh").is_none();
        if (lacks_mesh || nodes[node].get("matrix").is_some()) && changed.get("nodes").is_none() {
            changed["nodes"] = nodes.clone();
        }
        if nodes[node].get("matrix").is_some() {
            let typed = serde::Deserialize::deserialize(&nodes[node]).map_err(|error| error.to_string())?;
            from_scene::set_transform(&mut changed["nodes"][node], read::local(&typed));
        }
        if lacks_mesh {
            let mesh = stand_in_mesh(&template.morphs[&node].names, data);
            changed["nodes"][node]["mesh"] = json!(push(&mut changed, "meshes", mesh));
        }
    }
    Ok(changed)
}

/// Weights need a mesh to drive, so a skeleton written alone gets a triangle of no size that has
/// the same morph targets.
fn stand_in_mesh(names: &[String], data: &mut Builder) -> Value {
    data.view(Some(VERTEX_DATA));
    let zeros = json!({ "POSITION": data.bounded([[0.0; 3]; 3].into_iter()) });
    let primitive = json!({ "attributes": zeros, "targets": vec![&zeros; names.len()] });
    json!({ "primitives": [primitive], "extras": { "targetNames": names } })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Root<'a> {
    #[serde(flatten)]
    rest: BTreeMap<&'a String, &'a Value>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    animations: &'a [Animation],
    #[serde(skip_serializing_if = "Appended::is_empty")]
    accessors: Appended<'a, super::builder::Accessor>,
    #[serde(skip_serializing_if = "Appended::is_empty")]
    buffer_views: Appended<'a, super::builder::View>,
}

/// A template's list and the new items after it, written as one without copying either.
struct Appended<'a, T>(&'a [Value], &'a [T]);

impl<T> Appended<'_, T> {
    fn is_empty(&self) -> bool {
        self.0.is_empty() && self.1.is_empty()
    }
}

impl<T: Serialize> Serialize for Appended<'_, T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut list = serializer.serialize_seq(Some(self.0.len() + self.1.len()))?;
        self.0.iter().try_for_each(|item| list.serialize_element(item))?;
        self.1.iter().try_for_each(|item| list.serialize_element(item))?;
        list.end()
    }
}

/// The file is made in the buffer that holds the keys, since those can be most of it.
fn container(mut text: Vec<u8>, template: &[u8], mut keys: Vec<u8>) -> Fallible<Vec<u8>> {
    pad(&mut text, b' ');
    let bin_length = template.len() + keys.len();
    let total = 20 + text.len() + if bin_length > 0 { 8 + bin_length } else { 0 };
    let total = u32::try_from(total).map_err(|_| "a GLB holds at most 4 GiB; write fewer or shorter clips to it")?;
    let (text_length, bin_length) = ((text.len() as u32).to_le_bytes(), (bin_length as u32).to_le_bytes());
    let parts: [&[u8]; 9] = [
        b"glTF",
        &2u32.to_le_bytes(),
        &total.to_le_bytes(),
        &text_length,
        JSON_CHUNK,
        &text,
        &bin_length,
        BIN_CHUNK,
        template,
    ];
    keys.splice(..0, parts[..if bin_length == [0; 4] { 6 } else { 9 }].concat());
    Ok(keys)
}
