//! What an export rule holds.

use indexmap::IndexMap;
use rigcast_retarget::bake::RootLock;
use rigcast_rig::{MarkerSpec, ReachSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::edits::{ClipEdits, take_stated};

/// Which clips go onto which targets, and into which files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExportDoc {
    /// Source files: globs, files or folders.
    #[schemars(length(min = 1))]
    pub clips: Vec<String>,
    /// Source files to leave out: globs, files or folders.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Globs over the names of a file's takes; only those that match are built. One that starts with `!` leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub takes: Vec<String>,
    /// The rigs that a clip may take. With none, it takes whichever rig fits best.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    /// The rigs to retarget onto.
    #[schemars(length(min = 1))]
    pub targets: Vec<String>,
    /// The maps to use where a pair of rigs has several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub maps: Vec<String>,
    /// Output paths, such as "out/{target}/{clip}.glb". The extension picks the format.
    #[schemars(length(min = 1))]
    pub to: Vec<String>,
    /// Where to write each clip's footsteps and other events, as JSON: "out/{target}/{clip}.json". They then also go into
    /// the clips as curves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events_to: Vec<String>,
    /// Puts the target's mesh into each output.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mesh: bool,
    /// Where to write each target once, with its mesh and no clips.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub character_to: Vec<String>,
    /// Gives a target that has no root joint one on the floor, to carry root motion.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub add_root: bool,
    #[serde(flatten)]
    pub settings: Settings,
    /// Other settings for some clips. Later ones win.
    #[serde(default, rename = "override", skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<Override>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Override {
    /// Globs over clip names or source files. One that starts with `!` leaves out. With `targets`, all unless given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clips: Vec<String>,
    /// Only on these targets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// A file of configs/stacks, or a built-in stack: "default" or "fk".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
    /// Profiles of the stack to apply, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profiles: Option<Vec<String>>,
    /// The level of detail: ops with a lower `max_lod` are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lod: Option<u32>,
    /// Frames a second; the source's unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1000))]
    pub fps: Option<f64>,
    #[serde(flatten)]
    pub edits: ClipEdits,
    /// Swaps left and right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mirror: Option<bool>,

    /// Holds the root still, so that the clip plays in place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_lock: Option<RootLock>,
    /// Drops keys as long as no point of the skin moves by more than this many millimetres.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1000))]
    pub max_error_mm: Option<f32>,
    /// Goes before each clip's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// Goes after each clip's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suffix: Option<String>,
    /// Text to replace in each clip's name, in order and whatever its case: `{ old = "new" }`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replace: Option<IndexMap<String, String>>,
    /// Places that a hand can be told to reach.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub markers: IndexMap<String, MarkerSpec>,
    /// When a hand is on a marker.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reach: Vec<ReachSpec>,
}

impl Settings {
    /// Takes what `later` states. Markers and reaches add up.
    pub fn apply(&mut self, later: &Self) {
        take_stated!(self, later: stack, profiles, lod, fps, mirror, root_lock, max_error_mm, prefix, suffix, replace);
        self.edits.apply(&later.edits);
        self.markers.extend(later.markers.clone());
        self.reach.extend(later.reach.iter().cloned());
    }
}
