//! What the documents say, with names where the bound forms have indices.

mod clip;
mod map;
mod rig;
mod stack;

pub use clip::{Calibration, ClipSpec, MarkerSpec, ReachSpec};
pub use map::{ChainSource, MapSpec};
pub use rig::{ChainSpec, JointPose, PoseSpec, Rest, RigSpec, ShapeSpec, Solver};
pub use stack::{OpSpec, ProfileSpec, StackSpec};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
