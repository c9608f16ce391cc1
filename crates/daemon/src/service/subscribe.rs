//! One subscriber's stream: a snapshot, then the log from there on.

use std::sync::Arc;

use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::{Cursor, Job, JobsChanged, Resync, Snapshot, SubscribeResponse, Topic};
use tokio::sync::mpsc::{Sender, error::SendError};
use tonic::Status;

use crate::events::Next;
use crate::filter::Filter;
use crate::paging::batches;
use crate::published::PublishedState;

/// Small events queue up, so that many share a write to the socket. A large one waits for an empty
/// queue, so that a stalled subscriber holds one at most.
pub const QUEUE: usize = 64;
const LARGE: usize = 2048;

type Reply = Result<SubscribeResponse, Status>;
type Disconnected = SendError<()>;

pub struct Subscriber {
    pub published: Arc<PublishedState>,
    pub filter: Arc<Filter>,
    pub topics: Vec<Topic>,
    pub sender: Sender<Reply>,
}

impl Subscriber {
    /// Ends only when a send finds the client gone.
    pub async fn feed(self, resume_after: Option<Cursor>) -> Result<(), Disconnected> {
        let mut changes = self.published.changes();
        let mut sequence = match resume_after {
            None => self.send_snapshot().await?,
            Some(cursor) if cursor == self.published.cursor(cursor.sequence) => cursor.sequence,
            Some(_) => self.resync().await?,
        };
        loop {
            let next = self.published.read().log.after(sequence);
            match next {
                Next::Event(event) => {
                    sequence += 1;
                    if let Some(event) = self.wanted_part(&event) {
                        self.send(Some(sequence), event).await?;
                    }
                }
                Next::NotYet => drop(changes.changed().await),
                Next::Missed => sequence = self.resync().await?,
            }
        }
    }

    async fn resync(&self) -> Result<u64, Disconnected> {
        self.send(None, Event::Resync(Resync {})).await?;
        self.send_snapshot().await
    }

    async fn send_snapshot(&self) -> Result<u64, Disconnected> {
        let (mut jobs, mut diagnostics) = (Vec::new(), Vec::new());
        let (totals, sequence) = {
            let state = self.published.read();
            if self.wants(Topic::Jobs) {
                jobs.extend(state.jobs.values().filter(|job| self.filter.matches(job)).cloned());
            }
            if self.wants(Topic::Diagnostics) {
                diagnostics.extend(state.diagnostics.values().flatten().cloned());
            }
            (state.totals, state.log.latest())
        };
        let jobs =
            batches(jobs.into_iter().map(Arc::unwrap_or_clone)).map(|jobs| Snapshot { jobs, ..Snapshot::default() });
        let diagnostics = batches(diagnostics).map(|diagnostics| Snapshot { diagnostics, ..Snapshot::default() });
        let mut parts = diagnostics.chain(jobs);
        let mut part = parts.next().unwrap_or_default();
        for next in parts {
            self.send(None, Event::Snapshot(std::mem::replace(&mut part, next))).await?;
        }
        self.send(Some(sequence), Event::Snapshot(Snapshot { totals: Some(totals), last: true, ..part })).await?;
        Ok(sequence)
    }

    fn wanted_part(&self, event: &Event) -> Option<Event> {
        let topic = match event {
            Event::Jobs(change) if self.wants(Topic::Jobs) => {
                let chosen = |jobs: &[Job]| jobs.iter().filter(|job| self.filter.matches(job)).cloned().collect();
                let change = JobsChanged { jobs: chosen(&change.jobs), removed: chosen(&change.removed) };
                return (change != JobsChanged::default()).then_some(Event::Jobs(change));
            }
            Event::Diagnostics(_) => Topic::Diagnostics,
            Event::Totals(_) => Topic::Totals,
            Event::Files(_) => Topic::Files,
            Event::Jobs(_) | Event::Snapshot(_) | Event::Resync(_) => return None,
        };
        self.wants(topic).then(|| event.clone())
    }

    fn wants(&self, topic: Topic) -> bool {
        self.topics.is_empty() || self.topics.contains(&topic)
    }

    async fn send(&self, sequence: Option<u64>, event: Event) -> Result<(), Disconnected> {
        let cursor = sequence.map(|sequence| self.published.cursor(sequence));
        let mut places = self.sender.reserve_many(if event.encoded_len() > LARGE { QUEUE } else { 1 }).await?;
        if let Some(place) = places.next() {
            place.send(Ok(SubscribeResponse { cursor, event: Some(event) }));
        }
        Ok(())
    }
}
