//! The loop that keeps the outputs up to date: look at the files, plan, hand jobs to the engine.
//!
//! It runs on a thread of its own, and the engine on others, so a new plan is made while jobs run.

mod commands;
mod jobs;
mod planning;
mod rescan;
mod reviews;
mod run;
mod waiters;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, at, bounded, select_biased};
use rigcast_build::{Engine, Job, Outcome, Plan};
use rigcast_config::Diagnostic;
use rigcast_proto::v1::JobState;
use tokio::sync::watch;

pub use self::commands::Command;
use self::jobs::{Entry, JobTable, Request};
pub use self::planning::problems;
use self::rescan::RescanScheduler;
use self::reviews::Reviews;
use self::run::{Progress, Run};
use self::waiters::Waiter;
use crate::Options;
use crate::previews::Previews;
use crate::published::PublishedState;

const MAX_QUEUED: usize = 1024;
/// Housekeeping waits this long after the last job, in case another save follows.
const IDLE: Duration = Duration::from_millis(500);
/// A write that the disk refused is tried again after this, then twice as late each time.
const FIRST_RETRY: Duration = Duration::from_secs(2);
const MAX_RETRY: Duration = Duration::from_secs(60);

/// What the service shares with the scheduler.
pub struct Shared {
    pub engine: Arc<Engine>,
    pub published: Arc<PublishedState>,
    pub previews: Previews,
    /// None until the files have first been read.
    pub plan: watch::Sender<Option<Arc<Plan>>>,
    pub commands: Sender<Command>,
}

pub struct Scheduler {
    shared: Arc<Shared>,
    threads: Option<usize>,
    rescans: RescanScheduler,
    job_table: JobTable,
    reviews: Reviews,
    waiters: Vec<Waiter>,
    run: Option<Run>,
    commands: Receiver<Command>,
    woken: Receiver<()>,
    progress: (Sender<Progress>, Receiver<Progress>),
    /// The problems of the files, as last logged.
    diagnostics: Vec<Diagnostic>,
    /// What the engine said of the latest run as a whole.
    warnings: Vec<Diagnostic>,
    orphans: BTreeSet<String>,
    tidy_at: Option<Instant>,
    retry_at: Option<Instant>,
    retry_after: Duration,
}

impl Scheduler {
    pub fn new(engine: Engine, published: PublishedState, options: &Options) -> (Self, Arc<Shared>) {
        let ((commands, inbox), (wake, woken)) = (bounded(MAX_QUEUED), bounded(1));
        let (engine, published) = (Arc::new(engine), Arc::new(published));
        let shared = Arc::new(Shared {
            engine,
            published,
            previews: Previews::default(),
            plan: watch::Sender::new(None),
            commands,
        });
        let scheduler = Self {
            shared: shared.clone(),
            threads: options.threads,
            rescans: RescanScheduler::new(&options.root, options.poll, wake),
            job_table: JobTable::new(shared.engine.clone()),
            reviews: Reviews::default(),
            waiters: Vec::new(),
            run: None,
            commands: inbox,
            woken,
            progress: bounded(MAX_QUEUED),
            diagnostics: Vec::new(),
            warnings: Vec::new(),
            orphans: BTreeSet::new(),
            tidy_at: None,
            retry_at: None,
            retry_after: FIRST_RETRY,
        };
        (scheduler, shared)
    }

