//! One workspace that has files open: its unsaved text, and what the editor has been told of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{PublishDiagnosticsParams, Url};
use rigcast_build::review::Rules;
use rigcast_build::{Changes, Engine, Plan};
use rigcast_config::{Diagnostic, Document, MANIFEST, Overlay, REVIEW_FILE, read_text};

use crate::problems;
use crate::text::follow_line;
use crate::view::View;

pub struct Project {
    root: PathBuf,
    /// The root as the editor spells it, which may be through a link or a mapped drive.
    editor_root: PathBuf,
    engine: Engine,
    unsaved: Overlay,
    /// Open files as the editor spells them, which is how it expects to hear of them.
    uris: BTreeMap<String, Url>,
    disk_changed: bool,
    /// None once the text has changed.
    checked: Option<(Arc<Plan>, Vec<Diagnostic>)>,
    review: Option<String>,
    findings: Vec<(String, lsp_types::Diagnostic)>,
    published: BTreeMap<Url, Vec<lsp_types::Diagnostic>>,
    /// Files opened since then. An editor may drop a file's diagnostics when it closes it.
    just_opened: BTreeSet<Url>,
    pub needs_publishing: bool,
}

impl Project {
    pub fn open(root: &Path, editor_root: &Path) -> Self {
        let (unsaved, uris, review, findings, published) = Default::default();
        let (root, engine) = (root.to_owned(), Engine::open(root));
        Self {
            root,
            editor_root: editor_root.to_owned(),
            just_opened: BTreeSet::new(),
            engine,
            unsaved,
            uris,
            disk_changed: true,
            checked: None,
            review,
            findings,
            published,
            needs_publishing: true,
        }
    }

    pub fn open_file(&mut self, file: &str, uri: Url, text: String) {
        self.just_opened.insert(uri.clone());
        self.set_text(file, uri, text);
        self.note_disk_changed();
    }

    pub fn set_text(&mut self, file: &str, uri: Url, text: String) {
        self.unsaved.insert(file.to_owned(), text);
        self.uris.insert(file.to_owned(), uri);
        (self.checked, self.needs_publishing) = (None, true);
    }

    pub fn close(&mut self, file: &str) {
        self.unsaved.remove(file);
        self.note_disk_changed();
    }

    pub fn note_disk_changed(&mut self) {
        (self.disk_changed, self.checked, self.needs_publishing) = (true, None, true);
    }

    pub fn set_findings(&mut self, findings: Vec<(String, lsp_types::Diagnostic)>) {
        (self.findings, self.needs_publishing) = (findings, true);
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
        (
            View {
                engine: &self.engine,
                plan,
                review: self.review.as_deref(),
                uris: &self.uris,
                editor_root: &self.editor_root,
            },
            diagnostics,
        )
    }

    /// The diagnostics of each file whose diagnostics have changed.
    pub fn take_changed_diagnostics(&mut self) -> Vec<PublishDiagnosticsParams> {
        self.needs_publishing = false;
        let checked =
            self.view().1.iter().map(|found| (found.file().unwrap_or(MANIFEST).to_owned(), problems::shown(found)));
        let checked: Vec<_> = checked.collect();
        let reviewed =
            self.findings.iter().filter_map(|(file, finding)| Some((file.clone(), self.moved(file, finding)?)));
        let found: Vec<_> = checked.into_iter().chain(reviewed).collect();
        let (view, mut now) = (self.view().0, BTreeMap::<Url, Vec<_>>::new());
        for (uri, diagnostic) in found.into_iter().filter_map(|(file, diagnostic)| Some((view.uri(&file)?, diagnostic)))
        {
            now.entry(uri).or_default().push(diagnostic);
        }
        let (before, just_opened) =
            (std::mem::replace(&mut self.published, now), std::mem::take(&mut self.just_opened));
        let uris: BTreeSet<&Url> = before.keys().chain(self.published.keys()).collect();
        let has_changed = |uri: &&Url| just_opened.contains(uri) || before.get(uri) != self.published.get(uri);
        let send = |uri: &Url| {
            PublishDiagnosticsParams::new(uri.clone(), self.published.get(uri).cloned().unwrap_or_default(), None)
        };
        uris.into_iter().filter(has_changed).map(send).collect()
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
