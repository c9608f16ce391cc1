//! Distinguishes an input that is unreachable from one that was deleted. An unreachable one must not cost an output.

use std::collections::HashSet;
use std::path::Path;

use rigcast_config::{Diagnostic, Rule, Workspace};

use super::Job;
use super::listing::is_within;
use crate::naming::{last_part, without_extension};
use crate::outputs::Origin;

const MAX_NAMED: usize = 5;

/// A mount point with nothing mounted, or a submodule that is not checked out, looks so.
pub(super) fn is_empty_folder(path: &Path) -> bool {
    let is_hidden = |entry: std::fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    path.read_dir().is_ok_and(|entries| entries.flatten().all(is_hidden))
}

/// For a source file of `rule` that is not there: what is wrong with the place where it was, if anything is.
pub(super) fn missing_place(workspace: &Workspace, rule: &Rule, file: &str) -> Option<Diagnostic> {
    let (index, pattern) = rule.clips.iter().find(|(_, pattern)| pattern.matched(file).is_some())?;
    let mut steps = [file].into_iter().chain(file.rmatch_indices('/').map(|(end, _)| &file[..end]));
    let nearest = steps.find(|step| workspace.path(step).symlink_metadata().is_ok()).unwrap_or_default();
    let share = workspace.outside_folders().find(|share| is_within(share, file) && !workspace.path(share).exists());
    let unlist = "take it out of `clips`";
    let (problem, if_gone) = match share {
        Some(share) => (format!("the folder {share} is not there"), unlist),
        None if !workspace.path(nearest).exists() => (format!("the link {nearest} leads nowhere"), "remove the link"),
        None if !workspace.path(&pattern.fixed).exists() => (format!("there is no {}", pattern.fixed), unlist),
        None if is_empty_folder(&workspace.path(nearest)) => (
            format!("the folder {nearest} is empty"),
            if nearest == pattern.fixed { unlist } else { "remove the folder" },
        ),
        None => return None,
    };
    let error = Diagnostic::error(format!("{problem}, so the outputs made from it are left as they are"));
    let place = rule.document.locate(&["clips".into(), (*index).into()], false);
    Some(error.at(place).with_help(format!("mount, fetch or restore it; if it is gone for good, {if_gone}")))
}

fn stem(file: &str) -> &str {
    without_extension(last_part(file))
}

impl Job {
    /// An error for each clip or texture that the output holds now, and would lose only because its file is absent.
    pub(crate) fn losses_since(&self, last: &Origin) -> Vec<Diagnostic> {
        if *last == self.origin {
            return Vec::new();
        }
        let [then, now] = [last, &self.origin].map(|origin| origin.assets().collect::<HashSet<_>>());
        // A file that has moved, or been saved in another format, is still there.
        let newcomers: HashSet<&str> = now.difference(&then).map(|file| stem(file)).collect();
        let rule = self.solves.first().filter(|_| self.export.gathers).map(|solve| &solve.resolved.rule);
        let is_wanted = |file: &str| {
            rule.is_some_and(|rule| rule.matched(file).is_some())
                || self.export.missing_textures.iter().any(|texture| texture == file)
        };
        let is_lost = |file: &&str| {
            !now.contains(file)
                && !newcomers.contains(stem(file))
                && is_wanted(file)
                && !self.export.workspace.path(file).is_file()
        };
        let error = |file: &str| {
            let output = &self.output;
            Diagnostic::error(format!(
                "this file is missing, so {output} is left as it is, and keeps what it has from it"
            ))
            .in_file(file)
            .with_help(format!("restore it; if it is gone for good, run `rigcast build --force --clip \"{output}\"`"))
        };
        last.assets().filter(is_lost).take(MAX_NAMED).map(error).collect()
    }
}
