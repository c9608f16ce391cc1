//! A chain map: which chain of a source drives each chain of a target.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MapSpec {
    /// The source's retarget pose: `auto`, `rest`, or the name of one of its rig's poses.
    pub source_pose: String,
    /// The target's retarget pose: `auto` (aligned to the source), `rest`, or a pose's name.
    pub target_pose: String,
    /// `target = "source"`, or `false` for a chain that holds its pose. Chains of one name pair by
    /// themselves.
    pub chains: IndexMap<String, ChainSource>,
}

impl Default for MapSpec {
    fn default() -> Self {
        Self { source_pose: Self::AUTO.into(), target_pose: Self::AUTO.into(), chains: IndexMap::new() }
    }
}

impl MapSpec {
    pub const AUTO: &str = "auto";
    pub const REST: &str = "rest";

    /// The name of the source chain that drives a target chain, should the source have it.
    pub fn source_of<'a>(&'a self, target_chain: &'a str) -> Option<&'a str> {
        match self.chains.get(target_chain) {
            Some(ChainSource::Chain(name)) => Some(name),
            Some(ChainSource::SameName(false)) => None,
            Some(ChainSource::SameName(true)) | None => Some(target_chain),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ChainSource {
    Chain(String),
    SameName(bool),
}
