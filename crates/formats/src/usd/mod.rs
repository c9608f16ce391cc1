//! UsdSkel: text, crate and package files are read through `openusd`, and text and packages are written.

mod animation_read;
mod animation_write;
mod crate_check;
mod layers;
mod material_read;
mod material_write;
mod mesh_read;
mod mesh_write;
mod read;
mod spline;
mod syntax;
mod text;
mod values;
mod write;

pub use read::read;
use rigcast_anim::MapKind;
pub use write::write;

/// The key of a prim's `customData` that holds a name which a path cannot.
const NAME_KEY: &str = "rigcastName";
/// The namespaces of the custom attributes of a `SkelAnimation` that hold curves.
const CURVE: &str = "curve:";
const EXPRESSION: &str = "expression:";
/// The inputs of a `UsdPreviewSurface` that take a map, with their types.
const SURFACE_INPUTS: [(MapKind, &str, &str); 7] = [
    (MapKind::BaseColor, "diffuseColor", "color3f"),
    (MapKind::Opacity, "opacity", "float"),
    (MapKind::Normal, "normal", "normal3f"),
    (MapKind::Metallic, "metallic", "float"),
    (MapKind::Roughness, "roughness", "float"),
    (MapKind::Occlusion, "occlusion", "float"),
    (MapKind::Emissive, "emissiveColor", "color3f"),
];
