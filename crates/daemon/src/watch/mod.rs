//! Hears of changed files. Events only say when to look: what is built is decided by content.

mod coverage;
mod debounce;
mod git;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{ErrorKind, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

pub use self::coverage::Interests;
use self::coverage::{Coverage, Role};
pub use self::debounce::Changes;
use self::debounce::{Debouncer, Touch};

/// Only inotify tells when a writer has closed its file.
const HEARS_CLOSE: bool = cfg!(target_os = "linux");
const MOST_LOOKS: usize = 4;

#[derive(Default)]
struct Heard {
    coverage: Coverage,
    debouncer: Debouncer,
    /// A folder or link has changed since `coverage` was worked out.
    ways_changed: bool,
    /// Outputs that we are about to rename into place.
    own_writes: HashSet<PathBuf>,
}

pub struct Watcher {
    root: PathBuf,
    may_be_input: fn(&Path) -> bool,
    wake: Arc<dyn Fn() + Send + Sync>,
    heard: Arc<Mutex<Heard>>,
    interests: Interests,
    system: Option<RecommendedWatcher>,
}

impl Watcher {
    /// `wake` is called whenever `next_due` may have moved.
    pub fn new(root: &Path, may_be_input: fn(&Path) -> bool, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let (heard, interests) = Default::default();
        Self { root: root.to_owned(), may_be_input, wake: Arc::new(wake), heard, interests, system: None }
    }

    /// Watches for these from now on, or for the same as before. True if watches were added, so that changes may have been missed.
    /// An error says why some are missing.
    pub fn follow(&mut self, interests: Option<Interests>) -> Result<bool, String> {
        let ways_changed = std::mem::take(&mut self.heard.lock().ways_changed);
        if !ways_changed && self.system.is_some() && interests.is_none() {
            return Ok(false);
        }
        let mut has_missed = false;
        if let Some(interests) = interests {
            has_missed = !interests.inputs.is_subset(&self.interests.inputs);
            self.heard.lock().own_writes.retain(|output| interests.outputs.contains(output));
            self.interests = interests;
        }
        if ways_changed {
            self.system = None;
        }
        // A folder made before its parent's watch is in place sends no event, so look until nothing is new.
        for look in 0..MOST_LOOKS {
            let coverage = Coverage::new(&self.root, &self.interests);
            let watches = coverage.watches.clone();
            let before = std::mem::replace(&mut self.heard.lock().coverage, coverage);
            if self.system.is_none() || watches != before.watches {
                self.attach(watches)?;
                has_missed = true;
            } else if look > 0 {
                return Ok(has_missed);
            }
        }
        self.distrust();
        Ok(true)
    }

    fn attach(&mut self, watches: BTreeMap<PathBuf, RecursiveMode>) -> Result<(), String> {
        // Watches go with a folder that is moved, so none is trusted: all are made anew.
        self.system = None;
        let mut system = self.listen().map_err(describe)?;
        let watch = |(folder, mode)| PathOp::Watch(folder, notify::WatchPathConfig::new(mode));
        let mut remaining: Vec<PathOp> = watches.into_iter().map(watch).collect();
        while let Err(error) = system.update_paths(remaining) {
            match &error.source.kind {
                ErrorKind::PathNotFound => {}
                ErrorKind::Io(cause) if is_unwatchable(cause) => {}
                _ => return Err(describe(error.source)),
            }
            remaining = error.remaining;
        }
        self.system = Some(system);
        Ok(())
    }

    /// Returns the means to say that the next rename onto an output is our own.
    pub fn own_write_notice(&self) -> impl Fn(PathBuf) + Send + Sync + use<> {
        let heard = self.heard.clone();
        move |output| _ = heard.lock().own_writes.insert(output)
    }

    /// Has the next `follow` make every watch anew.
    pub fn distrust(&self) {
        self.heard.lock().ways_changed = true;
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.heard.lock().debouncer.next_due()
    }

    pub fn take_ready(&self) -> Option<Changes> {
        self.heard.lock().debouncer.take_ready(Instant::now(), || git::is_busy(&self.root))
    }

    pub fn take_all(&self) -> Changes {
        self.heard.lock().debouncer.take_all(Instant::now())
    }

    pub fn note_settled(&self) {
        self.heard.lock().debouncer.note_settled();
    }

    fn listen(&self) -> notify::Result<RecommendedWatcher> {
        let (heard, wake, may_be_input) = (self.heard.clone(), self.wake.clone(), self.may_be_input);
        let handler = move |event| {
            if heard.lock().note(event, may_be_input) {
                wake();
            }
        };
        // Opens and reads, our own among them, are not asked for. Links are followed by `Coverage`.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        RecommendedWatcher::new(handler, notify::Config::default().with_event_kinds(kinds).with_follow_symlinks(false))
    }
}

impl Heard {
    /// True if the event matters.
    fn note(&mut self, event: notify::Result<Event>, may_be_input: fn(&Path) -> bool) -> bool {
        let now = Instant::now();
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.ways_changed = true;
            self.debouncer.note_lost(now);
            return true;
        };
        let touch = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => Touch::Saved,
            // The two halves of a rename are also told one by one.
            EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return false,
            EventKind::Modify(ModifyKind::Name(RenameMode::To)) => Touch::Saved,
            EventKind::Modify(ModifyKind::Data(_)) if HEARS_CLOSE => Touch::Writing,
            _ => Touch::Moved,
        };
        let in_place = matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Data(_)));
        // Windows reports a folder as modified whenever a file in it is.
        let same_entry = matches!(event.kind, EventKind::Modify(ModifyKind::Any));
        let mut matters = false;
        for path in &event.paths {
            let spelt = self.coverage.spelling(path);
            match self.coverage.role(path, may_be_input) {
                Some(Role::Input) => {}
                // We only ever rename outputs into place, so the first two were someone else's doing.
                Some(Role::Output) if in_place || !path.exists() || !self.own_writes.remove(&spelt) => {}
                Some(Role::Way) if !same_entry => self.ways_changed = true,
                _ => continue,
            }
            self.debouncer.note(spelt, touch, now);
            matters = true;
        }
        matters
    }
}

/// The build reports such a folder, should it need it.
fn is_unwatchable(cause: &std::io::Error) -> bool {
    use std::io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    matches!(cause.kind(), NotFound | NotADirectory | PermissionDenied)
}

fn describe(error: notify::Error) -> String {
    const TOO_MANY_OPEN_FILES: i32 = 24;
    match &error.kind {
        ErrorKind::MaxFilesWatch => {
            "the limit on watched folders is reached (sysctl fs.inotify.max_user_watches)".into()
        }
        ErrorKind::Io(cause) if cfg!(target_os = "linux") && cause.raw_os_error() == Some(TOO_MANY_OPEN_FILES) => {
            "the limit on watchers or open files is reached (sysctl fs.inotify.max_user_instances, ulimit -n)".into()
        }
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use notify::event::Flag;

    use super::*;

    #[test]
    fn an_overflow_that_names_no_path_still_brings_a_rescan() {
        let mut heard = Heard::default();
        assert!(heard.note(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan)), |_| false));
        assert!(heard.ways_changed);
        assert_eq!(heard.debouncer.take_all(Instant::now()), Changes { paths: Vec::new(), lost: true });
    }

    #[test]
    fn the_watch_limit_is_called_by_its_name() {
        assert!(describe(notify::Error::new(ErrorKind::MaxFilesWatch)).contains("max_user_watches"));
    }
}
