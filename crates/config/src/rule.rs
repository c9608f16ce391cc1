//! An export rule with its globs and templates compiled.

use std::sync::Arc;

use rigcast_rig::Key;

use crate::{Diagnostic, Document, ExportDoc, FilePattern, NameFilter, Placeholder, Template, Workspace};

#[derive(Debug)]
pub struct Rule {
    pub document: Arc<Document<ExportDoc>>,
    /// Each with its index in `clips`.
    pub clips: Vec<(usize, FilePattern)>,
    exclude: Vec<FilePattern>,
    pub takes: NameFilter,
    /// The clips of each `[[override]]`.
    pub overrides: Vec<NameFilter>,
    pub to: Vec<Template>,
    pub events_to: Vec<Template>,
    pub character_to: Vec<Template>,
}

impl Rule {
    /// Fails with every error of the rule's own. What it names elsewhere is not looked up.
    pub fn compile(workspace: &Workspace, document: &Arc<Document<ExportDoc>>) -> Result<Self, Vec<Diagnostic>> {
        let errors = document.errors().cloned().collect();
        let Some(rule) = &document.value else { return Err(errors) };
        let mut compiler = Compiler { workspace, document, errors };
        let (mut clips, mut exclude) = (Vec::new(), Vec::new());
        for (index, text) in rule.clips.iter().enumerate() {
            match text.strip_prefix('!') {
                Some(text) => exclude.extend(compiler.exclusion("clips", index, text)),
                None => clips.extend(compiler.files("clips", index, text).map(|pattern| (index, pattern))),
            }
        }
        exclude.extend(rule.exclude.iter().enumerate().flat_map(|(i, text)| compiler.exclusion("exclude", i, text)));
        let takes = compiler.names(vec!["takes".into()], &rule.takes);
        compiler.errors.extend(rule.settings.edits.check(None).iter().map(|problem| document.diagnose(problem)));
        let mut overrides = Vec::new();
        for (index, part) in rule.overrides.iter().enumerate() {
            let place = ["override".into(), index.into()];
            compiler
                .errors
                .extend(part.settings.edits.check(Some(index)).iter().map(|problem| document.diagnose(problem)));
            if part.clips.is_empty() && part.targets.is_empty() {
                compiler
                    .errors
                    .push(document.error(&place, "an override needs `clips` or `targets`, to say what it is for"));
            }
            overrides.push(compiler.names([&place[..], &["clips".into()]].concat(), &part.clips));
        }
        let to = compiler.templates("to", &rule.to);
        let character_to = compiler.templates("character_to", &rule.character_to);
        let events_to = compiler.templates("events_to", &rule.events_to);
        for (index, _) in
            rule.events_to.iter().enumerate().filter(|(_, path)| !path.trim().to_lowercase().ends_with(".json"))
        {
            compiler.errors.push(
                document
                    .error(&["events_to".into(), index.into()], "events are written as JSON: end the path in .json"),
            );
        }
        let overrides_edits = rule
            .overrides
            .iter()
            .enumerate()
            .map(|(index, part)| (vec!["override".into(), index.into()], &part.settings.edits));
        for (place, edits) in overrides_edits.chain([(Vec::new(), &rule.settings.edits)]) {
            for (name, [index, at]) in edits.named_targets().filter(|(name, _)| !rule.targets.contains(name)) {
                let path = [&place[..], &["adjust".into(), index.into(), "targets".into(), at.into()]].concat();
                compiler.errors.push(document.unknown(&path, "target", name, rule.targets.iter().map(String::as_str)));
            }
        }
        let rule = Self { document: document.clone(), clips, exclude, takes, overrides, to, events_to, character_to };
        if compiler.errors.is_empty() { Ok(rule) } else { Err(compiler.errors) }
    }

    /// A rule for one file or folder of clips, whose name is taken literally and may lie anywhere.
    pub fn for_path(document: Arc<Document<ExportDoc>>, source: &str, to: Template) -> Self {
        let (exclude, takes, overrides, events_to, character_to) = Default::default();
        Self {
            document,
            clips: vec![(0, FilePattern::literal(source))],
            exclude,
            takes,
            overrides,
            to: vec![to],
            events_to,
            character_to,
        }
    }

    pub fn spec(&self) -> &ExportDoc {
        self.document.value.as_ref().expect("a rule compiles only from a value")
    }

    /// For a source file of this rule, its path below the fixed part of the first glob to match.
    pub fn matched<'a>(&self, file: &'a str) -> Option<&'a str> {
        let rest = self.clips.iter().find_map(|(_, pattern)| pattern.matched(file))?;
        (!self.exclude.iter().any(|pattern| pattern.covers(file))).then_some(rest)
    }
}

struct Compiler<'a> {
    workspace: &'a Workspace,
    document: &'a Document<ExportDoc>,
    errors: Vec<Diagnostic>,
}

impl Compiler<'_> {
    fn keep<T>(&mut self, key: &str, index: usize, result: Result<T, Diagnostic>) -> Option<T> {
        let place = || self.document.locate(&[key.into(), index.into()], false);
        result.map_err(|error| error.at(place())).map_err(|error| self.errors.push(error)).ok()
    }

    fn files(&mut self, key: &str, index: usize, text: &str) -> Option<FilePattern> {
        let exists = |file: &str| self.workspace.path(file).exists();
        let pattern = self
            .workspace
            .admit_input(text)
            .and_then(|text| FilePattern::new(&text, exists).map_err(Diagnostic::error));
        self.keep(key, index, pattern)
    }

    /// As in `.gitignore`, a pattern with no folder in it holds in every folder; and one that
    /// starts with `**` holds in the outside folders too.
    fn exclusion(&mut self, key: &str, index: usize, text: &str) -> Vec<FilePattern> {
        let anywhere = if text.contains(['/', '\\']) { text.to_owned() } else { format!("**/{text}") };
        let outside = self.workspace.outside_folders().filter(|_| anywhere.starts_with("**"));
        let texts: Vec<String> =
            outside.map(|folder| format!("{folder}/{anywhere}")).chain([anywhere.clone()]).collect();
        texts.iter().filter_map(|text| self.files(key, index, text)).collect()
    }

    fn names(&mut self, path: Vec<Key>, patterns: &[String]) -> NameFilter {
        NameFilter::new(patterns).unwrap_or_else(|(index, why)| {
            self.errors.push(self.document.error(&[path, vec![index.into()]].concat(), why));
            NameFilter::default()
        })
    }

    fn templates(&mut self, key: &str, texts: &[String]) -> Vec<Template> {
        let workspace = self.workspace;
        let compile = |text: &str| {
            let template = Template::parse(&workspace.admit(text)?)?;
            if key == "character_to" && (template.is_per_clip() || template.has(Placeholder::File)) {
                return Err(Diagnostic::error("a character has no clip to be named after; use {target}"));
            }
            Ok(template)
        };
        texts.iter().enumerate().filter_map(|(index, text)| self.keep(key, index, compile(text))).collect()
    }
}
