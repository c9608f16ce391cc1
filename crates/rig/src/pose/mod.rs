//! Poses in model space: one still pose, or a block of frames for the solver.

mod bind_pose;
mod legs;
mod limb_build;
mod model;
mod overrides;
mod source;
mod t_pose;
mod target;

pub(crate) use bind_pose::{Anchor, bind_pose};
pub(crate) use legs::legs;
pub use limb_build::LimbBuild;
pub use model::ModelPose;
pub use source::{LocalTransform, SourcePose};
pub(crate) use t_pose::ideal_limb;
pub use t_pose::{LimbEvidence, t_pose, tip};
pub use target::{PoseView, Stale, TargetPose};
