//! Runs a plan over a whole clip, letting each op look at all that the ops before it did.
//!
//! The target's poses are never kept: each look runs the earlier ops again, a block at a time. One
//! block stays in the processor's cache, so that costs about what storing them would, and the same
//! a frame however long the clip is.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::Controls;
use crate::analysis::Analysis;
use crate::frame::{Moment, State, View};
use crate::lanes::{Real, WIDE};
use crate::pair::Pair;
use crate::pose::Pose;
use crate::stack::Step;

struct Done<'a> {
    step: &'a Step,
    controls: Controls,
    /// The same, block after block.
    lanes: Vec<Real<WIDE>>,
}

pub struct Ahead<'a> {
    pub analysis: &'a Analysis,
    pub pair: &'a Pair,
    done: Vec<Done<'a>>,
    start: State<WIDE>,
    cancel: Option<&'a AtomicBool>,
}

impl<'a> Ahead<'a> {
    pub fn new(analysis: &'a Analysis, pair: &'a Pair, cancel: Option<&'a AtomicBool>) -> Self {
        Self { analysis, pair, done: Vec::new(), start: State::new(pair), cancel }
    }

    pub fn frames(&self) -> usize {
        self.analysis.motion.frames
    }

    /// Tracks of zeros.
    pub fn controls(&self, width: usize) -> Controls {
        Controls::new(width, self.frames())
    }

    fn going(&self) -> Option<()> {
        self.cancel.is_none_or(|cancel| !cancel.load(Ordering::Relaxed)).then_some(())
    }

    /// Prepares the next op. `None` if cancelled.
    pub fn advance(&mut self, step: &'a Step) -> Option<&Controls> {
        self.going()?;
        let controls = step.op.prepare_clip(self);
        self.done.push(Done { step, lanes: controls.to_blocks(), controls });
        self.done.last().map(|done| &done.controls)
    }

    pub fn into_controls(self) -> Vec<Controls> {
        self.done.into_iter().map(|done| done.controls).collect()
    }

    /// Runs the ops so far on each block, for as long as `visit` gives something. Each op's time is added to its cost.
    fn replay(
        &self,
        mut costs: Option<&mut [Duration]>,
        visit: &mut dyn FnMut(usize, &mut State<WIDE>) -> Option<()>,
    ) -> Option<()> {
        let (mut state, mut spare) = (self.start.clone(), self.start.clone());
        for (block, source) in self.analysis.motion.blocks.iter().enumerate() {
            state.restore(&self.start);
            for (index, Done { step, controls, lanes }) in self.done.iter().enumerate() {
                let timed = costs.as_mut().map(|costs| (&mut costs[index], Instant::now()));
                let lanes = &lanes[block * controls.width()..][..controls.width()];
                step.run(self.pair, source, lanes, &mut state, &mut spare);
                timed.into_iter().for_each(|(cost, began)| *cost += began.elapsed());
            }
            visit(block, &mut state)?;
        }
        Some(())
    }

    /// Shows each block of the result, ready to be written. `None` if cancelled.
    pub fn finish(&self, costs: Option<&mut [Duration]>, mut visit: impl FnMut(usize, &Pose<WIDE>)) -> Option<()> {
        let tree = &self.pair.target.rig.tree;
        self.replay(costs, &mut |block, state| {
            if tree.reparents {
                state.pose.settle(tree);
            }
            visit(block, &state.pose);
            self.going()
        })
    }

    /// Shows each block as the ops so far leave it.
    pub fn each_block(&self, mut visit: impl FnMut(usize, View<WIDE>)) {
        self.replay(None, &mut |block, state| {
            state.pose.settle(&self.pair.target.rig.tree);
            visit(block, View { pair: self.pair, source: &self.analysis.motion.blocks[block], state });
            Some(())
        });
    }

    /// Each lane of a block that holds a frame, with that frame.
    pub fn lanes(&self, block: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        (block * WIDE..self.frames()).take(WIDE).enumerate()
    }

    /// Shows each frame, in order.
    pub fn each(&self, mut visit: impl FnMut(usize, Moment<WIDE>)) {
        self.each_block(|block, view| self.lanes(block).for_each(|(lane, frame)| visit(frame, view.moment(lane))));
    }

    pub fn map<T>(&self, mut measure: impl FnMut(usize, Moment<WIDE>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.frames());
        self.each(|frame, now| values.push(measure(frame, now)));
        values
    }
}
