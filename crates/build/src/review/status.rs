//! Whether what was decided about an output and each of its clips still holds.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use indexmap::IndexSet;
use rigcast_config::{ApprovalDoc, ClipRecord, Verdict, approval_file};
use rigcast_review::{Check, Sampling};

use super::rules::TOLERANCE_MM;
use super::{Approval, ClipReview, Finding, JobReview, Reviewer};
use crate::{Input, Job, Keys};

/// A waived figure may grow by this factor, and by a tenth of its unit, before it counts as worse.
const WAIVER_SLACK: f64 = 1.1;
/// The most reasons that an output's status lists.
const MAX_REASONS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ApprovalStatus {
    Unreviewed,
    Accepted,
    /// The motion is no longer the one that was judged.
    Stale(String),
    Rejected(String),
}

impl ApprovalStatus {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unreviewed => "unreviewed",
            Self::Accepted => "accepted",
            Self::Stale(_) => "stale",
            Self::Rejected(_) => "rejected",
        }
    }

    /// Why it needs attention, if it does.
    pub fn concern(&self) -> Option<&str> {
        match self {
            Self::Stale(why) | Self::Rejected(why) => Some(why),
            Self::Unreviewed | Self::Accepted => None,
        }
    }
}

impl fmt::Display for ApprovalStatus {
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

impl Reviewer<'_> {
    /// Sets the standing of a review and of its clips, and marks the findings that are waived.
    pub(super) fn apply_verdicts(&self, job: &Job, review: &mut JobReview) {
        let own = match Approval::load(self.plan, &approval_file(&job.output)).transpose() {
            Ok(own) => own,
            Err(errors) => {
                review.standing = ApprovalStatus::Stale(errors.to_string().replace('\n', "; "));
                return review.clips.iter_mut().for_each(|clip| clip.standing = review.standing.clone());
            }
        };
        self.find_verdicts(job, own.as_ref(), &mut review.clips);
        for clip in &mut review.clips {
            let Some(stored) = &clip.stored else { continue };
            let record = stored.record();
            let findings = review.findings.iter_mut().filter(|finding| finding.clip == clip.name);
            findings.for_each(|finding| waive(finding, &record.verdict));
            // A game asks for a clip by its name, so an acceptance does not outlast that. A complaint does.
            let renamed = (stored.name != clip.name && !record.verdict.is_rejection())
                .then(|| format!("\"{}\" has been renamed \"{}\"", stored.name, clip.name));
            clip.standing = standing(&record.verdict, change(record, clip).or(renamed), &clip.keys_in(job));
        }
        if !review.clips.is_empty() {
            review.update_passed();
        }
        let is_gathered = review.clips.len() > 1;
        let of_clips = review.clips.iter().map(|clip| match &clip.standing {
            ApprovalStatus::Rejected(why) if is_gathered => {
                ApprovalStatus::Rejected(format!("\"{}\": {why}", clip.name))
            }
            standing => standing.clone(),
        });
        let of_rest = own.iter().flat_map(|own| self.beyond_clips(job, review, own));
        review.standing = overall(of_clips.chain(of_rest).collect());
    }

    /// The standing of each verdict in an output's own approval that is on none of its present clips.
    fn beyond_clips(&self, job: &Job, review: &JobReview, own: &Approval) -> Vec<ApprovalStatus> {
        let ApprovalDoc { clips, whole, joints, .. } = &own.by_clip;
        let is_broken = review.clips.is_empty() && !review.passed;
        let loss = |name: &str| {
            Some(if is_broken {
                "it has stopped building".to_owned()
            } else {
                format!("it has lost the clip \"{name}\"")
            })
        };
        let stored = review.clips.iter().filter_map(|clip| clip.stored.as_ref());
        let held: HashSet<&String> =
            stored.filter(|stored| stored.approval.file == own.file).map(|stored| &stored.name).collect();
        let absent = clips.iter().filter(|(name, _)| !held.contains(name));
        let of_whole = (whole.decision.is_some() || whole.is_rejection()).then(|| {
            let change = match () {
                () if !review.clips.is_empty() => Some("it has come to hold clips"),
                () if joints.is_some() && *joints != self.joint_names_hash(job) => Some("its joints have changed"),
                () => None,
            };
            standing(whole, change.map(str::to_owned), &job.keys)
        });
        absent.map(|(name, record)| standing(&record.verdict, loss(name), &job.keys)).chain(of_whole).collect()
    }
}

