//! The file being read: its options, its warnings and its way to the files beside it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rigcast_anim::Texture;

use crate::error::{Fallible, excerpt};
use crate::{ReadOptions, limits, sniff};

const MOST_WARNINGS: usize = 40;

pub struct Source<'a> {
    pub path: &'a Path,
    pub options: &'a ReadOptions,
    pub warnings: Vec<String>,
    pub side_files: Vec<PathBuf>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, options: &'a ReadOptions) -> Self {
        Self { path, options, warnings: Vec::new(), side_files: Vec::new() }
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn folder(&self) -> &'a Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Whether a path, with its links followed, is in a folder that side files may come from.
    fn allows(&self, real: &Path) -> bool {
        let own = self.path.canonicalize().ok().and_then(|path| Some(path.parent()?.to_owned()));
        let current = self.options.folders.is_empty().then(|| PathBuf::from("."));
        let folders = self.options.folders.iter().cloned().chain(own).chain(current).chain([self.folder().into()]);
        folders.filter_map(|folder| folder.canonicalize().ok()).any(|folder| real.starts_with(folder))
    }

    /// Reads a file that this one names, relative to its own folder.
    pub fn side_file(&mut self, name: &str) -> Fallible<Vec<u8>> {
        let path = self.folder().join(name.replace('\\', "/"));
        let about = |cause: &str| format!("side file \"{}\": {cause}", excerpt(name));
        // A missing file is judged by its nearest folder, so that the answer says nothing of what lies outside.
        if !path.ancestors().find_map(|part| part.canonicalize().ok()).is_some_and(|real| self.allows(&real)) {
            return Err(about("its path leaves the workspace; move it beside this file"));
        }
        if !self.side_files.contains(&path) {
            self.side_files.push(path.clone());
        }
        let bytes = read_file(&path, sniff::refuse_lfs_pointer);
        bytes.map_err(|cause| about(&cause))
    }

    /// A texture never blocks retargeting: one that cannot be had is a warning.
    pub fn texture(&mut self, name: &str, bytes: Fallible<Vec<u8>>) -> Option<Texture> {
        let name = name.rsplit(['/', '\\']).next().unwrap_or(name);
        let texture = bytes.and_then(|bytes| match sniff::image_type(&bytes) {
            Some(mime_type) => Ok(Texture { name: name.into(), mime_type: mime_type.into(), bytes: bytes.into() }),
            None => Err(format!("\"{}\" is not a PNG, JPEG, WebP, AVIF, KTX2 or DDS image", excerpt(name))),
        });
        texture.map_err(|cause| self.warn(format!("a texture is left out: {cause}"))).ok()
    }
}

/// A whole file, once its size and first bytes have passed.
pub fn read_file(path: &Path, check_head: impl FnOnce(&[u8]) -> Fallible<()>) -> Fallible<Vec<u8>> {
    let explain = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file".to_owned(),
        _ => format!("the file cannot be read: {error}"),
    };
    let metadata = fs::metadata(path).map_err(explain)?;
    if !metadata.is_file() {
        return Err(if metadata.is_dir() { "this is a folder, not a file" } else { "this is not a plain file" }.into());
    }
    let mut file = File::open(path).map_err(explain)?;
    let mut bytes = Vec::new();
    file.by_ref().take(sniff::HEAD as u64).read_to_end(&mut bytes).map_err(explain)?;
    check_head(&bytes)?;
    if metadata.len() > limits::FILE_BYTES {
        let (size, limit) = (metadata.len(), limits::FILE_BYTES >> 30);
        return Err(format!("{size} bytes are more than the limit of {limit} GiB; split the file"));
    }
    file.read_to_end(&mut bytes).map_err(explain)?;
    Ok(bytes)
}
