//! Drives the real binary in temporary folders.

mod harness;

mod usage;
