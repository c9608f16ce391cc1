//! The documents of `configs/clips/`, by the source file that each is about.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rigcast_config::{ClipDoc, Diagnostic, Document, Workspace};
use rigcast_formats::BvhPositions;

use super::source_jobs::SourceJobs;
use crate::asset_info::AssetRef;

/// Ordered from the most general to the most specific.
pub(crate) type Documents = Vec<Arc<Document<ClipDoc>>>;

pub(crate) struct ClipDocuments {
    workspace: Arc<Workspace>,
    by_file: HashMap<String, Documents>,
}

impl ClipDocuments {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        let mut by_file: HashMap<_, Documents> = HashMap::new();
        for document in workspace.clips.values() {
            if let Some(Ok(file)) = workspace.source_file_of(document) {
                by_file.entry(file).or_default().push(document.clone());
            }
        }
        let specificity = |clip: &Arc<Document<ClipDoc>>| {
            clip.value.as_ref().map(|clip| (clip.take.is_some(), clip.character.is_some()))
        };
        by_file.values_mut().for_each(|documents| documents.sort_by_key(specificity));
        Self { workspace, by_file }
    }

    /// The source files that the documents describe.
    pub fn subjects(&self) -> impl Iterator<Item = &String> {
        self.by_file.keys()
    }

    fn about(&self, file: &str) -> &[Arc<Document<ClipDoc>>] {
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }

    /// One for each character of the file that a clip's document picks.
    pub fn asset_refs(&self, file: &str) -> Vec<AssetRef> {
        let written = self.about(file).iter().flat_map(|document| &document.value);
        let mut characters: Vec<Option<&String>> = written.flat_map(|clip| &clip.character).map(Some).collect();
        characters.sort();
        characters.dedup();
        characters.resize(characters.len().max(1), None);
        characters.into_iter().map(|character| self.asset_ref(file, character)).collect()
    }

    /// How one character of a file is read.
    pub fn asset_ref(&self, file: &str, character: Option<&String>) -> AssetRef {
        let written = || self.about(file).iter().flat_map(|document| &document.value);
        let adds = written().find_map(|clip| clip.bvh_positions) == Some(rigcast_config::BvhPositions::Add);
        let rules = self.workspace.exports.values().filter(|_| character.is_some()).flat_map(|rule| &rule.value);
        let settings = rules.flat_map(|rule| rule.overrides.iter().map(|part| &part.settings).chain([&rule.settings]));
        let markers = settings.map(|settings| &settings.markers).chain(written().map(|clip| &clip.spec.markers));
        let mounts = markers
            .flat_map(|markers| markers.values())
            .filter(|_| character.is_some())
            .flat_map(|marker| &marker.source_joint);
        AssetRef {
            file: file.to_owned(),
            for_rig: false,
            character: character.cloned(),
            kept_nodes: mounts.cloned().collect::<BTreeSet<_>>().into_iter().collect(),
            bvh_positions: if adds { BvhPositions::Add } else { BvhPositions::Replace },
            bvh_fps: written().find_map(|clip| clip.bvh_fps).map(f64::to_bits),
        }
    }

    /// The documents that apply to each take. Their errors go into `parts`.
    pub fn by_take(
        &self,
        asset_ref: &AssetRef,
        takes: &[&str],
        are_known: bool,
        parts: &mut SourceJobs,
    ) -> Vec<Documents> {
        let mut by_take = vec![Vec::new(); takes.len()];
        for document in self.about(&asset_ref.file) {
            let written = document.value.as_ref();
            if written.is_some_and(|clip| clip.character.is_some() && clip.character != asset_ref.character) {
                continue;
            }
            let take = written.map_or_else(|| document.loose_string("take"), |clip| clip.take.clone());
            let is_about = |name: &str| take.as_ref().is_none_or(|take| take == name);
            by_take
                .iter_mut()
                .zip(takes)
                .filter(|(_, name)| is_about(name))
                .for_each(|(list, _)| list.push(document.clone()));
            parts.naming_errors.extend(self.workspace.clip_problems(document).into_iter().filter(Diagnostic::is_error));
            if let Some(take) = take.as_ref().filter(|take| are_known && !takes.contains(&take.as_str())) {
                parts.diagnostics.push(document.unknown(&["take".into()], "take", take, takes.iter().copied()));
            }
        }
        by_take
    }
}
