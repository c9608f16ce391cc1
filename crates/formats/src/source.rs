//! The file being read: its options, its warnings and its way to the files beside it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rigcast_anim::Texture;

use crate::error::{Fallible, excerpt};
use crate::side_files::{self, Role};
use crate::{ReadOptions, incomplete, limits, sniff};

const MAX_WARNINGS: usize = 40;

pub struct Source<'a> {
    pub path: &'a Path,
    pub options: &'a ReadOptions,
    pub warnings: Vec<String>,
    pub side_files: Vec<PathBuf>,
    pub missing_textures: BTreeSet<String>,
    pub incomplete_textures: Vec<String>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, options: &'a ReadOptions) -> Self {
        let (warnings, side_files, missing_textures, incomplete_textures) = Default::default();
        Self { path, options, warnings, side_files, missing_textures, incomplete_textures }
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn folder(&self) -> &'a Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Reads a file that this one names, relative to its own folder.
    pub fn side_file(&mut self, name: &str, role: Role) -> Fallible<Vec<u8>> {
        let about = |cause: String| format!("side file \"{}\": {cause}", excerpt(name));
        let name = name.replace('\\', "/");
        let path = self.folder().join(&name);
        // On Windows, even to ask about a path on another machine sends that machine the user's credentials.
        if name.starts_with("//")
            && !self
                .options
                .folders
                .iter()
                .map(PathBuf::as_path)
                .chain([self.folder()])
                .any(|own| own.has_root() && path.starts_with(own))
        {
            return Err(about("it is on another machine; move it beside this file".into()));
        }
        let allowed = side_files::allowed_folders(self.path, self.folder(), &self.options.folders);
        side_files::check_place(&path, &allowed).map_err(about)?;
        let is_well_named = role.suits(&path) && path.canonicalize().ok().is_none_or(|real| role.suits(&real));
        let mut is_plausible = true;
        // An image says what it is, so it may go by any name.
        let check_head = |head: &[u8]| {
            is_plausible = is_well_named || role == Role::Image && sniff::image_type(head).is_some();
            match role {
                _ if !is_plausible => Err(format!("its name must end in one of .{}", role.extensions().join(", ."))),
                Role::Image => Ok(()),
                Role::Buffer | Role::Layer => sniff::refuse_lfs_pointer(head),
            }
        };
        let bytes = read_file(&path, check_head).map_err(about);
        if is_plausible && !self.side_files.contains(&path) {
            self.side_files.push(path);
        }
        bytes
    }

    /// A texture from a file of its own. One that is still on its way keeps the mesh from being written.
    pub fn side_texture(&mut self, name: &str, bytes: Fallible<Vec<u8>>) -> Option<Texture> {
        let check_whole = |bytes: &[u8]| match incomplete::is_cut_image(bytes) {
            true => Err(format!("its end is missing; {}", incomplete::ADVICE)),
            false => sniff::refuse_lfs_pointer(bytes),
        };
        if let Ok(Err(cause)) = bytes.as_deref().map(check_whole) {
            self.incomplete_textures.push(format!("the texture \"{}\": {cause}", excerpt(name)));
            return None;
        }
        self.texture(name, bytes)
    }

    /// A texture never blocks retargeting: one that cannot be had is a warning.
    pub fn texture(&mut self, name: &str, bytes: Fallible<Vec<u8>>) -> Option<Texture> {
        let name = name.rsplit(['/', '\\']).next().unwrap_or(name);
        let texture = bytes.and_then(|bytes| match sniff::image_type(&bytes).or(sniff::tga_type(name, &bytes)) {
            Some(mime_type) => Ok(Texture { name: name.into(), mime_type: mime_type.into(), bytes: bytes.into() }),
            None => Err(format!("\"{}\" is not a PNG, JPEG, TGA, WebP, AVIF, KTX2 or DDS image", excerpt(name))),
        });
        if let Err(cause) = &texture {
            self.warn(format!("a texture is left out: {cause}"));
            self.missing_textures.insert(cause.clone());
        }
        texture.ok()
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
