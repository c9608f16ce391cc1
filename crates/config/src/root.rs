//! Finds the workspace that a folder is in.

use std::path::{Path, PathBuf};

use crate::Diagnostic;

/// The file that marks a workspace's root.
pub const MANIFEST: &str = "rigcast.toml";

/// The canonical path of the nearest folder, from `start` upwards, that holds `rigcast.toml`.
pub fn find_root(start: &Path) -> Result<PathBuf, Diagnostic> {
    let start = dunce::canonicalize(start)
        .map_err(|error| Diagnostic::error(format!("cannot open the folder {}: {error}", start.display())))?;
    start.ancestors().find(|folder| folder.join(MANIFEST).is_file()).map(Path::to_owned).ok_or_else(|| {
        Diagnostic::error(format!("no {MANIFEST} in {} or any folder above it", start.display()))
            .with_help("make a workspace with `rigcast init`, or name one with `-C DIR`")
    })
}
