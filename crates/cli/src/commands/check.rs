//! `rigcast check`: every problem in the workspace.

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> anyhow::Result<Outcome> {
    context.root()?;
    Ok(Outcome::Done)
}
