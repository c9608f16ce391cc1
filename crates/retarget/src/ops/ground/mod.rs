//! Puts a solved body on ground that is given: a slope or a mesh when baking, and the game's own on live input. No stack
//! names it.

mod baked;
mod live;

use std::sync::Arc;

use glam::Vec3;
use rigcast_collide::{Surface, Terrain};
use rigcast_math::simd::SimdFloat;

use super::displace::DisplaceOp;
use crate::frame::{Frame, FrameView};
use crate::limb_ik::ChainSolver;
use crate::op::{ClipContext, Controls, Op};
use crate::pair::RigPair;
pub use live::LiveGround;

/// The fraction of its length that a leg is stretched to, unless it was straighter already.
const MAX_EXTENSION: f32 = 0.985;

/// Heights are from the target's floor.
#[derive(Clone, Debug)]
pub enum Ground {
    /// A plane through the origin, by its normal.
    Slope(Vec3),
    Mesh(Arc<Terrain>),
}

impl Ground {
    /// It rises by `slope` towards `heading`, which is from forward to the left. Both are degrees.
    pub fn slope(slope: f32, heading: f32) -> Self {
        let turn = glam::Quat::from_rotation_y(heading.to_radians()) * glam::Quat::from_rotation_x(-slope.to_radians());
        Self::Slope(turn * Vec3::Y)
    }

    /// `None` if none of the triangles can be stood on.
    pub fn mesh(triangles: Vec<[Vec3; 3]>) -> Option<Self> {
        Terrain::new(triangles).map(|terrain| Self::Mesh(Arc::new(terrain)))
    }

    /// Its faces, for a viewer. A slope has no edge, and is cut off at `radius` around a point.
    pub fn triangles(&self, around: Vec3, radius: f32) -> Vec<[Vec3; 3]> {
        if let Self::Mesh(terrain) = self {
            return terrain.triangles().to_vec();
        }
        let [a, b, c, d] = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)].map(|(x, z)| {
            let corner = around + Vec3::new(x, 0.0, z) * radius;
            corner.with_y(self.under(corner).map_or(0.0, |surface| surface.height))
        });
        vec![[a, b, c], [a, c, d]]
    }

    fn under(&self, point: Vec3) -> Option<Surface> {
        match self {
            Self::Slope(normal) => {
                Some(Surface { height: -point.with_y(0.0).dot(*normal) / normal.y, normal: *normal })
            }
            Self::Mesh(terrain) => terrain.under(point),
        }
    }
}

/// How far a leg's base must come down, for its end to follow once it has moved by `shift` against that base.
fn needed_drop<const N: usize>(limb: &ChainSolver, view: FrameView<N>, shift: Vec3) -> f32 {
    let (span, longest) =
        (view.position(limb.end) - view.position(limb.base), limb.longest(&view.state.pose).0[view.lane]);
    let (reach, span) = (span.length().max(MAX_EXTENSION * longest), span + shift);
    (-span.y - (reach * reach - span.with_y(0.0).length_squared()).max(0.25 * reach * reach).sqrt()).max(0.0)
}

pub struct GroundOp {
    ground: Ground,
    displace: DisplaceOp,
}

impl GroundOp {
    pub fn new(pair: &RigPair, ground: Ground) -> Self {
        Self { ground, displace: DisplaceOp::new(pair) }
    }
}

impl Op for GroundOp {
    type LiveState = ();

    fn control_channels(&self) -> usize {
        self.displace.control_channels()
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        baked::prepare(self, context)
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        self.displace.apply(frame, controls);
    }
}
