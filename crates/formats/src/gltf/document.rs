//! A glTF file's JSON, buffers and outside images.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use rigcast_anim::Texture;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Fallible, excerpt};
use crate::side_files::Role;
use crate::sniff;
use crate::source::Source;

pub const JSON_CHUNK: &[u8; 4] = b"JSON";
pub const BIN_CHUNK: &[u8; 4] = b"BIN\0";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
pub const DRACO: &str = "KHR_draco_mesh_compression";
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Default)]
pub struct Document {
    pub json: Value,
    /// Empty for the buffer that stands in for meshopt data once unpacked.
    pub buffers: Vec<Vec<u8>>,
    /// The images that came by URI, by their index.
    pub images: BTreeMap<usize, Texture>,
}

/// The items of an array; none if the value is absent or no array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of the array under `key`, which is not made if absent.
pub fn items_mut<'a>(value: &'a mut Value, key: &str) -> &'a mut [Value] {
    value.get_mut(key).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

pub fn index(value: &Value) -> Option<usize> {
    usize::try_from(value.as_u64()?).ok()
}

pub fn remove(value: &mut Value, key: &str) -> Option<Value> {
    value.as_object_mut()?.shift_remove(key)
}

/// The name of an item, or `#N` by its index.
pub fn name_of(item: &Value, index: usize) -> String {
    item["name"].as_str().filter(|name| !name.is_empty()).map_or_else(|| format!("#{index}"), str::to_owned)
}

impl Document {
    pub fn parse(bytes: &[u8], source: &mut Source) -> Fallible<Self> {
        let (text, bin) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes, None) };
        let text = String::from_utf8_lossy(sniff::without_bom(text));
        let json: Value = serde_json::from_str(text.trim_end_matches('\0')).map_err(|error| {
            let advice = if error.is_eof() { "; the file is truncated" } else { "" };
            format!("the glTF JSON is not valid: {error}{advice}")
        })?;
        check_shape(&json)?;
        let mut document = Self { json, ..Self::default() };
        for (number, buffer) in items(&document.json["buffers"]).iter().enumerate() {
            let stand_in = MESHOPT.iter().any(|name| buffer["extensions"][name]["fallback"] == true);
            let data = match buffer["uri"].as_str() {
                _ if stand_in => Vec::new(),
                Some(uri) => fetch(uri, Role::Buffer, source).map_err(|cause| format!("buffers[{number}]: {cause}"))?,
                None => bin.filter(|_| number == 0).unwrap_or_default().to_vec(),
            };
            let stated = index(&buffer["byteLength"]).unwrap_or_default();
            if !stand_in && (buffer["uri"].is_string() || number == 0) && data.len() < stated {
                let name = buffer["uri"].as_str().map(|uri| format!(" (\"{}\")", excerpt(uri))).unwrap_or_default();
                return Err(format!(
                    "buffers[{number}]{name} has {} of its {stated} bytes; it is truncated",
                    data.len()
                ));
            }
            document.buffers.push(data);
        }
        super::zero_tail::check(&document)?;
        for (number, image) in items(&document.json["images"]).iter().enumerate() {
            if let Some(uri) = image["uri"].as_str().filter(|_| source.options.meshes) {
                let bytes = fetch(uri, Role::Image, source);
                let texture = match uri.starts_with("data:") {
                    true => source.texture(&name_of(image, number), bytes),
                    false => source.side_texture(&decoded(uri), bytes),
                };
                document.images.extend(texture.map(|texture| (number, texture)));
            } else if let Some(view) = index(&image["bufferView"]).filter(|&view| document.is_in_side_file(view)) {
                // These bytes would be copied into outputs as they are.
                let bytes = document.range(&document.json["bufferViews"][view]);
                if source.options.meshes && bytes.is_ok_and(|bytes| sniff::image_type(bytes).is_none()) {
                    return Err(format!("images[{number}] points at bytes of a side file that are no image"));
                }
            }
        }
        Ok(document)
    }

    pub fn is_in_side_file(&self, view: usize) -> bool {
        let view = &self.json["bufferViews"][view];
        let range = MESHOPT.iter().find_map(|name| view["extensions"].get(name)).unwrap_or(view);
        let uri = index(&range["buffer"]).and_then(|buffer| self.json["buffers"][buffer]["uri"].as_str());
        uri.is_some_and(|uri| !uri.starts_with("data:"))
    }

    pub fn list(&self, name: &str) -> &[Value] {
        items(&self.json[name])
    }

    pub fn item(&self, list: &str, index: usize) -> Fallible<&Value> {
        let items = self.list(list);
        items.get(index).ok_or_else(|| format!("{list}[{index}] is out of range: there are {}", items.len()))
    }

    pub fn typed<T: DeserializeOwned>(&self, list: &str, index: usize) -> Fallible<T> {
        T::deserialize(self.item(list, index)?).map_err(|error| format!("{list}[{index}]: {error}"))
    }

    /// The bytes that a buffer view, or the meshopt extension of one, points at.
    pub fn range(&self, range: &Value) -> Fallible<&[u8]> {
        let number = index(&range["buffer"]).ok_or("it names no buffer")?;
        let buffer = self.buffers.get(number).ok_or_else(|| format!("buffers[{number}] is out of range"))?;
        let start = range.get("byteOffset").map_or(Some(0), index).ok_or("its byteOffset is not a count")?;
        let length = index(&range["byteLength"]).ok_or("its byteLength is not a count")?;
        buffer.get(start..start.saturating_add(length)).ok_or_else(|| {
            format!("{length} bytes from {start} on are out of range: buffers[{number}] has {}", buffer.len())
        })
    }
}

