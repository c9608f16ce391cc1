//! `UsdPreviewSurface` materials.

use glam::{Affine2, Vec2, Vec3};
use openusd::sdf::Value;
use openusd::usd::Prim;
use rigcast_anim::{AlphaMode, MapKind, Material, TextureMap};

use super::SURFACE_INPUTS;
use super::layers::Layers;
use super::values::{self, get, list, words};
use crate::source::Source;
use crate::uv_transforms::Transformed;

/// The prim that feeds an input or an output, and the name of what it feeds it from.
fn upstream(prim: &Prim, attribute: &str) -> Option<(Prim, String)> {
    let path = prim.attribute(attribute).connections().ok()?.into_iter().next()?;
    Some((prim.stage().prim(path.prim_path()), path.as_str().rsplit('.').next()?.to_owned()))
}

/// An input's own value, or that of the material's input that it is connected to.
fn input(shader: &Prim, name: &str) -> Option<Value> {
    let (holder, name) = upstream(shader, name).unwrap_or((shader.clone(), name.to_owned()));
    get(&holder, &name).ok()?
}

fn finite<const N: usize>(shader: &Prim, name: &str) -> Option<[f32; N]> {
    values::grouped::<N>(input(shader, name).as_ref()).pop().filter(|value| value.iter().all(|part| part.is_finite()))
}

/// The primvar that a texture is read through, and the transform on the way, for coordinates that start at the top.
fn coordinates(texture: &Prim) -> Option<(String, Affine2)> {
    let (reader, mut transform) = (upstream(texture, "inputs:st")?.0, Affine2::IDENTITY);
    let before = upstream(&reader, "inputs:in");
    if before.is_some() {
        let [scale, shift] = [("inputs:scale", 1.0), ("inputs:translation", 0.0)]
            .map(|(name, usual)| finite(&reader, name).map_or(Vec2::splat(usual), Vec2::from));
        let [degrees] = finite(&reader, "inputs:rotation").unwrap_or([0.0]);
        transform =
            crate::geometry::from_top_left(Affine2::from_scale_angle_translation(scale, degrees.to_radians(), shift));
    }
    Some((words(input(&before.map_or(reader, |before| before.0), "inputs:varname")).pop()?, transform))
}

/// `uv_names` are the primvars that the sets of `mesh` come from.
pub fn material(prim: &Prim, mesh: &Prim, uv_names: &[String], layers: &Layers, source: &mut Source) -> Transformed {
    let double_sided = list::<1>(mesh, "doubleSided") == Ok(vec![[1.0]]);
    let material = Material { name: values::name_of(prim), double_sided, ..Material::default() };
    let mut read = Transformed { material, transforms: Default::default() };
    let Some((shader, _)) = upstream(prim, "outputs:surface") else { return read };
    for (kind, name, _) in SURFACE_INPUTS {
        let Some((node, output)) = upstream(&shader, &format!("inputs:{name}")) else { continue };
        let Some(Value::AssetPath(path)) = input(&node, "inputs:file") else { continue };
        let file = path.resolved_path().unwrap_or(&path.authored_path).to_owned();
        let Some(texture) = source.side_texture(&file, layers.take(&file)) else { continue };
        let (primvar, transform) = coordinates(&node).unwrap_or_default();
        let uv_set = uv_names.iter().position(|name| name.strip_prefix("primvars:") == Some(&primvar)).unwrap_or(0);
        let channel = ["outputs:r", "outputs:g", "outputs:b", "outputs:a"].iter().position(|name| *name == output);
        read.material.maps.insert(kind, TextureMap { texture, uv_set, channel });
        read.transforms.insert(kind, transform);
    }
    // A texture's `scale` is the factor of a map.
    let factor = |kind: MapKind, name: &str| {
        let (node, _) = upstream(&shader, name).filter(|_| read.material.maps.contains_key(&kind))?;
        Some(finite::<4>(&node, "inputs:scale").unwrap_or([1.0; 4]))
    };
    let color = |kind, name| factor(kind, name).map(|[r, g, b, _]| [r, g, b]).or_else(|| finite::<3>(&shader, name));
    let number = |kind, name| factor(kind, name).map(|scale| scale[0]).or_else(|| Some(finite::<1>(&shader, name)?[0]));
    let opacity = finite(&shader, "inputs:opacity").map_or(1.0, |[opacity]| opacity);
    read.material = Material {
        base_color: color(MapKind::BaseColor, "inputs:diffuseColor")
            .map_or(Vec3::ONE, Vec3::from)
            .extend(opacity)
            .into(),
        metallic: number(MapKind::Metallic, "inputs:metallic").unwrap_or(0.0),
        roughness: number(MapKind::Roughness, "inputs:roughness").unwrap_or(0.5),
        emissive: color(MapKind::Emissive, "inputs:emissiveColor").unwrap_or_default(),
        alpha: match finite(&shader, "inputs:opacityThreshold") {
            Some([cutoff]) if cutoff > 0.0 => AlphaMode::Mask(cutoff),
            _ if opacity < 1.0 || read.material.maps.contains_key(&MapKind::Opacity) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        ..read.material.clone()
    };
    read
}
