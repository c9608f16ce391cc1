//! Levenberg–Marquardt on one frame.

mod assembly;
mod misses;
#[cfg(test)]
mod tests;

use std::ops::Range;

use glam::{Affine3A, Vec3, Vec3A};
use rigcast_collide::{Body, PosedBody, SegmentSet};
use rigcast_math::signal::smoothstep;

use crate::constraint::{Constraint, Help, Priority};
use crate::joint::{Freedom, Joint, JointFrame, correction_rotation};
use crate::normal_equations::NormalEquations;
use crate::rows::Row;
pub use misses::{GaveWayTo, Miss};

/// Errors under this many body heights are rounding, and set nothing moving.
const NOISE: f32 = 1e-4;
/// The depth of skin that counts as one contact, in body heights.
const PATCH: f32 = 0.004;
/// Moving the whole body by its height costs as much as this many radians at the first joint would.
const TRANSLATION_RADIANS: f32 = 5.0;
/// In body heights, the farthest that one joint moves any skin in one iteration: about a limb's thickness, so that nothing
/// jumps through another part.
const MAX_TRAVEL: f32 = 0.04;
/// The most that it changes a correction. Past this, the linear model is no guide.
const MAX_STEP: f32 = 0.35;
/// A step that changes no correction by more than this ends the solve: with a prior, and without.
const WARM_CONVERGED: f32 = 0.012;
const COLD_CONVERGED: f32 = 0.002;
/// A step that undoes this much of the last one triples the damping.
const REVERSAL: f32 = 0.8;
/// After so many iterations, the least damping grows by this factor with each. A limb that rattles in a crease of the
/// skin then settles in the middle of it.
const FREE_ITERATIONS: usize = 6;
const COOLING: f32 = 1.2;
/// The least damping multiplies the joints' own stiffness: with a prior, and without. Bolder steps from afar would let
/// poses that are nearly the same end up on different sides of a limb.
const WARM_DAMPING: f32 = 0.3;
const COLD_DAMPING: f32 = 7.0;
/// In body heights, how near a bound must be for a step to allow for it.
const MARGIN: f32 = 0.012;
/// How often a step is worked out again with the bounds that it would cross.
const MAX_REFINEMENTS: usize = 3;
/// A solve with a prior may take this many times its iterations, while its steps are cut short and it misses the ground or
/// the user's goal by more than so many body heights. A body that falls fast would else be left in the floor.
const OVERTIME: usize = 4;
const URGENT: f32 = 0.02;

/// One frame, as the caller states it.
pub struct Problem {
    pub body: PosedBody,
    /// By segment.
    pub frames: Vec<JointFrame>,
    pub constraints: Vec<Constraint>,
}

/// A correction to stay near, as the frames around this one suggest it.
#[derive(Clone, Copy)]
pub struct Prior<'a> {
    pub correction: &'a [Vec3],
    /// Against the pull towards no correction at all.
    pub weight: f32,
}

#[derive(Default)]
struct Step {
    /// The most that an unknown has changed.
    length: f32,
    /// The fraction of the full step that was taken.
    scale: f32,
    /// How much of the last step it undoes.
    reversal: f32,
}

/// One constraint's rows.
#[derive(Clone)]
struct Linearised {
    constraint: usize,
    rows: Range<usize>,
    stiffness: f32,
}

/// A correction is one vector for each segment, and then the translation of the whole body, in body heights over
/// [`TRANSLATION_RADIANS`].
pub struct Solver {
    joints: Vec<Joint>,
    subtrees: Vec<SegmentSet>,
    /// By segment, the longest step that its joint takes.
    max_steps: Vec<f32>,
    height: f32,
    rows: Vec<Row>,
    linearised: Vec<Linearised>,
    /// By constraint, whether it was found to be met while none of its segments had moved.
    met_at_rest: Vec<bool>,
    /// The segments that take part, and by segment, their unknowns.
    moving: SegmentSet,
    unknowns: Vec<Range<usize>>,
    /// By unknown: the angular velocity that it gives, and the velocity at the origin.
    twists: Vec<[Vec3A; 2]>,
    equations: NormalEquations,
    /// By segment, the bounds of its joint that are in the equations.
    bounds_in_use: Vec<[bool; 3]>,
    last_step: Vec<Vec3>,
}

