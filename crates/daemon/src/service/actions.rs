//! A client's actions, as the new texts of documents. The actions themselves are the command line's.

use std::collections::BTreeMap;

use rigcast_build::review::Reviewer;
use rigcast_config::{Diagnostic, Kind, Overlay, REMOVED};
use rigcast_proto::v1::action::Action as Requested;
use rigcast_proto::v1::patch::Change as Patched;
use rigcast_proto::v1::{Accept, Action, Draft, DraftEditsResponse, Patch, Reject, Withdraw};
use rigcast_workspace::{self as actions, AddRequest, ApprovalDraft, Change, Edits, waivable_checks};
use tonic::{Code, Status};

use super::editing::{Editing, refused};
use super::{directing, documents, non_empty, outputs, poses};
use crate::wire::{many_diagnostics, truncated};

const MAX_ACTIONS: usize = 100;
const MAX_SUMMARY_LINES: usize = 200;
/// A file that is being written to without a pause is left to `EditDocument` to refuse.
const MAX_TRIES: usize = 3;

pub fn draft(mut editing: Editing, actions: &[Action]) -> Result<DraftEditsResponse, Status> {
    if actions.len() > MAX_ACTIONS {
        return Err(Status::invalid_argument(format!("a call takes at most {MAX_ACTIONS} actions")));
    }
    // A draft must be made from the very text whose version it carries, and the plan may lag the disk.
    for _ in 0..MAX_TRIES {
        let (texts, reported) = run(editing.clone(), actions)?;
        let (mut versions, mut is_current) = (BTreeMap::new(), true);
        for file in texts.keys().filter(|file| !editing.unsaved.contains_key(*file)) {
            let (text, version) = match documents::get(&editing.workspace, file) {
                Ok(saved) => (Some(saved.text), saved.version),
                Err(status) if status.code() == Code::NotFound => (None, String::new()),
                Err(status) => return Err(status),
            };
            if Kind::of(file).is_some() && actions::text_of(&editing.workspace, file) != text.as_deref() {
                editing.workspace.reread(file);
                is_current = false;
            }
            versions.insert(file.clone(), version);
        }
        if is_current {
            let draft = |(path, text): (String, String)| Draft { version: versions.remove(&path), path, text };
            return Ok(DraftEditsResponse {
                drafts: texts.into_iter().map(draft).collect(),
                summary: reported.summary.iter().take(MAX_SUMMARY_LINES).map(|line| truncated(line)).collect(),
                diagnostics: many_diagnostics(&reported.diagnostics),
            });
        }
    }
    Err(Status::aborted("the document keeps changing; try again"))
}

/// Returns the changed texts, and the actions' summaries and diagnostics.
fn run(mut editing: Editing, actions: &[Action]) -> Result<(Overlay, Edits), Status> {
    let (mut texts, mut reported) = (Overlay::new(), Edits::default());
    for Action { action } in actions {
        let edits = one(&editing, action.as_ref().ok_or_else(|| Status::invalid_argument("an action is empty"))?)?;
        let mut changed = Overlay::new();
        for (path, change) in edits.files {
            let outside = || Status::invalid_argument("that name leads out of the workspace");
            let text = match change {
                Change::Write(bytes) => String::from_utf8(bytes).map_err(refused)?,
                Change::Edit { after, .. } => after,
                Change::Remove { .. } => REMOVED.to_owned(),
                Change::CopyFrom(_) | Change::Export(_) => return Err(outside()),
            };
            changed.insert(editing.workspace.file_name(&path).ok_or_else(outside)?, text);
        }
        documents::check_unsaved(&editing.workspace, &changed)?;
        editing.workspace = editing.workspace.overlaid(&changed);
        texts.extend(changed);
        reported.summary.extend(edits.summary);
        reported.diagnostics.extend(edits.diagnostics);
    }
    Diagnostic::tidy(&mut reported.diagnostics);
    Ok((texts, reported))
}

