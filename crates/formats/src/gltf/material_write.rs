//! Materials for a scene that did not come from glTF.

use std::sync::Arc;

use rigcast_anim::{AlphaMode, MapKind, Material, TextureMap};
use serde_json::{Value, json};

use super::builder::{Builder, push};
use super::document::items;

const SPECULAR: &str = "KHR_materials_specular";

/// The materials' textures must be [packed](crate::images::Layout::Packed).
pub fn write(materials: &[Material], json: &mut Value, data: &mut Builder) {
    let mut written: Vec<Arc<[u8]>> = Vec::new();
    for material in materials {
        let mut item = factors(material);
        for (kind, TextureMap { texture, uv_set, .. }) in &material.maps {
            let slot = match kind {
                MapKind::BaseColor => &mut item["pbrMetallicRoughness"]["baseColorTexture"],
                MapKind::Roughness => &mut item["pbrMetallicRoughness"]["metallicRoughnessTexture"],
                MapKind::Normal => &mut item["normalTexture"],
                MapKind::Occlusion => &mut item["occlusionTexture"],
                MapKind::Emissive => &mut item["emissiveTexture"],
                MapKind::Specular => {
                    if !items(&json["extensionsUsed"]).contains(&json!(SPECULAR)) {
                        push(json, "extensionsUsed", json!(SPECULAR));
                    }
                    &mut item["extensions"][SPECULAR]["specularColorTexture"]
                }
                MapKind::Opacity | MapKind::Metallic | MapKind::Glossiness => continue,
            };
            let index = written.iter().position(|bytes| *bytes == texture.bytes).unwrap_or_else(|| {
                written.push(texture.bytes.clone());
                let view = data.blob(&texture.bytes);
                let image = push(
                    json,
                    "images",
                    json!({ "name": texture.name, "mimeType": texture.mime_type, "bufferView": view }),
                );
                push(json, "textures", json!({ "source": image }))
            });
            *slot =
                if *uv_set == 0 { json!({ "index": index }) } else { json!({ "index": index, "texCoord": uv_set }) };
        }
        push(json, "materials", item);
    }
}

fn factors(material: &Material) -> Value {
    let pbr = json!({
        "baseColorFactor": material.base_color.map(|part| part.clamp(0.0, 1.0)),
        "metallicFactor": material.metallic.clamp(0.0, 1.0),
        "roughnessFactor": material.roughness.clamp(0.0, 1.0),
    });
    let mut item = json!({ "name": material.name, "pbrMetallicRoughness": pbr, "doubleSided": material.double_sided });
    if material.emissive != [0.0; 3] {
        item["emissiveFactor"] = json!(material.emissive.map(|part| part.clamp(0.0, 1.0)));
    }
    match material.alpha {
        AlphaMode::Opaque => {}
        AlphaMode::Mask(cutoff) => (item["alphaMode"], item["alphaCutoff"]) = (json!("MASK"), json!(cutoff)),
        AlphaMode::Blend => item["alphaMode"] = json!("BLEND"),
    }
    item
}
