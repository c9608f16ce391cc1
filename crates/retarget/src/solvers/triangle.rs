//! Foresees where a two-bone solve will put a knee or elbow, without running it.

use glam::Vec3;

use crate::lanes::{Real, Vector, vectorised};

/// A limb before it is solved.
#[derive(Clone, Copy)]
pub struct Triangle<const N: usize> {
    pub base: Vector<N>,
    pub upper: Real<N>,
    pub lower: Real<N>,
    /// Of unit length, from the base to the end.
    line: Vector<N>,
    hinge: Vector<N>,
}

impl<const N: usize> Triangle<N> {
    #[inline(always)]
    pub fn new([base, middle, end]: [Vector<N>; 3], hinge: Vector<N>) -> Self {
        Self { base, upper: (middle - base).length(), lower: (end - middle).length(), line: (end - base).unit(), hinge }
    }

    /// Where the middle joint ends up for a goal and a swivel, when nothing is softened.
    pub fn middle(&self, goal: Vector<N>, swivel: Real<N>) -> Vector<N> {
        vectorised!(N, {
            let Self { base, upper, lower, line: before, hinge } = *self;
            let (line, distance) =
                ((goal - base).unit_or(Vec3::Y), (goal - base).length().min(upper + lower).max(1e-9));
            let along = ((upper * upper - lower * lower + distance * distance) / (distance * 2.0)).clamp(-upper, upper);
            // The hinge swings with the line: a reflection across their bisector, then one that `cross` does not see.
            let between = before + line;
            let hinge = hinge - between * (hinge.dot(between) / (before.dot(line) + 1.0).max(1e-6));
            let (out, (sin, cos)) = (line.cross(hinge).unit(), swivel.sin_cos());
            base + line * along + (out * cos + line.cross(out) * sin) * (upper * upper - along * along).sqrt()
        })
    }
}
