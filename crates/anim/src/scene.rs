//! All that one file holds.

use std::collections::BTreeMap;

use crate::{Axis, Clip, Material, Mesh, Skeleton};

/// What a file states about itself. Files lie, so this is evidence and no more.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    pub up: Option<Axis>,
    pub forward: Option<Axis>,
    /// Metres in one unit of the file's world.
    pub unit: Option<f32>,
    /// A VRM or VRMA humanoid table: joints by their VRM 1.0 role names.
    pub roles: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub skeleton: Skeleton,
    pub clips: Vec<Clip>,
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    pub hints: Hints,
}
