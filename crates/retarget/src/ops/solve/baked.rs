//! The whole-body solve over a clip.
//!
//! Corrections are kept at knots, about 30 a second, and solved at fewer where the pose changes slowly. Each is first
//! solved from the one before, so that an arm keeps to one side of the body. They are then smoothed and solved again, so
//! that a limb makes way early. The first and last frames are solved by themselves and never changed: clips that meet in
//! the source then meet on the target.

use std::time::Instant;

use glam::Vec3;
use indexmap::IndexMap;
use rigcast_ik::{Constraint, CorrectionTrack, Prior, Term};
use rigcast_math::geometry::horizontal;
use rigcast_math::signal::true_runs;
use rigcast_math::simd::LANES;
use rigcast_rig::FrameId;

use super::body::{BodySolve, COLD_ITERATIONS, Scope, WARM_ITERATIONS, Workspace, inertia};
use super::{SolveOp, between_keys};
use crate::debug::{LimbHold, holds_from};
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
/// The same for the first pass.
const FIRST_SPACING: f32 = 0.06;
/// In the last round, a knot that the others have moved by this many radians is solved too.
const SHARP_CHANGE: f32 = 0.015;
/// In body heights, the gap between two hands that is worth closing.
const OPEN_CLAP: f32 = 0.003;
/// How much more a knot keeps to the smoothed correction than to none.
const SMOOTHNESS: f32 = 6.0;
/// Radians a second, each second, that a correction's speed may change by.
const MAX_ACCELERATION: f32 = 50.0;
/// The floor pushes back on a path that was rounded off, which makes new and smaller jolts.
const JOLT_ROUNDS: usize = 3;
/// In body heights, about the farthest that skin is from a joint that moves it.
const MAX_LEVER: f32 = 0.5;

