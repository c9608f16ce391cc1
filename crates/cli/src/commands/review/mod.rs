//! `rigcast review`: builds, measures every output, and says what to edit.

mod fix;
mod html;
mod junit;
mod markdown;
mod plot;
mod probe;
mod terminal;
pub mod text;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rigcast_build::review::{ApprovalStatus, JobReview, Reviewer, Rules};
use rigcast_build::{Changes, Engine, Job, Plan, RunOptions, Selection, inputs_around};
use rigcast_config::{Diagnostic, Diagnostics, REVIEW_FILE, safe_name};
use rigcast_files::Writer;
use rigcast_review::draw::{Shot, View};

use crate::context::{Context, Outcome, write};
use crate::digest::brief;
use crate::select::SelectArgs;
use crate::traffic::TrafficReport;
pub use terminal::rounded;

#[derive(clap::Args)]
pub struct Args {
    /// Only the pilot clips that configs/review.toml names
    #[arg(long, conflicts_with = "built_in")]
    pilots: bool,
    /// Play a walk, a long stride, a deep crouch and a wide reach on each target, in place of the workspace's clips
    #[arg(long, conflicts_with_all = ["fix", "locked", "strict", "clips", "rules", "failed"])]
    built_in: bool,
    /// The stack for --built-in; otherwise the one that the target's clips use
    #[arg(long, value_name = "NAME", requires = "built_in")]
    stack: Option<String>,
    /// Fail on stale and rejected outputs too, and on approved ones that are no longer built, as CI should
    #[arg(long)]
    locked: bool,
    /// As --locked, and fail on outputs that nobody has reviewed too
    #[arg(long)]
    strict: bool,
    /// Apply the fixes that are certain, and show the figures before and after
    #[arg(long, conflicts_with_all = ["by_op", "runtime"])]
    fix: bool,
    /// Show the figures after each op of the stack
    #[arg(long, conflicts_with = "runtime")]
    by_op: bool,
    /// Show how far the game's live result is from the baked one
    #[arg(long)]
    runtime: bool,
    /// The level of detail for --runtime; otherwise the export rule's
    #[arg(long, value_name = "N", requires = "runtime")]
    lod: Option<u32>,
    /// A profile for --runtime, in place of the export rule's; may be repeated
    #[arg(long = "profile", value_name = "NAME", requires = "runtime")]
    profiles: Vec<String>,
    /// Write one self-contained HTML report, with plots and pictures
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write Markdown for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write a contact sheet (PNG) and a short film (GIF) of each clip, source beside target
    #[arg(long, value_name = "DIR")]
    pictures: Option<PathBuf>,
    /// Where the camera stands: front, side, back or three-quarter
    #[arg(long, default_value = "three-quarter")]
    view: View,
    #[command(flatten)]
    select: SelectArgs,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let engine = context.engine_with_shared_cache()?;
    let mut plan = engine.plan(Changes::Scan);
    let (rules, selection) = (rules(&plan)?, args.select.selection());
    let chosen = |plan: &Plan| -> Result<Vec<Arc<Job>>, Diagnostic> {
        let mut jobs = engine.select(plan, &selection)?;
        if args.pilots {
            let pilots = pilots(plan, &rules)?;
            jobs.retain(|job| pilots.iter().any(|pilot| pilot.output == job.output));
        }
        Ok(jobs)
    };
    let mut extra = serde_json::Map::new();
    if args.fix {
        extra.insert("fix".into(), fix::run(&engine, &plan, &chosen(&plan)?, context)?);
        plan = engine.plan(Changes::Scan);
    }
    let reviewer = Reviewer::new(&engine, &plan);
    let mut reviews = if args.built_in {
        reviewer.built_in(&selection.targets, args.stack.as_deref())?
    } else {
        let jobs = chosen(&plan)?;
        build(&engine, &jobs);
        reviewer.all(&jobs)
    };
    if args.by_op {
        extra.insert("by_op".into(), probe::by_op(&reviewer, &reviews, context)?);
    }
    if args.runtime {
        extra.insert("runtime".into(), probe::runtime(&reviewer, &reviews, args.lod, &args.profiles, context)?);
    }
    // A mistake that leaves no job behind, such as a rule that cannot be read, must not pass for a clean review.
    let errors: Vec<&Diagnostic> = plan.diagnostics.iter().filter(|found| found.is_error() && !args.built_in).collect();
    let is_whole = selection.is_everything() && !args.pilots;
    // While a document is broken, its jobs may be missing and their approvals still wanted.
    let is_complete = errors.is_empty() && !args.built_in && !args.pilots && !selection.failed;
    let unmade = if is_complete { reviewer.unmade(&selection.matcher()?, &reviews) } else { Vec::new() };
    let gate = if args.strict {
        Gate::Strict
    } else if args.locked {
        Gate::Locked
    } else {
        Gate::Checks
    };
    let mut orphaned = Vec::new();
    if gate == Gate::Checks {
        let findings = unmade.iter().flat_map(|review| &review.findings);
        orphaned.extend(
            findings
                .map(|found| Diagnostic::warning(&found.message).at(found.location.clone()).with_help(&found.advice)),
        );
    } else {
        reviews.extend(unmade);
    }
    let traffic = TrafficReport::finish(&engine);
    let mistake = plan.workspace.shared_cache().err();
    let warnings = traffic.warnings().iter().chain(&mistake).chain(&orphaned);
    let diagnostics: Vec<&Diagnostic> = errors.iter().copied().chain(warnings).collect();
    traffic.show(context, &mut extra);
    context.report(&brief(diagnostics.iter().copied()));
    context.say(terminal::text(&reviews, gate));
    extra.insert("diagnostics".into(), crate::render::json(diagnostics));
    context.emit(&terminal::json(&reviews, gate).into_iter().chain(extra).collect::<serde_json::Map<_, _>>());
    write_reports(&args, gate, &reviewer, &reviews, context)?;
    Ok(Outcome::failed_if(reviews.iter().any(|review| gate.fails(review)) || (is_whole && !errors.is_empty())))
}

