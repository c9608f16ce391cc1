//! One op of a plan, with the keys that every op takes.

use rigcast_math::simd::SimdFloat;
use rigcast_rig::SourcePose;

use super::{AnyOp, Apply, Stage};
use crate::frame::{Frame, FrameState};
use crate::pair::RigPair;

pub struct Step {
    pub name: String,
    pub op: Box<dyn AnyOp>,
    pub weight: f32,
    /// By frame of the clip, what multiplies the weight; empty unless it is keyed.
    pub keyed_weights: Vec<f32>,
    pub max_lod: u32,
    pub stage: Stage,
    /// Whether it lies on top of the result: later ops then decide their controls as if it were not there.
    pub is_layer: bool,
}

impl Step {
    /// A step that no stack names, and that always runs.
    pub fn implied(name: &str, op: Box<dyn AnyOp>, is_layer: bool) -> Self {
        let (name, keyed_weights) = (name.to_owned(), Vec::new());
        Self { name, op, weight: 1.0, keyed_weights, max_lod: u32::MAX, stage: Stage::Pose, is_layer }
    }

    pub fn weight_at(&self, frame: usize) -> f32 {
        self.weight * self.keyed_weights.get(frame).or(self.keyed_weights.last()).unwrap_or(&1.0)
    }

    /// Runs on `N` frames from `first` on. `spare` is scratch.
    pub fn run<const N: usize>(
        &self,
        pair: &RigPair,
        (first, source): (usize, &SourcePose<N>),
        controls: &[SimdFloat<N>],
        state: &mut FrameState<N>,
        spare: &mut FrameState<N>,
    ) where
        dyn AnyOp: Apply<N>,
    {
        let weight = SimdFloat(std::array::from_fn(|lane| self.weight_at(first + lane)));
        let is_blended = (-weight + 1.0).any_positive();
        if is_blended {
            state.pose.update_fk(&pair.target.rig.tree);
            spare.copy_from(state);
        }
        Apply::<N>::run(&*self.op, &mut Frame { pair, source, state }, controls);
        if is_blended {
            state.blend_from(pair, spare, weight);
        }
    }
}
