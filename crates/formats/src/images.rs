//! Converts textures for a format that lays out their channels in another way.

use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageFormat, Luma, Rgb, RgbImage, RgbaImage, imageops::FilterType};
use rigcast_anim::{MapKind, Material, Texture, TextureMap};

use crate::error::{Fallible, excerpt};
use crate::names;

/// How a format holds the maps that are one number each.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Each in a grey image of its own, as FBX has them.
    Separate,
    /// In any channel of any image, as USD has them.
    ByChannel,
    /// Roughness in green and metal in blue of one image, and opacity in the colour's alpha, as glTF has them.
    Packed,
}

/// Materials whose textures are all PNG or JPEG, and warnings of those that could not be made so.
#[derive(Clone, Debug, Default)]
pub struct ConvertedMaterials {
    pub materials: Vec<Material>,
    pub warnings: Vec<String>,
}

pub fn convert_materials(materials: &[Material], layout: Layout) -> ConvertedMaterials {
    let (mut converted_materials, mut converted) =
        (ConvertedMaterials::default(), Vec::<(Texture, Fallible<Texture>)>::new());
    for mut material in materials.iter().cloned() {
        material.maps.retain(|_, map| {
            let known = converted.iter().position(|(original, _)| original.bytes == map.texture.bytes);
            let place = known.unwrap_or_else(|| {
                converted.push((map.texture.clone(), portable(&map.texture)));
                converted.len() - 1
            });
            converted[place].1.as_ref().map(|texture| map.texture = texture.clone()).is_ok()
        });
        let rearranged = match layout {
            Layout::Separate => separate(&mut material),
            Layout::ByChannel => Ok(()),
            Layout::Packed => pack(&mut material),
        };
        converted_materials.warnings.extend(rearranged.err());
        converted_materials.materials.push(material);
    }
    converted_materials.warnings.extend(converted.into_iter().filter_map(|(_, result)| result.err()));
    converted_materials
}

/// The same image as a PNG or a JPEG, which every format takes.
pub fn portable(texture: &Texture) -> Fallible<Texture> {
    match texture.mime_type.as_str() {
        "image/png" | "image/jpeg" => Ok(texture.clone()),
        _ => encode(&decode(texture)?, stem(texture)),
    }
}

/// A name that is safe for its file on any system.
pub fn file_name(texture: &Texture) -> String {
    let extension = if texture.mime_type == "image/jpeg" { "jpg" } else { "png" };
    format!("{}.{extension}", names::identifier(&excerpt(stem(texture))))
}

/// The texture's pixels, shrunk to fit a square of `side`. `None` if it cannot be decoded.
pub fn thumbnail(texture: &Texture, side: u32) -> Option<RgbaImage> {
    Some(decode(texture).ok()?.thumbnail(side, side).into())
}

fn stem(texture: &Texture) -> &str {
    texture.name.rsplit_once('.').map_or(&texture.name, |(stem, _)| stem)
}

fn decode(texture: &Texture) -> Fallible<DynamicImage> {
    let left_out = |cause: String| format!("the texture \"{}\" is left out: {cause}", excerpt(&texture.name));
    let format = ImageFormat::from_mime_type(&texture.mime_type).filter(ImageFormat::reading_enabled);
    let format = format.ok_or_else(|| left_out(format!("it is {}; save it as PNG, JPEG or TGA", texture.mime_type)))?;
    image::load_from_memory_with_format(&texture.bytes, format).map_err(|error| left_out(error.to_string()))
}

fn encode(image: &DynamicImage, stem: &str) -> Fallible<Texture> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).map_err(|error| format!("the texture \"{stem}\": {error}"))?;
    Ok(Texture { name: format!("{stem}.png"), mime_type: "image/png".into(), bytes: bytes.into_inner().into() })
}

