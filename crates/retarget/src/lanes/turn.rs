//! One unit quaternion a lane.

use std::ops::Mul;

use glam::{Quat, Vec3};

use super::{Real, Vector};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn<const N: usize> {
    pub v: Vector<N>,
    pub w: Real<N>,
}

impl<const N: usize> From<Quat> for Turn<N> {
    #[inline]
    fn from(value: Quat) -> Self {
        Self { v: value.xyz().into(), w: value.w.into() }
    }
}

impl<const N: usize, T: Into<Self>> Mul<T> for Turn<N> {
    type Output = Self;

    #[inline]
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
        let (sin, cos) = (angle * 0.5).sin_cos();
        Self { v: unit_axis * sin, w: cos }.normalized()
    }

    /// From an axis scaled by its angle.
    pub fn from_scaled_axis(axis: Vector<N>) -> Self {
        Self::about(axis.unit(), axis.length())
    }

    /// The shortest turn from one direction to another, of any lengths. Opposed directions turn
    /// about some axis across them; a zero vector gives no turn.
    pub fn between(from: Vector<N>, to: Vector<N>) -> Self {
        let (from, to) = (from.unit(), to.unit());
        let w = from.dot(to) + 1.0;
        let opposed = (Real::from(1e-6) - w).if_positive(Real::ONE, Real::ZERO);
        Self { v: from.cross(to) + from.cross(Vec3::new(0.28, 0.53, 0.8).into()) * opposed, w }.normalized()
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> Quat {
        Quat::from_vec4(self.v.lane(lane).extend(self.w.0[lane]))
    }

    #[inline]
    pub fn set_lane(&mut self, lane: usize, value: Quat) {
        self.v.set_lane(lane, value.xyz());
        self.w.0[lane] = value.w;
    }

    #[inline]
    pub fn inverse(self) -> Self {
        Self { v: -self.v, w: self.w }
    }

    #[inline]
    pub fn rotate(self, vector: impl Into<Vector<N>>) -> Vector<N> {
        let vector = vector.into();
        let twice = self.v.cross(vector) * 2.0;
        vector + twice * self.w + self.v.cross(twice)
    }

    #[inline]
    pub fn normalized(self) -> Self {
        let length = (self.v.dot(self.v) + self.w * self.w).sqrt();
        let factor = Real::ONE / length.max(1e-15);
        Self { v: self.v * factor, w: (length - 1e-15).if_positive(self.w * factor, Real::ONE) }
    }

    /// The same turn, by the short arc.
    #[inline]
    pub fn shortest(self) -> Self {
        let sign = (-self.w).if_positive(-Real::ONE, Real::ONE);
        Self { v: self.v * sign, w: self.w * sign }
    }

    /// That share of the turn's angle; beyond 0 to 1 it extrapolates.
    pub fn scaled(self, share: impl Into<Real<N>>) -> Self {
        let Self { v, w } = self.shortest();
        Self::about(v.unit(), v.length().atan2(w) * 2.0 * share)
    }

    pub fn slerp(self, other: Self, share: impl Into<Real<N>>) -> Self {
        self * (self.inverse() * other).scaled(share)
    }

    /// Like `slerp` and far cheaper, but less even over wide angles.
    #[inline]
    pub fn nlerp(self, other: Self, share: f32) -> Self {
        let toward = (self.v.dot(other.v) + self.w * other.w).if_positive(share.into(), (-share).into());
        Self { v: self.v * (1.0 - share) + other.v * toward, w: self.w * (1.0 - share) + other.w * toward }.normalized()
    }

    /// The angle of the part that turns about a unit axis.
    pub fn twist(self, axis: Vector<N>) -> Real<N> {
        let Self { v, w } = self.shortest();
        v.dot(axis).atan2(w) * 2.0
    }
}
