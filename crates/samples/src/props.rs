//! The things that the sample clips touch.

use glam::{Vec2, Vec3};
use rigcast_anim::{Material, Mesh};
use rigcast_puppet::{Motion, Proportions};

use crate::loft::{Loft, Section};
use crate::looks::Paint;

/// A post whose top is the node's origin, or a box about it. `height` is the origin's.
pub(crate) fn prop(motion: Motion, body: &Proportions, height: f32, node: usize) -> (Mesh, Material) {
    let ring = |center: Vec3, radius: f32| Section { center, radii: Vec2::splat(radius), paint: Paint::Leather };
    let (name, loft) = if motion == Motion::Carry {
        let half = Motion::box_width(body) / 2.0;
        let slice = |(along, size): (f32, f32)| ring(Vec3::X * along * half, 0.68 * half * size);
        let sections =
            [(-1.0, 0.9), (-1.0, 0.97), (-0.97, 1.0), (-0.9, 1.0), (0.9, 1.0), (0.97, 1.0), (1.0, 0.97), (1.0, 0.9)];
        let sections = sections.map(slice).to_vec();
        ("Box", Loft { axes: [Vec3::Y, Vec3::Z], sections, detail: [24, 1], squareness: 0.95, caps: [0.0; 2] })
    } else {
        let profile =
            [(0.0, 0.13), (0.03, 0.12), (0.05, 0.025), (0.92, 0.02), (0.95, 0.055), (0.99, 0.06), (1.0, 0.05)];
        let sections = profile.map(|(up, radius)| ring(Vec3::Y * height * (up - 1.0), radius * height)).to_vec();
        ("Button", Loft { axes: [Vec3::Z, Vec3::X], sections, detail: [16, 1], squareness: 0.0, caps: [0.0; 2] })
    };
    let surface = loft.surface();
    let triangles = surface.triangles.iter().map(|(triangle, _)| *triangle).collect();
    let (normals, positions) = (surface.normals(), surface.positions);
    let mesh = Mesh { name: name.into(), node, positions, normals, triangles, material: Some(0), ..Mesh::default() };
    (mesh, Material { name: "wood".into(), base_color: [0.55, 0.33, 0.13, 1.0], ..Material::default() })
}
