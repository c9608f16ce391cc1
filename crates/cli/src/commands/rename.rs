//! `rigcast chain` and `rigcast profile`

use std::path::Path;

use rigcast_workspace::{Project, rename_chain, rename_profile};

use super::edit::apply;
use crate::context::{Context, Outcome};

#[derive(clap::Subcommand)]
pub enum ChainAction {
    /// Rename a chain, in the maps, stacks, rules and clip files that name it too
    Rename {
        /// A rig's name, or its file
        rig: String,
        /// The chain's name
        chain: String,
        /// The new name
        to: String,
    },
    /// Remove a chain, and the styles, adjustments and reaches that move it
    Delete {
        /// A rig's name, or its file
        rig: String,
        /// The chain's name
        chain: String,
    },
}

#[derive(clap::Subcommand)]
pub enum ProfileAction {
    /// Rename a profile, in the export rules that apply it too
    Rename {
        /// A stack's name
        stack: String,
        /// The profile's name
        profile: String,
        /// The new name
        to: String,
    },
    /// Remove a profile, from the export rules that apply it too
    Delete {
        /// A stack's name
        stack: String,
        /// The profile's name
        profile: String,
    },
}

pub fn chain(action: ChainAction, context: &Context) -> anyhow::Result<Outcome> {
    let project = Project::around(Path::new("."));
    let edits = match action {
        ChainAction::Rename { rig, chain, to } => rename_chain(&project, &rig, &chain, Some(&to)),
        ChainAction::Delete { rig, chain } => rename_chain(&project, &rig, &chain, None),
    };
    apply(&edits?, Some(&project), context)
}

pub fn profile(action: ProfileAction, context: &Context) -> anyhow::Result<Outcome> {
    let project = Project::around(Path::new("."));
    let edits = match action {
        ProfileAction::Rename { stack, profile, to } => rename_profile(&project, &stack, &profile, Some(&to)),
        ProfileAction::Delete { stack, profile } => rename_profile(&project, &stack, &profile, None),
    };
    apply(&edits?, Some(&project), context)
}
