//! The whole-body solve on live input: a window of one frame, with the last result as its prior.

use glam::Vec3;
use rigcast_ik::Prior;

use super::SolveOp;
use super::body::{BodySolve, COLD_ITERATIONS, Scope, WARM_ITERATIONS, Workspace};
use crate::frame::{FrameState, FrameView};

/// A correction that is no longer needed dies away with this fraction of the ease as its time constant.
const RELEASE: f32 = 0.3;
/// What is left of it under this length is dropped, so that later frames cost nothing.
const NEGLIGIBLE: f32 = 5e-4;

pub struct LiveState {
    workspace: Workspace,
    /// The frame with its limbs on their goals.
    reached: FrameState<1>,
    correction: Vec<Vec3>,
    last: Vec<Vec3>,
}

impl LiveState {
    pub fn new(body: &BodySolve) -> Self {
        let workspace = body.workspace();
        let correction = vec![Vec3::ZERO; workspace.solver.correction_len()];
        Self { workspace, reached: FrameState::new(&body.pair, body.rules.len()), last: correction.clone(), correction }
    }

    pub fn prepare(
        &mut self,
        op: &SolveOp,
        body: &BodySolve,
        view: FrameView<1>,
        delta_time: Option<f32>,
        controls: &mut [f32],
    ) {
        let Self { workspace: Workspace { frame, solver }, reached, correction, last } = self;
        reached.copy_from(view.state);
        op.reach_goals(view.pair, reached);
        body.state(FrameView { state: reached, ..view }, (&[], 0.into()), Scope::Everything, frame);
        match delta_time.filter(|_| correction.iter().any(|vector| vector.length() > NEGLIGIBLE)) {
            Some(seconds) => {
                last.copy_from_slice(correction);
                let prior = Prior { correction: last, weight: RELEASE * body.ease() / seconds.max(1e-3) };
                solver.solve(&mut frame.problem, Some(prior), correction, WARM_ITERATIONS)
            }
            None => solver.solve_afresh(
                &mut frame.problem,
                correction,
                if delta_time.is_some() { WARM_ITERATIONS } else { COLD_ITERATIONS },
            ),
        };
        body.write_controls(solver, correction, controls);
    }
}
