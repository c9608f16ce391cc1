//! The ellipsoids that stand in for torso, head and thighs.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::part::{Part, Side};
use crate::rig::Rig;
use crate::spec::ShapeSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Region {
    Torso,
    Head,
    Thigh(Side),
}

impl Region {
    pub const ALL: [Self; 4] = [Self::Torso, Self::Head, Self::Thigh(Side::Left), Self::Thigh(Side::Right)];

    pub fn of(rig: &Rig, joint: usize) -> Self {
        let top = |region| match region {
            Self::Torso => None,
            Self::Head => rig.part(Part::Head),
            Self::Thigh(side) => rig.part(Part::Leg(side)),
        };
        let holds = |&region: &Self| top(region).is_some_and(|chain| rig.tree.holds(chain.start(), joint));
        Self::ALL.into_iter().find(holds).unwrap_or(Self::Torso)
    }
}

/// At rest, a shape's `center` is measured from its joint. Once posed, it is in model space.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub joint: usize,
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

    pub fn posed(self, (turn, at): (Quat, Vec3)) -> Self {
        Self { center: at + turn * self.center, axes: turn * self.axes, ..self }
    }

    pub fn lowest(&self) -> f32 {
        self.center.y - (self.axes.inverse() * Vec3::Y * self.radii).length()
    }

    /// How far along a ray of unit direction it last leaves the shape, grown by `margin`.
    pub fn exit(&self, origin: Vec3, direction: Vec3, margin: f32) -> Option<f32> {
        let (undo, radii) = (self.axes.inverse(), self.radii + margin);
        let (origin, direction) = (undo * (origin - self.center) / radii, undo * direction / radii);
        let (square, along) = (direction.length_squared(), origin.dot(direction));
        let discriminant = along * along - square * (origin.length_squared() - 1.0);
        (discriminant > 0.0 && square > 0.0).then(|| (discriminant.sqrt() - along) / square)
    }

    /// The way out for a ball that is inside: its direction and its length. Slices of torso and thigh
    /// are left sideways, since the next slice lies above and below.
    pub fn escape(&self, ball: Vec3, radius: f32) -> Option<(Vec3, f32)> {
        let (from_center, radii) = (ball - self.center, self.radii + radius);
        if from_center.length_squared() > radii.max_element().powi(2) {
            return None;
        }
        let inside = self.axes.inverse() * from_center / radii;
        if inside.length_squared() >= 1.0 {
            return None;
        }
        let normal = inside / radii * Vec3::new(1.0, if self.region == Region::Head { 1.0 } else { 0.0 }, 1.0);
        let direction = self.axes * normal.normalize_or(Vec3::Z);
        Some((direction, self.exit(ball, direction, radius)?))
    }
}
