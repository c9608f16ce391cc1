//! What an op has decided for each frame of a clip.

use std::array::from_fn;
use std::ops::Range;
use std::time::Duration;

use rigcast_math::simd::{LANES, SimdFloat};
use rigcast_rig::{FrameId, Problem};

use crate::debug::LimbHold;
use crate::footing::FootingTrack;
use crate::whole_body::Miss;

/// An op's control tracks: `channels` numbers for each frame.
#[derive(Clone, Debug, Default)]
pub struct Controls {
    channels: usize,
    values: Vec<f32>,
    /// The constraints that these controls leave unmet.
    pub misses: Vec<Miss>,
    /// Where the constraints of other ops needed a correction. It is empty unless the context asks for it.
    pub holds: Vec<LimbHold>,
    /// The time that finding those took, which is no cost of the op.
    pub time_for_holds: Duration,
    /// What else the user is to be told.
    pub problems: Vec<Problem>,
    /// The ground that these controls put the body on, and by frame how far that raises it.
    pub footings: Vec<FootingTrack>,
    pub ground_rises: Vec<f32>,
    /// The frames in which they put it on a seat, with that seat's height in model space.
    pub seats: Vec<(Range<usize>, f32)>,
}

impl Controls {
    pub fn new(channels: usize, frames: usize) -> Self {
        Self { channels, values: vec![0.0; channels * frames], ..Self::default() }
    }

    pub fn frame(&self, frame: FrameId) -> &[f32] {
        &self.values[frame.index() * self.channels..][..self.channels]
    }

    pub fn frame_mut(&mut self, frame: FrameId) -> &mut [f32] {
        &mut self.values[frame.index() * self.channels..][..self.channels]
    }

    /// Fills `K` channels from `first_channel` on, in every frame.
    pub fn set<const K: usize>(&mut self, first_channel: usize, track: impl IntoIterator<Item = impl Into<[f32; K]>>) {
        for (frame, values) in self.values.chunks_mut(self.channels).zip(track) {
            frame[first_channel..first_channel + K].copy_from_slice(&values.into());
        }
    }

    /// Fills the channels from `first_channel` on, in the frames of one block.
    pub fn set_block(&mut self, block: usize, first_channel: usize, values: &[SimdFloat<LANES>]) {
        debug_assert!(first_channel + values.len() <= self.channels, "the op has fewer control channels");
        for (lane, frame) in
            self.values[block * LANES * self.channels..].chunks_mut(self.channels).take(LANES).enumerate()
        {
            frame[first_channel..].iter_mut().zip(values).for_each(|(own, value)| *own = value.0[lane]);
        }
    }

    /// Writes a block's `channels` values into `lanes`. The last frame fills the lanes past it.
    pub fn read_block(&self, block: usize, lanes: &mut Vec<SimdFloat<LANES>>) {
        lanes.resize(self.channels, SimdFloat::ZERO);
        let last = self.values.len() - self.channels;
        let frames: [&[f32]; LANES] =
            from_fn(|lane| &self.values[((block * LANES + lane) * self.channels).min(last)..][..self.channels]);
        for (channel, lanes) in lanes.iter_mut().enumerate() {
            *lanes = SimdFloat(from_fn(|lane| frames[lane][channel]));
        }
    }
}
