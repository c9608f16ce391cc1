//! The reference in `docs/ops.md` is generated from the ops' own settings, and each example in it runs.

use std::fmt::Write;

use rigcast_retarget::stack::{OpInfo, op_catalog};
use serde_json::{Map, Value};

use crate::kit::*;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/ops.md");
const MARK: &str = "<!-- Generated from here on: RIGCAST_BLESS=1 cargo test -p rigcast-retarget reference -->\n";

/// Has every name that the examples use.
pub fn example_target() -> Actor {
    let hunched = toml::from_str("spine_03 = [0, 0, 20]").unwrap();
    TALL.with_rig(|rig| _ = rig.poses.insert("hunched".into(), hunched))
}

fn prose(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}

/// As it would be typed: a default of 0.35 is stored as the nearest 32-bit number.
fn literal(value: &Value) -> String {
    match value {
        Value::Number(number) => (number.as_f64().unwrap() as f32).to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        other => other.to_string(),
    }
}

fn choices(schema: &Value) -> Vec<(&Value, String)> {
    let listed =
        schema["enum"].as_array().into_iter().flatten().chain(schema.get("const")).filter(|word| word.is_string());
    let nested =
        ["oneOf", "anyOf"].into_iter().flat_map(|key| schema[key].as_array().into_iter().flatten()).flat_map(choices);
    let described = if schema.get("const").is_some() { prose(schema) } else { String::new() };
    listed.map(|word| (word, described.clone())).chain(nested).collect()
}

fn rows(page: &mut String, prefix: &str, keys: &Map<String, Value>) {
    for (key, schema) in keys {
        let default = schema.get("default").filter(|value| !value.is_null()).map(literal);
        let default = default.filter(|text| !["[]", "{}", "\"\""].contains(&text.as_str()));
        let mut meaning = prose(schema);
        match (schema.get("minimum").map(literal), schema.get("maximum").map(literal)) {
            (Some(least), Some(most)) => write!(meaning, " From {least} to {most}.").unwrap(),
            (Some(least), None) => write!(meaning, " At least {least}.").unwrap(),
            _ => {}
        }
        for (word, said) in choices(schema) {
            write!(meaning, "<br>`{word}`{}{said}", if said.is_empty() { "" } else { ": " }).unwrap();
        }
        writeln!(
            page,
            "| `{prefix}{key}` | {} | {meaning} |",
            default.map_or(String::new(), |text| format!("`{text}`"))
        )
        .unwrap();
        if let Some(inner) = schema["items"]["properties"].as_object() {
            rows(page, &format!("{key}[]."), inner);
        }
    }
}

fn table(page: &mut String, op: &OpInfo, wanted: impl Fn(&str) -> bool) {
    let mut keys = op.schema["properties"].as_object().unwrap().clone();
    keys.retain(|key, _| key != "type" && wanted(key));
    if !keys.is_empty() {
        page.push_str("\n| key | default | meaning |\n|---|---|---|\n");
        rows(page, "", &keys);
    }
}

fn reference() -> String {
    let catalog = op_catalog();
    let is_common = |key: &str| catalog.iter().all(|op| op.schema["properties"].get(key).is_some());
    let links: Vec<String> = catalog.iter().map(|op| format!("[`{0}`](#{0})", op.name)).collect();
    let mut page = format!("\n## Reference\n\n{}\n\n### Keys of every op\n", links.join(" ·\n"));
    table(&mut page, &catalog[0], is_common);
    for op in &catalog {
        writeln!(page, "\n### {}\n\n{}", op.name, op.summary).unwrap();
        table(&mut page, op, |key| !is_common(key));
        writeln!(page, "\n```toml\n{}```", op.example).unwrap();
    }
    page
}

fn page() -> String {
    std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n")
}

#[test]
fn the_page_is_current() {
    let page = page();
    let wanted = format!("{}{MARK}{}", page.split_once(MARK).unwrap().0, reference());
    if std::env::var_os("RIGCAST_BLESS").is_some_and(|value| value == "1") {
        std::fs::write(PAGE, wanted).unwrap();
    } else {
        assert!(page == wanted, "docs/ops.md is stale; run this test with RIGCAST_BLESS=1");
    }
}

#[test]
fn every_op_and_key_is_described() {
    for op in op_catalog() {
        assert!(!op.summary.is_empty() && op.example.contains(&format!("type = \"{}\"", op.name)), "{}", op.name);
        for (key, schema) in op.schema["properties"].as_object().unwrap() {
            assert!(!prose(schema).is_empty(), "{}.{key}", op.name);
        }
    }
}

#[test]
fn every_example_passes_the_check_and_runs() {
    let (target, page) = (example_target(), page());
    let opening =
        page.split_once(MARK).unwrap().0.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
    let opening = opening.filter(|text| text.contains("[[op]]")).map(|text| text.replace("format = 1\n", ""));
    for example in op_catalog().iter().map(|op| op.example.to_owned()).chain(opening) {
        assert_eq!(stack(&example).check_for(target.character(), &[]), [], "{example}");
        let result = WALK.onto(&target, &example);
        assert!(
            result.is_finite()
                && result.bone(0, "hips", "leftFoot").distance(result.bone(17, "hips", "leftFoot")) > 0.2,
            "{example}"
        );
    }
}
