//! Accepting and rejecting clips, as edits of their output's approval.

use std::collections::BTreeMap;
use std::sync::Arc;

use rigcast_build::review::{
    Approval, ApprovalStatus, BUILD_CHECK, ClipReview, Finding, JobReview, Reviewer, StoredVerdict, input_versions,
};
use rigcast_build::{Job, Keys, Plan};
use rigcast_config::{
    ApprovalDoc, ClipRecord, Decision, Diagnostic, Diagnostics, FORMAT, Rejection, Verdict, Waiver, approval_file,
    replay_edit,
};
use rigcast_review::{Check, Fingerprint, UNMEASURED};

use crate::{Change, Edits};

/// The names that findings can be waived under.
pub fn waivable_checks() -> impl Iterator<Item = &'static str> {
    Check::ALL.iter().map(|check| check.name()).chain(UNMEASURED)
}

/// The approval of an output that has just been reviewed, under edit. Clips go by their index in the review.
/// With no clips, as in a character's file, a decision is on the output itself.
pub struct ApprovalDraft<'a> {
    plan: &'a Plan,
    reviewer: &'a Reviewer<'a>,
    job: &'a Job,
    review: &'a JobReview,
    saved: Option<Arc<Approval>>,
    document: ApprovalDoc,
    /// Records for the clips that were decided on. They replace those that the clips had, under whatever name.
    decided: Vec<(&'a ClipReview, ClipRecord)>,
}

impl<'a> ApprovalDraft<'a> {
    /// An approval that cannot be read, as in a merge conflict, may hold a rejection, so it is never written over.
    pub fn open(
        plan: &'a Plan,
        reviewer: &'a Reviewer<'a>,
        job: &'a Job,
        review: &'a JobReview,
    ) -> Result<Self, Diagnostics> {
        if let Some(broken) = review.findings.iter().find(|finding| finding.check == BUILD_CHECK) {
            let error = Diagnostic::error(format!("{} does not build: {}", job.output, broken.message));
            return Err(error.at(broken.location.clone()).into());
        }
        let saved = Approval::load(plan, &approval_file(&job.output)).transpose()?;
        let document = saved.as_ref().map(|saved| saved.by_clip.clone()).unwrap_or_default();
        Ok(Self { plan, reviewer, job, review, saved, document, decided: Vec::new() })
    }

    /// Findings of the checks in `waive` are waived for `reason`. Any other that fails refuses it.
    /// This lifts any rejection. Accepting every clip also forgets those that the output no longer holds.
    pub fn accept(&mut self, clips: &[usize], waive: &[String], reason: Option<&str>) -> Result<(), Diagnostic> {
        for clip in clips.iter().map(|&index| &self.review.clips[index]) {
            let mut verdict = self.verdict_on(clip, Decision::Accepted);
            if let Some(finding) =
                self.findings(clip).find(|found| found.waived.is_none() && !waive.contains(&found.check))
            {
                let help = format!("fix it, or accept it all the same with `--waive {} --reason TEXT`", finding.check);
                let error = Diagnostic::error(format!("{} fails review: {}", self.label(clip), finding.message));
                return Err(error.with_help(help));
            }
            for finding in self.findings(clip).filter(|finding| waive.contains(&finding.check)) {
                let new = || Waiver { reason: String::new(), figures: BTreeMap::new() };
                let waiver = verdict.waived.entry(finding.check.clone()).or_insert_with(new);
                waiver.reason = reason.unwrap_or_default().to_owned();
                waiver.figures.extend(finding.worst.map(|worst| (finding.part.clone(), rounded(worst.into(), 100.0))));
            }
            verdict.reason = reason.filter(|_| waive.is_empty()).map(str::to_owned);
            self.decided.push((clip, record(clip, verdict)));
        }
        if self.review.clips.is_empty() {
            self.decide_on_whole(Verdict {
                reason: reason.map(str::to_owned),
                ..self.verdict(&self.job.keys, Decision::Accepted)
            });
        }
        if clips.len() == self.review.clips.len() {
            self.document.clips.retain(|_, record| record.verdict.is_rejection());
        }
        Ok(())
    }

