//! The flags that choose jobs, the same in every command.

use rigcast_build::Selection;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Choosing jobs")]
pub struct SelectArgs {
    /// Only jobs whose clip name, source file or output matches GLOB; may be repeated
    #[arg(long = "clip", value_name = "GLOB")]
    clips: Vec<String>,
    /// Only jobs for this target rig; may be repeated
    #[arg(long = "target", value_name = "RIG")]
    targets: Vec<String>,
    /// Only jobs of this export rule; may be repeated
    #[arg(long = "rule", value_name = "NAME")]
    rules: Vec<String>,
    /// Only jobs that failed when they last ran
    #[arg(long)]
    failed: bool,
}

impl SelectArgs {
    pub fn selection(&self) -> Selection {
        let Self { clips, targets, rules, failed } = self.clone();
        Selection { clips, targets, rules, failed }
    }
}
