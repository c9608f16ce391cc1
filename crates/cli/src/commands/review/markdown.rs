//! The review as Markdown, short enough for a comment on a pull request.

use rigcast_build::review::{CauseGroup, JobReview};

use super::Gate;
use super::text::{example, summary};
use crate::render::plain;

/// Of each table. GitHub takes 65,536 characters in a comment.
const MAX_ROWS: usize = 30;

/// As a code span, in which no link, mention or tag is made. In a table a pipe still needs its backslash.
fn literal(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    format!("{fence} {} {fence}", plain(text).replace("\\|", "\\ |").replace('|', "\\|"))
}

fn table(heading: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let lines: String = rows.iter().take(MAX_ROWS).map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    let more = if rows.len() > MAX_ROWS { format!("\nAnd {} more.\n", rows.len() - MAX_ROWS) } else { String::new() };
    format!("\n| {} |\n|{}\n{lines}{more}", heading.join(" | "), "---|".repeat(heading.len()))
}

pub fn render(reviews: &[JobReview], gate: Gate) -> String {
    let cause = |row: &CauseGroup| {
        let worst = row.worst();
        let texts = [worst.location.to_string(), worst.cause.clone(), example(row), worst.advice.clone()]
            .map(|text| literal(&text));
        [worst.layer.name().to_owned(), row.outputs().len().to_string()].into_iter().chain(texts).collect()
    };
    let concerns = reviews.iter().filter_map(|review| {
        Some(vec![literal(&review.output), review.standing.name().into(), literal(gate.concern(review)?)])
    });
    let waivers = reviews.iter().flat_map(|review| {
        review.findings.iter().filter_map(|found| {
            Some(vec![literal(&review.output), literal(&found.message), literal(found.waived.as_ref()?)])
        })
    });
    [
        format!("### rigcast review\n\n{}.\n", summary(reviews)),
        table(
            &["Layer", "Outputs", "Edit", "Cause", "Worst", "Fix"],
            CauseGroup::gather(reviews).iter().map(cause).collect(),
        ),
        table(&["Output", "Approval", "Why"], concerns.collect()),
        table(&["Output", "Waived", "Reason"], waivers.collect()),
    ]
    .concat()
}
