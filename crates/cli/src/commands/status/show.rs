//! The daemon's state and events, for people and as JSON.

use std::collections::HashSet;

use rigcast_daemon::wire::{describe, summary};
use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::{Diagnostic, Job, JobState, Outcome, Severity, Snapshot, Totals, Verdict};
use serde_json::{Value, json};

/// Past this many lines, jobs that need no attention are only counted.
const SCREEN: usize = 40;

/// `JOB_STATE_FRESH` is `fresh`; what is unspecified is nothing.
fn word(name: &str) -> Option<String> {
    name.rsplit('_').next().filter(|word| *word != "UNSPECIFIED").map(str::to_lowercase)
}

pub fn state(state: &Snapshot, orphans: &[String]) -> String {
    let needs_attention =
        |job: &&Job| matches!(job.state(), JobState::Failed | JobState::Running) || job.verdict() == Verdict::Failed;
    let jobs: Vec<&Job> = state.jobs.iter().filter(|job| state.jobs.len() <= SCREEN || needs_attention(job)).collect();
    let mut lines: Vec<String> = jobs.iter().map(|job| job_line(job)).collect();
    lines.extend(orphans.iter().map(|output| format!("orphan   {output}")));
    lines.extend(problems(state.diagnostics.iter().chain(jobs.iter().flat_map(|job| errors(job)))));
    lines.extend(state.totals.as_ref().map(totals_line));
    if !orphans.is_empty() {
        lines.push("`rigcast clean` removes orphans, which no job makes any more".into());
    }
    lines.join("\n")
}

pub fn event(event: &Event) -> String {
    let lines: Vec<String> = match event {
        Event::Snapshot(snapshot) => return state(snapshot, &[]),
        Event::Resync(_) => vec!["some events were missed; this is the state now".into()],
        Event::Jobs(change) => {
            let removed = change.removed.iter().map(|job| format!("removed  {}", job.output));
            removed
                .chain(change.jobs.iter().map(job_line))
                .chain(problems(change.jobs.iter().flat_map(errors)))
                .collect()
        }
        Event::Diagnostics(change) if change.diagnostics.is_empty() => vec![format!("fixed    {}", change.file)],
        Event::Diagnostics(change) => problems(&change.diagnostics).collect(),
        Event::Files(change) => change.paths.iter().map(|file| format!("changed  {file}")).collect(),
        // Once the build and its reviews are done.
        Event::Totals(totals) if totals.settled && totals.review_passed + totals.review_failed == totals.fresh => {
            vec![totals_line(totals)]
        }
        Event::Totals(_) => Vec::new(),
    };
    lines.join("\n")
}

fn job_line(job: &Job) -> String {
    let note = match (job.state(), job.verdict(), job.outcome()) {
        (_, Verdict::Passed, _) => "passes review",
        (_, Verdict::Failed, _) => "FAILS review",
        (JobState::Queued, ..) => &job.reason,
        (JobState::Failed, ..) if job.stale => "the old output is kept",
        (.., Outcome::Built) => "built",
        (.., Outcome::Restored) => "from the cache",
        _ => "",
    };
    let line = format!("{:8} {}", word(job.state().as_str_name()).unwrap_or_default(), job.output);
    if note.is_empty() { line } else { format!("{line}  ({note})") }
}

fn totals_line(totals: &Totals) -> String {
    match (totals.review_passed, totals.review_failed) {
        (0, 0) => summary(totals),
        (passed, 0) => format!("{}; review: {passed} passed", summary(totals)),
        (passed, failed) => {
            format!("{}; review: {passed} passed, {failed} failed (see `rigcast review`)", summary(totals))
        }
    }
}

fn errors(job: &Job) -> impl Iterator<Item = &Diagnostic> {
    job.diagnostics.iter().filter(|diagnostic| diagnostic.severity() == Severity::Error)
}

/// Errors and warnings, each once.
fn problems<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) -> impl Iterator<Item = String> {
    let mut seen = HashSet::new();
    let shown = all.into_iter().filter(|diagnostic| diagnostic.severity() != Severity::Note);
    let line = |found: &Diagnostic| {
        format!("{}: {}", word(found.severity().as_str_name()).unwrap_or_default(), describe(found))
    };
    shown.map(line).filter(move |line| seen.insert(line.clone()))
}

pub fn state_json(state: &Snapshot, orphans: &[String]) -> Value {
    let mut value = event_json(&Event::Snapshot(state.clone()));
    value["orphans"] = json!(orphans);
    value
}

/// Every object has `jobs`: all of them in a snapshot, and else those that changed.
pub fn event_json(event: &Event) -> Value {
    let jobs = |jobs: &[Job]| jobs.iter().map(job_json).collect::<Value>();
    match event {
        Event::Snapshot(state) => json!({
            "event": "snapshot",
            "jobs": jobs(&state.jobs),
            "diagnostics": diagnostics_json(&state.diagnostics),
            "totals": state.totals.as_ref().map(totals_json),
        }),
        Event::Resync(_) => json!({ "event": "resync", "jobs": [] }),
        Event::Jobs(change) => {
            let removed: Vec<&String> = change.removed.iter().map(|job| &job.output).collect();
            json!({ "event": "jobs", "jobs": jobs(&change.jobs), "removed": removed })
        }
        Event::Diagnostics(change) => {
            json!({ "event": "diagnostics", "jobs": [], "file": change.file, "diagnostics": diagnostics_json(&change.diagnostics) })
        }
        Event::Totals(totals) => json!({ "event": "totals", "jobs": [], "totals": totals_json(totals) }),
        Event::Files(change) => {
            json!({ "event": "files", "jobs": [], "paths": change.paths, "incomplete": change.incomplete })
        }
    }
}

fn job_json(job: &Job) -> Value {
    json!({
        "output": job.output,
        "state": word(job.state().as_str_name()),
        "rule": job.rule,
        "target": job.target,
        "outcome": word(job.outcome().as_str_name()),
        "stale": job.stale,
        "reason": job.reason,
        "review": word(job.verdict().as_str_name()),
        "diagnostics": diagnostics_json(&job.diagnostics),
    })
}

fn totals_json(totals: &Totals) -> Value {
    let Totals { settled, queued, running, fresh, failed, errors, warnings, orphans, review_passed, review_failed } =
        totals;
    json!({
        "settled": settled, "queued": queued, "running": running, "fresh": fresh, "failed": failed,
        "errors": errors, "warnings": warnings, "orphans": orphans,
        "review_passed": review_passed, "review_failed": review_failed,
    })
}

fn diagnostics_json(diagnostics: &[Diagnostic]) -> Value {
    let one = |diagnostic: &Diagnostic| {
        let start = diagnostic.range.and_then(|range| range.start);
        json!({
            "severity": word(diagnostic.severity().as_str_name()),
            "message": diagnostic.message,
            "file": Some(&diagnostic.file).filter(|file| !file.is_empty()),
            "line": start.map(|at| at.line + 1),
            "column": start.map(|at| at.column + 1),
        })
    };
    diagnostics.iter().map(one).collect()
}
