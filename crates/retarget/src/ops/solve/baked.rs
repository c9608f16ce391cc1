//! The whole-body solve over a clip.
//!
//! Frames are solved at knots, about 30 a second, each from its neighbour so that an arm keeps to one side of the body.
//! The corrections are then smoothed and solved again, so that a limb makes way early. The first and last frames are
//! solved by themselves and never changed: clips that meet in the source then meet on the target.

use glam::Vec3;
use rigcast_ik::{CorrectionTrack, Prior};
use rigcast_math::simd::LANES;
use rigcast_rig::FrameId;

use super::body::{BodySolve, COLD_ITERATIONS, WARM_ITERATIONS, Workspace, inertia, pose_change};
use super::{SolveOp, between_keys};
use crate::frame::BlockView;
use crate::op::{ClipContext, Controls, Op};
use crate::whole_body::{Miss, MissLog};

const KNOTS_PER_SECOND: f32 = 30.0;
/// A knot that misses by this many body heights is also solved afresh.
const CAUGHT: f32 = 0.02;
/// That is tried again only once the pose has changed by this many.
const RESTART_CHANGE: f32 = 0.15;
/// Its result is taken if it costs less than this fraction of the other's.
const RESTART_GAIN: f32 = 0.7;
/// Each round smooths over this fraction of the ease, and then solves one knot in so many.
const ROUNDS: [(f32, usize); 2] = [(0.8, 2), (0.35, 1)];
/// How much more a knot keeps to the smoothed correction than to none.
const SMOOTHNESS: f32 = 6.0;
/// Radians a second, each second, that a correction's speed may change by.
const MAX_ACCELERATION: f32 = 50.0;
/// The floor pushes back on a path that was rounded off, which makes new and smaller jolts.
const JOLT_ROUNDS: usize = 3;

/// What the passes so far have learned of a knot.
#[derive(Clone, Copy)]
struct KnotNote {
    inertia: f32,
    /// In body heights, a bound on its worst error.
    error: f32,
}

struct ClipSolve<'a> {
    op: &'a SolveOp,
    body: &'a BodySolve,
    context: &'a ClipContext<'a>,
    /// Rising, from the first frame to the last.
    knots: Vec<FrameId>,
    notes: Vec<KnotNote>,
    workspace: Workspace,
}

