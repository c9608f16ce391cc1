//! The scheduler's state for each job of the newest plan.

use std::sync::Arc;

use indexmap::IndexMap;
use rigcast_build::{Engine, Job, Outcome, Plan, Report, State};
use rigcast_config::Diagnostic;
use rigcast_proto::v1::{self as wire, JobState};

use crate::published::Update;

pub struct Entry {
    pub job: Arc<Job>,
    pub state: JobState,
    /// The round in which it was last queued. Later ones go first.
    pub queued_in: u64,
    pub request: Option<Request>,
    /// It has been pre-empted by newer work once, and will not be again, so that it cannot starve.
    was_preempted: bool,
    pub reviewed: bool,
    /// The engine is running this job, or an outdated one for its output.
    running: bool,
    cancelled: bool,
    /// How this very job last ended.
    ended: Option<(Outcome, Vec<Diagnostic>)>,
}

/// Why a job that has failed, or waits its turn, is to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Request {
    Retry,
    Requested,
    Forced,
}

pub struct JobTable {
    engine: Arc<Engine>,
    /// In the order in which they were first planned.
    pub entries: IndexMap<String, Entry>,
    round: u64,
}

impl JobTable {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, entries: IndexMap::new(), round: 0 }
    }

    /// Takes over from the plan `before`. True if work was queued, changed or dropped.
    pub fn adopt(&mut self, plan: &Plan, before: Option<&Plan>, published: &mut Update) -> bool {
        self.round += 1;
        if let Some(patches) = before.and_then(|before| plan.patches_since(before)) {
            return self.adopt_jobs(patches, published);
        }
        let changed = self.adopt_jobs(plan.jobs.iter(), published);
        let has_dropped = self.entries.len() > plan.jobs.len();
        if has_dropped {
            self.entries.retain(|output, _| plan.job(output).is_some());
            published.retain_jobs(|output| self.entries.contains_key(output));
        }
        changed || has_dropped
    }

    fn adopt_jobs<'a>(&mut self, jobs: impl Iterator<Item = &'a Arc<Job>>, published: &mut Update) -> bool {
        let mut changed = false;
        for job in jobs {
            let state = self.engine.state(job);
            let old = self.entries.get_mut(&job.output);
            let running = old.as_ref().is_some_and(|old| old.running);
            if let Some(entry) = old.filter(|old| is_same_work(&old.job, job)) {
                let renamed = !Arc::ptr_eq(&entry.job, job);
                entry.job = job.clone();
                // An unfinished job may be done already, but it is the engine's report that says how.
                let may_differ = renamed || entry.state != entry.resolve(&state) || entry.state == JobState::Failed;
                if may_differ && !entry.is_unfinished() {
                    changed |= self.show(&job.output, published);
                }
            } else {
                let (job, queued_in) = (job.clone(), self.round);
                let (state, request, was_preempted, reviewed, cancelled, ended) = Default::default();
                let output = job.output.clone();
                self.entries.insert(
                    output.clone(),
                    Entry { job, state, queued_in, request, was_preempted, reviewed, running, cancelled, ended },
                );
                changed |= self.show(&output, published) || running;
            }
        }
        changed
    }

    pub fn is_current(&self, job: &Job) -> bool {
        self.entries.get(&job.output).is_some_and(|entry| is_same_work(&entry.job, job) && !entry.cancelled)
    }

    /// Marks a job as pre-empted. Returns false if it already was.
    pub fn preempt_once(&mut self, output: &str) -> bool {
        self.entries.get_mut(output).is_some_and(|entry| !std::mem::replace(&mut entry.was_preempted, true))
    }

    /// Whether a retry ended just as the try before it.
    pub fn is_repeat(&self, job: &Job, report: &Report) -> bool {
        let ended = self.entries.get(&job.output).and_then(|entry| entry.ended.as_ref());
        ended.is_some_and(|(outcome, diagnostics)| *outcome == report.outcome && *diagnostics == report.diagnostics)
    }

    pub fn start(&mut self, job: &Job, published: &mut Update) {
        self.change(&job.output, published, |entry| entry.running = true);
    }

    pub fn finish(&mut self, job: &Job, outcome: Outcome, diagnostics: Vec<Diagnostic>, published: &mut Update) {
        self.change(&job.output, published, |entry| {
            entry.running = false;
            if outcome != Outcome::Cancelled && is_same_work(&entry.job, job) {
                (entry.request, entry.was_preempted, entry.cancelled) = (None, false, false);
                entry.ended = Some((outcome, diagnostics));
            }
        });
    }

    /// Running again cannot help a job that the plan found at fault, nor one that is fresh.
    pub fn request(&mut self, output: &str, request: Request, published: &mut Update) {
        self.change(output, published, |entry| {
            let wanted = match request {
                Request::Retry => entry.state == JobState::Failed && !entry.cancelled,
                Request::Requested | Request::Forced => entry.state != JobState::Fresh,
            };
            if wanted && entry.job.errors.is_empty() {
                (entry.request, entry.cancelled) = (entry.request.max(Some(request)), false);
            }
        });
    }

    pub fn cancel(&mut self, output: &str, published: &mut Update) {
        self.change(output, published, |entry| (entry.request, entry.cancelled) = (None, true));
    }

    pub fn outputs(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<String> {
        self.entries.values().filter(|entry| wanted(entry)).map(|entry| entry.job.output.clone()).collect()
    }

    fn change(&mut self, output: &str, published: &mut Update, change: impl FnOnce(&mut Entry)) {
        self.entries.get_mut(output).map(change);
        self.show(output, published);
    }

    /// Publishes the job's state to clients, and returns whether it has just been queued.
    fn show(&mut self, output: &str, published: &mut Update) -> bool {
        let Some(entry) = self.entries.get_mut(output) else { return false };
        let state = self.engine.state(&entry.job);
        let was = entry.state;
        entry.state = entry.resolve(&state);
        if was == JobState::Fresh && entry.state != JobState::Fresh {
            (entry.queued_in, entry.reviewed, entry.ended) = (self.round, false, None);
        }
        let shown = published.job(output);
        let mut job = crate::wire::job(&entry.job);
        job.set_state(entry.state);
        job.stale = entry.state != JobState::Fresh && self.engine.root().join(output).is_file();
        job.reason = match &state {
            State::Stale(reason) => crate::wire::truncated(&reason.to_string()),
            _ => shown.map(|shown| shown.reason.clone()).unwrap_or_default(),
        };
        let reported = entry.ended.iter().flat_map(|(_, diagnostics)| diagnostics);
        match (entry.state, &state) {
            (JobState::Fresh, _) => {
                job.key = entry.job.key.to_string();
                job.set_outcome(entry.outcome());
                if let Some(shown) = shown.filter(|shown| shown.key == job.key) {
                    (job.verdict, job.review) = (shown.verdict, shown.review.clone());
                    job.clips
                        .iter_mut()
                        .zip(&shown.clips)
                        .for_each(|(clip, shown)| clip.review.clone_from(&shown.review));
                }
                job.diagnostics = crate::wire::few_diagnostics(reported);
            }
            (JobState::Failed, _) if entry.cancelled => {
                let why = Diagnostic::error("cancelled").with_help("it is built when an input changes, or on request");
                job.diagnostics = crate::wire::few_diagnostics([&why]);
            }
            (JobState::Failed, State::Failed(errors)) => job.diagnostics = crate::wire::few_diagnostics(errors),
            (JobState::Failed, _) => job.diagnostics = crate::wire::few_diagnostics(reported),
            _ => {}
        }
        published.put_job(job);
        entry.state == JobState::Queued && was != JobState::Queued
    }
}

