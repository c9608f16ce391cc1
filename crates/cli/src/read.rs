//! The flags that settle what a file leaves open, the same in every command.

use rigcast_formats::{BvhPositions, Pick, ReadOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the file")]
pub struct ReadArgs {
    /// The character to take from a file that holds several, by name or by number
    #[arg(long, value_name = "NAME")]
    character: Option<String>,
    /// Whether a BVH joint's position channels replace its OFFSET or add to it
    #[arg(long, value_name = "HOW", value_parser = ["replace", "add"])]
    bvh_positions: Option<String>,
    /// A BVH file's frame rate, in place of its Frame Time
    #[arg(long, value_name = "N")]
    bvh_fps: Option<f64>,
}

impl ReadArgs {
    pub fn options(&self) -> ReadOptions {
        let adds = self.bvh_positions.as_deref() == Some("add");
        ReadOptions {
            character: self.character.clone().map_or(Pick::Only, Pick::Named),
            bvh_positions: if adds { BvhPositions::Add } else { BvhPositions::Replace },
            bvh_fps: self.bvh_fps,
            ..ReadOptions::default()
        }
    }
}
