//! An op stack: what is done to a pose, in order.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StackSpec {
    /// The ops, which run in this order.
    pub op: Vec<OpSpec>,
    /// Named sets of overrides.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub profiles: IndexMap<String, ProfileSpec>,
}

/// An op's table as written. Its keys depend on its `type`, and are checked with the stack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct OpSpec(pub Map<String, Value>);

impl JsonSchema for OpSpec {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "OpSpec".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        super::catalog::op_schema()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProfileSpec {
    /// A profile whose overrides apply first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extends: Option<String>,
    /// Settings to override, by the op's `name` or else its `type`.
    pub op: IndexMap<String, Map<String, Value>>,
}
