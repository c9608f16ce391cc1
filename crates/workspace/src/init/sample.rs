//! A workspace of generated clips and characters, set up exactly as anyone's own files would be.

use std::fmt::Display;
use std::path::PathBuf;

use rigcast_config::{Diagnostic, Diagnostics, Kind};
use rigcast_formats::Format;
use rigcast_samples::CLIP_FOLDER;

use super::{InitRequest, future_path, init, refuse_links_out, refuse_overwrites};
use crate::{Change, Edits};

/// The clip file of each sample scene.
const SCENES: [(&str, &str); 4] = [
    ("handshake", include_str!("scenes/handshake.toml")),
    ("pass", include_str!("scenes/pass.toml")),
    ("chair", include_str!("scenes/chair.toml")),
    ("ramp", include_str!("scenes/ramp.toml")),
];

pub fn init_sample(folder: PathBuf, format: Format) -> Result<Edits, Diagnostics> {
    init_with(folder, format, rigcast_samples::files().map_err(unmade)?)
}

/// The same characters, with the sample scenes for their clips.
pub fn init_sample_scenes(folder: PathBuf, format: Format) -> Result<Edits, Diagnostics> {
    let (mut files, root) = (rigcast_samples::files().map_err(unmade)?, future_path(&folder)?);
    files.retain(|(file, _)| !file.starts_with(CLIP_FOLDER));
    let scene_files = rigcast_samples::scene_files().map_err(unmade)?.into_iter();
    let (clips, named): (Vec<_>, Vec<_>) = scene_files.partition(|(file, _)| file.starts_with(CLIP_FOLDER));
    let mut edits = init_with(folder, format, [files, clips].concat())?;
    let documents = SCENES.map(|(name, text)| (Kind::Clip.file(name), text.into()));
    named.into_iter().chain(documents).for_each(|(file, bytes)| edits.write(root.join(file), bytes));
    refuse_overwrites(&edits)?;
    refuse_links_out(&root, &edits)?;
    Ok(edits)
}

fn init_with(folder: PathBuf, format: Format, files: Vec<(String, Vec<u8>)>) -> Result<Edits, Diagnostics> {
    let stage = tempfile::tempdir().map_err(unmade)?;
    let mut targets = Vec::new();
    for (file, bytes) in files {
        let path = stage.path().join(&file);
        rigcast_files::Writer::without_inputs().write(&path, &bytes).map_err(unmade)?;
        targets.extend(file.starts_with(rigcast_samples::CHARACTER_FOLDER).then_some(path));
    }
    let sources = vec![stage.path().join(CLIP_FOLDER)];
    let mut edits = init(&InitRequest { folder, sources, targets, format, mesh: true })?;
    // The stage is gone by the time that the edits are applied.
    for change in edits.files.values_mut() {
        if let Change::CopyFrom(staged) = change {
            *change = Change::Write(std::fs::read(staged).map_err(unmade)?);
        }
    }
    Ok(edits)
}

fn unmade(cause: impl Display) -> Diagnostic {
    Diagnostic::error(format!("cannot generate the sample files: {cause}"))
}
