//! What an op sees of a whole clip: the source's analysis, and the target as the ops before it leave it.
//!
//! The target's poses are kept only for a partner: each pass runs the earlier ops again, a block at a time. One block stays in the
//! processor's cache, so that costs about what storing them would, and the same per frame however long the clip is.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rigcast_math::simd::LANES;
use rigcast_rig::{ChainId, FrameId, SourcePose, TargetPose};

use super::{Controls, Step};
use crate::analysis::{Analysis, ContactTrack};
use crate::footing::Footing;
use crate::frame::{BlockView, FrameState, FrameView, PosedPartner, RecordedPoses};
use crate::pair::RigPair;

struct PreparedStep<'a> {
    step: &'a Step,
    controls: Controls,
}

pub struct ClipContext<'a> {
    pub analysis: &'a Analysis,
    pub pair: &'a RigPair,
    /// One for each of the pair's partners, once they are posed.
    pub partners: Vec<PosedPartner<'a>>,
    /// Whether someone is to be shown which op holds each limb.
    pub reports_holds: bool,
    prepared: Vec<PreparedStep<'a>>,
    start: FrameState<LANES>,
    cancel: Option<&'a AtomicBool>,
    /// False while an op that must not see the layers is prepared.
    shows_layers: bool,
}

impl<'a> ClipContext<'a> {
    pub fn new(analysis: &'a Analysis, pair: &'a RigPair, rules: usize, cancel: Option<&'a AtomicBool>) -> Self {
        let (partners, prepared, start) = (Vec::new(), Vec::new(), FrameState::new(pair, rules));
        Self { analysis, pair, partners, reports_holds: false, prepared, start, cancel, shows_layers: true }
    }

    pub fn frames(&self) -> usize {
        self.analysis.motion.frames
    }

    pub fn frame_ids(&self) -> impl Iterator<Item = FrameId> + use<> {
        self.analysis.motion.frame_ids()
    }

    /// Tracks of zeros.
    pub fn empty_controls(&self, channels: usize) -> Controls {
        Controls::new(channels, self.frames())
    }

    fn check_cancelled(&self) -> Option<()> {
        self.cancel.is_none_or(|cancel| !cancel.load(Ordering::Relaxed)).then_some(())
    }

    /// Prepares the next op. `None` if cancelled.
    pub fn prepare_step(&mut self, step: &'a Step) -> Option<&Controls> {
        self.check_cancelled()?;
        self.shows_layers = step.is_layer;
        let controls = step.op.prepare_clip(self);
        self.shows_layers = true;
        self.add_step(step, controls);
        self.prepared.last().map(|prepared| &prepared.controls)
    }

    /// Takes the next op with controls that were decided elsewhere.
    pub fn add_step(&mut self, step: &'a Step, controls: Controls) {
        self.prepared.push(PreparedStep { step, controls });
    }

    /// Of the ops so far.
    pub fn control_tracks(&self) -> impl ExactSizeIterator<Item = &Controls> {
        self.prepared.iter().map(|prepared| &prepared.controls)
    }

    /// Forgets all but the first ops.
    pub fn rewind(&mut self, count: usize) {
        self.prepared.truncate(count);
    }

    /// By frame, how far a ground that was given has raised the body; empty if none was.
    pub fn ground_rises(&self) -> &[f32] {
        self.control_tracks().map(|controls| &controls.ground_rises[..]).find(|rises| !rises.is_empty()).unwrap_or(&[])
    }

    /// The ground that the source has under the limb which drives a chain, in the target's world.
    pub fn source_footings(&self, chain: ChainId) -> Vec<Footing> {
        let footings = self.contact_track(chain).into_iter().flat_map(|track| &track.footings);
        footings.map(|&footing| self.pair.scaled_footing(footing)).collect()
    }

