//! glTF and GLB, with VRM and VRMA.
//!
//! The JSON stays a plain value from reading to writing, so that what we do not know survives.
//! The `gltf` crate gives the typed view of each item that we need.

mod accessor;
mod animation_read;
mod animation_write;
mod builder;
mod document;
mod draco;
mod edits;
mod from_scene;
mod material_read;
mod material_write;
mod mesh_read;
mod meshopt;
mod read;
mod template;
mod vrm;
mod vrma_write;
mod write;
mod zero_tail;

pub use document::Document;
pub use read::read;
pub use vrm::vrm_preset;
pub use vrm::with_expressions_as_morphs;
pub use vrma_write::write as write_vrma;
pub use write::{Templates, write};
