//! The check's diagnostics and the review's findings, as an editor shows them.

use std::collections::BTreeMap;

use lsp_types::{DiagnosticSeverity, NumberOrString, Position, Range};
use rigcast_config::{Diagnostic, Severity};
use rigcast_proto::v1::{self as wire, Review};

pub fn shown(diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let help = diagnostic.help.iter().map(|help| format!("\n{help}"));
    lsp_types::Diagnostic {
        message: [diagnostic.headline()].into_iter().chain(help).collect(),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::HINT,
        }),
        range: range(rigcast_daemon::wire::range(diagnostic)),
        source: Some("rigcast".into()),
        ..lsp_types::Diagnostic::default()
    }
}

/// Each with its file. Findings of one check on one line are one diagnostic, however many clips show them.
pub fn findings(reviews: &[Review]) -> Vec<(String, lsp_types::Diagnostic)> {
    let mut causes = BTreeMap::new();
    for review in reviews {
        for (finding, told) in
            review.findings.iter().filter_map(|finding| Some((finding, finding.diagnostic.as_ref()?)))
        {
            let cause = (&told.file, range(told.range).start.line, &finding.check);
            causes.entry(cause).or_insert((told, &review.output, 0)).2 += 1;
        }
    }
    let diagnostic =
        |((file, _, check), (told, output, count)): ((&String, u32, &String), (&wire::Diagnostic, &String, usize))| {
            let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            let diagnostic = lsp_types::Diagnostic {
                message: format!("{}\nin {output}{others}", told.message),
                severity: Some(DiagnosticSeverity::WARNING),
                range: range(told.range),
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
