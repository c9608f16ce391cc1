//! Runs a plan over a whole clip, letting each op look at all that the ops before it did.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::analysis::Analysis;
use crate::frame::{Moment, State};
use crate::lanes::{Real, WIDE};
use crate::pair::Pair;
use crate::stack::Step;

/// Frames times joints up to which the target's poses are kept between ops, about 70 MB. A longer
/// clip runs its earlier ops again for each one that looks ahead.
const MOST_KEPT: usize = 1 << 20;

/// An op's control tracks: `width` numbers a frame.
#[derive(Clone, Debug, Default)]
pub struct Controls {
    width: usize,
    values: Vec<f32>,
}

impl Controls {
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
}

pub struct Ahead<'a> {
    pub analysis: &'a Analysis,
    pub pair: &'a Pair,
    done: Vec<(&'a Step, Controls)>,
    start: State<WIDE>,
    kept: Option<Vec<State<WIDE>>>,
}

impl<'a> Ahead<'a> {
    pub fn new(analysis: &'a Analysis, pair: &'a Pair) -> Self {
        let (start, motion) = (State::new(pair), &analysis.motion);
        let kept = (motion.frames * pair.target.rig.tree.world() <= MOST_KEPT)
            .then(|| vec![start.clone(); motion.blocks.len()]);
        Self { analysis, pair, done: Vec::new(), start, kept }
    }

    pub fn frames(&self) -> usize {
        self.analysis.motion.frames
    }

    /// Tracks of zeros.
    pub fn controls(&self, width: usize) -> Controls {
        Controls { width, values: vec![0.0; width * self.frames()] }
    }

    /// Prepares and applies the next op. `None` if cancelled.
    pub fn advance(&mut self, step: &'a Step, cancel: Option<&AtomicBool>) -> Option<&Controls> {
        let going = || cancel.is_none_or(|cancel| !cancel.load(Ordering::Relaxed)).then_some(());
        going()?;
        let controls = step.op.prepare_clip(self);
        if let Some(mut kept) = self.kept.take() {
            let (mut lanes, mut spare) = (Vec::new(), self.start.clone());
            for (block, state) in kept.iter_mut().enumerate() {
                going()?;
                self.run(step, &controls, block, &mut lanes, state, &mut spare);
            }
            self.kept = Some(kept);
        }
        self.done.push((step, controls));
        self.done.last().map(|(_, controls)| controls)
    }

    pub fn into_controls(self) -> Vec<Controls> {
        self.done.into_iter().map(|(_, controls)| controls).collect()
    }

    fn run(
        &self,
        step: &Step,
        controls: &Controls,
        block: usize,
        lanes: &mut Vec<Real<WIDE>>,
        state: &mut State<WIDE>,
        spare: &mut State<WIDE>,
    ) {
        let frames: [&[f32]; WIDE] =
            std::array::from_fn(|lane| controls.frame((block * WIDE + lane).min(self.frames() - 1)));
        lanes.clear();
        lanes.extend((0..controls.width).map(|slot| Real(frames.map(|frame| frame[slot]))));
        step.run(self.pair, &self.analysis.motion.blocks[block], lanes, state, spare);
    }

    /// Shows each block as the ops so far leave it.
    pub fn each_block(&self, mut visit: impl FnMut(usize, &State<WIDE>)) {
        if let Some(kept) = &self.kept {
            return kept.iter().enumerate().for_each(|(block, state)| visit(block, state));
        }
        let (mut lanes, mut state, mut spare) = (Vec::new(), self.start.clone(), self.start.clone());
        for block in 0..self.analysis.motion.blocks.len() {
            state.copy_from(&self.start);
            self.done
                .iter()
                .for_each(|(step, controls)| self.run(step, controls, block, &mut lanes, &mut state, &mut spare));
            visit(block, &state);
        }
    }

    /// Shows each frame, in order.
    pub fn each(&self, mut visit: impl FnMut(usize, Moment<WIDE>)) {
        self.each_block(|block, state| {
            let source = &self.analysis.motion.blocks[block];
            for (lane, frame) in (block * WIDE..self.frames()).take(WIDE).enumerate() {
                visit(frame, Moment { pair: self.pair, source, state, lane });
            }
        });
    }

    pub fn map<T>(&self, mut measure: impl FnMut(usize, Moment<WIDE>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.frames());
        self.each(|frame, now| values.push(measure(frame, now)));
        values
    }
}