    /// Of the source's limb that drives a chain.
    pub fn contact_track(&self, chain: ChainId) -> Option<&'a ContactTrack> {
        self.analysis.contact_tracks.iter().find(|track| Some(track.chain) == self.pair.source_chains[chain])
    }

    /// The target's poses as the ops so far leave them.
    pub fn record(&self) -> RecordedPoses {
        let mut blocks = Vec::with_capacity(self.analysis.motion.blocks.len());
        self.for_each_block(|_, view| {
            blocks.push((view.state.pose.rotation.clone(), view.state.pose.position.clone()))
        });
        RecordedPoses(blocks.into())
    }

    pub fn into_control_tracks(self) -> Vec<Controls> {
        self.prepared.into_iter().map(|prepared| prepared.controls).collect()
    }

    /// Runs the ops so far on each block that is `wanted`, for as long as `visit` gives something. Each op's time is added to its cost.
    fn replay(
        &self,
        mut costs: Option<&mut [Duration]>,
        wanted: &dyn Fn(usize) -> bool,
        visit: &mut dyn FnMut(usize, &mut FrameState<LANES>) -> Option<()>,
    ) -> Option<()> {
        let (mut state, mut scratch, mut lanes) = (self.start.clone(), self.start.clone(), Vec::new());
        for (block, source) in self.analysis.motion.blocks.iter().enumerate().filter(|(block, _)| wanted(*block)) {
            state.restore(&self.start);
            for (index, PreparedStep { step, controls }) in self.prepared.iter().enumerate() {
                if step.is_layer && !self.shows_layers {
                    continue;
                }
                let timed = costs.as_mut().map(|costs| (&mut costs[index], Instant::now()));
                controls.read_block(block, &mut lanes);
                step.run(self.pair, (block * LANES, source), &lanes, &mut state, &mut scratch);
                timed.into_iter().for_each(|(cost, began)| *cost += began.elapsed());
            }
            visit(block, &mut state)?;
        }
        Some(())
    }

    /// Visits each block of the result, ready to be written. `None` if cancelled.
    pub fn finish(
        &self,
        costs: Option<&mut [Duration]>,
        mut visit: impl FnMut(usize, &TargetPose<LANES>),
    ) -> Option<()> {
        let tree = &self.pair.target.rig.tree;
        self.replay(costs, &|_| true, &mut |block, state| {
            if tree.reparents {
                state.pose.update_fk(tree);
            }
            visit(block, &state.pose);
            self.check_cancelled()
        })
    }

    /// Visits each block that is `wanted` as the ops so far leave it, to be changed at will, until it is cancelled.
    pub fn for_each_state(
        &self,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, &SourcePose<LANES>, &mut FrameState<LANES>),
    ) {
        self.replay(None, &wanted, &mut |block, state| {
            state.pose.update_fk(&self.pair.target.rig.tree);
            visit(block, &self.analysis.motion.blocks[block], state);
            self.check_cancelled()
        });
    }

    /// Visits each block as the ops so far leave it.
    pub fn for_each_block(&self, mut visit: impl FnMut(usize, BlockView<LANES>)) {
        self.replay(None, &|_| true, &mut |block, state| {
            state.pose.update_fk(&self.pair.target.rig.tree);
            visit(block, BlockView { pair: self.pair, source: &self.analysis.motion.blocks[block], state });
            Some(())
        });
    }

    /// Each lane of a block that holds a frame, with that frame.
    pub fn frames_of_block(&self, block: usize) -> impl Iterator<Item = (usize, FrameId)> + use<> {
        (block * LANES..self.frames()).take(LANES).map(FrameId::new).enumerate()
    }

    /// Visits each frame, in order.
    pub fn for_each_frame(&self, mut visit: impl FnMut(FrameId, FrameView<LANES>)) {
        self.for_each_block(|block, view| {
            self.frames_of_block(block).for_each(|(lane, frame)| visit(frame, view.frame(lane)))
        });
    }

    pub fn map_frames<T>(&self, mut measure: impl FnMut(FrameId, FrameView<LANES>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.frames());
        self.for_each_frame(|frame, view| values.push(measure(frame, view)));
        values
    }
}