/// Later steps index into these lists freely, which is safe on objects alone.
fn check_shape(json: &Value) -> Fallible<()> {
    match json["asset"]["version"].as_str() {
        Some(version) if version.starts_with('2') => {}
        Some(version) => return Err(format!("this is glTF {}; export it as glTF 2.0", excerpt(version))),
        None => return Err("this JSON is not glTF: it has no `asset.version`".into()),
    }
    for list in ["accessors", "animations", "buffers", "bufferViews", "images", "meshes", "nodes", "scenes", "skins"] {
        if !(json[list].is_null() || json[list].as_array().is_some_and(|items| items.iter().all(Value::is_object))) {
            return Err(format!("`{list}` is not a list of objects"));
        }
    }
    Ok(())
}

fn chunks(bytes: &[u8]) -> Fallible<(&[u8], Option<&[u8]>)> {
    let truncated = |needed: usize| {
        format!("the file has {} bytes of at least {needed}; it is truncated, so export or copy it again", bytes.len())
    };
    let range = |start: usize, length: usize| {
        let end = start.saturating_add(length);
        bytes.get(start..end).ok_or_else(|| truncated(end))
    };
    let word = |at: usize| range(at, 4).map(|b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]) as usize);
    if word(4)? != 2 {
        return Err(format!("this is GLB version {}; export it as glTF 2.0", word(4)?));
    }
    let (mut at, end, mut json, mut bin) = (12, range(0, word(8)?)?.len(), None, None);
    while at + 8 <= end {
        let (kind, data) = (range(at + 4, 4)?, range(at + 8, word(at)?)?);
        json = json.or((kind == JSON_CHUNK).then_some(data));
        bin = bin.or((kind == BIN_CHUNK).then_some(data));
        at += 8 + data.len();
    }
    Ok((json.ok_or("the GLB has no JSON chunk")?, bin))
}

fn decoded(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned()
}

fn fetch(uri: &str, role: Role, source: &mut Source) -> Fallible<Vec<u8>> {
    if let Some(data) = uri.strip_prefix("data:") {
        let (_, data) = data.split_once(";base64,").ok_or("its data URI is not base64")?;
        return BASE64.decode(data).map_err(|error| format!("its data URI is damaged: {error}"));
    }
    if uri.contains("://") {
        return Err(format!(
            "\"{}\" is an address, and nothing is fetched; put the file beside this one",
            excerpt(uri)
        ));
    }
    source.side_file(&decoded(uri), role)
}
