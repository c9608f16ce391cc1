//! Finds the verdict on each clip: in its output's approval, or else in one that a renamed output has left behind.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rigcast_config::{APPROVALS_FOLDER, ApprovalDoc, ClipRecord, Diagnostic, Diagnostics, Document, approval_file};

use super::status::change;
use super::{ClipReview, JobReview, Reviewer};
use crate::{Job, Key, Matcher, Plan, Solve};

/// An approval that could be read.
pub struct Approval {
    pub file: String,
    pub text: String,
    /// What the text says, key for key.
    pub written: ApprovalDoc,
    /// The same, with a verdict on each clip.
    pub by_clip: ApprovalDoc,
}

/// The approval and the entry in it that hold a clip's verdict.
#[derive(Clone)]
pub struct StoredVerdict {
    pub approval: Arc<Approval>,
    /// The clip's name there.
    pub name: String,
}

/// The approvals whose outputs no job makes any more.
#[derive(Default)]
pub(super) struct OrphanedApprovals {
    files: Vec<(String, Result<Arc<Approval>, Diagnostics>)>,
    by_target_and_take: HashMap<(String, String), StoredVerdict>,
    rejections: Vec<StoredVerdict>,
}

impl Approval {
    /// `None` if there is no such file.
    pub fn load(plan: &Plan, file: &str) -> Option<Result<Arc<Self>, Diagnostics>> {
        let document: Document<ApprovalDoc> = plan.workspace.optional_document(file)?;
        let Some(written) = document.valid().cloned() else {
            let help = "fix it by hand; after a merge, keep the lines of any rejection";
            let advised =
                |error: &Diagnostic| Diagnostic { help: error.help.clone().or(Some(help.into())), ..error.clone() };
            return Some(Err(Diagnostics(document.errors().map(advised).collect())));
        };
        let by_clip = written.clone().by_clip();
        Some(Ok(Arc::new(Self { file: document.file, text: document.text, written, by_clip })))
    }

    fn stored(self: &Arc<Self>) -> impl Iterator<Item = StoredVerdict> {
        self.by_clip.clips.keys().map(|name| StoredVerdict { approval: self.clone(), name: name.clone() })
    }
}

impl StoredVerdict {
    pub fn record(&self) -> &ClipRecord {
        &self.approval.by_clip.clips[&self.name]
    }
}

impl Solve {
    /// Identifies the clip among those of its target, whatever its output and its name there.
    pub fn made_from(&self) -> String {
        let (asset_ref, takes) = (&self.file.asset_ref, &self.file.contents.takes);
        let character = asset_ref.character.iter().map(|character| format!(", character {character}"));
        let take = (takes.len() > 1).then(|| format!(", take {}", takes[self.take].name));
        let split = self.frames.filter(|_| self.resolved.settings.edits.frames.is_none());
        let range = split.map(|[first, last]| format!(", frames {first}..{last}"));
        [self.source.clone()].into_iter().chain(character).chain(take).chain(range).collect()
    }
}

impl OrphanedApprovals {
    pub fn find(plan: &Plan) -> Self {
        let wanted: HashSet<String> = plan.jobs.iter().map(|job| approval_file(&job.output)).collect();
        // Where letter case does not count, a file under another spelling is its output's own.
        let folded: HashMap<String, &String> = wanted.iter().map(|file| (file.to_lowercase(), file)).collect();
        let is_wanted = |file: &String| {
            let is_same = |own: &&String| same_file::is_same_file(plan.workspace.path(own), plan.workspace.path(file));
            wanted.contains(file) || folded.get(&file.to_lowercase()).is_some_and(|own| is_same(own).unwrap_or(false))
        };
        let folder = plan.workspace.confine(APPROVALS_FOLDER).map(|_| plan.workspace.path(APPROVALS_FOLDER));
        let entries = folder.into_iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name());
        let files = entries.flatten().filter_map(|entry| plan.workspace.file_name(entry.path()));
        let mut orphaned = Self::default();
        for file in files.filter(|file| file.ends_with(".toml") && !file.contains("/.") && !is_wanted(file)) {
            let Some(approval) = Approval::load(plan, &file) else { continue };
            for stored in approval.iter().flat_map(Approval::stored) {
                let is_rejection = stored.record().verdict.is_rejection();
                let key = stored.approval.by_clip.target.clone().zip(stored.record().made_from.clone());
                if let Some(key) = key.filter(|key| is_rejection || !orphaned.by_target_and_take.contains_key(key)) {
                    orphaned.by_target_and_take.insert(key, stored.clone());
                }
                orphaned.rejections.extend(is_rejection.then_some(stored));
            }
            orphaned.files.push((file, approval));
        }
        orphaned
    }

    /// A rejection is also known by its motion, so that it outlasts a renamed source file or rig too.
    fn verdict_on(&self, target: &str, clip: &ClipReview) -> Option<&StoredVerdict> {
        let same_take =
            clip.solve().and_then(|solve| self.by_target_and_take.get(&(target.to_owned(), solve.made_from())));
        same_take.or_else(|| self.rejections.iter().find(|stored| change(stored.record(), clip).is_none()))
    }
}

