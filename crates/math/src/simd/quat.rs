//! One unit quaternion in each lane.

use std::ops::Mul;

use glam::{Mat4, Quat, Vec3, Vec4};

use super::{SimdFloat, SimdVec3, vectorised};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SimdQuat<const N: usize> {
    pub v: SimdVec3<N>,
    pub w: SimdFloat<N>,
}

impl<const N: usize> From<Quat> for SimdQuat<N> {
    #[inline(always)]
    fn from(value: Quat) -> Self {
        Self { v: value.xyz().into(), w: value.w.into() }
    }
}

impl<const N: usize, T: Into<Self>> Mul<T> for SimdQuat<N> {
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

impl<const N: usize> SimdQuat<N> {
    pub const IDENTITY: Self = Self { v: SimdVec3::ZERO, w: SimdFloat::ONE };

    pub fn from_axis_angle(unit_axis: SimdVec3<N>, angle: SimdFloat<N>) -> Self {
        vectorised!(N, {
            let (sin, cos) = (angle * 0.5).sin_cos();
            Self { v: unit_axis * sin, w: cos }.normalized()
        })
    }

    /// From an axis scaled by its angle.
    #[inline(always)]
    pub fn from_scaled_axis(axis: SimdVec3<N>) -> Self {
        Self::from_axis_angle(axis.normalize_or_zero(), axis.length())
    }

    /// The axis scaled by the angle, by the short arc.
    #[inline(always)]
    pub fn to_scaled_axis(self) -> SimdVec3<N> {
        let Self { v, w } = self.shortest_arc();
        v.normalize_or_zero() * (v.length().atan2(w) * 2.0)
    }

    /// The shortest rotation from one direction to another, of any lengths. Opposed directions turn
    /// about some axis across them; a zero vector gives no rotation.
    pub fn from_rotation_arc(from: SimdVec3<N>, to: SimdVec3<N>) -> Self {
        vectorised!(N, {
            let (from, to) = (from.normalize_or_zero(), to.normalize_or_zero());
            let w = from.dot(to) + 1.0;
            let opposed = (SimdFloat::from(1e-6) - w).if_positive(SimdFloat::ONE, SimdFloat::ZERO);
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
        fn transposed<const N: usize>(rotations: &SimdQuat<N>, list: &mut Vec<Quat>) {
            for first in (0..N).step_by(4) {
                let four = |part: &SimdFloat<N>| Vec4::from_slice(&part.0[first..]);
                let rows = Mat4::from_cols(
                    four(&rotations.v.x),
                    four(&rotations.v.y),
                    four(&rotations.v.z),
                    four(&rotations.w),
                )
                .transpose();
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
    pub fn rotate(self, vector: impl Into<SimdVec3<N>>) -> SimdVec3<N> {
        let vector = vector.into();
        let twice = self.v.cross(vector) * 2.0;
        vector + twice * self.w + self.v.cross(twice)
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        let length = self.dot(self).sqrt();
        let factor = SimdFloat::ONE / length.max(1e-15);
        Self { v: self.v * factor, w: (length - 1e-15).if_positive(self.w * factor, SimdFloat::ONE) }
    }

    /// As `normalized` and far cheaper, for a product of unit rotations, which only rounding has changed.
    #[inline(always)]
    pub fn renormalized(self) -> Self {
        self.scale_components(self.dot(self) * -0.5 + 1.5)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> SimdFloat<N> {
        self.v.dot(other.v) + self.w * other.w
    }

    /// The dot product of x, y, z and w with four constants.
    #[inline(always)]
    pub fn dot_array(self, [x, y, z, w]: &[f32; 4]) -> SimdFloat<N> {
        (self.v.x * *x + self.v.y * *y) + (self.v.z * *z + self.w * *w)
    }

    /// Multiplies x, y, z and w, as a 4D vector.
    #[inline(always)]
    pub fn scale_components(self, factor: SimdFloat<N>) -> Self {
        Self { v: self.v * factor, w: self.w * factor }
    }

    /// The rotated X, Y and Z axes: the columns of its matrix.
    #[inline(always)]
    pub fn axes(self) -> [SimdVec3<N>; 3] {
        let (SimdVec3 { x, y, z }, twice) = (self.v, self.v + self.v);
        let (square, spin) = (self.v.mul_components(twice), twice * self.w);
        let (xy, xz, yz) = (x * twice.y, z * twice.x, y * twice.z);
        [
            SimdVec3 { x: SimdFloat::ONE - square.y - square.z, y: xy + spin.z, z: xz - spin.y },
            SimdVec3 { x: xy - spin.z, y: SimdFloat::ONE - square.x - square.z, z: yz + spin.x },
            SimdVec3 { x: xz + spin.y, y: yz - spin.x, z: SimdFloat::ONE - square.x - square.y },
        ]
    }

    /// The same rotation, by the short arc.
    #[inline(always)]
    pub fn shortest_arc(self) -> Self {
        self.scale_components((-self.w).if_positive(-SimdFloat::ONE, SimdFloat::ONE))
    }

    /// The rotation by that fraction of the angle. Outside 0 to 1 it extrapolates.
    #[inline(always)]
    pub fn scale_angle(self, fraction: impl Into<SimdFloat<N>>) -> Self {
        let Self { v, w } = self.shortest_arc();
        Self::from_axis_angle(v.normalize_or_zero(), v.length().atan2(w) * 2.0 * fraction)
    }

    #[inline(always)]
    pub fn slerp(self, other: Self, fraction: impl Into<SimdFloat<N>>) -> Self {
        self * (self.inverse() * other).scale_angle(fraction)
    }

    /// Like `slerp` and far cheaper, but less even over wide angles.
    #[inline(always)]
    pub fn nlerp(self, other: Self, fraction: impl Into<SimdFloat<N>>) -> Self {
        let fraction = fraction.into();
        let (own, other) = (
            self.scale_components(-fraction + 1.0),
            other.scale_components(self.dot(other).if_positive(fraction, -fraction)),
        );
        Self { v: own.v + other.v, w: own.w + other.w }.normalized()
    }

    /// The twist of a swing-twist decomposition about a unit axis, in radians.
    #[inline(always)]
    pub fn twist_angle(self, axis: SimdVec3<N>) -> SimdFloat<N> {
        let Self { v, w } = self.shortest_arc();
        v.dot(axis).atan2(w) * 2.0
    }
}
