//! The review as one HTML file, with no script and nothing to fetch.

use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rayon::prelude::*;
use rigcast_build::review::{CauseGroup, ClipReview, JobReview, Reviewer};
use rigcast_review::draw::Shot;

use super::plot::plot;
use super::text::{example, markup, summary, symptom};

/// The worst outputs get the most room, so that a library's report stays a few megabytes.
const FILMED: usize = 6;
const DRAWN: usize = 24;
const PLOTTED: usize = 200;
/// Of an output that holds many clips, the worst are shown.
const CLIPS_SHOWN: usize = 4;

pub fn render(reviewer: &Reviewer, reviews: &[JobReview], shot: Shot) -> String {
    let mut order: Vec<&JobReview> = reviews.iter().collect();
    // A score is not negative, so its bits are in its order.
    order.sort_by_cached_key(|review| {
        Reverse((!review.passed, review.standing.concern().is_some() && review.passed, review.score().to_bits()))
    });
    let jobs: Vec<String> =
        order.par_iter().enumerate().map(|(rank, review)| job(reviewer, review, rank, shot)).collect();
    let causes: String = CauseGroup::gather(reviews).iter().map(cause).collect();
    let causes = if causes.is_empty() {
        causes
    } else {
        format!("<h2>Causes</h2><table><tr><th>Layer<th>Outputs<th>Edit<th>Cause<th>Fix</tr>{causes}</table>")
    };
    format!(
        r#"<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>rigcast review</title><style>{}</style>
<h1>rigcast review</h1><p>{}.</p>{causes}
<h2>Outputs</h2><p><small>Worst first. Lengths are at adult size. In plots the source is dashed, the target is blue and stances are shaded.</small></p>
{}</html>
"#,
        include_str!("report.css"),
        summary(reviews),
        jobs.join("\n"),
    )
}

fn tag(class: &str, text: &str) -> String {
    format!(r#"<span class="tag {class}">{}</span>"#, markup(text))
}

fn cause(row: &CauseGroup) -> String {
    let worst = row.worst();
    let [place, cause, example, fix] =
        [&worst.location.to_string(), &worst.cause, &example(row), &worst.advice].map(|text| markup(text));
    let (layer, outputs) = (tag("failed", worst.layer.name()), row.outputs().len());
    format!("<tr><td>{layer}<td>{outputs}<td><code>{place}</code><td>{cause}<br><small>{example}</small><td>{fix}</tr>")
}

fn job(reviewer: &Reviewer, review: &JobReview, rank: usize, shot: Shot) -> String {
    let verdict = if review.passed { "passed" } else { "failed" };
    let concern = review.standing.concern().map(|why| format!("<p>{}</p>", markup(why))).unwrap_or_default();
    let findings = review.findings.iter().map(|finding| {
        let (class, note) = match &finding.waived {
            Some(reason) => ("", format!("waived: {reason}")),
            None => ("failed", format!("{}: {}", finding.location, finding.cause)),
        };
        format!(
            "<tr><td>{}<td>{}<br><small>{}</small></tr>",
            tag(class, finding.layer.name()),
            markup(&symptom(finding)),
            markup(&note)
        )
    });
    let mut clips: Vec<&ClipReview> = review.clips.iter().collect();
    clips.sort_by_key(|clip| review.failures().all(|finding| finding.clip != clip.name));
    let rank_of = |place: usize| if place < CLIPS_SHOWN { rank } else { usize::MAX };
    let clips: String =
        clips.iter().enumerate().map(|(place, shown)| clip(reviewer, review, shown, rank_of(place), shot)).collect();
    format!(
        "<details{}><summary>{} {} <code>{}</code> <small>score {:.1}</small></summary>{concern}<table>{}</table>{clips}</details>",
        if rank < FILMED { " open" } else { "" },
        tag(verdict, verdict),
        tag(review.standing.name(), review.standing.name()),
        markup(&review.output),
        review.score(),
        findings.collect::<String>(),
    )
}

fn clip(reviewer: &Reviewer, review: &JobReview, clip: &ClipReview, rank: usize, shot: Shot) -> String {
    let figures = clip.figures().map(|(check, value)| {
        tag(
            if value > clip.limits.of(check) { "failed" } else { "" },
            &format!("{} {}", check.name(), check.show(value)),
        )
    });
    let mut html =
        format!(r#"<div class="figures"><b>{}</b> {}</div>"#, markup(&clip.name), figures.collect::<String>());
    if rank < DRAWN {
        let image = |kind: &str, bytes: Vec<u8>| {
            format!(r#"<img alt="source and target" src="data:image/{kind};base64,{}">"#, BASE64.encode(bytes))
        };
        html += &match reviewer.pictures(review, clip, Shot { width: 140, height: 190, ..shot }, rank < FILMED) {
            Ok(drawn) => format!(
                r#"<div class="pictures">{}{}</div>"#,
                image("png", drawn.sheet),
                drawn.film.map(|film| image("gif", film)).unwrap_or_default()
            ),
            Err(error) => format!("<p>Not drawn: {}</p>", markup(&error.to_string())),
        };
    }
    if rank < PLOTTED {
        let plots = clip.measured.feet.iter().flat_map(|foot| {
            let kinds = [("height, cm", &foot.height), ("speed over the ground, cm/s", &foot.speed)];
            kinds.map(|(what, lines)| {
                plot(&format!("{} {what}", foot.chain), lines, &foot.planted, clip.measured.sampling)
            })
        });
        html += &format!(r#"<div class="plots">{}</div>"#, plots.collect::<String>());
    }
    html
}
