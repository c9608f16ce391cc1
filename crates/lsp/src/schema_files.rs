//! The schemas as files, for editors and tools that do not run the language server.

use rigcast_config::Kind;
use serde_json::{Value, json};

/// Each file's name and text.
pub fn schema_files() -> Vec<(String, String)> {
    let name = |kind| if kind == Kind::Manifest { "rigcast".to_owned() } else { format!("{kind:?}").to_lowercase() };
    let file = |(name, schema): (String, &Value)| {
        let mut schema = schema.clone();
        allow_lone_strings(&mut schema);
        let required = schema["required"].as_array().into_iter().flatten().cloned();
        schema["required"] = [json!("format")].into_iter().chain(required).collect();
        schema["title"] = json!(name);
        (format!("{name}.json"), format!("{schema:#}\n"))
    };
    let kinds = Kind::ALL.into_iter().map(|kind| (name(kind), kind.schema()));
    kinds.chain([("review".to_owned(), &*crate::schema::REVIEW)]).map(file).collect()
}

/// rigcast reads a lone string as a list of one, so other validators must too.
fn allow_lone_strings(schema: &mut Value) {
    if schema["items"]["type"] == "string" {
        schema["type"] = json!(["array", "string"]);
    }
    match schema {
        Value::Object(table) => table.values_mut().for_each(allow_lone_strings),
        Value::Array(items) => items.iter_mut().for_each(allow_lone_strings),
        _ => {}
    }
}
