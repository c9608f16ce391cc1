//! Materials as Phong, with their textures inside the file. The maps go where Blender looks for them.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use rigcast_anim::{AlphaMode, MapKind, Material, Texture, TextureMap};

use super::PBR_IN_PHONG;
use super::records::Field::{Double, Int, Raw, Text};
use super::records::{Id, Records};
use crate::images;

pub fn uv_name(set: usize) -> String {
    if set == 0 { "UVMap".into() } else { format!("UVMap{set}") }
}

/// The images written so far, with their objects and file names.
#[derive(Default)]
pub struct Videos(Vec<(Arc<[u8]>, Id, String)>);

impl Videos {
    fn add(&mut self, out: &mut Records, image: &Texture) -> (Id, String) {
        if let Some((_, id, file)) = self.0.iter().find(|(bytes, ..)| *bytes == image.bytes) {
            return (*id, file.clone());
        }
        let file = format!("{}_{}", self.0.len(), images::file_name(image));
        let id = out.object(["Video", "Video", "Clip"], &file, |video| {
            video.text("Type", "Clip");
            // Autodesk's SDK unpacks an image only where this names it.
            video.properties(|list| list.property("Path", ["KString", "XRefUrl", ""], &[Text(&file)]));
            video.int("UseMipMap", 0);
            video.text("Filename", &file);
            video.text("RelativeFilename", &file);
            video.leaf("Content", &[Raw(&image.bytes)]);
        });
        self.0.push((image.bytes.clone(), id, file.clone()));
        (id, file)
    }
}

pub fn write(out: &mut Records, material: &Material, videos: &mut Videos) -> Id {
    let [red, green, blue, alpha] = material.base_color.map(f64::from);
    let id = out.object(["Material", "Material", ""], &material.name, |item| {
        item.int("Version", 102);
        item.text("ShadingModel", "phong");
        item.int("MultiLayer", 0);
        item.properties(|list| {
            let colors = [
                ("DiffuseColor", DVec3::new(red, green, blue)),
                ("EmissiveColor", Vec3::from(material.emissive).as_dvec3()),
                ("AmbientColor", DVec3::ZERO),
            ];
            colors.into_iter().for_each(|(name, color)| list.vector_property(name, ["Color", "", "A"], color));
            let gloss = 10.0 * f64::from(1.0 - material.roughness);
            let numbers = [
                ("DiffuseFactor", 1.0),
                ("EmissiveFactor", 1.0),
                ("Opacity", alpha),
                ("Shininess", gloss * gloss),
                ("ShininessExponent", gloss * gloss),
                ("ReflectionFactor", material.metallic.into()),
            ];
            numbers.into_iter().for_each(|(name, value)| list.property(name, ["Number", "", "A"], &[Double(value)]));
            if !material.maps.contains_key(&MapKind::Glossiness) {
                list.property(PBR_IN_PHONG, ["bool", "", "U"], &[Int(1)]);
            }
        });
    });
    let is_see_through = material.alpha != AlphaMode::Opaque && !material.maps.contains_key(&MapKind::Opacity);
    let opacity = material.maps.get(&MapKind::BaseColor).filter(|_| is_see_through).map(|map| (&MapKind::Opacity, map));
    for (kind, map) in material.maps.iter().chain(opacity) {
        let property = match kind {
            MapKind::BaseColor => "DiffuseColor",
            MapKind::Opacity => "TransparentColor",
            MapKind::Normal => "NormalMap",
            MapKind::Metallic => "ReflectionFactor",
            MapKind::Roughness | MapKind::Glossiness => "ShininessExponent",
            MapKind::Occlusion => "AmbientColor",
            MapKind::Emissive => "EmissiveColor",
            MapKind::Specular => "SpecularColor",
        };
        let texture = texture(out, map, videos);
        out.connect_property(texture, id, property);
    }
    id
}

fn texture(out: &mut Records, map: &TextureMap, videos: &mut Videos) -> Id {
    let (video, file) = videos.add(out, &map.texture);
    let id = out.object(["Texture", "Texture", ""], &file, |texture| {
        texture.text("Type", "TextureVideoClip");
        texture.int("Version", 202);
        texture.text("TextureName", &format!("{file}\0\x01Texture"));
        texture.properties(|list| {
            list.property("UVSet", ["KString", "", ""], &[Text(&uv_name(map.uv_set))]);
            list.property("UseMaterial", ["bool", "", ""], &[Int(1)]);
        });
        texture.text("Media", &format!("{file}\0\x01Video"));
        texture.text("FileName", &file);
        texture.text("RelativeFilename", &file);
    });
    out.connect(video, id);
    id
}
