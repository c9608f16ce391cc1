//! What is true of one clip on every target.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

/// Frames are numbered from zero, as in the source file, and a range includes both its ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClipSpec {
    /// Whether the first frame is a calibration pose, to be used as the retarget pose and left out.
    #[serde(skip_serializing_if = "is_default")]
    pub calibration: Calibration,
    /// The floor's height in the source, in metres. It is found from the feet unless given.
    #[serde(skip_serializing_if = "is_default")]
    pub floor: Option<f32>,
    /// For a source chain, the ranges of frames in which it is planted, in place of those found.
    #[serde(skip_serializing_if = "is_default")]
    pub contacts: IndexMap<String, Vec<[usize; 2]>>,
    /// Places that a hand can be told to reach, beside those of the target's rig.
    #[serde(skip_serializing_if = "is_default")]
    pub markers: IndexMap<String, MarkerSpec>,
    /// When a hand is on a marker.
    #[serde(skip_serializing_if = "is_default")]
    pub reach: Vec<ReachSpec>,
    /// Named moments, such as a hit, which `events_to` writes beside the footsteps.
    #[serde(skip_serializing_if = "is_default")]
    pub events: Vec<EventSpec>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Calibration {
    /// It is one where it is a neutral pose from which the motion jumps away.
    #[default]
    Auto,
    FirstFrame,
    None,
}

/// Fixed in the world, unless it names a joint to ride on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MarkerSpec {
    /// A joint of the target, or of the `partner`'s.
    #[serde(skip_serializing_if = "is_default")]
    pub joint: Option<String>,
    /// The name of another performer of the scene.
    #[serde(skip_serializing_if = "is_default")]
    pub partner: Option<String>,
    /// Any node of the source's file, such as a prop or another character's hand.
    #[serde(skip_serializing_if = "is_default")]
    pub source_joint: Option<String>,
    /// Metres to the character's left, up and forward: from the origin, or from the joint at rest.
    pub position: [f32; 3],
    /// Degrees, intrinsic XYZ, from the hand as it lies in a T-pose.
    #[serde(skip_serializing_if = "is_default")]
    pub rotation: [f32; 3],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReachSpec {
    /// The target's chain whose goal goes to the marker.
    pub chain: String,
    pub marker: String,
    /// The first and last frame on the marker; the whole clip unless given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frames: Option<[usize; 2]>,
    /// The same in seconds of the source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seconds: Option<[f64; 2]>,
    /// Seconds to ease in before those frames, and out after them.
    #[serde(default = "default_ease")]
    pub ease: f32,
    /// Takes the marker's rotation too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub orient: bool,
}

fn default_ease() -> f32 {
    0.3
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EventSpec {
    /// What the game calls it.
    pub name: String,
    /// The chain that it is about, if any. A mirror swaps its side.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chain: Option<String>,
    /// A frame of the source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frame: Option<usize>,
    /// The same in seconds of the source.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(min = 0))]
    pub seconds: Option<f64>,
}
