//! Which jobs a command is about.

use serde::{Deserialize, Serialize};

/// A job is selected if it matches one entry of every list that has any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// Globs over a clip's name, its source file's path or its output's path.
    pub clips: Vec<String>,
    pub targets: Vec<String>,
    pub rules: Vec<String>,
    /// Only jobs that failed when they last ran.
    pub failed: bool,
}
