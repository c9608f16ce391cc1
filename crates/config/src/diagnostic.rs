//! A problem and its place, in the one shape that every front shows.

use std::fmt;
use std::ops::Range;

pub use rigcast_rig::Severity;
use serde::{Deserialize, Serialize};

/// Lines and columns count from one; a column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A stretch of one line. It carries that line, so it can be shown after the file has changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: Position,
    pub end: Position,
    pub line_text: String,
}

impl Span {
    /// The part of `bytes` that lies on its first line.
    pub fn new(text: &str, bytes: Range<usize>) -> Self {
        let from = text.floor_char_boundary(bytes.start);
        let line_start = text[..from].rfind('\n').map_or(0, |newline| newline + 1);
        let line_text = text[line_start..].lines().next().unwrap_or_default();
        let line = text[..line_start].matches('\n').count() + 1;
        let position = |offset: usize| {
            let within = line_text.floor_char_boundary(offset - line_start);
            Position { line, column: line_text[..within].chars().count() + 1 }
        };
        Self { start: position(from), end: position(bytes.end.max(from)), line_text: line_text.to_owned() }
    }

    /// The first and the past-the-end column, as editors count them: from zero, in UTF-16 code units.
    pub fn utf16_columns(&self) -> [u32; 2] {
        let bytes = self.within_line();
        [bytes.start, bytes.end].map(|offset| self.line_text[..offset].encode_utf16().count() as u32)
    }

    /// The bytes of `line_text` that are meant.
    pub fn within_line(&self) -> Range<usize> {
        let offset = |position: Position| {
            self.line_text.char_indices().nth(position.column - 1).map_or(self.line_text.len(), |(offset, _)| offset)
        };
        offset(self.start)..offset(self.end)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the workspace's root, with `/` between folders.
    pub file: String,
    pub span: Option<Span>,
}

impl Location {
    pub fn whole(file: impl Into<String>) -> Self {
        Self { file: file.into(), span: None }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.span.iter().try_for_each(|span| write!(f, ":{}:{}", span.start.line, span.start.column))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub location: Option<Location>,
    /// A name to put in place of the key or string at fault.
    pub suggestion: Option<String>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), location: None, suggestion: None, help: None }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub fn note(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message)
    }

    pub fn at(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }

    pub fn in_file(self, file: impl Into<String>) -> Self {
        self.at(Location::whole(file))
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn file(&self) -> Option<&str> {
        self.location.as_ref().map(|location| location.file.as_str())
    }

    /// The message with its suggestion.
    pub fn headline(&self) -> String {
        match &self.suggestion {
            Some(name) => format!("{}; did you mean \"{name}\"?", self.message),
            None => self.message.clone(),
        }
    }

    /// Orders by file and line, and drops repeats.
    pub fn tidy(diagnostics: &mut Vec<Self>) {
        let mut seen = std::collections::HashSet::new();
        diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
        diagnostics.sort_by_cached_key(|diagnostic| {
            diagnostic.location.as_ref().map(|at| (at.file.clone(), at.span.as_ref().map(|span| span.start)))
        });
    }
}

/// The error has no location; the caller adds it.
impl From<&rigcast_files::Error> for Diagnostic {
    fn from(error: &rigcast_files::Error) -> Self {
        Self { help: error.help().map(str::to_owned), ..Self::error(error.to_string()) }
    }
}

/// One line, for logs.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.iter().try_for_each(|location| write!(f, "{location}: "))?;
        f.write_str(&self.headline())?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

impl std::error::Error for Diagnostic {}

/// Every problem that stopped something, as one error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Diagnostics {}