fn one(editing: &Editing, action: &Requested) -> Result<Edits, Status> {
    let project = &editing.project();
    let edits = match action {
        Requested::Patch(asked) => {
            documents::check_name(&asked.path)?;
            actions::patch(project, &asked.path, &asked.keys, &patch(asked)?).map_err(Into::into)
        }
        Requested::Pose(asked) => {
            let (rig, asset) = (editing.rig(&asked.rig)?, editing.asset(&asked.asset)?);
            actions::edit_pose(project, rig, &asked.pose, &poses::action(editing, asked)?, asset.as_deref())
        }
        Requested::FixRig(asked) => {
            actions::fix_rig(project, editing.rig(&asked.rig)?, editing.asset(&asked.asset)?.as_deref())
        }
        Requested::AddChain(asked) => {
            let (rig, asset) = (editing.rig(&asked.rig)?, editing.asset(&asked.asset)?);
            actions::add_chain(
                project,
                rig,
                asset.as_deref(),
                poses::within_joint_limit(&asked.joints)?,
                non_empty(&asked.name),
            )
        }
        Requested::AssignRole(asked) => {
            let (rig, asset) = (editing.rig(&asked.rig)?, editing.asset(&asked.asset)?);
            actions::assign_role(project, rig, asset.as_deref(), &asked.role, non_empty(&asked.joint))
        }
        Requested::AutoMap(asked) => actions::write_auto_map(
            project,
            editing.rig(&asked.source)?,
            editing.rig(&asked.target)?,
            non_empty(&asked.map),
        ),
        Requested::CopyStack(asked) => {
            documents::check_name(&Kind::Stack.file(&asked.to))?;
            actions::copy_stack(project, &asked.from, &asked.to).map_err(Into::into)
        }
        Requested::RenameChain(asked) => {
            actions::rename_chain(project, editing.rig(&asked.owner)?, &asked.name, non_empty(&asked.to))
        }
        Requested::RenameProfile(asked) => {
            actions::rename_profile(project, &asked.owner, &asked.name, non_empty(&asked.to))
        }
        Requested::RenameRule(asked) => {
            non_empty(&asked.to).map(|to| documents::check_name(&Kind::Export.file(to))).transpose()?;
            actions::rename_rule(project, &asked.name, non_empty(&asked.to)).map_err(Into::into)
        }
        Requested::CopyRule(asked) => {
            documents::check_name(&Kind::Export.file(&asked.to))?;
            let jobs = asked.outputs.iter().filter_map(|output| editing.plan.job(output));
            let solves: Vec<_> = jobs.flat_map(|job| &job.solves).map(AsRef::as_ref).collect();
            actions::copy_rule(project, &asked.from, &asked.to, &solves).map_err(Into::into)
        }
        Requested::AddTarget(asked) => {
            let (targets, rule) = (editing.asset(&asked.file)?.into_iter().collect(), Some(asked.rule.clone()));
            actions::add(project, &AddRequest { targets, rule, ..AddRequest::default() })
        }
        Requested::Direct(asked) => return directing::direct(editing, asked),
        Requested::Withdraw(Withdraw { output, clip }) => {
            return decide(editing, output, non_empty(clip), "withdrew the verdict on", |draft, clips| {
                draft.withdraw(clips);
                Ok(())
            });
        }
        Requested::Accept(asked) => return accept(editing, asked),
        Requested::Reject(asked) => return reject(editing, asked),
    };
    edits.map_err(refused)
}

fn patch(asked: &Patch) -> Result<actions::Patch, Status> {
    let json = |text: &str| {
        serde_json::from_str(text).map_err(|error| Status::invalid_argument(format!("the value is not JSON: {error}")))
    };
    Ok(match &asked.change {
        Some(Patched::Set(text)) => actions::Patch::Set(json(text)?),
        Some(Patched::Insert(text)) => actions::Patch::Insert(json(text)?),
        Some(Patched::Remove(true)) => actions::Patch::Remove,
        Some(Patched::Move(to)) => actions::Patch::Move(to.keys.clone()),
        Some(Patched::Rename(name)) => actions::Patch::Rename(name.clone()),
        Some(Patched::Remove(false)) | None => return Err(Status::invalid_argument("a patch has no change")),
    })
}

fn accept(editing: &Editing, Accept { output, waive, reason, clip }: &Accept) -> Result<Edits, Status> {
    if let Some(check) = waive.iter().find(|check| waivable_checks().all(|known| known != *check)) {
        return Err(refused(Diagnostic::unknown("check", check, waivable_checks())));
    }
    let reason = non_empty(reason.trim());
    if !waive.is_empty() && reason.is_none() {
        return Err(refused("give a reason for letting findings pass"));
    }
    decide(editing, output, non_empty(clip), "accepted", |draft, clips| {
        if clip.is_empty() {
            draft.forget_absent_clips();
        }
        draft.accept(clips, waive, reason)
    })
}

fn reject(editing: &Editing, Reject { output, frames, reason, clip }: &Reject) -> Result<Edits, Status> {
    let reason = non_empty(reason.trim()).ok_or_else(|| refused("give a reason for the rejection"))?;
    let frames = frames.map(|range| [range.first as usize, range.last as usize]);
    if frames.is_some_and(|[first, last]| first > last) {
        return Err(refused("the first frame comes after the last"));
    }
    decide(editing, output, non_empty(clip), "rejected", |draft, clips| draft.reject(clips, frames, reason))
}

fn decide(
    Editing { engine, plan, .. }: &Editing,
    output: &str,
    clip: Option<&str>,
    verb: &str,
    decision: impl FnOnce(&mut ApprovalDraft, &[usize]) -> Result<(), Diagnostic>,
) -> Result<Edits, Status> {
    let (job, reviewer) = (outputs::job(plan, output)?, Reviewer::new(engine, plan));
    let review = reviewer.job(job);
    let mut draft = ApprovalDraft::open(plan, &reviewer, job, &review).map_err(refused)?;
    let names = || review.clips.iter().map(|clip| clip.name.as_str());
    let clips = match clip {
        Some(clip) => vec![
            names().position(|name| name == clip).ok_or_else(|| refused(Diagnostic::unknown("clip", clip, names())))?,
        ],
        None => (0..review.clips.len()).collect(),
    };
    decision(&mut draft, &clips).map_err(refused)?;
    Ok(Edits { summary: vec![format!("{verb} {output}")], ..draft.edits().map_err(refused)? })
}
