//! A copy of the workspace as it was at a revision, made without touching the working tree.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rigcast_build::Plan;
use rigcast_config::{APPROVALS_FOLDER, Diagnostic, MANIFEST};
use rigcast_files::{StateFolder, Writer};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::git::{Content, Revision};

pub(super) struct RevisionCheckout {
    pub root: PathBuf,
    pub notes: Vec<Diagnostic>,
    _folder: TempDir,
}

/// Files that are as they were are linked, and so are assets that git does not track.
pub(super) fn check_out(plan: &Plan, name: &str) -> Result<RevisionCheckout, Diagnostic> {
    let workspace = &plan.workspace;
    let (root, folders) = (&workspace.root, plan.folders());
    let revision = Revision::open(root, name)?;
    if !revision.blobs.contains_key(&root.join(MANIFEST)) {
        return Err(Diagnostic::error(format!("{name} has no {MANIFEST} here"))
            .with_help("name a revision in which the workspace is committed"));
    }
    let failed = |error: io::Error| Diagnostic::error(format!("cannot lay {name} out under .rigcast: {error}"));
    let state = StateFolder::of_workspace(root).make_folder("");
    let folder = state.and_then(|state| TempDir::with_prefix_in("diff-", state)).map_err(failed)?;
    // Folders beside the workspace keep their places, so that its relative paths hold.
    let shared = root.ancestors().find(|above| folders.iter().all(|folder| folder.starts_with(above))).unwrap_or(root);
    let place = |path: &Path| path.strip_prefix(shared).ok().map(|below| folder.path().join(below));
    let outputs: HashSet<PathBuf> = plan.jobs.iter().map(|job| workspace.path(&job.output)).collect();
    let approvals = workspace.path(APPROVALS_FOLDER);
    let matters = |path: &Path| !outputs.contains(path) && !path.starts_with(&approvals) && may_be_input(path);

    let mut notes = Vec::new();
    let mut untracked = Vec::new();
    let inputs: HashSet<PathBuf> = plan.inputs().iter().map(|input| root.join(input)).collect();
    let is_followed = |entry: &DirEntry| {
        !entry.path_is_symlink()
            || workspace.file_name(entry.path()).is_some_and(|file| match file.ends_with(".toml") {
                true => workspace.confine(&file).is_ok(),
                false => workspace.check_links(&file).is_ok(),
            })
    };
    let walk = |folder: &PathBuf| {
        let entries = WalkDir::new(folder).follow_links(true).into_iter();
        entries.filter_entry(|entry| is_searched(entry) && is_followed(entry)).flatten()
    };
    for entry in folders.iter().flat_map(walk).filter(|entry| entry.file_type().is_file()) {
        let (path, is_tracked) = (entry.path(), revision.blobs.contains_key(entry.path()));
        let is_new_document = !is_tracked && path.extension().is_some_and(|extension| extension == "toml");
        if let Some(to) = place(path).filter(|_| matters(path) && !revision.changed.contains(path) && !is_new_document)
        {
            link(path, &to).map_err(failed)?;
            untracked.extend(workspace.file_name(path).filter(|file| !is_tracked && inputs.contains(&root.join(file))));
        }
    }
    let wanted =
        revision.changed.iter().filter(|path| matters(path) && folders.iter().any(|folder| path.starts_with(folder)));
    for (path, blob, to) in wanted.filter_map(|path| Some((path, revision.blobs.get(path)?, place(path)?))) {
        let write = |bytes: Vec<u8>| Writer::without_inputs().write(&to, &bytes).map_err(io::Error::from);
        match revision.content(blob)? {
            Content::Bytes(bytes) => write(bytes),
            Content::Stored(object) => link(&object, &to),
            Content::Unfetched(pointer) => {
                let warning =
                    Diagnostic::warning(format!("its version at {name} is in Git LFS, and has not been fetched"));
                notes.push(
                    warning
                        .in_file(workspace.file_name(path).unwrap_or_default())
                        .with_help(format!("run `git lfs fetch origin {name}`")),
                );
                write(pointer)
            }
        }
        .map_err(failed)?;
    }
    untracked.sort();
    if let Some(first) = untracked.first() {
        let more = if untracked.len() > 1 { format!(" and {} more", untracked.len() - 1) } else { String::new() };
        notes
            .push(Diagnostic::note(format!("assets that git does not track are taken as they are now: {first}{more}")));
    }
    Diagnostic::tidy(&mut notes);
    Ok(RevisionCheckout { root: place(root).unwrap_or_default(), notes, _folder: folder })
}

/// Hidden folders and tools' caches hold no assets, and can be huge.
fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_cache = entry.file_type().is_dir() && (name == "node_modules" || entry.path().join("CACHEDIR.TAG").exists());
    entry.depth() == 0 || !(name.starts_with('.') || is_cache)
}

/// Textures are left out, since no motion depends on them.
fn may_be_input(path: &Path) -> bool {
    rigcast_formats::is_readable(path)
        || path.extension().is_some_and(|extension| extension == "toml" || extension.eq_ignore_ascii_case("bin"))
}

fn link(from: &Path, to: &Path) -> io::Result<()> {
    // Folders may overlap, and copying onto a link would empty the original.
    if to.exists() {
        return Ok(());
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::hard_link(fs::canonicalize(from)?, to).or_else(|_| fs::copy(from, to).map(drop))
}
