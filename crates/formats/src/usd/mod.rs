//! UsdSkel: text, crate and package files are read through `openusd`, and text and packages are written.

mod animation_read;
mod animation_write;
mod crate_check;
mod layers;
mod mesh_read;
mod mesh_write;
mod read;
mod text;
mod values;
mod write;

pub use read::read;
pub use write::write;

/// The key of a prim's `customData` that holds a name which a path cannot.
const NAME_KEY: &str = "rigcastName";
/// The namespaces of the custom attributes of a `SkelAnimation` that hold curves.
const CURVE: &str = "curve:";
const EXPRESSION: &str = "expression:";