    /// Runs until a `Stop` command, or until `before_rescan` returns false.
    pub fn run(mut self, mut before_rescan: impl FnMut() -> bool) {
        loop {
            let due = [self.tidy_at, self.retry_at].into_iter().flatten().fold(self.rescans.next_due(), Instant::min);
            let (mut commands, mut progress) = (Vec::new(), Vec::new());
            select_biased! {
                recv(self.commands) -> command => commands.extend(command),
                recv(self.progress.1) -> message => progress.extend(message),
                recv(self.woken) -> _ => {}
                recv(at(due)) -> _ => {}
            }
            commands.extend(self.commands.try_iter().take(MAX_QUEUED));
            progress.extend(self.progress.1.try_iter().take(MAX_QUEUED));
            progress.into_iter().for_each(|message| self.handle_progress(message));

            let at_once =
                commands.iter().any(|command| matches!(command, Command::Wait { .. } | Command::Build { .. }));
            let rescan = self.rescans.take_due(at_once);
            if commands.iter().any(|command| matches!(command, Command::Stop)) || (rescan.is_some() && !before_rescan())
            {
                return self.stop();
            }
            let began = Instant::now();
            let plan = rescan.as_ref().and_then(|rescan| self.replan(rescan));
            let took = began.elapsed();
            commands.into_iter().for_each(|command| self.handle_command(command, plan.is_some()));
            self.retry_writes();
            self.dispatch();
            // Watches are brought up to date only now, so that the work need not wait for them.
            if let Some(rescan) = rescan {
                self.follow(rescan.depth, took);
            }
            self.finish_round();
        }
    }

    fn plan(&self) -> Option<Arc<Plan>> {
        self.shared.plan.borrow().clone()
    }

    fn request(&mut self, outputs: &[String], request: Request) {
        if outputs.is_empty() {
            return;
        }
        self.shared.published.update(|published| {
            outputs.iter().for_each(|output| self.job_table.request(output, request, published));
            published.unsettle_if_busy();
        });
        if request != Request::Retry {
            self.interrupt(false);
        }
    }

    /// Ends the current run early, so that the next can take the jobs in a new order. Outdated work is cancelled. With
    /// `preempt`, so is current work that has not been pre-empted before.
    fn interrupt(&mut self, preempt: bool) {
        let Some(run) = &self.run else { return };
        let previewed = self.shared.previews.now();
        run.stop_admitting(|job| {
            let may_preempt = preempt && !previewed(&crate::wire::job(job));
            !self.job_table.is_current(job) || may_preempt && self.job_table.preempt_once(&job.output)
        });
    }

    fn retry_writes(&mut self) {
        if self.retry_at.take_if(|due| *due <= Instant::now()).is_some() {
            self.retry_after = MAX_RETRY.min(self.retry_after * 2);
            self.request(&self.job_table.outputs(Entry::failed_to_write), Request::Retry);
        }
    }

    fn dispatch(&mut self) {
        let Some(plan) = self.plan().filter(|_| self.run.is_none() && self.shared.published.read().totals.queued > 0)
        else {
            return;
        };
        let mut queued: Vec<&Entry> =
            self.job_table.entries.values().filter(|entry| entry.state == JobState::Queued).collect();
        let force = queued.iter().any(|entry| entry.request == Some(Request::Forced));
        queued.retain(|entry| !force || entry.request == Some(Request::Forced));
        let (previewed, state) = (self.shared.previews.now(), self.shared.published.read());
        queued.sort_by_cached_key(|entry| {
            let is_previewed = state.jobs.get(&entry.job.output).is_some_and(|job| previewed(job));
            let urgency = (is_previewed, entry.request > Some(Request::Retry), entry.queued_in);
            // Jobs of one source stay together, so that it is read once.
            (Reverse(urgency), entry.job.solves.first().map(|solve| &solve.source), &entry.job.output)
        });
        drop(state);
        let jobs = queued.into_iter().map(|entry| entry.job.clone()).collect();
        let notice = self.rescans.watcher.own_write_notice();
        let before_write = move |job: &Job| notice(plan.workspace.path(&job.output));
        self.reviews.pause();
        self.warnings.clear();
        self.run = Some(Run::start(
            self.shared.engine.clone(),
            jobs,
            force,
            self.threads,
            before_write,
            self.progress.0.clone(),
        ));
    }

