//! Limits the memory that solves and reviews take at the same time.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::{Condvar, Mutex, PoisonError};

use rigcast_config::Diagnostic;

use crate::memory::lock;

/// About what solving or reviewing takes for each frame, on a rig with fingers.
const BYTES_A_FRAME: usize = 8 << 10;
/// The same, on the simplest rig.
const MIN_BYTES_A_FRAME: usize = 2 << 10;
/// A clip that needs less than this is not checked against the machine's memory.
const ALWAYS_AVAILABLE: usize = 256 << 20;
/// Work that is larger than the cap leaves one part in this many free, so that a short clip need not wait.
const SPARE_PART: usize = 8;

thread_local! {
    static HAS_RESERVATION: Cell<bool> = const { Cell::new(false) };
}

/// Holds work back while other work has taken the memory. A lone piece always goes ahead.
#[derive(Default)]
pub(crate) struct MemoryBudget {
    bytes: Mutex<Bytes>,
    freed: Condvar,
}

#[derive(Default)]
struct Bytes {
    cap: usize,
    taken: usize,
}

/// Memory taken from a budget, and given back on drop. It cannot move to another thread.
pub(crate) struct Reservation<'a> {
    taken: Option<(&'a MemoryBudget, usize)>,
    _thread: PhantomData<*const ()>,
}

impl MemoryBudget {
    pub fn set_cap(&self, bytes: usize) {
        lock(&self.bytes).cap = bytes;
    }

    /// Blocks until `wanted` bytes are free. A thread that already holds a reservation never waits, or it would
    /// deadlock.
    pub fn reserve(&self, wanted: usize) -> Reservation<'_> {
        if HAS_RESERVATION.replace(true) {
            return Reservation { taken: None, _thread: PhantomData };
        }
        let counted = |bytes: &Bytes| wanted.min(bytes.cap - bytes.cap / SPARE_PART).max(1);
        let is_too_much = |bytes: &mut Bytes| bytes.taken > 0 && bytes.taken + counted(bytes) > bytes.cap;
        let mut bytes = self.freed.wait_while(lock(&self.bytes), is_too_much).unwrap_or_else(PoisonError::into_inner);
        let reserved = counted(&bytes);
        bytes.taken += reserved;
        Reservation { taken: Some((self, reserved)), _thread: PhantomData }
    }

    pub fn reserve_for_frames(&self, frames: usize) -> Reservation<'_> {
        self.reserve(frames.saturating_mul(BYTES_A_FRAME))
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if let Some((budget, reserved)) = self.taken {
            HAS_RESERVATION.set(false);
            lock(&budget.bytes).taken -= reserved;
            budget.freed.notify_all();
        }
    }
}

/// Bytes, swap included, of the machine or of the container that rigcast runs in.
fn installed_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (memory > 0).then(|| memory.saturating_add(system.total_swap()))
}

/// Refuses a clip that this machine cannot hold, since running out of memory would end every other job too.
/// The error has no location; the caller adds it.
pub(crate) fn check_room(name: &str, frames: usize) -> Result<(), Diagnostic> {
    let needed = frames.saturating_mul(MIN_BYTES_A_FRAME);
    // The reservation, which touches no memory, finds a limit on the process itself.
    let can_reserve = || std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(needed).is_ok();
    if needed < ALWAYS_AVAILABLE || installed_memory().is_none_or(|bytes| needed as u64 <= bytes) && can_reserve() {
        return Ok(());
    }
    let message = format!(
        "the {frames} frames of \"{name}\" need {:.1} GB of memory or more, which this machine cannot give",
        needed as f64 / 1e9
    );
    Err(Diagnostic::error(message).with_help("trim or split the clip, or lower its `fps`"))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn large_pieces_take_turns_and_a_small_one_goes_beside_them() {
        let (budget, at_work) = (MemoryBudget::default(), AtomicUsize::new(0));
        budget.set_cap(800);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let _shares = [budget.reserve(5000), budget.reserve(5000)];
                    assert_eq!(at_work.fetch_add(1, Ordering::SeqCst), 0);
                    std::thread::scope(|inner| _ = inner.spawn(|| drop(budget.reserve(50))));
                    at_work.fetch_sub(1, Ordering::SeqCst);
                });
            }
        });
    }

    #[test]
    fn a_clip_that_no_machine_holds_is_refused_by_name() {
        assert!(check_room("walk", 100).is_ok());
        assert!(check_room("day", usize::MAX >> 16).unwrap_err().message.contains("frames of \"day\" need"));
    }
}
