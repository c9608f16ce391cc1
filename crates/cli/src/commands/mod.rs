//! One module a command, each with its `Args` and its `run`.

pub mod build;
pub mod check;
pub mod retarget;
pub mod setup;
pub mod convert;
