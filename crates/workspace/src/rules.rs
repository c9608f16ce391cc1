//! Copies, renames and deletes export rules.

use std::sync::Arc;

use indexmap::IndexSet;
use rigcast_build::Solve;
use rigcast_config::{Diagnostic, Document, ExportDoc, Kind, Workspace};
use serde_json::{Value as Json, json};

use crate::patch::Patch;
use crate::rename::targets_of;
use crate::text::TomlFile;
use crate::{Change, Edits, Project};

/// The keys that give paths to write.
const PATHS: [&str; 3] = ["to", "events_to", "character_to"];

pub(crate) fn rule<'a>(workspace: &'a Workspace, name: &str) -> Result<&'a Arc<Document<ExportDoc>>, Diagnostic> {
    let unknown = || Diagnostic::unknown("export rule", name, workspace.exports.keys().map(String::as_str));
    workspace.exports.get(name).ok_or_else(unknown)
}

/// Names that differ only in their case are one file on Windows.
fn free_file(workspace: &Workspace, name: &str) -> Result<String, Diagnostic> {
    match workspace.exports.keys().find(|other| other.to_lowercase() == name.to_lowercase()) {
        Some(other) => {
            Err(Diagnostic::error(format!("there is a rule \"{other}\" already")).with_help("choose another name"))
        }
        None => Ok(Kind::Export.file(name)),
    }
}

/// With no new name it is deleted. Its outputs stay until they are cleaned.
pub fn rename_rule(project: &Project, old: &str, new: Option<&str>) -> Result<Edits, Diagnostic> {
    let (workspace, mut edits) = (project.workspace()?, Edits::default());
    let Document { file, text, .. } = &**rule(workspace, old)?;
    if let Some(new) = new {
        edits.write(workspace.path(&free_file(workspace, new)?), text.clone());
    }
    edits.files.insert(workspace.path(file), Change::Remove { before: text.clone() });
    edits.summary.push(new.map_or(format!("deleted {file}"), |new| format!("{file}: renamed to \"{new}\"")));
    Ok(edits)
}

/// The copy has all the rule's tuning, and a folder of its own. With some of the rule's solves, it takes only their clips
/// and targets.
pub fn copy_rule(project: &Project, from: &str, to: &str, only: &[&Solve]) -> Result<Edits, Diagnostic> {
    let workspace = project.workspace()?;
    let (original, file) = (rule(workspace, from)?, free_file(workspace, to)?);
    let mut toml = TomlFile::parse(workspace.path(&file), &file, &original.text)?;
    let json = toml.json();
    for key in PATHS {
        match &json[key] {
            Json::String(path) => toml.patch(&[key], Patch::Set(in_own_folder(path)))?,
            Json::Array(paths) => {
                toml.patch(&[key], Patch::Set(paths.iter().filter_map(Json::as_str).map(in_own_folder).collect()))?
            }
            _ => {}
        }
    }
    if !only.is_empty() {
        narrow(&mut toml, only)?;
    }
    let mut edits = Edits { summary: vec![format!("{file}: a copy of the rule \"{from}\"")], ..Edits::default() };
    toml.create(&mut edits)?;
    Ok(edits)
}

/// Puts `{rule}` after the path's fixed folders.
fn in_own_folder(path: &str) -> Json {
    let fixed = path[..path.find('{').unwrap_or(path.len())].rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    if path.contains("{rule}") { path.into() } else { format!("{}{{rule}}/{}", &path[..fixed], &path[fixed..]).into() }
}

fn narrow(toml: &mut TomlFile, only: &[&Solve]) -> Result<(), Diagnostic> {
    let files: IndexSet<&str> = only.iter().map(|solve| solve.source.as_str()).collect();
    let targets: IndexSet<&str> = only.iter().map(|solve| solve.target_rig().name.as_str()).collect();
    toml.patch(&["clips"], Patch::Set(json!(files)))?;
    toml.patch(&["targets"], Patch::Set(json!(targets)))?;
    if only.iter().any(|solve| solve.has_other_takes()) {
        toml.patch(&["takes"], Patch::Set(json!(only.iter().map(|solve| solve.take_name()).collect::<IndexSet<_>>())))?;
    }
    drop_other_targets(toml, &[], &toml.json(), &targets)
}

/// An override or an adjustment may name only the rule's targets, and goes if it is left with none.
fn drop_other_targets(
    toml: &mut TomlFile,
    keys: &[String],
    table: &Json,
    kept: &IndexSet<&str>,
) -> Result<(), Diagnostic> {
    for list in ["override", "adjust"] {
        for (index, entry) in table[list].as_array().into_iter().flat_map(|entries| entries.iter().enumerate().rev()) {
            let keys = [keys, &[list.to_owned(), index.to_string()]].concat();
            let (left, gone): (Vec<_>, Vec<_>) =
                targets_of(entry).into_iter().partition(|name| kept.contains(name.as_str()));
            if left.is_empty() && !gone.is_empty() {
                toml.patch(&keys, Patch::Remove)?;
                continue;
            } else if !gone.is_empty() {
                toml.patch(&[&keys[..], &["targets".to_owned()]].concat(), Patch::Set(json!(left)))?;
            }
            drop_other_targets(toml, &keys, entry, kept)?;
        }
    }
    Ok(())
}
