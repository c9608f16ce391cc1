//! Mistakes found while binding, addressed by document and key so that a front can point at them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::names::{nearest_joint_name, nearest_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Document {
    /// The rig being bound; where there is a pair, the target's.
    Rig,
    SourceRig,
    Map,
    Stack,
    /// The settings of one clip or, with no key, its motion.
    Clip,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Key {
    Name(String),
    Index(usize),
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Index(index) => write!(f, "{index}"),
        }
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<&String> for Key {
    fn from(name: &String) -> Self {
        Self::Name(name.clone())
    }
}

impl From<usize> for Key {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
    /// A decision that was made for the user.
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub document: Document,
    /// The way to the value at fault. Its tail may be absent from the document.
    pub path: Vec<Key>,
    /// The last key itself is at fault, not its value.
    pub in_key: bool,
    pub message: String,
    /// A name to put in place of the text at fault.
    pub suggestion: Option<String>,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.suggestion.iter().try_for_each(|name| write!(f, "; did you mean \"{name}\"?"))
    }
}

/// A result together with all that was wrong on the way. There is a value unless there is an error.
#[derive(Clone, Debug)]
pub struct Checked<T> {
    pub value: Option<T>,
    pub problems: Vec<Problem>,
}

impl<T> Checked<T> {
    pub fn new(value: Option<T>, problems: Vec<Problem>) -> Self {
        Self { value: value.filter(|_| !has_error(&problems)), problems }
    }

    /// Moves the problems to a longer list.
    pub fn report(self, all: &mut Vec<Problem>) -> Option<T> {
        all.extend(self.problems);
        self.value
    }

    /// Drops warnings and notes where all went well.
    pub fn into_result(self) -> Result<T, Vec<Problem>> {
        self.value.ok_or(self.problems)
    }
}

pub fn has_error(problems: &[Problem]) -> bool {
    problems.iter().any(|problem| problem.severity == Severity::Error)
}

/// A place in a document, from which problems are made.
#[derive(Clone, Debug)]
pub struct DocumentPath {
    document: Document,
    path: Vec<Key>,
    in_key: bool,
}

impl DocumentPath {
    pub fn root(document: Document) -> Self {
        Self { document, path: Vec::new(), in_key: false }
    }

    pub fn at(&self, key: impl Into<Key>) -> Self {
        let path = self.path.iter().cloned().chain([key.into()]).collect();
        Self { document: self.document, path, in_key: false }
    }

    pub fn keys(&self) -> &[Key] {
        &self.path
    }

    pub fn key(&self, key: impl Into<Key>) -> Self {
        Self { in_key: true, ..self.at(key) }
    }

    pub fn error(&self, message: impl Into<String>) -> Problem {
        self.problem(Severity::Error, message.into())
    }

    pub fn warning(&self, message: impl Into<String>) -> Problem {
        self.problem(Severity::Warning, message.into())
    }

    pub fn note(&self, message: impl Into<String>) -> Problem {
        self.problem(Severity::Note, message.into())
    }

    /// `no joint "x"`, with the nearest of the names that exist, or else a few of them.
    pub fn unknown<'a>(&self, what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Problem {
        let known: Vec<&str> = known.into_iter().collect();
        self.unknown_among(what, name, &known, nearest_name(name, known.iter().copied()))
    }

    /// As [`Self::unknown`], but the suggestion is never another part of the body that is spelled alike.
    pub fn unknown_joint<'a>(&self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Problem {
        let known: Vec<&str> = known.into_iter().collect();
        self.unknown_among("joint", name, &known, nearest_joint_name(name, known.iter().copied()))
    }

    fn unknown_among(&self, what: &str, name: &str, known: &[&str], suggestion: Option<&str>) -> Problem {
        const LISTED: usize = 12;
        let suggestion = suggestion.map(str::to_owned);
        let choices = match known.len() {
            _ if suggestion.is_some() => String::new(),
            0 => "; there are none".to_owned(),
            count if count > LISTED => {
                format!("; there are {} and {} more", known[..LISTED].join(", "), count - LISTED)
            }
            _ => format!("; choose from {}", known.join(", ")),
        };
        Problem { suggestion, ..self.error(format!("no {what} \"{name}\"{choices}")) }
    }

    fn problem(&self, severity: Severity, message: String) -> Problem {
        let Self { document, path, in_key } = self.clone();
        Problem { severity, document, path, in_key, message, suggestion: None }
    }
}
