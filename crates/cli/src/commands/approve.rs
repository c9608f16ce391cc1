//! `rigcast accept` and `rigcast reject`: record what was decided about clips, for git to keep.

use std::path::Path;

use rigcast_build::review::{ApprovalStatus, ClipReview, JobReview, Reviewer, StoredVerdict};
use rigcast_build::{Changes, Engine, Job, Plan, Selection};
use rigcast_config::{APPROVALS_FOLDER, Diagnostic, Diagnostics, NameFilter, approval_file};
use rigcast_workspace::{ApprovalDraft, remove_moved_verdicts, waivable_checks};
use serde_json::json;

use super::review;
use crate::context::{Context, Outcome, Usage};
use crate::render::{self, count, plain};
use crate::select::SelectArgs;

#[derive(clap::Args)]
pub struct ClipChoice {
    /// Outputs, or globs as --clip takes them. Add --clip to choose among the clips of an output that holds several
    #[arg(value_name = "OUTPUT")]
    outputs: Vec<String>,
    #[command(flatten)]
    select: SelectArgs,
}

#[derive(clap::Args)]
pub struct AcceptArgs {
    /// All clips that pass review, less any that has been rejected
    #[arg(long, conflicts_with = "waive")]
    passed: bool,
    /// Let a check's findings pass until they worsen; may be repeated
    #[arg(long, value_name = "CHECK", requires = "reason", value_parser = waivable_checks().collect::<Vec<_>>())]
    waive: Vec<String>,
    /// Why
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    #[command(flatten)]
    choice: ClipChoice,
}

#[derive(clap::Args)]
pub struct RejectArgs {
    /// The first and last frame at fault, counted from zero in the output
    #[arg(long, value_name = "A..B", value_parser = frame_range)]
    frames: Option<[usize; 2]>,
    /// What is wrong
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: String,
    #[command(flatten)]
    choice: ClipChoice,
}

fn frame_range(text: &str) -> Result<[usize; 2], String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok([first, last]),
        _ => Err("write the first and last frame, as in 12..20".into()),
    }
}

pub fn accept(args: AcceptArgs, context: &Context) -> anyhow::Result<Outcome> {
    if !args.passed && args.choice.is_empty() {
        return Err(Usage("name an output, or give --passed to accept all that pass".into()).into());
    }
    let reason = args.reason.as_deref();
    record(&args.choice, "accepted", args.passed, context, |draft, chosen| {
        if args.passed {
            return draft.accept_passed(&chosen.clips, reason);
        }
        let rejected = chosen.clips.iter().map(|&index| &chosen.review.clips[index]).filter(|clip| clip.is_rejected());
        let mut complaints: Vec<(String, &ApprovalStatus, bool)> =
            rejected.map(|clip| (draft.label(clip), &clip.standing, chosen.is_named(Some(clip)))).collect();
        if let (ApprovalStatus::Rejected(_), []) = (&chosen.review.standing, &chosen.review.clips[..]) {
            complaints.push((chosen.job.output.clone(), &chosen.review.standing, chosen.is_named(None)));
        }
        // A glob or a whole target is no decision on a rejection that the user may never have seen.
        if let Some((label, standing, _)) = complaints.iter().find(|(.., is_named)| !is_named) {
            let help = format!("to overrule that, name it: `rigcast accept \"{}\"`", chosen.job.output);
            return Err(Diagnostic::error(format!("{label} is {standing}")).with_help(help));
        }
        draft.accept(&chosen.clips, &args.waive, reason)?;
        if chosen.is_named(None) && chosen.clips.len() == chosen.review.clips.len() {
            draft.forget_absent_clips();
        }
        complaints.iter().for_each(|(label, standing, _)| context.say(plain(&format!("{label} was {standing}"))));
        Ok(true)
    })
}

pub fn reject(args: RejectArgs, context: &Context) -> anyhow::Result<Outcome> {
    if args.choice.is_empty() {
        return Err(Usage("name the output to reject".into()).into());
    }
    record(&args.choice, "rejected", false, context, |draft, chosen| {
        draft.reject(&chosen.clips, args.frames, &args.reason).map(|()| true)
    })
}

impl ClipChoice {
    fn is_empty(&self) -> bool {
        self.outputs.is_empty() && self.select.selection().is_everything()
    }

    /// The jobs to review, and the globs that choose among the clips of each.
    fn resolve(&self, plan: &Plan) -> (Selection, Vec<String>) {
        let mut selection = self.select.selection();
        let outputs: Vec<String> = self.outputs.iter().map(|output| output_named(plan, output)).collect();
        let is_gathered = |output: &String| plan.job(output).is_some_and(|job| job.clips().count() > 1);
        if !outputs.is_empty() && outputs.iter().all(is_gathered) {
            let within = std::mem::replace(&mut selection.clips, outputs);
            return (selection, within);
        }
        selection.clips.extend(outputs);
        (selection.clone(), selection.clips)
    }
}

