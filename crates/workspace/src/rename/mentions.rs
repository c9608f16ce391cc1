//! Where export rules, clip files and stacks name a target's chains and poses.

use rigcast_config::{Diagnostic, Workspace};
use rigcast_rig::{MapSpec, RigSpec};
use serde_json::{Value as Json, json};

use crate::fix::Dependants;
use crate::patch::Patch;
use crate::text::TomlFile;
use crate::{Edits, Project};

pub(super) type Keys = Vec<String>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Named {
    Chain,
    Pose,
}

impl Named {
    fn is_in(self, rig: &RigSpec, name: &str) -> bool {
        if self == Self::Chain { rig.chains.contains_key(name) } else { rig.poses.contains_key(name) }
    }
}

pub(super) fn below(keys: &[String], key: impl ToString) -> Keys {
    keys.iter().cloned().chain([key.to_string()]).collect()
}

/// The entries of a list or a table under a key, each with its keys.
pub(super) fn entries<'a>((keys, table): &(Keys, &'a Json), key: &str) -> Vec<(Keys, &'a Json)> {
    let keys = below(keys, key);
    match &table[key] {
        Json::Array(items) => items.iter().enumerate().map(|(index, item)| (below(&keys, index), item)).collect(),
        Json::Object(table) => table.iter().map(|(key, item)| (below(&keys, key), item)).collect(),
        _ => Vec::new(),
    }
}

/// The patch for a name in a list of names, which may be written as that name alone.
pub(super) fn in_names(table: &(Keys, &Json), key: &str, old: &str, new: Option<&str>) -> Option<(Keys, Patch)> {
    if table.1[key] == old {
        return Some((below(&table.0, key), Patch::Set(new.map_or(json!([]), Json::from))));
    }
    let (keys, _) = entries(table, key).into_iter().find(|(_, name)| *name == old)?;
    Some((keys, new.map_or(Patch::Remove, |new| Patch::Set(new.into()))))
}

/// The patch for a name that is a key of a table.
pub(super) fn in_keys(table: &(Keys, &Json), key: &str, old: &str, new: Option<&str>) -> Option<(Keys, Patch)> {
    table.1[key].get(old)?;
    Some((below(&below(&table.0, key), old), new.map_or(Patch::Remove, |new| Patch::Rename(new.to_owned()))))
}

/// The patch for a name that its whole entry depends on.
pub(super) fn in_entry(
    (keys, entry): &(Keys, &Json),
    key: &str,
    old: &str,
    new: Option<&str>,
) -> Option<(Keys, Patch)> {
    (entry[key] == old)
        .then(|| new.map_or((keys.clone(), Patch::Remove), |new| (below(keys, key), Patch::Set(new.into()))))
}

/// The last comes first, so that a removal leaves the indices of the others as they were.
pub(super) fn apply(toml: &mut TomlFile, patches: impl IntoIterator<Item = (Keys, Patch)>) -> Result<(), Diagnostic> {
    let patches: Vec<_> = patches.into_iter().collect();
    patches.into_iter().rev().try_for_each(|(keys, patch)| toml.patch(&keys, patch))
}

/// A patch, and the only targets that its place applies to; all, if there are none.
type Mention = ((Keys, Patch), Vec<String>);

pub(crate) fn targets_of(table: &Json) -> Vec<String> {
    let names = table["targets"].as_array().map_or(std::slice::from_ref(&table["targets"]), Vec::as_slice);
    names.iter().filter_map(Json::as_str).map(str::to_owned).collect()
}

fn ops<'a>(stack: &(Keys, &'a Json)) -> Vec<(Keys, &'a Json)> {
    entries(stack, "op").into_iter().flat_map(|op| [vec![op.clone()], ops(&op)].concat()).collect()
}

fn in_stack(stack: &Json, named: Named, old: &str, new: Option<&str>) -> Vec<Mention> {
    let top = (Keys::new(), stack);
    let overrides: Vec<_> = entries(&top, "profiles").iter().flat_map(|profile| entries(profile, "op")).collect();
    let (ops, mut patches) = (ops(&top), Vec::new());
    for op in ops.iter().chain(&overrides) {
        match named {
            Named::Chain => patches.extend([in_names(op, "chains", old, new), in_keys(op, "curves", old, new)]),
            Named::Pose => patches.push(in_entry(op, "pose", old, new)),
        }
    }
    // A profile may not name an op that has gone with its pose.
    for (_, op) in ops.iter().filter(|(_, op)| named == Named::Pose && new.is_none() && op["pose"] == old) {
        let name = op.get("name").unwrap_or(&op["type"]);
        let own = overrides.iter().filter(|(keys, _)| keys.last().is_some_and(|last| name == last));
        patches.extend(own.map(|(keys, _)| Some((keys.clone(), Patch::Remove))));
    }
    patches.into_iter().flatten().map(|patch| (patch, Vec::new())).collect()
}

fn in_settings(document: &Json, named: Named, old: &str, new: Option<&str>) -> Vec<Mention> {
    let (top, mut mentions) = ((Keys::new(), document), Vec::new());
    for part in [vec![top.clone()], entries(&top, "override")].concat() {
        let narrowed = if part.0.is_empty() { Vec::new() } else { targets_of(part.1) };
        if named == Named::Pose && part.1["additive"]["pose"] == old {
            let keys = below(&below(&part.0, "additive"), "pose");
            mentions.push(((keys, Patch::Set(new.unwrap_or(MapSpec::REST).into())), narrowed.clone()));
        }
        for list in ["adjust", "reach", "events"].into_iter().filter(|_| named == Named::Chain) {
            for entry in entries(&part, list) {
                let patch = match in_entry(&entry, "chain", old, new) {
                    Some((keys, Patch::Remove)) if list == "events" => Some((below(&keys, "chain"), Patch::Remove)),
                    patch => patch,
                };
                let own = Some(targets_of(entry.1)).filter(|own| !own.is_empty()).unwrap_or(narrowed.clone());
                mentions.extend(patch.map(|patch| (patch, own)));
            }
        }
    }
    mentions
}

/// With no new name, what depends on the old one goes too. A mention that another target still needs stays, with a warning.
pub(crate) fn follow_in_targets(
    project: &Project,
    rig: &str,
    (named, old, new): (Named, &str, Option<&str>),
    edits: &mut Edits,
) -> Result<(), Diagnostic> {
    let workspace: &Workspace = project.workspace()?;
    let has_it =
        |rig: &str| workspace.rigs.get(rig).and_then(|rig| rig.valid()).is_some_and(|rig| named.is_in(&rig.spec, old));
    for mut dependant in Dependants::of(project, workspace, rig).of_target() {
        let find = if dependant.is_stack { in_stack } else { in_settings };
        let mut patches = Vec::new();
        for (patch, targets) in find(&dependant.toml.json(), named, old, new) {
            let applies = |rig: &&str| targets.is_empty() || targets.iter().any(|own| own == rig);
            match dependant.rigs.iter().copied().filter(applies).find(|other| *other != rig && has_it(other)) {
                _ if !applies(&rig) => {}
                None => patches.push(patch),
                Some(other) => {
                    let message = format!("\"{old}\" stays, since {other} uses it too, but {rig} no longer has it");
                    let help = format!("give {rig} its own in an [[override]] with targets = [\"{rig}\"]");
                    edits.diagnostics.push(Diagnostic::warning(message).in_file(&dependant.toml.file).with_help(help));
                }
            }
        }
        apply(&mut dependant.toml, patches)?;
        super::save_follower(&dependant.toml, edits)?;
    }
    Ok(())
}
