//! The `rigcast` command. Each subcommand is one module of `commands`.
//!
//! Internal to rigcast: the command line is the interface.

mod commands;
mod context;
mod render;
mod select;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use clap::{Parser, Subcommand};

use crate::context::{Context, Outcome};

#[derive(Parser)]
#[command(name = "rigcast", version, about)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Print JSON, and nothing else, on standard output
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report every problem in the workspace, and build nothing
    Check(commands::check::Args),
}

fn run(cli: Cli, context: &Context) -> anyhow::Result<Outcome> {
    if let Some(directory) = &cli.directory {
        std::env::set_current_dir(directory).with_context(|| format!("cannot enter {}", directory.display()))?;
    }
    match cli.command {
        Command::Check(args) => commands::check::run(args, context),
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let context = Context { json: cli.json };
    match run(cli, &context) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::FAILURE,
        Err(error) => context.fail(error),
    }
}
