//! What the documents say, with names where the bound forms have indices.

mod adjust;
mod check;
mod clip;
mod map;
mod rig;
mod scene;

pub use adjust::{AdjustKey, AdjustSpec, Axes, StyleSpec};
pub use check::{OUT_OF_RANGE, is_in_range};
pub use clip::{Calibration, ClipSpec, EventSpec, MarkerSpec, ReachSpec};
pub use map::{ChainSource, MapSpec};
pub use rig::{ChainSpec, JointPose, PoseSpec, Rest, RigSpec, ShapeSpec, Solver};

pub use scene::{GroundSpec, PropSize, PropSpec, SeatSpec};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
