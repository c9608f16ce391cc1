//! Maths on `N` frames at once. Baking runs it on [`WIDE`] lanes and the runtime on one.
//!
//! Each lane sees the same operations in the same order, with no fused multiply-add and no
//! platform trigonometry, so a result's bits do not depend on the width.

mod real;
mod turn;
mod vector;

pub use real::Real;
pub use turn::Turn;
pub use vector::Vector;

/// Frames in a block of a baked clip.
pub const WIDE: usize = 8;
