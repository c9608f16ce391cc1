//! Runs jobs on all cores. The solves of one clip run together, and share its analysis.

mod queue;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use index_vec::IndexVec;
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_files::{Inputs, Writer};

use self::queue::{Group, JobId, Queue, Task};
use crate::disk::Stamp;
use crate::events::{Event, Outcome, Report, RunOptions, Summary};
use crate::memory::lock;
use crate::solve::{Solution, SolveControl};
use crate::{Engine, Job, Key, LastBuild, Reason};

const STACK_BYTES: usize = 16 << 20;

/// `Ok(None)` if it was cancelled.
type Solved = Result<Option<Solution>, Diagnostics>;

struct Pending<'a> {
    job: &'a Arc<Job>,
    reason: Reason,
    /// Its start time and its own cancel flag, or `None` if it was not admitted.
    admitted: OnceLock<Option<(Instant, Option<Arc<AtomicBool>>)>>,
    solved: Mutex<Vec<(usize, Solved)>>,
}

pub(crate) struct Run<'a> {
    engine: &'a Engine,
    options: &'a RunOptions<'a>,
    on_event: &'a (dyn Fn(Event) + Sync),
    pending: IndexVec<JobId, Pending<'a>>,
    protected: OnceLock<Arc<Inputs>>,
    summary: Mutex<Summary>,
}

