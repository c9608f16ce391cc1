//! The engine's values as messages, each cut to a size that fits one.

use std::collections::HashMap;

use rigcast_build::review::{ClipReview, Finding, JobReview};
use rigcast_config::{Diagnostic, Severity};
use rigcast_proto::v1 as wire;

const MAX_TEXT: usize = 2000;
const MAX_LOG: usize = 200;
const MAX_DIAGNOSTICS: usize = 20;
const MAX_CLIP_STANDINGS: usize = 1000;
const MAX_FINDINGS: usize = 100;
const MAX_CLIPS: usize = 5000;

fn range(diagnostic: &Diagnostic) -> Option<wire::Range> {
    let span = diagnostic.location.as_ref()?.span.as_ref()?;
    let [start, end] =
        span.utf16_columns().map(|column| Some(wire::Position { line: span.start.line as u32 - 1, column }));
    Some(wire::Range { start, end })
}

pub(crate) fn truncated(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_TEXT)].to_owned()
}

pub(crate) fn diagnostic(diagnostic: &Diagnostic) -> wire::Diagnostic {
    let severity = match diagnostic.severity {
        Severity::Error => wire::Severity::Error,
        Severity::Warning => wire::Severity::Warning,
        Severity::Note => wire::Severity::Note,
    };
    let help = diagnostic.help.iter().map(|help| format!(" ({help})"));
    wire::Diagnostic {
        severity: severity.into(),
        message: truncated(&[diagnostic.headline()].into_iter().chain(help).collect::<String>()),
        file: truncated(diagnostic.file().unwrap_or_default()),
        range: range(diagnostic),
        suggestion: truncated(diagnostic.suggestion.as_deref().unwrap_or_default()),
    }
}

/// As many as a job's message carries.
pub(crate) fn few_diagnostics<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<wire::Diagnostic> {
    errors_first(all, MAX_DIAGNOSTICS)
}

/// As many as an editor's log shows.
pub(crate) fn many_diagnostics(all: &[Diagnostic]) -> Vec<wire::Diagnostic> {
    errors_first(all, MAX_LOG)
}

fn errors_first<'a>(all: impl IntoIterator<Item = &'a Diagnostic>, most: usize) -> Vec<wire::Diagnostic> {
    let mut all: Vec<&Diagnostic> = all.into_iter().collect();
    all.sort_by_key(|diagnostic| !diagnostic.is_error());
    all.into_iter().take(most).map(diagnostic).collect()
}

/// What a job is, with nothing yet of its state.
pub(crate) fn job(job: &rigcast_build::Job) -> wire::Job {
    let clips =
        job.clips().map(|(name, file)| wire::ClipRef { name: truncated(name), file: file.to_owned(), review: None });
    wire::Job {
        output: job.output.clone(),
        rule: job.rule.clone(),
        target: job.target.clone(),
        clips: clips.take(MAX_CLIPS).collect(),
        ..wire::Job::default()
    }
}

pub(crate) fn frame_range([first, last]: [usize; 2]) -> wire::FrameRange {
    wire::FrameRange { first: first as u32, last: last as u32 }
}

/// A review, with what its job carries of it.
pub(crate) struct Reviewed {
    pub review: wire::Review,
    pub summary: wire::ReviewSummary,
    /// One for each clip, where there are several.
    pub clips: Vec<wire::ReviewSummary>,
}

/// The failure that is furthest over its limit, or else the measure that comes nearest to one.
fn summary_of<'a>(
    failures: impl Iterator<Item = &'a Finding>,
    clips: &[ClipReview],
    standing: &str,
) -> wire::ReviewSummary {
    let nearest = || {
        let measures = clips.iter().filter_map(ClipReview::nearest_limit);
        let (score, measure) = measures.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((score, format!("{} {}", measure.check.name(), measure.check.show(measure.value()))))
    };
    let worst = failures.max_by(|a, b| a.severity().total_cmp(&b.severity()));
    let (score, figure) = worst.map(|worst| (worst.severity(), worst.figure())).or_else(nearest).unwrap_or_default();
    wire::ReviewSummary { score, figure, standing: standing.to_owned() }
}

