//! What an action wants done to the files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rigcast_config::Diagnostic;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Write(Vec<u8>),
    CopyFrom(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Edits {
    /// By absolute path.
    pub files: BTreeMap<PathBuf, Change>,
    /// What the edits do, a line for each thing.
    pub summary: Vec<String>,
    /// Warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

impl Edits {
    pub(crate) fn write(&mut self, path: PathBuf, content: impl Into<Vec<u8>>) {
        self.files.insert(path, Change::Write(content.into()));
    }

    /// Each file is replaced whole. Copies come first, so that no document names a file not yet there.
    pub fn apply(&self) -> Result<(), Diagnostic> {
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by_key(|(_, change)| matches!(change, Change::Write(_)));
        for (path, change) in files {
            // A rename would replace a link with a file, and leave the file that it points to as it was.
            let real = dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
            let written = match change {
                Change::Write(bytes) => rigcast_build::write_whole(&real, bytes),
                Change::CopyFrom(from) => {
                    std::fs::read(from).and_then(|bytes| rigcast_build::write_whole(&real, &bytes))
                }
            };
            written.map_err(|error| Diagnostic::error(format!("cannot write {}: {error}", path.display())))?;
        }
        Ok(())
    }
}
