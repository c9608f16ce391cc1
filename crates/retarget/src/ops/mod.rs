//! The ops, one file each. A new one is a file and a line in [`KINDS`].

mod curves;
mod fk;
mod op;
mod pelvis;

pub use op::{AnyOp, Apply, Claim, Op, Settings, Stage};

use crate::stack::Kind;

/// In the order in which they usually run.
pub static KINDS: [Kind; 3] = [Kind::of::<pelvis::Pelvis>(), Kind::of::<fk::Fk>(), Kind::of::<curves::Curves>()];
