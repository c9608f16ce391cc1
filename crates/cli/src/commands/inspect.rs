//! `rigcast inspect`

use std::path::{Path, PathBuf};

use rigcast_workspace::{InspectRequest, Inspection, JointFilter, JointRow, Project, inspect};

use crate::context::{Context, Outcome};
use crate::read::ReadArgs;
use crate::render::{self, count, table};

/// Deeper joints are indented no further, so that a long tail fits on the screen.
const DEEPEST_INDENT: usize = 24;

#[derive(clap::Args)]
pub struct Args {
    /// A character or a clip, in any format that rigcast reads
    file: PathBuf,
    /// The rig to read it with. By default the workspace's for this file, or else a detected one
    #[arg(long)]
    rig: Option<String>,
    /// Only joints whose name, chain or role contains TEXT
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only some joints
    #[arg(long, value_name = "WHICH")]
    only: Option<Only>,
    /// A rig or clip that would drive it: chains that it leaves unpaired are not retargeted
    #[arg(long, value_name = "RIG")]
    source: Option<String>,
    /// List meshes, cameras and other nodes too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Only {
    NoChain,
    NotRetargeted,
    Retargeted,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let is_whole = args.search.is_none() && args.only.is_none();
    let request = InspectRequest {
        file: args.file,
        read: args.read.options(),
        rig: args.rig,
        source: args.source,
        search: args.search,
        filter: args.only.map(|only| match only {
            Only::NoChain => JointFilter::InNoChain,
            Only::NotRetargeted => JointFilter::NotRetargeted,
            Only::Retargeted => JointFilter::Retargeted,
        }),
        all_nodes: args.all,
    };
    let found = inspect(&Project::around(Path::new(".")), &request)?;
    let mut json = serde_json::to_value(&found)?;
    json["diagnostics"] = render::json(&found.diagnostics);
    context.emit(&json);

    context.say(format!("{}: {}", request.file.display(), headline(&found)));
    context.say(format!("\n{}", count(found.joints.len(), if is_whole { "joint" } else { "matching joint" })));
    let joints: Vec<Vec<String>> = found.joints.iter().map(|joint| joint_row(joint, is_whole)).collect();
    table(&joints).lines().for_each(|line| context.say(line));
    context.say(format!("\n{}", count(found.clips.len(), "clip")));
    let clips = found.clips.iter().map(|clip| {
        let rate = (clip.fps * 1000.0).round() / 1000.0;
        vec![
            format!("  {}", clip.name),
            format!("{:.2} s", clip.seconds),
            format!("{} at {rate} fps", count(clip.frames, "frame")),
        ]
    });
    table(&clips.collect::<Vec<_>>()).lines().for_each(|line| context.say(line));
    context.report(&found.diagnostics);
    Ok(Outcome::Done)
}

fn headline(found: &Inspection) -> String {
    let skin = if found.meshes == 0 { "no mesh" } else { "with a mesh" };
    let (Some(body), Some(space)) = (&found.body, found.space) else { return format!("no rig, {skin}") };
    let names = found.family.map_or(String::new(), |family| format!(" ({family} names)"));
    let rig = found.rig.as_ref().map_or("detected".to_owned(), |rig| format!("by the rig {rig}"));
    let mut text =
        format!("{body}{names}, {skin}\n{rig}: up {}, forward {}, unit {} m", space.up, space.forward, space.unit);
    if !found.missing_roles.is_empty() {
        text += &format!("\nhas no joint for {}", found.missing_roles.join(", "));
    }
    text
}

fn joint_row(joint: &JointRow, is_indented: bool) -> Vec<String> {
    let indent = " ".repeat(2 + if is_indented { joint.depth.min(DEEPEST_INDENT) } else { 0 });
    let kind = match joint.kind {
        "end" => Some("end site"),
        "node" => Some("no bone"),
        _ => None,
    };
    let held = (joint.chain.is_some() && !joint.retargeted).then_some("holds its pose");
    let remarks: Vec<&str> = joint.uses.iter().map(String::as_str).chain(kind).chain(held).collect();
    let [chain, role] = [&joint.chain, &joint.role].map(|cell| cell.clone().unwrap_or_default());
    vec![indent + &joint.label, chain, role, remarks.join(", ")]
}
