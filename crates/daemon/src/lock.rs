//! The lock that makes a daemon its workspace's only one, and `.rigcast/daemon.json`, which says how to reach it. The
//! system drops the lock with the process, so a killed daemon blocks nobody.

use std::fs::TryLockError;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rigcast_client::{DaemonInfo, INFO_FILE, LOCK_FILE};
use rigcast_files::StateFolder;
use serde::Serialize;

use crate::Error;

/// A daemon ends once its workspace has been missing for this long.
const MAX_TIME_MISSING: Duration = Duration::from_secs(60);

/// The lock that a workspace's daemon holds.
pub(crate) struct DaemonLock {
    root: PathBuf,
    lock: same_file::Handle,
    /// When the workspace was first found missing.
    lost_at: Option<Instant>,
}

impl DaemonLock {
    pub fn take(root: &Path) -> Result<Self, Error> {
        // A client's `is_running` holds the lock for a moment, and a rival takes a moment to announce itself.
        const TRIES: usize = 50;
        let state = StateFolder::of_workspace(root);
        let lock = state.open(LOCK_FILE).map_err(Error::state_file(LOCK_FILE))?;
        for _ in 0..TRIES {
            match lock.try_lock() {
                Ok(()) => {
                    state.remove(INFO_FILE).map_err(|error| Error::state_file(INFO_FILE)(error.into()))?;
                    return Ok(Self {
                        root: root.to_owned(),
                        lock: same_file::Handle::from_file(lock)?,
                        lost_at: None,
                    });
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(Error::state_file(LOCK_FILE)(error)),
            }
        }
        let other = DaemonInfo::find(root).map(|other| format!(" (pid {}, at {})", other.pid, other.address));
        Err(Error::AlreadyRunning(other.unwrap_or_default()))
    }

    pub fn announce(&self, info: &DaemonInfo) -> Result<(), Error> {
        write_private(&self.root, INFO_FILE, info)
    }

    /// Puts lock and contact back after `git clean` or the like has removed them. It fails only where
    /// the daemon must end: another has taken its place, or nobody can find it any more.
    pub fn renew(&mut self, info: &DaemonInfo) -> Result<(), Error> {
        if !self.root.join(rigcast_config::MANIFEST).exists() && !self.is_held() {
            let is_long_gone = self.lost_at.get_or_insert_with(Instant::now).elapsed() > MAX_TIME_MISSING;
            return if is_long_gone { Err(Error::WorkspaceRemoved(self.root.clone())) } else { Ok(()) };
        }
        self.lost_at = None;
        self.restore(info).or_else(|error| if matches!(error, Error::AlreadyRunning(_)) { Err(error) } else { Ok(()) })
    }

    fn restore(&mut self, info: &DaemonInfo) -> Result<(), Error> {
        if !self.is_held() {
            *self = Self::take(&self.root)?;
        }
        if self.state().find(INFO_FILE).is_some() { Ok(()) } else { self.announce(info) }
    }

    /// Tells clients that the daemon has gone, while the lock still keeps the next one out.
    pub fn withdraw(&self) {
        if self.is_held() {
            _ = self.state().remove(INFO_FILE);
        }
    }

    fn is_held(&self) -> bool {
        let on_disk = self.state().find(LOCK_FILE).and_then(|path| same_file::Handle::from_path(path).ok());
        on_disk.is_some_and(|on_disk| on_disk == self.lock)
    }

    fn state(&self) -> StateFolder {
        StateFolder::of_workspace(&self.root)
    }
}

/// Replaces a file of the state folder with JSON that only its owner can read.
pub(crate) fn write_private(root: &Path, name: &str, value: &impl Serialize) -> Result<(), Error> {
    let write = || Ok(StateFolder::of_workspace(root).write_private(name, &serde_json::to_vec(value)?)?);
    write().map_err(Error::state_file(name))
}
