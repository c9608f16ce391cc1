//! What is known of each type of op: its schema, and how its settings are read and bound.

use std::sync::OnceLock;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Binder;
use crate::ops::{AnyOp, KINDS, Settings, Stage};
use crate::problem::{Place, Problem};

pub const SUB_STACK: &str = "stack";

/// The keys that every op takes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Common {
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

impl Default for Common {
    fn default() -> Self {
        Self { name: None, enabled: true, weight: 1.0, chains: None, max_lod: None }
    }
}

/// A table's schema and parser.
pub struct Form {
    make_schema: fn() -> Value,
    schema: OnceLock<Value>,
    parse: fn(Value) -> serde_json::Result<()>,
}

pub static COMMON: Form = Form::of::<Common>();

impl Form {
    const fn of<T: JsonSchema + serde::de::DeserializeOwned>() -> Self {
        let make_schema = || {
            SchemaSettings::default()
                .with(|s| s.inline_subschemas = true)
                .into_generator()
                .into_root_schema_for::<T>()
                .to_value()
        };
        Self { make_schema, schema: OnceLock::new(), parse: |table| serde_json::from_value::<T>(table).map(drop) }
    }

    pub fn schema(&self) -> &Value {
        self.schema.get_or_init(self.make_schema)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.schema()["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str)
    }

    /// Each key is tried alone, since every one has a default, so that one mistake hides no other.
    pub fn check(&self, key: &str, value: &Value, place: &Place) -> Option<Problem> {
        let schema = &self.schema()["properties"][key];
        if !finite(value) {
            return Some(place.error(crate::rig::NOT_SANE));
        }
        if let Err(error) = (self.parse)(json!({ key: value })) {
            let choices = choices(schema);
            return Some(match value.as_str() {
                Some(word) if !choices.is_empty() => place.unknown(key, word, choices),
                _ => place.error(format!(
                    "`{key}`: {}",
                    error.to_string().replace("f32", "a number").replace("u32", "a whole number")
                )),
            });
        }
        let (number, least, most) = (value.as_f64()?, schema["minimum"].as_f64(), schema["maximum"].as_f64());
        let bounds = [least.map(|least| format!("at least {least}")), most.map(|most| format!("at most {most}"))];
        (least.is_some_and(|least| number < least) || most.is_some_and(|most| number > most)).then(|| {
            place.error(format!("`{key}` must be {}", bounds.into_iter().flatten().collect::<Vec<_>>().join(" and ")))
        })
    }
}

/// TOML's `nan` and `inf` arrive as null.
fn finite(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Number(number) => number.as_f64().is_some_and(|number| number.abs() <= 1e6),
        Value::Array(items) => items.iter().all(finite),
        Value::Object(table) => table.values().all(finite),
        Value::Bool(_) | Value::String(_) => true,
    }
}

fn choices(schema: &Value) -> Vec<&str> {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let own = list("enum").chain([&schema["const"]]).filter_map(Value::as_str);
    own.chain(list("oneOf").chain(list("anyOf")).flat_map(choices)).collect()
}

pub struct Kind {
    pub name: &'static str,
    pub stage: Stage,
    pub form: Form,
    example: &'static str,
    pub bind: fn(Value, &mut Binder) -> Option<Box<dyn AnyOp>>,
}

impl Kind {
    pub const fn of<T: Settings>() -> Self {
        Self {
            name: T::NAME,
            stage: T::STAGE,
            form: Form::of::<T>(),
            example: T::EXAMPLE,
            bind: |table, binder| Some(Box::new(serde_json::from_value::<T>(table).ok()?.bind(binder)?)),
        }
    }
}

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
    let ops = KINDS.iter().map(|kind| info(kind.name, kind.form.schema(), kind.example));
    ops.chain([info(SUB_STACK, &sub_stack, SUB_STACK_EXAMPLE)]).collect()
}

/// The schema of any one op's table.
pub fn op_schema() -> Schema {
    let each: Vec<Value> = op_catalog().into_iter().map(|op| op.schema).collect();
    schemars::json_schema!({ "type": "object", "oneOf": each })
}
