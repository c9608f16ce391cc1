//! `rigcast build`: brings the outputs up to date.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rigcast_build::{Changes, Engine, Event, Plan, Reason, RunOptions, Selection, State};
use rigcast_config::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::context::{Context, Outcome};
use crate::digest::{OpCosts, brief};
use crate::render::{self, count};
use crate::select::SelectArgs;
use crate::traffic::TrafficReport;

#[derive(clap::Args)]
pub struct Args {
    /// Use N threads [default: one a core]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Say what would be built, and why
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Solve afresh; replace files that were edited or that rigcast did not write; drop clips and textures that are gone
    #[arg(long)]
    force: bool,
    /// Solve afresh, and print what each op cost
    #[arg(long, conflicts_with = "dry_run")]
    profile_ops: bool,
    #[command(flatten)]
    select: SelectArgs,
}

/// The results of the jobs that were not fresh.
#[derive(Default)]
struct BuildLog {
    jobs: Vec<(String, rigcast_build::Outcome)>,
    diagnostics: Vec<Diagnostic>,
    costs: OpCosts,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let (began, selection) = (Instant::now(), args.select.selection());
    let engine = context.engine_with_shared_cache()?;
    let threads = args.threads.map(usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or_default()).build_global()?;
    if args.dry_run {
        return dry_run(&engine, &selection, args.force, context);
    }
    let bar = ProgressBar::new_spinner().with_message("reading");
    bar.enable_steady_tick(Duration::from_millis(120));
    let log = Mutex::new(BuildLog::default());
    let options = RunOptions { force: args.force, threads, time_ops: args.profile_ops, ..RunOptions::default() };
    let result = engine.build(&selection, &options, &|event| follow(event, &bar, &log, context));
    bar.set_message("uploading");
    let traffic = TrafficReport::finish(&engine);
    bar.finish_and_clear();
    let (plan, summary) = result?;

    let BuildLog { mut jobs, mut diagnostics, costs } = log.into_inner().expect("no listener panics");
    jobs.sort_by(|a, b| a.0.cmp(&b.0));
    // Notes on the set-up are for `check`: here they would come with every build.
    diagnostics.retain(|found| !plan.diagnostics.contains(found));
    diagnostics.extend(plan.diagnostics.iter().filter(|found| found.severity != Severity::Note).cloned());
    diagnostics.extend(traffic.warnings().iter().cloned());
    Diagnostic::tidy(&mut diagnostics);
    context.report(&brief(&diagnostics));
    list(&jobs, context);
    if args.profile_ops {
        costs.print(context);
    }
    let orphans = engine.orphans(&plan);
    if let Some(first) = orphans.first() {
        let some = count(orphans.len(), "output");
        context.log(format!("no job makes {some} any more, such as {}; `rigcast clean` removes them", first.output));
    }
    let mut result = serde_json::from_value(json!(summary))?;
    traffic.show(context, &mut result);
    let counts = format!(
        "{} built, {} restored, {} fresh, {} failed",
        summary.built, summary.restored, summary.fresh, summary.failed
    );
    context.say(format!("{counts} in {:.2} s", began.elapsed().as_secs_f64()));
    let mut result = Value::Object(result);
    result["jobs"] = jobs.iter().map(|(output, outcome)| json!({ "output": output, "outcome": outcome })).collect();
    result["orphans"] = orphans.iter().map(|orphan| orphan.output.as_str()).collect();
    result["diagnostics"] = render::json(&diagnostics);
    if args.profile_ops {
        result["ops"] = costs.json();
    }
    context.emit(&result);
    let outcome = Outcome::failed_if(summary.failed > 0 || is_broken(&plan, &selection));
    // The process is about to end, and freeing a large plan piece by piece would be a good part of a quick build.
    std::mem::forget((engine, plan));
    Ok(outcome)
}

/// A mistake that fails no job still fails a whole build: a broken rule may have no jobs to show for it.
fn is_broken(plan: &Plan, selection: &Selection) -> bool {
    selection.is_everything() && plan.diagnostics.iter().any(Diagnostic::is_error)
}

fn follow(event: Event, bar: &ProgressBar, log: &Mutex<BuildLog>, context: &Context) {
    let log = || log.lock().expect("no listener panics");
    match event {
        Event::Waiting => bar.suspend(|| context.log("waiting for another build in this workspace")),
        Event::Planned(jobs) => {
            bar.set_length(jobs.len() as u64);
            bar.set_style(
                ProgressStyle::with_template("{bar:32} {pos}/{len} {eta:>3} {wide_msg}")
                    .expect("the template is valid"),
            );
        }
        Event::Started(job) => bar.set_message(job.output.clone()),
        Event::Warning(warning) => log().diagnostics.push(warning.clone()),
        Event::Finished(job, report) => {
            bar.inc(1);
            if report.outcome != rigcast_build::Outcome::Fresh {
                let mut log = log();
                log.jobs.push((job.output.clone(), report.outcome));
                log.diagnostics.extend(report.diagnostics.iter().cloned());
                log.costs.add(&report.op_costs, report.frames);
            }
        }
    }
}

/// Names the outputs, as long as they fit on a screen.
fn list(jobs: &[(String, rigcast_build::Outcome)], context: &Context) {
    const MAX_LISTED: usize = 12;
    let (failed, made): (Vec<_>, Vec<_>) =
        jobs.iter().partition(|(_, outcome)| *outcome == rigcast_build::Outcome::Failed);
    for (output, outcome) in made.iter().filter(|_| made.len() <= MAX_LISTED).chain(failed.iter().take(MAX_LISTED)) {
        context.say(format!("{:>8} {output}", format!("{outcome:?}").to_lowercase()));
    }
    if failed.len() > MAX_LISTED {
        context.say(format!(
            "{:>8} {} more; `rigcast build --failed --dry-run` lists them",
            "failed",
            failed.len() - MAX_LISTED
        ));
    }
}

fn dry_run(engine: &Engine, selection: &Selection, force: bool, context: &Context) -> anyhow::Result<Outcome> {
    let plan = engine.plan(Changes::Scan);
    let chosen = engine.select(&plan, selection)?;
    engine.save_index();
    let mut diagnostics: Vec<Diagnostic> = plan.diagnostics.iter().filter(|found| found.is_error()).cloned().collect();
    let (mut jobs, mut failed): (Vec<Value>, usize) = (Vec::new(), 0);
    for job in &chosen {
        let reason = match engine.state(job) {
            _ if !job.errors.is_empty() => format!("it cannot be built: {}", job.errors[0].headline()),
            State::Fresh if force => Reason::Forced.to_string(),
            State::Fresh => continue,
            State::Stale(reason) => reason.to_string(),
            State::Failed(_) => "it failed last time".to_owned(),
        };
        failed += usize::from(!job.errors.is_empty());
        diagnostics.extend(job.errors.iter().cloned());
        context.say(format!("{}: {reason}", job.output));
        jobs.push(json!({ "output": job.output, "reason": reason }));
    }
    Diagnostic::tidy(&mut diagnostics);
    context.report(&diagnostics);
    let (stale, fresh) = (jobs.len() - failed, chosen.len() - jobs.len());
    context.say(format!("{stale} to build, {fresh} fresh, {failed} failed"));
    let diagnostics = render::json(&diagnostics);
    context.emit(&json!({ "built": 0, "restored": 0, "fresh": fresh, "failed": failed, "stale": stale, "jobs": jobs, "diagnostics": diagnostics }));
    Ok(Outcome::failed_if(failed > 0 || is_broken(&plan, selection)))
}
