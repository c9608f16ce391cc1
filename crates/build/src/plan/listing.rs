//! Finds the source files that the export rules name.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Rule, Severity, Workspace, path_below, slashed};
use walkdir::WalkDir;

use crate::naming::is_typo;
use crate::outputs::Outputs;

#[derive(Clone, Default)]
pub(crate) struct Listing {
    pub files: BTreeSet<String>,
    /// Folders that are there but cannot be listed, and why.
    pub unlisted: Vec<(String, String)>,
}

pub(crate) fn is_within(folder: &str, file: &str) -> bool {
    folder == file || path_below(folder, file).is_some()
}

/// A glob takes only what can be read, and nothing hidden; a file that is named outright is taken.
pub(crate) fn is_source(rules: &[Arc<Rule>], file: &str) -> bool {
    let wants = |rule: &Arc<Rule>| {
        rule.matched(file).is_some_and(|rest| {
            let is_plain =
                rigcast_formats::is_readable(Path::new(rest)) && !rest.starts_with('.') && !rest.contains("/.");
            is_plain || rule.clips.iter().any(|(_, pattern)| pattern.fixed == file)
        })
    };
    rules.iter().any(wants)
}

impl Listing {
    /// Lists anew what lies at or below `within`.
    pub fn scan(&mut self, workspace: &Workspace, rules: &[Arc<Rule>], within: Option<&str>) {
        let is_scanned = |file: &str| within.is_none_or(|folder| is_within(folder, file));
        self.files.retain(|file| !is_scanned(file));
        self.unlisted.retain(|(folder, _)| !is_scanned(folder));
        let start = |pattern: &'_ rigcast_config::FilePattern| match within {
            Some(folder) if path_below(&pattern.fixed, folder).is_some() => Some((folder.to_owned(), pattern.depth)),
            _ => is_scanned(&pattern.fixed).then(|| (pattern.fixed.clone(), pattern.depth)),
        };
        let starts: BTreeSet<_> =
            rules.iter().flat_map(|rule| &rule.clips).filter_map(|(_, pattern)| start(pattern)).collect();
        let mut found = Vec::new();
        for (folder, depth) in starts {
            let top = workspace.path(&folder);
            let top_name = slashed(&top);
            let name = |path: &Path| {
                let path = slashed(path);
                let rest = path.strip_prefix(&top_name).unwrap_or(&path).trim_start_matches('/');
                [folder.as_str(), if folder.is_empty() || rest.is_empty() { "" } else { "/" }, rest].concat()
            };
            let walk = WalkDir::new(&top).follow_links(true).max_depth(depth.unwrap_or(usize::MAX)).into_iter();
            for entry in
                walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
            {
                match entry {
                    Ok(entry) if entry.file_type().is_file() => found.push(name(entry.path())),
                    Ok(_) => {}
                    // A link that dangles, or that leads round in a circle, holds no clips.
                    Err(error) => {
                        let cause =
                            error.io_error().filter(|cause| cause.kind() == std::io::ErrorKind::PermissionDenied);
                        self.unlisted
                            .extend(cause.zip(error.path()).map(|(cause, path)| (name(path), cause.to_string())));
                    }
                }
            }
        }
        found.retain(|file| is_source(rules, file));
        self.files.append(&mut found.into_iter().collect());
    }

    /// Our own outputs are never sources. Tells whether any had been listed.
    pub fn leave_out(&mut self, outputs: &Outputs) -> bool {
        let before = self.files.len();
        self.files.retain(|file| !outputs.is_listed(file));
        self.files.len() < before
    }

    pub fn files_within<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a String> {
        let after = self.files.range::<str, _>((std::ops::Bound::Included(folder), std::ops::Bound::Unbounded));
        after.take_while(move |file| file.starts_with(folder)).filter(move |file| is_within(folder, file))
    }

    /// What is wrong with the places in which a rule looks for clips.
    pub fn problems(&self, workspace: &Workspace, rule: &Rule) -> Vec<Diagnostic> {
        let problem = |(index, pattern): &(usize, rigcast_config::FilePattern)| {
            let is_met = |(folder, _): &&(String, String)| is_within(&pattern.fixed, folder);
            let share = workspace.outside_folders().find(|folder| is_within(folder, &pattern.fixed));
            let problem = if let Some((folder, cause)) = self.unlisted.iter().find(is_met) {
                let severity = if *folder == pattern.fixed { Severity::Error } else { Severity::Warning };
                Diagnostic::new(severity, format!("cannot list {folder}: {cause}"))
            } else if self.files_within(&pattern.fixed).any(|file| pattern.matched(file).is_some()) {
                return None;
            } else if let Some(share) = share.filter(|share| !workspace.path(share).exists()) {
                Diagnostic::error(format!("the folder {share} is not there")).with_help("if it is a share, mount it")
            } else if !workspace.path(&pattern.fixed).exists() {
                let missing = no_such_file(workspace, &pattern.fixed);
                // Git keeps no empty folder, so a glob's may be absent with no one at fault.
                let is_typo =
                    missing.help.is_some() || pattern.is_plain() && Path::new(&pattern.fixed).extension().is_some();
                if is_typo { missing } else { Diagnostic::warning(missing.message) }
            } else {
                Diagnostic::warning("this matches no clip")
            };
            Some(problem.at(rule.document.locate(&["clips".into(), (*index).into()], false)))
        };
        rule.clips.iter().filter_map(problem).collect()
    }

    /// Why nothing can be said of a source file that is not listed, if nothing can.
    pub fn hides(&self, workspace: &Workspace, file: &str) -> Option<Diagnostic> {
        let unlisted = self.unlisted.iter().find(|(folder, _)| is_within(folder, file));
        let unlisted = unlisted.map(|(folder, cause)| format!("cannot list {folder}: {cause}"));
        let gone =
            || workspace.outside_folders().find(|share| is_within(share, file) && !workspace.path(share).exists());
        unlisted.or_else(|| gone().map(|share| format!("the folder {share} is not there"))).map(Diagnostic::error)
    }
}

/// Names the path that was probably meant. The error has no place yet.
pub(crate) fn no_such_file(workspace: &Workspace, file: &str) -> Diagnostic {
    let ends = file.match_indices('/').map(|(at, _)| at).chain([file.len()]);
    let missing = ends.map(|end| &file[..end]).find(|part| !workspace.path(part).exists()).unwrap_or(file);
    let (folder, name) = missing.split_at(missing.rfind('/').map_or(0, |slash| slash + 1));
    let entries = std::fs::read_dir(workspace.path(folder)).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let near = names.filter(|near| near != name && near.len().abs_diff(name.len()) <= 2 && is_typo(name, near)).min();
    let help = near.map(|near| format!("did you mean {folder}{near}{}?", &file[missing.len()..]));
    Diagnostic { help, ..Diagnostic::error(format!("there is no {file}")) }
}
