//! FBX: binary and ASCII are read through ufbx, and binary 7.4 is written.

mod animation_read;
mod animation_write;
mod blender;
mod inherit;
mod material_read;
mod material_write;
mod mesh_read;
mod mesh_write;
mod read;
mod records;
mod write;

use glam::{Affine3A, DVec3, Quat, Vec3};
use rigcast_anim::Transform;

pub use read::read;
pub use records::FOOTER_END;
pub use write::write;

use crate::euler::Order;

/// By the number of FBX's `RotationOrder`, whose names put the innermost axis first.
const ORDERS: [Order; 6] = [[2, 1, 0], [1, 2, 0], [0, 2, 1], [2, 0, 1], [1, 0, 2], [0, 1, 2]];
/// The axis settings, in the order of `Details::axes`.
const AXIS_SETTINGS: [&str; 6] = ["UpAxis", "UpAxisSign", "FrontAxis", "FrontAxisSign", "CoordAxis", "CoordAxisSign"];

/// The property that marks a material whose shininess and reflection hold roughness and metal.
const PBR_IN_PHONG: &str = "rigcast_pbr";

/// What an FBX target keeps beyond its scene, so that a clip's keys fit the rig that an animator has open.
pub struct Details {
    axes: [i32; 6],
    centimetres: f64,
    is_from_blender: bool,
    nodes: Vec<NodeDetails>,
}

#[derive(Clone, Default)]
struct NodeDetails {
    /// `LimbNode`, `Root` or `Null`; unset for a node that is new to FBX.
    class: Option<&'static str>,
    pre_rotation: DVec3,
    post_rotation: DVec3,
    rotation: DVec3,
    order: usize,
    inherit_type: Option<i32>,
}

fn wide(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

fn vector(vector: ufbx::Vec3) -> Vec3 {
    wide(vector).as_vec3()
}

fn transform(local: ufbx::Transform) -> Transform {
    let ufbx::Quat { x, y, z, w } = local.rotation;
    let rotation = Quat::from_xyzw(x as f32, y as f32, z as f32, w as f32);
    Transform { translation: vector(local.translation), rotation, scale: vector(local.scale) }
}

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|value| value as f32))
}
