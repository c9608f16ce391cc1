//! The whole-body solve over a clip.
//!
//! Corrections are kept at knots, about 30 a second. Every third is solved from the one before, so that an arm keeps to
//! one side of the body. They are then smoothed and solved again, more densely where the pose changes fast, so that a limb
//! makes way early. The first and last frames are solved by themselves and never changed: clips that meet in the source
//! then meet on the target.

use glam::Vec3;
use rigcast_ik::{CorrectionTrack, Prior};
use rigcast_math::simd::LANES;
use rigcast_rig::FrameId;

use super::body::{BodySolve, COLD_ITERATIONS, Scope, WARM_ITERATIONS, Workspace, inertia, pose_change};
use super::{SolveOp, between_keys};
use crate::frame::BlockView;
use crate::op::{ClipContext, Controls, Op};
use crate::whole_body::{Miss, MissLog};

const KNOTS_PER_SECOND: f32 = 30.0;
/// Iterations in which a correction catches up with a pose that is a whole stride later.
const FOLLOW_ITERATIONS: usize = 5;
/// A knot that misses by this many body heights is also solved afresh.
const CAUGHT: f32 = 0.02;
/// That is tried again only once the pose has changed by this many.
const RESTART_CHANGE: f32 = 0.15;
/// Its result is taken if it costs less than this fraction of the other's.
const RESTART_GAIN: f32 = 0.7;
/// The most knots from one that a pass solves to the next.
const MAX_STRIDE: usize = 3;
/// Each round smooths over this fraction of the ease, and then solves a knot whenever the pose has changed by so many
/// body heights.
const ROUNDS: [(f32, f32); 2] = [(0.8, f32::MAX), (0.35, 0.02)];
/// Between two knots that need nothing, a pose that changes by fewer body heights than this needs nothing either.
const CLEAR_CHANGE: f32 = 0.06;
/// How much more a knot keeps to the smoothed correction than to none.
const SMOOTHNESS: f32 = 6.0;
/// Radians a second, each second, that a correction's speed may change by.
const MAX_ACCELERATION: f32 = 50.0;
/// The floor pushes back on a path that was rounded off, which makes new and smaller jolts.
const JOLT_ROUNDS: usize = 3;
/// In body heights, about the farthest that skin is from a joint that moves it.
const MAX_LEVER: f32 = 0.5;

/// What the passes so far have learned of a knot.
#[derive(Clone, Copy)]
struct KnotNote {
    /// In body heights, how far the pose has moved since the knot before.
    change: f32,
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
    /// The most knots from one that is solved to the next.
    stride: usize,
    workspace: Workspace,
}