impl<'a> Run<'a> {
    /// The caller holds the workspace's lock, or gives the `lock_error`. What is known of the outputs is current.
    pub fn all(
        engine: &'a Engine,
        jobs: &'a [Arc<Job>],
        lock_error: Option<&Diagnostic>,
        options: &'a RunOptions,
        on_event: &'a (dyn Fn(Event) + Sync),
    ) -> Summary {
        let (pending, protected, summary) = Default::default();
        let mut run = Self { engine, options, on_event, pending, protected, summary };
        let is_cancelled = options.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed));
        for job in jobs {
            let stale = lock(&engine.outputs).staleness(job);
            match stale.or((options.force || options.time_ops).then_some(Reason::Forced)) {
                _ if !job.errors.is_empty() => run.report(job, Report::new(Outcome::Failed, job.errors.clone())),
                None => run.report(job, Report::new(Outcome::Fresh, Vec::new())),
                Some(reason) => {
                    let mut errors = if options.force { Vec::new() } else { lock(&engine.outputs).losses(job) };
                    errors.extend(lock_error.filter(|_| !is_cancelled).cloned());
                    if errors.is_empty() {
                        run.pending.push(Pending { job, reason, admitted: OnceLock::new(), solved: Mutex::default() });
                    } else {
                        run.report(job, Report::new(Outcome::Failed, errors));
                    }
                }
            }
        }
        let _transfers = engine.share(run.pending.iter().map(|pending| pending.job), options.force || options.time_ops);
        let queue = Mutex::new(Queue::new(run.pending.iter_enumerated().map(|(id, pending)| (id, &**pending.job))));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let solves = run.pending.iter().map(|pending| pending.job.solves.len().max(1)).sum();
        std::thread::scope(|scope| {
            let spawn =
                |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || run.work(&queue));
            // Threads that the system refuses only slow the rest down.
            (1..options.threads.unwrap_or(cores).min(solves)).map(spawn).for_each(drop);
            run.work(&queue);
        });
        *lock(&run.summary)
    }

    fn work(&self, queue: &Mutex<Queue>) {
        loop {
            let Some(group) = lock(queue).next() else { return };
            let _reservation = group
                .tasks
                .first()
                .map(|task| self.engine.assets.budget.reserve_for_frames(task.solve.working_frames()));
            if let Some(id) = group.character {
                self.admit(&self.pending[id]);
                self.finish(&self.pending[id], Vec::new());
            }
            while let Some(task) = group.next_task() {
                let solved = self.solve(&group, task);
                for (&(id, slot), solved) in task.users.iter().zip(std::iter::repeat_n(solved, task.users.len())) {
                    let pending = &self.pending[id];
                    let mut all = lock(&pending.solved);
                    all.push((slot, solved));
                    if all.len() == pending.job.solves.len() {
                        all.sort_by_key(|(slot, _)| *slot);
                        self.finish(pending, all.drain(..).map(|(_, solved)| solved).collect());
                    }
                }
            }
        }
    }

    /// Returns whether the job is still wanted.
    fn admit(&self, pending: &Pending) -> bool {
        let is_set = |flag: Option<&AtomicBool>| flag.is_some_and(|flag| flag.load(Ordering::Relaxed));
        let admitted = pending.admitted.get_or_init(|| {
            let own = self.options.admit.filter(|_| !is_set(self.options.cancel)).map(|admit| admit(pending.job));
            (!is_set(self.options.cancel) && !matches!(own, Some(None))).then(|| {
                (self.on_event)(Event::Started(pending.job));
                (Instant::now(), own.flatten())
            })
        });
        admitted.as_ref().is_some_and(|(_, own)| !is_set(own.as_deref()) && !is_set(self.options.cancel))
    }

    fn solve(&self, group: &Group, task: &Task) -> Solved {
        let wanting: Vec<&Pending> =
            task.users.iter().map(|&(id, _)| &self.pending[id]).filter(|pending| self.admit(pending)).collect();
        let own_flag = match wanting[..] {
            [] => return Ok(None),
            [only] => only.admitted.get().and_then(|admitted| admitted.as_ref()?.1.as_deref()),
            _ => None,
        };
        let afresh = self.options.force || self.options.time_ops;
        if let Some(solution) = (!afresh).then(|| self.engine.restore(task.solve)).flatten() {
            return Ok(Some(solution));
        }
        let prepared = group.prepared(|| self.engine.prepare(task.solve))?;
        let control =
            SolveControl { cancel: own_flag.or(self.options.cancel), time_ops: self.options.time_ops, keep: true };
        self.engine.solve(task.solve, prepared, control)
    }

    fn finish(&self, pending: &Pending, solved: Vec<Solved>) {
        let mut report = Report::new(Outcome::Restored, Vec::new());
        if let Err(errors) = self.deliver(pending, solved, &mut report) {
            report.outcome = Outcome::Failed;
            report.diagnostics.extend(errors.0);
        }
        Diagnostic::tidy(&mut report.diagnostics);
        let began = pending.admitted.get().and_then(|admitted| Some(admitted.as_ref()?.0));
        self.engine.cache.take_warnings().iter().for_each(|warning| (self.on_event)(Event::Warning(warning)));
        self.report(pending.job, Report { elapsed: began.map_or(Duration::ZERO, |began| began.elapsed()), ..report });
    }

    fn deliver(&self, pending: &Pending, solved: Vec<Solved>, report: &mut Report) -> Result<(), Diagnostics> {
        let job = pending.job;
        let errors: Vec<Diagnostic> =
            solved.iter().filter_map(|solved| solved.as_ref().err()).flat_map(|errors| errors.0.clone()).collect();
        let solutions: Vec<Solution> = solved.into_iter().flatten().flatten().collect();
        if !self.admit(pending) || errors.is_empty() && solutions.len() < job.solves.len() {
            report.outcome = Outcome::Cancelled;
            return Ok(());
        } else if !errors.is_empty() {
            return Err(Diagnostics(errors));
        } else if solutions.is_empty() || solutions.iter().any(|solution| !solution.restored) {
            report.outcome = Outcome::Built;
        }
        for (solution, solve) in solutions.iter().zip(&job.solves) {
            report.diagnostics.extend(
                solve.file.contents.warnings.iter().map(|warning| Diagnostic::warning(warning).in_file(&solve.source)),
            );
            report.diagnostics.extend(solution.problems.iter().map(|problem| solve.diagnose(problem)));
            report.op_costs.extend_from_slice(&solution.op_costs);
            report.frames += solution.clip.timeline().frames;
        }
        let written = self.engine.write(job, solutions, None, None)?;
        report
            .diagnostics
            .extend(written.warnings.iter().map(|warning| Diagnostic::warning(warning).in_file(&job.output)));
        if self.admit(pending) {
            Ok(self.put_in_place(pending, &written.bytes, report.outcome)?)
        } else {
            report.outcome = Outcome::Cancelled;
            Ok(())
        }
    }

    fn put_in_place(&self, pending: &Pending, bytes: &[u8], outcome: Outcome) -> Result<(), Diagnostic> {
        let (job, hash) = (pending.job, Key::of_bytes(bytes));
        let (workspace, output) = (&job.export.workspace, &job.output);
        let (path, protected) =
            (workspace.path(output), self.protected.get_or_init(|| self.engine.protected(self.options.force)));
        let writer = Writer::protecting(protected);
        let unwritten = |error: rigcast_files::Error| Diagnostic::from(&error).in_file(output);
        workspace.check_links(output.rsplit_once('/').map_or("", |(folder, _)| folder))?;
        writer.check(&path, bytes).map_err(unwritten)?;
        {
            let mut outputs = lock(&self.engine.outputs);
            outputs.check_file(workspace, output);
            if outputs.would_lose_work(output, hash) && !self.options.force {
                let cause = if outputs.is_listed(output) {
                    "it was edited after rigcast wrote it"
                } else {
                    "rigcast did not write this file"
                };
                let error = Diagnostic::error(format!("{cause}, so it is left as it is")).in_file(output);
                return Err(error.with_help("move it away, or replace it with `rigcast build --failed --force`"));
            }
            outputs.announce(workspace, job, hash)?;
        }
        writer.write(&path, bytes).map_err(unwritten)?;
        let last = LastBuild { reason: pending.reason.clone(), keys: job.keys, restored: outcome == Outcome::Restored };
        lock(&self.engine.outputs).built(output, Stamp::of(&path).map(|stamp| (stamp, hash)), last);
        Ok(())
    }

    fn report(&self, job: &Arc<Job>, report: Report) {
        if matches!(report.outcome, Outcome::Failed | Outcome::Fresh) {
            // What stops a job from being planned is known without a record, and may go with no change of key.
            let errors = (report.outcome == Outcome::Failed)
                .then(|| if job.errors.is_empty() { report.diagnostics.clone() } else { Vec::new() });
            lock(&self.engine.outputs).ran(job, errors);
        }
        lock(&self.summary).count(report.outcome);
        (self.on_event)(Event::Finished(job, &report));
    }
}
