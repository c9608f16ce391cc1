//! The ops that a stack can hold, for schemas, the manual and editors.

use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::op::TableSchema;
use crate::ops::OP_TYPES;

pub const SUB_STACK: &str = "stack";

/// The keys that every op takes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CommonSettings {
    /// What profiles and reports call the op; its type, unless given.
    pub name: Option<String>,
    /// Set to false to switch the op off.
    pub enabled: bool,
    /// How much of the op's change is kept.
    #[schemars(range(min = 0, max = 1))]
    pub weight: f32,
    /// The target's chains that the op is limited to; all that suit it, unless given.
    pub chains: Option<Vec<String>>,
    /// The last level of detail at which the op runs. 0 is the finest.
    pub max_lod: Option<u32>,
}

impl Default for CommonSettings {
    fn default() -> Self {
        Self { name: None, enabled: true, weight: 1.0, chains: None, max_lod: None }
    }
}

pub static COMMON: TableSchema = TableSchema::of::<CommonSettings>();

pub struct OpInfo {
    pub name: &'static str,
    pub summary: String,
    /// Of the whole table, the keys that every op takes included.
    pub schema: Value,
    /// A stack in TOML, with comments.
    pub example: &'static str,
}

const SUB_STACK_EXAMPLE: &str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# All of the IK at half strength, and only close up.
[[op]]
type = "stack"
name = "ik"
weight = 0.5
max_lod = 0

[[op.op]]
type = "goals"
blend_to_source = 1.0

[[op.op]]
type = "solve"
"#;

pub fn op_catalog() -> Vec<OpInfo> {
    let info = |name: &'static str, own: &Value, example| {
        let summary = own["description"].as_str().unwrap_or_default().to_owned();
        let mut properties = Map::from_iter([("type".to_owned(), json!({ "const": name, "description": summary }))]);
        properties.extend(
            [own, COMMON.schema()].into_iter().filter_map(|schema| schema["properties"].as_object().cloned()).flatten(),
        );
        let schema = json!({ "type": "object", "description": summary, "required": ["type"], "properties": properties, "additionalProperties": false });
        OpInfo { name, summary, schema, example }
    };
    let sub_stack = json!({
        "description": "Groups ops, which all take its `enabled`, `weight`, `chains` and `max_lod` on top of their own.",
        "properties": { "op": { "description": "The ops in the group.", "type": "array", "items": { "type": "object" } } },
    });
    let ops = OP_TYPES.iter().map(|kind| info(kind.name, kind.table_schema.schema(), kind.example));
    ops.chain([info(SUB_STACK, &sub_stack, SUB_STACK_EXAMPLE)]).collect()
}

/// The schema of any one op's table.
pub fn op_schema() -> Schema {
    let each: Vec<Value> = op_catalog().into_iter().map(|op| op.schema).collect();
    schemars::json_schema!({ "type": "object", "oneOf": each })
}
