//! Materials and their textures.

use std::collections::HashMap;

use glam::{Affine2, Vec3};
use rigcast_anim::{AlphaMode, MapKind, Material, Texture, TextureMap};
use ufbx::{MaterialMap, ShaderType};

use super::PBR_IN_PHONG;
use crate::geometry;
use crate::side_files::Role;
use crate::source::Source;
use crate::uv_transforms::Transformed;

pub fn materials(file: &ufbx::Scene, source: &mut Source) -> Vec<Transformed> {
    // A texture names its coordinates, and meshes that share a name nearly always have it in the same place.
    let sets = file.meshes.iter().flat_map(|mesh| mesh.uv_sets.iter().enumerate().rev());
    let uv_sets: HashMap<&str, usize> = sets.map(|(place, set)| (&*set.name, place)).collect();
    let mut textures: HashMap<u32, Option<Texture>> = HashMap::new();
    let mut read = |item: &ufbx::Material| {
        let mut read = Transformed { material: Material::default(), transforms: Default::default() };
        for (kind, file) in map_files(item) {
            let texture = textures.entry(file.element.element_id).or_insert_with(|| texture(file, source));
            let Some(texture) = texture.clone() else { continue };
            let uv_set = uv_sets.get(&*file.uv_set).copied().unwrap_or(0);
            read.material.maps.insert(kind, TextureMap { texture, uv_set, channel: None });
            let m = &file.uv_to_texture;
            let transform =
                Affine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|part| part as f32));
            read.transforms.extend(file.has_uv_transform.then(|| (kind, geometry::from_top_left(transform))));
        }
        Transformed { material: with_factors(item, read.material), ..read }
    };
    file.materials.iter().map(|item| read(item)).collect()
}

/// Phong has no roughness or metal, so Blender and rigcast put them in its shininess and reflection.
fn is_pbr_in_phong(item: &ufbx::Material) -> bool {
    item.shader_type == ShaderType::BlenderPhong || ufbx::find_prop(&item.element.props, PBR_IN_PHONG).is_some()
}

fn map_files(item: &ufbx::Material) -> Vec<(MapKind, &ufbx::Texture)> {
    let (pbr, fbx, is_pbr) = (&item.pbr, &item.fbx, is_pbr_in_phong(item));
    let is_shininess = item.shader_type == ShaderType::FbxPhong && !is_pbr;
    let slots: [(MapKind, &[&MaterialMap]); 9] = [
        (MapKind::BaseColor, &[&pbr.base_color]),
        (MapKind::Opacity, &[&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor]),
        (MapKind::Normal, &[&pbr.normal_map, &fbx.normal_map]),
        (MapKind::Metallic, &[&pbr.metalness, &fbx.reflection_factor][..1 + usize::from(is_pbr)]),
        (if is_shininess { MapKind::Glossiness } else { MapKind::Roughness }, &[&pbr.roughness]),
        (MapKind::Glossiness, &[&pbr.glossiness]),
        (MapKind::Occlusion, &[&pbr.ambient_occlusion, &fbx.ambient_color][..1 + usize::from(is_pbr)]),
        (MapKind::Emissive, &[&pbr.emission_color, &fbx.emission_color]),
        (MapKind::Specular, &[&fbx.specular_color, &fbx.specular_factor]),
    ];
    fn file(map: &MaterialMap) -> Option<&ufbx::Texture> {
        map.texture.as_ref()?.file_textures.first().map(AsRef::as_ref)
    }
    slots.into_iter().filter_map(|(kind, maps)| Some((kind, maps.iter().copied().find_map(file)?))).collect()
}

/// In FBX a texture takes its value's place, where in glTF the two multiply.
fn with_factors(item: &ufbx::Material, plain: Material) -> Material {
    let (pbr, has) = (&item.pbr, |kind: MapKind| plain.maps.contains_key(&kind));
    let color = |map: &MaterialMap| {
        let value = Vec3::new(map.value_vec4.x as f32, map.value_vec4.y as f32, map.value_vec4.z as f32);
        Some(value).filter(|value| map.has_value && value.is_finite())
    };
    let number = |map: &MaterialMap| Some(map.value_vec4.x as f32).filter(|value| map.has_value && value.is_finite());
    let alpha = number(&pbr.opacity).filter(|_| !has(MapKind::Opacity)).unwrap_or(1.0);
    let metallic = number(&pbr.metalness).or(number(&item.fbx.reflection_factor).filter(|_| is_pbr_in_phong(item)));
    let emissive = color(&pbr.emission_color).unwrap_or_default() * number(&pbr.emission_factor).unwrap_or(1.0);
    Material {
        name: item.element.name.to_string(),
        base_color: match color(&pbr.base_color).filter(|_| pbr.base_color.texture.is_none()) {
            _ if has(MapKind::BaseColor) => [1.0, 1.0, 1.0, alpha],
            color => color.map_or(plain.base_color, |color| color.extend(alpha).to_array()),
        },
        metallic: if has(MapKind::Metallic) { 1.0 } else { metallic.unwrap_or(plain.metallic) },
        roughness: if has(MapKind::Roughness) || has(MapKind::Glossiness) {
            1.0
        } else {
            number(&pbr.roughness).unwrap_or(plain.roughness)
        },
        emissive: if has(MapKind::Emissive) { [1.0; 3] } else { emissive.into() },
        // On a character, a map of opacity is nearly always the cut-out of hair or lashes.
        alpha: match alpha {
            _ if has(MapKind::Opacity) => AlphaMode::Mask(0.5),
            ..1.0 => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        ..plain.clone()
    }
}

fn texture(file: &ufbx::Texture, source: &mut Source) -> Option<Texture> {
    let path = if file.relative_filename.is_empty() { &*file.filename } else { &*file.relative_filename };
    // The stored path is often of the artist's machine, with the image shipped beside the file.
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    if !file.content.is_empty() {
        return source.texture(name, Ok(file.content.to_vec()));
    }
    let bytes = source.side_file(path, Role::Image).or_else(|_| source.side_file(name, Role::Image));
    source.side_texture(name, bytes)
}
