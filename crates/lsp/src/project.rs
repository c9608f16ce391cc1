//! One workspace that has files open: its unsaved text, and what the editor has been told of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{PublishDiagnosticsParams, Uri};
use rigcast_build::review::Rules;
use rigcast_build::{Changes, Engine, Plan};
use rigcast_config::{Diagnostic, Document, MANIFEST, Overlay, REVIEW_FILE, read_text};

use crate::problems;
use crate::text::{follow_line, uri_of};
use crate::view::View;

pub struct Project {
    root: PathBuf,
    engine: Engine,
    unsaved: Overlay,
    /// Open files as the editor spells them, which is how it expects to hear of them.
    uris: BTreeMap<String, Uri>,
    disk_changed: bool,
    /// None once the text has changed.
    checked: Option<(Arc<Plan>, Vec<Diagnostic>)>,
    review: Option<String>,
    findings: Vec<(String, lsp_types::Diagnostic)>,
    published: BTreeMap<String, Vec<lsp_types::Diagnostic>>,
    pub has_news: bool,
}

impl Project {
    pub fn open(root: &Path) -> Self {
        let (unsaved, uris, review, findings, published) = Default::default();
        let (root, engine) = (root.to_owned(), Engine::open(root));
        Self {
            root,
            engine,
            unsaved,
            uris,
            disk_changed: true,
            checked: None,
            review,
            findings,
            published,
            has_news: true,
        }
    }

    pub fn set_text(&mut self, file: &str, uri: Uri, text: String) {
        self.unsaved.insert(file.to_owned(), text);
        self.uris.insert(file.to_owned(), uri);
        (self.checked, self.has_news) = (None, true);
    }

    pub fn close(&mut self, file: &str) {
        self.unsaved.remove(file);
        self.note_disk_changed();
    }

    pub fn note_disk_changed(&mut self) {
        (self.disk_changed, self.checked, self.has_news) = (true, None, true);
    }

    pub fn set_findings(&mut self, findings: Vec<(String, lsp_types::Diagnostic)>) {
        (self.findings, self.has_news) = (findings, true);
    }

    pub fn view(&mut self) -> (View<'_>, &[Diagnostic]) {
        if std::mem::take(&mut self.disk_changed) {
            self.engine.plan(Changes::Scan);
        }
        let (plan, diagnostics) = self.checked.get_or_insert_with(|| {
            let plan = self.engine.plan_with(&self.unsaved);
            let mut diagnostics = self.engine.check(&plan);
            let saved = read_text(&self.root.join(REVIEW_FILE)).ok();
            self.review = self.unsaved.get(REVIEW_FILE).or(saved.as_ref()).cloned();
            if let Some(edited) = self.review.as_ref().filter(|_| self.review != saved) {
                diagnostics.retain(|diagnostic| diagnostic.file() != Some(REVIEW_FILE));
                diagnostics.extend(Rules::of(&plan.workspace, &Document::parse(REVIEW_FILE, edited)).diagnostics);
            }
            (plan, diagnostics)
        });
        (View { engine: &self.engine, plan, review: self.review.as_deref(), uris: &self.uris }, diagnostics)
    }

    /// The diagnostics of each file whose diagnostics have changed.
    pub fn take_news(&mut self) -> Vec<PublishDiagnosticsParams> {
        self.has_news = false;
        let checked =
            self.view().1.iter().map(|found| (found.file().unwrap_or(MANIFEST).to_owned(), problems::shown(found)));
        let checked: Vec<_> = checked.collect();
        let reviewed =
            self.findings.iter().filter_map(|(file, finding)| Some((file.clone(), self.moved(file, finding)?)));
        let mut now: BTreeMap<String, Vec<_>> = BTreeMap::new();
        checked
            .into_iter()
            .chain(reviewed)
            .for_each(|(file, diagnostic)| now.entry(file).or_default().push(diagnostic));
        let before = std::mem::replace(&mut self.published, now);
        let files: BTreeSet<&String> = before.keys().chain(self.published.keys()).collect();
        let tell = |file: &String| {
            let uri = self.uris.get(file).cloned().or_else(|| uri_of(&self.root.join(file)))?;
            Some(PublishDiagnosticsParams::new(uri, self.published.get(file).cloned().unwrap_or_default(), None))
        };
        files.into_iter().filter(|&file| before.get(file) != self.published.get(file)).filter_map(tell).collect()
    }

    /// A finding is about the saved text. It stays with its line, and goes when that line is edited.
    fn moved(&self, file: &str, finding: &lsp_types::Diagnostic) -> Option<lsp_types::Diagnostic> {
        let mut finding = finding.clone();
        if let Some(edited) = self.unsaved.get(file) {
            let line = follow_line(&read_text(&self.root.join(file)).ok()?, edited, finding.range.start.line)?;
            (finding.range.start.line, finding.range.end.line) = (line, line);
        }
        Some(finding)
    }
}
