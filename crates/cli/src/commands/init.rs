//! `rigcast init`

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rigcast_formats::Format;
use rigcast_workspace::{InitRequest, init, init_sample, init_sample_scenes};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The workspace's folder, which is made if it is not there
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Clips: files, or folders of them. Those outside DIR are copied in
    #[arg(long, required_unless_present_any = ["sample", "sample_scenes"], num_args = 1.., value_name = "PATH")]
    source: Vec<PathBuf>,
    /// The characters to put them on: files, or folders of them. Those outside DIR are copied in
    #[arg(long, required_unless_present_any = ["sample", "sample_scenes"], num_args = 1.., value_name = "PATH")]
    target: Vec<PathBuf>,
    /// Start from generated clips and characters, to try rigcast out
    #[arg(long, conflicts_with_all = ["source", "target"])]
    sample: bool,
    /// The same, with a handshake, a box that is passed, a chair and a ramp for its clips
    #[arg(long, conflicts_with_all = ["source", "target", "sample"])]
    sample_scenes: bool,
    /// The format of the outputs
    #[arg(long, default_value = "glb", ignore_case = true, value_parser = formats())]
    format: Format,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::extension)).try_map(|name| {
        Format::ALL.into_iter().find(|format| format.extension().eq_ignore_ascii_case(&name)).ok_or("no such format")
    })
}

pub fn run(
    Args { folder, source, target, sample, sample_scenes, format }: Args,
    context: &Context,
) -> anyhow::Result<Outcome> {
    let place = if folder == Path::new(".") { String::new() } else { format!(", in {}", folder.display()) };
    let edits = match () {
        () if sample => init_sample(folder, format)?,
        () if sample_scenes => init_sample_scenes(folder, format)?,
        () => init(&InitRequest { folder, sources: source, targets: target, format, mesh: false })?,
    };
    let outcome = super::edit::apply(&edits, None, context)?;
    context.say(format!("Next{place}: `rigcast build`, or `rigcast open` to see the clips and rebuild on every save."));
    Ok(outcome)
}
