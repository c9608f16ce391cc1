//! The bounds by which most pairs of segments are found to be apart at little cost.

use glam::{Affine3A, Vec3, Vec3A};
use rigcast_math::simd::{LANES, Packed, vectorised};

use crate::{Floats, Points};

#[derive(Clone, Copy, Debug, Default)]
pub struct Capsule {
    pub ends: [Vec3A; 2],
    pub radius: f32,
}

impl Capsule {
    /// A capsule that holds the points, laid along their longest extent.
    pub fn around(points: &[Vec3]) -> Self {
        let farthest = |from: Vec3| {
            let farther = |a: &Vec3, b: &Vec3| a.distance_squared(from).total_cmp(&b.distance_squared(from));
            points.iter().copied().max_by(farther).unwrap_or_default()
        };
        let middle = points.iter().sum::<Vec3>() / points.len().max(1) as f32;
        let first = farthest(middle);
        // Through the middle, since the two farthest points of a limb lie on a diagonal.
        let half = (farthest(first) - first) * 0.35;
        let axis = Self { ends: [middle - half, middle + half].map(Vec3A::from), radius: 0.0 };
        let mut radius = Floats::ZERO;
        vectorised!(LANES, {
            for block in points.chunks(LANES) {
                let start = Points::from_lanes(&std::array::from_fn(|lane| block[lane % block.len()]));
                radius = radius.max(axis.gaps(&Capsules { start, ..Capsules::EMPTY }));
            }
        });
        Self { radius: radius.max_lane(), ..axis }
    }

    #[inline]
    pub fn transformed(&self, by: &Affine3A) -> Self {
        Self { ends: self.ends.map(|end| by.transform_point3a(end)), radius: self.radius }
    }

    #[inline]
    pub fn lowest(&self) -> f32 {
        self.ends[0].y.min(self.ends[1].y) - self.radius
    }

    /// The distance between its surface and each of the others', which is negative where they overlap.
    #[inline(always)]
    pub fn gaps(&self, others: &Capsules) -> Floats {
        let (start, own) = (Vec3::from(self.ends[0]), Vec3::from(self.ends[1] - self.ends[0]));
        let (own_square, own, between) = (own.dot(own) + 1e-20, Points::from(own), -others.start + start);
        let (other_square, shared) = (others.span.dot(others.span) + 1e-20, own.dot(others.span));
        let (along_own, along_other) = (own.dot(between), others.span.dot(between));
        let determinant = (other_square * own_square - shared * shared).max(1e-30);
        let first_guess = ((shared * along_other - along_own * other_square) / determinant).clamp(0.0, 1.0);
        let on_other = ((shared * first_guess + along_other) / other_square).clamp(0.0, 1.0);
        let on_own = ((shared * on_other - along_own) * own_square.recip()).clamp(0.0, 1.0);
        (between + own * on_own - others.span * on_other).length() - others.radius - self.radius
    }
}

/// One capsule in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Capsules {
    start: Points,
    span: Points,
    radius: Floats,
}

impl Capsules {
    pub const EMPTY: Self = Self { start: Points::ZERO, span: Points::ZERO, radius: Floats::ZERO };

    #[inline]
    pub fn set_lane(&mut self, lane: usize, capsule: &Capsule) {
        self.start.set_lane(lane, capsule.ends[0].into());
        self.span.set_lane(lane, (capsule.ends[1] - capsule.ends[0]).into());
        self.radius.0[lane] = capsule.radius;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capsule(from: [f32; 3], to: [f32; 3]) -> Capsule {
        Capsule { ends: [from.into(), to.into()], radius: 0.25 }
    }

    #[test]
    fn the_gap_is_between_the_nearest_points() {
        let along_x = capsule([-1.0, 0.0, 0.0], [1.0, 0.0, 0.0]);
        for (other, gap) in [
            (capsule([0.0, 2.0, -1.0], [0.0, 2.0, 1.0]), 1.5),
            (capsule([0.5, 1.0, 0.0], [3.0, 1.0, 0.0]), 0.5),
            (capsule([4.0, 4.0, 0.0], [4.0, 4.0, 0.0]), 4.5),
            (capsule([0.0, -1.0, 0.0], [0.0, 1.0, 0.0]), -0.5),
        ] {
            for [own, other] in [[along_x, other], [other, along_x]] {
                let mut others = Capsules::EMPTY;
                others.set_lane(3, &other);
                assert!((own.gaps(&others).0[3] - gap).abs() < 1e-5, "{own:?} {other:?}");
            }
        }
    }
}