/// The clips of one output that a command is about.
struct Chosen<'a> {
    job: &'a Job,
    review: &'a JobReview,
    /// Indices into the review's clips.
    clips: Vec<usize>,
    /// All that the user typed to choose.
    words: &'a [String],
}

fn names_of(clip: &ClipReview) -> Vec<&str> {
    let paths = clip.solve().into_iter().flat_map(|solve| [solve.clip.as_str(), solve.source.as_str()]);
    paths.flat_map(|path| [path, path.rsplit('/').next().unwrap_or(path)]).chain([clip.name.as_str()]).collect()
}

impl Chosen<'_> {
    /// Whether the user typed the output's path, or a name of this clip, with no wildcard.
    fn is_named(&self, clip: Option<&ClipReview>) -> bool {
        let mut names = clip.into_iter().flat_map(names_of).chain([self.job.output.as_str()]);
        names.any(|name| self.words.iter().any(|word| word.replace('\\', "/").to_lowercase() == name.to_lowercase()))
    }
}

/// `decide` edits an output's approval, and tells whether it gave a verdict. With `is_sweep`, outputs that do not
/// build are passed over.
fn record(
    choice: &ClipChoice,
    verb: &str,
    is_sweep: bool,
    context: &Context,
    decide: impl Fn(&mut ApprovalDraft, &Chosen) -> Result<bool, Diagnostic>,
) -> anyhow::Result<Outcome> {
    let engine = Engine::open(&context.root()?);
    let plan = engine.plan(Changes::Scan);
    review::rules(&plan)?;
    let (selection, within) = choice.resolve(&plan);
    let (jobs, words) = (engine.select(&plan, &selection)?, [&selection.clips[..], &within].concat());
    let filter = NameFilter::new(&within).map_err(|(_, why)| Diagnostic::error(why))?;
    review::build(&engine, &jobs);
    let reviewer = Reviewer::new(&engine, &plan);
    let reviews = reviewer.all(&jobs);
    let (mut done, mut refusals) = (Vec::new(), Vec::new());
    let (mut moved, mut is_all_moved): (Vec<&StoredVerdict>, bool) = (Vec::new(), true);
    for (job, review) in
        jobs.iter().zip(&reviews).filter(|(_, review)| !is_sweep || review.passed || !review.clips.is_empty())
    {
        let is_chosen =
            |&index: &usize| filter.matches(&[&names_of(&review.clips[index])[..], &[&job.output]].concat());
        let chosen = Chosen { job, review, clips: (0..review.clips.len()).filter(is_chosen).collect(), words: &words };
        let mut save = || -> Result<bool, Diagnostics> {
            let mut draft = ApprovalDraft::open(&plan, &reviewer, job, review)?;
            if chosen.clips.is_empty() && !review.clips.is_empty() {
                let names = review.clips.iter().map(|clip| clip.name.as_str());
                return Err(Diagnostic::unknown("clip", &within.join(", "), names).in_file(&job.output).into());
            }
            let has_decided = decide(&mut draft, &chosen)?;
            draft.edits()?.apply(Some(&plan.workspace))?;
            moved.extend(draft.inherited());
            Ok(has_decided)
        };
        match save() {
            Ok(has_decided) => done.extend(has_decided.then_some(&job.output)),
            Err(errors) => {
                is_all_moved &= review.clips.iter().all(|clip| clip.stored.is_none());
                refusals.extend(errors.0);
            }
        }
    }
    // One verdict may move to several outputs, so its old entry is removed only after every output has been handled.
    if choice.is_empty() && is_all_moved && !moved.is_empty() {
        remove_moved_verdicts(&plan, &moved)?.apply(Some(&plan.workspace))?;
        context.say(format!("moved {} from outputs that were renamed", count(moved.len(), "verdict")));
    }
    context.report(&refusals);
    context.say(plain(&match done[..] {
        [one] if jobs.len() == 1 => format!("{verb} {one}; commit {}", approval_file(one)),
        [] => format!("{verb} none of {}", count(jobs.len(), "output")),
        _ => format!("{verb} {} of {}; commit {APPROVALS_FOLDER}", done.len(), count(jobs.len(), "output")),
    }));
    context.emit(&json!({ verb: done, "diagnostics": render::json(&refusals) }));
    Ok(Outcome::failed_if(!refusals.is_empty()))
}

/// An output as the workspace names it, given a path from the current folder; anything else as it is.
pub fn output_named(plan: &Plan, given: &str) -> String {
    let named = std::path::absolute(Path::new(given)).ok().and_then(|path| plan.workspace.file_name(&path));
    named.filter(|name| plan.job(name).is_some()).unwrap_or_else(|| given.to_owned())
}