    /// Accepts each of the clips that passes review, unless it is rejected or accepted already. A verdict that a
    /// renamed output left behind is brought here as it is. Returns whether anything was accepted.
    pub fn accept_passed(&mut self, clips: &[usize], reason: Option<&str>) -> Result<bool, Diagnostic> {
        if self.review.clips.is_empty() {
            let is_due = self.review.standing != ApprovalStatus::Accepted && !self.document.whole.is_rejection();
            return if is_due { self.accept(&[], &[], reason).map(|()| true) } else { Ok(false) };
        }
        let mut has_accepted = false;
        for (index, clip) in clips.iter().map(|&index| (index, &self.review.clips[index])) {
            let earlier = clip.stored.as_ref().map(StoredVerdict::record);
            let passes = self.findings(clip).all(|finding| finding.waived.is_some());
            let is_accepted = clip.standing == ApprovalStatus::Accepted;
            let is_outdated = earlier.is_some_and(|earlier| Fingerprint::is_summary(&earlier.fingerprint));
            if passes && !clip.is_rejected() && (!is_accepted || is_outdated) {
                let kept = earlier.filter(|_| is_accepted).and_then(|earlier| earlier.verdict.reason.as_deref());
                self.accept(&[index], &[], reason.or(kept))?;
                has_accepted = true;
            } else if let Some(stored) = clip.stored.as_ref().filter(|stored| !self.is_own(stored)) {
                self.decided.push((clip, stored.record().clone()));
            }
        }
        if clips.len() == self.review.clips.len() && self.review.passed {
            let held = self.held_names();
            self.document.clips.retain(|name, record| held.contains(&name.as_str()) || record.verdict.is_rejection());
        }
        Ok(has_accepted)
    }

    /// Adds a rejection to those that the clips have had since they were last accepted.
    pub fn reject(&mut self, clips: &[usize], frames: Option<[usize; 2]>, reason: &str) -> Result<(), Diagnostic> {
        let clips: Vec<&ClipReview> = clips.iter().map(|&index| &self.review.clips[index]).collect();
        let last = clips.iter().map(|clip| clip.measured.sampling.frames - 1).max().unwrap_or(0);
        if let Some([_, end]) = frames.filter(|[_, end]| *end > last) {
            return Err(Diagnostic::error(format!("{} has frames 0..{last}, and no frame {end}", self.job.output)));
        }
        let with_complaint = |verdict: Verdict, earlier: Option<&Verdict>| {
            let mut rejections = earlier.map(|earlier| earlier.rejections.clone()).unwrap_or_default();
            let new = Rejection { reason: reason.to_owned(), frames };
            rejections.extend((!rejections.contains(&new)).then_some(new));
            Verdict { rejections, ..verdict }
        };
        for clip in clips {
            let earlier = clip.stored.as_ref().map(|stored| &stored.record().verdict);
            self.decided.push((clip, record(clip, with_complaint(self.verdict_on(clip, Decision::Rejected), earlier))));
        }
        if self.review.clips.is_empty() {
            self.decide_on_whole(with_complaint(
                self.verdict(&self.job.keys, Decision::Rejected),
                Some(&self.document.whole),
            ));
        }
        Ok(())
    }

    /// Takes back the verdicts on some clips, with their waivers, so that they count as unreviewed.
    pub fn withdraw(&mut self, clips: &[usize]) {
        let stored = clips.iter().filter_map(|&index| self.review.clips[index].stored.as_ref());
        for stored in stored.filter(|stored| self.is_own(stored)).collect::<Vec<_>>() {
            self.document.clips.remove(&stored.name);
        }
        if self.review.clips.is_empty() {
            (self.document.whole, self.document.joints) = Default::default();
        }
    }

    /// Forgets the verdicts on clips that the output no longer holds, rejections too.
    pub fn forget_absent_clips(&mut self) {
        let held = self.held_names();
        self.document.clips.retain(|name, _| held.contains(&name.as_str()));
    }

