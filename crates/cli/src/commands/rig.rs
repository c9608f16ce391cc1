//! `rigcast rig`

use std::path::{Path, PathBuf};

use rigcast_workspace::{NewRig, Project, fix_rig, new_rig, write_shapes};

use crate::context::{Context, Outcome};
use crate::read::ReadArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a rig from a character's or a clip's file
    New(New),
    /// Write the body shapes fitted to the skin into the rig, to be edited
    Shapes {
        /// A rig's name, or its file
        rig: String,
        /// A file with the character's mesh. By default the rig's asset
        #[arg(long, value_name = "FILE")]
        asset: Option<PathBuf>,
        /// Replace the shapes that the rig has
        #[arg(long)]
        force: bool,
    },
    /// Update a rig after its skeleton has changed; your comments and edits stay
    Fix {
        /// A rig's name, or its file
        rig: String,
        /// A file with the rig's skeleton. By default its asset, or else a clip that takes it
        #[arg(long, value_name = "FILE")]
        asset: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
struct New {
    /// A character or a clip
    file: PathBuf,
    /// The rig's name; by default the file's
    #[arg(long)]
    name: Option<String>,
    /// Write the rig here, with no workspace
    #[arg(short, long, value_name = "FILE.toml", conflicts_with = "name")]
    output: Option<PathBuf>,
    /// What the rig is for [default: a target if the file has a mesh, or else a source]
    #[arg(long = "for", value_name = "SIDE")]
    side: Option<Side>,
    /// Take another rig's chains and poses, matching joints by name
    #[arg(long, value_name = "RIG")]
    like: Option<String>,
    /// Replace a rig of that name
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Side {
    /// Clips: the rig names no asset
    Source,
    /// A character, whose file is copied in if it lies outside the workspace
    Target,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let project = Project::around(Path::new("."));
    let edits = match args.action {
        Action::Shapes { rig, asset, force } => write_shapes(&project, &rig, asset.as_deref(), force)?,
        Action::Fix { rig, asset } => fix_rig(&project, &rig, asset.as_deref())?,
        Action::New(New { file, name, output, side, like, force, read }) => {
            let is_target = side.map(|side| matches!(side, Side::Target));
            new_rig(&project, &NewRig { file, read: read.options(), name, out: output, is_target, like, force })?
        }
    };
    super::edit::apply(&edits, Some(&project), context)
}
