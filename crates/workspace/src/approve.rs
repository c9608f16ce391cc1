//! Accepting and rejecting an output, each as the new text of its approval.

use std::collections::{BTreeMap, HashSet};

use rigcast_build::review::{BUILD_CHECK, JobReview, Reviewer, approval_of, input_versions};
use rigcast_build::{Job, Plan};
use rigcast_config::{APPROVALS_FOLDER, ApprovalDoc, ClipRecord, Decision, Diagnostic, FORMAT, Waiver, approval_file};
use rigcast_review::{Check, UNMEASURED};

/// An output as it has just been reviewed.
pub struct Reviewed<'a> {
    pub plan: &'a Plan,
    pub reviewer: &'a Reviewer<'a>,
    pub job: &'a Job,
    pub review: &'a JobReview,
}

/// The names that findings can be waived under.
pub fn waivable_checks() -> impl Iterator<Item = &'static str> {
    Check::ALL.iter().map(|check| check.name()).chain(UNMEASURED)
}

/// A warning for each approval whose output no job makes any more, as after a clip is renamed.
pub fn stray_approvals(plan: &Plan) -> Vec<Diagnostic> {
    let wanted: HashSet<String> = plan.jobs.iter().map(|job| approval_file(&job.output).to_lowercase()).collect();
    let entries = walkdir::WalkDir::new(plan.workspace.path(APPROVALS_FOLDER)).sort_by_file_name().into_iter();
    let files = entries.flatten().filter_map(|entry| plan.workspace.file_name(entry.path()));
    let strays = files.filter(|file| file.ends_with(".toml") && !wanted.contains(&file.to_lowercase()));
    let warning = Diagnostic::warning("no job makes the output that this approval is for")
        .with_help("delete it; if the clip was renamed, accept it again under its new name");
    strays.map(|file| warning.clone().in_file(file)).collect()
}

impl Reviewed<'_> {
    /// Findings of the checks in `waive` are let pass for `reason`. Any other that fails refuses it.
    pub fn accept(&self, waive: &[String], reason: Option<&str>) -> Result<String, Diagnostic> {
        let mut approval = self.approval(Decision::Accepted, reason.filter(|_| waive.is_empty()))?;
        if let Some(finding) = self.review.failures().find(|finding| !waive.contains(&finding.check)) {
            let help = format!("mend it, or accept it all the same with `--waive {} --reason TEXT`", finding.check);
            return Err(
                Diagnostic::error(format!("{} fails review: {}", self.job.output, finding.message)).with_help(help)
            );
        }
        for finding in self.review.findings.iter().filter(|finding| waive.contains(&finding.check)) {
            let waiver = approval
                .waived
                .entry(finding.check.clone())
                .or_insert(Waiver { reason: String::new(), figures: BTreeMap::new() });
            waiver.reason = reason.unwrap_or_default().to_owned();
            waiver.figures.extend(finding.worst.map(|worst| (finding.subject(), rounded(worst.into(), 100.0))));
        }
        text(&approval)
    }

    pub fn reject(&self, frames: Option<[usize; 2]>, reason: &str) -> Result<String, Diagnostic> {
        let approval = ApprovalDoc { frames, ..self.approval(Decision::Rejected, Some(reason))? };
        let last = approval.clips.values().map(|clip| clip.frames - 1).max().unwrap_or(0);
        match frames {
            Some([_, end]) if end > last => {
                Err(Diagnostic::error(format!("{} has frames 0..{last}, and no frame {end}", self.job.output)))
            }
            _ => text(&approval),
        }
    }

    /// Waivers on file are kept as long as their findings are there, at the figures that they were given for.
    fn approval(&self, verdict: Decision, reason: Option<&str>) -> Result<ApprovalDoc, Diagnostic> {
        let Self { plan, reviewer, job, review } = self;
        if let Some(broken) = review.findings.iter().find(|finding| finding.check == BUILD_CHECK) {
            return Err(Diagnostic::error(format!("{} does not build: {}", job.output, broken.message))
                .at(broken.location.clone()));
        }
        let mut waived = approval_of(&plan.workspace, &job.output)
            .and_then(|earlier| earlier.value)
            .map(|earlier| earlier.waived)
            .unwrap_or_default();
        waived.retain(|check, _| review.findings.iter().any(|finding| finding.check == *check));
        let clips = review.clips.iter().map(|clip| {
            let (sampling, fingerprint) = (clip.measured.sampling, clip.measured.fingerprint.to_text());
            let measures =
                clip.figures().map(|(check, value)| (check.name().to_owned(), rounded(value.into(), 10.0))).collect();
            (
                clip.name.clone(),
                ClipRecord { fps: rounded(sampling.fps, 1000.0), frames: sampling.frames, fingerprint, measures },
            )
        });
        let rig = plan.workspace.rig(&job.target)?;
        Ok(ApprovalDoc {
            output: job.output.clone(),
            verdict,
            reason: reason.map(str::to_owned),
            frames: None,
            rigcast: env!("CARGO_PKG_VERSION").into(),
            unit: rounded(rig.value.as_ref().map_or(1.0, |rig| rig.spec.unit.into()), 1e6),
            tolerance_mm: rounded(reviewer.rules.tolerance_mm.into(), 100.0),
            inputs: input_versions(&job.keys),
            waived,
            clips: clips.collect(),
        })
    }
}

fn rounded(value: f64, steps: f64) -> f64 {
    (value * steps).round() / steps
}

fn text(approval: &ApprovalDoc) -> Result<String, Diagnostic> {
    let body =
        toml::to_string(approval).map_err(|error| Diagnostic::error(format!("cannot write the approval: {error}")))?;
    Ok(format!("format = {FORMAT}\n{body}"))
}
