//! The check's diagnostics and the review's findings, as an editor shows them.

use std::collections::BTreeMap;

use lsp_types::{DiagnosticSeverity, NumberOrString, Position, Range};
use rigcast_config::{Diagnostic, Severity};
use rigcast_proto::v1::{self as wire, Review};

pub fn shown(diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let help = diagnostic.help.iter().map(|help| format!("\n{help}"));
    let span = diagnostic.location.as_ref().and_then(|location| location.span.as_ref());
    let ends = span.map(|span| span.utf16_columns().map(|column| Position::new(span.start.line as u32 - 1, column)));
    let [start, end] = ends.unwrap_or_default();
    lsp_types::Diagnostic {
        message: [diagnostic.headline()].into_iter().chain(help).collect(),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::HINT,
        }),
        range: Range::new(start, end),
        source: Some("rigcast".into()),
        ..lsp_types::Diagnostic::default()
    }
}

/// Each with its file. Findings of one check on one line are one diagnostic, however many clips show them.
pub fn findings(reviews: &[Review]) -> Vec<(String, lsp_types::Diagnostic)> {
    let mut causes = BTreeMap::new();
    for review in reviews {
        for (finding, found) in
            review.findings.iter().filter_map(|finding| Some((finding, finding.diagnostic.as_ref()?)))
        {
            let cause = (&found.file, range(found.range).start.line, &finding.check);
            causes.entry(cause).or_insert((found, &review.output, 0)).2 += 1;
        }
    }
    let diagnostic =
        |((file, _, check), (found, output, count)): ((&String, u32, &String), (&wire::Diagnostic, &String, usize))| {
            let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            let diagnostic = lsp_types::Diagnostic {
                message: format!("{}\nin {output}{others}", found.message),
                severity: Some(DiagnosticSeverity::WARNING),
                range: range(found.range),
                code: Some(NumberOrString::String(check.clone())),
                source: Some("rigcast review".into()),
                ..lsp_types::Diagnostic::default()
            };
            (file.clone(), diagnostic)
        };
    causes.into_iter().map(diagnostic).collect()
}

fn range(range: Option<wire::Range>) -> Range {
    let wire::Range { start, end } = range.unwrap_or_default();
    let [start, end] = [start, end].map(Option::unwrap_or_default).map(|at| Position::new(at.line, at.column));
    Range::new(start, end)
}
