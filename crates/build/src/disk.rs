//! Stamps that tell whether a file changed, and writes that are whole or absent.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Key;

/// Size, times and inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    modified: Duration,
    /// Of the inode where there is one: unlike `modified`, no tool can set it back.
    changed: Duration,
    inode: u64,
}

impl Stamp {
    /// Nothing, unless a plain file is there.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(Metadata::is_file).map(|metadata| {
            let modified = metadata.modified().map(since_epoch).unwrap_or_default();
            #[cfg(unix)]
            let (changed, inode) = {
                use std::os::unix::fs::MetadataExt;
                (Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32), metadata.ino())
            };
            #[cfg(not(unix))]
            let (changed, inode) = (modified, 0);
            Self { size: metadata.len(), modified, changed, inode }
        })
    }

    /// Whether any write after `moment` must give another stamp: clocks of file systems tick coarsely.
    pub fn is_settled_at(&self, moment: SystemTime) -> bool {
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

/// Runs `create`, and again after making the folder of `path` if that was missing.
pub(crate) fn with_folder<T>(path: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match (create(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| create())
        }
        (result, _) => result,
    }
}

/// Writes to `beside`, which only the caller may be using, and renames that to `path`.
pub(crate) fn write_through(beside: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let written = with_folder(beside, || fs::write(beside, bytes)).and_then(|()| fs::rename(beside, path));
    written.inspect_err(|_| _ = fs::remove_file(beside))
}

/// No reader sees half of the file, and a failure leaves the old one.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_through(&path.with_file_name(format!(".rigcast-tmp-{:016x}", fastrand::u64(..))), path, bytes)
}

/// Writes `bytes` behind their hash.
pub(crate) fn write_sealed(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_whole(path, &[&Key::of_bytes(bytes).0, bytes].concat())
}

/// Damage is `ErrorKind::InvalidData`.
pub(crate) fn read_sealed(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = fs::read(path)?;
    match bytes.split_first_chunk() {
        Some((seal, rest)) if Key::of_bytes(rest).0 == *seal => bytes.drain(..seal.len()),
        _ => return Err(io::Error::new(ErrorKind::InvalidData, "it is damaged")),
    };
    Ok(bytes)
}

/// Keeps a value that is only worth time: it is gone if damaged, or if another `version` wrote it.
pub(crate) fn store<T: Serialize>(path: &Path, version: Key, value: &T) -> io::Result<()> {
    write_sealed(path, &postcard::to_extend(value, version.0.to_vec()).map_err(io::Error::other)?)
}

pub(crate) fn fetch<T: DeserializeOwned>(path: &Path, version: Key) -> Option<T> {
    postcard::from_bytes(read_sealed(path).ok()?.strip_prefix(&version.0)?).ok()
}
