//! `rigcast retarget`: clips onto a character in one go, with no workspace.

use std::path::PathBuf;

use rigcast_build::{Partner, Retarget};
use rigcast_config::Diagnostic;
use rigcast_formats::Pick;
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::digest::{OpCosts, brief};
use crate::read::ReadArgs;
use crate::render::{self, count};

#[derive(clap::Args)]
pub struct Args {
    /// The file with the motion, or a folder of such files
    source: PathBuf,
    /// The character
    target: PathBuf,
    /// The file to write, whose extension picks the format; or a folder or a path with {clip}, for one file per clip
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Another performer of the same take, who is solved together with the first; may be repeated
    #[arg(long = "with", num_args = 3, value_names = ["SOURCE", "TARGET", "OUT"])]
    partners: Vec<PathBuf>,
    /// Only this clip; may be a glob, and may be repeated
    #[arg(long = "clip", value_name = "NAME")]
    clips: Vec<String>,
    /// `default`, `fk`, or a stack file
    #[arg(long, value_name = "NAME", default_value = "default")]
    stack: String,
    /// Apply this profile of the stack; may be repeated
    #[arg(long = "profile", value_name = "NAME")]
    profiles: Vec<String>,
    /// The frame rate [default: the source's]
    #[arg(long, value_name = "N", value_parser = frame_rate)]
    fps: Option<f64>,
    /// Write the skeleton and the clips alone
    #[arg(long)]
    no_mesh: bool,
    /// Leave out any prop that a hand holds
    #[arg(long)]
    no_props: bool,
    /// Give a target that has no root joint one on the floor
    #[arg(long)]
    add_root: bool,
    /// Print what each op cost
    #[arg(long)]
    profile_ops: bool,
    /// The source's rig file
    #[arg(long, value_name = "FILE", help_heading = "Fixing a wrong guess")]
    source_rig: Option<PathBuf>,
    /// The target's rig file
    #[arg(long, value_name = "FILE", help_heading = "Fixing a wrong guess")]
    target_rig: Option<PathBuf>,
    /// A chain map file
    #[arg(long, value_name = "FILE", help_heading = "Fixing a wrong guess")]
    map: Option<PathBuf>,
    /// Take the source's rest pose from this file
    #[arg(long, value_name = "FILE", help_heading = "Fixing a wrong guess")]
    rest: Option<PathBuf>,
    /// Take the source's rest pose from frame N, counted from zero, of --rest or else of the source
    #[arg(long, value_name = "N", help_heading = "Fixing a wrong guess")]
    rest_frame: Option<usize>,
    /// Which character, where the target's file holds several
    #[arg(long, value_name = "NAME")]
    target_character: Option<String>,
    #[command(flatten)]
    read: ReadArgs,
}

pub(super) fn frame_rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (1.0..=1000.0).contains(rate)).ok_or("give a number from 1 to 1000")
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let request = Retarget {
        read: args.read.options(),
        source: args.source,
        target: args.target,
        output: args.output,
        clips: args.clips,
        stack: args.stack,
        profiles: args.profiles,
        fps: args.fps,
        mesh: !args.no_mesh,
        add_root: args.add_root,
        source_rig: args.source_rig,
        target_rig: args.target_rig,
        map: args.map,
        rest: args.rest,
        rest_frame: args.rest_frame,
        target_character: args.target_character.map_or(Pick::Only, Pick::Named),
        time_ops: args.profile_ops,
        props: !args.no_props,
        partners: args
            .partners
            .as_chunks()
            .0
            .iter()
            .cloned()
            .map(|[source, target, output]| Partner { source, target, output })
            .collect(),
    };
    let done = request.run()?;
    context.report(&brief(&done.diagnostics));
    let mut costs = OpCosts::default();
    costs.add(&done.op_costs, done.frames);
    if args.profile_ops {
        costs.print(context);
    }
    match &done.outputs[..] {
        [] => {}
        [(path, clips)] => context.say(format!(
            "wrote {}: {}, {}",
            path.display(),
            count(clips.len(), "clip"),
            count(done.frames, "frame")
        )),
        [(first, _), ..] => {
            context.say(format!("wrote {}, such as {}", count(done.outputs.len(), "file"), first.display()))
        }
    }
    let outputs: Vec<_> =
        done.outputs.iter().map(|(path, clips)| json!({ "output": path.to_string_lossy(), "clips": clips })).collect();
    context.emit(&json!({ "outputs": outputs, "diagnostics": render::json(&done.diagnostics), "ops": costs.json() }));
    Ok(Outcome::failed_if(done.diagnostics.iter().any(Diagnostic::is_error)))
}
