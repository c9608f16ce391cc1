//! One module a command, each with its `Args` and its `run`.

pub mod build;
pub mod check;
pub mod retarget;
pub mod setup;
pub mod convert;
pub mod clean;
pub mod lsp;
pub mod status;
pub mod stop;
pub mod watch;
mod edit;
pub mod init;
pub mod inspect;
pub mod map;
pub mod pose;
pub mod rig;
pub mod approve;
pub mod diff;
pub mod explain;
pub mod review;
