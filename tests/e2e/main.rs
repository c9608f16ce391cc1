//! Drives the real binary in temporary folders.

mod harness;
mod once;
mod project;

mod approval;
mod bodies;
mod check;
mod compat;
mod convert;
mod daemon;
mod directing;
mod exports;
mod history;
mod incremental;
mod layering;
mod live;
mod lsp;
mod manual;
mod retarget;
mod review;
mod rigging;
mod safety;
mod scenes;
mod shared_cache;
mod spelling;
mod usage;
#[cfg(windows)]
mod windows;
