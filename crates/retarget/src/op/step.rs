//! One op of a plan, with the keys that every op takes.

use rigcast_math::simd::SimdFloat;
use rigcast_rig::SourcePose;

use super::{AnyOp, Apply};
use crate::frame::{Frame, FrameState};
use crate::pair::RigPair;

pub struct Step {
    pub name: String,
    pub op: Box<dyn AnyOp>,
    pub weight: f32,
    pub max_lod: u32,
    pub solves: bool,
}

impl Step {
    /// `spare` is scratch.
    pub fn run<const N: usize>(
        &self,
        pair: &RigPair,
        source: &SourcePose<N>,
        controls: &[SimdFloat<N>],
        state: &mut FrameState<N>,
        spare: &mut FrameState<N>,
    ) where
        dyn AnyOp: Apply<N>,
    {
        if self.weight < 1.0 {
            state.pose.update_fk(&pair.target.rig.tree);
            spare.copy_from(state);
        }
        Apply::<N>::run(&*self.op, &mut Frame { pair, source, state }, controls);
        if self.weight < 1.0 {
            state.blend_from(pair, spare, self.weight);
        }
    }
}
