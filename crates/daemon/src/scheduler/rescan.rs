//! Schedules rescans of the files: when the watcher reports a change, or when a sweep is due.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use rigcast_build::Plan;
use rigcast_client::INFO_FILE;
use rigcast_config::{Diagnostic, Kind, MANIFEST};

use crate::watch::{Changes, WatchedPaths, Watcher};

/// A sweep catches what the system never reports, as on a network drive.
const SWEEP: Duration = Duration::from_secs(60);
/// Sweeps and polls take at most one part in so many of the time, however large the workspace.
const SWEEP_SHARE: u32 = 100;
const POLL_SHARE: u32 = 4;
const FALLBACK_POLL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RescanDepth {
    /// Only the paths that the watcher reported.
    #[default]
    Reported,
    /// Every file's size and times too.
    Scan,
    /// As `Scan`, and the watches are made anew.
    Sweep,
    /// Every file's content: where there are no events, times may be as untrustworthy.
    Reread,
}

#[derive(Default)]
pub struct Rescan {
    pub changes: Changes,
    pub depth: RescanDepth,
}

pub struct RescanScheduler {
    root: PathBuf,
    pub watcher: Watcher,
    asked_poll: Option<Duration>,
    /// Why the watcher cannot be used.
    watcher_error: Option<String>,
    /// The plan and orphans that the watcher was last told of.
    followed: (Option<Arc<Plan>>, BTreeSet<String>),
    next_scan: Option<Instant>,
    next_sweep: Instant,
}

impl RescanScheduler {
    pub fn new(root: &Path, asked_poll: Option<Duration>, wake: Sender<()>) -> Self {
        let may_be_input =
            |path: &Path| path.extension().is_some_and(|end| end == "toml") || rigcast_formats::is_readable(path);
        let watcher = Watcher::new(root, may_be_input, move || _ = wake.try_send(()));
        let now = Instant::now();
        Self {
            root: root.to_owned(),
            watcher,
            asked_poll,
            watcher_error: None,
            followed: Default::default(),
            next_scan: Some(now),
            next_sweep: now + SWEEP,
        }
    }

    pub fn poll(&self) -> Option<Duration> {
        self.asked_poll.or(self.watcher_error.as_ref().map(|_| FALLBACK_POLL))
    }

    pub fn warning(&self) -> Option<Diagnostic> {
        self.watcher_error.as_ref().map(|why| Diagnostic::warning(format!("polling for changes, since {why}")))
    }

    pub fn next_due(&self) -> Instant {
        self.watcher.next_due().unwrap_or(self.next_scan.map_or(self.next_sweep, |scan| scan.min(self.next_sweep)))
    }

    /// Returns the rescan that is due, if any. `at_once` skips the debounce.
    pub fn take_due(&mut self, at_once: bool) -> Option<Rescan> {
        let now = Instant::now();
        let changes = if at_once { Some(self.watcher.take_all()) } else { self.watcher.take_ready() };
        // A scan would read files that are being held back until they are complete.
        let may_scan = changes.is_some() || self.watcher.next_due().is_none();
        let depth = match &changes {
            _ if may_scan && self.next_sweep <= now => {
                if self.poll().is_some() {
                    RescanDepth::Reread
                } else {
                    RescanDepth::Sweep
                }
            }
            _ if at_once || may_scan && self.next_scan.is_some_and(|due| due <= now) => RescanDepth::Scan,
            Some(changes) => {
                if changes.lost {
                    RescanDepth::Scan
                } else {
                    RescanDepth::Reported
                }
            }
            None => return None,
        };
        Some(Rescan { changes: changes.unwrap_or_default(), depth })
    }

    /// Watches the paths that a new plan depends on. `took` is the duration of the rescan.
    pub fn follow(&mut self, plan: Option<Arc<Plan>>, orphans: &BTreeSet<String>, depth: RescanDepth, took: Duration) {
        let now = Instant::now();
        let is_sweep = matches!(depth, RescanDepth::Sweep | RescanDepth::Reread);
        if is_sweep {
            self.next_sweep = now + SWEEP.max(took * SWEEP_SHARE);
            self.watcher.invalidate_watches();
        }
        if depth != RescanDepth::Reported {
            self.next_scan = None;
        }
        if self.asked_poll.is_none() && (self.watcher_error.is_none() || is_sweep) {
            let is_known =
                self.followed.0.as_ref().zip(plan.as_ref()).is_some_and(|(old, new)| has_same_paths(old, new));
            let watched = (!is_known || self.followed.1 != *orphans).then(|| self.watched(plan.as_deref(), orphans));
            self.followed = (plan, orphans.clone());
            let followed = self.watcher.follow(watched);
            if followed == Ok(true) {
                self.next_scan = Some(now);
            }
            self.watcher_error = followed.err();
        }
        // Nothing above the root is watched, so only polling sees it come back.
        if let Some(interval) = self.poll().or((!self.root.join(MANIFEST).exists()).then_some(FALLBACK_POLL)) {
            self.watcher.invalidate_watches();
            self.next_scan.get_or_insert(now + if is_sweep { interval } else { interval.max(took * POLL_SHARE) });
        }
    }

    fn watched(&self, plan: Option<&Plan>, orphans: &BTreeSet<String>) -> WatchedPaths {
        let path = |file: &str| plan.map_or_else(|| self.root.join(file), |plan| plan.workspace.path(file));
        let documents = [Kind::Rig.folder(), "configs"].map(path);
        let outputs =
            plan.iter().flat_map(|plan| &plan.jobs).map(|job| &job.output).chain(orphans).map(|output| path(output));
        WatchedPaths {
            inputs: plan.iter().flat_map(|plan| plan.inputs()).map(|file| path(file)).chain([path(MANIFEST)]).collect(),
            trees: plan.iter().flat_map(|plan| plan.trees()).map(path).chain(documents).collect(),
            outputs: outputs.chain([path(rigcast_files::STATE_FOLDER).join(INFO_FILE)]).collect(),
        }
    }
}

/// Most edits change no path, and this is much quicker than listing them all again.
fn has_same_paths(old: &Plan, new: &Plan) -> bool {
    let [old_outputs, new_outputs] = [old, new].map(|plan| plan.jobs.iter().map(|job| &job.output));
    new.patches_since(old).is_some()
        || old_outputs.eq(new_outputs) && old.inputs() == new.inputs() && old.trees() == new.trees()
}
