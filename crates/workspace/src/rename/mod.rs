//! Renames or deletes a chain, a pose or a profile, in every document that names it.

mod chain;
mod mentions;
mod profile;

pub use chain::rename_chain;
pub(crate) use mentions::{Named, follow_in_targets, targets_of};
pub use profile::rename_profile;

use rigcast_config::Diagnostic;

use crate::Edits;
use crate::text::TomlFile;

/// Refuses a blank name, or one that is taken.
fn check_free<'a>(
    what: &str,
    new: Option<&str>,
    mut taken: impl Iterator<Item = &'a String>,
) -> Result<(), Diagnostic> {
    let why = match new {
        Some(new) if new.trim().is_empty() => format!("a {what} needs a name"),
        Some(new) if taken.any(|other| other == new) => format!("there is a {what} \"{new}\" already"),
        _ => return Ok(()),
    };
    Err(Diagnostic::error(why).with_help("choose another name"))
}

fn summary(file: &str, what: &str, old: &str, new: Option<&str>) -> String {
    match new {
        Some(new) => format!("{file}: renamed the {what} \"{old}\" to \"{new}\""),
        None => format!("{file}: deleted the {what} \"{old}\""),
    }
}

/// Adds a document that has followed the change to the edits, with a line that says so.
fn save_follower(toml: &TomlFile, edits: &mut Edits) -> Result<(), Diagnostic> {
    let before = edits.files.len();
    toml.save(edits)?;
    edits.summary.extend((edits.files.len() > before).then(|| format!("also updated {}", toml.file)));
    Ok(())
}
