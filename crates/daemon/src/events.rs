//! The recent events, kept once for all subscribers. Each reads at its own pace, so one that stalls
//! costs nothing: it finds its place gone, and starts again from a snapshot.

use std::collections::VecDeque;
use std::sync::Arc;

use rigcast_proto::v1::subscribe_response::Event;

const MAX_EVENTS: usize = 4096;
const MAX_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct EventLog {
    events: VecDeque<(Arc<Event>, usize)>,
    bytes: usize,
    /// The sequence number of the newest event; the first is 1.
    latest: u64,
}

pub enum Next {
    Event(Arc<Event>),
    NotYet,
    Missed,
}

impl EventLog {
    pub fn latest(&self) -> u64 {
        self.latest
    }

    pub fn push(&mut self, event: Event) {
        let size = event.encoded_len();
        self.events.push_back((Arc::new(event), size));
        (self.bytes, self.latest) = (self.bytes + size, self.latest + 1);
        while self.events.len() > MAX_EVENTS || self.bytes > MAX_BYTES {
            self.bytes -= self.events.pop_front().map_or(0, |(_, size)| size);
        }
    }

    pub fn after(&self, sequence: u64) -> Next {
        match self.latest.checked_sub(sequence) {
            Some(0) => Next::NotYet,
            Some(behind) if behind <= self.events.len() as u64 => {
                Next::Event(self.events[self.events.len() - behind as usize].0.clone())
            }
            _ => Next::Missed,
        }
    }
}

#[cfg(test)]
mod tests {
    use rigcast_proto::v1::{FilesChanged, Totals};

    use super::*;

    #[test]
    fn a_reader_gets_the_next_event_or_learns_that_it_is_gone() {
        let totals = |fresh| Event::Totals(Totals { fresh, ..Totals::default() });
        let mut log = EventLog::default();
        (1..=MAX_EVENTS as u32 + 5).for_each(|fresh| log.push(totals(fresh)));
        assert!(matches!(log.after(4), Next::Missed));
        assert!(matches!(log.after(5), Next::Event(event) if *event == totals(6)));
        assert!(matches!(log.after(log.latest()), Next::NotYet));
        assert!(matches!(log.after(log.latest() + 1), Next::Missed));
    }

    #[test]
    fn large_events_are_bounded_by_their_bytes() {
        let mut log = EventLog::default();
        (0..20)
            .for_each(|_| log.push(Event::Files(FilesChanged { paths: vec!["x".repeat(1 << 20)], incomplete: false })));
        assert_eq!(log.events.len(), 7);
    }
}
