//! One module a command, each with its `Args` and its `run`.

pub mod approve;
pub mod batch;
pub mod build;
pub mod check;
pub mod clean;
pub mod completions;
pub mod contacts;
pub mod convert;
pub mod diff;
mod edit;
pub mod explain;
pub mod init;
pub mod inspect;
pub mod live;
pub mod lsp;
pub mod map;
pub mod open;
pub mod pose;
pub mod retarget;
pub mod review;
pub mod rig;
pub mod schemas;
pub mod setup;
pub mod status;
pub mod stop;
pub mod upload;
pub mod watch;
