//! A stack bound to a pair: ops that cannot fail, ready to run on any frames.

use std::sync::Arc;

use rigcast_rig::Checked;

use super::resolve::ResolvedOp;
use crate::analysis::Analysis;
use crate::markers::{self, MarkerReach};
use crate::op::{Binder, RootLock, Stage, Step};
use crate::pair::RigPair;
use crate::partners::{PartnerOp, PartnerRule};
use crate::whole_body::BoundRule;

/// What reports call the step that keeps a performer's contacts with the others of its scene.
pub const PARTNERS: &str = "partners";

pub struct Plan {
    pub pair: RigPair,
    pub steps: Vec<Step>,
    pub reaches: Vec<MarkerReach>,
    /// How many rules for the whole body the ops state.
    pub rules: usize,
}

/// What is known of the motion that a plan will run on.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Not even its rig: the stack is being checked against a target alone.
    Unknown,
    Live,
    Clip(&'a Analysis),
}

impl Plan {
    /// The place after the last step that places, poses or solves the body.
    pub fn solved(&self) -> usize {
        let is_earlier = |step: &Step| !matches!(step.stage, Stage::Finish | Stage::Curves | Stage::Pose);
        self.steps.iter().rposition(is_earlier).map_or(0, |place| place + 1)
    }

    /// The last place from there on that comes before the ops which need the pose finished.
    pub fn after_solve(&self) -> usize {
        let solved = self.solved();
        solved + self.steps[solved..].iter().take_while(|step| step.stage != Stage::Finish).count()
    }

    pub fn bind(pair: RigPair, ops: &[ResolvedOp], input: Input, root_lock: RootLock) -> Checked<Self> {
        let (mut problems, mut steps, mut rules) = (Vec::new(), Vec::new(), Vec::new());
        let (rig, source_known) = (&pair.target.rig, !matches!(input, Input::Unknown));
        let analysis = if let Input::Clip(analysis) = input { Some(analysis) } else { None };
        let reaches = analysis.map_or(Vec::new(), |analysis| markers::bind(&pair, analysis, &mut problems));
        for op in ops {
            for (name, place) in op.named.iter().filter(|(name, _)| rig.chain_index(name).is_none()) {
                problems.push(place.unknown("chain", name, rig.chains.iter().map(|chain| chain.name.as_str())));
            }
            let chains = op
                .chains
                .as_ref()
                .map(|names| names.iter().filter_map(|(name, place)| Some((rig.chain_index(name)?, place))).collect());
            if op.kind.stage == Stage::Solve
                && !pair.partners.is_empty()
                && steps.iter().all(|step: &Step| step.name != PARTNERS)
            {
                steps.push(Step::implied(PARTNERS, Box::new(PartnerOp { rule: rules.len() }), false));
                rules.push(BoundRule {
                    rule: Arc::new(PartnerRule::new(&pair)),
                    op: PARTNERS.to_owned(),
                    path: op.path.clone(),
                });
            }
            let mut binder = Binder {
                pair: &pair,
                analysis,
                reaches: &reaches,
                root_lock,
                name: &op.name,
                path: &op.path,
                rules: &mut rules,
                problems: &mut problems,
                chains,
                source_known,
            };
            let bound = (op.kind.bind)(op.settings.clone().into(), &mut binder);
            steps.extend(bound.map(|bound| Step {
                name: op.name.clone(),
                op: bound,
                weight: op.weight,
                max_lod: op.max_lod,
                keyed_weights: Vec::new(),
                stage: op.kind.stage,
                is_layer: false,
            }));
        }
        problems.extend(analysis.and_then(|analysis| super::dropped::stretch(&pair, ops, analysis)));
        let mut plan = Self { pair, steps, reaches, rules: rules.len() };
        plan.add_style(&mut problems);
        Checked::new(Some(plan), problems)
    }
}
