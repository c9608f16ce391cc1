//! One unit quaternion a lane.

use std::ops::Mul;

use glam::{Mat4, Quat, Vec3, Vec4};

use super::{Real, Vector, vectorised};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn<const N: usize> {
    pub v: Vector<N>,
    pub w: Real<N>,
}

impl<const N: usize> From<Quat> for Turn<N> {
    #[inline(always)]
    fn from(value: Quat) -> Self {
        Self { v: value.xyz().into(), w: value.w.into() }
    }
}

impl<const N: usize, T: Into<Self>> Mul<T> for Turn<N> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: T) -> Self {
        let other = other.into();
        Self {
            v: other.v * self.w + self.v * other.w + self.v.cross(other.v),
            w: self.w * other.w - self.v.dot(other.v),
        }
    }
}

impl<const N: usize> Turn<N> {
    pub const NONE: Self = Self { v: Vector::ZERO, w: Real::ONE };

    pub fn about(unit_axis: Vector<N>, angle: Real<N>) -> Self {
        vectorised!(N, {
            let (sin, cos) = (angle * 0.5).sin_cos();
            Self { v: unit_axis * sin, w: cos }.normalized()
        })
    }

    /// From an axis scaled by its angle.
    #[inline(always)]
    pub fn from_scaled_axis(axis: Vector<N>) -> Self {
        Self::about(axis.unit(), axis.length())
    }

    /// The axis scaled by the angle, by the short arc.
    #[inline(always)]
    pub fn to_scaled_axis(self) -> Vector<N> {
        let Self { v, w } = self.shortest();
        v.unit() * (v.length().atan2(w) * 2.0)
    }

    /// The shortest turn from one direction to another, of any lengths. Opposed directions turn
    /// about some axis across them; a zero vector gives no turn.
    pub fn between(from: Vector<N>, to: Vector<N>) -> Self {
        vectorised!(N, {
            let (from, to) = (from.unit(), to.unit());
            let w = from.dot(to) + 1.0;
            let opposed = (Real::from(1e-6) - w).if_positive(Real::ONE, Real::ZERO);
            Self { v: from.cross(to) + from.cross(Vec3::new(0.28, 0.53, 0.8).into()) * opposed, w }.normalized()
        })
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Quat {
        Quat::from_vec4(self.v.lane(lane).extend(self.w.0[lane]))
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, value: Quat) {
        self.v.set_lane(lane, value.xyz());
        self.w.0[lane] = value.w;
    }

    /// Adds each lane to a list.
    #[inline(always)]
    pub fn append_to(&self, list: &mut Vec<Quat>) {
        // Out of line, or the compiler spreads its shuffles through the arithmetic before it.
        #[inline(never)]
        fn transposed<const N: usize>(turns: &Turn<N>, list: &mut Vec<Quat>) {
            for first in (0..N).step_by(4) {
                let four = |part: &Real<N>| Vec4::from_slice(&part.0[first..]);
                let rows =
                    Mat4::from_cols(four(&turns.v.x), four(&turns.v.y), four(&turns.v.z), four(&turns.w)).transpose();
                list.extend_from_slice(&[rows.x_axis, rows.y_axis, rows.z_axis, rows.w_axis].map(Quat::from_vec4));
            }
        }
        if const { N.is_multiple_of(4) } {
            transposed(self, list)
        } else {
            list.extend((0..N).map(|lane| self.lane(lane)))
        }
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self { v: -self.v, w: self.w }
    }

    #[inline(always)]
    pub fn rotate(self, vector: impl Into<Vector<N>>) -> Vector<N> {
        let vector = vector.into();
        let twice = self.v.cross(vector) * 2.0;
        vector + twice * self.w + self.v.cross(twice)
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        let length = self.dot(self).sqrt();
        let factor = Real::ONE / length.max(1e-15);
        Self { v: self.v * factor, w: (length - 1e-15).if_positive(self.w * factor, Real::ONE) }
    }

    /// As `normalized` and far cheaper, for a product of unit turns, which only rounding has changed.
    #[inline(always)]
    pub fn renormalized(self) -> Self {
        self.times(self.dot(self) * -0.5 + 1.5)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Real<N> {
        self.v.dot(other.v) + self.w * other.w
    }

    /// The sum of its four numbers, each times a weight.
    #[inline(always)]
    pub fn weighed(self, [x, y, z, w]: &[f32; 4]) -> Real<N> {
        (self.v.x * *x + self.v.y * *y) + (self.v.z * *z + self.w * *w)
    }

    /// All four numbers, multiplied.
    #[inline(always)]
    pub fn times(self, factor: Real<N>) -> Self {
        Self { v: self.v * factor, w: self.w * factor }
    }

    /// Where it takes X, Y and Z.
    #[inline(always)]
    pub fn axes(self) -> [Vector<N>; 3] {
        let (Vector { x, y, z }, twice) = (self.v, self.v + self.v);
        let (square, spin) = (self.v.scaled(twice), twice * self.w);
        let (xy, xz, yz) = (x * twice.y, z * twice.x, y * twice.z);
        [
            Vector { x: Real::ONE - square.y - square.z, y: xy + spin.z, z: xz - spin.y },
            Vector { x: xy - spin.z, y: Real::ONE - square.x - square.z, z: yz + spin.x },
            Vector { x: xz + spin.y, y: yz - spin.x, z: Real::ONE - square.x - square.y },
        ]
    }

    /// The same turn, by the short arc.
    #[inline(always)]
    pub fn shortest(self) -> Self {
        self.times((-self.w).if_positive(-Real::ONE, Real::ONE))
    }

    /// That share of the turn's angle; beyond 0 to 1 it extrapolates.
    #[inline(always)]
    pub fn scaled(self, share: impl Into<Real<N>>) -> Self {
        let Self { v, w } = self.shortest();
        Self::about(v.unit(), v.length().atan2(w) * 2.0 * share)
    }

    #[inline(always)]
    pub fn slerp(self, other: Self, share: impl Into<Real<N>>) -> Self {
        self * (self.inverse() * other).scaled(share)
    }

    /// Like `slerp` and far cheaper, but less even over wide angles.
    #[inline(always)]
    pub fn nlerp(self, other: Self, share: impl Into<Real<N>>) -> Self {
        let share = share.into();
        let (own, other) = (self.times(-share + 1.0), other.times(self.dot(other).if_positive(share, -share)));
        Self { v: own.v + other.v, w: own.w + other.w }.normalized()
    }

    /// The angle of the part that turns about a unit axis.
    #[inline(always)]
    pub fn twist(self, axis: Vector<N>) -> Real<N> {
        let Self { v, w } = self.shortest();
        v.dot(axis).atan2(w) * 2.0
    }
}
