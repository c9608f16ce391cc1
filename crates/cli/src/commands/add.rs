//! `rigcast add`

use std::path::{Path, PathBuf};

use rigcast_workspace::{AddRequest, Project, add};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Clips: files, or folders of them. Those outside the workspace are copied in
    #[arg(long, required_unless_present = "target", num_args = 1.., value_name = "PATH")]
    source: Vec<PathBuf>,
    /// Characters: files, or folders of them. Those outside the workspace are copied in
    #[arg(long, num_args = 1.., value_name = "PATH")]
    target: Vec<PathBuf>,
    /// The export rule that is to build them [default: the first]
    #[arg(long, value_name = "NAME")]
    rule: Option<String>,
}

pub fn run(Args { source, target, rule }: Args, context: &Context) -> anyhow::Result<Outcome> {
    let project = Project::around(Path::new("."));
    super::edit::apply(
        &add(&project, &AddRequest { sources: source, targets: target, rule, base: None })?,
        Some(&project),
        context,
    )
}
