//! Reviews fresh outputs in the background, on one thread, whenever nothing is being built.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use crossbeam_channel::Sender;
use rigcast_build::review::Reviewer;
use rigcast_build::{Engine, Job, Plan};
use rigcast_proto::v1::JobState;

use super::jobs::JobTable;
use super::run::Progress;
use crate::published::PublishedState;
use crate::wire::Reviewed;

/// The files that only reviews read.
const SETTINGS: [&str; 2] = [rigcast_config::REVIEW_FILE, "configs/approvals"];

#[derive(Default)]
pub struct Reviews {
    /// The pass whose results count. An older one stops after the job that it is on.
    pass: Arc<AtomicU64>,
    /// The results that this pass has yet to give.
    awaited: usize,
    /// Held by the thread that is reviewing, so that abandoned passes do not pile up on the cores.
    permit: Arc<parking_lot::Mutex<()>>,
    settings: Vec<(PathBuf, u64, Option<SystemTime>)>,
}

impl Reviews {
    pub fn is_done(&self) -> bool {
        self.awaited == 0
    }

    pub fn pause(&mut self) {
        self.pass.fetch_add(1, Ordering::Relaxed);
        self.awaited = 0;
    }

    /// Findings point at lines of documents, so any edit can move them.
    pub fn outdate(&mut self, job_table: &mut JobTable) {
        self.pause();
        job_table.entries.values_mut().for_each(|entry| entry.reviewed = false);
    }

    pub fn check_settings(&mut self, root: &Path, job_table: &mut JobTable) {
        let files =
            SETTINGS.iter().flat_map(|name| walkdir::WalkDir::new(root.join(name)).sort_by_file_name()).flatten();
        let stamp = |file: walkdir::DirEntry| {
            file.metadata().map(|about| (file.into_path(), about.len(), about.modified().ok()))
        };
        let settings: Vec<_> = files.flat_map(stamp).collect();
        if settings != self.settings {
            self.settings = settings;
            self.outdate(job_table);
        }
    }

    pub fn resume(
        &mut self,
        engine: &Arc<Engine>,
        plan: &Arc<Plan>,
        job_table: &JobTable,
        progress: &Sender<Progress>,
    ) {
        if !self.is_done() {
            return;
        }
        let mut due: Vec<_> =
            job_table.entries.values().filter(|entry| entry.state == JobState::Fresh && !entry.reviewed).collect();
        due.sort_by_key(|entry| std::cmp::Reverse(entry.queued_in));
        let jobs: Vec<Arc<Job>> = due.into_iter().map(|entry| entry.job.clone()).collect();
        self.awaited = jobs.len();
        if jobs.is_empty() {
            return;
        }
        let (engine, plan, progress) = (engine.clone(), plan.clone(), progress.clone());
        let (current, permit, pass) = (self.pass.clone(), self.permit.clone(), self.pass.load(Ordering::Relaxed));
        std::thread::spawn(move || {
            let is_current = || current.load(Ordering::Relaxed) == pass;
            let _permit = loop {
                match permit.try_lock_for(std::time::Duration::from_millis(50)) {
                    _ if !is_current() => return,
                    Some(permit) => break permit,
                    None => {}
                }
            };
            let reviewer = catch_unwind(AssertUnwindSafe(|| Reviewer::new(&engine, &plan))).ok();
            for job in jobs.into_iter().take_while(|_| is_current()) {
                let review =
                    reviewer.as_ref().and_then(|reviewer| catch_unwind(AssertUnwindSafe(|| reviewer.job(&job))).ok());
                _ = progress.send(Progress::Reviewed(pass, job, review.as_ref().map(crate::wire::reviewed)));
            }
        });
    }

    pub fn handle_progress(
        &mut self,
        pass: u64,
        job: &Job,
        reviewed: Option<Reviewed>,
        job_table: &mut JobTable,
        published: &PublishedState,
    ) {
        if pass != self.pass.load(Ordering::Relaxed) {
            return;
        }
        self.awaited -= 1;
        let entry = job_table.entries.get_mut(&job.output);
        let Some(entry) = entry.filter(|entry| entry.state == JobState::Fresh && entry.job.key == job.key) else {
            return;
        };
        entry.reviewed = true;
        let Some(reviewed) = reviewed else { return tracing::error!("{} could not be reviewed", job.output) };
        let review = &reviewed.review;
        let is_new = published.read().reviews.get(&job.output).is_none_or(|known| known.passed);
        if let Some(first) =
            review.findings.first().and_then(|first| first.diagnostic.as_ref()).filter(|_| is_new && !review.passed)
        {
            tracing::warn!("{} fails review: {}", job.output, crate::wire::describe(first));
        }
        published.update(|published| published.put_review(reviewed));
    }
}
