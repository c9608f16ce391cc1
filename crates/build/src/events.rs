//! The options of a run, and the events that it reports.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rigcast_config::Diagnostic;
use serde::Serialize;

use crate::Job;

/// Asked just before a job starts. Gives that job's own cancel flag, or nothing to skip it.
pub type Admit<'a> = &'a (dyn Fn(&Arc<Job>) -> Option<Arc<AtomicBool>> + Sync);

#[derive(Clone, Copy, Default)]
pub struct RunOptions<'a> {
    /// Solves afresh, replaces files that are not ours, and lets an output do without clips or textures that are gone.
    pub force: bool,
    /// One a core, unless given.
    pub threads: Option<usize>,
    pub cancel: Option<&'a AtomicBool>,
    pub admit: Option<Admit<'a>>,
    /// Solves afresh, and reports what each op cost.
    pub time_ops: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The jobs that [`Engine::build`](crate::Engine::build) has chosen.
    Planned(&'a [Arc<Job>]),
    /// Another process is building in this workspace.
    Waiting,
    /// Not sent for a job that is fresh, or that cannot run.
    Started(&'a Arc<Job>),
    /// Sent once for every job.
    Finished(&'a Arc<Job>, &'a Report),
    Warning(&'a Diagnostic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Built,
    /// Written from solves that the cache had.
    Restored,
    Fresh,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Report {
    pub outcome: Outcome,
    pub diagnostics: Vec<Diagnostic>,
    pub elapsed: Duration,
    /// The total over the job's clips.
    pub frames: usize,
    pub op_costs: Vec<(String, Duration)>,
}

impl Report {
    pub(crate) fn new(outcome: Outcome, diagnostics: Vec<Diagnostic>) -> Self {
        Self { outcome, diagnostics, elapsed: Duration::ZERO, frames: 0, op_costs: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub built: usize,
    pub restored: usize,
    pub fresh: usize,
    pub failed: usize,
    #[serde(skip)]
    pub cancelled: usize,
}

impl Summary {
    pub(crate) fn count(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Built => &mut self.built,
            Outcome::Restored => &mut self.restored,
            Outcome::Fresh => &mut self.fresh,
            Outcome::Failed => &mut self.failed,
            Outcome::Cancelled => &mut self.cancelled,
        } += 1;
    }
}
