//! One clip, one target and one set-up: all that a result is measured against.

use std::sync::Arc;

use rigcast_anim::Clip;
use rigcast_retarget::analysis::Analysis;
use rigcast_retarget::bake::{SolveOptions, Solved, solve};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{Character, ClipSpec, MapSpec, Problem};

use crate::measure::{Case, Direction, measure};
use crate::ops::running_ops;
use crate::{Measured, Skin};

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub source: &'a Character,
    pub source_skin: &'a Skin,
    pub analysis: &'a Analysis,
    pub clip_spec: &'a ClipSpec,
    pub target: &'a Character,
    pub skin: &'a Skin,
    /// The source's and the target's, for each of the options' partners.
    pub partner_skins: &'a [[Arc<Skin>; 2]],
    pub map: &'a MapSpec,
    pub stack: &'a StackSpec,
    pub options: &'a SolveOptions<'a>,
}

impl Trial<'_> {
    pub fn solve(&self) -> Result<Solved, Vec<Problem>> {
        self.solve_with(self.options)
    }

    pub fn solve_with(&self, options: &SolveOptions) -> Result<Solved, Vec<Problem>> {
        solve(self.analysis, self.target, self.map, self.stack, options).into_result()
    }

    /// `result` is on the target's skeleton. The clip is solved again, to learn what was asked of
    /// it and how it stood before IK.
    pub fn measure(&self, result: &Clip) -> Result<Measured, Vec<Problem>> {
        let mut solved = self.solve()?;
        // Its keys play no part, and those of a long clip are large.
        solved.clip.joints = Vec::new();
        self.measure_after(result, &solved)
    }

    /// The result as it is solved, before any export.
    pub fn measure_solved(&self) -> Result<Measured, Vec<Problem>> {
        self.solve().and_then(|solved| self.measure_after(&solved.clip, &solved))
    }

    fn measure_after(&self, result: &Clip, solved: &Solved) -> Result<Measured, Vec<Problem>> {
        let ops = running_ops(self.stack, &self.options.profiles, self.options.lod);
        let is_fk = |name: &String| ops.iter().any(|op| op.kind == "fk" && op.name == *name);
        let last_fk = solved.op_costs.iter().rposition(|(name, _)| is_fk(name));
        let before_ik = last_fk.map(|last| self.after_ops(last + 1)).transpose()?;
        let mut measured = self.measure_as(result, solved, before_ik.as_ref());
        let SolveOptions { adjustments, ground, unstyled, .. } = self.options;
        let directions = [
            (Direction::Adjustment, !adjustments.is_empty()),
            (Direction::Seat, !solved.seats.is_empty()),
            (Direction::Ground, ground.is_some()),
            (Direction::Style, !unstyled && !self.target.spec().style.is_empty()),
        ];
        if let Some((direction, _)) = directions.into_iter().find(|(_, is_given)| *is_given) {
            let options = SolveOptions {
                adjustments: Vec::new(),
                seat: None,
                ground: None,
                unstyled: true,
                ..self.options.clone()
            };
            let undirected = self.solve_with(&options)?;
            measured.let_off(&self.measure_as(&undirected.clip, &undirected, before_ik.as_ref()), direction);
        }
        Ok(measured)
    }

    /// The figures after each op, by its name.
    pub fn by_op(&self) -> Result<Vec<(String, Measured)>, Vec<Problem>> {
        let solved = self.solve()?;
        let step = |(index, (name, _)): (usize, &(String, _))| {
            Ok((name.clone(), self.measure_as(&self.after_ops(index + 1)?, &solved, None)))
        };
        solved.op_costs.iter().enumerate().map(step).collect()
    }

    fn after_ops(&self, count: usize) -> Result<Clip, Vec<Problem>> {
        Ok(self.solve_with(&SolveOptions { ops: Some(count), ..self.options.clone() })?.clip)
    }

    fn measure_as(&self, result: &Clip, solved: &Solved, before_ik: Option<&Clip>) -> Measured {
        measure(&Case { trial: self, result, before_ik, solved })
    }
}
