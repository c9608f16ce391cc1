//! One pose of a stream, and what the stream has shown of its performer so far.

use std::sync::Arc;

use glam::{Quat, Vec3};

use crate::bones::COUNT;

/// By bone, its place in its parent's space; `None` for a bone that has not been sent.
pub(crate) type Offsets = [Option<Vec3>; COUNT];

#[derive(Clone, Debug)]
pub struct Frame {
    /// Seconds since the first frame.
    pub time: f64,
    /// Frames share these until the stream shows something new.
    pub(crate) offsets: Arc<Offsets>,
    pub(crate) shape_names: Arc<Vec<String>>,
    pub(crate) root: (Vec3, Quat),
    /// In the root's space; zero if the sender gives no positions.
    pub(crate) hips: Vec3,
    pub(crate) rotations: [Quat; COUNT],
    pub(crate) shapes: Vec<f32>,
}

impl Default for Frame {
    fn default() -> Self {
        Self {
            time: 0.0,
            offsets: Arc::new([None; COUNT]),
            shape_names: Arc::default(),
            root: (Vec3::ZERO, Quat::IDENTITY),
            hips: Vec3::ZERO,
            rotations: [Quat::IDENTITY; COUNT],
            shapes: Vec::new(),
        }
    }
}

impl Frame {
    /// One with no bones and no blend shapes, to send a pose with.
    pub fn at(time: f64) -> Self {
        Self { time, ..Self::default() }
    }
}
