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
//!
//! The items at the root are the stable API. The public modules are what rigcast's own tools use to bake clips, and
//! they change from release to release.

pub mod analysis;
pub mod bake;

pub mod debug;
mod error;
pub mod footing;
mod frame;
mod limb_ik;
mod live;
mod markers;
pub mod matching;
mod op;
mod ops;
mod pair;
mod partners;
mod posed_sole;
mod retarget_poses;
mod runtime;
pub mod setup;
pub mod stack;
mod whole_body;

pub use error::Error;
pub use runtime::{ControlTracks, FootGround, Instance, Joint, JointPose, Retargeter};
