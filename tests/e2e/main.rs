//! Drives the real binary in temporary folders.

mod harness;
mod project;

mod check;
mod convert;
mod exports;
mod incremental;
mod retarget;
mod safety;
mod usage;
mod approval;
mod history;
mod review;
mod rigging;
mod daemon;
mod lsp;
