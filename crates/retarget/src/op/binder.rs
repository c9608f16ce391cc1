//! What an op uses to turn the names in its settings into indices.

use std::sync::Arc;

use rigcast_rig::{Chain, ChainId, DocumentPath, JointId, Problem, Rig};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::markers::MarkerReach;
use crate::pair::RigPair;
use crate::whole_body::{BoundRule, Rule};

/// Holds the root still, and leaves the body as it is relative to the root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RootLock {
    /// The root moves.
    #[default]
    None,
    /// Where it is at rest.
    Rest,
    /// Where it is on the first frame.
    FirstFrame,
    /// At the origin.
    Zero,
}

pub struct Binder<'a> {
    pub pair: &'a RigPair,
    /// The clip, unless the input is live.
    pub analysis: Option<&'a Analysis>,
    /// The markers that the clip's hands are to reach.
    pub reaches: &'a [MarkerReach],
    /// What the export asks of the root, whatever the stack says.
    pub root_lock: RootLock,
    /// The op's name.
    pub name: &'a str,
    pub path: &'a DocumentPath,
    /// The rules that the ops so far have stated.
    pub rules: &'a mut Vec<BoundRule>,
    pub problems: &'a mut Vec<Problem>,
    pub chains: Option<Vec<(ChainId, &'a DocumentPath)>>,
    /// False while a stack is checked against a target alone.
    pub source_known: bool,
}

impl<'a> Binder<'a> {
    pub fn target(&self) -> &'a Rig {
        &self.pair.target.rig
    }

    /// Returns the rule's place among a frame's `rule_weights`, where the op switches it on.
    pub fn add_rule(&mut self, rule: Arc<dyn Rule>) -> usize {
        self.rules.push(BoundRule { rule, op: self.name.to_owned(), path: self.path.clone() });
        self.rules.len() - 1
    }

    pub fn knows_source(&self) -> bool {
        self.source_known
    }

    pub fn is_limited(&self) -> bool {
        self.chains.is_some()
    }

    /// The target's chains that the op is to work on.
    pub fn chains(&self) -> Vec<(ChainId, &'a Chain)> {
        let wanted =
            |index: ChainId| self.chains.as_ref().is_none_or(|chains| chains.iter().any(|(chain, _)| *chain == index));
        self.target().chains.iter_enumerated().filter(|(index, _)| wanted(*index)).collect()
    }

    /// Those of the op's chains that have a goal. One that it names must have.
    pub fn goals(&mut self) -> Vec<(ChainId, &'a Chain)> {
        for &(index, path) in self.chains.iter().flatten() {
            let chain = &self.pair.target.rig.chains[index];
            self.problems.extend(
                (!chain.goal)
                    .then(|| path.error(format!("{} has no goal; give it `goal = true` in the rig", chain.name))),
            );
        }
        self.chains().into_iter().filter(|(_, chain)| chain.goal).collect()
    }

    /// The op's goals that a source chain drives, each with that chain's index.
    pub fn driven_goals(&mut self) -> Vec<(ChainId, ChainId)> {
        self.goals().into_iter().filter_map(|(index, _)| Some((index, self.pair.source_chains[index]?))).collect()
    }

    /// Whether a joint is in, or hangs from, one of the op's chains.
    pub fn covers(&self, joint: JointId) -> bool {
        let rig = self.target();
        let owner = || rig.tree.ancestors_and_self(joint).find(|&above| rig.in_chain(above));
        !self.is_limited()
            || owner().is_some_and(|owner| self.chains().iter().any(|(_, chain)| chain.joints.contains(&owner)))
    }

    pub fn joint(&mut self, label: &str, path: DocumentPath) -> Option<JointId> {
        self.target().find(label, &path, self.problems)
    }

    pub fn source_joint(&mut self, label: &str, path: DocumentPath) -> Option<JointId> {
        self.source_known.then(|| self.pair.source.rig.find(label, &path, self.problems))?
    }
}
