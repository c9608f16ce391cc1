//! The review as JUnit XML: a test case for each output.

use rigcast_build::review::JobReview;

use super::Gate;
use super::text::{markup, symptom};

pub fn render(reviews: &[JobReview], gate: Gate) -> String {
    let failures = reviews.iter().filter(|review| gate.fails(review)).count();
    let counts = format!("name=\"rigcast review\" tests=\"{}\" failures=\"{failures}\"", reviews.len());
    let cases: String = reviews.iter().map(|review| case(review, gate)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts} errors=\"0\">\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn case(review: &JobReview, gate: Gate) -> String {
    let (folder, name) = review.output.rsplit_once('/').unwrap_or((".", &review.output));
    let opening = format!("    <testcase classname=\"{}\" name=\"{}\"", markup(folder), markup(name));
    if !gate.fails(review) {
        return opening + "/>\n";
    }
    let (kind, message) = match review.failures().next() {
        Some(first) => (first.layer.name(), first.cause.clone()),
        None => (review.standing.name(), review.standing.to_string()),
    };
    let lines = review.failures().map(|found| {
        format!("{}: {}. {}: {}; {}", found.layer.name(), symptom(found), found.location, found.cause, found.advice)
    });
    let lines: Vec<String> =
        lines.chain(review.standing.concern().map(|_| review.standing.to_string())).map(|line| markup(&line)).collect();
    format!(
        "{opening}>\n      <failure type=\"{kind}\" message=\"{}\">{}</failure>\n    </testcase>\n",
        markup(&message),
        lines.join("\n")
    )
}
