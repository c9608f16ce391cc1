//! `rigcast setup`: the file that a game loads, to retarget at runtime.

use std::path::PathBuf;

use rigcast_build::{Changes, Engine, SetupRequest, inputs_around};
use rigcast_files::Writer;
use serde_json::json;

use crate::context::{Context, Outcome, write};

#[derive(clap::Args)]
pub struct Args {
    /// The rig that the game's poses are on
    source: String,
    /// The rig to retarget them onto
    target: String,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The stack [default: that of the pair's export rule, or else `default`]
    #[arg(long, value_name = "NAME")]
    stack: Option<String>,
    /// The map, where the pair has several
    #[arg(long, value_name = "NAME")]
    map: Option<String>,
    /// Take the source's skeleton from this clip [default: from its rig's asset, or else its first clip]
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
}

pub fn run(Args { source, target, output, stack, map, clip }: Args, context: &Context) -> anyhow::Result<Outcome> {
    let engine = Engine::open(context.root()?);
    let plan = engine.plan(Changes::Scan);
    engine.save_index();
    let bytes = engine.setup(&plan, &SetupRequest { source, target, stack, map, clip })?;
    write(Writer::protecting(&inputs_around(&output)).named_by_user(), &output, &bytes)?;
    context.say(format!("wrote {}", output.display()));
    context.emit(&json!({ "output": output.to_string_lossy(), "bytes": bytes.len() }));
    Ok(Outcome::Done)
}
