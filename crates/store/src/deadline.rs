//! One deadline for all of a store's requests. A separate timeout for each would be paid again for every job.

use std::pin::pin;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rigcast_build::StoreError;
use tokio::runtime::{Builder, Runtime};

/// The time that a request earns back by being answered, besides a second for each megabyte.
const ROUND_TRIP: Duration = Duration::from_millis(500);
/// The most extra time that transfers in flight get, whatever size the store claims.
const MAX_TRANSFER_ALLOWANCE: Duration = Duration::from_secs(60);

fn time_for(bytes: u64) -> Duration {
    Duration::from_micros(bytes)
}

/// Counts down while any request is open. Each answer gives time back, up to `timeout`.
struct Countdown {
    timeout: Duration,
    deadline: Instant,
    idle_since: Instant,
    open: u32,
    bytes_in_flight: u64,
}

impl Countdown {
    fn new(timeout: Duration, now: Instant) -> Self {
        Self { timeout, deadline: now + timeout, idle_since: now, open: 0, bytes_in_flight: 0 }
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
        self.bytes_in_flight -= bytes;
    }

    fn due(&self) -> Instant {
        self.deadline + time_for(self.bytes_in_flight).min(MAX_TRANSFER_ALLOWANCE)
    }
}

pub struct Deadline {
    countdown: Mutex<Countdown>,
    /// `None` only during the drop.
    runtime: Option<Runtime>,
}

pub struct Request<'a> {
    countdown: &'a Mutex<Countdown>,
    bytes: u64,
}

impl Request<'_> {
    pub fn add_bytes(&mut self, bytes: u64) {
        self.bytes += bytes;
        self.countdown.lock().bytes_in_flight += bytes;
    }
}

impl Deadline {
    pub fn new(timeout: Duration) -> Result<Self, StoreError> {
        let runtime = Builder::new_multi_thread().worker_threads(2).thread_name("store").enable_all().build();
        let runtime = runtime.map_err(|error| StoreError::new(error.to_string()))?;
        Ok(Self { countdown: Mutex::new(Countdown::new(timeout, Instant::now())), runtime: Some(runtime) })
    }

    /// Blocks until the request has ended, or the store is too far behind.
    pub fn run<T>(&self, work: impl AsyncFnOnce(&mut Request) -> T) -> Result<T, StoreError> {
        let mut request = Request { countdown: &self.countdown, bytes: 0 };
        self.countdown.lock().begin(Instant::now());
        let answer = self.runtime.as_ref().expect("it is there until the drop").block_on(async {
            let mut work = pin!(work(&mut request));
            loop {
                let due = Some(self.countdown.lock().due()).filter(|&due| due > Instant::now())?;
                if let Ok(answer) = tokio::time::timeout_at(due.into(), &mut work).await {
                    return Some(answer);
                }
            }
        });
        let mut countdown = self.countdown.lock();
        countdown.end(request.bytes, answer.is_some(), Instant::now());
        answer.ok_or_else(|| {
            StoreError::new(format!("it is silent or slow, and has cost {} s of waiting", countdown.timeout.as_secs()))
                .with_help("if it is worth waiting for, raise `timeout` under [shared_cache] in rigcast.toml")
        })
    }
}

impl Drop for Deadline {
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
        let mut countdown = Countdown::new(Duration::from_secs(10), now);
        for _ in 0..1000 {
            // Time between requests is not the store's.
            now += Duration::from_secs(60);
            (0..side_by_side).for_each(|_| countdown.begin(now));
            countdown.bytes_in_flight = bytes_each * u64::from(side_by_side);
            let taken = Duration::from_secs_f64(seconds_each);
            if now + taken > countdown.due() {
                return Some((waited + (countdown.due() - now)).as_secs());
            }
            (now, waited) = (now + taken, waited + taken);
            (0..side_by_side).for_each(|_| countdown.end(bytes_each, true, now));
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
