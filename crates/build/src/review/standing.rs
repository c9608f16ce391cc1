//! Whether what was decided about an output still holds.

use std::collections::BTreeMap;
use std::fmt;

use rigcast_config::{ApprovalDoc, Decision, Document, Workspace, approval_file};
use rigcast_review::{Check, Fingerprint};

use super::{ClipReview, Finding, JobReview};
use crate::{Input, Keys};

/// A waived figure may grow by this factor, and by a tenth of its unit, before it counts as worse.
const WAIVER_SLACK: f64 = 1.1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Unreviewed,
    Accepted,
    /// The motion is no longer the one that was judged.
    Stale(String),
    Rejected(String),
}

impl Standing {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unreviewed => "unreviewed",
            Self::Accepted => "accepted",
            Self::Stale(_) => "stale",
            Self::Rejected(_) => "rejected",
        }
    }

    /// Why it needs a look, if it does.
    pub fn concern(&self) -> Option<&str> {
        match self {
            Self::Stale(why) | Self::Rejected(why) => Some(why),
            Self::Unreviewed | Self::Accepted => None,
        }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.concern().iter().try_for_each(|why| write!(f, ": {why}"))
    }
}

/// What an approval calls an input.
pub(super) fn input_name(input: Input) -> &'static str {
    match input {
        Input::Product => "rigcast",
        Input::Motion => "source",
        Input::SourceRig => "source_rig",
        Input::Target => "target",
        Input::Map => "map",
        Input::Stack => "stack",
        Input::ClipSettings => "clip_settings",
        Input::Export => "export",
    }
}

pub fn input_versions(keys: &Keys) -> BTreeMap<String, String> {
    keys.iter().map(|(input, key)| (input_name(input).to_owned(), key.to_string())).collect()
}

/// The approval on file for an output, if there is one.
pub fn approval_of(workspace: &Workspace, output: &str) -> Option<Document<ApprovalDoc>> {
    let file = approval_file(output);
    let path = workspace.path(&file);
    path.exists().then(|| Document::load(&path, &file))
}

/// Sets a review's standing, and marks the findings that are waived.
pub(super) fn apply(review: &mut JobReview, keys: &Keys, workspace: &Workspace) {
    let Some(document) = approval_of(workspace, &review.output) else { return };
    let Some(approval) = document.valid() else {
        let errors: Vec<String> = document.errors().map(ToString::to_string).collect();
        review.standing = Standing::Stale(errors.join("; "));
        return;
    };
    if !review.clips.is_empty() {
        review.findings.iter_mut().for_each(|finding| waive(finding, approval));
        review.settle();
    }
    let reason = approval.reason.as_deref().unwrap_or("no reason given");
    let complaint =
        approval.frames.map_or(reason.to_owned(), |[first, last]| format!("frames {first}..{last}: {reason}"));
    review.standing = match (change(approval, &review.clips), approval.verdict) {
        (None, Decision::Accepted) => Standing::Accepted,
        (None, Decision::Rejected) => Standing::Rejected(complaint),
        (Some(change), Decision::Accepted) => {
            Standing::Stale(format!("{change} since it was accepted; {}", culprits(approval, keys)))
        }
        (Some(change), Decision::Rejected) => {
            Standing::Stale(format!("{change} since it was rejected ({complaint}); {}", culprits(approval, keys)))
        }
    };
}

fn waive(finding: &mut Finding, approval: &ApprovalDoc) {
    let Some(waiver) = approval.waived.get(&finding.check) else { return };
    match (finding.worst, waiver.figures.get(&finding.subject())) {
        (Some(now), Some(&then)) if f64::from(now) > then * WAIVER_SLACK + 0.1 => {
            let then = Check::from_name(&finding.check).map_or(then.to_string(), |check| check.show(then as f32));
            finding.message += &format!(", worse than the {then} that was waived");
        }
        (Some(_), None) => {}
        _ => finding.waived = Some(waiver.reason.clone()),
    }
}

fn change(approval: &ApprovalDoc, clips: &[ClipReview]) -> Option<String> {
    if clips.is_empty() && !approval.clips.is_empty() {
        return Some("it has stopped building".into());
    }
    if clips.len() != approval.clips.len() || clips.iter().any(|clip| !approval.clips.contains_key(&clip.name)) {
        return Some("it has come to hold other clips".into());
    }
    clips.iter().find_map(|clip| {
        let (record, sampling) = (&approval.clips[&clip.name], clip.measured.sampling);
        if record.frames != sampling.frames || (record.fps - sampling.fps).abs() > 0.01 {
            let (frames, fps) = (sampling.frames, sampling.fps);
            return Some(format!(
                "\"{}\" has gone from {} frames at {:.0} fps to {frames} at {fps:.0}",
                clip.name, record.frames, record.fps
            ));
        }
        let Some(then) = Fingerprint::from_text(&record.fingerprint) else {
            return Some("its fingerprint has been damaged".into());
        };
        let Some(metres) = then.distance(&clip.measured.fingerprint) else {
            return Some("its skeleton has changed".into());
        };
        let moved = format!("\"{}\" has moved by {:.0} mm or more", clip.name, metres * 1000.0);
        (f64::from(metres) * 1000.0 > approval.tolerance_mm).then_some(moved)
    })
}

/// The product's own key differs from one kind of machine to the next, so it is named only when
/// nothing else is, or its release has changed.
fn culprits(approval: &ApprovalDoc, keys: &Keys) -> String {
    let changed = keys.iter().filter(|&(input, key)| approval.inputs.get(input_name(input)) != Some(&key.to_string()));
    let mut inputs: Vec<Input> = changed.map(|(input, _)| input).collect();
    if inputs.len() > 1 && approval.rigcast == env!("CARGO_PKG_VERSION") {
        inputs.retain(|&input| input != Input::Product);
    }
    let names: Vec<String> = inputs.iter().map(Input::to_string).collect();
    if names.is_empty() { "no input changed".into() } else { format!("{} changed", names.join(" and ")) }
}
