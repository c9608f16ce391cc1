//! Materials and their textures.

use glam::{Affine2, Vec2};
use rigcast_anim::{AlphaMode, MapKind, Material, Texture, TextureMap};
use serde_json::Value;

use super::accessor::Accessors;
use super::document::{index, name_of};
use crate::uv_transforms::Transformed;
use crate::{limits, sniff};

pub fn materials(accessors: &Accessors) -> Vec<Transformed> {
    let document = accessors.document;
    let images: Vec<_> = (0..document.list("images").len()).map(|number| image(accessors, number)).collect();
    let materials = document.list("materials").iter().enumerate();
    materials.map(|(number, item)| material(item, number, &document.json["textures"], &images)).collect()
}

fn image(accessors: &Accessors, number: usize) -> Option<Texture> {
    let item = &accessors.document.list("images")[number];
    let Some(view) = index(&item["bufferView"]) else { return accessors.document.images.get(&number).cloned() };
    let bytes = accessors.view(view).ok().filter(|bytes| accessors.spend(bytes.len() / 4).is_ok())?;
    Some(Texture { name: name_of(item, number), mime_type: sniff::image_type(bytes)?.into(), bytes: bytes.into() })
}

/// `KHR_texture_transform`, whose rotation runs against that of the coordinates' own axes.
fn transform(extension: &Value) -> Affine2 {
    let pair =
        |key: &str, usual: f64| Vec2::from([0, 1].map(|axis| extension[key][axis].as_f64().unwrap_or(usual) as f32));
    let angle = extension["rotation"].as_f64().unwrap_or(0.0) as f32;
    Affine2::from_scale_angle_translation(pair("scale", 1.0), -angle, pair("offset", 0.0))
}

fn material(item: &Value, number: usize, textures: &Value, images: &[Option<Texture>]) -> Transformed {
    let (pbr, extensions) = (&item["pbrMetallicRoughness"], &item["extensions"]);
    // Older exports have their colour in this extension alone.
    let old = Some(&extensions["KHR_materials_pbrSpecularGlossiness"]).filter(|old| old.is_object());
    let (color, color_map) = old.map_or((&pbr["baseColorFactor"], &pbr["baseColorTexture"]), |old| {
        (&old["diffuseFactor"], &old["diffuseTexture"])
    });
    let factor = |value: &Value, default: f32| value.as_f64().map_or(default, |value| value.clamp(0.0, 1.0) as f32);
    let material = Material {
        name: name_of(item, number),
        base_color: std::array::from_fn(|part| factor(&color[part], 1.0)),
        metallic: old.map_or(factor(&pbr["metallicFactor"], 1.0), |_| 0.0),
        roughness: old.map_or(factor(&pbr["roughnessFactor"], 1.0), |old| 1.0 - factor(&old["glossinessFactor"], 0.5)),
        emissive: std::array::from_fn(|part| factor(&item["emissiveFactor"][part], 0.0)),
        maps: Default::default(),
        alpha: match item["alphaMode"].as_str() {
            Some("MASK") => AlphaMode::Mask(factor(&item["alphaCutoff"], 0.5)),
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: item["doubleSided"] == true,
    };
    let mut read = Transformed { material, transforms: Default::default() };
    for (kind, info, channel) in [
        (MapKind::BaseColor, color_map, None),
        (MapKind::Normal, &item["normalTexture"], None),
        (MapKind::Roughness, &pbr["metallicRoughnessTexture"], Some(1)),
        (MapKind::Metallic, &pbr["metallicRoughnessTexture"], Some(2)),
        (MapKind::Occlusion, &item["occlusionTexture"], Some(0)),
        (MapKind::Emissive, &item["emissiveTexture"], None),
        (MapKind::Specular, &extensions["KHR_materials_specular"]["specularColorTexture"], None),
    ] {
        let image = index(&info["index"]).map(|texture| &textures[texture]).and_then(|texture| {
            index(&texture["source"]).or(index(&texture["extensions"]["EXT_texture_webp"]["source"]))
        });
        let Some(texture) = image.and_then(|image| images.get(image)?.clone()) else { continue };
        let extension = &info["extensions"]["KHR_texture_transform"];
        let uv_set = index(&extension["texCoord"]).or(index(&info["texCoord"])).filter(|&set| set < limits::UV_SETS);
        read.material.maps.insert(kind, TextureMap { texture, uv_set: uv_set.unwrap_or(0), channel });
        read.transforms.insert(kind, transform(extension));
    }
    read
}
