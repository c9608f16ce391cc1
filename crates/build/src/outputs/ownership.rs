//! Where this workspace keeps its list of the outputs in a folder, and which other lists speak for it.
//!
//! A list vouches only for the place where it was written. In a folder of the workspace's own, a line of the list
//! names that folder, so a copy of it under another name is the user's. In a folder that other workspaces may
//! export into, the list's name tells where the workspace lies as seen from there.

use std::path::{Path, PathBuf};

use rigcast_config::{MANIFEST, Placeholder, Template, Workspace, is_outside, path_below, safe_name};
use rigcast_files::real_path;

use super::Origin;
use crate::Key;

const LIST: &str = ".rigcast-outputs";

/// The folder of an output's list: the topmost that it is in, so that no change of rule loses it.
pub(super) fn list_folder<'a>(workspace: &'a Workspace, output: &'a str) -> &'a str {
    let outside =
        is_outside(output).then(|| workspace.outside_folders().find(|folder| path_below(folder, output).is_some()));
    outside.flatten().or(output.split_once('/').map(|(folder, _)| folder)).unwrap_or("")
}

pub(super) struct ListPaths {
    pub own: PathBuf,
    /// In a shared folder, the list that rigcast 0.1.0 kept there, which another workspace may have written too.
    pub unowned: Option<PathBuf>,
}

impl ListPaths {
    pub fn in_folder(workspace: &Workspace, folder: &str) -> Self {
        let path = workspace.path(folder);
        let is_shared = is_outside(folder) || !folder.is_empty() && (path.is_symlink() || path.join(MANIFEST).exists());
        if !is_shared {
            return Self { own: path.join(LIST), unowned: None };
        }
        let name = safe_name(&workspace.root.file_name().unwrap_or_default().to_string_lossy());
        // An outside folder may be respelled in the manifest; but two links to one folder must not share a list.
        let link = if is_outside(folder) { "" } else { folder };
        let owner = Key::of(&(link, diverging_parts(&path, &workspace.root))).to_string();
        let unowned = if is_outside(folder) { format!("{LIST}-{name}") } else { LIST.to_owned() };
        Self { own: path.join(format!("{LIST}-{name}-{}", &owner[..8])), unowned: Some(path.join(unowned)) }
    }
}

/// Each real path below the last folder that the two have in common: the same wherever they are checked out together.
fn diverging_parts(a: &Path, b: &Path) -> [Vec<String>; 2] {
    let paths = [a, b].map(|path| real_path(path).unwrap_or_else(|_| path.to_owned()));
    let common = paths[0].iter().zip(&paths[1]).take_while(|(a, b)| a == b).count();
    paths.map(|path| path.iter().skip(common).map(|part| part.to_string_lossy().into_owned()).collect())
}

/// The paths that the rules write, as evidence for a list that names neither its place nor its owner.
pub(super) struct RulePaths<'a> {
    workspace: &'a Workspace,
    /// Each rule and target, with the text of a path up to the first part that depends on the clip.
    pub prefixes: Vec<(&'a str, &'a str, String)>,
}

impl<'a> RulePaths<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        let mut prefixes = Vec::new();
        for (name, rule) in workspace.exports.iter().filter_map(|(name, rule)| Some((name, rule.value.as_ref()?))) {
            let paths = rule.to.iter().chain(&rule.character_to);
            for template in paths.filter_map(|path| Template::parse(&workspace.admit(path).ok()?).ok()) {
                for target in &rule.targets {
                    let prefix = template.fixed_start(|placeholder| match placeholder {
                        Placeholder::Rule => Some(name),
                        Placeholder::Target => Some(target),
                        _ => None,
                    });
                    prefixes.push((name.as_str(), target.as_str(), prefix));
                }
            }
        }
        Self { workspace, prefixes }
    }

    /// Whether any rule writes into the folder in which this output of the workspace's own lies.
    pub fn lead_into(&self, folder: &str, origin: &Origin) -> bool {
        let leads = |(_, _, prefix): &(_, _, String)| match prefix.split_once('/') {
            Some((top, _)) => top == folder,
            // The top folder then comes from the clip's own path.
            None => folder.strip_prefix(prefix.as_str()).is_some_and(|rest| origin.source().contains(rest)),
        };
        folder.is_empty() || self.prefixes.iter().any(leads)
    }

    /// Whether this workspace has the very rule, target and source that would make this output.
    pub fn could_make(&self, output: &str, origin: &Origin) -> bool {
        let makes = |(rule, target, prefix): &(&str, &str, String)| {
            (*rule, *target) == (origin.rule(), origin.target()) && output.starts_with(prefix)
        };
        self.prefixes.iter().any(makes) && self.workspace.path(origin.source()).exists()
    }
}
