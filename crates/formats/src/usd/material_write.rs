//! A material as a `UsdPreviewSurface`.

use std::collections::BTreeSet;

use rigcast_anim::{AlphaMode, MapKind, Material, Texture, TextureMap};

use super::SURFACE_INPUTS;
use super::text::{Text, tuple};

/// The primvar of a set of texture coordinates.
pub fn uv_name(set: usize) -> String {
    if set == 0 { "st".into() } else { format!("st{set}") }
}

fn shader(text: &mut Text, name: &str, id: &str, lines: &[String]) {
    text.prim("Shader", name, name, &[]);
    text.line(format_args!("uniform token info:id = \"{id}\""));
    lines.iter().for_each(|line| text.line(line));
    text.end();
}

/// The map for an input, with the scale and bias that its texture is read through.
fn map_for(material: &Material, kind: MapKind) -> Option<(TextureMap, [[f32; 4]; 2])> {
    let ([red, green, blue, _], [glow_red, glow_green, glow_blue]) = (material.base_color, material.emissive);
    let scale = match kind {
        MapKind::BaseColor => [red, green, blue, 1.0],
        MapKind::Emissive => [glow_red, glow_green, glow_blue, 1.0],
        MapKind::Metallic => [material.metallic; 4],
        MapKind::Roughness => [material.roughness; 4],
        MapKind::Normal => [2.0, 2.0, 2.0, 1.0],
        _ => [1.0; 4],
    };
    let bias = if kind == MapKind::Normal { [-1.0, -1.0, -1.0, 0.0] } else { [0.0; 4] };
    let map = |kind: MapKind| material.maps.get(&kind).cloned();
    let color = map(MapKind::BaseColor).filter(|_| material.alpha != AlphaMode::Opaque);
    match (kind, map(kind)) {
        (MapKind::Opacity, own)
            if own.as_ref().is_none_or(|own| color.as_ref().is_some_and(|color| color.texture == own.texture)) =>
        {
            Some((TextureMap { channel: Some(3), ..color? }, [scale, bias]))
        }
        (MapKind::Roughness, None) => Some((map(MapKind::Glossiness)?, [[-1.0; 4], [1.0; 4]])),
        (_, own) => Some((own?, [scale, bias])),
    }
}

/// `file_of` gives a texture's path, if textures are written.
pub fn write(text: &mut Text, material: &Material, path: &str, mut file_of: impl FnMut(&Texture) -> Option<String>) {
    text.line(format_args!("token outputs:surface.connect = <{path}/Surface.outputs:surface>"));
    let ([red, green, blue, alpha], mut uv_sets) = (material.base_color, BTreeSet::new());
    let mut inputs = vec!["token outputs:surface".to_owned()];
    if let AlphaMode::Mask(cutoff) = material.alpha {
        inputs.push(format!("float inputs:opacityThreshold = {cutoff}"));
    }
    for (kind, name, usd_type) in SURFACE_INPUTS {
        let mapped = map_for(material, kind).and_then(|(map, numbers)| Some((file_of(&map.texture)?, map, numbers)));
        let Some((file, map, [scale, bias])) = mapped else {
            let value = match kind {
                MapKind::BaseColor => tuple([red, green, blue]).to_string(),
                MapKind::Emissive if !material.maps.contains_key(&kind) => tuple(material.emissive).to_string(),
                MapKind::Metallic => material.metallic.to_string(),
                MapKind::Roughness => material.roughness.to_string(),
                MapKind::Opacity => alpha.to_string(),
                _ => continue,
            };
            inputs.push(format!("{usd_type} inputs:{name} = {value}"));
            continue;
        };
        let (output_type, output) = if usd_type == "float" {
            ("float", ["r", "g", "b", "a"][map.channel.unwrap_or(0)])
        } else {
            ("float3", "rgb")
        };
        let lines = [
            format!("asset inputs:file = @{file}@"),
            format!("token inputs:sourceColorSpace = \"{}\"", if usd_type == "color3f" { "sRGB" } else { "raw" }),
            format!("float4 inputs:scale = {}", tuple(scale)),
            format!("float4 inputs:bias = {}", tuple(bias)),
            format!("float2 inputs:st.connect = <{path}/{}.outputs:result>", uv_name(map.uv_set)),
            "token inputs:wrapS = \"repeat\"".into(),
            "token inputs:wrapT = \"repeat\"".into(),
            format!("{output_type} outputs:{output}"),
        ];
        shader(text, name, "UsdUVTexture", &lines);
        inputs.push(format!("{usd_type} inputs:{name}.connect = <{path}/{name}.outputs:{output}>"));
        uv_sets.insert(map.uv_set);
    }
    shader(text, "Surface", "UsdPreviewSurface", &inputs);
    for name in uv_sets.into_iter().map(uv_name) {
        let lines = [format!("string inputs:varname = \"{name}\""), "float2 outputs:result".into()];
        shader(text, &name, "UsdPrimvarReader_float2", &lines);
    }
}
