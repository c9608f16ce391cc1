//! `rigcast init`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rigcast_formats::Format;
use rigcast_workspace::{InitRequest, init};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The workspace's folder, which is made if it is not there
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Clips: files, or folders of them. Those outside DIR are copied in
    #[arg(long, required = true, num_args = 1.., value_name = "PATH")]
    source: Vec<PathBuf>,
    /// The characters to put them on. Those outside DIR are copied in
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    target: Vec<PathBuf>,
    /// The format of the outputs
    #[arg(long, default_value = "glb", ignore_case = true, value_parser = formats())]
    format: Format,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::extension)).try_map(|name| {
        Format::ALL.into_iter().find(|format| format.extension().eq_ignore_ascii_case(&name)).ok_or("no such format")
    })
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let request = InitRequest { folder: args.folder, sources: args.source, targets: args.target, format: args.format };
    let outcome = super::edit::apply(&init(&request)?, context)?;
    context
        .say(format!("Next, in {}: `rigcast build`, or `rigcast watch` to rebuild on save.", request.folder.display()));
    Ok(outcome)
}
