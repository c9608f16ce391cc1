//! Turns solved clips into the bytes of a file.

use std::collections::BTreeMap;
use std::path::Path;

use rigcast_config::Diagnostic;
use rigcast_formats::{Format, Humanoid, WriteOptions, Written};

use crate::compose::Composed;

/// The error has no location; the caller adds it.
pub(crate) fn format_of(path: &str) -> Result<Format, Diagnostic> {
    Format::from_path(Path::new(path)).ok_or_else(|| {
        let known = Format::ALL.map(|format| format!(".{}", format.extension())).join(", ");
        Diagnostic::error("the path does not end in a format that rigcast writes")
            .with_help(format!("end it in one of {known}"))
    })
}

pub(crate) fn write(
    format: Format,
    Composed { target, clips, warnings }: &Composed,
    mesh: bool,
    provenance: BTreeMap<String, String>,
) -> Result<Written, Diagnostic> {
    let character = &target.character;
    let humanoid = (format == Format::Vrma).then(|| Humanoid {
        roles: character.roles(),
        t_pose: character.posed(&character.t_pose()),
        floor: character.floor(),
    });
    let options = WriteOptions {
        mesh: mesh && format.holds_meshes(),
        space: Some(character.spec().space()),
        humanoid,
        provenance,
    };
    let mut written =
        rigcast_formats::write(format, &target.asset, clips, &options).map_err(|error| Diagnostic::error(error.0))?;
    written.warnings.extend_from_slice(warnings);
    Ok(written)
}
