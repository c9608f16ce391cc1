//! Runs a plan on one frame at a time, with all its working memory made beforehand.

use std::any::Any;

use rigcast_math::simd::SimdFloat;
use rigcast_rig::{FrameId, SourcePose, TargetPose};

use crate::frame::{Frame, FrameState, FrameView};
use crate::op::Controls;
use crate::ops::ground::LiveGround;
use crate::stack::Plan;

struct OpState {
    live_state: Box<dyn Any + Send>,
    /// Whether the op saw the last frame, so that its memory is of any use.
    current: bool,
}

pub struct LiveSolver {
    /// The caller fills this before each run.
    pub source: SourcePose<1>,
    pub ground: LiveGround,
    /// The step before which the body is put on that ground.
    ground_step: usize,
    start: FrameState<1>,
    state: FrameState<1>,
    scratch: FrameState<1>,
    ops: Vec<OpState>,
    controls: Vec<f32>,
    lanes: Vec<SimdFloat<1>>,
}

impl LiveSolver {
    pub fn new(plan: &Plan) -> Self {
        let (start, channels) = (
            FrameState::new(&plan.pair, plan.rules),
            plan.steps.iter().map(|step| step.op.control_channels()).max().unwrap_or(0),
        );
        Self {
            source: SourcePose::new(&plan.pair.source.rig.tree, true),
            ground: LiveGround::new(&plan.pair),
            ground_step: plan.after_solve(),
            state: start.clone(),
            scratch: start.clone(),
            start,
            ops: plan
                .steps
                .iter()
                .map(|step| OpState { live_state: step.op.new_live_state(), current: false })
                .collect(),
            controls: vec![0.0; channels],
            lanes: vec![SimdFloat::ZERO; channels],
        }
    }

    pub fn reset(&mut self) {
        self.ops.iter_mut().for_each(|op| op.current = false);
        self.ground.reset();
    }

    /// `prepared` gives each op's control tracks and a frame of them, in place of the ops' live state.
    /// The pose is ready to be written, but its FK may be stale.
    pub fn run(
        &mut self,
        plan: &Plan,
        seconds: f32,
        lod: u32,
        prepared: Option<(&[Controls], FrameId)>,
    ) -> &mut TargetPose<1> {
        let tree = &plan.pair.target.rig.tree;
        self.state.restore(&self.start);
        for (index, (step, op)) in plan.steps.iter().zip(&mut self.ops).enumerate() {
            if index == self.ground_step {
                self.ground
                    .apply(&mut Frame { pair: &plan.pair, source: &self.source, state: &mut self.state }, seconds);
            }
            let was_current = std::mem::replace(&mut op.current, lod <= step.max_lod && prepared.is_none());
            if lod > step.max_lod {
                continue;
            }
            let controls = &mut self.controls[..step.op.control_channels()];
            if let Some((tracks, frame)) = prepared {
                controls.copy_from_slice(tracks[index].frame(frame));
            } else if !controls.is_empty() {
                controls.fill(0.0);
                self.state.pose.update_fk(tree);
                let view = FrameView { pair: &plan.pair, source: &self.source, state: &self.state, lane: 0 };
                step.op.prepare_live(view, was_current.then_some(seconds), op.live_state.as_mut(), controls);
            }
            self.lanes.iter_mut().zip(&*controls).for_each(|(lane, &value)| *lane = value.into());
            step.run(&plan.pair, (0, &self.source), &self.lanes[..controls.len()], &mut self.state, &mut self.scratch);
        }
        if self.ground_step == plan.steps.len() {
            self.ground.apply(&mut Frame { pair: &plan.pair, source: &self.source, state: &mut self.state }, seconds);
        }
        if tree.reparents {
            self.state.pose.update_fk(tree);
        }
        &mut self.state.pose
    }
}
