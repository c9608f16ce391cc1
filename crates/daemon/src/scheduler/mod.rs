//! The loop that keeps the outputs up to date: look at the files, plan, hand jobs to the engine.
//!
//! It runs on a thread of its own, and the engine on others, so a new plan is made while jobs run.

mod commands;
mod ledger;
mod lookout;
mod planning;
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
use self::ledger::{Entry, Ledger, Request};
use self::lookout::Lookout;
pub use self::planning::problems;
use self::reviews::Reviews;
use self::run::{Progress, Run};
use self::waiters::Waiter;
use crate::Options;
use crate::board::Board;
use crate::previews::Previews;

const MOST_QUEUED: usize = 1024;
/// Housekeeping waits this long after the last job, in case another save follows.
const IDLE: Duration = Duration::from_millis(500);
/// A write that the disk refused is tried again after this, then twice as late each time.
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// What the service shares with the scheduler.
pub struct Shared {
    pub engine: Arc<Engine>,
    pub board: Arc<Board>,
    pub previews: Previews,
    /// None until the files have first been read.
    pub plan: watch::Sender<Option<Arc<Plan>>>,
    pub commands: Sender<Command>,
}

pub struct Scheduler {
    shared: Arc<Shared>,
    threads: Option<usize>,
    lookout: Lookout,
    ledger: Ledger,
    reviews: Reviews,
    waiters: Vec<Waiter>,
    run: Option<Run>,
    commands: Receiver<Command>,
    woken: Receiver<()>,
    progress: (Sender<Progress>, Receiver<Progress>),
    /// Of the files, as last logged.
    diagnostics: Vec<Diagnostic>,
    /// What the engine said of the latest run as a whole.
    warnings: Vec<Diagnostic>,
    orphans: BTreeSet<String>,
    tidy_at: Option<Instant>,
    retry_at: Option<Instant>,
    retry_after: Duration,
}

impl Scheduler {
    pub fn new(engine: Engine, board: Board, options: &Options) -> (Self, Arc<Shared>) {
        let ((commands, inbox), (wake, woken)) = (bounded(MOST_QUEUED), bounded(1));
        let (engine, board) = (Arc::new(engine), Arc::new(board));
        let shared =
            Arc::new(Shared { engine, board, previews: Previews::default(), plan: watch::Sender::new(None), commands });
        let scheduler = Self {
            shared: shared.clone(),
            threads: options.threads,
            lookout: Lookout::new(&options.root, options.poll, wake),
            ledger: Ledger::new(shared.engine.clone()),
            reviews: Reviews::default(),
            waiters: Vec::new(),
            run: None,
            commands: inbox,
            woken,
            progress: bounded(MOST_QUEUED),
            diagnostics: Vec::new(),
            warnings: Vec::new(),
            orphans: BTreeSet::new(),
            tidy_at: None,
            retry_at: None,
            retry_after: FIRST_RETRY,
        };
        (scheduler, shared)
    }

    /// Runs until told to stop, or until `before_look` says that it must.
    pub fn run(mut self, mut before_look: impl FnMut() -> bool) {
        loop {
            let due = [self.tidy_at, self.retry_at].into_iter().flatten().fold(self.lookout.next_due(), Instant::min);
            let (mut commands, mut progress) = (Vec::new(), Vec::new());
            select_biased! {
                recv(self.commands) -> command => commands.extend(command),
                recv(self.progress.1) -> news => progress.extend(news),
                recv(self.woken) -> _ => {}
                recv(at(due)) -> _ => {}
            }
            commands.extend(self.commands.try_iter().take(MOST_QUEUED));
            progress.extend(self.progress.1.try_iter().take(MOST_QUEUED));
            progress.into_iter().for_each(|news| self.hear(news));

            let at_once =
                commands.iter().any(|command| matches!(command, Command::Wait { .. } | Command::Build { .. }));
            let look = self.lookout.take_due(at_once);
            if commands.iter().any(|command| matches!(command, Command::Stop)) || (look.is_some() && !before_look()) {
                return self.stop();
            }
            let began = Instant::now();
            let plan = look.as_ref().and_then(|look| self.replan(look));
            let took = began.elapsed();
            commands.into_iter().for_each(|command| self.obey(command, plan.is_some()));
            self.retry_writes();
            self.dispatch();
            // Watches are brought up to date only now, so that the work need not wait for them.
            if let Some(look) = look {
                self.follow(look.depth, took);
            }
            self.conclude();
        }
    }

    fn plan(&self) -> Option<Arc<Plan>> {
        self.shared.plan.borrow().clone()
    }

    fn request(&mut self, outputs: &[String], request: Request) {
        if outputs.is_empty() {
            return;
        }
        self.shared.board.update(|board| {
            outputs.iter().for_each(|output| self.ledger.request(output, request, board));
            board.unsettle_if_busy();
        });
        if request != Request::Retry {
            self.interrupt(false);
        }
    }

