//! `rigcast explain`: what an output is made from, and why it was last rebuilt.

use rigcast_build::review::explain;
use rigcast_build::{Changes, Engine};

use super::approve::output_named;
use crate::context::{Context, Outcome};
use crate::render::{plain, table};

#[derive(clap::Args)]
pub struct Args {
    /// A file that an export rule makes
    output: String,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let engine = Engine::open(&context.root()?);
    let plan = engine.plan(Changes::Scan);
    let explanation = explain(&engine, &plan, &output_named(&plan, &args.output))?;
    let rows = explanation
        .inputs
        .iter()
        .map(|part| vec![format!("  {}", part.name), part.version[..12].to_owned(), part.files.join(", ")]);
    context.say(plain(&format!("{} is {}", explanation.output, explanation.state)));
    context.say(plain(
        &explanation.last_rebuilt.as_ref().map_or("never built here".to_owned(), |why| format!("last rebuilt: {why}")),
    ));
    let heading = if explanation.state == "fresh" { "made from" } else { "to be made from" };
    context.say(format!("{heading}:\n{}", table(&rows.collect::<Vec<_>>())));
    context.emit(&explanation);
    Ok(Outcome::Done)
}
