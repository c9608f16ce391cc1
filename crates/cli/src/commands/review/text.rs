//! Text that the reports share.

use rigcast_build::review::{CauseGroup, Finding, JobReview};

use crate::render::{count, plain};

/// For HTML and XML, in text or in a quoted attribute.
pub fn markup(text: &str) -> String {
    html_escape::encode_quoted_attribute(&plain(text)).into_owned()
}

/// `3..9, 20..31 and 2 more`.
pub fn frames(ranges: &[[usize; 2]]) -> String {
    let shown = ranges
        .iter()
        .take(3)
        .map(|&[first, last]| if first == last { first.to_string() } else { format!("{first}..{last}") });
    let shown = shown.collect::<Vec<_>>().join(", ");
    if ranges.len() > 3 { format!("{shown} and {} more", ranges.len() - 3) } else { shown }
}

/// What was seen, its limit and its frames.
pub fn symptom(finding: &Finding) -> String {
    let limit = rigcast_review::Check::from_name(&finding.check).zip(finding.limit);
    let Some((check, limit)) = limit else { return finding.message.clone() };
    format!("{} (limit {}), frames {}", finding.message, check.show(limit), frames(&finding.frames))
}

/// The worst finding of a row that has a figure, and where it is.
pub fn example(row: &CauseGroup) -> String {
    match row.findings.iter().find(|(_, finding)| finding.worst.is_some()) {
        Some((_, finding)) if finding.check == rigcast_review::Check::Glitch.name() => symptom(finding),
        Some((output, finding)) => format!("{output}: {}", symptom(finding)),
        None => row.findings[0].0.to_owned(),
    }
}

pub fn summary(reviews: &[JobReview]) -> String {
    let failed = reviews.iter().filter(|review| !review.passed).count();
    let mut parts = vec![format!("{} passed", reviews.len() - failed), format!("{failed} failed")];
    let waived = reviews.iter().filter(|review| review.findings.iter().any(|finding| finding.waived.is_some())).count();
    let standing = |name| (reviews.iter().filter(|review| review.standing.name() == name).count(), name);
    let others = ["accepted", "stale", "rejected"].map(standing).into_iter().chain([(waived, "with waivers")]);
    parts.extend(others.filter(|(number, _)| *number > 0).map(|(number, name)| format!("{number} {name}")));
    format!("{}: {}", count(reviews.len(), "output"), parts.join(", "))
}
