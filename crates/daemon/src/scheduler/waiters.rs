//! Calls that wait for jobs. Each waits only for those that were unfinished when it came, so later
//! edits elsewhere cannot keep it waiting.

use rigcast_proto::v1::{BuildResponse, JobState, Outcome};
use tokio::sync::oneshot;
use tonic::Status;

use super::jobs::{Entry, JobTable};

pub type Reply = oneshot::Sender<Result<BuildResponse, Status>>;

pub struct Waiter {
    unfinished: std::collections::HashSet<String>,
    counts: BuildResponse,
    pub wants_reviews: bool,
    reply: Reply,
}

impl Waiter {
    pub fn new(outputs: Vec<String>, job_table: &JobTable, wants_reviews: bool, reply: Reply) -> Self {
        let mut waiter =
            Self { unfinished: Default::default(), counts: BuildResponse::default(), wants_reviews, reply };
        for output in outputs {
            match job_table.entries.get(&output).map(|entry| entry.state) {
                Some(JobState::Fresh) => waiter.counts.fresh += 1,
                Some(JobState::Failed) => waiter.counts.failed += 1,
                _ => _ = waiter.unfinished.insert(output),
            }
        }
        waiter
    }

    /// Checks whether one job has finished.
    pub fn note(&mut self, output: &str, job_table: &JobTable) {
        let entry = job_table.entries.get(output);
        if !entry.is_some_and(Entry::is_unfinished) && self.unfinished.remove(output) {
            entry.into_iter().for_each(|entry| *self.count_of(entry) += 1);
        }
    }

    pub fn note_all(&mut self, job_table: &JobTable) {
        self.unfinished.clone().iter().for_each(|output| self.note(output, job_table));
    }

    pub fn is_done(&self) -> bool {
        self.unfinished.is_empty()
    }

    pub fn has_left(&self) -> bool {
        self.reply.is_closed()
    }

    pub fn answer(self) {
        _ = self.reply.send(Ok(self.counts));
    }

    fn count_of(&mut self, entry: &Entry) -> &mut u32 {
        match entry.outcome() {
            _ if entry.state == JobState::Failed => &mut self.counts.failed,
            Outcome::Built => &mut self.counts.built,
            Outcome::Restored => &mut self.counts.restored,
            Outcome::Untouched | Outcome::Unspecified => &mut self.counts.fresh,
        }
    }
}
