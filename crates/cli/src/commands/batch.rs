//! `rigcast batch`: the steps that the farm's driver runs. Both ship together, so this is no public interface.

use anyhow::Context as _;
use rigcast_build::{Batch, Changes, Engine};
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::select::SelectArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    step: Step,
}

#[derive(clap::Subcommand)]
enum Step {
    /// List the solves that a build needs and no cache has
    List(SelectArgs),
    /// Find out whether this machine could solve the batch on standard input
    Try,
    /// Solve the batch on standard input into the shared cache, on one thread
    Solve,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let result = match args.step {
        Step::List(select) => list(&select, context)?,
        Step::Try => solve(true, context)?,
        Step::Solve => solve(false, context)?,
    };
    context.emit(&result);
    Ok(Outcome::Done)
}

fn list(select: &SelectArgs, context: &Context) -> anyhow::Result<serde_json::Value> {
    let engine = context.engine_with_shared_cache()?.planning_only();
    let plan = engine.plan(Changes::Scan);
    let jobs = engine.select(&plan, &select.selection())?;
    engine.save_index();
    let mut result = json!(engine.missing(&plan, &jobs)?);
    result["root"] = json!(engine.root().to_string_lossy());
    result["store"] = json!(plan.workspace.shared_cache()?.map(|settings| settings.place.to_string()));
    Ok(result)
}

fn solve(trial: bool, context: &Context) -> anyhow::Result<serde_json::Value> {
    let batch: Batch = serde_json::from_reader(std::io::stdin().lock()).context("standard input holds no batch")?;
    // Dask gives a worker as many batches at once as it has threads.
    rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(16 << 20).build_global()?;
    let scratch =
        tempfile::Builder::new().prefix("rigcast-batch-").tempdir().context("cannot make a temporary folder")?;
    let engine = Engine::worker(&context.root()?, scratch.path(), rigcast_store::connect);
    Ok(json!(engine.solve_batch(&batch, trial)?))
}
