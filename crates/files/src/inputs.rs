//! The files that a command reads, known by what they are and not by how their paths are spelled.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;

/// The same under every name of one file, and seldom the same for two files.
type SizeAndTime = (u64, Option<SystemTime>);

/// The disk is not asked about them until a file is about to be replaced, which most commands never do.
#[derive(Debug, Default)]
pub struct Inputs(Mutex<Paths>);

#[derive(Debug, Default)]
struct Paths {
    unexamined: Vec<PathBuf>,
    examined: HashMap<SizeAndTime, Vec<PathBuf>>,
}

fn size_and_time(path: &Path) -> Option<SizeAndTime> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.len(), metadata.modified().ok()))
}

impl Inputs {
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let inputs = Self::default();
        inputs.add(paths);
        inputs
    }

    pub fn add(&self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) {
        self.0.lock().unexamined.extend(paths.into_iter().map(Into::into));
    }

    /// Adds all that another command reads.
    pub fn include(&self, other: &Self) {
        let paths: Vec<PathBuf> = {
            let Paths { unexamined, examined } = &*other.0.lock();
            unexamined.iter().chain(examined.values().flatten()).cloned().collect()
        };
        self.add(paths);
    }

    /// Whether `path` is one of the inputs, as each was when it was first asked about.
    pub fn contains(&self, path: &Path) -> bool {
        let Some(wanted) = size_and_time(path) else { return false };
        let Paths { unexamined, examined } = &mut *self.0.lock();
        for input in unexamined.drain(..) {
            if let Some(found) = size_and_time(&input) {
                examined.entry(found).or_default().push(input);
            }
        }
        // A file that cannot be opened to tell is taken for an input.
        let is_same = |input: &PathBuf| same_file::is_same_file(input, path).unwrap_or_else(|_| input.exists());
        examined.get(&wanted).is_some_and(|alike| alike.iter().any(is_same))
    }
}
