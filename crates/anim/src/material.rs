//! Metallic-roughness materials, as far as they survive a change of format.

use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask(f32),
    Blend,
}

/// An image file, not decoded.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    pub name: String,
    pub mime_type: String,
    pub bytes: Arc<[u8]>,
}

/// What a texture gives to a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MapKind {
    /// With the opacity in its alpha, unless that has a map of its own.
    BaseColor,
    Opacity,
    Normal,
    Metallic,
    Roughness,
    /// One less the roughness.
    Glossiness,
    Occlusion,
    Emissive,
    Specular,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TextureMap {
    pub texture: Texture,
    pub uv_set: usize,
    /// For a map of one number that shares its image with others: 0 for red to 3 for alpha.
    pub channel: Option<usize>,
}

impl TextureMap {
    pub fn new(texture: Texture) -> Self {
        Self { texture, uv_set: 0, channel: None }
    }
}

/// Each factor multiplies its map, where there is one.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    /// Linear RGBA.
    pub base_color: [f32; 4],
    pub metallic: f32,
    pub roughness: f32,
    /// Linear RGB.
    pub emissive: [f32; 3],
    pub maps: BTreeMap<MapKind, TextureMap>,
    pub alpha: AlphaMode,
    pub double_sided: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: [0.8, 0.8, 0.8, 1.0],
            metallic: 0.0,
            roughness: 0.8,
            emissive: [0.0; 3],
            maps: BTreeMap::new(),
            alpha: AlphaMode::Opaque,
            double_sided: false,
        }
    }
}
