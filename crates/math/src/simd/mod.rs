//! Maths on `N` frames at once. Baking runs it on [`LANES`] lanes and the runtime on one.
//!
//! Each lane sees the same operations in the same order, with no fused multiply-add and no
//! platform trigonometry, so a result's bits depend neither on the width nor on the instruction set.
//!
//! Lanes are plain arrays, which the compiler packs into vectors. Code gets the processor's best
//! instructions only where it is inlined into a [`vectorised!`] block: hence `#[inline(always)]` on
//! what is small, a block of its own in what is large, and `for` loops in place of iterator adaptors.

mod blocks;
mod dispatch;
mod float;
mod quat;
mod skinning;
mod trigonometry;
mod vec3;

pub use blocks::{Packed, collect_blocks, load_block, unpack_blocks};
pub use dispatch::{InstructionSet, dispatch};
pub use float::SimdFloat;
pub use quat::SimdQuat;
pub use skinning::SkinnedBlock;
pub use vec3::SimdVec3;

pub use crate::vectorised;

/// Frames in a block of a baked clip.
pub const LANES: usize = 8;
