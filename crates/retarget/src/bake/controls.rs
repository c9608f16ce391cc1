//! What an op has decided for each frame of a clip.

use std::array::from_fn;

use crate::lanes::{Real, WIDE};

/// An op's control tracks: `width` numbers a frame.
#[derive(Clone, Debug, Default)]
pub struct Controls {
    width: usize,
    values: Vec<f32>,
}

impl Controls {
    pub fn new(width: usize, frames: usize) -> Self {
        Self { width, values: vec![0.0; width * frames] }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn frame(&self, frame: usize) -> &[f32] {
        &self.values[frame * self.width..][..self.width]
    }

    pub fn frame_mut(&mut self, frame: usize) -> &mut [f32] {
        &mut self.values[frame * self.width..][..self.width]
    }

    /// Fills the numbers from `slot` on, in every frame.
    pub fn set<const K: usize>(&mut self, slot: usize, track: impl IntoIterator<Item = impl Into<[f32; K]>>) {
        for (frame, values) in self.values.chunks_mut(self.width).zip(track) {
            frame[slot..slot + K].copy_from_slice(&values.into());
        }
    }

    /// Fills the numbers from `slot` on, in the frames of one block.
    pub fn set_block(&mut self, block: usize, slot: usize, values: &[Real<WIDE>]) {
        for (lane, frame) in self.values[block * WIDE * self.width..].chunks_mut(self.width).take(WIDE).enumerate() {
            frame[slot..].iter_mut().zip(values).for_each(|(own, value)| *own = value.0[lane]);
        }
    }

    /// `width` values for each block. The last frame fills the lanes past it.
    pub fn to_blocks(&self) -> Vec<Real<WIDE>> {
        let frames = self.values.len().checked_div(self.width).unwrap_or(0);
        let mut blocks = Vec::with_capacity(frames.div_ceil(WIDE) * self.width);
        for first in (0..frames).step_by(WIDE) {
            let lanes: [&[f32]; WIDE] = from_fn(|lane| self.frame((first + lane).min(frames - 1)));
            blocks.extend((0..self.width).map(|slot| Real(from_fn(|lane| lanes[lane][slot]))));
        }
        blocks
    }
}
