//! The C API of `rigcast-retarget`, from which `runtime/c/rigcast.h` is generated.
//!
//! # Safety
//!
//! One rule holds for every function: a pointer is null, or else points to as many live values as its count says. A
//! handle is not used after it is freed, and an instance not by two threads at once.

#![allow(clippy::missing_safety_doc)]

mod instance;
mod pose;
mod retargeter;
mod status;
#[cfg(target_family = "wasm")]
mod wasm;

pub use instance::*;
pub use pose::RigcastPose;
pub use retargeter::*;
pub use status::{RigcastStatus, rigcast_last_error};
