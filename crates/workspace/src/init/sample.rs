//! A workspace of generated clips and characters, set up exactly as anyone's own files would be.

use std::fmt::Display;
use std::path::PathBuf;

use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_formats::Format;

use super::{InitRequest, init};
use crate::{Change, Edits};

pub fn init_sample(folder: PathBuf, format: Format) -> Result<Edits, Diagnostics> {
    let stage = tempfile::tempdir().map_err(unmade)?;
    let mut targets = Vec::new();
    for (file, bytes) in rigcast_samples::files().map_err(unmade)? {
        let path = stage.path().join(&file);
        rigcast_files::Writer::without_inputs().write(&path, &bytes).map_err(unmade)?;
        targets.extend(file.starts_with(rigcast_samples::CHARACTER_FOLDER).then_some(path));
    }
    let sources = vec![stage.path().join(rigcast_samples::CLIP_FOLDER)];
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
