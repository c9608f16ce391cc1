//! Appends binary data, with its buffer views and accessors, to buffer 0.

use serde::Serialize;
use serde_json::Value;

pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;
pub const VERTEX_DATA: u32 = 34962;
pub const INDEX_DATA: u32 = 34963;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    buffer: usize,
    byte_offset: usize,
    byte_length: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    buffer_view: usize,
    #[serde(skip_serializing_if = "is_zero")]
    byte_offset: usize,
    component_type: u32,
    count: usize,
    #[serde(rename = "type")]
    shape: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    min: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    max: Vec<f64>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// What comes after the views, accessors and bytes that a document has already.
#[derive(Default)]
pub struct Builder {
    first_view: usize,
    first_accessor: usize,
    first_byte: usize,
    pub bytes: Vec<u8>,
    pub views: Vec<View>,
    pub accessors: Vec<Accessor>,
}

pub fn pad(bytes: &mut Vec<u8>, filler: u8) {
    bytes.resize(bytes.len().next_multiple_of(4), filler);
}

impl Builder {
    /// `bin` is buffer 0 so far, whose length is a multiple of four.
    pub fn after(json: &Value, bin: &[u8]) -> Self {
        let count = |list: &str| super::document::items(&json[list]).len();
        Self {
            first_view: count("bufferViews"),
            first_accessor: count("accessors"),
            first_byte: bin.len(),
            ..Self::default()
        }
    }

    /// Starts a view, which takes in all data up to the next one.
    pub fn view(&mut self, target: Option<u32>) -> usize {
        self.views.push(View { buffer: 0, byte_offset: self.first_byte + self.bytes.len(), byte_length: 0, target });
        self.first_view + self.views.len() - 1
    }

    /// Appends to the last view, and returns where in it the data starts.
    fn append(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        if self.views.is_empty() {
            self.view(None);
        }
        let (last, before) = (self.views.len() - 1, self.bytes.len());
        write(&mut self.bytes);
        let offset = self.first_byte + before - self.views[last].byte_offset;
        self.views[last].byte_length = offset + self.bytes.len() - before;
        pad(&mut self.bytes, 0);
        offset
    }

    pub fn blob(&mut self, bytes: &[u8]) -> usize {
        let view = self.view(None);
        self.append(|all| all.extend_from_slice(bytes));
        view
    }

    /// An accessor in the last view, from elements of `N` components of `SIZE` bytes.
    pub fn elements<const SIZE: usize, const N: usize>(
        &mut self,
        component_type: u32,
        elements: impl Iterator<Item = [[u8; SIZE]; N]>,
    ) -> usize {
        let mut count = 0;
        let byte_offset = self.append(|bytes| {
            bytes.reserve(elements.size_hint().0 * SIZE * N);
            for element in elements {
                bytes.extend_from_slice(element.as_flattened());
                count += 1;
            }
        });
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4", "MAT4"][N.min(5) - 1];
        let (buffer_view, min, max) = (self.first_view + self.views.len() - 1, Vec::new(), Vec::new());
        self.accessors.push(Accessor { buffer_view, byte_offset, component_type, count, shape, min, max });
        self.first_accessor + self.accessors.len() - 1
    }

    pub fn floats<const N: usize>(&mut self, elements: impl Iterator<Item = [f32; N]>) -> usize {
        self.elements(FLOAT, elements.map(|element| element.map(f32::to_le_bytes)))
    }

    /// With the bounds that glTF demands of positions and key times.
    pub fn bounded<const N: usize>(&mut self, elements: impl Iterator<Item = [f32; N]>) -> usize {
        let (mut min, mut max) = ([f32::MAX; N], [f32::MIN; N]);
        let number = self.floats(elements.inspect(|element| {
            (0..N).for_each(|at| (min[at], max[at]) = (min[at].min(element[at]), max[at].max(element[at])));
        }));
        let accessor = &mut self.accessors[number - self.first_accessor];
        (accessor.min, accessor.max) = (min.map(f64::from).into(), max.map(f64::from).into());
        number
    }

    /// Moves all that was built into the document that it was started after.
    pub fn finish(self, json: &mut Value, bin: &mut Vec<u8>) {
        for view in &self.views {
            push(json, "bufferViews", serde_json::json!(view));
        }
        for accessor in &self.accessors {
            push(json, "accessors", serde_json::json!(accessor));
        }
        bin.extend_from_slice(&self.bytes);
    }
}

/// Appends to the list under `key` of an object, and returns the item's index.
pub fn push(object: &mut Value, key: &str, item: Value) -> usize {
    match &mut object[key] {
        Value::Array(items) => {
            items.push(item);
            items.len() - 1
        }
        other => {
            *other = Value::Array(vec![item]);
            0
        }
    }
}
