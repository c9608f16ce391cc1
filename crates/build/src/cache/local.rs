//! Results on this machine's disk, named by key.

use std::fs::File;
use std::io::ErrorKind;
use std::sync::Mutex;
use std::time::SystemTime;

use rigcast_config::Diagnostic;
use rigcast_files::{StateFolder, is_temporary};

use crate::Key;
use crate::disk::{fetch, read_sealed, store, write_sealed};
use crate::memory::lock;

const FOLDER: &str = "cache";
/// A running total of the entries' bytes, which spares most trims a listing of them.
const SIZE_FILE: &str = "cache/size";
/// The total is saved each time it has grown by this part of the cap, so a killed process hides no more than that.
const UNSAVED_PART: u64 = 128;

pub(super) struct LocalCache {
    state: StateFolder,
    usage: Mutex<Usage>,
    warnings: Mutex<Vec<Diagnostic>>,
}

/// In bytes.
struct Usage {
    cap: u64,
    /// The total as it was last read or saved; `None` until then.
    saved: Option<u64>,
    added: u64,
}

fn name_of(key: Key) -> String {
    let hex = key.to_string();
    format!("{FOLDER}/{}/{}", &hex[..2], &hex[2..])
}

fn size_version() -> Key {
    Key::of(&"cache size 2")
}

impl LocalCache {
    pub fn new(state: StateFolder) -> Self {
        Self { state, usage: Mutex::new(Usage { cap: u64::MAX, saved: None, added: 0 }), warnings: Mutex::default() }
    }

    pub fn set_cap(&self, bytes: u64) {
        lock(&self.usage).cap = bytes;
    }

    pub fn has(&self, key: Key) -> bool {
        self.state.find(&name_of(key)).is_some()
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let name = name_of(key);
        match read_sealed(&self.state, &name) {
            Ok(bytes) => {
                // Eviction goes by the time of modification.
                let entry = self.state.find(&name).and_then(|path| File::options().write(true).open(path).ok());
                _ = entry.map(|file| file.set_modified(SystemTime::now()));
                return Some(bytes);
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => {
                self.warn(format!("an entry of the cache is of no use, and is made again: {error}"));
                _ = self.state.remove(&name);
            }
        }
        None
    }

    pub fn put(&self, key: Key, bytes: Vec<u8>) {
        let size = bytes.len() + size_of::<Key>();
        match write_sealed(&self.state, &name_of(key), bytes) {
            Ok(()) => lock(&self.usage).added += size as u64,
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

    /// As [`Self::trim`], but cheap enough to follow every put.
    pub fn trim_if_due(&self) {
        let Usage { cap, saved, added } = *lock(&self.usage);
        if added > cap / UNSAVED_PART || saved.is_none_or(|saved| saved + added > cap) {
            self.trim();
        }
    }

    /// Brings the cache under its cap, by dropping the entries that were used longest ago.
    pub fn trim(&self) {
        let mut usage = lock(&self.usage);
        let known: Option<u64> = fetch(&self.state, SIZE_FILE, size_version());
        let total = match known.map(|known| known.saturating_add(usage.added)) {
            Some(total) if total <= usage.cap => total,
            None if self.state.find(FOLDER).is_none() => return,
            _ => self.shrink(usage.cap),
        };
        if known != Some(total) {
            _ = store(&self.state, SIZE_FILE, size_version(), &total);
        }
        (usage.saved, usage.added) = (Some(total), 0);
    }

    fn shrink(&self, cap: u64) -> u64 {
        let mut entries = self.entries();
        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        // Some room is left, or a full cache would be listed after every job.
        let goal = if total > cap { cap / 5 * 4 } else { cap };
        entries.sort();
        for (_, size, name) in entries {
            if total > goal && self.state.remove(&name).is_ok() {
                total -= size;
            }
        }
        total
    }

    /// The last use, size and name of each entry, and of each that a crash cut short. Other files are not ours.
    fn entries(&self) -> Vec<(SystemTime, u64, String)> {
        let describe = |entry: walkdir::DirEntry| {
            let (folder, file) = (entry.path().parent()?.file_name()?.to_str()?, entry.file_name().to_str()?);
            let is_ours = Key::parse(&[folder, file].concat()).is_some() || is_temporary(entry.file_name());
            let metadata = entry.metadata().ok().filter(|metadata| is_ours && metadata.is_file())?;
            Some((metadata.modified().ok()?, metadata.len(), format!("{FOLDER}/{folder}/{file}")))
        };
        let walk = |folder| walkdir::WalkDir::new(folder).min_depth(2).max_depth(2);
        self.state.find(FOLDER).into_iter().flat_map(walk).flatten().filter_map(describe).collect()
    }
}

impl Drop for LocalCache {
    fn drop(&mut self) {
        if lock(&self.usage).added > 0 {
            self.trim();
        }
    }
}