/// The limits, which must be free of errors for a review to mean anything.
pub fn rules(plan: &Plan) -> Result<Rules, Diagnostics> {
    let rules = Rules::load(&plan.workspace);
    if rules.diagnostics.iter().any(Diagnostic::is_error) { Err(Diagnostics(rules.diagnostics)) } else { Ok(rules) }
}

/// Brings outputs up to date. A job that fails says why in its review.
pub fn build(engine: &Engine, jobs: &[Arc<Job>]) {
    engine.run(jobs, &RunOptions::default(), &|_| {});
    engine.save();
}

fn pilots(plan: &Plan, rules: &Rules) -> Result<Vec<Arc<Job>>, Diagnostic> {
    if rules.pilots.is_empty() {
        let help = format!("name a few in {REVIEW_FILE}: pilots = [\"walk\", \"crouch*\"]");
        return Err(Diagnostic::error("there are no pilot clips").with_help(help));
    }
    plan.select(&Selection { clips: rules.pilots.clone(), ..Selection::default() })
        .map_err(|error| error.in_file(REVIEW_FILE))
}

/// What it takes for an output to pass.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gate {
    /// No findings but waived ones.
    Checks,
    /// Nor a stale verdict or a rejection.
    Locked,
    /// And an acceptance of every clip.
    Strict,
}

impl Gate {
    fn fails(self, review: &JobReview) -> bool {
        !review.passed || self.concern(review).is_some() && self != Self::Checks
    }

    /// What to report about an output's approval, if anything.
    fn concern(self, review: &JobReview) -> Option<&str> {
        let is_due = self == Self::Strict && review.standing == ApprovalStatus::Unreviewed;
        review.standing.concern().or(is_due.then_some("it has a clip that nobody has accepted"))
    }
}

fn write_reports(
    args: &Args,
    gate: Gate,
    reviewer: &Reviewer,
    reviews: &[JobReview],
    context: &Context,
) -> anyhow::Result<()> {
    let shot = Shot { view: args.view, ..Shot::default() };
    let reports: [(&Option<PathBuf>, &dyn Fn() -> String); 3] = [
        (&args.junit, &|| junit::render(reviews, gate)),
        (&args.markdown, &|| markdown::render(reviews, gate)),
        (&args.html, &|| html::render(reviewer, reviews, shot)),
    ];
    for (path, render) in reports.iter().filter_map(|(path, render)| Some((path.as_ref()?, render))) {
        write(Writer::protecting(&inputs_around(path)).named_by_user(), path, render().as_bytes())?;
        context.log(format!("wrote {}", path.display()));
    }
    let Some(folder) = &args.pictures else { return Ok(()) };
    let clips: Vec<_> = reviews.iter().flat_map(|review| review.clips.iter().map(move |clip| (review, clip))).collect();
    let inputs = inputs_around(folder);
    clips.par_iter().try_for_each(|(review, clip)| -> anyhow::Result<()> {
        let parts = review.output.split('/').filter(|part| !["", ".."].contains(part));
        let parts = parts.chain((review.clips.len() > 1).then_some(clip.name.as_str()));
        let stem: PathBuf = folder.join(parts.map(safe_name).collect::<PathBuf>());
        let drawn = reviewer.pictures(review, clip, shot, true)?;
        write(Writer::protecting(&inputs), &stem.with_added_extension("png"), &drawn.sheet)?;
        write(Writer::protecting(&inputs), &stem.with_added_extension("gif"), &drawn.film.unwrap_or_default())?;
        Ok(())
    })?;
    context.log(format!("drew {} in {}", crate::render::count(clips.len(), "clip"), folder.display()));
    Ok(())
}
