//! The `rigcast` command. Each subcommand is one module of `commands`.
//!
//! Internal to rigcast: the command line is the interface.

mod commands;
mod context;
mod digest;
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
    /// Put clips onto a character in one go, with no workspace
    Retarget(Box<commands::retarget::Args>),
    /// Report every problem in the workspace, and build nothing
    Check(commands::check::Args),
    /// Bring the outputs up to date
    Build(commands::build::Args),
    /// Export the file that a game loads to retarget at runtime
    Setup(commands::setup::Args),
    /// Write a file in another format, with the same skeleton and motion
    Convert(commands::convert::Args),
}

fn run(cli: Cli, context: &Context) -> anyhow::Result<Outcome> {
    if let Some(directory) = &cli.directory {
        std::env::set_current_dir(directory).with_context(|| format!("cannot enter {}", directory.display()))?;
    }
    match cli.command {
        Command::Convert(args) => commands::convert::run(args, context),
        Command::Retarget(args) => commands::retarget::run(*args, context),
        Command::Build(args) => commands::build::run(args, context),
        Command::Setup(args) => commands::setup::run(args, context),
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
