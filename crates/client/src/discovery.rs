//! Finds a workspace's daemon from the files that it keeps in `.rigcast/`.

use std::fs::{File, TryLockError};
use std::io;
use std::net::SocketAddr;
use std::path::Path;

use rigcast_files::StateFolder;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Holds the running daemon's [`DaemonInfo`].
pub const INFO_FILE: &str = "daemon.json";
/// Locked for as long as the daemon runs.
pub const LOCK_FILE: &str = "daemon.lock";

/// How to reach a running daemon.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DaemonInfo {
    pub address: SocketAddr,
    pub token: String,
    pub pid: u32,
    /// The page's address, with its own token.
    pub page: String,
    /// Where the daemon also serves other machines, over TLS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote_address: Option<SocketAddr>,
}

impl DaemonInfo {
    /// The daemon that is running now. A file left by a dead one does not count: its port may be
    /// another program's by now, which must not be sent the token.
    pub fn find(root: &Path) -> Result<Self, Error> {
        let not_running = || Error::NotRunning(root.to_owned());
        if !is_running(root) {
            return Err(not_running());
        }
        match StateFolder::of_workspace(root).read(INFO_FILE) {
            Ok(bytes) => {
                let info: Self = serde_json::from_slice(&bytes).map_err(|error| Error::Unreadable(error.into()))?;
                // A starting daemon holds the lock for an instant before it removes any file that it found there.
                let is_local = info.address.ip().is_loopback() && info.page.starts_with(&page_url(info.address, ""));
                is_local.then_some(info).ok_or_else(not_running)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(not_running()),
            Err(error) => Err(Error::Unreadable(error)),
        }
    }
}

pub fn is_running(root: &Path) -> bool {
    let lock = StateFolder::of_workspace(root).find(LOCK_FILE).and_then(|path| File::open(path).ok());
    lock.is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub fn page_url(address: SocketAddr, token: &str) -> String {
    format!("http://{address}/?token={token}")
}
