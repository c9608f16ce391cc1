//! Finds what a document's schema says of a place in it.

use std::sync::LazyLock;

use rigcast_config::{Kind, REVIEW_FILE, ReviewDoc, schema_of};
use rigcast_retarget::stack::{OpInfo, op_catalog};
use rigcast_review::Check;
use rigcast_rig::Key;
use serde_json::{Value, json};

use crate::view::ParsedDocument;

pub static OPS: LazyLock<Vec<OpInfo>> = LazyLock::new(op_catalog);

pub static REVIEW: LazyLock<Value> = LazyLock::new(|| {
    let mut schema = schema_of::<ReviewDoc>();
    let checks: Value = Check::ALL.iter().map(|check| (check.name(), json!({ "type": "number" }))).collect();
    schema["properties"]["limits"]["properties"] = checks.clone();
    schema["$defs"]["LimitOverride"]["properties"]["limits"]["properties"] = checks;
    schema
});

#[derive(Clone, Copy)]
pub struct Schema {
    root: &'static Value,
    node: &'static Value,
}

impl Schema {
    pub fn at(page: &ParsedDocument, path: &[Key]) -> Option<Self> {
        let (root, rest) = match op_at(page, path) {
            Some((op, rest)) => (&op.schema, rest),
            None if page.file == REVIEW_FILE => (&*REVIEW, path),
            None => (page.kind.schema(), path),
        };
        rest.iter().try_fold(Self { root, node: root }, |schema, key| schema.child(key))
    }

    /// The keys of a table, each once.
    pub fn keys(self) -> Vec<(&'static str, Self)> {
        let mut keys: Vec<(&str, Self)> = Vec::new();
        for (name, node) in self.forms().into_iter().filter_map(|form| form["properties"].as_object()).flatten() {
            if keys.iter().all(|(known, _)| known != name) {
                keys.push((name, Self { node, ..self }));
            }
        }
        keys
    }

    /// The values that it allows, where they can be listed, each with its description.
    pub fn choices(self) -> Vec<(Value, Option<&'static str>)> {
        let of = |form: &'static Value| {
            let listed = form["enum"].as_array().into_iter().flatten().chain(form.get("const")).cloned();
            let flags = [true, false].into_iter().filter(|_| has_type(form, "boolean")).map(Value::Bool);
            let described = form.get("const").and(form["description"].as_str());
            listed.chain(flags).filter(|value| !value.is_null()).map(move |value| (value, described))
        };
        self.forms().into_iter().flat_map(of).collect()
    }

    pub fn description(self) -> Option<&'static str> {
        self.forms().into_iter().find_map(|form| form["description"].as_str())
    }

    pub fn default(self) -> Option<&'static Value> {
        let is_shown = |value: &&Value| !value.is_null() && !value.is_object();
        self.node.get("default").filter(is_shown)
    }

    /// Whether it is written under a header.
    pub fn is_table(self) -> bool {
        let is_object = |schema: Self| schema.forms().into_iter().any(|form| has_type(form, "object"));
        is_object(self) || self.child(&Key::Index(0)).is_some_and(is_object)
    }

    fn child(self, key: &Key) -> Option<Self> {
        let forms = self.forms();
        let find = |pick: &dyn Fn(&'static Value) -> &'static Value| {
            forms.iter().copied().map(pick).find(|node| node.is_object())
        };
        let node = match key {
            Key::Name(name) => {
                find(&|form| &form["properties"][name]).or_else(|| find(&|form| &form["additionalProperties"]))
            }
            Key::Index(_) => find(&|form| &form["items"]),
        };
        Some(Self { node: node?, ..self })
    }

    /// The node, and all that it refers to or offers as alternatives.
    fn forms(self) -> Vec<&'static Value> {
        let target = self.node["$ref"].as_str().and_then(|pointer| self.root.pointer(pointer.strip_prefix('#')?));
        let others = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| self.node[key].as_array()).flatten();
        let inner = target.into_iter().chain(others).flat_map(|node| Self { node, ..self }.forms());
        [self.node].into_iter().chain(inner).collect()
    }
}

fn has_type(form: &Value, name: &str) -> bool {
    form["type"] == name || form["type"].as_array().is_some_and(|types| types.iter().any(|known| known == name))
}

/// The op whose settings `path` leads into, in its own table or a profile's, and the rest of the path.
fn op_at<'p>(page: &ParsedDocument, path: &'p [Key]) -> Option<(&'static OpInfo, &'p [Key])> {
    let stated = |path: &[Key]| page.words.values(path).first().copied();
    let (op_type, rest) = match path {
        _ if page.kind != Kind::Stack => return None,
        [Key::Name(profiles), _, _, Key::Name(name), rest @ ..] if profiles == "profiles" => {
            let named = page.words.0.iter().find(|word| word.text == *name && word.names().ends_with(&["op", "name"]));
            (named.and_then(|word| stated(&word.beside("type"))).unwrap_or(name), rest)
        }
        _ => {
            let depth =
                path.chunks(2).take_while(|pair| matches!(pair, [Key::Name(op), Key::Index(_)] if op == "op")).count();
            let (table, rest) = path.split_at(2 * depth);
            (stated(&[table, &["type".into()]].concat())?, rest)
        }
    };
    Some((OPS.iter().find(|op| op.name == op_type)?, rest))
}
