//! A profile of a stack: in the stack, and in the export rules that apply it.

use rigcast_config::{Diagnostic, Diagnostics};
use serde_json::Value as Json;

use super::mentions::{Keys, apply, below, entries, in_keys, in_names};
use super::{check_free, save_follower, summary};
use crate::patch::Patch;
use crate::text::TomlFile;
use crate::{Edits, Project};

/// With no new name it is deleted, and those that extend it then extend what it did.
pub fn rename_profile(project: &Project, stack: &str, old: &str, new: Option<&str>) -> Result<Edits, Diagnostics> {
    let workspace = project.workspace()?;
    let found = workspace.stack(stack)?;
    let unknown = || Diagnostic::unknown("profile", old, found.spec.profiles.keys().map(String::as_str));
    let (mut toml, mut edits) =
        (TomlFile::of(workspace, found.document.as_ref().ok_or_else(unknown)?)?, Edits::default());
    let json = toml.json();
    let top = (Keys::new(), &json);
    let own = in_keys(&top, "profiles", old, new).ok_or_else(unknown)?;
    check_free("profile", new, found.spec.profiles.keys())?;
    let parent = new.or(json["profiles"][old]["extends"].as_str());
    let heirs = entries(&top, "profiles").into_iter().filter(|(_, profile)| profile["extends"] == old);
    let heirs =
        heirs.map(|(keys, _)| (below(&keys, "extends"), parent.map_or(Patch::Remove, |name| Patch::Set(name.into()))));
    apply(&mut toml, [own].into_iter().chain(heirs))?;
    toml.save(&mut edits)?;
    edits.summary.push(summary(&toml.file, "profile", old, new));

    for mut toml in workspace.exports.values().filter_map(|rule| TomlFile::of(workspace, rule).ok()) {
        let json = toml.json();
        let (top, usual) = ((Keys::new(), &json), json["stack"].as_str().unwrap_or("default"));
        let runs_it = |(_, part): &(Keys, &Json)| part["stack"].as_str().unwrap_or(usual) == stack;
        let parts = [vec![top.clone()], entries(&top, "override")].concat().into_iter().filter(runs_it);
        apply(&mut toml, parts.filter_map(|part| in_names(&part, "profiles", old, new)))?;
        save_follower(&toml, &mut edits)?;
    }
    Ok(edits)
}
