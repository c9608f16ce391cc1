//! Turns rows, springs and bounds into the equations of one step.

use std::ops::Range;

use glam::{Affine3A, Vec3, Vec3A};
use rigcast_collide::Body;

use super::{Linearised, MAX_STEP, NOISE, Problem, Solver, TRANSLATION_RADIANS};
use crate::constraint::{Help, Term};
use crate::joint::{JointFrame, angular_velocity};
use crate::rows::{Row, Wrench};

/// Holds a joint on its bound.
const BOUND_STIFFNESS: f32 = 1e5;

impl Solver {
    /// For each unknown of a segment: the vector of the correction that it changes, and in which direction.
    pub(super) fn directions(
        &self,
        segment: usize,
        frame: &JointFrame,
    ) -> impl Iterator<Item = (usize, (usize, Vec3))> + use<> {
        let (unknowns, translation) = (self.unknowns[segment].clone(), self.joints.len());
        let hinge = (unknowns.len() == 1).then_some(frame.axis);
        let direction = move |place: usize| match hinge {
            Some(axis) => (segment, axis),
            None => (if place < 3 { segment } else { translation }, Vec3::AXES[place % 3]),
        };
        unknowns.zip((0..).map(direction))
    }

    pub(super) fn find_twists(&mut self, Problem { body, frames, .. }: &Problem, correction: &[Vec3]) {
        self.twists.clear();
        for (segment, frame) in frames.iter().enumerate() {
            let count = if self.moving.contains(segment) { self.joints[segment].freedom.count() } else { 0 };
            self.unknowns[segment] = self.twists.len()..self.twists.len() + count;
            if count == 0 {
                continue;
            }
            let parent =
                body.body().segments()[segment].parent.map_or(&Affine3A::IDENTITY, |parent| body.move_of(parent));
            let pivot = body.move_of(segment).transform_point3a(body.pivot(segment).into());
            for (_, (vector, direction)) in self.directions(segment, frame) {
                self.twists.push(if vector == segment {
                    let spin =
                        parent.matrix3 * Vec3A::from(frame.axes * angular_velocity(correction[segment], direction));
                    [spin, pivot.cross(spin)]
                } else {
                    [Vec3A::ZERO, Vec3A::from(direction) * (self.height / TRANSLATION_RADIANS)]
                });
            }
        }
        self.equations.reset(self.twists.len());
    }

    /// Visits each unknown that changes a row, with the derivative.
    #[inline]
    pub(super) fn derivatives(
        (unknowns, twists): (&[Range<usize>], &[[Vec3A; 2]]),
        body: &Body,
        row: &Row,
        help: &Help,
        mut visit: impl FnMut(usize, f32),
    ) {
        let wrenches = [(row.wrench, 1.0), (row.other.map_or(Wrench::default(), |(_, wrench)| wrench), -1.0)];
        for (movers, (wrench, sign)) in Self::movers(body, row, help).into_iter().zip(wrenches) {
            for segment in movers.iter() {
                let factor = if help.body.contains(segment) { sign * help.share } else { sign };
                for unknown in unknowns[segment].clone() {
                    let [spin, velocity] = twists[unknown];
                    visit(unknown, factor * (spin * wrench.torque + velocity * wrench.force).element_sum());
                }
            }
        }
    }

    fn add_row(&mut self, body: &Body, row: Row, help: &Help, stiffness: f32) {
        let set = |unknown, derivative| self.equations.set_derivative(unknown, derivative);
        Self::derivatives((&self.unknowns, &self.twists), body, &row, help, set);
        self.equations.add_row(row.error, stiffness);
    }

