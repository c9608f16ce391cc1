//! What a workspace asks for: its jobs, their keys, and all that is wrong with it.

mod assemble;
mod cast;
mod clip_documents;
mod context;
mod exports;
mod in_memory;
mod job;
mod listing;
mod missing_inputs;
mod named_files;
mod pairing;
mod planner;
mod rig_match;
mod rigs;
mod scene_jobs;
mod settings;
mod source_jobs;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Rule, Workspace};

pub(crate) use self::cast::{Cast, Member};
pub(crate) use self::in_memory::{InMemoryPlanner, ParsedFile, Source};
pub(crate) use self::job::{Holds, SourceFile};
pub use self::job::{Job, Solve};
pub(crate) use self::listing::Listing;
pub(crate) use self::pairing::Map;
pub(crate) use self::planner::{Planner, PlanningState};
pub(crate) use self::rigs::Rig;
pub(crate) use self::scene_jobs::matching_take;

#[derive(Clone)]
pub struct Plan {
    pub workspace: Arc<Workspace>,
    /// By output, whatever its letter case.
    pub jobs: Vec<Arc<Job>>,
    /// Problems of the documents. Those of a source file are in its jobs.
    pub diagnostics: Vec<Diagnostic>,
    pub(crate) rigs: Arc<BTreeMap<String, Arc<Rig>>>,
    rules: Vec<Arc<Rule>>,
    /// Made anew whenever a plan is assembled, and so shared only with those that were patched from it.
    inputs: Arc<BTreeSet<String>>,
    /// The count of external changes to outputs when the plan was made.
    external_changes: u64,
}

impl Plan {
    pub fn job(&self, output: &str) -> Option<&Arc<Job>> {
        self.jobs_spelled_like(output).iter().find(|job| job.output == output)
    }

    fn jobs_spelled_like(&self, output: &str) -> &[Arc<Job>] {
        let folded = rigcast_config::folded(output);
        let rest = &self.jobs[self.jobs.partition_point(|job| job.folded < folded)..];
        &rest[..rest.iter().take_while(|job| job.folded == folded).count()]
    }

    /// The jobs that have replaced those of an `earlier` plan, if no path or document differs and no output has been
    /// found changed since. It is so after most saves, and then the state of every other job stands.
    pub fn patches_since<'a>(&'a self, earlier: &'a Self) -> Option<impl Iterator<Item = &'a Arc<Job>>> {
        let patches = self.jobs.iter().zip(&earlier.jobs).filter(|(new, old)| !Arc::ptr_eq(new, old));
        let is_patched =
            Arc::ptr_eq(&self.inputs, &earlier.inputs) && self.external_changes == earlier.external_changes;
        is_patched.then(|| patches.map(|(new, _)| new))
    }

    /// The root and the outside folders, as absolute paths.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.workspace.folders()
    }

    /// Every asset that was read or looked for, side files too.
    pub fn inputs(&self) -> &BTreeSet<String> {
        &self.inputs
    }

    /// The fixed parts of the clip globs: folders, or files that are named outright.
    pub fn trees(&self) -> BTreeSet<&str> {
        self.rules.iter().flat_map(|rule| &rule.clips).map(|(_, pattern)| pattern.fixed.as_str()).collect()
    }
}
