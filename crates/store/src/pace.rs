//! One clock for all of a store's requests. A time-out for each would be paid again for every job.

use std::pin::pin;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rigcast_build::StoreError;
use tokio::runtime::{Builder, Runtime};

/// What a request may take without falling behind, and a second more for each megabyte.
const ROUND_TRIP: Duration = Duration::from_millis(500);
/// However much a store claims to be sending.
const MOST_FOR_BYTES_UNDER_WAY: Duration = Duration::from_secs(60);

fn time_for(bytes: u64) -> Duration {
    Duration::from_micros(bytes)
}

/// Runs down while any request is open, and is wound up by each answer.
struct Clock {
    timeout: Duration,
    deadline: Instant,
    idle_since: Instant,
    open: u32,
    bytes_under_way: u64,
}

impl Clock {
    fn new(timeout: Duration, now: Instant) -> Self {
        Self { timeout, deadline: now + timeout, idle_since: now, open: 0, bytes_under_way: 0 }
    }

    fn begin(&mut self, now: Instant) {
        if self.open == 0 {
            self.deadline += now.saturating_duration_since(self.idle_since);
        }
        self.open += 1;
    }

    fn end(&mut self, bytes: u64, was_answered: bool, now: Instant) {
        if was_answered {
            // Requests that wait side by side use up the same seconds.
            self.deadline = (self.deadline + ROUND_TRIP / self.open + time_for(bytes)).min(now + self.timeout);
        }
        (self.open, self.idle_since) = (self.open - 1, now);
        self.bytes_under_way -= bytes;
    }

    fn due(&self) -> Instant {
        self.deadline + time_for(self.bytes_under_way).min(MOST_FOR_BYTES_UNDER_WAY)
    }
}

pub struct Pace {
    clock: Mutex<Clock>,
    /// Nothing only while it is dropped.
    runtime: Option<Runtime>,
}

pub struct Request<'a> {
    clock: &'a Mutex<Clock>,
    bytes: u64,
}

impl Request<'_> {
    pub fn moves(&mut self, bytes: u64) {
        self.bytes += bytes;
        self.clock.lock().bytes_under_way += bytes;
    }
}

impl Pace {
    pub fn new(timeout: Duration) -> Result<Self, StoreError> {
        let runtime = Builder::new_multi_thread().worker_threads(2).thread_name("store").enable_all().build();
        let runtime = runtime.map_err(|error| StoreError::new(error.to_string()))?;
        Ok(Self { clock: Mutex::new(Clock::new(timeout, Instant::now())), runtime: Some(runtime) })
    }

    /// Blocks until the request has ended, or the store is too far behind.
    pub fn run<T>(&self, work: impl AsyncFnOnce(&mut Request) -> T) -> Result<T, StoreError> {
        let mut request = Request { clock: &self.clock, bytes: 0 };
        self.clock.lock().begin(Instant::now());
        let answer = self.runtime.as_ref().expect("it is there until the drop").block_on(async {
            let mut work = pin!(work(&mut request));
            loop {
                let due = Some(self.clock.lock().due()).filter(|&due| due > Instant::now())?;
                if let Ok(answer) = tokio::time::timeout_at(due.into(), &mut work).await {
                    return Some(answer);
                }
            }
        });
        let mut clock = self.clock.lock();
        clock.end(request.bytes, answer.is_some(), Instant::now());
        answer.ok_or_else(|| {
            StoreError::new(format!("it is silent or slow, and has cost {} s of waiting", clock.timeout.as_secs()))
                .with_help("if it is worth waiting for, raise `timeout` under [shared_cache] in rigcast.toml")
        })
    }
}

impl Drop for Pace {
    /// A plain drop would wait for a read that hangs.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds for which a store keeps us waiting before it is given up, if it is within 1000 rounds.
    fn given_up_after(side_by_side: u32, seconds_each: f64, bytes_each: u64) -> Option<u64> {
        let (mut now, mut waited) = (Instant::now(), Duration::ZERO);
        let mut clock = Clock::new(Duration::from_secs(10), now);
        for _ in 0..1000 {
            // Time between requests is not the store's.
            now += Duration::from_secs(60);
            (0..side_by_side).for_each(|_| clock.begin(now));
            clock.bytes_under_way = bytes_each * u64::from(side_by_side);
            let taken = Duration::from_secs_f64(seconds_each);
            if now + taken > clock.due() {
                return Some((waited + (clock.due() - now)).as_secs());
            }
            (now, waited) = (now + taken, waited + taken);
            (0..side_by_side).for_each(|_| clock.end(bytes_each, true, now));
        }
        None
    }

    #[test]
    fn a_store_that_is_far_away_or_sends_much_is_kept() {
        assert_eq!(given_up_after(1, 0.4, 0), None);
        assert_eq!(given_up_after(32, 0.4, 0), None);
        assert_eq!(given_up_after(1, 30.0, 50_000_000), None);
    }

    #[test]
    fn one_that_is_silent_or_slow_is_given_up_however_much_there_is_to_ask() {
        assert_eq!(given_up_after(32, 1e6, 0), Some(10));
        assert_eq!(given_up_after(32, 1e6, 200_000_000), Some(70));
        assert_eq!(given_up_after(1, 3.0, 0), Some(11));
    }
}
