//! What `configs/review.toml` holds.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub const REVIEW_FILE: &str = "configs/review.toml";

/// What passes review. Every key has a default, and the file may be absent.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReviewDoc {
    /// Globs over clip names or source files: the clips that `review --pilots` tries.
    pub pilots: Vec<String>,
    /// How far a joint may move, in millimetres, before an approval goes stale.
    #[schemars(range(min = 0, max = 1000))]
    pub tolerance_mm: Option<f32>,
    /// Limits by the name of their check.
    pub limits: IndexMap<String, f32>,
    /// Other limits for some clips. Later ones win.
    #[serde(rename = "override")]
    pub overrides: Vec<LimitOverride>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub struct LimitOverride {
    /// Globs over clip names or source files; all clips unless given. One that starts with `!` leaves out.
    #[serde(default)]
    pub clips: Vec<String>,
    /// Only on these targets.
    #[serde(default)]
    pub targets: Vec<String>,
    pub limits: IndexMap<String, f32>,
}
