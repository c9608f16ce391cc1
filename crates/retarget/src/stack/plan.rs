//! A stack bound to a pair: ops that cannot fail, ready to run on any frames.

use rigcast_rig::Checked;

use super::resolve::ResolvedOp;
use crate::analysis::Analysis;
use crate::markers::{self, MarkerReach};
use crate::op::{Binder, RootLock, Step};
use crate::pair::RigPair;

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
