//! Decides when changed files are ready to be read. It is reported the time, and has no clock of its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Nothing waits longer than this, whatever goes on.
const MAX_HOLD: Duration = Duration::from_secs(3);
/// Lets the few events of one save, or of a "save all", arrive together.
const AFTER_SAVE: Duration = Duration::from_millis(5);
/// Covers the gap in an editor's delete-then-create.
const AFTER_MOVE: Duration = Duration::from_millis(100);
/// The pause that ends a burst. A file that changes faster than it builds also waits this long.
const QUIET: Duration = Duration::from_millis(250);
const LOCK_RECHECK: Duration = Duration::from_millis(50);
const BURST_PATHS: usize = 8;
/// With more paths than this, only the fact that some changed is kept.
const MAX_PATHS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileEvent {
    /// Written to by a program that has it open still; `Saved` will follow.
    Writing,
    /// Closed after writing, or renamed into place.
    Saved,
    /// Made, removed or otherwise changed, with no telling whether more is to come.
    Moved,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub paths: Vec<PathBuf>,
    /// Events were lost, so any file may have changed.
    pub lost: bool,
}

struct Pending {
    first: Instant,
    ready: Instant,
}

#[derive(Default)]
pub struct Debouncer {
    pending: HashMap<PathBuf, Pending>,
    lost: Option<Pending>,
    /// When each path was last handed out, while the work that it caused is going on.
    being_built: HashMap<PathBuf, Instant>,
    latest: Option<Instant>,
    deferred_until: Option<Instant>,
}

impl Debouncer {
    pub fn note(&mut self, path: PathBuf, change: FileEvent, now: Instant) {
        if self.pending.len() >= MAX_PATHS {
            return self.note_lost(now);
        }
        let is_churning =
            self.being_built.get(&path).is_some_and(|&at| now < at + QUIET) || self.is_waiting_for_quiet(&path, now);
        let wait = match change {
            FileEvent::Writing => MAX_HOLD,
            _ if is_churning => QUIET,
            FileEvent::Saved => AFTER_SAVE,
            FileEvent::Moved => AFTER_MOVE,
        };
        self.pending.entry(path).or_insert(Pending { first: now, ready: now }).ready = now + wait;
        self.latest = Some(now);
    }

    pub fn note_lost(&mut self, now: Instant) {
        self.lost.get_or_insert(Pending { first: now, ready: now });
        self.latest = Some(now);
    }

    /// All work is done, so the next save of any file is a lone one.
    pub fn note_settled(&mut self) {
        self.being_built.clear();
    }

    /// When `take_ready` is next worth calling.
    pub fn next_due(&self) -> Option<Instant> {
        let all = || self.pending.values().chain(&self.lost);
        let limit = all().map(|pending| pending.first).min()? + MAX_HOLD;
        let ready = if self.is_burst() { self.latest? + QUIET } else { all().map(|pending| pending.ready).min()? };
        Some(ready.max(self.deferred_until.unwrap_or(ready)).min(limit))
    }

    /// The two questions are asked only when there is something to hold back.
    pub fn take_ready(
        &mut self,
        now: Instant,
        checkout_running: impl FnOnce() -> bool,
        is_being_written: impl Fn(&Path) -> bool,
    ) -> Option<Changes> {
        self.next_due().filter(|&due| due <= now)?;
        let overdue = |pending: &Pending| pending.first + MAX_HOLD <= now;
        if !self.pending.values().chain(&self.lost).any(overdue) && checkout_running() {
            self.deferred_until = Some(now + LOCK_RECHECK);
            return None;
        }
        let burst = self.is_burst();
        let changes = self
            .take(now, |path, pending| overdue(pending) || (burst || pending.ready <= now) && !is_being_written(path));
        if self.pending.values().any(|pending| pending.ready <= now) {
            self.deferred_until = Some(now + LOCK_RECHECK);
        }
        Some(changes).filter(|changes| *changes != Changes::default())
    }

    pub fn take_all(&mut self, now: Instant) -> Changes {
        self.take(now, |_, _| true)
    }

    fn take(&mut self, now: Instant, is_ready: impl Fn(&Path, &Pending) -> bool) -> Changes {
        let mut paths: Vec<_> =
            self.pending.extract_if(|path, pending| is_ready(path, pending)).map(|(path, _)| path).collect();
        paths.sort();
        self.being_built.retain(|_, at| now < *at + MAX_HOLD + QUIET);
        self.being_built.extend(paths.iter().map(|path| (path.clone(), now)));
        Changes { paths, lost: self.lost.take().is_some() }
    }

    fn is_burst(&self) -> bool {
        self.pending.len() >= BURST_PATHS || self.lost.is_some()
    }

