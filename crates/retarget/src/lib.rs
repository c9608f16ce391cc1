//! Skeletal-animation retargeting that a game can embed: bind once, then pose in, pose out.
//!
//! `rigcast setup` exports a pair of rigs, their map and an op stack as one file. Load it with
//! [`Retargeter::from_setup`], and make an [`Instance`] for each character:
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use rigcast_retarget::{JointPose, Retargeter};
//!
//! let retargeter = Retargeter::from_setup(&std::fs::read("actor-to-knight.json")?)?;
//! let mut knight = retargeter.instance();
//! let source: Vec<JointPose> = retargeter.source_joints().map(|joint| joint.rest).collect();
//! let mut target: Vec<JointPose> = retargeter.target_joints().map(|joint| joint.rest).collect();
//!
//! // Each frame, with `source` filled by the game's animation:
//! knight.retarget(&source, 1.0 / 60.0, &mut target)?;
//! # Ok(())
//! # }
//! ```

mod analysis;
mod bake;
mod bind_pose;
mod character;
mod debug;
mod figure;
mod frame;
mod geometry;
mod lanes;
mod live;
mod markers;
mod matching;
mod names;
mod ops;
mod pair;
mod part;
mod pose;
mod problem;
mod retarget_poses;
mod rig;
mod runtime;
mod setup;
mod signal;
mod solvers;
mod spec;
mod stack;
mod surface;

pub use runtime::{ControlTracks, Error, Instance, Joint, JointPose, Retargeter};

/// What rigcast's own tools use. Internal: nothing here is promised to stay.
#[doc(hidden)]
pub mod tooling {
    pub use crate::analysis::{Analysis, ContactPoint, ContactSpan, Cut, analyse};
    pub use crate::bake::{HandTarget, RootLock, SolveOptions, Solved, solve};
    pub use crate::character::Character;
    pub use crate::debug::{DebugGeometry, DebugKind, DebugShape};
    pub use crate::lanes::InstructionSet;
    pub use crate::names::{find_joint, joint_labels, nearest_joint_name, nearest_name};
    pub use crate::part::{Digit, Part, Side};
    pub use crate::problem::{Checked, Document, Key, Problem, Severity};
    pub use crate::setup::export_setup;
    pub use crate::spec::*;
    pub use crate::stack::{OpInfo, op_catalog};
}
