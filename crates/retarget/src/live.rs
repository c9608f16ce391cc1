//! Runs a plan on one frame at a time, with all its working memory made beforehand.

use std::any::Any;

use crate::bake::Controls;
use crate::frame::{Moment, State};
use crate::lanes::Real;
use crate::pose::{Pose, SourcePose};
use crate::stack::Plan;

struct Remembered {
    memory: Box<dyn Any + Send>,
    /// Whether the op saw the last frame, so that its memory is of any use.
    current: bool,
}

pub struct Live {
    /// The caller fills this before each run.
    pub source: SourcePose<1>,
    start: State<1>,
    state: State<1>,
    spare: State<1>,
    ops: Vec<Remembered>,
    controls: Vec<f32>,
    lanes: Vec<Real<1>>,
}

impl Live {
    pub fn new(plan: &Plan) -> Self {
        let (start, width) = (State::new(&plan.pair), plan.steps.iter().map(|step| step.op.width()).max().unwrap_or(0));
        Self {
            source: SourcePose::new(&plan.pair.source.rig.tree, true),
            state: start.clone(),
            spare: start.clone(),
            start,
            ops: plan.steps.iter().map(|step| Remembered { memory: step.op.new_memory(), current: false }).collect(),
            controls: vec![0.0; width],
            lanes: vec![Real::ZERO; width],
        }
    }

    pub fn forget(&mut self) {
        self.ops.iter_mut().for_each(|op| op.current = false);
    }

    /// `prepared` gives each op's control tracks and a frame of them, in place of the ops' own memory.
    /// The pose is ready to be written, but may not be settled.
    pub fn run(&mut self, plan: &Plan, seconds: f32, lod: u32, prepared: Option<(&[Controls], usize)>) -> &mut Pose<1> {
        let tree = &plan.pair.target.rig.tree;
        self.state.restore(&self.start);
        for (index, (step, op)) in plan.steps.iter().zip(&mut self.ops).enumerate() {
            let was_current = std::mem::replace(&mut op.current, lod <= step.max_lod && prepared.is_none());
            if lod > step.max_lod {
                continue;
            }
            let controls = &mut self.controls[..step.op.width()];
            if let Some((tracks, frame)) = prepared {
                controls.copy_from_slice(tracks[index].frame(frame));
            } else if !controls.is_empty() {
                controls.fill(0.0);
                self.state.pose.settle(tree);
                let now = Moment { pair: &plan.pair, source: &self.source, state: &self.state, lane: 0 };
                step.op.follow_live(now, was_current.then_some(seconds), op.memory.as_mut(), controls);
            }
            self.lanes.iter_mut().zip(&*controls).for_each(|(lane, &value)| *lane = value.into());
            step.run(&plan.pair, &self.source, &self.lanes[..controls.len()], &mut self.state, &mut self.spare);
        }
        if tree.reparents {
            self.state.pose.settle(tree);
        }
        &mut self.state.pose
    }
}
