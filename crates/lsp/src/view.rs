//! The workspace as the editor has it, unsaved text included.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use lsp_types::{Location, Range, Url};
use rigcast_build::{Engine, Plan, Solve};
use rigcast_config::{Documents, Kind, REVIEW_FILE, is_outside};

use crate::text::{Lines, uri_of};
use crate::words::{Word, Words};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub engine: &'a Engine,
    pub plan: &'a Plan,
    /// The text of `configs/review.toml`, which no plan holds.
    pub review: Option<&'a str>,
    pub uris: &'a BTreeMap<String, Url>,
    pub editor_root: &'a Path,
}

/// `None` for a file that is not ours. The review's limits name targets as an export rule does.
pub fn kind_of(file: &str) -> Option<(Kind, &str)> {
    if file == REVIEW_FILE { Some((Kind::Export, "")) } else { Kind::of(file) }
}

/// One document, split into words.
pub struct ParsedDocument<'a> {
    pub file: &'a str,
    pub kind: Kind,
    pub name: &'a str,
    pub lines: Lines<'a>,
    pub words: Words,
}

impl<'a> ParsedDocument<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Option<Self> {
        let (kind, name) = kind_of(file)?;
        Some(Self { file, kind, name, lines: Lines::of(text), words: Words::of(text) })
    }

    pub fn range(&self, word: &Word) -> Range {
        self.lines.range(&word.bytes)
    }
}

impl<'a> View<'a> {
    /// Each document's file and text.
    pub fn texts(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        fn of<T>(documents: &Documents<T>) -> Vec<(&str, &str)> {
            documents.values().map(|document| (document.file.as_str(), document.text.as_str())).collect()
        }
        let all = &self.plan.workspace;
        let manifest = vec![(all.manifest.file.as_str(), all.manifest.text.as_str())];
        [manifest, of(&all.rigs), of(&all.maps), of(&all.stacks), of(&all.exports), of(&all.clips)]
            .into_iter()
            .flatten()
            .chain(self.review.map(|text| (REVIEW_FILE, text)))
    }

    pub fn text(self, file: &str) -> Option<&'a str> {
        self.texts().find(|(known, _)| *known == file).map(|(_, text)| text)
    }

    pub fn pages(self, wanted: impl Fn(Kind, &str) -> bool) -> impl Iterator<Item = ParsedDocument<'a>> {
        let chosen = self.texts().filter(move |(file, _)| kind_of(file).is_some_and(|(kind, name)| wanted(kind, name)));
        chosen.filter_map(|(file, text)| ParsedDocument::new(file, text))
    }

    pub fn page(self, file: &'a str) -> Option<ParsedDocument<'a>> {
        ParsedDocument::new(file, self.text(file)?)
    }

    pub fn solves(self) -> impl Iterator<Item = &'a Arc<Solve>> {
        self.plan.jobs.iter().flat_map(|job| &job.solves)
    }

    pub fn uri(self, file: &str) -> Option<Url> {
        let path = if is_outside(file) { self.plan.workspace.path(file) } else { self.editor_root.join(file) };
        self.uris.get(file).cloned().or_else(|| uri_of(&path))
    }

    pub fn location(self, file: &str, range: Range) -> Option<Location> {
        Some(Location::new(self.uri(file)?, range))
    }
}
