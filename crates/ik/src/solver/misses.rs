//! What a correction leaves unmet, and why.

use glam::Vec3;

use super::{Problem, Solver};
use crate::constraint::{Constraint, Term};

#[derive(Clone, Copy, Debug)]
pub enum GaveWayTo {
    Constraint(Constraint),
    /// The joints are at their bounds or cannot reach, or meeting it would have cost too much of the pose.
    Joints,
}

#[derive(Clone, Copy, Debug)]
pub struct Miss {
    pub constraint: Constraint,
    /// In metres.
    pub distance: f32,
    pub gave_way_to: GaveWayTo,
}

/// Another constraint is the cause if it cancels at least this much of a missed one's pull.
const MIN_OPPOSITION: f32 = 0.3;

impl Solver {
    /// The constraints that a correction misses by more than `tolerance` metres. Unlike a solve, this allocates.
    pub fn misses(&mut self, problem: &mut Problem, correction: &[Vec3], tolerance: f32) -> Vec<Miss> {
        self.solve(problem, None, &mut correction.to_vec(), 0);
        self.linearise(problem, &[]);
        let mut distance = |linearised: &super::Linearised| match problem.constraints[linearised.constraint].term {
            Term::Clearance { segments, obstacle, min } => min - problem.body.distance(segments, obstacle, min),
            _ => self.rows[linearised.rows.clone()]
                .iter()
                .map(|row| row.violation() * row.violation())
                .sum::<f32>()
                .sqrt(),
        };
        let distances: Vec<f32> = self.linearised.iter().map(&mut distance).collect();
        if distances.iter().all(|distance| *distance <= tolerance) {
            return Vec::new();
        }
        self.find_twists(problem, correction);
        let pull = |linearised: &super::Linearised| {
            let (mut pull, help) = (vec![0.0; self.twists.len()], &problem.constraints[linearised.constraint].help);
            for row in &self.rows[linearised.rows.clone()] {
                let add = |unknown: usize, derivative: f32| {
                    pull[unknown] += derivative * row.violation() * linearised.stiffness
                };
                Self::derivatives((&self.unknowns, &self.twists), problem.body.body(), row, help, add);
            }
            pull
        };
        let pulls: Vec<Vec<f32>> = self.linearised.iter().map(pull).collect();
        let constraint = |place: usize| problem.constraints[self.linearised[place].constraint];
        let dot = |a: usize, b: usize| pulls[a].iter().zip(&pulls[b]).map(|(a, b)| a * b).sum::<f32>();
        let miss = |(missed, &distance): (usize, &f32)| {
            let opposed = (0..pulls.len()).min_by(|&a, &b| dot(missed, a).total_cmp(&dot(missed, b)));
            let cause = opposed.filter(|&other| -dot(missed, other) > MIN_OPPOSITION * dot(missed, missed));
            let gave_way_to = cause.map_or(GaveWayTo::Joints, |other| GaveWayTo::Constraint(constraint(other)));
            Miss { constraint: constraint(missed), distance, gave_way_to }
        };
        distances.iter().enumerate().filter(|(_, distance)| **distance > tolerance).map(miss).collect()
    }
}
