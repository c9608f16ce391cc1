//! `rigcast accept` and `rigcast reject`: record what was decided about outputs, for git to keep.

use std::path::Path;

use rigcast_build::review::{Reviewer, Standing};
use rigcast_build::{Changes, Engine};
use rigcast_config::{Diagnostic, approval_file};
use rigcast_workspace::{Reviewed, waivable_checks};
use serde_json::json;

use super::review;
use crate::context::{Context, Outcome, Usage, write};
use crate::render::{self, count, plain};
use crate::select::SelectArgs;

#[derive(clap::Args)]
pub struct Which {
    /// Outputs, or globs as --clip takes them
    #[arg(value_name = "OUTPUT")]
    outputs: Vec<String>,
    #[command(flatten)]
    select: SelectArgs,
}

#[derive(clap::Args)]
pub struct AcceptArgs {
    /// All that pass review, less those that are accepted or rejected as they stand
    #[arg(long, conflicts_with = "waive")]
    passed: bool,
    /// Let a check's findings pass until they worsen; may be repeated
    #[arg(long, value_name = "CHECK", requires = "reason", value_parser = waivable_checks().collect::<Vec<_>>())]
    waive: Vec<String>,
    /// Why
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    #[command(flatten)]
    which: Which,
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
    which: Which,
}

fn frame_range(text: &str) -> Result<[usize; 2], String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok([first, last]),
        _ => Err("write the first and last frame, as in 12..20".into()),
    }
}

pub fn accept(args: AcceptArgs, context: &Context) -> anyhow::Result<Outcome> {
    if !args.passed && args.which.is_empty() {
        return Err(Usage("name an output, or give --passed to accept all that pass".into()).into());
    }
    record(&args.which, "accepted", context, |one| {
        let is_settled = matches!(one.review.standing, Standing::Accepted | Standing::Rejected(_));
        (!args.passed || (one.review.passed && !is_settled)).then(|| one.accept(&args.waive, args.reason.as_deref()))
    })
}

pub fn reject(args: RejectArgs, context: &Context) -> anyhow::Result<Outcome> {
    if args.which.is_empty() {
        return Err(Usage("name the output to reject".into()).into());
    }
    record(&args.which, "rejected", context, |one| Some(one.reject(args.frames, &args.reason)))
}

impl Which {
    fn is_empty(&self) -> bool {
        self.outputs.is_empty() && self.select.selection().is_everything()
    }
}

/// `decide` gives an output's new approval, or nothing to leave it as it is.
fn record(
    which: &Which,
    verb: &str,
    context: &Context,
    decide: impl Fn(&Reviewed) -> Option<Result<String, Diagnostic>>,
) -> anyhow::Result<Outcome> {
    let engine = Engine::open(&context.root()?);
    let plan = engine.plan(Changes::Scan);
    review::rules(&plan)?;
    let mut selection = which.select.selection();
    selection.clips.extend(which.outputs.iter().map(|output| output_named(&plan, output)));
    let jobs = engine.select(&plan, &selection)?;
    review::build(&engine, &jobs);
    let reviewer = Reviewer::new(&engine, &plan);
    let (mut done, mut refusals) = (Vec::new(), Vec::new());
    for (job, review) in jobs.iter().zip(&reviewer.all(&jobs)) {
        match decide(&Reviewed { plan: &plan, reviewer: &reviewer, job, review }) {
            Some(Ok(text)) => {
                write(&plan.workspace.path(&approval_file(&job.output)), text.as_bytes())?;
                done.push(&job.output);
            }
            Some(Err(refusal)) => refusals.push(refusal),
            None => {}
        }
    }
    context.report(&refusals);
    context.say(plain(&match done[..] {
        [one] if jobs.len() == 1 => format!("{verb} {one}; commit {}", approval_file(one)),
        [] => format!("{verb} none of {}", count(jobs.len(), "output")),
        _ => format!(
            "{verb} {} of {}; commit {}",
            done.len(),
            count(jobs.len(), "output"),
            rigcast_config::APPROVALS_FOLDER
        ),
    }));
    context.emit(&json!({ verb: done, "diagnostics": render::json(&refusals) }));
    Ok(Outcome::failed_if(!refusals.is_empty()))
}

/// An output as the workspace names it, given a path from the current folder; anything else as it is.
pub fn output_named(plan: &rigcast_build::Plan, given: &str) -> String {
    let named = std::path::absolute(Path::new(given)).ok().and_then(|path| plan.workspace.file_name(&path));
    named.filter(|name| plan.job(name).is_some()).unwrap_or_else(|| given.to_owned())
}
