//! Results on this machine's disk, named by key.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use rigcast_config::Diagnostic;

use crate::Key;
use crate::disk::{fetch, read_sealed, store, write_sealed};
use crate::memory::lock;

pub(super) struct Local {
    folder: PathBuf,
    /// Bytes written since the last trim.
    added: AtomicU64,
    warnings: Mutex<Vec<Diagnostic>>,
}

impl Local {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, added: AtomicU64::new(0), warnings: Mutex::default() }
    }

    fn path(&self, key: Key) -> PathBuf {
        let name = key.to_string();
        self.folder.join(&name[..2]).join(&name[2..])
    }

    pub fn has(&self, key: Key) -> bool {
        self.path(key).is_file()
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.path(key);
        match read_sealed(&path) {
            Ok(bytes) => {
                // The time says which entries were used last.
                _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
                return Some(bytes);
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(error) => {
                self.warn(format!("an entry of the cache is of no use, and is made again: {error}"));
                _ = fs::remove_file(path);
            }
        }
        None
    }

    pub fn put(&self, key: Key, bytes: &[u8]) {
        match write_sealed(&self.path(key), bytes) {
            Ok(()) => _ = self.added.fetch_add(bytes.len() as u64 + size_of::<Key>() as u64, Ordering::Relaxed),
            Err(error) => self.warn(format!("cannot write to the cache in .rigcast: {error}")),
        }
    }

    fn warn(&self, message: String) {
        let (mut warnings, warning) = (lock(&self.warnings), Diagnostic::warning(message));
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Drops the entries that were used longest ago. A running total spares most calls the listing.
    pub fn trim(&self, cap: u64) {
        let total_path = self.folder.join("size");
        let known: Option<u64> = fetch(&total_path, Key::default());
        let added = self.added.swap(0, Ordering::Relaxed);
        let total = match known.map(|known| known + added) {
            Some(total) if total <= cap => total,
            None if added == 0 => return,
            _ => self.shrink(cap),
        };
        if known != Some(total) {
            _ = store(&total_path, Key::default(), &total);
        }
    }

    fn shrink(&self, cap: u64) -> u64 {
        let entries = walkdir::WalkDir::new(&self.folder).min_depth(2).into_iter().flatten();
        let mut entries: Vec<(SystemTime, u64, PathBuf)> = entries
            .filter_map(|entry| {
                entry.metadata().ok().and_then(|m| Some((m.modified().ok()?, m.len(), entry.into_path())))
            })
            .collect();
        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        // Some room is left, or a full cache would be listed after every job.
        let goal = if total > cap { cap / 5 * 4 } else { cap };
        entries.sort();
        for (_, size, path) in entries {
            if total > goal && fs::remove_file(path).is_ok() {
                total -= size;
            }
        }
        total
    }
}
