//! What the manifest and the rig, map and clip files hold.

use rigcast_rig::{ClipSpec, MapSpec, RigSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ClipEdits, SharedCache};

/// Marks the root of a workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Manifest {
    /// Folders outside the root that count as the workspace: a capture share, the game's project.
    pub folders: Vec<String>,
    /// The most that the cache of solved clips may hold, in megabytes.
    pub cache_mb: u32,
    /// About the most memory that clips may take during a build, in megabytes.
    pub memory_mb: u32,
    /// A cache that several machines share, in a folder or an S3 bucket.
    pub shared_cache: SharedCache,
}

impl Default for Manifest {
    fn default() -> Self {
        Self { folders: Vec::new(), cache_mb: 4096, memory_mb: 384, shared_cache: SharedCache::default() }
    }
}

/// A character, or the joints that a family of clips shares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RigDoc {
    /// The character's file. A target needs one; a source's lends its rest pose to clips with none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asset: Option<String>,
    /// Which one, where the asset holds several characters: its name, or its number from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub character: Option<String>,
    /// Hip to ankle, in the asset's own units, when the rig was last fitted to it. `rig fix` tells from this that
    /// the character was rescaled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub leg_length: Option<f32>,
    /// The asset's meshes that are left out, by the names of their nodes: globs, of which one that starts with `!` keeps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hide: Vec<String>,
    /// Other assets that the character carries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64))]
    pub attach: Vec<Attachment>,
    #[serde(flatten)]
    pub spec: RigSpec,
}

/// An asset on a socket, such as a sword in a hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attachment {
    pub asset: String,
    /// The joint that carries it.
    pub joint: String,
    /// Metres from that joint to the asset's origin, along the joint's own X, Y and Z.
    #[serde(default)]
    pub position: [f32; 3],
    /// Degrees, intrinsic XYZ, from the joint's axes to the asset's.
    #[serde(default)]
    pub rotation: [f32; 3],
    /// Multiplies its own size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.0001, max = 10000))]
    pub scale: Option<f32>,
}

/// Which chain of a source rig drives each chain of a target rig.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MapDoc {
    /// The rig that the clips are on.
    pub source: String,
    /// The rig that they go onto.
    pub target: String,
    #[serde(flatten)]
    pub spec: MapSpec,
}

/// What is true of one clip on every target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClipDoc {
    /// The source file.
    pub file: String,
    /// The take, where the file has several. With none, this is about them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub take: Option<String>,
    /// Which one, where the file holds several characters: its name, or its number from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub character: Option<String>,
    /// Whether a BVH joint's position channels replace its OFFSET, or add to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bvh_positions: Option<BvhPositions>,
    /// A BVH or SMPL file's frames a second, where its own rate is wrong or missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 10000))]
    pub bvh_fps: Option<f64>,
    #[serde(flatten)]
    pub edits: ClipEdits,
    #[serde(flatten)]
    pub spec: ClipSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BvhPositions {
    Replace,
    Add,
}
