//! One 3D vector in each lane. Methods are named as `glam`'s are.

use std::ops::{Add, Mul, Neg, Sub};

use glam::Vec3;

use super::SimdFloat;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SimdVec3<const N: usize> {
    pub x: SimdFloat<N>,
    pub y: SimdFloat<N>,
    pub z: SimdFloat<N>,
}

impl<const N: usize> From<Vec3> for SimdVec3<N> {
    #[inline(always)]
    fn from(value: Vec3) -> Self {
        Self { x: value.x.into(), y: value.y.into(), z: value.z.into() }
    }
}

impl<const N: usize, T: Into<Self>> Add<T> for SimdVec3<N> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: T) -> Self {
        let other = other.into();
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<const N: usize, T: Into<Self>> Sub<T> for SimdVec3<N> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: T) -> Self {
        let other = other.into();
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<const N: usize, T: Into<SimdFloat<N>>> Mul<T> for SimdVec3<N> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        let factor = factor.into();
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

impl<const N: usize> Neg for SimdVec3<N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y, z: -self.z }
    }
}

impl<const N: usize> SimdVec3<N> {
    pub const ZERO: Self = Self { x: SimdFloat::ZERO, y: SimdFloat::ZERO, z: SimdFloat::ZERO };
    pub const ONE: Self = Self { x: SimdFloat::ONE, y: SimdFloat::ONE, z: SimdFloat::ONE };

    /// The first three of `values`.
    #[inline(always)]
    pub fn from_slice(values: &[SimdFloat<N>]) -> Self {
        Self { x: values[0], y: values[1], z: values[2] }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.0[lane], self.y.0[lane], self.z.0[lane])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, value: Vec3) {
        (self.x.0[lane], self.y.0[lane], self.z.0[lane]) = value.into();
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> SimdFloat<N> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    pub fn length(self) -> SimdFloat<N> {
        self.dot(self).sqrt()
    }

    /// Of unit length; a vector of no length stays zero.
    #[inline(always)]
    pub fn normalize_or_zero(self) -> Self {
        self * (SimdFloat::ONE / self.length().max(1e-15))
    }

    #[inline(always)]
    pub fn normalize_or(self, otherwise: Vec3) -> Self {
        Self::select_positive(self.dot(self) - 1e-30, self.normalize_or_zero(), otherwise.into())
    }

    /// Shortened to `max`, if it is longer.
    #[inline(always)]
    pub fn clamp_length_max(self, max: impl Into<SimdFloat<N>>) -> Self {
        self * (max.into() / self.length().max(1e-15)).min(1.0)
    }

    /// As [`SimdFloat::if_positive`].
    #[inline(always)]
    pub fn select_positive(test: SimdFloat<N>, then: Self, otherwise: Self) -> Self {
        Self {
            x: test.if_positive(then.x, otherwise.x),
            y: test.if_positive(then.y, otherwise.y),
            z: test.if_positive(then.z, otherwise.z),
        }
    }

    #[inline(always)]
    pub fn sum_lanes(self) -> Vec3 {
        Vec3::new(self.x.sum_lanes(), self.y.sum_lanes(), self.z.sum_lanes())
    }

    /// The sum of the components' absolute values.
    #[inline(always)]
    pub fn abs_sum(self) -> SimdFloat<N> {
        self.x.abs() + self.y.abs() + self.z.abs()
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        !self.abs_sum().any_positive()
    }

    /// As [`SimdFloat::previous_frames`].
    #[inline(always)]
    pub fn previous_frames(self, before: Self) -> Self {
        Self {
            x: self.x.previous_frames(before.x),
            y: self.y.previous_frames(before.y),
            z: self.z.previous_frames(before.z),
        }
    }

    /// Axis by axis.
    #[inline(always)]
    pub fn mul_components(self, factors: impl Into<Self>) -> Self {
        let factors = factors.into();
        Self { x: self.x * factors.x, y: self.y * factors.y, z: self.z * factors.z }
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, fraction: impl Into<SimdFloat<N>>) -> Self {
        self + (other - self) * fraction
    }

    /// The part at right angles to a unit axis.
    #[inline(always)]
    pub fn reject_from_normalized(self, axis: Self) -> Self {
        self - axis * self.dot(axis)
    }

    /// With its height dropped.
    #[inline(always)]
    pub fn horizontal(self) -> Self {
        Self { y: SimdFloat::ZERO, ..self }
    }

    /// Zero if either has no length.
    #[inline(always)]
    pub fn angle_between(self, other: Self) -> SimdFloat<N> {
        self.cross(other).length().atan2(self.dot(other))
    }

    /// The signed angle to `other`, seen down a unit axis.
    #[inline(always)]
    pub fn signed_angle_about(self, axis: Self, other: Self) -> SimdFloat<N> {
        self.cross(other).dot(axis).atan2(self.reject_from_normalized(axis).dot(other))
    }
}