    fn is_waiting_for_quiet(&self, path: &PathBuf, now: Instant) -> bool {
        let since = self.pending.get(path).filter(|pending| now < pending.ready).map(|pending| pending.first);
        since.zip(self.being_built.get(path)).is_some_and(|(since, &at)| since < at + QUIET)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays `(millisecond, path, touch)` and returns `(millisecond, paths)` for each release.
    fn play(events: impl IntoIterator<Item = (u64, String, FileEvent)>, locked_until: u64) -> Vec<(u64, Vec<String>)> {
        let events: Vec<_> = events.into_iter().collect();
        let (start, mut debouncer, mut releases) = (Instant::now(), Debouncer::default(), Vec::new());
        for ms in 0..8000 {
            let now = start + Duration::from_millis(ms);
            for (_, path, change) in events.iter().filter(|(at, ..)| *at == ms) {
                debouncer.note(path.into(), *change, now);
            }
            if let Some(changes) = debouncer.take_ready(now, || ms < locked_until, |_| false) {
                releases.push((ms, changes.paths.iter().map(|path| path.display().to_string()).collect()));
            }
        }
        releases
    }

    fn times(releases: &[(u64, Vec<String>)], path: &str) -> Vec<u64> {
        releases.iter().filter(|(_, paths)| paths.iter().any(|known| known == path)).map(|(ms, _)| *ms).collect()
    }

    fn one_file(events: &[(u64, FileEvent)], locked_until: u64) -> Vec<u64> {
        times(&play(events.iter().map(|&(ms, change)| (ms, "a".to_owned(), change)), locked_until), "a")
    }

    #[test]
    fn a_lone_save_starts_at_once_however_it_is_made() {
        assert_eq!(one_file(&[(0, FileEvent::Writing), (1, FileEvent::Saved)], 0), [6]);
        assert_eq!(one_file(&[(0, FileEvent::Moved), (40, FileEvent::Writing), (41, FileEvent::Saved)], 0), [46]);
    }

    #[test]
    fn a_slow_write_is_awaited_but_not_for_ever() {
        assert_eq!(
            one_file(&[(0, FileEvent::Writing), (2000, FileEvent::Writing), (2001, FileEvent::Saved)], 0),
            [2006]
        );
        assert_eq!(one_file(&[(0, FileEvent::Writing), (5000, FileEvent::Saved)], 0), [3000, 5005]);
    }

    #[test]
    fn the_index_lock_holds_work_for_a_few_seconds_at_most() {
        assert_eq!(one_file(&[(0, FileEvent::Saved)], 1000), [1005]);
        assert_eq!(one_file(&[(0, FileEvent::Saved)], u64::MAX), [3000]);
    }

    #[test]
    fn a_file_that_its_writer_still_has_open_waits_alone() {
        let (now, mut debouncer) = (Instant::now(), Debouncer::default());
        ["open", "closed"].into_iter().for_each(|path| debouncer.note(path.into(), FileEvent::Moved, now));
        let mut take = |after, open| debouncer.take_ready(now + after, || false, |path| path == Path::new(open));
        assert_eq!(take(AFTER_MOVE, "open").unwrap().paths, [Path::new("closed")]);
        assert_eq!(take(QUIET, "open"), None);
        assert_eq!(take(2 * QUIET, "").unwrap().paths, [Path::new("open")]);
    }

    #[test]
    fn a_burst_is_held_until_quiet() {
        let releases = play((0..2000).map(|n| (n / 4, n.to_string(), FileEvent::Saved)), 0);
        assert_eq!(releases.iter().map(|(ms, paths)| (*ms, paths.len())).collect::<Vec<_>>(), [(749, 2000)]);
    }

    #[test]
    fn a_restless_file_delays_only_itself() {
        let is_churning = (0..350).map(|n| (n * 20, "restless".to_owned(), FileEvent::Saved));
        let releases = play(is_churning.chain([(1001, "quiet".to_owned(), FileEvent::Saved)]), 0);
        assert_eq!(times(&releases, "quiet"), [1006]);
        assert_eq!(times(&releases, "restless"), [5, 3020, 6040, 7230]);
    }

    #[test]
    fn a_flood_keeps_only_the_fact_of_it() {
        let (now, mut debouncer) = (Instant::now(), Debouncer::default());
        (0..2 * MAX_PATHS).for_each(|n| debouncer.note(n.to_string().into(), FileEvent::Saved, now));
        assert_eq!(debouncer.take_ready(now + AFTER_SAVE, || false, |_| false), None);
        let changes = debouncer.take_ready(now + QUIET, || false, |_| false).unwrap();
        assert_eq!((changes.paths.len(), changes.lost, debouncer.next_due()), (MAX_PATHS, true, None));
    }
}
