//! Finds the source files that the export rules name.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Rule, Severity, Workspace, path_below, slashed};
use walkdir::WalkDir;

use super::missing_inputs::{is_empty_folder, missing_place};
use crate::naming::is_typo;
use crate::outputs::Outputs;

#[derive(Clone, Default)]
pub(crate) struct Listing {
    pub files: BTreeSet<String>,
    /// Folders and links that are there but cannot be listed, and why.
    unlisted: Vec<(String, Diagnostic)>,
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
            let mut refused = Vec::new();
            let is_listed = |entry: &walkdir::DirEntry| {
                if entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".") {
                    return false;
                }
                let is_way_in = entry.file_type().is_dir() && (entry.depth() == 0 || entry.path_is_symlink());
                let folder = is_way_in.then(|| name(entry.path()));
                let refusal = folder.and_then(|folder| Some((workspace.check_links(&folder).err()?, folder)));
                refusal.map(|(error, folder)| refused.push((folder, error))).is_none()
            };
            let walk = WalkDir::new(&top).follow_links(true).max_depth(depth.unwrap_or(usize::MAX)).into_iter();
            for entry in walk.filter_entry(is_listed) {
                match entry {
                    Ok(entry) if entry.file_type().is_file() => found.push(name(entry.path())),
                    Ok(_) => {}
                    Err(error) => {
                        let Some((cause, path)) = error.io_error().zip(error.path()) else { continue };
                        // A link that dangles, or that leads round in a circle, holds no clips.
                        let is_absent = matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                            || rigcast_files::real_path(path).is_err() && path.is_symlink();
                        if !is_absent {
                            let severity = if error.depth() == 0 { Severity::Error } else { Severity::Warning };
                            let problem = Diagnostic::new(severity, format!("cannot list {}: {cause}", name(path)));
                            self.unlisted.push((name(path), problem));
                        }
                    }
                }
            }
            self.unlisted.append(&mut refused);
        }
        found.retain(|file| is_source(rules, file));
        self.files.append(&mut found.into_iter().collect());
    }

    /// Our own outputs are never sources. Returns whether any had been listed.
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
            let unlisted = self.unlisted.iter().filter(|(folder, _)| is_within(&pattern.fixed, folder));
            let share = workspace.outside_folders().find(|folder| is_within(folder, &pattern.fixed));
            let problem = if let Some((_, problem)) = unlisted.min_by_key(|(_, problem)| !problem.is_error()) {
                problem.clone()
            } else if self.files_within(&pattern.fixed).any(|file| pattern.matched(file).is_some()) {
                return None;
            } else if let Some(share) = share.filter(|share| !workspace.path(share).exists()) {
                Diagnostic::error(format!("the folder {share} is not there")).with_help("if it is a share, mount it")
            } else if let Some(share) = share.filter(|share| is_empty_folder(&workspace.path(share))) {
                Diagnostic::error(format!("the folder {share} is empty")).with_help("if it is a share, mount it")
            } else if !workspace.path(&pattern.fixed).exists() {
                let missing = no_such_file(workspace, &pattern.fixed);
                // Git keeps no empty folder, so a glob's may be absent with no one at fault.
                let is_typo =
                    missing.help.is_some() || pattern.is_plain() && Path::new(&pattern.fixed).extension().is_some();
                if is_typo { missing } else { Diagnostic::warning(missing.message) }
            } else {
                Diagnostic::warning("this matches no clip")
            };
            let place = || rule.document.locate(&["clips".into(), (*index).into()], false);
            Some(if problem.location.is_some() { problem } else { problem.at(place()) })
        };
        rule.clips.iter().filter_map(problem).collect()
    }

    /// Why a source file of `rule` is not listed; `None` if it has simply been deleted.
    pub fn why_unlisted(&self, workspace: &Workspace, rule: &Rule, file: &str) -> Option<Diagnostic> {
        let unlisted = self.unlisted.iter().find(|(folder, _)| is_within(folder, file));
        let unlisted = unlisted.map(|(_, problem)| Diagnostic { severity: Severity::Error, ..problem.clone() });
        unlisted.or_else(|| missing_place(workspace, rule, file))
    }
}

/// Names the path that was probably meant. The error has no location; the caller adds it.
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
