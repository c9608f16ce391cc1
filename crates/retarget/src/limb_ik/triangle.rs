//! Foresees where a two-bone solve will put a knee or elbow, without running it.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdVec3, vectorised};

/// A limb before it is solved.
#[derive(Clone, Copy)]
pub struct TwoBoneTriangle<const N: usize> {
    pub base: SimdVec3<N>,
    pub upper: SimdFloat<N>,
    pub lower: SimdFloat<N>,
    /// Of unit length, from the base to the end.
    line: SimdVec3<N>,
    hinge: SimdVec3<N>,
}

impl<const N: usize> TwoBoneTriangle<N> {
    #[inline(always)]
    pub fn new([base, middle, end]: [SimdVec3<N>; 3], hinge: SimdVec3<N>) -> Self {
        Self {
            base,
            upper: (middle - base).length(),
            lower: (end - middle).length(),
            line: (end - base).normalize_or_zero(),
            hinge,
        }
    }

    /// Where the middle joint ends up for a goal and a swivel, when nothing is softened.
    pub fn middle(&self, goal: SimdVec3<N>, swivel: SimdFloat<N>) -> SimdVec3<N> {
        vectorised!(N, {
            let Self { base, upper, lower, line: before, hinge } = *self;
            let (line, distance) =
                ((goal - base).normalize_or(Vec3::Y), (goal - base).length().min(upper + lower).max(1e-9));
            let along = ((upper * upper - lower * lower + distance * distance) / (distance * 2.0)).clamp(-upper, upper);
            // The hinge swings with the line: a reflection across their bisector, then one that `cross` does not see.
            let between = before + line;
            let hinge = hinge - between * (hinge.dot(between) / (before.dot(line) + 1.0).max(1e-6));
            let (out, (sin, cos)) = (line.cross(hinge).normalize_or_zero(), swivel.sin_cos());
            base + line * along + (out * cos + line.cross(out) * sin) * (upper * upper - along * along).sqrt()
        })
    }
}
