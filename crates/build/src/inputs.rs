//! The files that a workspace reads, which no command may replace or remove.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rigcast_config::{APPROVALS_FOLDER, Overlay, REVIEW_FILE, Rule, Workspace, find_root};
use rigcast_files::{Inputs, StateFolder, real_path};

use crate::index::Index;
use crate::outputs::Outputs;
use crate::plan::Listing;

/// For a path that the user names: the inputs of the workspaces that it, or the current folder, lies in.
/// No asset is parsed, so side files are those that the last build found.
pub fn inputs_around(path: &Path) -> Inputs {
    let inputs = Inputs::default();
    if !path.exists() {
        return inputs;
    }
    let starts = [std::path::absolute(path), real_path(path), std::env::current_dir()].into_iter().flatten();
    let folders = starts.filter_map(|start| Some(start.ancestors().find(|part| part.is_dir())?.to_owned()));
    let mut roots: Vec<PathBuf> = folders.flat_map(|folder| find_root(&folder)).collect();
    roots.sort();
    roots.dedup();
    for workspace in roots.iter().map(|root| Workspace::load(root, &Overlay::new())) {
        inputs.add(files_read_by(&workspace).iter().map(|file| workspace.path(file)));
        let approvals = walkdir::WalkDir::new(workspace.path(APPROVALS_FOLDER)).into_iter().flatten();
        inputs.add(approvals.map(walkdir::DirEntry::into_path));
    }
    inputs
}

fn files_read_by(workspace: &Workspace) -> Vec<String> {
    let state = StateFolder::of_workspace(&workspace.root);
    let rules: Vec<_> =
        workspace.exports.values().flat_map(|rule| Rule::compile(workspace, rule)).map(Arc::new).collect();
    let (mut listing, mut outputs) = (Listing::default(), Outputs::new(state.clone()));
    listing.scan(workspace, &rules, None);
    outputs.read_lists(workspace);
    listing.leave_out(&outputs);
    let mut files: Vec<String> = listing.files.into_iter().collect();
    files.extend(workspace.rigs.values().filter_map(|rig| workspace.asset_of(rig)?.ok()));
    files.extend(Index::load(&state).side_files());
    // A rule that is broken lists no clips, so the ones that it last read count too.
    files.extend(outputs.assets_read().map(str::to_owned));
    files.extend(workspace.document_files().chain([REVIEW_FILE]).map(str::to_owned));
    files
}