impl ClipSolve<'_> {
    /// States each knot that is `wanted`, in order, and visits it.
    fn for_each_knot(&mut self, wanted: &[bool], scope: Scope, mut visit: impl FnMut(usize, &mut Workspace)) {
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
                    body.state(view.frame(knots[knot].lane()), scope, &mut workspace.frame);
                    visit(knot, workspace);
                }
            },
        );
    }

    fn first_pass(&mut self, track: &mut CorrectionTrack) {
        let (last, height) = (self.knots.len() - 1, self.context.pair.target.segmented().height);
        let (mut pivots, mut notes, mut since_restart) = (Vec::new(), Vec::new(), 0.0);
        let (empty, mut before, mut followed) = (track.clone(), track.at(0).to_vec(), Vec::new());
        let wanted: Vec<bool> = (0..=last).map(|knot| knot.is_multiple_of(self.stride) || knot == last).collect();
        self.for_each_knot(&wanted, Scope::Everything, |knot, Workspace { frame, solver }| {
            let (problem, correction) = (&mut frame.problem, track.at_mut(knot));
            let change = pose_change(&problem.body, &mut pivots) / height;
            since_restart += change;
            notes.resize(knot + 1, KnotNote { change: change / (knot + 1 - notes.len()) as f32, error: f32::MAX });
            if knot == last || before.iter().all(|vector| *vector == Vec3::ZERO) {
                solver.solve_afresh(problem, correction, COLD_ITERATIONS);
                since_restart = 0.0;
            } else if solver.is_violated(problem) {
                followed.clone_from(&before);
                let prior = Prior { correction: &before, weight: inertia(change) };
                let outcome = solver.solve(problem, Some(prior), &mut followed, FOLLOW_ITERATIONS);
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
        track.fill_between(&wanted, &empty);
        self.notes = notes;

        // A fast limb can go in and out of something between two knots that need nothing.
        let is_unseen = |(knot, note): (usize, &KnotNote)| {
            !wanted[knot] && track.is_zero_at(knot) && note.change * self.stride as f32 > CLEAR_CHANGE
        };
        let unseen: Vec<bool> = self.notes.iter().enumerate().map(is_unseen).collect();
        if unseen.len() == track.knots() {
            self.for_each_knot(&unseen, Scope::Everything, |knot, Workspace { frame, solver }| {
                solver.solve_afresh(&mut frame.problem, track.at_mut(knot), WARM_ITERATIONS);
            });
        }
    }

    /// A limb that jumps from one side of something to the other goes through it instead, unless that is the floor.
    fn round_off_jolts(&mut self, track: &mut CorrectionTrack, max_jolt: f32, is_first: bool) {
        let exact = track.clone();
        if is_first {
            track.remove_flutter();
        }
        track.limit_jolts(max_jolt);
        let moved = |knot: usize| {
            track.at(knot).iter().zip(exact.at(knot)).map(|(new, old)| new.distance(*old)).fold(0.0, f32::max)
        };
        let changed: Vec<bool> = (0..track.knots()).map(|knot| moved(knot) > 0.1 * max_jolt).collect();
        let mut rounded = Vec::new();
        if !changed.contains(&true) {
            return;
        }
        for (knot, note) in self.notes.iter_mut().enumerate() {
            note.error += MAX_LEVER * moved(knot);
        }
        self.for_each_knot(&changed, Scope::Essentials, |knot, Workspace { frame, solver }| {
            track.at(knot).clone_into(&mut rounded);
            let prior = Prior { correction: &rounded, weight: 4.0 * SMOOTHNESS };
            solver.solve_essentials(&mut frame.problem, prior, track.at_mut(knot), 2 * WARM_ITERATIONS);
        });
    }

    /// Solves a knot whenever the pose has changed by `spacing` body heights.
    fn smoothing_pass(&mut self, track: &mut CorrectionTrack, radius: usize, spacing: f32) {
        track.smooth(radius);
        let (smoothed, last, mut notes) = (track.clone(), self.knots.len() - 1, std::mem::take(&mut self.notes));
        let (mut change, mut gap) = (0.0, 0);
        let is_due = |(knot, note): (usize, &KnotNote)| {
            (change, gap) = (change + note.change, gap + 1);
            let is_due = change >= spacing || gap >= self.stride;
            if is_due {
                (change, gap) = (0.0, 0);
            }
            is_due || knot == last || track.is_zero_at(knot)
        };
        let due: Vec<bool> = notes.iter().enumerate().map(is_due).collect();
        let wanted: Vec<bool> =
            (0..=last).map(|knot| due[knot] && knot > 0 && knot < last && !track.is_zero_at(knot)).collect();
        notes[1..last.max(1)].iter_mut().for_each(|note| note.error = 0.0);
        self.for_each_knot(&wanted, Scope::Everything, |knot, Workspace { frame, solver }| {
            let prior = Prior { correction: smoothed.at(knot), weight: SMOOTHNESS + inertia(notes[knot].change) };
            notes[knot].error =
                solver.solve(&mut frame.problem, Some(prior), track.at_mut(knot), WARM_ITERATIONS).worst_error;
        });
        track.fill_between(&due, &smoothed);
        self.notes = notes;
    }

    fn misses(&mut self, track: &CorrectionTrack) -> Vec<Miss> {
        let (target, knots) = (&self.context.pair.target, self.knots.clone());
        let mut log = MissLog::new(target, &self.body.rules);
        // Only the worst of each miss is told, so a run of knots is looked at where its error is greatest.
        let mut wanted = vec![false; knots.len()];
        for first in (0..knots.len()).step_by(self.stride) {
            let run = first..(first + self.stride).min(knots.len());
            let worst = run.max_by(|&a, &b| self.notes[a].error.total_cmp(&self.notes[b].error)).unwrap_or(first);
            wanted[worst] =
                !track.is_zero_at(worst) && self.notes[worst].error * target.segmented().height > log.tolerance();
        }
        self.for_each_knot(&wanted, Scope::Everything, |knot, Workspace { frame, solver }| {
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
    let rounds =
        ROUNDS.map(|(fraction, spacing)| ((fraction * body.ease() * knots_per_second).round() as usize, spacing));
    // What is not smoothed out is solved at every knot.
    let stride = rounds[1].0.clamp(1, MAX_STRIDE);
    let mut solve = ClipSolve { op, body, context, knots, notes: Vec::new(), stride, workspace: body.workspace() };
    let mut track = CorrectionTrack::new(steps + 1, solve.workspace.solver.correction_len(), context.analysis.loops());
    let mut controls = context.empty_controls(op.control_channels());

    solve.first_pass(&mut track);
    let was_cancelled = solve.notes.len() < track.knots();
    if !track.is_zero() && !was_cancelled {
        for (radius, spacing) in rounds {
            if radius > 0 {
                solve.smoothing_pass(&mut track, radius, spacing);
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
