//! `.rigcast/daemon.json`, which says how to reach a workspace's daemon, and the lock that keeps
//! it the only one. The system drops the lock with the process, so a killed daemon blocks nobody.

use std::fs::{File, TryLockError};
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rigcast_files::StateFolder;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::web::page_url;

pub(crate) const CONTACT_FILE: &str = "daemon.json";
const LOCK_FILE: &str = "daemon.lock";
const LONGEST_LOSS: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    pub address: SocketAddr,
    pub token: String,
    pub pid: u32,
    /// The page's address, with its own token.
    pub page: String,
    /// Where the daemon also serves other machines, over TLS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote_address: Option<SocketAddr>,
}

impl Contact {
    /// The daemon that is running now. A file left by a dead one does not count: its port may be
    /// another program's by now, which must not be sent the token.
    pub fn find(root: &Path) -> Result<Self, Error> {
        let not_running = || Error::NotRunning(root.to_owned());
        if !is_running(root) {
            return Err(not_running());
        }
        match StateFolder::of_workspace(root).read(CONTACT_FILE) {
            Ok(bytes) => {
                let contact: Self =
                    serde_json::from_slice(&bytes).map_err(|error| Error::state_file(CONTACT_FILE)(error.into()))?;
                // A starting daemon holds the lock for an instant before it removes any file that it found there.
                let is_local =
                    contact.address.ip().is_loopback() && contact.page.starts_with(&page_url(contact.address, ""));
                is_local.then_some(contact).ok_or_else(not_running)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(not_running()),
            Err(error) => Err(Error::state_file(CONTACT_FILE)(error)),
        }
    }
}

pub fn is_running(root: &Path) -> bool {
    let lock = StateFolder::of_workspace(root).find(LOCK_FILE).and_then(|path| File::open(path).ok());
    lock.is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The right to be a workspace's daemon.
pub(crate) struct Claim {
    root: PathBuf,
    lock: same_file::Handle,
    /// Since when the workspace has been missing.
    lost_at: Option<Instant>,
}

impl Claim {
    pub fn take(root: &Path) -> Result<Self, Error> {
        // A client's `is_running` holds the lock for a moment, and a rival takes a moment to announce itself.
        const TRIES: usize = 50;
        let state = StateFolder::of_workspace(root);
        let lock = state.open(LOCK_FILE).map_err(Error::state_file(LOCK_FILE))?;
        for _ in 0..TRIES {
            match lock.try_lock() {
                Ok(()) => {
                    state.remove(CONTACT_FILE).map_err(|error| Error::state_file(CONTACT_FILE)(error.into()))?;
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
        let rival = Contact::find(root).map(|rival| format!(" (pid {}, at {})", rival.pid, rival.address));
        Err(Error::AlreadyRunning(rival.unwrap_or_default()))
    }

    pub fn announce(&self, contact: &Contact) -> Result<(), Error> {
        write_private(&self.root, CONTACT_FILE, contact)
    }

    /// Puts lock and contact back after `git clean` or the like has removed them. It fails only where
    /// the daemon must end: another has taken its place, or nobody can find it any more.
    pub fn renew(&mut self, contact: &Contact) -> Result<(), Error> {
        if !self.root.join(rigcast_config::MANIFEST).exists() && !self.holds() {
            let is_long_gone = self.lost_at.get_or_insert_with(Instant::now).elapsed() > LONGEST_LOSS;
            return if is_long_gone { Err(Error::Gone(self.root.clone())) } else { Ok(()) };
        }
        self.lost_at = None;
        self.restore(contact)
            .or_else(|error| if matches!(error, Error::AlreadyRunning(_)) { Err(error) } else { Ok(()) })
    }

    fn restore(&mut self, contact: &Contact) -> Result<(), Error> {
        if !self.holds() {
            *self = Self::take(&self.root)?;
        }
        if self.state().find(CONTACT_FILE).is_some() { Ok(()) } else { self.announce(contact) }
    }

    /// Tells clients that the daemon has gone, while the lock still keeps the next one out.
    pub fn withdraw(&self) {
        if self.holds() {
            _ = self.state().remove(CONTACT_FILE);
        }
    }

    fn holds(&self) -> bool {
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