pub(crate) fn reviewed(whole: &JobReview) -> Reviewed {
    let mut by_clip: HashMap<&str, Vec<&Finding>> = HashMap::new();
    whole.failures().for_each(|finding| by_clip.entry(&finding.clip).or_default().push(finding));
    let of_clip = |clip: &ClipReview| {
        let failures = by_clip.get(clip.name.as_str()).into_iter().flatten().copied();
        summary_of(failures, std::slice::from_ref(clip), clip.standing.name())
    };
    Reviewed {
        review: review(whole),
        summary: summary_of(whole.failures(), &whole.clips, whole.standing.name()),
        clips: whole.clips.iter().filter(|_| whole.clips.len() > 1).take(MAX_CLIPS).map(of_clip).collect(),
    }
}

fn rejections(clip: &ClipReview) -> impl Iterator<Item = wire::Rejection> {
    let complaints = clip.stored.iter().flat_map(|stored| &stored.record().verdict.rejections);
    complaints.map(|complaint| wire::Rejection {
        clip: truncated(&clip.name),
        frames: complaint.frames.map(frame_range),
        reason: truncated(&complaint.reason),
    })
}

fn review(review: &JobReview) -> wire::Review {
    let finding = |finding: &Finding| {
        let severity = if finding.waived.is_some() { Severity::Note } else { Severity::Warning };
        let reported =
            Diagnostic::new(severity, &finding.message).with_help(&finding.advice).at(finding.location.clone());
        let frames = finding.frames.iter().copied().map(frame_range);
        wire::Finding {
            check: finding.check.clone(),
            layer: finding.layer.name().to_owned(),
            frames: frames.take(MAX_FINDINGS).collect(),
            diagnostic: Some(diagnostic(&reported)),
            clip: truncated(&finding.clip),
        }
    };
    let mut clips: Vec<_> = review.clips.iter().filter(|_| review.clips.len() > 1).collect();
    clips.sort_by_key(|clip| clip.standing.concern().is_none());
    let clips = clips.into_iter().take(MAX_CLIP_STANDINGS).map(|clip| wire::ClipStanding {
        clip: truncated(&clip.name),
        standing: clip.standing.name().to_owned(),
        standing_reason: truncated(clip.standing.concern().unwrap_or_default()),
    });
    wire::Review {
        clips: clips.collect(),
        output: review.output.clone(),
        passed: review.passed,
        score: review.score(),
        worst: truncated(review.worst_failure().map_or("", |worst| &worst.message)),
        rejections: review.clips.iter().flat_map(rejections).take(MAX_FINDINGS).collect(),
        findings: review.findings.iter().take(MAX_FINDINGS).map(finding).collect(),
        standing: review.standing.name().to_owned(),
        standing_reason: truncated(review.standing.concern().unwrap_or_default()),
    }
}

/// `21 fresh, 1 failed`.
pub fn summary(totals: &wire::Totals) -> String {
    let others = [
        (totals.running, "running"),
        (totals.queued, "queued"),
        (totals.failed, "failed"),
        (totals.orphans, "orphaned"),
        (totals.errors, if totals.errors == 1 { "error in the files" } else { "errors in the files" }),
    ];
    let counts = [(totals.fresh, "fresh")].into_iter().chain(others.into_iter().filter(|(count, _)| *count > 0));
    counts.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
}

/// `file:line:column: message`.
pub fn describe(diagnostic: &wire::Diagnostic) -> String {
    let wire::Diagnostic { file, message, range, .. } = diagnostic;
    match range.and_then(|range| range.start) {
        Some(at) => format!("{file}:{}:{}: {message}", at.line + 1, at.column + 1),
        None if file.is_empty() => message.clone(),
        None => format!("{file}: {message}"),
    }
}

#[cfg(test)]
mod tests {
    use rigcast_config::{Location, Span};

    use super::*;

    #[test]
    fn columns_are_utf16_and_long_text_is_cut() {
        let location = Location { file: "rigs/a.toml".into(), span: Some(Span::new("\n\"🦴\" = 12", 10..12)) };
        let sent = diagnostic(&Diagnostic::error("é".repeat(100_000)).at(location));
        assert_eq!(sent.range.unwrap().start, Some(wire::Position { line: 1, column: 7 }));
        assert_eq!(sent.message.len(), MAX_TEXT);
    }
}
