//! The state that clients see. Every change to it is an event, logged under the same lock, so a
//! snapshot and the events after it always add up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::{
    Cursor, Diagnostic, DiagnosticsChanged, FilesChanged, Job, JobState, JobsChanged, Review, Severity, Totals, Verdict,
};
use tokio::sync::watch;

use crate::events::EventLog;
use crate::paging::batches;
use crate::wire::Reviewed;

const MAX_DIAGNOSTICS_OF_A_FILE: usize = 200;
const MAX_PATHS_OF_AN_EVENT: usize = 200;

pub struct PublishedState {
    instance: String,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
pub struct State {
    pub jobs: BTreeMap<String, Arc<Job>>,
    /// By file.
    pub diagnostics: BTreeMap<String, Vec<Diagnostic>>,
    pub reviews: BTreeMap<String, Review>,
    pub orphans: BTreeSet<String>,
    pub totals: Totals,
    pub polling: bool,
    pub log: EventLog,
}

impl PublishedState {
    pub fn new(instance: String) -> Self {
        Self { instance, state: Mutex::default(), changed: watch::Sender::new(()) }
    }

    pub fn read(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn cursor(&self, sequence: u64) -> Cursor {
        Cursor { instance: self.instance.clone(), sequence }
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Clients see all that `edit` does at once.
    pub fn update<T>(&self, edit: impl FnOnce(&mut Update<'_>) -> T) -> T {
        let mut state = self.state.lock();
        let (totals, latest) = (state.totals, state.log.latest());
        let mut update = Update { state: &mut state, changed: BTreeSet::new(), removed: Vec::new() };
        let result = edit(&mut update);
        update.log_jobs();
        if state.totals != totals {
            let event = Event::Totals(state.totals);
            state.log.push(event);
        }
        if state.log.latest() != latest {
            self.changed.send_replace(());
        }
        result
    }
}

pub struct Update<'a> {
    state: &'a mut State,
    changed: BTreeSet<String>,
    removed: Vec<Job>,
}

impl Update<'_> {
    pub fn job(&self, output: &str) -> Option<&Job> {
        self.state.jobs.get(output).map(AsRef::as_ref)
    }

    pub fn put_job(&mut self, job: Job) {
        if self.job(&job.output) == Some(&job) {
            return;
        }
        if job.verdict() == Verdict::Unspecified {
            self.state.reviews.remove(&job.output);
        }
        tally(&mut self.state.totals, &job, 1);
        self.changed.insert(job.output.clone());
        if let Some(old) = self.state.jobs.insert(job.output.clone(), Arc::new(job)) {
            tally(&mut self.state.totals, &old, -1);
        }
    }

    pub fn change_job(&mut self, output: &str, change: impl FnOnce(&mut Job)) {
        if let Some(mut job) = self.job(output).cloned() {
            change(&mut job);
            self.put_job(job);
        }
    }

    pub fn retain_jobs(&mut self, keep: impl Fn(&str) -> bool) {
        for (output, job) in self.state.jobs.extract_if(.., |output, _| !keep(output)) {
            tally(&mut self.state.totals, &job, -1);
            self.state.reviews.remove(&output);
            self.removed.push(Arc::unwrap_or_clone(job));
        }
    }

    pub(crate) fn put_review(&mut self, Reviewed { review, summary, clips }: Reviewed) {
        let verdict = if review.passed { Verdict::Passed } else { Verdict::Failed };
        self.change_job(&review.output, |job| {
            job.set_verdict(verdict);
            job.review = Some(summary);
            job.clips.iter_mut().zip(clips).for_each(|(clip, summary)| clip.review = Some(summary));
        });
        if self.state.reviews.get(&review.output) != Some(&review) {
            // Findings can move to other lines while the verdict stays.
            self.changed.insert(review.output.clone());
            self.state.reviews.insert(review.output.clone(), review);
        }
    }

    /// Replaces the diagnostics of all files.
    pub fn set_diagnostics(&mut self, all: Vec<Diagnostic>) {
        let count = |severity| all.iter().filter(|diagnostic| diagnostic.severity() == severity).count() as u32;
        (self.state.totals.errors, self.state.totals.warnings) = (count(Severity::Error), count(Severity::Warning));
        let mut by_file: BTreeMap<String, Vec<Diagnostic>> = BTreeMap::new();
        for diagnostic in all {
            let of_file = by_file.entry(diagnostic.file.clone()).or_default();
            of_file.extend((of_file.len() < MAX_DIAGNOSTICS_OF_A_FILE).then_some(diagnostic));
        }
        let before = std::mem::replace(&mut self.state.diagnostics, by_file);
        let State { diagnostics: now, log, .. } = &mut *self.state;
        let files: BTreeSet<&String> = before.keys().chain(now.keys()).collect();
        for file in files.into_iter().filter(|&file| before.get(file) != now.get(file)) {
            let diagnostics = now.get(file).cloned().unwrap_or_default();
            log.push(Event::Diagnostics(DiagnosticsChanged { file: file.clone(), diagnostics }));
        }
    }

    pub fn set_orphans(&mut self, orphans: BTreeSet<String>) {
        self.state.totals.orphans = orphans.len() as u32;
        self.state.orphans = orphans;
    }

    pub fn set_polling(&mut self, polling: bool) {
        self.state.polling = polling;
    }

    pub fn set_settled(&mut self, settled: bool) {
        self.state.totals.settled = settled;
    }

    pub fn unsettle_if_busy(&mut self) {
        self.state.totals.settled &= self.state.totals.queued + self.state.totals.running == 0;
    }

    pub fn publish_changed_files(&mut self, paths: &[String], lost: bool) {
        let incomplete = lost || paths.len() > MAX_PATHS_OF_AN_EVENT;
        let paths = paths.iter().take(MAX_PATHS_OF_AN_EVENT).cloned().collect();
        self.state.log.push(Event::Files(FilesChanged { paths, incomplete }));
    }

    fn log_jobs(self) {
        let State { jobs, log, .. } = self.state;
        for removed in batches(self.removed) {
            log.push(Event::Jobs(JobsChanged { jobs: Vec::new(), removed }));
        }
        for jobs in batches(self.changed.iter().filter_map(|output| jobs.get(output)).map(|job| Job::clone(job))) {
            log.push(Event::Jobs(JobsChanged { jobs, removed: Vec::new() }));
        }
    }
}

fn tally(totals: &mut Totals, job: &Job, step: i32) {
    let by_state = match job.state() {
        JobState::Unspecified | JobState::Queued => &mut totals.queued,
        JobState::Running => &mut totals.running,
        JobState::Fresh => &mut totals.fresh,
        JobState::Failed => &mut totals.failed,
    };
    let by_verdict = match job.verdict() {
        Verdict::Unspecified => None,
        Verdict::Passed => Some(&mut totals.review_passed),
        Verdict::Failed => Some(&mut totals.review_failed),
    };
    by_verdict.into_iter().chain([by_state]).for_each(|count| *count = count.saturating_add_signed(step));
}
