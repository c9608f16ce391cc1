//! From an op stack as written to a plan that runs: resolve, check the order, bind.

mod adjustments;
mod built_in;
mod catalog;
mod dropped;
mod order;
mod plan;
mod resolve;
mod spec;
mod written;

use rigcast_rig::{Character, DocumentPath, MapSpec, Problem, has_error};

use crate::op::RootLock;
use crate::pair::RigPair;
pub use catalog::{OpInfo, op_catalog};
pub(crate) use order::add_missing_root;
pub(crate) use plan::{Input, Plan};
pub(crate) use resolve::{ResolvedOp, resolve};
pub use spec::{OpSpec, ProfileSpec, StackSpec};
pub use written::{Setting, WrittenOp};

impl StackSpec {
    /// The stack alone, then under each of its profiles.
    fn variants(&self) -> impl Iterator<Item = Vec<String>> + '_ {
        std::iter::once(Vec::new()).chain(self.profiles.keys().map(|name| vec![name.clone()]))
    }

    /// All that a solve reads of the stack under these profiles: each op that runs, with its settings worked out.
    pub fn resolved(&self, profiles: &[String]) -> Vec<serde_json::Value> {
        let names = |chains: &[(String, DocumentPath)]| chains.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
        // With every field named, one that is added cannot be left out by mistake.
        let describe = |ResolvedOp { kind, name, path, weight, max_lod, chains, named, mut settings }| {
            settings.sort_keys();
            let chains = chains.as_deref().map(names);
            serde_json::json!([kind.name, name, path.keys(), weight, max_lod, chains, names(&named), settings])
        };
        resolve(self, profiles).value.into_iter().flatten().map(describe).collect()
    }

    /// All that needs no rig: types, keys, values, order and owners.
    pub fn check(&self) -> Vec<Problem> {
        distinct(self.variants().flat_map(|profiles| resolve(self, &profiles).problems))
    }

    /// As [`Self::check`], and the target's chains, joints and poses that the ops which run under `profiles` name.
    pub fn check_for(&self, target: &Character, profiles: &[String]) -> Vec<Problem> {
        let mut problems = self.check();
        if let Some(pair) = RigPair::bind(target, &target.at_rest, target.floor(), target, &MapSpec::default()).value {
            let ops = resolve::flatten(self, profiles, &mut Vec::new());
            let bound = Plan::bind(pair, &ops, Input::Unknown, RootLock::None);
            problems.extend(bound.problems.into_iter().filter(|problem| has_error(std::slice::from_ref(problem))));
        }
        distinct(problems)
    }
}

fn distinct(problems: impl IntoIterator<Item = Problem>) -> Vec<Problem> {
    problems.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
