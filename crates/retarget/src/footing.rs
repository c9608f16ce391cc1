//! The ground under one hand or foot, as a move of the level floor.

use std::ops::{Add, Mul, Sub};

use glam::{Affine3A, Quat, Vec3};
use rigcast_math::geometry::{rotation_arc, scaled_axis};
use rigcast_math::signal::Sample;

/// It tilts the floor about a pivot, and then raises it. A blend of two footings on one plane is on that plane too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Footing {
    /// On the level floor.
    pub pivot: Vec3,
    pub rise: f32,
    /// A scaled axis.
    pub tilt: Vec3,
}

impl Footing {
    pub fn new(pivot: Vec3, rise: f32, normal: Vec3) -> Self {
        Self { pivot, rise, tilt: scaled_axis(rotation_arc(Vec3::Y, normal)) }
    }

    pub fn rotation(self) -> Quat {
        Quat::from_scaled_axis(self.tilt)
    }

    /// Takes what is on the level floor onto this ground.
    pub fn placement(self) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation(), self.pivot + Vec3::Y * self.rise)
            * Affine3A::from_translation(-self.pivot)
    }

    /// Where a point would be, were this ground the level floor.
    pub fn levelled(self, point: Vec3) -> Vec3 {
        self.pivot + self.rotation().inverse() * (point - self.pivot - Vec3::Y * self.rise)
    }

    /// A point's distance above this ground.
    pub fn clearance(self, point: Vec3) -> f32 {
        self.levelled(point).y - self.pivot.y
    }
}

impl Add for Footing {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { pivot: self.pivot + other.pivot, rise: self.rise + other.rise, tilt: self.tilt + other.tilt }
    }
}

impl Sub for Footing {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f32> for Footing {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { pivot: self.pivot * factor, rise: self.rise * factor, tilt: self.tilt * factor }
    }
}

impl Sample for Footing {}

/// The ground under one part of a body, in every frame.
#[derive(Clone, Debug)]
pub struct FootingTrack {
    /// A limb's name; empty for the rest of the body.
    pub chain: String,
    pub footings: Vec<Footing>,
}
