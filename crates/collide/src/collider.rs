//! What says how far a point is from a segment's skin.

use glam::{Affine3A, Vec3};
use serde::Serialize;

use crate::{Ellipsoid, Floats, Points, RadialMap, sphere_directions};

/// In model space at rest.
#[derive(Clone, Debug, Serialize)]
pub enum Collider {
    Skin(RadialMap),
    Ellipsoid(Ellipsoid),
}

impl Collider {
    /// From its own space, in which [`Self::distances`] works, to model space.
    pub(crate) fn frame(&self) -> Affine3A {
        match self {
            Self::Skin(map) => map.axis().frame(),
            Self::Ellipsoid(ellipsoid) => ellipsoid.frame(),
        }
    }

    /// Each point's distance, which is negative inside, and the way out. `None` if all are farther than `within`.
    #[inline(always)]
    pub(crate) fn distances(&self, points: Points, within: f32) -> Option<(Floats, Points)> {
        match self {
            Self::Skin(map) => map.distances(points, within),
            Self::Ellipsoid(ellipsoid) => Some(ellipsoid.distances(points)),
        }
    }

    pub(crate) fn surface_points(&self) -> Vec<Vec3> {
        match self {
            Self::Skin(map) => map.surface_points(),
            Self::Ellipsoid(ellipsoid) => sphere_directions(24).map(|direction| ellipsoid.extreme(direction)).collect(),
        }
    }

    /// An ellipsoid of the same extents, for drawing.
    pub fn outline(&self) -> Ellipsoid {
        match self {
            Self::Skin(map) => map.outline(),
            Self::Ellipsoid(ellipsoid) => *ellipsoid,
        }
    }
}
