//! The file that is written beside another, and then renamed into its place.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const MARK: &str = ".rigcast-tmp-";
const HASH_DIGITS: usize = 32;

/// It tells whose temporary file this is, and is short however long that file's name is.
fn prefix_for(path: &Path) -> String {
    let hash = blake3::hash(path.file_name().unwrap_or_default().as_encoded_bytes());
    format!("{MARK}{}", &hash.to_hex()[..HASH_DIGITS])
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file is new, under a random name, so no link can lie in wait for it. Folders are made as needed.
pub(crate) fn create_beside(path: &Path, private: bool) -> io::Result<NamedTempFile> {
    let (folder, prefix) = (folder_of(path), prefix_for(path));
    let create = || tempfile::Builder::new().prefix(&prefix).make_in(folder, |path| create_new(path, private));
    match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => fs::create_dir_all(folder).and_then(|()| create()),
        created => created,
    }
}

#[cfg(unix)]
fn create_new(path: &Path, private: bool) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options().write(true).create_new(true).mode(if private { 0o600 } else { 0o666 }).open(path)
}

#[cfg(windows)]
fn create_new(path: &Path, private: bool) -> io::Result<File> {
    let file = File::create_new(path)?;
    // This drops the access that a file inherits from its folder. S-1-3-4 stands for the file's owner.
    let restrict =
        || std::process::Command::new("icacls").arg(path).args(["/inheritance:r", "/grant:r", "*S-1-3-4:F"]).output();
    if private && !restrict()?.status.success() {
        return Err(io::Error::other("icacls could not make the file private"));
    }
    Ok(file)
}

pub fn is_temporary(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(MARK.as_bytes())
}

/// Removes what a crash left beside these files. No other process may be writing them.
pub fn remove_leftovers(paths: impl IntoIterator<Item = PathBuf>) {
    let mut prefixes: HashMap<PathBuf, HashSet<String>> = HashMap::new();
    for path in paths {
        prefixes.entry(folder_of(&path).to_owned()).or_default().insert(prefix_for(&path));
    }
    for (folder, prefixes) in prefixes {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let prefix = name.to_str().and_then(|name| name.get(..MARK.len() + HASH_DIGITS));
            if prefix.is_some_and(|prefix| prefixes.contains(prefix)) {
                _ = fs::remove_file(entry.path());
            }
        }
    }
}