/// The worst of the statuses, with the reasons of all that share it.
fn overall(standings: Vec<ApprovalStatus>) -> ApprovalStatus {
    let reasons = |is_chosen: fn(&ApprovalStatus) -> bool| {
        let all: IndexSet<&str> =
            standings.iter().filter(|one| is_chosen(one)).filter_map(ApprovalStatus::concern).collect();
        let more =
            if all.len() > MAX_REASONS { format!("; and {} more", all.len() - MAX_REASONS) } else { String::new() };
        (!all.is_empty()).then(|| all.into_iter().take(MAX_REASONS).collect::<Vec<_>>().join("; ") + &more)
    };
    let is_accepted = !standings.is_empty() && standings.iter().all(|one| *one == ApprovalStatus::Accepted);
    (reasons(|one| matches!(one, ApprovalStatus::Rejected(_))).map(ApprovalStatus::Rejected))
        .or_else(|| reasons(|one| matches!(one, ApprovalStatus::Stale(_))).map(ApprovalStatus::Stale))
        .unwrap_or(if is_accepted { ApprovalStatus::Accepted } else { ApprovalStatus::Unreviewed })
}

fn standing(verdict: &Verdict, change: Option<String>, keys: &Keys) -> ApprovalStatus {
    match change {
        None if verdict.is_rejection() => ApprovalStatus::Rejected(verdict.complaints()),
        Some(change) if verdict.is_rejection() => {
            let (complaints, changed_inputs) = (verdict.complaints(), changed_inputs(verdict, keys));
            ApprovalStatus::Stale(format!("{change} since it was rejected ({complaints}); {changed_inputs}"))
        }
        _ if verdict.decision.is_none() => ApprovalStatus::Unreviewed,
        None => ApprovalStatus::Accepted,
        Some(change) => {
            ApprovalStatus::Stale(format!("{change} since it was accepted; {}", changed_inputs(verdict, keys)))
        }
    }
}

fn waive(finding: &mut Finding, verdict: &Verdict) {
    let Some(waiver) = verdict.waived.get(&finding.check) else { return };
    match (finding.worst, waiver.figures.get(&finding.part)) {
        (Some(now), Some(&then)) if f64::from(now) > then * WAIVER_SLACK + 0.1 => {
            let then = Check::from_name(&finding.check).map_or(then.to_string(), |check| check.show(then as f32));
            finding.message += &format!(", worse than the {then} that was waived");
        }
        (Some(_), None) => {}
        _ => finding.waived = Some(waiver.reason.clone()),
    }
}

/// How a clip's motion differs from the one on record, if it does.
pub(super) fn change(record: &ClipRecord, clip: &ClipReview) -> Option<String> {
    let (name, Sampling { frames, fps }) = (&clip.name, clip.measured.sampling);
    if record.frames != frames || (record.fps - fps).abs() > 0.01 {
        let then = format!("{} frames at {:.0} fps", record.frames, record.fps);
        return Some(format!("\"{name}\" has gone from {then} to {frames} at {fps:.0}"));
    }
    let change = clip.measured.fingerprint.change_since(&record.fingerprint);
    let tolerance_mm = record.verdict.tolerance_mm.map_or(TOLERANCE_MM, |tolerance| tolerance as f32);
    change.exceeds(tolerance_mm).then(|| format!("\"{name}\" {change}"))
}

/// The product's own key differs from one kind of machine to the next, so it is named only when
/// nothing else is, or its release has changed.
fn changed_inputs(verdict: &Verdict, keys: &Keys) -> String {
    let changed = keys.iter().filter(|&(input, key)| verdict.inputs.get(input_name(input)) != Some(&key.to_string()));
    let mut inputs: Vec<Input> = changed.map(|(input, _)| input).collect();
    if inputs.len() > 1 && verdict.rigcast.as_deref() == Some(env!("CARGO_PKG_VERSION")) {
        inputs.retain(|&input| input != Input::Product);
    }
    let names: Vec<String> = inputs.iter().map(Input::to_string).collect();
    if names.is_empty() { "no input changed".into() } else { format!("{} changed", names.join(" and ")) }
}
