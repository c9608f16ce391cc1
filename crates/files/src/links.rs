//! Where links lead.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// As many as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The absolute path with every link followed. The file, or a link's target, need not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let present = path.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(&path);
        let rest = path.strip_prefix(present).into_iter().flatten();
        match dunce::canonicalize(present) {
            Ok(real) => return Ok(real.iter().chain(rest).collect()),
            Err(_) if present.is_symlink() => {
                path = present.with_file_name("").join(fs::read_link(present)?).iter().chain(rest).collect();
            }
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other("its links lead round in a circle"))
}

/// Removes a link, and nothing that it leads to. Windows counts a link to a folder as a folder.
pub(crate) fn remove_link(link: &Path) -> io::Result<()> {
    fs::remove_file(link).or_else(|_| fs::remove_dir(link))
}
