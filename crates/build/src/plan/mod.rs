//! What a workspace asks for: its jobs, their keys, and all that is wrong with it.

mod assemble;
mod exports;
mod fit;
mod job;
mod listing;
mod pairing;
mod parts;
mod planner;
mod rigs;
mod variant;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Rule, Workspace};

pub use self::job::{Job, Solve};
pub(crate) use self::pairing::Map;
pub(crate) use self::planner::{Planner, Stores};
pub(crate) use self::rigs::Rig;

#[derive(Clone)]
pub struct Plan {
    pub workspace: Arc<Workspace>,
    /// By output, whatever its letter case.
    pub jobs: Vec<Arc<Job>>,
    /// Problems of the documents. Those of a source file are in its jobs.
    pub diagnostics: Vec<Diagnostic>,
    pub(crate) rigs: Arc<BTreeMap<String, Arc<Rig>>>,
    rules: Vec<Arc<Rule>>,
    inputs: Arc<BTreeSet<String>>,
}

impl Plan {
    pub fn job(&self, output: &str) -> Option<&Arc<Job>> {
        self.jobs_spelled_like(output).iter().find(|job| job.output == output)
    }

    pub(crate) fn jobs_spelled_like(&self, output: &str) -> &[Arc<Job>] {
        let folded = output.to_lowercase();
        let rest = &self.jobs[self.jobs.partition_point(|job| job.folded < folded)..];
        &rest[..rest.iter().take_while(|job| job.folded == folded).count()]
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