/// An opacity map that has an alpha channel keeps its number there.
fn numbers(map: &TextureMap, kind: MapKind) -> Fallible<GrayImage> {
    let image = decode(&map.texture)?;
    let has_opacity = kind == MapKind::Opacity && image.color().has_alpha();
    let pixels = image.into_rgba8();
    let in_alpha = has_opacity && pixels.pixels().any(|pixel| pixel[3] < u8::MAX);
    let channel = map.channel.unwrap_or(if in_alpha { 3 } else { 0 });
    let number = |x, y| pixels.get_pixel(x, y)[channel];
    Ok(GrayImage::from_fn(pixels.width(), pixels.height(), |x, y| {
        Luma([if kind == MapKind::Glossiness { u8::MAX - number(x, y) } else { number(x, y) }])
    }))
}

fn resized(image: GrayImage, (width, height): (u32, u32)) -> GrayImage {
    if image.dimensions() == (width, height) {
        image
    } else {
        image::imageops::resize(&image, width, height, FilterType::Triangle)
    }
}

fn separate(material: &mut Material) -> Fallible<()> {
    let mut fault = None;
    material.maps.retain(|&kind, map| {
        let name = format!("{}_{}", stem(&map.texture), format!("{kind:?}").to_lowercase());
        let grey = map.channel.map(|_| encode(&numbers(map, kind)?.into(), &name)).transpose();
        let kept =
            grey.map(|grey| grey.map(|texture| *map = TextureMap { texture, channel: None, uv_set: map.uv_set }));
        kept.map_err(|cause| fault = Some(cause)).is_ok()
    });
    fault.map_or(Ok(()), Err)
}

/// Leaves the packed image as the map of `Roughness`, and no map of metal, glossiness or opacity.
fn pack(material: &mut Material) -> Fallible<()> {
    let [opacity, metallic, roughness, glossiness] =
        [MapKind::Opacity, MapKind::Metallic, MapKind::Roughness, MapKind::Glossiness]
            .map(|kind| material.maps.remove(&kind).map(|map| (map, kind)));
    match (roughness.or(glossiness), metallic) {
        (None, None) => {}
        (Some((rough, MapKind::Roughness)), Some((metal, _)))
            if rough.texture == metal.texture && (rough.channel, metal.channel) == (Some(1), Some(2)) =>
        {
            material.maps.insert(MapKind::Roughness, rough);
        }
        (rough, metal) => {
            let first = rough.iter().chain(&metal).map(|(map, _)| map.clone()).next().expect("one of the two is there");
            let [rough, metal] = [rough, metal].map(|map| map.map(|(map, kind)| numbers(&map, kind)).transpose());
            let images = [rough?, metal?];
            let size = images.iter().flatten().map(GrayImage::dimensions).max().unwrap_or((1, 1));
            let [rough, metal] = images.map(|image| image.map(|image| resized(image, size)));
            let at = |image: &Option<GrayImage>, x, y| image.as_ref().map_or(u8::MAX, |image| image.get_pixel(x, y)[0]);
            let packed = RgbImage::from_fn(size.0, size.1, |x, y| Rgb([u8::MAX, at(&rough, x, y), at(&metal, x, y)]));
            let texture = encode(&packed.into(), &format!("{}_packed", stem(&first.texture)))?;
            material.maps.insert(MapKind::Roughness, TextureMap { texture, ..first });
        }
    }
    let color = material.maps.get(&MapKind::BaseColor);
    if let Some((opacity, kind)) = opacity.filter(|(map, _)| color.is_none_or(|color| color.texture != map.texture)) {
        let alpha = numbers(&opacity, kind)?;
        let white = || RgbaImage::from_pixel(alpha.width(), alpha.height(), [u8::MAX; 4].into());
        let mut pixels =
            color.map(|color| decode(&color.texture)).transpose()?.map_or_else(white, DynamicImage::into_rgba8);
        let alpha = resized(alpha, pixels.dimensions());
        pixels.pixels_mut().zip(alpha.pixels()).for_each(|(pixel, alpha)| pixel[3] = alpha[0]);
        let model = color.unwrap_or(&opacity);
        let texture = encode(&pixels.into(), &format!("{}_alpha", stem(&model.texture)))?;
        material.maps.insert(MapKind::BaseColor, TextureMap { texture, uv_set: model.uv_set, channel: None });
    }
    Ok(())
}
