//! The `rigcast` command. Each subcommand is one module of `commands`.
//!
//! Internal to rigcast: the command line is the interface.

mod commands;
mod context;
mod digest;
mod examples;
mod read;
mod render;
mod select;
mod signals;
mod traffic;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::context::{Context, Outcome};

use rigcast_allocator as _;

#[derive(Parser)]
#[command(name = "rigcast", version, about)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "In every command")]
    directory: Option<PathBuf>,
    /// Print JSON, and nothing else, on standard output
    #[arg(long, global = true, help_heading = "In every command")]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Put clips onto a character in one go, with no workspace
    Retarget(Box<commands::retarget::Args>),
    /// Put a live VMC stream onto a character: see it, record it, send it on
    Live(Box<commands::live::Args>),
    /// Make a workspace that builds some clips for some characters
    Init(commands::init::Args),
    /// Add characters or clips to the workspace, with their rigs
    Add(commands::add::Args),
    /// Show a file's joints, with their chains and roles, and its clips
    Inspect(commands::inspect::Args),
    /// Make or fix a rig
    Rig(commands::rig::Args),
    /// Show how two rigs' chains pair
    Map(commands::map::Args),
    /// Edit a rig's retarget poses
    Pose(commands::pose::Args),
    /// Rename or remove a rig's chain
    #[command(subcommand)]
    Chain(commands::rename::ChainAction),
    /// Rename or remove a stack's profile
    #[command(subcommand)]
    Profile(commands::rename::ProfileAction),
    /// Report every problem in the workspace, and build nothing
    Check(commands::check::Args),
    /// Bring the outputs up to date
    Build(commands::build::Args),
    /// Upload the results that the shared cache is missing
    Upload(commands::upload::Args),
    #[command(hide = true)]
    Batch(commands::batch::Args),
    /// Keep the outputs up to date as files change, and serve gRPC
    Watch(commands::watch::Args),
    /// Show the workspace in the browser, starting the daemon if need be. An empty folder becomes a workspace
    Open(commands::open::Args),
    /// Ask the daemon for the state of each job
    Status(commands::status::Args),
    /// End the daemon
    Stop(commands::stop::Args),
    /// Remove the outputs that no job makes any more
    Clean(commands::clean::Args),
    /// Serve an editor as a language server
    Lsp(commands::lsp::Args),
    /// Build, measure every output, and say which file and line to edit
    Review(Box<commands::review::Args>),
    /// Show the contacts that were found in each clip, and those that its character cannot keep
    Contacts(commands::contacts::Args),
    /// Record that outputs are good, for git to keep
    Accept(commands::approve::AcceptArgs),
    /// Record that an output is not good, and why
    Reject(commands::approve::RejectArgs),
    /// List the clips whose motion has changed since a git revision
    Diff(commands::diff::Args),
    /// Show what an output is made from, and why it was last rebuilt
    Explain(commands::explain::Args),
    /// Export the file that a game loads to retarget at runtime
    Setup(commands::setup::Args),
    /// Write a file in another format, with the same skeleton and motion
    Convert(commands::convert::Args),
    /// Write the JSON Schema of each kind of document
    Schemas(commands::schemas::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(commands::completions::Args),
}

fn run(cli: Cli, context: &Context) -> anyhow::Result<Outcome> {
    if let Some(directory) = &cli.directory {
        std::env::set_current_dir(directory).with_context(|| format!("cannot enter {}", directory.display()))?;
    }
    match cli.command {
        Command::Convert(args) => commands::convert::run(args, context),
        Command::Retarget(args) => commands::retarget::run(*args, context),
        Command::Live(args) => commands::live::run(*args, context),
        Command::Build(args) => commands::build::run(args, context),
        Command::Upload(args) => commands::upload::run(args, context),
        Command::Batch(args) => commands::batch::run(args, context),
        Command::Watch(args) => commands::watch::run(args, context),
        Command::Open(args) => commands::open::run(args, context),
        Command::Status(args) => commands::status::run(args, context),
        Command::Stop(args) => commands::stop::run(args, context),
        Command::Clean(args) => commands::clean::run(args, context),
        Command::Lsp(_) => commands::lsp::run(),
        Command::Schemas(args) => commands::schemas::run(args, context),
        Command::Completions(args) => commands::completions::run(args, Cli::command(), context),
        Command::Review(args) => commands::review::run(*args, context),
        Command::Contacts(args) => commands::contacts::run(args, context),
        Command::Accept(args) => commands::approve::accept(args, context),
        Command::Reject(args) => commands::approve::reject(args, context),
        Command::Diff(args) => commands::diff::run(args, context),
        Command::Explain(args) => commands::explain::run(args, context),
        Command::Setup(args) => commands::setup::run(args, context),
        Command::Init(args) => commands::init::run(args, context),
        Command::Inspect(args) => commands::inspect::run(args, context),
        Command::Rig(args) => commands::rig::run(args, context),
        Command::Map(args) => commands::map::run(args, context),
        Command::Pose(args) => commands::pose::run(args, context),
        Command::Add(args) => commands::add::run(args, context),
        Command::Chain(action) => commands::rename::chain(action, context),
        Command::Profile(action) => commands::rename::profile(action, context),
        Command::Check(args) => commands::check::run(args, context),
    }
}

fn main() -> ExitCode {
    let matches = examples::attach(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let context = Context { json: cli.json };
    match run(cli, &context) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::FAILURE,
        Err(error) => context.fail(error),
    }
}
