//! One 3D vector a lane.

use std::ops::{Add, Mul, Neg, Sub};

use glam::Vec3;

use super::Real;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vector<const N: usize> {
    pub x: Real<N>,
    pub y: Real<N>,
    pub z: Real<N>,
}

impl<const N: usize> From<Vec3> for Vector<N> {
    #[inline(always)]
    fn from(value: Vec3) -> Self {
        Self { x: value.x.into(), y: value.y.into(), z: value.z.into() }
    }
}

impl<const N: usize, T: Into<Self>> Add<T> for Vector<N> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: T) -> Self {
        let other = other.into();
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<const N: usize, T: Into<Self>> Sub<T> for Vector<N> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: T) -> Self {
        let other = other.into();
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<const N: usize, T: Into<Real<N>>> Mul<T> for Vector<N> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        let factor = factor.into();
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

impl<const N: usize> Neg for Vector<N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y, z: -self.z }
    }
}

impl<const N: usize> Vector<N> {
    pub const ZERO: Self = Self { x: Real::ZERO, y: Real::ZERO, z: Real::ZERO };
    pub const ONE: Self = Self { x: Real::ONE, y: Real::ONE, z: Real::ONE };

    /// The first three of `values`.
    #[inline(always)]
    pub fn read(values: &[Real<N>]) -> Self {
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
    pub fn dot(self, other: Self) -> Real<N> {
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
    pub fn length(self) -> Real<N> {
        self.dot(self).sqrt()
    }

    /// Of unit length; a vector of no length stays zero.
    #[inline(always)]
    pub fn unit(self) -> Self {
        self * (Real::ONE / self.length().max(1e-15))
    }

    #[inline(always)]
    pub fn unit_or(self, otherwise: Vec3) -> Self {
        Self::pick(self.dot(self) - 1e-30, self.unit(), otherwise.into())
    }

    /// Shortened to `most`, if it is longer.
    #[inline(always)]
    pub fn capped(self, most: impl Into<Real<N>>) -> Self {
        self * (most.into() / self.length().max(1e-15)).min(1.0)
    }

    /// As [`Real::if_positive`].
    #[inline(always)]
    pub fn pick(test: Real<N>, then: Self, otherwise: Self) -> Self {
        Self {
            x: test.if_positive(then.x, otherwise.x),
            y: test.if_positive(then.y, otherwise.y),
            z: test.if_positive(then.z, otherwise.z),
        }
    }

    /// The sum of the axes' sizes.
    #[inline(always)]
    pub fn extent(self) -> Real<N> {
        self.x.abs() + self.y.abs() + self.z.abs()
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        !self.extent().any_positive()
    }

    /// As [`Real::delayed`].
    #[inline(always)]
    pub fn delayed(self, before: Self) -> Self {
        Self { x: self.x.delayed(before.x), y: self.y.delayed(before.y), z: self.z.delayed(before.z) }
    }

    /// Axis by axis.
    #[inline(always)]
    pub fn scaled(self, factors: impl Into<Self>) -> Self {
        let factors = factors.into();
        Self { x: self.x * factors.x, y: self.y * factors.y, z: self.z * factors.z }
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, share: impl Into<Real<N>>) -> Self {
        self + (other - self) * share
    }

    /// The part at right angles to a unit axis.
    #[inline(always)]
    pub fn across(self, axis: Self) -> Self {
        self - axis * self.dot(axis)
    }

    #[inline(always)]
    pub fn level(self) -> Self {
        Self { y: Real::ZERO, ..self }
    }

    /// Zero if either has no length.
    #[inline(always)]
    pub fn angle(self, other: Self) -> Real<N> {
        self.cross(other).length().atan2(self.dot(other))
    }

    /// The signed angle to `other`, seen down a unit axis.
    #[inline(always)]
    pub fn angle_about(self, axis: Self, other: Self) -> Real<N> {
        self.cross(other).dot(axis).atan2(self.across(axis).dot(other))
    }
}
