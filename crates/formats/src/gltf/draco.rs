//! Primitives packed with `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder};
use serde_json::Value;

use super::accessor::Accessors;
use super::document::index;
use crate::error::Fallible;

pub struct Unpacked<'a> {
    mesh: draco_core::Mesh,
    /// Draco's own number for each attribute, by its glTF name.
    ids: &'a Value,
}

impl<'a> Unpacked<'a> {
    /// `vertices` is what the primitive's accessors state, which bounds what the data may claim.
    pub fn new(accessors: &Accessors, extension: &'a Value, vertices: usize) -> Fallible<Self> {
        let packed = accessors.view(index(&extension["bufferView"]).ok_or("its Draco data has no buffer view")?)?;
        let most = 4 * vertices as u64 + 1_024;
        accessors.spend(vertices.saturating_mul(16))?;
        let limits =
            DecodeLimits::default().with_max_points(most).with_max_faces(8 * most).with_max_decoded_bytes(512 * most);
        let mut mesh = draco_core::Mesh::new();
        let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh);
        decoded.map_err(|error| format!("its Draco data is damaged: {error}"))?;
        Ok(Self { mesh, ids: &extension["attributes"] })
    }

    pub fn vertices(&self) -> usize {
        self.mesh.num_points()
    }

    pub fn corners(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// `None` for an attribute that is stored the plain way.
    pub fn attribute<const N: usize>(&self, name: &str, normalized: bool) -> Option<Vec<[f32; N]>> {
        let attribute = self.mesh.attribute_by_unique_id(u32::try_from(self.ids[name].as_u64()?).ok()?)?;
        let most = match attribute.data_type() {
            DataType::Int8 if normalized => 127.0,
            DataType::Uint8 if normalized => 255.0,
            DataType::Int16 if normalized => 32_767.0,
            DataType::Uint16 if normalized => 65_535.0,
            _ => 1.0,
        };
        let numbers = attribute.read_f32s(self.vertices(), N);
        Some(
            numbers
                .as_chunks::<N>()
                .0
                .iter()
                .map(|value| value.map(|part| if part.is_finite() { part / most } else { 0.0 }))
                .collect(),
        )
    }
}