    /// Adds the rows that are not met, and those that keep segments steady. Returns the cost of the latter.
    pub(super) fn add_rows(&mut self, Problem { body, constraints, .. }: &mut Problem) -> f32 {
        for place in 0..self.linearised.len() {
            let Linearised { constraint, rows, stiffness } = self.linearised[place].clone();
            for row in rows {
                if !self.rows[row].is_one_sided || self.rows[row].error < 0.0 {
                    self.add_row(body.body(), self.rows[row], &constraints[constraint].help, stiffness);
                }
            }
        }
        let (mut cost, count) = (0.0, self.rows.len());
        for segment in self.moving.iter() {
            let steadiness = self.joints[segment].steadiness;
            if steadiness > 0.0 {
                Term::Orientation { segment, lever: 1.0 }.linearise(body, [0.0; 2], &mut self.rows);
                while let Some(row) = (self.rows.len() > count).then(|| self.rows.pop()).flatten() {
                    self.add_row(body.body(), row, &Help::ALL, steadiness);
                    cost += 0.5 * steadiness * row.error * row.error;
                }
            }
        }
        cost
    }

    /// Pulls each joint towards the pose, with the weight `pull`, and towards the prior, and returns the cost of that.
    pub(super) fn add_springs(
        &mut self,
        frames: &[JointFrame],
        pull: f32,
        prior: Option<(&[Vec3], f32)>,
        correction: &[Vec3],
    ) -> f32 {
        let mut cost = 0.0;
        for segment in self.moving.iter() {
            let stiffness = self.joints[segment].stiffness;
            for (unknown, (vector, direction)) in self.directions(segment, &frames[segment]) {
                let springs = [Some((Vec3::ZERO, pull)), prior.map(|(prior, weight)| (prior[vector], weight))];
                for (to, weight) in springs.into_iter().flatten() {
                    let error = (correction[vector] - to).dot(direction);
                    self.equations.add_spring(unknown, error, stiffness * weight);
                    cost += 0.5 * stiffness * weight * error * error;
                }
            }
        }
        cost
    }

    pub(super) fn add_damping(&mut self, frames: &[JointFrame], damping: f32) {
        for segment in self.moving.iter() {
            for (unknown, _) in self.directions(segment, &frames[segment]) {
                self.equations.add_spring(unknown, 0.0, self.joints[segment].stiffness * damping);
            }
        }
    }

    /// Adds each bound that is met now, and that the step as it stands would cross. False if there is none.
    pub(super) fn add_crossed_bounds(
        &mut self,
        Problem { body, frames, constraints }: &Problem,
        correction: &[Vec3],
    ) -> bool {
        let mut has_added = false;
        for place in 0..self.linearised.len() {
            let Linearised { constraint, rows, stiffness } = self.linearised[place].clone();
            for index in rows {
                let (row, help) = (self.rows[index], &constraints[constraint].help);
                if row.is_one_sided && row.error >= 0.0 {
                    let mut error = row.error;
                    let step = |unknown, derivative: f32| error += derivative * self.equations.solution(unknown);
                    Self::derivatives((&self.unknowns, &self.twists), body.body(), &row, help, step);
                    if error < -NOISE * self.height {
                        self.add_row(body.body(), row, help, stiffness);
                        (self.rows[index].is_one_sided, has_added) = (false, true);
                    }
                }
            }
        }
        for segment in self.moving.iter() {
            for (bound, (room, inward)) in frames[segment].room(correction[segment]).into_iter().enumerate() {
                let along = |(unknown, (_, direction)): (usize, (usize, Vec3))| (unknown, direction.dot(inward));
                let shares = |solver: &Self| solver.directions(segment, &frames[segment]).take(3).map(along);
                let is_near = room < MAX_STEP && !self.bounds_in_use[segment][bound];
                if is_near
                    && room + shares(self).map(|(unknown, share)| self.equations.solution(unknown) * share).sum::<f32>()
                        < -NOISE
                {
                    shares(self).for_each(|(unknown, share)| self.equations.set_derivative(unknown, share));
                    self.equations.add_row(room, BOUND_STIFFNESS);
                    (self.bounds_in_use[segment][bound], has_added) = (true, true);
                }
            }
        }
        has_added
    }
}
