//! Distinguishes a buffer whose end was never copied from one that really ends in zeros.

use serde_json::Value;

use super::document::{Document, index, items};
use crate::error::Fallible;
use crate::incomplete::{ADVICE, end_of_data};

/// Fewer may be padding, or a key or two that an exporter left unset.
const MIN_ZEROS: usize = 64;

/// Refuses a document in which the zeros that end a buffer cover data that cannot be zero.
pub fn check(document: &Document) -> Fallible<()> {
    for (number, buffer) in document.buffers.iter().enumerate() {
        let tail = Tail { document, buffer: number, start: end_of_data(buffer) };
        let zeros = buffer.len() - tail.start;
        if let Some(what) = (zeros >= MIN_ZEROS).then(|| tail.lost_data()).flatten() {
            return Err(format!(
                "the last {zeros} bytes of buffers[{number}] are zeros, where {what} should be; {ADVICE}"
            ));
        }
    }
    Ok(())
}

struct Tail<'a> {
    document: &'a Document,
    buffer: usize,
    start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Zeroed {
    No,
    Partly,
    Wholly,
}

impl Tail<'_> {
    fn lost_data(&self) -> Option<&'static str> {
        let list = |name| self.document.list(name).iter();
        let accessor = |number: &Value| index(number).map_or(&Value::Null, |at| &self.document.json["accessors"][at]);
        let is_cut = |number: &Value| self.zeroed(accessor(number)) > Zeroed::No;
        let keys_are_cut = |animation: &Value, channel: &Value| {
            let sampler = index(&channel["sampler"]).map_or(&Value::Null, |at| &animation["samplers"][at]);
            let node = index(&channel["target"]["node"]).map_or(&Value::Null, |at| &self.document.json["nodes"][at]);
            is_cut(&sampler["input"])
                || match channel["target"]["path"].as_str() {
                    Some("rotation") => is_cut(&sampler["output"]),
                    // A root may rest and end at the origin. Another joint does not fall onto its parent and stay.
                    Some("translation") if is_nonzero(&node["translation"]) => {
                        self.zeroed(accessor(&sampler["output"])) == Zeroed::Partly
                    }
                    _ => false,
                }
        };
        let has_cut_keys = |clip: &Value| items(&clip["channels"]).iter().any(|channel| keys_are_cut(clip, channel));
        let breaks_bounds = |accessor: &Value| {
            self.zeroed(accessor) == Zeroed::Wholly && (is_nonzero(&accessor["min"]) || is_nonzero(&accessor["max"]))
        };
        let mut primitives = list("meshes").flat_map(|mesh| items(&mesh["primitives"]));
        let has_cut_vertices = |primitive: &Value| {
            is_cut(&primitive["indices"])
                || ["POSITION", "WEIGHTS_0"].iter().any(|name| is_cut(&primitive["attributes"][name]))
        };
        match () {
            () if list("animations").any(has_cut_keys) => Some("keys"),
            () if list("skins").any(|skin| is_cut(&skin["inverseBindMatrices"])) => Some("bind matrices"),
            () if primitives.any(has_cut_vertices) || list("accessors").any(breaks_bounds) => Some("a mesh"),
            () if list("images").any(|image| self.zeroed(image) > Zeroed::No) => Some("an image"),
            () => None,
        }
    }

    /// How much of an accessor or an image lies in the tail.
    fn zeroed(&self, item: &Value) -> Zeroed {
        let view = index(&item["bufferView"]).map_or(&Value::Null, |at| &self.document.json["bufferViews"][at]);
        let number = |value: &Value| index(value).unwrap_or_default();
        let first = number(&view["byteOffset"]).saturating_add(number(&item["byteOffset"]));
        let length = index(&item["count"]).map_or(number(&view["byteLength"]), |count| {
            count.saturating_mul(element_bytes(item).max(number(&view["byteStride"])))
        });
        let lost = first.saturating_add(length).saturating_sub(first.max(self.start));
        if index(&view["buffer"]) != Some(self.buffer) || lost < MIN_ZEROS || item.get("sparse").is_some() {
            Zeroed::No
        } else if first >= self.start {
            Zeroed::Wholly
        } else {
            Zeroed::Partly
        }
    }
}

fn is_nonzero(numbers: &Value) -> bool {
    items(numbers).iter().any(|number| number.as_f64().is_some_and(|number| number != 0.0))
}

fn element_bytes(accessor: &Value) -> usize {
    use gltf::json::accessor::{GenericComponentType, Type};
    use gltf::json::validation::Checked::{self, Valid};
    use serde::Deserialize;
    let component = Checked::<GenericComponentType>::deserialize(&accessor["componentType"]);
    match (component, Checked::<Type>::deserialize(&accessor["type"])) {
        (Ok(Valid(component)), Ok(Valid(width))) => component.0.size() * width.multiplicity(),
        _ => 0,
    }
}
