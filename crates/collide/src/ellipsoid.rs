//! The collider of a body that has no mesh, or whose rig gives its shapes.

use glam::{Affine3A, Quat, Vec3};
use serde::Serialize;

use crate::{Floats, Points};

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Ellipsoid {
    pub center: Vec3,
    pub axes: Quat,
    pub radii: Vec3,
}

impl Ellipsoid {
    pub(crate) fn frame(&self) -> Affine3A {
        Affine3A::from_rotation_translation(self.axes, self.center)
    }

    /// The point of its surface that is farthest along one of its own directions.
    pub fn extreme(&self, direction: Vec3) -> Vec3 {
        self.center + self.axes * (self.radii * (self.radii * direction).normalize_or_zero())
    }

    /// The distance to the tangent plane where the ray from its centre through the point leaves it.
    #[inline(always)]
    pub(crate) fn distances(&self, points: Points) -> (Floats, Points) {
        let shrink = self.radii.max(Vec3::splat(1e-9)).recip();
        let on_sphere = points.mul_components(shrink);
        let gradient = on_sphere.normalize_or(Vec3::Z).mul_components(shrink);
        ((on_sphere.length() - 1.0) / gradient.length(), gradient.normalize_or_zero())
    }
}