/// How a solve ended, as of its last iteration.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub cost: f32,
    /// In body heights, the greatest error of any constraint that is more than likeness.
    pub worst_error: f32,
    /// The same for the ground and what the user wrote.
    worst_essential_error: f32,
}

impl Solver {
    /// `height` is the body's size in metres, and `max_constraints` the most that a problem will have.
    pub fn new(body: &Body, joints: Vec<Joint>, height: f32, max_constraints: usize) -> Self {
        debug_assert!(joints.iter().skip(1).all(|joint| joint.freedom != Freedom::Free));
        let unknowns = joints.iter().map(|joint| joint.freedom.count()).sum();
        let max_step = |segment: usize| {
            let (segments, pivot) = (body.segments(), body.segments()[segment].pivot);
            let probes = body.subtree(segment).iter().flat_map(|below| &segments[below].probes);
            let reach = probes.map(|probe| probe.at_rest().distance_squared(pivot)).fold(0.0, f32::max).sqrt();
            (MAX_TRAVEL * height / reach).clamp(0.1 * MAX_STEP, MAX_STEP)
        };
        Self {
            max_steps: (0..joints.len()).map(max_step).collect(),
            subtrees: (0..joints.len()).map(|segment| body.subtree(segment)).collect(),
            height,
            rows: Vec::with_capacity(3 * (max_constraints + 1 + body.block_count())),
            linearised: Vec::with_capacity(max_constraints),
            met_at_rest: vec![false; max_constraints],
            moving: SegmentSet::EMPTY,
            unknowns: vec![0..0; joints.len()],
            twists: Vec::with_capacity(unknowns),
            equations: NormalEquations::with_capacity(unknowns),
            last_step: vec![Vec3::ZERO; joints.len()],
            bounds_in_use: vec![[false; 3]; joints.len()],
            joints,
        }
    }

    /// The vectors in a correction.
    pub fn correction_len(&self) -> usize {
        self.joints.len() + 1
    }

    /// In metres.
    pub fn translation(&self, correction: &[Vec3]) -> Vec3 {
        correction[self.joints.len()] * (self.height / TRANSLATION_RADIANS)
    }

    fn reset(&mut self, problem: &mut Problem) {
        problem.body.clear_moves();
        self.moving = SegmentSet::EMPTY;
        self.met_at_rest.fill(false);
    }

    /// Whether any constraint is unmet in the pose as it is stated.
    pub fn is_violated(&mut self, problem: &mut Problem) -> bool {
        self.reset(problem);
        self.linearise(problem, &[]);
        !self.moving.is_empty()
    }

    /// Solves from no correction, so the result depends on the problem alone.
    ///
    /// Contacts are made first, as if the body were not in their way. A hand that belongs on the knee then comes to lie
    /// on it, and does not get caught under the thigh.
    pub fn solve_afresh(&mut self, problem: &mut Problem, correction: &mut [Vec3], iterations: usize) -> Outcome {
        correction.fill(Vec3::ZERO);
        if !self.is_violated(problem) {
            return Outcome::default();
        }
        correction.iter_mut().zip(&problem.frames).for_each(|(vector, frame)| *vector = frame.axis * frame.seed);
        if problem.constraints.iter().any(|constraint| constraint.priority == Priority::Likeness) {
            self.iterate(problem, None, correction, iterations.div_ceil(5), &[Priority::Separation]);
        }
        self.iterate(problem, None, correction, iterations, &[])
    }

    /// Improves on `correction`, and leaves the body moved by it.
    pub fn solve(
        &mut self,
        problem: &mut Problem,
        prior: Option<Prior>,
        correction: &mut [Vec3],
        iterations: usize,
    ) -> Outcome {
        self.iterate(problem, prior, correction, iterations, &[])
    }

