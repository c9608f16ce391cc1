//! One performer of a solve, and how its documents become a plan.

use std::sync::Arc;

use rigcast_rig::{Character, MapSpec, Problem, has_error};

use super::SolveOptions;
use crate::analysis::Analysis;
use crate::op::{RootLock, Stage, Step};
use crate::ops::adjust::AdjustOp;
use crate::ops::displace::DisplaceOp;
use crate::ops::ground::GroundOp;
use crate::ops::seat::SeatOp;
use crate::pair::RigPair;
use crate::stack::{Input, Plan, StackSpec, add_missing_root, resolve};

/// What reports call the steps that a scene adds.
pub const SPACING: &str = "spacing";
pub const GRIPS: &str = "props";

/// Another performer of a scene. Its own options name no partners.
pub struct Performer {
    pub analysis: Arc<Analysis>,
    pub target: Arc<Character>,
    pub map: MapSpec,
    pub stack: StackSpec,
    pub options: SolveOptions<'static>,
}

impl Performer {
    pub(super) fn role(&self) -> Role<'_> {
        let Self { analysis, target, map, stack, options } = self;
        Role { name: &options.name, analysis, target, map, stack, options }
    }
}

impl std::fmt::Debug for Performer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Performer({})", self.options.name)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Role<'a> {
    pub name: &'a str,
    pub analysis: &'a Analysis,
    pub target: &'a Character,
    pub map: &'a MapSpec,
    pub stack: &'a StackSpec,
    pub options: &'a SolveOptions<'a>,
}

impl Role<'_> {
    pub fn pair(&self, problems: &mut Vec<Problem>) -> Option<RigPair> {
        let Self { analysis, target, map, .. } = self;
        RigPair::bind(&analysis.source, &analysis.calibrated, analysis.floor, target, map).report(problems)
    }

    /// `has_grips` gives it the step that puts its hands on props.
    pub fn plan(&self, pair: RigPair, has_grips: bool, problems: &mut Vec<Problem>) -> Option<Plan> {
        let Self { analysis, stack, options, .. } = *self;
        let mut ops = resolve(stack, &options.profiles).report(problems)?;
        if options.root_lock != RootLock::None {
            add_missing_root(&mut ops);
        }
        let input = if options.live { Input::Live } else { Input::Clip(analysis) };
        let mut plan = Plan::bind(pair, &ops, input, options.root_lock).report(problems)?;
        if options.unstyled {
            plan.remove_style();
        }
        if !options.live {
            self.add_surroundings(&mut plan, problems);
            if !options.adjustments.is_empty() {
                plan.add_adjustments(analysis, &options.adjustments, &stack.written_ops(&options.profiles), problems);
            }
            if let Some(grips) = has_grips.then(|| AdjustOp::of_hands(&plan.pair, &plan.reaches)).flatten() {
                plan.steps.insert(plan.after_solve(), Step::implied(GRIPS, Box::new(grips), true));
            }
        }
        (!has_error(problems)).then_some(())?;
        plan.steps.retain(|step| options.lod <= step.max_lod);
        if let Some(count) = options.ops {
            let later = plan.steps.split_off(count.min(plan.steps.len()));
            plan.steps.extend(later.into_iter().filter(|step| step.stage == Stage::Solve));
        }
        Some(plan)
    }

    fn add_surroundings(&self, plan: &mut Plan, problems: &mut Vec<Problem>) {
        let first_goal = plan.steps.iter().position(|step| matches!(step.stage, Stage::Goal(_)));
        if let Some(place) = first_goal.filter(|_| !plan.pair.partners.is_empty()) {
            plan.steps.insert(place, Step::implied(SPACING, Box::new(DisplaceOp { limbs: Vec::new() }), false));
        }
        if let Some(ground) = self.options.ground.clone() {
            plan.steps.insert(
                plan.after_solve(),
                Step::implied("ground", Box::new(GroundOp::new(&plan.pair, ground)), false),
            );
        }
        if let Some(seat) =
            self.options.seat.as_ref().and_then(|seat| SeatOp::bind(&plan.pair, self.analysis, seat, problems))
        {
            plan.steps.insert(plan.after_solve(), Step::implied("seat", Box::new(seat), false));
        }
    }
}