    /// Ends the current run early, so that the next can take the jobs in a new order. Outdated work
    /// is cancelled; with `make_way`, so is sound work that has not given way before.
    fn interrupt(&mut self, make_way: bool) {
        let Some(run) = &self.run else { return };
        let previewed = self.shared.previews.now();
        run.wind_down(|job| {
            let may_give_way = make_way && !previewed(&crate::wire::job(job));
            !self.ledger.is_current(job) || may_give_way && self.ledger.give_way(&job.output)
        });
    }

    fn retry_writes(&mut self) {
        if self.retry_at.take_if(|due| *due <= Instant::now()).is_some() {
            self.retry_after = LONGEST_RETRY.min(self.retry_after * 2);
            self.request(&self.ledger.outputs(Entry::failed_to_write), Request::Retry);
        }
    }

    fn dispatch(&mut self) {
        let Some(plan) = self.plan().filter(|_| self.run.is_none() && self.shared.board.read().totals.queued > 0)
        else {
            return;
        };
        let mut queued: Vec<&Entry> =
            self.ledger.entries.values().filter(|entry| entry.state == JobState::Queued).collect();
        let force = queued.iter().any(|entry| entry.request == Some(Request::Forced));
        queued.retain(|entry| !force || entry.request == Some(Request::Forced));
        let (previewed, state) = (self.shared.previews.now(), self.shared.board.read());
        queued.sort_by_cached_key(|entry| {
            let is_previewed = state.jobs.get(&entry.job.output).is_some_and(|job| previewed(job));
            let urgency = (is_previewed, entry.request > Some(Request::Retry), entry.queued_in);
            // Jobs of one source stay together, so that it is read once.
            (Reverse(urgency), entry.job.solves.first().map(|solve| &solve.source), &entry.job.output)
        });
        drop(state);
        let jobs = queued.into_iter().map(|entry| entry.job.clone()).collect();
        let notice = self.lookout.watcher.own_write_notice();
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

    fn hear(&mut self, news: Progress) {
        let board = self.shared.board.clone();
        match news {
            Progress::Started(job) => board.update(|board| self.ledger.start(&job, board)),
            Progress::Finished(job, report) => {
                log_end(&job, &report, self.ledger.is_repeat(&job, &report));
                board.update(|board| self.ledger.finish(&job, report.outcome, report.diagnostics, board));
                self.waiters.iter_mut().for_each(|waiter| waiter.note(&job.output, &self.ledger));
                // It may have left the plan just as its output was being written.
                if let Some(plan) = self.plan().filter(|plan| plan.job(&job.output).is_none()) {
                    self.publish_orphans(&plan);
                }
            }
            Progress::Warning(warning) => {
                if !self.warnings.contains(&warning) && self.warnings.len() < MOST_QUEUED {
                    self.warnings.push(warning);
                }
            }
            Progress::RunEnded { panicked } => self.end_run(panicked),
            Progress::Reviewed(pass, job, review) => self.reviews.hear(pass, &job, review, &mut self.ledger, &board),
        }
    }

    fn end_run(&mut self, panicked: bool) {
        self.run = None;
        if panicked {
            let why = Diagnostic::error("rigcast failed while building; the daemon's log has the details");
            let jobs: Vec<_> = self
                .ledger
                .entries
                .values()
                .filter(|entry| entry.is_unfinished())
                .map(|entry| entry.job.clone())
                .collect();
            self.shared.board.update(|board| {
                jobs.iter().for_each(|job| self.ledger.finish(job, Outcome::Failed, vec![why.clone()], board))
            });
            self.waiters.iter_mut().for_each(|waiter| waiter.note_all(&self.ledger));
        }
        if self.ledger.entries.values().any(Entry::failed_to_write) {
            self.retry_at = Some(Instant::now() + self.retry_after);
        } else {
            (self.retry_at, self.retry_after) = (None, FIRST_RETRY);
        }
        self.tidy_at = Some(Instant::now() + IDLE);
        if let Some(plan) = self.plan() {
            self.publish_diagnostics(&plan);
        }
    }

    /// Tidies up, reviews, and answers those who wait, as far as the work in hand allows.
    fn conclude(&mut self) {
        let totals = self.shared.board.read().totals;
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
                self.lookout.watcher.note_settled();
                self.shared.board.update(|board| board.set_settled(true));
                tracing::info!("{}", crate::wire::summary(&totals));
            }
            self.reviews.resume(&self.shared.engine, plan, &self.ledger, &self.progress.0);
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
            self.progress.1.iter().find(|news| matches!(news, Progress::RunEnded { .. }));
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
