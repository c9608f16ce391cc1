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
    #[inline]
    fn from(value: Vec3) -> Self {
        Self { x: value.x.into(), y: value.y.into(), z: value.z.into() }
    }
}

impl<const N: usize, T: Into<Self>> Add<T> for Vector<N> {
    type Output = Self;

    #[inline]
    fn add(self, other: T) -> Self {
        let other = other.into();
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<const N: usize, T: Into<Self>> Sub<T> for Vector<N> {
    type Output = Self;

    #[inline]
    fn sub(self, other: T) -> Self {
        let other = other.into();
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<const N: usize, T: Into<Real<N>>> Mul<T> for Vector<N> {
    type Output = Self;

    #[inline]
    fn mul(self, factor: T) -> Self {
        let factor = factor.into();
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

impl<const N: usize> Neg for Vector<N> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y, z: -self.z }
    }
}

impl<const N: usize> Vector<N> {
    pub const ZERO: Self = Self { x: Real::ZERO, y: Real::ZERO, z: Real::ZERO };
    pub const ONE: Self = Self { x: Real::ONE, y: Real::ONE, z: Real::ONE };

    /// The first three of `values`.
    pub fn read(values: &[Real<N>]) -> Self {
        Self { x: values[0], y: values[1], z: values[2] }
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.0[lane], self.y.0[lane], self.z.0[lane])
    }

    #[inline]
    pub fn set_lane(&mut self, lane: usize, value: Vec3) {
        (self.x.0[lane], self.y.0[lane], self.z.0[lane]) = value.into();
    }

    #[inline]
    pub fn dot(self, other: Self) -> Real<N> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline]
    pub fn length(self) -> Real<N> {
        self.dot(self).sqrt()
    }

    /// Of unit length; a vector of no length stays zero.
    #[inline]
    pub fn unit(self) -> Self {
        self * (Real::ONE / self.length().max(1e-15))
    }

    /// Axis by axis.
    #[inline]
    pub fn scaled(self, factors: impl Into<Self>) -> Self {
        let factors = factors.into();
        Self { x: self.x * factors.x, y: self.y * factors.y, z: self.z * factors.z }
    }

    #[inline]
    pub fn lerp(self, other: Self, share: impl Into<Real<N>>) -> Self {
        self + (other - self) * share
    }

    /// The part at right angles to a unit axis.
    #[inline]
    pub fn across(self, axis: Self) -> Self {
        self - axis * self.dot(axis)
    }

    #[inline]
    pub fn level(self) -> Self {
        Self { y: Real::ZERO, ..self }
    }

    /// The signed angle to `other`, seen down a unit axis.
    pub fn angle_about(self, axis: Self, other: Self) -> Real<N> {
        self.cross(other).dot(axis).atan2(self.across(axis).dot(other))
    }
}