    /// As [`Self::solve`], for the ground and what the user wrote alone.
    pub fn solve_essentials(
        &mut self,
        problem: &mut Problem,
        prior: Prior,
        correction: &mut [Vec3],
        iterations: usize,
    ) {
        self.iterate(
            problem,
            Some(prior),
            correction,
            iterations,
            &[Priority::Separation, Priority::Contact, Priority::Likeness],
        );
    }

    fn iterate(
        &mut self,
        problem: &mut Problem,
        prior: Option<Prior>,
        correction: &mut [Vec3],
        iterations: usize,
        ignored: &[Priority],
    ) -> Outcome {
        let prior = prior.map(|prior| (prior.correction, prior.weight));
        self.reset(problem);
        for (segment, joint) in self.joints.iter().enumerate() {
            correction[segment] = problem.frames[segment].bounded(joint.freedom, correction[segment]);
            if correction[segment] != Vec3::ZERO || segment == 0 && self.translation(correction) != Vec3::ZERO {
                self.moving |= self.subtrees[segment];
            }
        }
        let mut least_damping = if prior.is_some() { WARM_DAMPING } else { COLD_DAMPING };
        let (mut damping, mut outcome) = (least_damping, Outcome::default());
        self.last_step.fill(Vec3::ZERO);
        self.move_body(problem, correction);

        for iteration in 0..iterations * if prior.is_some() { OVERTIME } else { 1 } {
            outcome = self.linearise(problem, ignored);
            if self.moving.is_empty() {
                break;
            }
            self.find_twists(problem, correction);
            // The pull towards the pose as it is stated is likeness too.
            let pull = f32::from(!ignored.contains(&Priority::Likeness));
            outcome.cost += self.add_rows(problem) + self.add_springs(&problem.frames, pull, prior, correction);
            self.add_damping(&problem.frames, damping * prior.map_or(1.0, |(_, weight)| 1.0 + weight));
            self.bounds_in_use.fill([false; 3]);
            self.equations.solve();
            for _ in 0..MAX_REFINEMENTS {
                if !self.add_crossed_bounds(problem, correction) {
                    break;
                }
                self.equations.solve();
            }
            let Step { length: step, scale, reversal } = self.take_step(problem, correction);
            self.move_body(problem, correction);
            // The cost is no guide to the damping, since an obstacle that does not yield still adds to it as it moves.
            // Nor does it ever jump: a pose that is nearly the same must take nearly the same steps.
            let is_settling = smoothstep(scale, 0.3, 1.0).max(smoothstep(reversal, -0.3, 0.3));
            least_damping *= if iteration < FREE_ITERATIONS { 1.0 } else { 1.0 + (COOLING - 1.0) * is_settling };
            damping = (damping * (0.6 + 2.4 * smoothstep(reversal, 0.0, REVERSAL))).max(least_damping);
            let is_urgent = scale < 1.0 && outcome.worst_essential_error > URGENT;
            if step < if prior.is_some() { WARM_CONVERGED } else { COLD_CONVERGED }
                || iteration + 1 >= iterations && !is_urgent
            {
                break;
            }
        }
        outcome
    }

    fn move_body(&self, Problem { body, frames, .. }: &mut Problem, correction: &[Vec3]) {
        for segment in self.moving.iter() {
            let mut by =
                body.body().segments()[segment].parent.map_or(Affine3A::IDENTITY, |parent| *body.move_of(parent));
            if segment == 0 {
                by.translation = self.translation(correction).into();
            }
            if correction[segment] != Vec3::ZERO {
                let pivot = Vec3A::from(body.pivot(segment));
                let mut turn = Affine3A::from_quat(correction_rotation(frames[segment].axes * correction[segment]));
                turn.translation = pivot - turn.matrix3 * pivot;
                by *= turn;
            }
            body.set_move(segment, by);
        }
    }

