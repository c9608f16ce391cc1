//! What is known of a type of op: its schema, and how its settings are read and bound.

use std::sync::OnceLock;

use rigcast_rig::{DocumentPath, OUT_OF_RANGE, Problem};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{AnyOp, Binder, OpSettings, Stage};

/// A table's schema and parser.
pub struct TableSchema {
    make_schema: fn() -> Value,
    schema: OnceLock<Value>,
    parse: fn(Value) -> serde_json::Result<()>,
}

impl TableSchema {
    pub const fn of<T: JsonSchema + serde::de::DeserializeOwned>() -> Self {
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

    /// The value, or a list of it where it is a lone string and the key takes a list.
    pub fn normalize(&self, key: &str, value: &Value) -> Value {
        let is_read = |value: &Value| (self.parse)(json!({ key: value })).is_ok();
        let list = json!([value]);
        if value.is_string() && !is_read(value) && is_read(&list) { list } else { value.clone() }
    }

    /// Each key is tried alone, since every one has a default, so that one mistake hides no other.
    pub fn check(&self, key: &str, value: &Value, path: &DocumentPath) -> Option<Problem> {
        let schema = &self.schema()["properties"][key];
        if !finite(value) {
            return Some(path.error(OUT_OF_RANGE));
        }
        if let Err(error) = (self.parse)(json!({ key: value })) {
            let choices = choices(schema);
            return Some(match value.as_str() {
                Some(word) if !choices.is_empty() => path.unknown(key, word, choices),
                _ => path.error(format!(
                    "`{key}`: {}",
                    error.to_string().replace("f32", "a number").replace("u32", "a whole number")
                )),
            });
        }
        let (number, min, max) = (value.as_f64()?, schema["minimum"].as_f64(), schema["maximum"].as_f64());
        let bounds = [min.map(|min| format!("at least {min}")), max.map(|max| format!("at most {max}"))];
        (min.is_some_and(|min| number < min) || max.is_some_and(|max| number > max)).then(|| {
            path.error(format!("`{key}` must be {}", bounds.into_iter().flatten().collect::<Vec<_>>().join(" and ")))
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

pub struct OpType {
    pub name: &'static str,
    pub stage: Stage,
    pub table_schema: TableSchema,
    pub example: &'static str,
    pub bind: fn(Value, &mut Binder) -> Option<Box<dyn AnyOp>>,
}

impl OpType {
    pub const fn of<T: OpSettings>() -> Self {
        Self {
            name: T::NAME,
            stage: T::STAGE,
            table_schema: TableSchema::of::<T>(),
            example: T::EXAMPLE,
            bind: |table, binder| Some(Box::new(serde_json::from_value::<T>(table).ok()?.bind(binder)?)),
        }
    }
}
