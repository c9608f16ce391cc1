//! `rigcast pose`

use std::path::{Path, PathBuf};

use rigcast_config::Diagnostic;
use rigcast_workspace::{AlignBy, PoseAction, Project, Reference, Selection, edit_pose, export_pose, list_poses};
use serde_json::json;

use super::edit::apply;
use crate::context::{Context, Outcome};
use crate::render::{count, table};

#[derive(clap::Args)]
pub struct Args {
    /// A file with the rig's skeleton. By default its asset, or else a clip that takes it
    #[arg(long, global = true, value_name = "FILE")]
    asset: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
struct Pose {
    /// A rig's name, or its file
    rig: String,
    /// The pose's name; `auto` for your changes to the automatic pose
    pose: String,
}

#[derive(clap::Args)]
struct Joints {
    /// Only these joints
    #[arg(long, num_args = 1.., value_name = "JOINT")]
    joints: Vec<String>,
    /// And all below them
    #[arg(long, requires = "joints")]
    children: bool,
}

#[derive(clap::Args)]
struct Other {
    /// The other rig, or any file with a skeleton
    #[arg(long, value_name = "RIG")]
    to: String,
    /// The other rig's pose; by default its rest pose, or its automatic one where that is what you edit
    #[arg(long, value_name = "POSE")]
    to_pose: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    /// Each bone points as the other's does
    Direction,
    /// Each joint's own axes point as the other's do
    LocalAxes,
    /// Each joint is turned from its rest, about the world's axes, as the other's is
    GlobalAxes,
    /// The long axis of each joint's skin points as the other's does
    Mesh,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List a rig's poses, and the maps that use them
    List {
        /// A rig's name, or its file
        rig: String,
    },
    /// Add a new pose, which starts as the rest pose
    Create(Pose),
    /// Copy a pose
    Duplicate {
        #[command(flatten)]
        pose: Pose,
        /// The copy's name
        to: String,
    },
    /// Rename a pose, in the maps, stacks and rules that name it too
    Rename {
        #[command(flatten)]
        pose: Pose,
        /// The new name
        to: String,
    },
    /// Remove a pose. Maps that use it go back to the automatic pose
    Delete(Pose),
    /// Take a pose from a pose file, or from a frame of a clip on the same skeleton
    Import {
        #[command(flatten)]
        pose: Pose,
        /// A pose file (.toml), or a file with a clip
        file: PathBuf,
        /// The clip, where the file has several
        #[arg(long, value_name = "NAME")]
        clip: Option<String>,
        /// The frame, counted from zero
        #[arg(long, value_name = "N", default_value_t = 0)]
        frame: usize,
        /// Replace a pose of that name
        #[arg(long)]
        force: bool,
    },
    /// Write a pose file (.toml), or the posed character (.glb, .fbx, ...)
    Export {
        #[command(flatten)]
        pose: Pose,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Replace the file if it is there
        #[arg(long)]
        force: bool,
    },
    /// Take a pose part of the way back to the rest pose
    Blend {
        #[command(flatten)]
        pose: Pose,
        /// From 0, the rest pose, to 1, the pose as it is
        #[arg(allow_negative_numbers = true)]
        share: f32,
        /// Keep the pose, and store the result under this name
        #[arg(long = "as", value_name = "NAME")]
        to: Option<String>,
    },
    /// Reset joints to the rest pose: all, unless some are chosen
    Reset {
        #[command(flatten)]
        pose: Pose,
        #[command(flatten)]
        joints: Joints,
    },
    /// Stand the character in a T-pose
    TPose {
        /// A rig's name, or its file
        rig: String,
        /// The pose's name
        #[arg(default_value = "t-pose")]
        pose: String,
    },
    /// Match the whole pose to another rig's, as the automatic alignment does
    Match {
        #[command(flatten)]
        pose: Pose,
        #[command(flatten)]
        other: Other,
    },
    /// Rotate joints to point as another rig's do: all, unless some are chosen
    Align {
        #[command(flatten)]
        pose: Pose,
        #[command(flatten)]
        other: Other,
        /// What is made alike
        #[arg(long, value_name = "HOW", default_value = "direction")]
        by: By,
        #[command(flatten)]
        joints: Joints,
    },
    /// Raise or lower the pelvis until the lowest joint is as high as at rest
    Snap {
        #[command(flatten)]
        pose: Pose,
        /// Go by this joint instead
        #[arg(long)]
        joint: Option<String>,
    },
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let (project, asset) = (Project::around(Path::new(".")), args.asset.as_deref());
    let selection = |Joints { joints, children }| Selection { joints, children };
    let reference = |Other { to, to_pose }| Reference { rig: to, pose: to_pose };
    let (Pose { rig, pose }, action) = match args.action {
        Action::List { rig } => return list(&project, &rig, context),
        Action::Export { output, force: false, .. } if output.exists() => {
            let error = Diagnostic::error("is there already").in_file(output.to_string_lossy());
            return Err(error.with_help("replace it with `--force`").into());
        }
        Action::Export { pose, output, .. } => {
            return apply(&export_pose(&project, &pose.rig, &pose.pose, &output, asset)?, Some(&project), context);
        }
        Action::Create(pose) => (pose, PoseAction::Create),
        Action::Duplicate { pose, to } => (pose, PoseAction::Duplicate { to }),
        Action::Rename { pose, to } => (pose, PoseAction::Rename { to }),
        Action::Delete(pose) => (pose, PoseAction::Delete),
        Action::Import { pose, file, clip, frame, force } => {
            (pose, PoseAction::Import { file, clip, frame, replace: force })
        }
        Action::Blend { pose, share, to } => (pose, PoseAction::Blend { share, to }),
        Action::Reset { pose, joints } => (pose, PoseAction::Reset(selection(joints))),
        Action::TPose { rig, pose } => (Pose { rig, pose }, PoseAction::TPose),
        Action::Match { pose, other } => (pose, PoseAction::Match(reference(other))),
        Action::Snap { pose, joint } => (pose, PoseAction::SnapToGround { joint }),
        Action::Align { pose, other, by, joints } => {
            let by = match by {
                By::Direction => AlignBy::Direction,
                By::LocalAxes => AlignBy::LocalAxes,
                By::GlobalAxes => AlignBy::GlobalAxes,
                By::Mesh => AlignBy::Mesh,
            };
            (pose, PoseAction::Align { with: reference(other), by, joints: selection(joints) })
        }
    };
    apply(&edit_pose(&project, &rig, &pose, &action, asset)?, Some(&project), context)
}

fn list(project: &Project, rig: &str, context: &Context) -> anyhow::Result<Outcome> {
    let poses = list_poses(project, rig)?;
    let entries = poses.iter().map(|(name, joints, maps)| json!({ "name": name, "joints": joints, "maps": maps }));
    context.emit(&json!({ "poses": entries.collect::<Vec<_>>() }));
    let rows = poses.iter().map(|(name, joints, maps)| {
        let users = if maps.is_empty() { "in no map".to_owned() } else { format!("in {}", maps.join(", ")) };
        vec![name.clone(), count(*joints, "joint"), users]
    });
    table(&rows.collect::<Vec<_>>()).lines().for_each(|line| context.say(line));
    if poses.is_empty() {
        context.say("no poses");
    }
    Ok(Outcome::Done)
}
