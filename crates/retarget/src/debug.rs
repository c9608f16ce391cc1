//! Shapes that ops draw to show what they did.

use std::ops::Range;

use glam::{Quat, Vec3};
use indexmap::IndexMap;
use rigcast_math::signal::true_runs;
use rigcast_math::simd::LANES;
use rigcast_rig::ChainId;
use serde::Serialize;

use crate::frame::FrameView;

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

pub(crate) type DebugDraw = Vec<(DebugKind, DebugGeometry)>;

pub(crate) fn draw_goals(
    view: FrameView<LANES>,
    chains: impl IntoIterator<Item = ChainId>,
    debug_draw: &mut DebugDraw,
) {
    debug_draw.extend(chains.into_iter().map(|chain| (DebugKind::Goal, DebugGeometry::Point(view.goal(chain).1))));
}

/// Frames in which an op moves a limb from where the ops before it left it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LimbHold {
    pub op: String,
    /// The target's; empty for the pelvis and trunk.
    pub chain: String,
    pub frames: Range<usize>,
}

/// Joins the frames in which each op holds each chain into stretches.
pub(crate) fn holds_from(held: IndexMap<(String, String), Vec<bool>>) -> Vec<LimbHold> {
    let stretches = |((op, chain), frames): ((String, String), Vec<bool>)| {
        true_runs(&frames).into_iter().map(move |frames| LimbHold { op: op.clone(), chain: chain.clone(), frames })
    };
    held.into_iter().flat_map(stretches).collect()
}
