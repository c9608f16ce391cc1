//! The degrees of freedom, and the bounds on them.
//!
//! A joint's correction is a Rodrigues vector in the axes of its parent: the axis times twice the tangent of half the
//! angle. That is the angle itself for small ones, can be blended, and needs no trigonometry.

use glam::{Quat, Vec3};
use rigcast_math::simd::SimdFloat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freedom {
    Fixed,
    /// About its frame's axis alone.
    Hinge,
    Ball,
    /// A ball that translates too. Only the first segment can be one.
    Free,
}

impl Freedom {
    pub(crate) fn count(self) -> usize {
        match self {
            Self::Fixed => 0,
            Self::Hinge => 1,
            Self::Ball => 3,
            Self::Free => 6,
        }
    }
}

/// How one segment moves against its parent. Stiffnesses are costs for each square radian; a shoulder's is about 1.
#[derive(Clone, Copy, Debug)]
pub struct Joint {
    pub freedom: Freedom,
    pub stiffness: f32,
    /// Against turning in the world, as a head keeps its gaze while the spine bends.
    pub steadiness: f32,
}

/// What one frame's pose says of a joint. Bounds are lengths of corrections, and include zero.
#[derive(Clone, Copy, Debug)]
pub struct JointFrame {
    /// The parent's rotation, which gives the axes of the correction.
    pub axes: Quat,
    /// A unit axis in those axes, and the bounds of the correction along it.
    pub axis: Vec3,
    pub range: [f32; 2],
    pub max_length: f32,
    /// Where along the axis a solve afresh starts. It picks the side, where a straight limb could buckle to any.
    pub seed: f32,
}

impl Default for JointFrame {
    fn default() -> Self {
        Self { axes: Quat::IDENTITY, axis: Vec3::X, range: [f32::MIN, f32::MAX], max_length: f32::MAX, seed: 0.0 }
    }
}

impl JointFrame {
    /// The nearest correction that the joint allows.
    pub(crate) fn bounded(&self, freedom: Freedom, correction: Vec3) -> Vec3 {
        let along = correction.dot(self.axis);
        let bounded = self.axis * along.clamp(self.range[0], self.range[1]);
        match freedom {
            Freedom::Fixed => Vec3::ZERO,
            Freedom::Hinge => bounded,
            Freedom::Ball | Freedom::Free => {
                (correction + (bounded - self.axis * along)).clamp_length_max(self.max_length)
            }
        }
    }

    /// For each bound: how far a correction is within it, and the direction that leads further in.
    pub(crate) fn room(&self, correction: Vec3) -> [(f32, Vec3); 3] {
        let along = correction.dot(self.axis);
        [
            (along - self.range[0], self.axis),
            (self.range[1] - along, -self.axis),
            (self.max_length - correction.length(), -correction.normalize_or_zero()),
        ]
    }
}

/// The length of the correction that turns by an angle. Past a third of a turn it grows no further.
pub fn correction_length(radians: f32) -> f32 {
    let (sin, cos) = SimdFloat([0.5 * radians.clamp(-2.1, 2.1)]).sin_cos();
    2.0 * sin.0[0] / cos.0[0]
}

#[inline]
pub fn correction_rotation(correction: Vec3) -> Quat {
    Quat::from_vec4((correction * 0.5).extend(1.0)).normalize()
}

/// The angular velocity, in the parent's axes, that a change of the correction gives.
#[inline]
pub(crate) fn angular_velocity(correction: Vec3, change: Vec3) -> Vec3 {
    (change + correction.cross(change) * 0.5) / (1.0 + 0.25 * correction.length_squared())
}
