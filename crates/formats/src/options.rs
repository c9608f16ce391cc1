//! What a caller can ask of reading and writing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rigcast_anim::{Space, Transform};
use serde::{Deserialize, Serialize};

/// What the position channels of a BVH joint do with its `OFFSET`. Readers disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BvhPositions {
    #[default]
    Replace,
    Add,
}

/// Which character to take from a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub enum Pick {
    /// The file's one character; a file with several is an error that lists them.
    #[default]
    Only,
    /// By a name in that list, or by its number there, from 1.
    Named(String),
    All,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReadOptions {
    /// Meshes, materials and textures. A source of motion does without them, and reads faster.
    pub meshes: bool,
    /// A target does without its clips.
    pub clips: bool,
    /// Where side files may lie, besides the file's own folder. If empty, the current folder.
    pub folders: Vec<PathBuf>,
    pub character: Pick,
    /// Nodes of the other characters that stay, with those above them, as plain nodes.
    pub kept_nodes: Vec<String>,
    pub bvh_positions: BvhPositions,
    /// The rate of a BVH file, in place of its `Frame Time`.
    pub bvh_fps: Option<f64>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            meshes: true,
            clips: true,
            folders: Vec::new(),
            character: Pick::Only,
            kept_nodes: Vec::new(),
            bvh_positions: BvhPositions::Replace,
            bvh_fps: None,
        }
    }
}

/// What VRMA needs to know of a character.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Humanoid {
    /// Joints by their VRM 1.0 role names.
    pub roles: BTreeMap<String, usize>,
    /// One local transform a joint, which stands the character in a T-pose.
    pub t_pose: Vec<Transform>,
    /// The height of the floor under that pose, in model space.
    pub floor: f32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WriteOptions {
    /// Meshes, materials and textures too, where the format holds them.
    pub mesh: bool,
    /// How the character stands, from its rig. It serves where the file states no axes or unit, and for VRMA.
    pub space: Option<Space>,
    /// For VRMA. A VRM or VRMA target needs none: its own table and rest pose are used.
    pub humanoid: Option<Humanoid>,
    /// Stored under the key `rigcast`, where the format has room.
    pub provenance: BTreeMap<String, String>,
}
