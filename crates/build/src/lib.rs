//! The incremental build engine: jobs, keys, cache, outputs and events.
//!
//! Internal to rigcast: no API is promised.

mod selection;

pub use selection::Selection;
