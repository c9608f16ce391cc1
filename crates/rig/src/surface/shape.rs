//! The ellipsoids that stand in for torso, head and thighs.

use glam::{Quat, Vec3};
use serde::Serialize;

use crate::ids::JointId;
use crate::part::{Part, Side};
use crate::rig::Rig;
use crate::spec::ShapeSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Region {
    Torso,
    Head,
    Thigh(Side),
}

impl Region {
    pub const ALL: [Self; 4] = [Self::Torso, Self::Head, Self::Thigh(Side::Left), Self::Thigh(Side::Right)];

    pub fn of(rig: &Rig, joint: JointId) -> Self {
        let top = |region| match region {
            Self::Torso => None,
            Self::Head => rig.part(Part::Head),
            Self::Thigh(side) => rig.part(Part::Leg(side)),
        };
        let holds =
            |&region: &Self| top(region).is_some_and(|chain| rig.tree.is_ancestor_or_self(chain.start(), joint));
        Self::ALL.into_iter().find(holds).unwrap_or(Self::Torso)
    }
}

/// At rest, a shape's `center` is measured from its joint. Once posed, it is in model space.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Shape {
    pub joint: JointId,
    pub region: Region,
    pub center: Vec3,
    pub axes: Quat,
    pub radii: Vec3,
}

impl Shape {
    pub fn from_spec(rig: &Rig, spec: &ShapeSpec) -> Option<Self> {
        let joint = rig.joint(&spec.joint)?;
        let (center, radii) = (spec.center.into(), spec.radii.into());
        Some(Self { joint, region: Region::of(rig, joint), center, axes: Quat::IDENTITY, radii })
    }

    /// Rounded to a millimetre.
    pub fn to_spec(self, rig: &Rig) -> ShapeSpec {
        let rounded = |vector: Vec3| (vector * 1000.0).round() / 1000.0 + 0.0;
        let radii = rounded((self.axes * self.radii).abs()).max(Vec3::splat(0.001));
        ShapeSpec { joint: rig.labels[self.joint].clone(), center: rounded(self.center).into(), radii: radii.into() }
    }

    pub fn posed(self, (rotation, position): (Quat, Vec3)) -> Self {
        Self { center: position + rotation * self.center, axes: rotation * self.axes, ..self }
    }
}
