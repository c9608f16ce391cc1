//! `.rigcast/daemon.json`, which says how to reach a workspace's daemon, and the lock that keeps
//! it the only one. The system drops the lock with the process, so a killed daemon blocks nobody.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::Error;

pub(crate) const STATE_FOLDER: &str = ".rigcast";
pub(crate) const CONTACT_FILE: &str = ".rigcast/daemon.json";
const LOCK_FILE: &str = ".rigcast/daemon.lock";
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
        match fs::read(root.join(CONTACT_FILE)) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| Error::file(CONTACT_FILE)(error.into())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(not_running()),
            Err(error) => Err(Error::file(CONTACT_FILE)(error)),
        }
    }
}

pub fn is_running(root: &Path) -> bool {
    File::open(root.join(LOCK_FILE)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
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
        match fs::create_dir(root.join(STATE_FOLDER)) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(Error::file(STATE_FOLDER)(error)),
            _ => {}
        }
        let lock = File::options().create(true).write(true).truncate(false).open(root.join(LOCK_FILE));
        let lock = lock.map_err(Error::file(LOCK_FILE))?;
        for _ in 0..TRIES {
            match lock.try_lock() {
                Ok(()) => {
                    let _ = fs::remove_file(root.join(CONTACT_FILE));
                    return Ok(Self {
                        root: root.to_owned(),
                        lock: same_file::Handle::from_file(lock)?,
                        lost_at: None,
                    });
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(Error::file(LOCK_FILE)(error)),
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
        if self.root.join(CONTACT_FILE).exists() { Ok(()) } else { self.announce(contact) }
    }

    /// Tells clients that the daemon has gone, while the lock still keeps the next one out.
    pub fn withdraw(&self) {
        if self.holds() {
            let _ = fs::remove_file(self.root.join(CONTACT_FILE));
        }
    }

    fn holds(&self) -> bool {
        same_file::Handle::from_path(self.root.join(LOCK_FILE)).is_ok_and(|on_disk| on_disk == self.lock)
    }
}

/// Replaces a file of the state folder with JSON that only its owner can read.
pub(crate) fn write_private(root: &Path, name: &str, value: &impl Serialize) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        // On Unix a temporary file starts with mode 600.
        let mut file = tempfile::NamedTempFile::new_in(root.join(STATE_FOLDER))?;
        #[cfg(windows)]
        keep_to_owner(file.path())?;
        file.write_all(&serde_json::to_vec(value)?)?;
        file.persist(root.join(name))?;
        Ok(())
    };
    write().map_err(Error::file(name))
}

/// Drops the access that a file inherits from its folder. S-1-3-4 stands for the file's owner.
#[cfg(windows)]
fn keep_to_owner(file: &Path) -> io::Result<()> {
    let run =
        std::process::Command::new("icacls").arg(file).args(["/inheritance:r", "/grant:r", "*S-1-3-4:F"]).output()?;
    if run.status.success() { Ok(()) } else { Err(io::Error::other("icacls could not make the file private")) }
}
