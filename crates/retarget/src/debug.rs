//! Shapes that ops draw to show what they did.

use glam::{Quat, Vec3};
use serde::Serialize;

use crate::frame::Moment;
use crate::lanes::WIDE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DebugKind {
    Goal,
    Pole,
    Contact,
    Root,
    Body,
}

/// In the target's model space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DebugGeometry {
    Point(Vec3),
    Line(Vec3, Vec3),
    Ellipsoid { center: Vec3, axes: Quat, radii: Vec3 },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DebugShape {
    /// The op's name.
    pub op: String,
    pub frame: usize,
    pub kind: DebugKind,
    pub geometry: DebugGeometry,
}

pub type Sketch = Vec<(DebugKind, DebugGeometry)>;

pub fn draw_goals(now: Moment<WIDE>, chains: impl IntoIterator<Item = usize>, sketch: &mut Sketch) {
    sketch.extend(chains.into_iter().map(|chain| (DebugKind::Goal, DebugGeometry::Point(now.goal(chain).1))));
}