impl Entry {
    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, JobState::Queued | JobState::Running)
    }

    pub fn outcome(&self) -> wire::Outcome {
        match self.ended {
            Some((Outcome::Built, _)) => wire::Outcome::Built,
            Some((Outcome::Restored, _)) => wire::Outcome::Restored,
            _ => wire::Outcome::Untouched,
        }
    }

    /// Whether its solves went well and the disk refused the result, which may fix unseen.
    pub fn failed_to_write(&self) -> bool {
        let errors = self.ended.iter().flat_map(|(_, diagnostics)| diagnostics).filter(|found| found.is_error());
        // The lock and the lists of outputs are written on the way to an output.
        let is_written = |file: &str| file == self.job.output || file.contains(".rigcast");
        self.state == JobState::Failed && errors.into_iter().any(|error| error.file().is_none_or(is_written))
    }

    fn resolve(&self, state: &State) -> JobState {
        match state {
            _ if self.running => JobState::Running,
            State::Fresh => JobState::Fresh,
            _ if self.cancelled => JobState::Failed,
            _ if self.request.is_some() => JobState::Queued,
            State::Stale(_) if !matches!(self.ended, Some((Outcome::Failed, _))) => JobState::Queued,
            State::Stale(_) | State::Failed(_) => JobState::Failed,
        }
    }
}

fn is_same_work(a: &Job, b: &Job) -> bool {
    a.key == b.key && a.errors.is_empty() == b.errors.is_empty()
}