    fn handle_progress(&mut self, message: Progress) {
        let published = self.shared.published.clone();
        match message {
            Progress::Started(job) => published.update(|published| self.job_table.start(&job, published)),
            Progress::Finished(job, report) => {
                log_end(&job, &report, self.job_table.is_repeat(&job, &report));
                published
                    .update(|published| self.job_table.finish(&job, report.outcome, report.diagnostics, published));
                self.waiters.iter_mut().for_each(|waiter| waiter.note(&job.output, &self.job_table));
                // It may have left the plan just as its output was being written.
                if let Some(plan) = self.plan().filter(|plan| plan.job(&job.output).is_none()) {
                    self.publish_orphans(&plan);
                }
            }
            Progress::Warning(warning) => {
                if !self.warnings.contains(&warning) && self.warnings.len() < MAX_QUEUED {
                    self.warnings.push(warning);
                }
            }
            Progress::RunEnded { panicked } => self.end_run(panicked),
            Progress::Reviewed(pass, job, review) => {
                self.reviews.handle_progress(pass, &job, review, &mut self.job_table, &published)
            }
        }
    }

    fn end_run(&mut self, panicked: bool) {
        self.run = None;
        if panicked {
            let why = Diagnostic::error("rigcast failed while building; the daemon's log has the details");
            let jobs: Vec<_> = self
                .job_table
                .entries
                .values()
                .filter(|entry| entry.is_unfinished())
                .map(|entry| entry.job.clone())
                .collect();
            self.shared.published.update(|published| {
                jobs.iter().for_each(|job| self.job_table.finish(job, Outcome::Failed, vec![why.clone()], published))
            });
            self.waiters.iter_mut().for_each(|waiter| waiter.note_all(&self.job_table));
        }
        if self.job_table.entries.values().any(Entry::failed_to_write) {
            self.retry_at = Some(Instant::now() + self.retry_after);
        } else {
            (self.retry_at, self.retry_after) = (None, FIRST_RETRY);
        }
        self.tidy_at = Some(Instant::now() + IDLE);
        if let Some(plan) = self.plan() {
            self.publish_diagnostics(&plan);
        }
    }

    /// Saves state, starts reviews and answers waiting calls, as far as the running work allows.
    fn finish_round(&mut self) {
        let totals = self.shared.published.read().totals;
        let is_busy = totals.queued + totals.running > 0;
        let plan = self.plan().filter(|_| !is_busy && self.run.is_none());
        self.waiters.retain(|waiter| !waiter.has_left());
        let is_due =
            self.tidy_at.take_if(|due| *due <= Instant::now() || plan.is_some() && !self.waiters.is_empty()).is_some();
        if let Some(plan) = &plan {
            if is_due {
                self.save();
            }
            if !totals.settled {
                self.rescans.watcher.note_settled();
                self.shared.published.update(|published| published.set_settled(true));
                tracing::info!("{}", crate::wire::summary(&totals));
            }
            self.reviews.resume(&self.shared.engine, plan, &self.job_table, &self.progress.0);
        }
        let is_reviewed = plan.is_some() && self.reviews.is_done();
        // The last job's end is followed at once by the run's, after which the totals say "settled".
        let can_answer = |waiter: &mut Waiter| {
            waiter.is_done() && if waiter.wants_reviews { is_reviewed } else { is_busy || plan.is_some() }
        };
        self.waiters.extract_if(.., can_answer).for_each(Waiter::answer);
    }

    /// Saving would make the folder of a workspace that is being removed again.
    fn save(&self) {
        if self.shared.engine.root().join(rigcast_config::MANIFEST).exists() {
            self.shared.engine.save();
        }
    }

    fn stop(self) {
        if let Some(run) = &self.run {
            run.abandon();
            self.progress.1.iter().find(|message| matches!(message, Progress::RunEnded { .. }));
        }
        self.save();
    }
}

fn log_end(job: &Job, report: &rigcast_build::Report, is_repeat: bool) {
    let (output, elapsed) = (&job.output, report.elapsed);
    match report.outcome {
        Outcome::Built => tracing::info!("built {output} in {elapsed:.0?}"),
        Outcome::Restored => tracing::info!("restored {output}"),
        Outcome::Failed if !is_repeat => {
            for error in report.diagnostics.iter().filter(|found| found.is_error()) {
                let job = if error.file() == Some(output) { String::new() } else { format!("{output} failed: ") };
                tracing::error!("{job}{error}");
            }
        }
        Outcome::Failed | Outcome::Fresh | Outcome::Cancelled => tracing::debug!("{output}: {:?}", report.outcome),
    }
}