    /// The segments whose joints change a row: those that carry its own segment, and those that carry the other.
    fn movers(body: &Body, row: &Row, help: &Help) -> [SegmentSet; 2] {
        let (own, others) =
            (body.path(row.segment), row.other.map_or(SegmentSet::EMPTY, |(other, _)| body.path(other)));
        let idle = if help.share > 0.0 { SegmentSet::EMPTY } else { help.body };
        [own - others - idle, if help.from_other { others - own - idle } else { SegmentSet::EMPTY }]
    }

    /// Finds every constraint's rows, and sets moving the joints that can fix them.
    fn linearise(&mut self, Problem { body, constraints, .. }: &mut Problem, ignored: &[Priority]) -> Outcome {
        self.rows.clear();
        self.linearised.clear();
        let (mut outcome, mut movers) = (Outcome::default(), SegmentSet::EMPTY);
        let lengths = [PATCH, if self.moving.is_empty() { 0.0 } else { MARGIN }].map(|length| length * self.height);
        for (index, constraint) in constraints.iter().enumerate().take(self.met_at_rest.len()) {
            let is_still = || constraint.term.measured_segments().is_some_and(|segments| !body.is_moved(segments));
            if ignored.contains(&constraint.priority) || self.met_at_rest[index] && is_still() {
                continue;
            }
            let (first, is_still) = (self.rows.len(), is_still());
            constraint.term.linearise(body, lengths, &mut self.rows);
            if self.rows.len() == first {
                self.met_at_rest[index] = is_still;
                continue;
            }
            let error = self.rows[first..].iter().map(|row| row.violation() * row.violation()).sum::<f32>().sqrt()
                / self.height;
            let weighted = error * constraint.weight.min(1.0);
            if constraint.priority < Priority::Likeness {
                outcome.worst_error = outcome.worst_error.max(weighted);
            }
            if constraint.priority <= Priority::Ground {
                outcome.worst_essential_error = outcome.worst_essential_error.max(weighted);
            }
            if error > NOISE && !constraint.is_hold {
                for row in self.rows[first..].iter().filter(|row| row.violation() != 0.0) {
                    let [own, others] = Self::movers(body.body(), row, &constraint.help);
                    movers |= own | others;
                }
            }
            // A Huber loss, by reweighting.
            let (stiffness, max_force) = (constraint.priority.stiffness(), constraint.priority.max_force());
            let force = (stiffness * error).min(max_force);
            outcome.cost += constraint.weight * force * (error - 0.5 * force / stiffness);
            let stiffness = constraint.weight * stiffness.min(max_force / error) / (self.height * self.height);
            self.linearised.push(Linearised { constraint: index, rows: first..self.rows.len(), stiffness });
        }
        for segment in (movers - self.moving).iter().filter(|&segment| self.joints[segment].freedom != Freedom::Fixed) {
            self.moving |= self.subtrees[segment];
        }
        outcome
    }

    fn take_step(&mut self, problem: &Problem, correction: &mut [Vec3]) -> Step {
        let steps = || (0..self.twists.len()).map(|unknown| self.equations.solution(unknown).abs());
        if !steps().sum::<f32>().is_finite() {
            return Step::default();
        }
        let longest = steps().fold(0.0, f32::max);
        let of_limit = |segment: usize| {
            self.unknowns[segment].clone().map(|unknown| self.equations.solution(unknown).abs()).fold(0.0, f32::max)
                / self.max_steps[segment]
        };
        let scale = self.moving.iter().map(of_limit).fold(1.0, f32::max).recip();
        let (mut agreement, mut square) = (0.0, 0.0);
        for segment in self.moving.iter() {
            let (frame, before) = (&problem.frames[segment], correction[segment]);
            for (unknown, (vector, direction)) in self.directions(segment, frame) {
                correction[vector] += direction * (self.equations.solution(unknown) * scale);
            }
            correction[segment] = frame.bounded(self.joints[segment].freedom, correction[segment]);
            let (step, last) = (correction[segment] - before, self.last_step[segment]);
            (agreement, square) = (agreement + step.dot(last), square + last.dot(last));
            self.last_step[segment] = step;
        }
        Step { length: longest * scale, scale, reversal: -agreement / (square + 1e-12) }
    }
}
