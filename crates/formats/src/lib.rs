//! Animation files, to and from [`rigcast_anim`]: one module a format.
//!
//! A reader keeps a file's own local transforms, axes and unit. A writer gives the same bytes for
//! the same input.
//!
//! Internal to rigcast: no API is promised.

mod asset;
mod bad_numbers;
mod baker;
mod bvh;
mod characters;
mod error;
mod euler;
mod fbx;
mod format;
mod geometry;
mod gltf;
mod images;
mod incomplete;
mod keys;
pub mod limits;
mod morph_curves;
mod names;
mod options;
mod rate;
mod rigid;
mod side_files;
mod smpl;
mod sniff;
mod source;
mod space_conversion;
mod tree;
mod usd;
mod uv_transforms;

use std::path::Path;

use rigcast_anim::Clip;

pub use asset::Asset;
pub use error::{Error, WriteError};
pub use format::{Format, READABLE, is_readable};
pub use gltf::vrm_preset;
pub use images::thumbnail;
pub use options::{BvhPositions, Humanoid, Pick, ReadOptions, WriteOptions};
use sniff::Kind;
use source::Source;

/// Reads a file of any format, which its content decides.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Asset, Error> {
    read_bytes(path, &file_bytes(path)?, options)
}

/// Reads a file to find its rig. Its clips are evidence of that, but a character is of use without them.
pub fn read_character(path: &Path, options: &ReadOptions) -> Result<Asset, Error> {
    let bytes = file_bytes(path)?;
    let with_clips = |clips: bool| read_bytes(path, &bytes, &ReadOptions { clips, ..options.clone() });
    with_clips(true).or_else(|_| with_clips(false))
}

/// What [`read`] would parse. A file that is too large, or of no known format, is refused unread.
pub fn file_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = source::read_file(path, |head| sniff::kind(path, head).map(drop));
    bytes.map_err(|message| Error { path: path.into(), message, side_files: Vec::new() })
}

/// As [`read`], for bytes already in hand. `path` names them, and side files are found from it.
pub fn read_bytes(path: &Path, bytes: &[u8], options: &ReadOptions) -> Result<Asset, Error> {
    let mut source = Source::new(path, options);
    let loaded = sniff::kind(path, &bytes[..bytes.len().min(sniff::HEAD)]).and_then(|kind| match kind {
        Kind::Gltf => gltf::read(bytes, &mut source),
        Kind::Bvh => bvh::read(bytes, &mut source),
        Kind::Fbx => fbx::read(bytes, &mut source),
        Kind::Usd => usd::read(bytes, &mut source),
        Kind::Smpl => smpl::read(bytes, &mut source),
    });
    let asset = loaded.and_then(|loaded| Asset::from_loaded(loaded, &mut source));
    asset.map_err(|message| Error { path: path.into(), message, side_files: source.side_files })
}

/// One whole file, which needs no other beside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Written {
    pub bytes: Vec<u8>,
    /// What the format could not hold.
    pub warnings: Vec<String>,
}

/// The target with `clips`, which are on its skeleton, in place of its own.
pub fn write(format: Format, target: &Asset, clips: &[Clip], options: &WriteOptions) -> Result<Written, WriteError> {
    clips.iter().try_for_each(|clip| keys::check(&target.scene.skeleton, clip)).map_err(WriteError)?;
    if let Some(cause) = target.incomplete_textures.first().filter(|_| options.mesh && format.holds_meshes()) {
        return Err(WriteError(cause.clone()));
    }
    let written = match format {
        Format::Glb | Format::Gltf => gltf::write(target, clips, options, format == Format::Glb),
        Format::Fbx => fbx::write(target, &gltf::with_expressions_as_morphs(target, clips), options),
        Format::Bvh => bvh::write(target, clips),
        Format::Vrma => gltf::write_vrma(target, clips, options),
        Format::Usda | Format::Usdz => {
            usd::write(target, &gltf::with_expressions_as_morphs(target, clips), options, format == Format::Usdz)
        }
    };
    written.map_err(WriteError)
}
