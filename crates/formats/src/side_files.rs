//! Which other files an asset may name. It may be a stranger's, and what it names can end up in an output.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::error::Fallible;
use crate::format::extension;

/// What an asset says that a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Buffer,
    Image,
    Layer,
}

impl Role {
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            // The first three are those that glTF's specification gives, and the last is Draco's.
            Self::Buffer => &["bin", "glbin", "glbuf", "drc"],
            Self::Image => &[
                "png", "jpg", "jpeg", "webp", "avif", "ktx", "ktx2", "basis", "dds", "tga", "bmp", "tif", "tiff",
                "psd", "exr", "hdr", "gif",
            ],
            Self::Layer => &["usd", "usda", "usdc", "usdz"],
        }
    }

    pub fn suits(self, path: &Path) -> bool {
        self.extensions().contains(&extension(path).as_str())
    }
}

/// The real paths of the folders in which the side files of `asset` may lie.
pub fn allowed_folders(asset: &Path, folder: &Path, workspace: &[PathBuf]) -> Vec<PathBuf> {
    let behind_link = asset.canonicalize().ok().and_then(|path| Some(path.parent()?.to_owned()));
    // The current folder stands in for a workspace, unless all the user's own files lie below it.
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_project = |current: &PathBuf| workspace.is_empty() && home.is_none_or(|home| !home.starts_with(current));
    let current = Path::new(".").canonicalize().ok().filter(is_project);
    let named = workspace.iter().map(PathBuf::as_path).chain([folder]).flat_map(Path::canonicalize);
    named.chain(behind_link).chain(current).collect()
}

/// Refuses a path that, once links are followed, leaves the `allowed` folders or is hidden within them.
pub fn check_place(path: &Path, allowed: &[PathBuf]) -> Fallible<()> {
    // A missing file is judged by its nearest folder, so that the answer says nothing of what lies outside.
    let (present, real) = path.ancestors().find_map(|part| Some((part, part.canonicalize().ok()?))).unzip();
    let below: Vec<&Path> = allowed.iter().filter_map(|folder| real.as_ref()?.strip_prefix(folder).ok()).collect();
    let absent = present.and_then(|present| path.strip_prefix(present).ok()).unwrap_or(Path::new(""));
    if below.is_empty() {
        Err("its path leaves the workspace; move it beside this file".into())
    } else if below.iter().all(|below| below.iter().chain(absent).any(is_hidden)) {
        Err("it is hidden, or in a hidden folder; move it beside this file".into())
    } else {
        Ok(())
    }
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") && name != ".."
}
