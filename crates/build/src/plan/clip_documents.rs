//! The documents of `configs/clips/`, by the source file that each is about.

use std::collections::HashMap;
use std::sync::Arc;

use rigcast_config::{ClipDoc, Diagnostic, Document, Workspace};

use super::parts::Parts;
use crate::facts::Reading;

/// The more particular last.
pub(crate) type Documents = Vec<Arc<Document<ClipDoc>>>;

pub(crate) struct ClipDocuments {
    workspace: Arc<Workspace>,
    by_file: HashMap<String, Documents>,
}

impl ClipDocuments {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        let mut by_file: HashMap<_, Documents> = HashMap::new();
        for document in workspace.clips.values() {
            if let Some(Ok(file)) = workspace.subject_of(document) {
                by_file.entry(file).or_default().push(document.clone());
            }
        }
        let particularity = |clip: &Arc<Document<ClipDoc>>| {
            clip.value.as_ref().map(|clip| (clip.take.is_some(), clip.character.is_some()))
        };
        by_file.values_mut().for_each(|documents| documents.sort_by_key(particularity));
        Self { workspace, by_file }
    }

    /// The files that they are about.
    pub fn subjects(&self) -> impl Iterator<Item = &String> {
        self.by_file.keys()
    }

    fn about(&self, file: &str) -> &[Arc<Document<ClipDoc>>] {
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }

    /// One for each character of the file that a clip's document picks.
    pub fn readings(&self, file: &str) -> Vec<Reading> {
        let said = || self.about(file).iter().flat_map(|document| &document.value);
        let adds = said().find_map(|clip| clip.bvh_positions) == Some(rigcast_config::BvhPositions::Add);
        let mut characters: Vec<Option<&String>> = said().flat_map(|clip| &clip.character).map(Some).collect();
        characters.sort();
        characters.dedup();
        characters.resize(characters.len().max(1), None);
        let reading = |character: Option<&String>| Reading {
            file: file.to_owned(),
            for_rig: false,
            character: character.cloned(),
            bvh_positions: if adds {
                rigcast_formats::BvhPositions::Add
            } else {
                rigcast_formats::BvhPositions::Replace
            },
            bvh_fps: said().find_map(|clip| clip.bvh_fps).map(f64::to_bits),
        };
        characters.into_iter().map(reading).collect()
    }

    /// What is wrong with them goes into `parts`.
    pub fn by_take(&self, reading: &Reading, takes: &[&str], are_known: bool, parts: &mut Parts) -> Vec<Documents> {
        let mut by_take = vec![Vec::new(); takes.len()];
        for document in self.about(&reading.file) {
            let said = document.value.as_ref();
            if said.is_some_and(|clip| clip.character.is_some() && clip.character != reading.character) {
                continue;
            }
            let take = said.map_or_else(|| document.loose_string("take"), |clip| clip.take.clone());
            let is_about = |name: &str| take.as_ref().is_none_or(|take| take == name);
            by_take
                .iter_mut()
                .zip(takes)
                .filter(|(_, name)| is_about(name))
                .for_each(|(list, _)| list.push(document.clone()));
            parts.doubts.extend(self.workspace.clip_problems(document).into_iter().filter(Diagnostic::is_error));
            if let Some(take) = take.as_ref().filter(|take| are_known && !takes.contains(&take.as_str())) {
                parts.diagnostics.push(document.unknown(&["take".into()], "take", take, takes.iter().copied()));
            }
        }
        by_take
    }
}
