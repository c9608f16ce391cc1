//! Diagnostics, counts and tables, as people and programs read them.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rigcast_config::{Diagnostic, Location, Severity};
use serde_json::{Value, json};

/// Styled; the stream strips the styles where they are not wanted.
pub fn text(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let headline = diagnostic.headline();
    let group = match &diagnostic.location {
        Some(Location { file, span: Some(span) }) => level.primary_title(headline).element(
            Snippet::source(&span.line_text)
                .path(file)
                .line_start(span.start.line)
                .annotation(AnnotationKind::Primary.span(span.within_line())),
        ),
        Some(Location { file, span: None }) => Group::with_title(level.primary_title(format!("{file}: {headline}"))),
        None => Group::with_title(level.primary_title(headline)),
    };
    let has_snippet = diagnostic.location.as_ref().is_some_and(|location| location.span.is_some());
    let render = |group| Renderer::styled().render(&[group]);
    match &diagnostic.help {
        Some(help) if has_snippet => render(group.element(Level::HELP.message(help))),
        // With no snippet above it, a help line would hang from an empty gutter.
        Some(help) => format!("{}\n  help: {}", render(group), plain(help)),
        None => render(group),
    }
}

pub fn json<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Value {
    let one = |diagnostic: &Diagnostic| {
        let span = diagnostic.location.as_ref().and_then(|location| location.span.as_ref());
        json!({
            "severity": format!("{:?}", diagnostic.severity).to_lowercase(),
            "message": diagnostic.headline(),
            "file": diagnostic.file(),
            "line": span.map(|span| span.start.line),
            "column": span.map(|span| span.start.column),
            "end_column": span.map(|span| span.end.column),
            "suggestion": diagnostic.suggestion,
            "help": diagnostic.help,
        })
    };
    diagnostics.into_iter().map(one).collect()
}

/// `1 clip`, `2 clips`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One line, with nothing that a terminal or XML would act on.
pub fn plain(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') { ' ' } else { letter })
        .collect()
}

/// Lines with their columns lined up. A column that is empty throughout takes no room.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        cells.map(|(cell, width)| format!("{:width$}  ", plain(cell))).collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
