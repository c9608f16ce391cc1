//! One TOML file: its text, what it says, and what is wrong with it.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use rigcast_rig::{Key, Problem, nearest_name};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::tree::{SyntaxError, Tree};
use crate::validate::validate;
use crate::{Diagnostic, Kind, Location, Span};

/// The newest `format` that this release reads, and the one that it writes.
pub const FORMAT: i64 = 1;

const MAX_BYTES: u64 = 4 << 20;
/// An approval holds a record of the motion of each of its clips.
const MAX_APPROVAL_BYTES: u64 = 64 << 20;
const MAX_MISTAKES: usize = 100;

/// Reads a document, as long as it is a plain file and no larger than any real one.
pub fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a plain file"));
    }
    let is_approval = path.ancestors().any(|folder| folder.ends_with(crate::APPROVALS_FOLDER));
    let (mut bytes, limit) = (Vec::new(), if is_approval { MAX_APPROVAL_BYTES } else { MAX_BYTES });
    std::fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(std::io::Error::other(format!("a TOML file may hold at most {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(crate::decode(&read_bytes(path)?).into_owned())
}

/// The schema of a file that holds a `T`.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut schema = schemars::schema_for!(T).to_value();
    schema["properties"]["format"] =
        json!({ "description": "The version of this file's layout.", "type": "integer", "const": FORMAT });
    schema["additionalProperties"] = Value::Bool(false);
    schema
}

#[derive(Clone, Debug)]
pub struct Document<T> {
    pub file: String,
    /// What other documents call it.
    pub name: String,
    pub text: String,
    /// The content without its invalid parts, which is enough for further checks. Builds use [`Self::valid`].
    pub value: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
    tree: Tree,
    is_implied: bool,
}

impl<T: DeserializeOwned + JsonSchema> Document<T> {
    pub fn parse(file: &str, text: &str) -> Self {
        Self::parse_by(&schema_of::<T>(), file, text)
    }

    /// Reads the file at `path`, which messages call `file`.
    pub fn load(path: &Path, file: &str) -> Self {
        read_text(path).map_or_else(|error| Self::unreadable(file, &error), |text| Self::parse(file, &text))
    }

    pub(crate) fn parse_by(schema: &Value, file: &str, text: &str) -> Self {
        let (mut document, errors) = Self::unchecked(file, text.trim_start_matches('\u{feff}'));
        if errors.is_empty() {
            document.interpret(schema);
        } else {
            document.report_syntax(errors);
        }
        document
    }

    pub(crate) fn unreadable(file: &str, error: &std::io::Error) -> Self {
        let refusal = error.get_ref().and_then(|cause| cause.downcast_ref::<Diagnostic>()).cloned();
        let error = refusal.unwrap_or_else(|| Diagnostic::error(format!("cannot be read: {error}")).in_file(file));
        Self { diagnostics: vec![error], ..Self::unchecked(file, "").0 }
    }

    fn unchecked(file: &str, text: &str) -> (Self, Vec<SyntaxError>) {
        let stem = || Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = Kind::of(file).map_or_else(stem, |(_, name)| name.to_owned());
        let (tree, errors) = Tree::parse(text);
        (
            Self {
                file: file.to_owned(),
                name,
                text: text.to_owned(),
                value: None,
                diagnostics: Vec::new(),
                tree,
                is_implied: false,
            },
            errors,
        )
    }

    fn report_syntax(&mut self, mut errors: Vec<SyntaxError>) {
        if let Some(marker) = self.text.find("<<<<<<< ").filter(|_| self.text.contains("\n>>>>>>> ")) {
            let message = "this file has an unresolved merge conflict".to_owned();
            errors = vec![SyntaxError { bytes: marker..marker + 7, message }];
        }
        for error in errors.into_iter().take(MAX_MISTAKES) {
            let span = Span::new(&self.text, error.bytes.clone());
            let same_line = |seen: &Diagnostic| {
                seen.location
                    .as_ref()
                    .and_then(|at| at.span.as_ref())
                    .is_some_and(|at| at.start.line == span.start.line)
            };
            if !self.diagnostics.iter().any(same_line) {
                let mistake = crate::syntax::explain(
                    &error.message,
                    self.text.get(error.bytes).unwrap_or_default(),
                    &span.line_text,
                );
                self.diagnostics.push(mistake.at(Location { file: self.file.clone(), span: Some(span) }));
            }
        }
    }

    fn interpret(&mut self, schema: &Value) {
        let mut value = self.tree.to_json();
        let format = value.as_object_mut().and_then(|table| table.shift_remove("format"));
        match format.as_ref().map(Value::as_f64) {
            Some(Some(format)) if format == FORMAT as f64 => {}
            Some(Some(format)) if format > FORMAT as f64 => {
                let message = format!("this file is in format {format}, and this rigcast reads up to format {FORMAT}");
                return self.diagnostics.push(self.error(&["format".into()], message).with_help("update rigcast"));
            }
            Some(_) => self.diagnostics.push(self.error(&["format".into()], format!("format must be {FORMAT}"))),
            // An editor that saves in two steps leaves an empty file for a moment: it must not build.
            None => self.diagnostics.push(self.error(&[], format!("the file must start with `format = {FORMAT}`"))),
        }
        let (mistakes, usable) = validate(&mut value, schema);
        for mistake in mistakes.into_iter().take(MAX_MISTAKES) {
            let error = Diagnostic::error(mistake.message).at(self.locate(&mistake.path, mistake.in_key));
            self.diagnostics.push(Diagnostic { suggestion: mistake.suggestion, ..error });
        }
        match serde_json::from_value(value) {
            Ok(value) => self.value = Some(value),
            Err(error) if usable => self.diagnostics.push(self.error(&[], error.to_string())),
            Err(_) => {}
        }
    }
}

impl<T> Document<T> {
    /// A document that was never written, such as a detected rig. Its problems are reported against all of `file`.
    pub fn implied(file: &str, name: &str, value: T) -> Self {
        let (file, name, tree) = (file.to_owned(), name.to_owned(), Tree::parse("").0);
        Self { file, name, text: String::new(), value: Some(value), diagnostics: Vec::new(), tree, is_implied: true }
    }

    /// The content, if the document has no errors.
    pub fn valid(&self) -> Option<&T> {
        self.value.as_ref().filter(|_| self.errors().next().is_none())
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error())
    }

    /// A top-level string, which can be read even where the rest of the file cannot.
    pub fn loose_string(&self, key: &str) -> Option<String> {
        self.tree.to_json()[key].as_str().map(str::to_owned)
    }

    /// The value at `path`, or with `in_key` its key. For a path that is absent, the nearest key.
    pub fn locate(&self, path: &[Key], in_key: bool) -> Location {
        self.location(self.tree.bytes_of(path, in_key))
    }

    /// The first string or key that reads `text`.
    pub fn locate_text(&self, text: &str) -> Location {
        self.location(self.tree.bytes_saying(text).unwrap_or(0..0))
    }

    pub fn diagnose(&self, problem: &Problem) -> Diagnostic {
        Diagnostic::from(problem).at(self.locate(&problem.path, problem.in_key))
    }

    pub fn error(&self, path: &[Key], message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.locate(path, false))
    }

    /// `no rig "x"` at the value that says it.
    pub fn unknown<'a>(
        &self,
        path: &[Key],
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Diagnostic {
        Diagnostic::unknown(what, name, known).at(self.locate(path, false))
    }

    fn location(&self, bytes: Range<usize>) -> Location {
        Location { file: self.file.clone(), span: (!self.is_implied).then(|| Span::new(&self.text, bytes)) }
    }
}

impl From<&Problem> for Diagnostic {
    fn from(problem: &Problem) -> Self {
        Self { suggestion: problem.suggestion.clone(), ..Self::new(problem.severity, &problem.message) }
    }
}

impl Diagnostic {
    /// `no rig "x"`, with the nearest of the names that exist, or else a few of them.
    pub fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        const LISTED: usize = 12;
        let known: Vec<&str> = known.collect();
        let suggestion = nearest_name(name, known.iter().copied()).map(str::to_owned);
        let more = if known.len() > LISTED { " and more" } else { "" };
        let help = (suggestion.is_none() && !known.is_empty())
            .then(|| format!("choose from {}{more}", known[..known.len().min(LISTED)].join(", ")));
        Self { suggestion, help, ..Self::error(format!("no {what} \"{name}\"")) }
    }
}
