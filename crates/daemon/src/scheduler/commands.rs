//! What clients ask of the scheduler.

use rigcast_proto::v1::JobState;
use tokio::sync::oneshot;
use tonic::Status;

use super::Scheduler;
use super::jobs::{Entry, Request};
use super::waiters::{Reply, Waiter};
use crate::filter::Filter;

pub enum Command {
    Wait {
        reviews: bool,
        reply: Reply,
    },
    Build {
        filter: Filter,
        force: bool,
        reply: Reply,
    },
    Cancel {
        filter: Filter,
        reply: oneshot::Sender<Result<u32, Status>>,
    },
    /// Someone has begun to look at other jobs.
    Reorder,
    /// Orphans have been removed.
    Cleaned,
    Stop,
}

impl Scheduler {
    pub(super) fn handle_command(&mut self, command: Command, has_planned: bool) {
        let published = self.shared.published.clone();
        let chosen = |filter: &Filter| -> Vec<String> {
            published.read().jobs.values().filter(|job| filter.matches(job)).map(|job| job.output.clone()).collect()
        };
        match command {
            Command::Wait { reply, .. } | Command::Build { reply, .. } if !has_planned => {
                _ = reply.send(Err(Status::internal("the workspace could not be planned; the daemon's log says why")));
            }
            Command::Wait { reviews, reply } => {
                self.request(&self.job_table.outputs(Entry::failed_to_write), Request::Retry);
                self.waiters.push(Waiter::new(
                    self.job_table.outputs(Entry::is_unfinished),
                    &self.job_table,
                    reviews,
                    reply,
                ));
            }
            Command::Build { filter, force, reply } => {
                let outputs = chosen(&filter);
                if outputs.is_empty() && !filter.is_everything && !filter.only_failed {
                    return drop(reply.send(Err(Status::not_found("the selection matches no job"))));
                }
                self.request(&outputs, if force { Request::Forced } else { Request::Requested });
                self.waiters.push(Waiter::new(outputs, &self.job_table, false, reply));
            }
            Command::Cancel { filter, reply } => {
                let mut outputs = chosen(&filter);
                outputs.retain(|output| self.job_table.entries.get(output).is_some_and(Entry::is_unfinished));
                published
                    .update(|published| outputs.iter().for_each(|output| self.job_table.cancel(output, published)));
                self.waiters.iter_mut().for_each(|waiter| waiter.note_all(&self.job_table));
                self.interrupt(false);
                _ = reply.send(Ok(outputs.len() as u32));
            }
            Command::Reorder => {
                let previewed = self.shared.previews.now();
                let jumps_queue =
                    published.read().jobs.values().any(|job| job.state() == JobState::Queued && previewed(job));
                if jumps_queue {
                    self.interrupt(true);
                }
            }
            Command::Cleaned => self.plan().iter().for_each(|plan| self.publish_orphans(plan)),
            Command::Stop => {}
        }
    }
}
