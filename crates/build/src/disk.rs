//! File stamps, which show whether a file has changed, and state files with a checksum.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rigcast_files::{Identity, StateFolder, identity};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Key;

/// Size, times and identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    modified: Duration,
    changed: Duration,
    id: u64,
}

impl Stamp {
    /// Returns `None` unless `path` is a regular file.
    pub fn of(path: &Path) -> Option<Self> {
        let Identity { metadata, changed, id } = identity(path).ok().filter(|found| found.metadata.is_file())?;
        Some(Self {
            size: metadata.len(),
            modified: metadata.modified().map(since_epoch).unwrap_or_default(),
            changed,
            id,
        })
    }

    /// Whether any write after `moment` is sure to change the stamp. File systems have coarse clocks, so a very recent
    /// stamp proves nothing.
    pub fn is_reliable_at(&self, moment: SystemTime) -> bool {
        let is_coarse =
            self.changed.subsec_millis().is_multiple_of(10) && self.changed.subsec_nanos().is_multiple_of(1_000_000);
        self.changed + Duration::from_millis(if is_coarse { 2100 } else { 20 }) < since_epoch(moment)
    }
}

pub(crate) fn since_epoch(moment: SystemTime) -> Duration {
    moment.duration_since(UNIX_EPOCH).unwrap_or_default()
}

pub(crate) fn hash_file(path: &Path) -> io::Result<Key> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().into())
}

/// Writes `bytes`, preceded by their hash.
pub(crate) fn write_sealed(state: &StateFolder, name: &str, mut bytes: Vec<u8>) -> io::Result<()> {
    bytes.splice(..0, Key::of_bytes(&bytes).0);
    Ok(state.write(name, &bytes)?)
}

/// Fails with `ErrorKind::InvalidData` if the hash does not match.
pub(crate) fn read_sealed(state: &StateFolder, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = state.read(name)?;
    match bytes.split_first_chunk() {
        Some((seal, rest)) if Key::of_bytes(rest).0 == *seal => bytes.drain(..seal.len()),
        _ => return Err(io::Error::new(ErrorKind::InvalidData, "it is damaged")),
    };
    Ok(bytes)
}

/// Saves a value that can be computed again. [`fetch`] ignores it if it is damaged, or if another `version` wrote it.
pub(crate) fn store<T: Serialize>(state: &StateFolder, name: &str, version: Key, value: &T) -> io::Result<()> {
    write_sealed(state, name, postcard::to_extend(value, version.0.to_vec()).map_err(io::Error::other)?)
}

pub(crate) fn fetch<T: DeserializeOwned>(state: &StateFolder, name: &str, version: Key) -> Option<T> {
    postcard::from_bytes(read_sealed(state, name).ok()?.strip_prefix(&version.0)?).ok()
}
