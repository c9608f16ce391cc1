//! Maths that gives the same bits on every processor: SIMD types, small geometric helpers and signal filters.
//!
//! Internal to rigcast: no API is promised.

pub mod geometry;
pub mod signal;
pub mod simd;
