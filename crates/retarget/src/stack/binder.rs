//! What an op uses to turn the names in its settings into indices.

use crate::analysis::Analysis;
use crate::bake::RootLock;
use crate::markers::Reach;
use crate::pair::Pair;
use crate::problem::{Place, Problem};
use crate::rig::{Chain, Rig};

pub struct Binder<'a> {
    pub pair: &'a Pair,
    /// The clip, unless the input is live.
    pub analysis: Option<&'a Analysis>,
    /// The markers that the clip's hands are to reach.
    pub reaches: &'a [Reach],
    /// What the export asks of the root, whatever the stack says.
    pub root_lock: RootLock,
    pub place: &'a Place,
    pub problems: &'a mut Vec<Problem>,
    pub(super) chains: Option<Vec<(usize, &'a Place)>>,
    /// False while a stack is checked against a target alone.
    pub(super) source_known: bool,
}

impl<'a> Binder<'a> {
    pub fn target(&self) -> &'a Rig {
        &self.pair.target.rig
    }

    pub fn knows_source(&self) -> bool {
        self.source_known
    }

    pub fn is_limited(&self) -> bool {
        self.chains.is_some()
    }

    /// The target's chains that the op is to work on.
    pub fn chains(&self) -> Vec<(usize, &'a Chain)> {
        let wanted =
            |index: usize| self.chains.as_ref().is_none_or(|chains| chains.iter().any(|(chain, _)| *chain == index));
        self.target().chains.iter().enumerate().filter(|(index, _)| wanted(*index)).collect()
    }

    /// Those of the op's chains that have a goal. One that it names must have.
    pub fn goals(&mut self) -> Vec<(usize, &'a Chain)> {
        for &(index, place) in self.chains.iter().flatten() {
            let chain = &self.pair.target.rig.chains[index];
            self.problems.extend(
                (!chain.goal)
                    .then(|| place.error(format!("{} has no goal; give it `goal = true` in the rig", chain.name))),
            );
        }
        self.chains().into_iter().filter(|(_, chain)| chain.goal).collect()
    }

    /// The op's goals that a source chain drives, each with that chain's index.
    pub fn driven_goals(&mut self) -> Vec<(usize, usize)> {
        self.goals().into_iter().filter_map(|(index, _)| Some((index, self.pair.links[index]?))).collect()
    }

    /// Whether a joint is in, or hangs from, one of the op's chains.
    pub fn covers(&self, joint: usize) -> bool {
        let rig = self.target();
        let owner = || rig.tree.lineage(joint).find(|&above| rig.in_chain(above));
        !self.is_limited()
            || owner().is_some_and(|owner| self.chains().iter().any(|(_, chain)| chain.joints.contains(&owner)))
    }

    pub fn joint(&mut self, label: &str, place: Place) -> Option<usize> {
        self.target().find(label, &place, self.problems)
    }

    pub fn source_joint(&mut self, label: &str, place: Place) -> Option<usize> {
        self.source_known.then(|| self.pair.source.rig.find(label, &place, self.problems))?
    }
}
