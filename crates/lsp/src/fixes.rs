//! Quick fixes for what a check has found.

use lsp_types::{CodeAction, CodeActionKind, Range, TextEdit, WorkspaceEdit};
use rigcast_config::{Diagnostic, FORMAT};

use crate::problems::shown;
use crate::view::{ParsedDocument, View};

pub fn fixes(view: View, diagnostics: &[Diagnostic], file: &str, range: Range) -> Option<Vec<CodeAction>> {
    let (page, uri) = (view.page(file)?, view.uri(file)?);
    let action = |diagnostic: &Diagnostic| {
        let shown = shown(diagnostic);
        let on_those_lines = shown.range.start.line <= range.end.line && range.start.line <= shown.range.end.line;
        let (title, edit) = on_those_lines.then(|| fix(&page, diagnostic, shown.range))??;
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![shown]),
            edit: Some(WorkspaceEdit::new([(uri.clone(), vec![edit])].into())),
            is_preferred: Some(true),
            ..CodeAction::default()
        })
    };
    Some(diagnostics.iter().filter(|diagnostic| diagnostic.file() == Some(file)).filter_map(action).collect())
}

fn fix(page: &ParsedDocument, diagnostic: &Diagnostic, range: Range) -> Option<(String, TextEdit)> {
    if let Some(name) = &diagnostic.suggestion {
        let word = page.words.0.iter().find(|word| page.range(word) == range)?;
        return Some((format!("Change to \"{name}\""), TextEdit::new(range, word.spell(name))));
    }
    let line = &diagnostic.location.as_ref()?.span.as_ref()?.line_text;
    let format_line = format!("format = {FORMAT}");
    if diagnostic.message.contains(&format_line) {
        Some((format!("Add `{format_line}`"), TextEdit::new(Range::default(), format_line + page.lines.ending())))
    } else if line.contains(['“', '”', '‘', '’']) {
        let start = page.lines.offset(lsp_types::Position::new(range.start.line, 0));
        let edit =
            TextEdit::new(page.lines.range(&(start..start + line.len())), line.replace(['“', '”', '‘', '’'], "\""));
        Some(("Use straight quotes".to_owned(), edit))
    } else {
        None
    }
}
