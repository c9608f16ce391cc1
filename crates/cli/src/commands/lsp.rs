//! `rigcast lsp`: the language server.

use anyhow::anyhow;

use crate::context::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Some editors pass this; it is the only way that the server talks
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run() -> anyhow::Result<Outcome> {
    Ok(Outcome::failed_if(!rigcast_lsp::serve().map_err(|error| anyhow!(error))?))
}
