//! What goes wrong with a file.

use std::path::PathBuf;

/// A file that cannot be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}: {message}", path.display())]
pub struct Error {
    pub path: PathBuf,
    /// The place in the file, the cause and what to do, without the path.
    pub message: String,
    /// The other files that were asked for, found or not: a change to one may fix this.
    pub side_files: Vec<PathBuf>,
}

/// Clips or a character that a format cannot hold.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct WriteError(pub String);

/// Inside the crate a fault is its message; the entry points add the file.
pub(crate) type Fallible<T> = Result<T, String>;

/// At most a line's worth of a file's own text, safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    let mut shown: String = text.chars().take(60).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    if text.chars().nth(60).is_some() {
        shown.push('…');
    }
    shown
}

/// A few names, quoted, and a count of the rest.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(6).map(|name| format!("\"{}\"", excerpt(name))).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