impl ClipSolve<'_> {
    /// States each knot that is `wanted`, in order, and visits it.
    fn for_each_knot(&mut self, wanted: &[bool], mut visit: impl FnMut(usize, &mut Workspace)) {
        let Self { op, body, context, knots, workspace, .. } = self;
        let knots = &knots[..];
        let in_block = |block: usize| {
            let first = knots.partition_point(|knot| knot.block() < block);
            (first..knots.len()).take_while(move |&knot| knots[knot].block() == block).filter(|&knot| wanted[knot])
        };
        context.for_each_state(
            |block| in_block(block).next().is_some(),
            |block, source, state| {
                op.reach_goals(context.pair, state);
                let view = BlockView::<LANES> { pair: context.pair, source, state };
                for knot in in_block(block) {
                    body.state(view.frame(knots[knot].lane()), &mut workspace.frame);
                    visit(knot, workspace);
                }
            },
        );
    }

    fn first_pass(&mut self, track: &mut CorrectionTrack) {
        let (last, height) = (self.knots.len() - 1, self.context.pair.target.segmented().height);
        let (mut pivots, mut notes, mut since_restart) = (Vec::new(), Vec::new(), 0.0);
        let (mut before, mut followed) = (track.at(0).to_vec(), Vec::new());
        self.for_each_knot(&vec![true; last + 1], |knot, Workspace { frame, solver }| {
            let (problem, correction) = (&mut frame.problem, track.at_mut(knot));
            let change = pose_change(&problem.body, &mut pivots) / height;
            since_restart += change;
            notes.push(KnotNote { inertia: inertia(change), error: f32::MAX });
            if knot == last || before.iter().all(|vector| *vector == Vec3::ZERO) {
                solver.solve_afresh(problem, correction, COLD_ITERATIONS);
                since_restart = 0.0;
            } else if solver.is_violated(problem) {
                followed.clone_from(&before);
                let outcome = solver.solve(
                    problem,
                    Some(Prior { correction: &before, weight: notes[knot].inertia }),
                    &mut followed,
                    WARM_ITERATIONS,
                );
                // A limb that has got caught on the wrong side of something is better off starting again.
                let mut restarts = outcome.worst_error > CAUGHT && since_restart > RESTART_CHANGE;
                if restarts {
                    since_restart = 0.0;
                    restarts =
                        solver.solve_afresh(problem, correction, COLD_ITERATIONS).cost < RESTART_GAIN * outcome.cost;
                }
                if !restarts {
                    correction.copy_from_slice(&followed);
                }
            }
            before.copy_from_slice(correction);
        });
        self.notes = notes;
    }

    /// A limb that jumps from one side of something to the other goes through it instead, unless that is the floor.
    fn round_off_jolts(&mut self, track: &mut CorrectionTrack, max_jolt: f32, is_first: bool) {
        let exact = track.clone();
        if is_first {
            track.remove_flutter();
        }
        track.limit_jolts(max_jolt);
        let is_changed = |knot: usize| {
            track.at(knot).iter().zip(exact.at(knot)).any(|(new, old)| new.distance(*old) > 0.1 * max_jolt)
        };
        let (changed, mut rounded): (Vec<bool>, _) = ((0..track.knots()).map(is_changed).collect(), Vec::new());
        if !changed.contains(&true) {
            return;
        }
        self.notes
            .iter_mut()
            .zip(&changed)
            .filter(|(_, changed)| **changed)
            .for_each(|(note, _)| note.error = f32::MAX);
        self.for_each_knot(&changed, |knot, Workspace { frame, solver }| {
            track.at(knot).clone_into(&mut rounded);
            let prior = Prior { correction: &rounded, weight: 4.0 * SMOOTHNESS };
            solver.solve_essentials(&mut frame.problem, prior, track.at_mut(knot), 2 * WARM_ITERATIONS);
        });
    }

    /// Solves one knot in every `stride`. The others keep the smoothed correction.
    fn smoothing_pass(&mut self, track: &mut CorrectionTrack, radius: usize, stride: usize) {
        track.smooth(radius);
        let last = self.knots.len() - 1;
        let wanted: Vec<bool> = (0..=last)
            .map(|knot| knot > 0 && knot < last && knot.is_multiple_of(stride) && !track.is_zero_at(knot))
            .collect();
        let (mut smoothed, mut notes) = (Vec::new(), std::mem::take(&mut self.notes));
        self.for_each_knot(&wanted, |knot, Workspace { frame, solver }| {
            track.at(knot).clone_into(&mut smoothed);
            let prior = Prior { correction: &smoothed, weight: SMOOTHNESS + notes[knot].inertia };
            notes[knot].error =
                solver.solve(&mut frame.problem, Some(prior), track.at_mut(knot), WARM_ITERATIONS).worst_error;
        });
        self.notes = notes;
    }

    fn misses(&mut self, track: &CorrectionTrack) -> Vec<Miss> {
        let (target, knots) = (&self.context.pair.target, self.knots.clone());
        let mut log = MissLog::new(target, &self.body.rules);
        let may_miss = |(knot, note): (usize, &KnotNote)| {
            !track.is_zero_at(knot) && note.error * target.segmented().height > log.tolerance()
        };
        let wanted: Vec<bool> = self.notes.iter().enumerate().map(may_miss).collect();
        self.for_each_knot(&wanted, |knot, Workspace { frame, solver }| {
            for miss in solver.misses(&mut frame.problem, track.at(knot), log.tolerance()) {
                log.add(knots[knot].index(), &miss);
            }
        });
        log.finish()
    }

    fn write_controls(&self, track: &CorrectionTrack, controls: &mut Controls) {
        let mut blended = Vec::new();
        for (knot, &first) in self.knots.iter().enumerate() {
            let next = (knot + 1).min(self.knots.len() - 1);
            let (from, to, frames) = (track.at(knot), track.at(next), (self.knots[next] - first).index().max(1));
            for step in 0..frames {
                blended.clear();
                blended.extend(from.iter().zip(to).map(|(from, to)| from.lerp(*to, step as f32 / frames as f32)));
                self.body.write_controls(&self.workspace.solver, &blended, controls.frame_mut(first + step));
            }
        }
    }
}

pub fn prepare(op: &SolveOp, body: &BodySolve, context: &ClipContext) -> Controls {
    let (last, fps) = (context.frames() - 1, context.analysis.fps());
    let steps = last.div_ceil((fps / KNOTS_PER_SECOND).round().max(1.0) as usize);
    let knots: Vec<FrameId> = (0..=steps).map(|knot| FrameId::new((knot * last + steps / 2) / steps.max(1))).collect();
    let knots_per_second = fps * steps as f32 / last.max(1) as f32;
    let mut solve = ClipSolve { op, body, context, knots, notes: Vec::new(), workspace: body.workspace() };
    let mut track = CorrectionTrack::new(steps + 1, solve.workspace.solver.correction_len(), context.analysis.loops());
    let mut controls = context.empty_controls(op.control_channels());

    solve.first_pass(&mut track);
    let was_cancelled = solve.notes.len() < track.knots();
    if !track.is_zero() && !was_cancelled {
        for (fraction, stride) in ROUNDS {
            let radius = (fraction * body.ease() * knots_per_second).round() as usize;
            if radius > 0 {
                solve.smoothing_pass(&mut track, radius, if radius > 2 * stride { stride } else { 1 });
            }
        }
        for round in 0..if body.ease() > 0.0 { JOLT_ROUNDS } else { 0 } {
            solve.round_off_jolts(&mut track, MAX_ACCELERATION / (knots_per_second * knots_per_second), round == 0);
        }
        controls.misses = solve.misses(&track);
        solve.write_controls(&track, &mut controls);
    }
    between_keys::lift_keys(op, body, context, &mut solve.workspace.frame, &mut controls);
    controls
}
