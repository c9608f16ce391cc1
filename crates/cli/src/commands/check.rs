//! `rigcast check`: every problem in the workspace.

use rigcast_build::{Changes, Engine};
use rigcast_config::Severity;
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::render::{self, count};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> anyhow::Result<Outcome> {
    let engine = Engine::open(context.root()?);
    let plan = engine.plan(Changes::Scan);
    let diagnostics = engine.check(&plan);
    engine.save_index();
    let of = |severity| diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
    let (errors, warnings, jobs) = (of(Severity::Error), of(Severity::Warning), plan.jobs.len());
    context.report(&diagnostics);
    context.say(format!("{}, {}, {}", count(jobs, "job"), count(errors, "error"), count(warnings, "warning")));
    context.emit(
        &json!({ "jobs": jobs, "errors": errors, "warnings": warnings, "diagnostics": render::json(&diagnostics) }),
    );
    Ok(Outcome::failed_if(errors > 0))
}
