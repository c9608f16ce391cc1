//! The review as a short table, and as JSON.

use rigcast_build::review::{CauseGroup, ClipReview, Finding, JobReview};
use serde_json::{Map, Value, json};

use super::Gate;
use super::text::{example, summary};
use crate::render::{count, plain, table};

const MAX_ROWS: usize = 12;
/// A cause takes four lines, and a clip one.
const MAX_CAUSES: usize = 8;
const MAX_WORST: usize = 10;

pub fn text(reviews: &[JobReview], gate: Gate) -> String {
    let rows = CauseGroup::gather(reviews);
    let mut cells = vec![["layer", "outputs", "edit"].map(String::from).to_vec()];
    for row in rows.iter().take(MAX_CAUSES) {
        let worst = row.worst();
        let fixable = if worst.fixes.is_empty() { "" } else { " (--fix does it)" };
        cells.push(vec![
            worst.layer.name().into(),
            row.outputs().len().to_string(),
            format!("{}: {}", worst.location, worst.cause),
        ]);
        let details = [
            format!("fails: {}", row.checks().join(", ")),
            format!("worst: {}", example(row)),
            format!("fix:   {}{fixable}", worst.advice),
        ];
        cells.extend(details.map(|detail| vec![String::new(), String::new(), format!("  {detail}")]));
    }
    let mut lines = Vec::from_iter((!rows.is_empty()).then(|| table(&cells)));
    lines.extend(
        (rows.len() > MAX_CAUSES)
            .then(|| format!("and {}; --html or --json has them all", count(rows.len() - MAX_CAUSES, "more cause"))),
    );
    lines.extend(worst_outputs(reviews));
    let concerns: Vec<&JobReview> = reviews.iter().filter(|review| gate.concern(review).is_some()).collect();
    lines.extend(
        concerns.iter().take(MAX_ROWS).map(|review| plain(&format!("{} is {}", review.output, review.standing))),
    );
    lines.extend(
        (concerns.len() > MAX_ROWS).then(|| format!("and {} more that need a look", concerns.len() - MAX_ROWS)),
    );
    lines.push(summary(reviews));
    lines.join("\n")
}

/// A table of the outputs with the highest scores, where more than one fails.
fn worst_outputs(reviews: &[JobReview]) -> Option<String> {
    let mut failed: Vec<_> = reviews.iter().filter_map(|review| Some((review, review.worst_failure()?))).collect();
    failed.sort_by(|a, b| b.1.severity().total_cmp(&a.1.severity()));
    let row = |(review, worst): &(&JobReview, &Finding)| {
        let clip = if review.clips.len() > 1 { format!(", {}", worst.clip) } else { String::new() };
        vec![format!("{:.1}", review.score()), format!("{}{clip}", review.output), worst.message.clone()]
    };
    let heading = ["score", "output", "worst"].map(String::from).to_vec();
    let rows: Vec<_> = [heading].into_iter().chain(failed.iter().take(MAX_WORST).map(row)).collect();
    (failed.len() > 1).then(|| format!("\n{}\n", table(&rows)))
}

/// To a hundredth, which is all that a figure means.
pub fn rounded(figure: f32) -> f64 {
    (f64::from(figure) * 100.0).round() / 100.0
}

pub fn json(reviews: &[JobReview], gate: Gate) -> Map<String, Value> {
    let finding = |finding: &Finding| {
        json!({
            "check": finding.check,
            "layer": finding.layer,
            "frames": finding.frames,
            "clip": finding.clip,
            "part": finding.part,
            "worst": finding.worst.map(rounded),
            "limit": finding.limit.map(rounded),
            "message": finding.message,
            "cause": finding.cause,
            "cure": finding.advice,
            "file": finding.location.file,
            "line": finding.location.span.as_ref().map(|span| span.start.line),
            "waived": finding.waived,
        })
    };
    let job = |review: &JobReview| {
        json!({
                   "output": review.output,
                   "passed": !gate.fails(review),
        "score": rounded(review.score()),
                   "findings": review.findings.iter().map(finding).collect::<Vec<_>>(),
                   "standing": review.standing.name(),
                   "concern": review.standing.concern(),
                   "clips": review.clips.iter().map(clip_json).collect::<Vec<_>>(),
               })
    };
    Map::from_iter([("jobs".to_owned(), reviews.iter().map(job).collect())])
}

fn clip_json(clip: &ClipReview) -> Value {
    let measured = &clip.measured;
    let measures = clip.figures().filter_map(|(check, value)| {
        let part = clip.worst(check)?;
        let figures = json!({
            "value": rounded(value),
            "limit": rounded(clip.limits.of(check)),
            "unit": check.unit(),
            "mean": measured.mean(check).map(rounded),
            "part": part.part,
            "worst": rounded(part.worst),
            "frame": part.worst_frame(measured.sampling),
        });
        Some((check.name().to_owned(), figures))
    });
    json!({
           "name": clip.name,
           "standing": clip.standing.name(),
           "concern": clip.standing.concern(),
           "frames": measured.sampling.frames,
           "fps": measured.sampling.fps,
           "measures": Value::Object(measures.collect()),
    "contacts": measured.contacts,
       })
}
