//! A node's place in its parent.

use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// Scale, then rotation, then translation, as glTF orders them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Transform {
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    pub fn from_translation(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// Shear is lost. A mirror comes out as a negative X scale, and a flattened matrix unrotated.
    pub fn from_affine(matrix: Affine3A) -> Self {
        let columns = matrix.matrix3;
        if !columns.determinant().is_normal() {
            let scale = Vec3::new(columns.x_axis.length(), columns.y_axis.length(), columns.z_axis.length());
            return Self { translation: matrix.translation.into(), rotation: Quat::IDENTITY, scale };
        }
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        Self { translation, rotation: rotation.normalize(), scale }
    }

    pub fn to_affine(self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }
}