impl Reviewer<'_> {
    fn orphaned(&self) -> &OrphanedApprovals {
        self.orphaned.get_or_init(|| OrphanedApprovals::find(self.plan))
    }

    /// Finds each clip's stored verdict. No record of the output's `own` approval serves two clips.
    pub(super) fn find_verdicts(&self, job: &Job, own: Option<&Arc<Approval>>, clips: &mut [ClipReview]) {
        let mut free: Vec<StoredVerdict> = own.into_iter().flat_map(Approval::stored).collect();
        let is_lone = free.len() == 1 && clips.len() == 1;
        // The surest match comes first: by take and name, by take, and then by name.
        for (by_take, by_name) in [(true, true), (true, false), (false, !is_lone)] {
            for clip in clips.iter_mut().filter(|clip| clip.stored.is_none()) {
                let made_from = clip.solve().map(|solve| solve.made_from());
                let matches = |stored: &StoredVerdict| {
                    (!by_name || stored.name == clip.name) && (!by_take || stored.record().made_from == made_from)
                };
                clip.stored = free.iter().position(matches).map(|index| free.swap_remove(index));
            }
        }
        for clip in clips.iter_mut().filter(|clip| clip.stored.is_none()) {
            clip.stored = self.orphaned().verdict_on(&job.target, clip).cloned();
        }
    }

    /// A failed review for each approval whose output no job makes any more, as far as `matcher` chooses it.
    pub fn unmade(&self, matcher: &Matcher, reviews: &[JobReview]) -> Vec<JobReview> {
        let clips = reviews.iter().flat_map(|review| review.clips.iter().map(move |clip| (clip, &review.output)));
        let moved_to: HashMap<&str, &String> =
            clips.filter_map(|(clip, output)| Some((clip.stored.as_ref()?.approval.file.as_str(), output))).collect();
        let unmade = |(file, approval): &(String, Result<Arc<Approval>, Diagnostics>)| {
            let written = approval.as_ref().map(|approval| &approval.by_clip).ok();
            let (output, target) = (
                written.map_or(file, |written| &written.output),
                written.and_then(|written| written.target.as_deref()),
            );
            let clips = written.into_iter().flat_map(|written| &written.clips);
            let names = clips.clone().map(|(name, record)| (name.as_str(), record.made_from.as_deref().unwrap_or("")));
            let mut verdicts = clips.map(|(_, record)| &record.verdict).chain(written.map(|written| &written.whole));
            let complaint = verdicts.find(|verdict| verdict.is_rejection()).map(|verdict| verdict.complaints());
            let remark = complaint.map(|complaint| format!(", which was rejected ({complaint})")).unwrap_or_default();
            let error = Diagnostic::error(format!("no job makes the output that this approval is for{remark}"));
            let error = error.in_file(file).with_help(match moved_to.get(file.as_str()) {
                Some(new_output) => {
                    format!("its clip is now in {new_output}; `rigcast accept --passed` moves the verdict there")
                }
                None => "bring the clip or its rule back; if it is gone for good, delete this file".to_owned(),
            });
            matcher
                .matches_parts(output, "", target.unwrap_or(""), names)
                .then(|| JobReview::unmade(output.clone(), error))
        };
        self.orphaned().files.iter().filter_map(unmade).collect()
    }

    /// Identifies an output that has no clips, for its verdict.
    pub fn joint_names_hash(&self, job: &Job) -> Option<String> {
        let rig =
            job.export.rig.as_ref()?.bound(&self.plan.workspace, &self.engine.assets, job.export.add_root).ok()?;
        let bones =
            rig.character.skeleton().joints().iter().filter(|joint| joint.kind == rigcast_anim::JointKind::Bone);
        Some(Key::of(&bones.map(|joint| &joint.name).collect::<Vec<_>>()).to_string())
    }
}
