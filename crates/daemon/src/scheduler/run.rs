//! One pass of the engine over a list of jobs, on its own thread, which can be cut short job by job.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam_channel::Sender;
use parking_lot::Mutex;
use rigcast_build::{Engine, Event, Job, Outcome, Report, RunOptions};
use rigcast_config::Diagnostic;

/// Messages from the scheduler's worker threads.
pub enum Progress {
    Started(Arc<Job>),
    Finished(Arc<Job>, Report),
    Warning(Diagnostic),
    RunEnded {
        panicked: bool,
    },
    /// With the number of its pass.
    Reviewed(u64, Arc<Job>, Option<crate::wire::Reviewed>),
}

#[derive(Default)]
struct Gate {
    closed: bool,
    admitted: HashMap<String, (Arc<Job>, Arc<AtomicBool>)>,
}

pub struct Run {
    gate: Arc<Mutex<Gate>>,
    abandoned: Arc<AtomicBool>,
}

impl Run {
    pub fn start(
        engine: Arc<Engine>,
        jobs: Vec<Arc<Job>>,
        force: bool,
        threads: Option<usize>,
        before_write: impl Fn(&Job) + Send + Sync + 'static,
        progress: Sender<Progress>,
    ) -> Self {
        let run = Self { gate: Arc::default(), abandoned: Arc::default() };
        let (gate, abandoned) = (run.gate.clone(), run.abandoned.clone());
        std::thread::spawn(move || {
            let admit = |job: &Arc<Job>| {
                let mut gate = Some(gate.lock()).filter(|gate| !gate.closed)?;
                let cancel = Arc::<AtomicBool>::default();
                gate.admitted.insert(job.output.clone(), (job.clone(), cancel.clone()));
                before_write(job);
                Some(cancel)
            };
            let report_event = |event: Event| {
                let message = match event {
                    Event::Started(job) => Progress::Started(job.clone()),
                    Event::Finished(job, report) => {
                        if gate.lock().admitted.remove(&job.output).is_none() && report.outcome == Outcome::Cancelled {
                            return;
                        }
                        Progress::Finished(job.clone(), report.clone())
                    }
                    Event::Warning(warning) => Progress::Warning(warning.clone()),
                    Event::Waiting => return tracing::info!("waiting for another rigcast to finish building"),
                    Event::Planned(_) => return,
                };
                _ = progress.send(message);
            };
            let options =
                RunOptions { force, threads, cancel: Some(&abandoned), admit: Some(&admit), ..RunOptions::default() };
            let panicked = catch_unwind(AssertUnwindSafe(|| engine.run(&jobs, &options, &report_event))).is_err();
            _ = progress.send(Progress::RunEnded { panicked });
        });
        run
    }

    /// Starts no more jobs, and cancels those of the running ones that `cancel` picks.
    pub fn stop_admitting(&self, mut cancel: impl FnMut(&Job) -> bool) {
        let mut gate = self.gate.lock();
        gate.closed = true;
        for (_, flag) in gate.admitted.values().filter(|(job, _)| cancel(job)) {
            flag.store(true, Ordering::Relaxed);
        }
    }

    /// Also gives up waiting for another process's build.
    pub fn abandon(&self) {
        self.stop_admitting(|_| true);
        self.abandoned.store(true, Ordering::Relaxed);
    }
}
