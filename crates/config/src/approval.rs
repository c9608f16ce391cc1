//! What was decided about one output. Each has its own file, so that two people who review
//! different clips never touch the same lines.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const APPROVALS_FOLDER: &str = "configs/approvals";

/// The file that holds an output's approval: its own path, below the folder of approvals.
pub fn approval_file(output: &str) -> String {
    let parts = output.split('/').map(|part| match part {
        ".." => "_up".to_owned(),
        "" => "_root".to_owned(),
        _ => part.replace(':', "_"),
    });
    format!("{APPROVALS_FOLDER}/{}.toml", parts.collect::<Vec<_>>().join("/"))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApprovalDoc {
    pub output: String,
    pub verdict: Decision,
    /// Why; a rejection always says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The first and last frame that a rejection is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frames: Option<[usize; 2]>,
    /// The release that made the output.
    pub rigcast: String,
    /// Metres in one unit of the target.
    pub unit: f64,
    /// The verdict holds while no joint is further than this from where it was.
    pub tolerance_mm: f64,
    /// A hash of the meaning of each input.
    pub inputs: BTreeMap<String, String>,
    /// Findings that are let pass, by their check.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub waived: BTreeMap<String, Waiver>,
    /// By the clip's name.
    pub clips: BTreeMap<String, ClipRecord>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Accepted,
    Rejected,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waiver {
    pub reason: String,
    /// For each part that was over the limit, its figure. The waiver lapses when that worsens.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub figures: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClipRecord {
    pub fps: f64,
    pub frames: usize,
    /// A sketch of the motion, from which a later one's distance is told.
    pub fingerprint: String,
    /// By check.
    pub measures: BTreeMap<String, f64>,
}
