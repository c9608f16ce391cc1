//! `rigcast clean`: removes the outputs that no job makes any more.

use rigcast_build::{Changes, Engine};
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::digest::brief;
use crate::render::{self, count};

#[derive(clap::Args)]
pub struct Args {
    /// Only say what would be removed
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Also remove those that were edited after rigcast wrote them
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let engine = Engine::open(&context.root()?);
    let plan = engine.plan(Changes::Scan);
    let (mut removed, kept): (Vec<_>, Vec<_>) =
        engine.orphans(&plan).into_iter().partition(|orphan| args.force || !orphan.edited);
    let mut errors = Vec::new();
    if !args.dry_run {
        (removed, errors) = engine.clean(&plan, args.force, |_| true)?;
    }
    context.report(&brief(&errors));
    let [removed, kept] =
        [removed, kept].map(|orphans| orphans.into_iter().map(|orphan| orphan.output).collect::<Vec<_>>());
    let verb = if args.dry_run { "would remove" } else { "removed" };
    removed.iter().for_each(|output| context.say(format_args!("{verb} {output}")));
    kept.iter().for_each(|output| {
        context.say(format_args!("kept {output}: it was edited by hand, and only --force removes it"))
    });
    context.say(format_args!("{verb} {}", count(removed.len(), "orphaned output")));
    context.emit(&json!({ "removed": removed, "kept": kept, "diagnostics": render::json(&errors) }));
    Ok(Outcome::failed_if(!errors.is_empty()))
}
