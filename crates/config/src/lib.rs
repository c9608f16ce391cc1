//! The TOML documents of a workspace: loading, checking with spans, editing and schemas.
//!
//! Internal to rigcast: no API is promised.

mod diagnostic;
mod root;

pub use diagnostic::{Diagnostic, Diagnostics, Location, Position, Severity, Span};
pub use root::{MANIFEST, find_root};
