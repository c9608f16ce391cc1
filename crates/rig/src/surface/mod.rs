//! The parts of a character's skin that touch things: soles, palms, limbs and body.
//!
//! All positions are in model space at rest, so that a joint's rotation carries them.

mod estimate;
mod fit;
mod segment_skin;
mod segments;
mod shape;
mod skin;
mod sole;

use std::sync::Arc;

use glam::Vec3;
use serde::Serialize;

use crate::ids::{ByChain, ChainId};
pub use estimate::{ankle_height, estimate};
pub use fit::fit;
pub use segment_skin::SegmentSkin;
pub use segments::{SegmentKind, SegmentRole, layout, segment_of};
pub use shape::{Region, Shape};
pub use sole::{Influence, SkinnedPoint, Sole};

#[derive(Clone, Debug, Default, Serialize)]
pub struct LimbSkin {
    /// The outermost points of the foot or hand.
    pub sole: Sole,
    /// At the middle of the upper bone, the knee or elbow, the middle of the lower bone, and its end.
    pub radii: [f32; 4],
    /// From the wrist to the skin in the middle of the palm.
    pub palm: Vec3,
    /// Whether this was measured on a mesh.
    pub measured: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Surface {
    /// By chain; only legs and arms have one.
    pub limbs: ByChain<Option<LimbSkin>>,
    /// Empty where there is no mesh.
    pub segments: Arc<[SegmentSkin]>,
    /// What stands in for the skin of trunk, head and thighs where there is none, or where the rig gives its own.
    pub shapes: Vec<Shape>,
    /// Whether the shapes were measured on a mesh or given, and not estimated.
    pub measured: bool,
}

impl Surface {
    pub fn limb(&self, chain: ChainId) -> Option<&LimbSkin> {
        self.limbs.get(chain)?.as_ref()
    }

    /// Fills what is missing from another surface of the same rig.
    pub fn or(mut self, mut other: Self) -> Self {
        self.limbs.resize(other.limbs.len(), None);
        for (own, other) in self.limbs.iter_mut().zip(&mut other.limbs) {
            *own = own.take().or(other.take());
        }
        if self.shapes.is_empty() { Self { limbs: self.limbs, segments: self.segments, ..other } } else { self }
    }
}
