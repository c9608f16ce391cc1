//! `rigcast upload`: fills the shared cache.

use rigcast_build::Changes;
use rigcast_config::Diagnostic;
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::digest::brief;
use crate::render;
use crate::select::SelectArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let (engine, selection) = (context.engine_with_shared_cache()?, args.select.selection());
    let plan = engine.plan(Changes::Scan);
    let jobs = engine.select(&plan, &selection)?;
    engine.save_index();
    let done = engine.upload(&plan, &jobs)?;

    let of_documents = plan.diagnostics.iter().filter(|_| selection.is_everything());
    let found = jobs.iter().flat_map(|job| &job.errors).chain(&done.errors).chain(of_documents);
    let mut errors: Vec<Diagnostic> = found.filter(|found| found.is_error()).cloned().collect();
    Diagnostic::tidy(&mut errors);
    context.report(&brief(&errors));
    context.say(format_args!(
        "{} uploaded ({} solved for it), {} there already, {} failed",
        done.uploaded, done.solved, done.present, done.failed
    ));
    let mut result = json!(done);
    result["diagnostics"] = render::json(&errors);
    context.emit(&result);
    Ok(Outcome::failed_if(!errors.is_empty()))
}
