//! Maths on `N` frames at once. Baking runs it on [`WIDE`] lanes and the runtime on one.
//!
//! Each lane sees the same operations in the same order, with no fused multiply-add and no
//! platform trigonometry, so a result's bits depend neither on the width nor on the instruction set.
//!
//! Lanes are plain arrays, which the compiler packs into vectors. Code gets the processor's best
//! instructions only where it is inlined into a [`vectorised!`] block: hence `#[inline(always)]` on
//! what is small, a block of its own in what is large, and `for` loops in place of iterator adaptors.

mod dispatch;
mod real;
mod tracks;
mod trigonometry;
mod turn;
mod vector;

pub use dispatch::InstructionSet;
pub(crate) use dispatch::{dispatch, vectorised};
pub use real::Real;
pub use tracks::{Packed, by_blocks, pack, unpack};
pub use turn::Turn;
pub use vector::Vector;

/// Frames in a block of a baked clip.
pub const WIDE: usize = 8;
