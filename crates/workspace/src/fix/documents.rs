//! The export rules, clip files and stacks that name a rig's joints.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rigcast_config::{Diagnostic, Diagnostics, Document, Workspace};
use rigcast_rig::find_joint;
use toml_edit::TableLike;

use super::mentions::{Rename, RigRole, rewrite_markers, rewrite_stack, tables};
use super::rescale::scale_markers;
use crate::text::TomlFile;
use crate::{Edits, Project};

/// One of the workspace's rigs, and the documents that may mention its joints.
pub(crate) struct Dependants<'a> {
    project: &'a Project,
    workspace: &'a Workspace,
    rig: &'a str,
    role: RigRole,
    files: Vec<Dependant<'a>>,
}

pub(crate) struct Dependant<'a> {
    file: &'a str,
    pub toml: TomlFile,
    pub is_stack: bool,
    /// The rigs that it serves, in the role that the fixed rig has.
    pub rigs: BTreeSet<&'a str>,
}

impl<'a> Dependants<'a> {
    pub fn of(project: &'a Project, workspace: &'a Workspace, rig: &'a str) -> Self {
        let rules: Vec<_> = workspace.exports.values().filter_map(|rule| Some((rule, rule.value.as_ref()?))).collect();
        let targets: BTreeSet<&str> = rules.iter().flat_map(|(_, rule)| &rule.targets).map(String::as_str).collect();
        let role = if targets.contains(rig) { RigRole::Target } else { RigRole::Source };
        let rigs_of = |rule: &'a rigcast_config::ExportDoc| -> BTreeSet<&'a str> {
            match role {
                RigRole::Target => rule.targets.iter().map(String::as_str).collect(),
                RigRole::Source if !rule.sources.is_empty() => rule.sources.iter().map(String::as_str).collect(),
                RigRole::Source => {
                    workspace.rigs.keys().map(String::as_str).filter(|rig| !targets.contains(rig)).collect()
                }
            }
        };
        let mut dependants = Self { project, workspace, rig, role, files: Vec::new() };
        for (document, rule) in &rules {
            dependants.add(document, false, rigs_of(rule));
        }
        for document in workspace.clips.values() {
            dependants.add(document, false, rules.iter().flat_map(|(_, rule)| rigs_of(rule)).collect());
        }
        for (name, document) in &workspace.stacks {
            let users = rules.iter().filter(|(_, rule)| {
                let overriding = rule.overrides.iter().filter_map(|part| part.settings.stack.as_deref());
                overriding.chain([rule.settings.stack.as_deref().unwrap_or("default")]).any(|stack| stack == name)
            });
            dependants.add(document, true, users.flat_map(|(_, rule)| rigs_of(rule)).collect());
        }
        dependants
    }

    fn add<T>(&mut self, document: &'a Document<T>, is_stack: bool, rigs: BTreeSet<&'a str>) {
        let file = &*document.file;
        if rigs.contains(self.rig)
            && let Ok(toml) = TomlFile::of(self.workspace, document)
        {
            self.files.push(Dependant { file, toml, is_stack, rigs });
        }
    }

    /// None, unless the rig is a target.
    pub fn of_target(self) -> Vec<Dependant<'a>> {
        if self.role == RigRole::Target { self.files } else { Vec::new() }
    }

    pub fn joint_names(&mut self) -> Vec<String> {
        let mut names = Vec::new();
        for file in &mut self.files {
            file.for_each_part(self.rig, &mut |part, is_stack, _| {
                rewrite_part(part, is_stack, self.role, &mut |name| {
                    names.push(name.to_owned());
                    Some(name.to_owned())
                });
            });
        }
        names
    }

    /// A mention that another rig still needs as it is stays, with a warning.
    pub fn follow(
        mut self,
        renamed: &IndexMap<String, String>,
        growth: Option<f32>,
        edits: &mut Edits,
    ) -> Result<(), Diagnostics> {
        let mut skeletons = IndexMap::new();
        let mut has_joint = |rig: &str, name: &str| {
            let read = || self.project.skeleton_of(&self.project.rig_file(rig).ok()?, None).ok();
            let asset = skeletons.entry(rig.to_owned()).or_insert_with(read);
            asset.as_ref().is_some_and(|(_, asset)| find_joint(&asset.scene.skeleton, name).is_some())
        };
        let mut changed = Vec::new();
        for dependant in &mut self.files {
            let file = dependant.file;
            dependant.for_each_part(self.rig, &mut |part, is_stack, others| {
                rewrite_part(part, is_stack, self.role, &mut |name| {
                    let Some(new) = renamed.get(name) else { return Some(name.to_owned()) };
                    let Some(other) = others.iter().find(|other| has_joint(other, name)) else {
                        return Some(new.clone());
                    };
                    let message =
                        format!("\"{name}\" stays, since {other} uses it too; {} now calls it \"{new}\"", self.rig);
                    let help = format!("give {} its own in an [[override]] with targets = [\"{0}\"]", self.rig);
                    edits.diagnostics.push(Diagnostic::warning(message).in_file(file).with_help(help));
                    Some(name.to_owned())
                });
                // An offset that several characters share is not this one's to scale.
                if let Some(factor) = growth.filter(|_| others.is_empty() && self.role == RigRole::Target) {
                    scale_markers(part, factor);
                }
            });
            let before = edits.files.len();
            dependant.toml.save(edits)?;
            changed.extend((edits.files.len() > before).then_some(file));
        }
        edits.summary.extend((!changed.is_empty()).then(|| format!("also updated {}", changed.join(", "))));
        Ok(())
    }
}

impl Dependant<'_> {
    /// Visits the document and each `[[override]]` that applies to `rig`, with the other rigs that it applies to.
    fn for_each_part(&mut self, rig: &str, visit: &mut impl FnMut(&mut dyn TableLike, bool, &[String])) {
        let others: Vec<String> =
            self.rigs.iter().filter(|other| **other != rig).map(|&other| other.to_owned()).collect();
        visit(self.toml.document.as_table_mut(), self.is_stack, &others);
        for part in tables(self.toml.document.get_mut("override")) {
            let targets = part.get("targets").and_then(|targets| targets.as_array()).into_iter().flatten();
            let targets: Vec<&str> = targets.filter_map(|target| target.as_str()).collect();
            let narrows = targets.iter().any(|target| self.rigs.contains(target));
            if !narrows || targets.contains(&rig) {
                let others: Vec<String> =
                    others.iter().filter(|other| !narrows || targets.contains(&other.as_str())).cloned().collect();
                visit(part, false, &others);
            }
        }
    }
}

fn rewrite_part(part: &mut dyn TableLike, is_stack: bool, role: RigRole, rename: Rename<'_>) {
    if is_stack { rewrite_stack(part, role, rename) } else { rewrite_markers(part, role, rename) }
}