    /// The verdicts that this draft takes over from the approvals of renamed outputs.
    pub fn inherited(&self) -> impl Iterator<Item = &'a StoredVerdict> {
        self.decided.iter().filter_map(|(clip, _)| clip.stored.as_ref()).filter(|stored| !self.is_own(stored))
    }

    /// Empty, if nothing has changed.
    pub fn edits(&self) -> Result<Edits, Diagnostic> {
        let mut document = self.document.clone();
        let replaced =
            self.decided.iter().filter_map(|(clip, _)| clip.stored.as_ref()).filter(|stored| self.is_own(stored));
        replaced.for_each(|stored| _ = document.clips.remove(&stored.name));
        for (clip, record) in &self.decided {
            // Another clip's verdict may be filed under the name that this one has now.
            if let Some(other) = document.clips.insert(clip.name.clone(), record.clone()) {
                let free = crate::assets::numbered(&clip.name).find(|name| !document.clips.contains_key(name));
                document.clips.insert(free.unwrap_or_default(), other);
            }
        }
        let mut edits = Edits::default();
        if document != self.saved.as_ref().map(|saved| saved.by_clip.clone()).unwrap_or_default() {
            (document.output, document.target) = (self.job.output.clone(), Some(self.job.target.clone()));
            let path = self.plan.workspace.path(&approval_file(&self.job.output));
            let change = match &self.saved {
                Some(saved) if document.clips.is_empty() && document.whole == Verdict::default() => {
                    Change::Remove { before: saved.text.clone() }
                }
                saved => rewritten(saved.as_deref(), &document)?,
            };
            edits.files.insert(path, change);
        }
        Ok(edits)
    }

    /// The output, and the clip too where it holds several.
    pub fn label(&self, clip: &ClipReview) -> String {
        if self.review.clips.len() > 1 {
            format!("\"{}\" in {}", clip.name, self.job.output)
        } else {
            self.job.output.clone()
        }
    }

    fn is_own(&self, stored: &StoredVerdict) -> bool {
        self.saved.as_ref().is_some_and(|saved| saved.file == stored.approval.file)
    }

    /// The names under which the clips that the output holds are filed here.
    fn held_names(&self) -> Vec<&'a str> {
        let stored = self.review.clips.iter().filter_map(|clip| clip.stored.as_ref());
        stored.filter(|stored| self.is_own(stored)).map(|stored| stored.name.as_str()).collect()
    }

    fn findings(&self, clip: &'a ClipReview) -> impl Iterator<Item = &'a Finding> + use<'a> {
        self.review.findings.iter().filter(|finding| finding.clip == clip.name)
    }

    fn decide_on_whole(&mut self, verdict: Verdict) {
        (self.document.whole, self.document.joints) = (verdict, self.reviewer.joint_names_hash(self.job));
    }

    fn verdict(&self, keys: &Keys, decision: Decision) -> Verdict {
        let rig = self.plan.workspace.rigs.get(&self.job.target).and_then(|rig| rig.value.as_ref());
        Verdict {
            decision: Some(decision),
            rigcast: Some(env!("CARGO_PKG_VERSION").into()),
            unit: rig.map(|rig| rounded(rig.spec.unit.into(), 1e6)),
            tolerance_mm: Some(rounded(self.reviewer.rules.tolerance_mm.into(), 100.0)),
            inputs: input_versions(keys),
            ..Verdict::default()
        }
    }

    /// Waivers on file are kept as long as their findings are there, at the figures that they were given for.
    fn verdict_on(&self, clip: &'a ClipReview, decision: Decision) -> Verdict {
        let mut waived = clip.stored.as_ref().map(|stored| stored.record().verdict.waived.clone()).unwrap_or_default();
        waived.retain(|check, _| self.findings(clip).any(|finding| finding.check == *check));
        Verdict { waived, ..self.verdict(&clip.keys_in(self.job), decision) }
    }
}

fn record(clip: &ClipReview, verdict: Verdict) -> ClipRecord {
    let sampling = clip.measured.sampling;
    ClipRecord {
        verdict,
        made_from: clip.solve().map(|solve| solve.made_from()),
        fps: rounded(sampling.fps, 1000.0),
        frames: sampling.frames,
        fingerprint: clip.measured.fingerprint.to_text(),
        measures: clip.figures().map(|(check, value)| (check.name().to_owned(), rounded(value.into(), 10.0))).collect(),
    }
}

/// Takes verdicts that have been moved out of the approvals that they came from, and removes any that is left empty.
pub fn remove_moved_verdicts(plan: &Plan, moved: &[&StoredVerdict]) -> Result<Edits, Diagnostic> {
    let mut remains: BTreeMap<&str, (&Approval, ApprovalDoc)> = BTreeMap::new();
    for StoredVerdict { approval, name } in moved {
        remains.entry(&approval.file).or_insert_with(|| (approval, approval.by_clip.clone())).1.clips.remove(name);
    }
    let mut edits = Edits::default();
    for (file, (saved, document)) in remains {
        let change = if document.clips.is_empty() {
            Change::Remove { before: saved.text.clone() }
        } else {
            rewritten(Some(saved), &document)?
        };
        edits.files.insert(plan.workspace.path(file), change);
    }
    Ok(edits)
}

fn rounded(value: f64, steps: f64) -> f64 {
    (value * steps).round() / steps
}

/// Comments and line endings that the saved file has gained are kept.
fn rewritten(saved: Option<&Approval>, document: &ApprovalDoc) -> Result<Change, Diagnostic> {
    let print = |approval: &ApprovalDoc| match toml::to_string(approval) {
        Ok(body) => Ok(format!("format = {FORMAT}\n{body}")),
        Err(error) => Err(Diagnostic::error(format!("cannot write the approval: {error}"))),
    };
    let printed = print(document)?;
    let Some(saved) = saved else { return Ok(Change::Write(printed.into_bytes())) };
    let says_the_same = |text: &String| toml::from_str::<ApprovalDoc>(text).is_ok_and(|read| read == *document);
    let after = replay_edit(&saved.text, &print(&saved.written)?, &printed).filter(says_the_same).unwrap_or(printed);
    Ok(Change::Edit { before: saved.text.clone(), after })
}
