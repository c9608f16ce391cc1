//! `rigcast completions`: a script that completes commands and flags in a shell.

use clap_complete::Shell;

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub fn run(args: Args, mut command: clap::Command, context: &Context) -> anyhow::Result<Outcome> {
    // Into memory first: the generator panics where a reader has left.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "rigcast", &mut script);
    let script = String::from_utf8(script)?;
    context.say(script.trim_end());
    context.emit(&serde_json::json!({ "script": script }));
    Ok(Outcome::Done)
}
