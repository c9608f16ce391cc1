//! Which jobs someone is looking at.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rigcast_proto::v1::Job;

use crate::filter::Filter;

const REMEMBERED_FOR: Duration = Duration::from_secs(60);
const MAX_REMEMBERED: usize = 16;

#[derive(Default)]
pub struct Previews {
    /// Each lives as long as its subscriber's stream.
    streams: Mutex<Vec<Weak<Filter>>>,
    calls: Mutex<VecDeque<(String, Instant)>>,
}

impl Previews {
    pub fn add_stream(&self, filter: &Arc<Filter>) {
        let mut streams = self.streams.lock();
        streams.retain(|stream| stream.strong_count() > 0);
        streams.push(Arc::downgrade(filter));
    }

    pub fn add_call(&self, output: &str) {
        let mut calls = self.calls.lock();
        calls.retain(|(known, _)| known != output);
        calls.truncate(MAX_REMEMBERED - 1);
        calls.push_front((output.to_owned(), Instant::now()));
    }

    /// A test for the jobs that are being looked at now.
    pub fn now(&self) -> impl Fn(&Job) -> bool + use<> {
        let streams: Vec<Arc<Filter>> = self.streams.lock().iter().filter_map(Weak::upgrade).collect();
        let mut calls = self.calls.lock().clone();
        calls.retain(|(_, at)| at.elapsed() < REMEMBERED_FOR);
        move |job| {
            calls.iter().any(|(output, _)| *output == job.output) || streams.iter().any(|filter| filter.matches(job))
        }
    }
}
