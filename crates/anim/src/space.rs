//! A file's axes and unit, and the way from them to model space.

use glam::{Affine3A, Mat3, Quat, Vec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A signed coordinate axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Axis {
    #[serde(rename = "+X", alias = "X", alias = "x", alias = "+x")]
    X,
    #[serde(rename = "-X", alias = "-x")]
    NegX,
    #[serde(rename = "+Y", alias = "Y", alias = "y", alias = "+y")]
    Y,
    #[serde(rename = "-Y", alias = "-y")]
    NegY,
    #[serde(rename = "+Z", alias = "Z", alias = "z", alias = "+z")]
    Z,
    #[serde(rename = "-Z", alias = "-z")]
    NegZ,
}

impl Axis {
    pub const ALL: [Self; 6] = [Self::X, Self::NegX, Self::Y, Self::NegY, Self::Z, Self::NegZ];

    pub fn vector(self) -> Vec3 {
        [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z][self as usize]
    }

    pub fn nearest(direction: Vec3) -> Self {
        let along = |axis: &Self| axis.vector().dot(direction);
        Self::ALL.into_iter().max_by(|a, b| along(a).total_cmp(&along(b))).unwrap_or(Self::Y)
    }
}

impl std::fmt::Display for Axis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["+X", "-X", "+Y", "-Y", "+Z", "-Z"][*self as usize])
    }
}

/// How a character stands in its file's world. Model space is right-handed, +Y up, +Z forward,
/// with the character's left at +X, in metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Space {
    pub up: Axis,
    pub forward: Axis,
    /// Metres in one unit of the file's world.
    pub unit: f32,
}

impl Space {
    pub const MODEL: Self = Self { up: Axis::Y, forward: Axis::Z, unit: 1.0 };

    /// Meaningful only where `up` and `forward` are at right angles.
    pub fn file_to_model_rotation(self) -> Quat {
        let (up, forward) = (self.up.vector(), self.forward.vector());
        Quat::from_mat3(&Mat3::from_cols(up.cross(forward), up, forward).transpose()).normalize()
    }

    pub fn file_to_model(self) -> Affine3A {
        let (up, forward) = (self.up.vector(), self.forward.vector());
        Affine3A::from_mat3(Mat3::from_cols(up.cross(forward), up, forward).transpose() * self.unit)
    }
}
