//! Watches for changed files. Events only trigger a rescan: what is built is decided by content.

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

pub use self::coverage::WatchedPaths;
use self::coverage::{Coverage, Role};
pub use self::debounce::Changes;
use self::debounce::{Debouncer, FileEvent};

/// Only inotify tells when a writer has closed its file.
const REPORTS_CLOSE: bool = cfg!(target_os = "linux");
const MAX_LOOKS: usize = 4;

#[derive(Default)]
struct WatchState {
    coverage: Coverage,
    debouncer: Debouncer,
    /// A folder or link has changed since `coverage` was worked out.
    ancestors_changed: bool,
    /// Outputs that we are about to rename into place.
    own_writes: HashSet<PathBuf>,
}

pub struct Watcher {
    root: PathBuf,
    may_be_input: fn(&Path) -> bool,
    wake: Arc<dyn Fn() + Send + Sync>,
    state: Arc<Mutex<WatchState>>,
    watched: WatchedPaths,
    system: Option<RecommendedWatcher>,
}

impl Watcher {
    /// `wake` is called whenever `next_due` may have moved.
    pub fn new(root: &Path, may_be_input: fn(&Path) -> bool, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let (state, watched) = Default::default();
        Self { root: root.to_owned(), may_be_input, wake: Arc::new(wake), state, watched, system: None }
    }

    /// Watches for these from now on, or for the same as before. True if watches were added, so that changes may have been missed.
    /// An error says why some are missing.
    pub fn follow(&mut self, watched: Option<WatchedPaths>) -> Result<bool, String> {
        let ancestors_changed = std::mem::take(&mut self.state.lock().ancestors_changed);
        if !ancestors_changed && self.system.is_some() && watched.is_none() {
            return Ok(false);
        }
        let mut has_missed = false;
        if let Some(watched) = watched {
            has_missed = !watched.inputs.is_subset(&self.watched.inputs);
            self.state.lock().own_writes.retain(|output| watched.outputs.contains(output));
            self.watched = watched;
        }
        if ancestors_changed {
            self.system = None;
        }
        // A folder made before its parent's watch is in place sends no event, so look until nothing is new.
        for look in 0..MAX_LOOKS {
            let coverage = Coverage::new(&self.root, &self.watched);
            let watches = coverage.watches.clone();
            let before = std::mem::replace(&mut self.state.lock().coverage, coverage);
            if self.system.is_none() || watches != before.watches {
                self.attach(watches)?;
                has_missed = true;
            } else if look > 0 {
                return Ok(has_missed);
            }
        }
        self.invalidate_watches();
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

    /// Returns a function that marks the next rename onto an output as our own.
    pub fn own_write_notice(&self) -> impl Fn(PathBuf) + Send + Sync + use<> {
        let state = self.state.clone();
        move |output| _ = state.lock().own_writes.insert(output)
    }

    /// Has the next `follow` make every watch anew.
    pub fn invalidate_watches(&self) {
        self.state.lock().ancestors_changed = true;
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.state.lock().debouncer.next_due()
    }

    pub fn take_ready(&self) -> Option<Changes> {
        let is_being_written = |path: &Path| !REPORTS_CLOSE && rigcast_files::is_being_written(path);
        self.state.lock().debouncer.take_ready(Instant::now(), || git::is_busy(&self.root), is_being_written)
    }

    pub fn take_all(&self) -> Changes {
        self.state.lock().debouncer.take_all(Instant::now())
    }

    pub fn note_settled(&self) {
        self.state.lock().debouncer.note_settled();
    }

    fn listen(&self) -> notify::Result<RecommendedWatcher> {
        let (state, wake, may_be_input) = (self.state.clone(), self.wake.clone(), self.may_be_input);
        let handler = move |event| {
            if state.lock().note(event, may_be_input) {
                wake();
            }
        };
        // Opens and reads, our own among them, are not asked for. Links are followed by `Coverage`.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        RecommendedWatcher::new(handler, notify::Config::default().with_event_kinds(kinds).with_follow_symlinks(false))
    }
}

impl WatchState {
    /// True if the event matters.
    fn note(&mut self, event: notify::Result<Event>, may_be_input: fn(&Path) -> bool) -> bool {
        let now = Instant::now();
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.ancestors_changed = true;
            self.debouncer.note_lost(now);
            return true;
        };
        let change = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => FileEvent::Saved,
            // The two halves of a rename are also told one by one.
            EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return false,
            EventKind::Modify(ModifyKind::Name(RenameMode::To)) => FileEvent::Saved,
            EventKind::Modify(ModifyKind::Data(_)) if REPORTS_CLOSE => FileEvent::Writing,
            _ => FileEvent::Moved,
        };
        let in_place = matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Data(_)));
        // Windows reports a folder as modified whenever a file in it is.
        let same_entry = matches!(event.kind, EventKind::Modify(ModifyKind::Any));
        let mut matters = false;
        for path in &event.paths {
            let spelled = self.coverage.spelling(path);
            match self.coverage.role(path, may_be_input) {
                Some(Role::Input) => {}
                // We only ever rename outputs into place, so the first two were someone else's doing.
                Some(Role::Output) if in_place || !path.exists() || !self.own_writes.remove(&spelled) => {}
                Some(Role::Ancestor) if !same_entry => self.ancestors_changed = true,
                _ => continue,
            }
            self.debouncer.note(spelled, change, now);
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
        ErrorKind::MaxFilesWatch if cfg!(target_os = "linux") => {
            "the limit on watched folders is reached (sysctl fs.inotify.max_user_watches)".into()
        }
        ErrorKind::MaxFilesWatch => "the system's limit on watched folders is reached".into(),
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
        let mut state = WatchState::default();
        assert!(state.note(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan)), |_| false));
        assert!(state.ancestors_changed);
        assert_eq!(state.debouncer.take_all(Instant::now()), Changes { paths: Vec::new(), lost: true });
    }

    #[test]
    fn the_watch_limit_is_called_by_its_name() {
        let message = describe(notify::Error::new(ErrorKind::MaxFilesWatch));
        assert_eq!(message.contains("max_user_watches"), cfg!(target_os = "linux"));
    }
}