struct ClipSolve<'a> {
    op: &'a SolveOp,
    body: &'a BodySolve,
    context: &'a ClipContext<'a>,
    /// Rising, from the first frame to the last.
    knots: Vec<FrameId>,
    /// By knot, in body heights: how far the source has moved since the knot before, and about its worst error.
    changes: Vec<f32>,
    errors: Vec<f32>,
    /// By knot, whether the hands are to meet there.
    hands_meet: Vec<bool>,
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
                    body.state(
                        view.frame(knots[knot].lane()),
                        (&context.partners, knots[knot]),
                        scope,
                        &mut workspace.frame,
                    );
                    visit(knot, workspace);
                }
            },
        );
    }

    /// A knot whenever the pose has changed by `spacing` body heights, and both ends.
    fn spaced(&self, spacing: f32) -> Vec<bool> {
        let (mut change, mut gap, last) = (0.0, self.stride, self.knots.len() - 1);
        let is_due = |knot: usize| {
            (change, gap) = (change + self.changes[knot], gap + 1);
            let is_due = change >= spacing || gap >= self.stride || knot == last;
            if is_due {
                (change, gap) = (0.0, 0);
            }
            is_due
        };
        (0..=last).map(is_due).collect()
    }

    fn first_pass(&mut self, track: &mut CorrectionTrack) {
        let (last, wanted, changes) = (self.knots.len() - 1, self.spaced(FIRST_SPACING), self.changes.clone());
        let (empty, mut before, mut followed) = (track.clone(), track.at(0).to_vec(), Vec::new());
        let (mut next, mut since_restart) = (0, 0.0);
        self.for_each_knot(&wanted, Scope::Everything, |knot, Workspace { frame, solver }| {
            let (problem, correction) = (&mut frame.problem, track.at_mut(knot));
            let change: f32 = changes[std::mem::replace(&mut next, knot + 1)..=knot].iter().sum();
            since_restart += change;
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
    }

    /// A limb that jumps from one side of something to the other goes through it instead, unless that is the floor.
    fn round_off_jolts(&mut self, track: &mut CorrectionTrack, max_jolt: f32, is_first: bool) {
        let exact = track.clone();
        if is_first {
            track.remove_flutter();
        }
        track.limit_jolts(max_jolt);
        let moved = |knot: usize| track.distance_at(knot, &exact);
        // A knot that was only filled in has not met the ground yet.
        let is_unchecked = |knot: usize| is_first && self.errors[knot] == 0.0 && !track.is_zero_at(knot);
        let changed: Vec<bool> =
            (0..track.knots()).map(|knot| moved(knot) > 0.1 * max_jolt || is_unchecked(knot)).collect();
        let mut rounded = Vec::new();
        if !changed.contains(&true) {
            return;
        }
        for (knot, error) in self.errors.iter_mut().enumerate() {
            *error += MAX_LEVER * moved(knot);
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
        let (smoothed, last, changes) = (track.clone(), self.knots.len() - 1, self.changes.clone());
        let due: Vec<bool> = self
            .spaced(spacing)
            .into_iter()
            .enumerate()
            .map(|(knot, is_due)| is_due || track.is_zero_at(knot))
            .collect();
        let wanted: Vec<bool> =
            (0..=last).map(|knot| due[knot] && knot > 0 && knot < last && !track.is_zero_at(knot)).collect();
        let mut errors = std::mem::take(&mut self.errors);
        errors[1..last.max(1)].fill(0.0);
        let mut hands_meet = vec![false; last + 1];
        let meets = |constraint: &Constraint| {
            matches!(constraint.term, Term::Meet { .. } | Term::MeetPartner { .. }) && constraint.weight > 0.9
        };
        let mut solve = |wanted: &[bool], track: &mut CorrectionTrack| {
            self.for_each_knot(wanted, Scope::Everything, |knot, Workspace { frame, solver }| {
                let prior = Prior { correction: smoothed.at(knot), weight: SMOOTHNESS + inertia(changes[knot]) };
                errors[knot] =
                    solver.solve(&mut frame.problem, Some(prior), track.at_mut(knot), WARM_ITERATIONS).worst_error;
                // This holds until the next knot that is solved.
                hands_meet[knot..(knot + MAX_STRIDE).min(last)].fill(frame.problem.constraints.iter().any(meets));
            });
        };
        solve(&wanted, track);
        track.fill_between(&due, &smoothed);
        if spacing < f32::MAX {
            // Where a contact has pulled far from the smooth path, as a clap does, its peak may lie between two knots.
            let is_pulled = |knot: usize| !due[knot] && knot > 0 && track.distance_at(knot, &smoothed) > SHARP_CHANGE;
            solve(&(0..=last).map(is_pulled).collect::<Vec<_>>(), track);
        }
        (self.errors, self.hands_meet) = (errors, hands_meet);
    }

    /// Smoothing holds back a contact that lasts only a moment. Each is solved without it, and eased in and out.
    fn close_claps(&mut self, track: &mut CorrectionTrack, radius: usize) {
        let mut peaks = vec![false; track.knots()];

        for run in true_runs(&self.hands_meet).into_iter().filter(|run| run.len() <= 2 * radius) {
            let worst = run.max_by(|&a, &b| self.errors[a].total_cmp(&self.errors[b])).unwrap_or(0);
            peaks[worst] =
                self.errors[worst] > OPEN_CLAP && (radius..track.knots().saturating_sub(radius)).contains(&worst);
        }
        if !peaks.contains(&true) {
            return;
        }
        let (before, mut closed) = (track.clone(), Vec::new());
        self.for_each_knot(&peaks, Scope::Everything, |knot, Workspace { frame, solver }| {
            before.at(knot).clone_into(&mut closed);
            let prior = Prior { correction: before.at(knot), weight: 0.0 };
            solver.solve(&mut frame.problem, Some(prior), &mut closed, 2 * FOLLOW_ITERATIONS);
            track.ease_through(knot, &closed, radius);
        });
        let eased = track.clone();
        let moved: Vec<bool> = (0..track.knots()).map(|knot| eased.distance_at(knot, &before) > 0.0).collect();
        self.for_each_knot(&moved, Scope::Everything, |knot, Workspace { frame, solver }| {
            let prior = Prior { correction: eased.at(knot), weight: 4.0 * SMOOTHNESS };
            solver.solve(&mut frame.problem, Some(prior), track.at_mut(knot), WARM_ITERATIONS);
        });
    }

    fn misses(&mut self, track: &CorrectionTrack) -> Vec<Miss> {
        let (target, knots) = (&self.context.pair.target, self.knots.clone());
        let mut log = MissLog::new(target, &self.body.rules);
        // Only the worst of each miss is told, so a run of knots is looked at where its error is greatest.
        let mut wanted = vec![false; knots.len()];
        for first in (0..knots.len()).step_by(self.stride) {
            let run = first..(first + self.stride).min(knots.len());
            let worst = run.max_by(|&a, &b| self.errors[a].total_cmp(&self.errors[b])).unwrap_or(first);
            wanted[worst] =
                !track.is_zero_at(worst) && self.errors[worst] * target.segmented().height > log.tolerance();
        }
        self.for_each_knot(&wanted, Scope::Everything, |knot, Workspace { frame, solver }| {
            for miss in solver.misses(&mut frame.problem, track.at(knot), log.tolerance()) {
                log.add(knots[knot].index(), &miss);
            }
        });
        log.finish()
    }

    /// The constraints that the pose would miss with no correction, wherever it has one.
    fn holds(&mut self, track: &CorrectionTrack) -> Vec<LimbHold> {
        let (rules, knots, stride, frames) = (&self.body.rules, self.knots.clone(), self.stride, self.context.frames());
        let (log, uncorrected) = (MissLog::new(&self.context.pair.target, rules), vec![Vec3::ZERO; track.at(0).len()]);
        let wanted: Vec<bool> = (0..knots.len()).map(|knot| knot % stride == 0 && !track.is_zero_at(knot)).collect();
        let mut held = IndexMap::new();
        self.for_each_knot(&wanted, Scope::Everything, |knot, Workspace { frame, solver }| {
            let span = knots[knot].index()..knots.get(knot + stride).map_or(frames, |next| next.index());
            for miss in solver.misses(&mut frame.problem, &uncorrected, 0.5 * log.tolerance()) {
                let key = (rules[miss.constraint.tag].op.clone(), log.chain_of(&miss));
                held.entry(key).or_insert_with(|| vec![false; frames])[span.clone()].fill(true);
            }
        });
        holds_from(held)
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

/// By knot, the farthest that a joint of the source has moved since the knot before, travel aside, in body heights.
fn pose_changes(context: &ClipContext, knots: &[FrameId]) -> Vec<f32> {
    let (motion, source) = (&context.analysis.motion, context.pair.source.segmented());
    let change = |step: &[FrameId]| {
        let moved = |joint| motion.position(step[1], joint) - motion.position(step[0], joint);
        let travel = horizontal(moved(context.pair.source.rig.pelvis));
        source.roles.iter().map(|role| moved(role.joint).distance_squared(travel)).fold(0.0, f32::max).sqrt()
            / source.height
    };
    std::iter::once(0.0).chain(knots.windows(2).map(change)).collect()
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
    let (changes, errors) = (pose_changes(context, &knots), vec![f32::MAX; knots.len()]);
    let mut solve = ClipSolve {
        op,
        body,
        context,
        knots,
        changes,
        errors,
        hands_meet: vec![false; steps + 1],
        stride,
        workspace: body.workspace(),
    };
    let mut track = CorrectionTrack::new(steps + 1, solve.workspace.solver.correction_len(), context.analysis.loops());
    let mut controls = context.empty_controls(op.control_channels());

    solve.first_pass(&mut track);

    if !track.is_zero() {
        for (radius, spacing) in rounds {
            if radius > 0 {
                solve.smoothing_pass(&mut track, radius, spacing);
            }
        }

        for round in 0..if body.ease() > 0.0 { JOLT_ROUNDS } else { 0 } {
            solve.round_off_jolts(&mut track, MAX_ACCELERATION / (knots_per_second * knots_per_second), round == 0);
        }
        solve.close_claps(&mut track, rounds[1].0 + 2);
        controls.misses = solve.misses(&track);
        solve.write_controls(&track, &mut controls);
        if context.reports_holds {
            let began = Instant::now();
            (controls.holds, controls.time_for_holds) = (solve.holds(&track), began.elapsed());
        }
    }
    between_keys::lift_keys(op, body, context, &mut solve.workspace.frame, &mut controls);

    controls
}
