//! Applies profiles to a stack, flattens its sub-stacks, and checks every key.

use rigcast_rig::{Checked, Document, DocumentPath, Problem};
use serde_json::{Map, Value};

use super::catalog::{COMMON, CommonSettings, SUB_STACK};
use super::{ProfileSpec, Setting, StackSpec, WrittenOp, order};
use crate::op::OpType;
use crate::ops::OP_TYPES;

const MAX_DEPTH: usize = 8;
const MAX_OPS: usize = 256;

/// An op that is switched on, with all that its profiles and sub-stacks say of it.
#[derive(Clone)]
pub struct ResolvedOp {
    pub kind: &'static OpType,
    pub name: String,
    pub path: DocumentPath,
    pub weight: f32,
    pub max_lod: u32,
    /// Each name with the place that gave it.
    pub chains: Option<Vec<(String, DocumentPath)>>,
    /// Every chain that it or a sub-stack around it names, even one that the other leaves out.
    pub named: Vec<(String, DocumentPath)>,
    pub settings: Map<String, Value>,
}

impl ResolvedOp {
    /// An op that the stack implies, with its default settings.
    pub fn implied(name: &str) -> Option<Self> {
        let (kind, path) = (OP_TYPES.iter().find(|kind| kind.name == name)?, DocumentPath::root(Document::Stack));
        Some(Self {
            kind,
            name: name.to_owned(),
            path,
            weight: 1.0,
            max_lod: u32::MAX,
            chains: None,
            named: Vec::new(),
            settings: Map::new(),
        })
    }
}

pub fn resolve(stack: &StackSpec, profiles: &[String]) -> Checked<Vec<ResolvedOp>> {
    let mut problems = Vec::new();
    let mut ops = flatten(stack, profiles, &mut problems);
    problems.extend(order::check(&ops));
    if !stack.op.iter().any(|op| holds_solve(&op.0)) {
        order::add_missing_solve(&mut ops);
    }
    Checked::new(Some(ops), problems)
}

/// A `solve` that is switched off counts, so that it stays off.
fn holds_solve(table: &Map<String, Value>) -> bool {
    let inner = table.get("op").and_then(Value::as_array).into_iter().flatten();
    table.get("type").is_some_and(|kind| kind == "solve") || inner.filter_map(Value::as_object).any(holds_solve)
}

/// The ops that can be made sense of, with their faulty keys left out.
pub fn flatten(stack: &StackSpec, profiles: &[String], problems: &mut Vec<Problem>) -> Vec<ResolvedOp> {
    walk(stack, profiles, problems).0
}

/// The ops that are switched on, and all of them as they were written.
pub fn walk(stack: &StackSpec, profiles: &[String], problems: &mut Vec<Problem>) -> (Vec<ResolvedOp>, Vec<WrittenOp>) {
    let document = DocumentPath::root(Document::Stack);
    let layers = profiles.iter().flat_map(|name| ancestry(stack, name, &document.at("profiles"), problems)).collect();
    let mut walk = Walk { layers, names: Vec::new(), ops: Vec::new(), written: Vec::new(), problems };
    let tables: Vec<&Map<String, Value>> = stack.op.iter().map(|op| &op.0).collect();
    walk.tables(
        &tables,
        &document.at("op"),
        &Scope {
            enabled: true,
            weight: 1.0,
            max_lod: u32::MAX,
            chains: None,
            named: Vec::new(),
            written: Vec::new(),
            depth: 0,
        },
    );
    for (profile, path) in &walk.layers {
        for name in profile.op.keys().filter(|name| !walk.names.contains(name)) {
            walk.problems.push(path.key(name).unknown("op", name, walk.names.iter().map(String::as_str)));
        }
    }
    if stack.op.is_empty() {
        walk.problems.push(document.error("the stack has no ops, so nothing would move; start with `pelvis` and `fk`"));
    }
    (walk.ops, walk.written)
}

/// A profile after those that it extends, each with the place of its overrides.
fn ancestry<'a>(
    stack: &'a StackSpec,
    name: &str,
    profiles: &DocumentPath,
    problems: &mut Vec<Problem>,
) -> Vec<(&'a ProfileSpec, DocumentPath)> {
    let mut line: Vec<(&String, &ProfileSpec)> = Vec::new();
    let mut next = Some((name, profiles.clone()));
    while let Some((name, path)) = next.take() {
        match stack.profiles.get_key_value(name) {
            None => problems.push(path.unknown("profile", name, stack.profiles.keys().map(String::as_str))),
            Some(_) if line.iter().any(|(seen, _)| *seen == name) => {
                problems.push(path.error(format!("\"{name}\" extends itself")))
            }
            Some((name, profile)) => {
                line.push((name, profile));
                next = profile.extends.as_deref().map(|parent| (parent, profiles.at(name).at("extends")));
            }
        }
    }
    line.into_iter().rev().map(|(name, profile)| (profile, profiles.at(name).at("op"))).collect()
}

struct Scope {
    enabled: bool,
    weight: f32,
    max_lod: u32,
    chains: Option<Vec<(String, DocumentPath)>>,
    named: Vec<(String, DocumentPath)>,
    written: Vec<Setting>,
    depth: usize,
}

struct Walk<'a> {
    layers: Vec<(&'a ProfileSpec, DocumentPath)>,
    names: Vec<String>,
    ops: Vec<ResolvedOp>,
    written: Vec<WrittenOp>,
    problems: &'a mut Vec<Problem>,
}

impl Walk<'_> {
    fn tables(&mut self, tables: &[&Map<String, Value>], path: &DocumentPath, scope: &Scope) {
        for (index, table) in tables.iter().enumerate() {
            if scope.depth > MAX_DEPTH || self.names.len() >= MAX_OPS {
                let message = format!("a stack holds at most {MAX_OPS} ops, nested at most {MAX_DEPTH} deep");
                return self.problems.push(path.at(index).error(message));
            }
            self.table(table, &path.at(index), scope);
        }
    }

    fn table(&mut self, table: &Map<String, Value>, path: &DocumentPath, outer: &Scope) {
        let Some(type_name) = table.get("type").and_then(Value::as_str) else {
            return self.problems.push(path.error("an op needs a `type`, such as \"pelvis\" or \"fk\""));
        };
        let kind = OP_TYPES.iter().find(|kind| kind.name == type_name);
        let name = table.get("name").and_then(Value::as_str).unwrap_or(type_name).to_owned();
        self.names.push(name.clone());
        if kind.is_none() && type_name != SUB_STACK {
            let known = OP_TYPES.iter().map(|kind| kind.name).chain([SUB_STACK]);
            return self.problems.push(path.at("type").unknown("op type", type_name, known));
        }

        let own = table
            .iter()
            .filter(|(key, _)| *key != "type" && (kind.is_some() || *key != "op"))
            .map(|entry| (entry, path.clone()));
        let overrides = self.layers.iter().filter_map(|(profile, path)| Some((profile.op.get(&name)?, path.at(&name))));
        let overrides = overrides.flat_map(|(table, path)| table.iter().map(move |entry| (entry, path.clone())));
        let (mut common, mut settings, mut chains_path) = (Map::new(), Map::new(), path.clone());
        let mut written: Vec<Setting> = Vec::new();
        for ((key, value), path) in own.chain(overrides) {
            let forms = || [&COMMON].into_iter().chain(kind.map(|kind| &kind.table_schema));
            let Some(table_schema) = forms().find(|table_schema| table_schema.keys().any(|known| known == key)) else {
                self.problems.push(path.key(key).unknown(
                    "key",
                    key,
                    forms().flat_map(|table_schema| table_schema.keys()),
                ));
                continue;
            };
            let value = &table_schema.normalize(key, value);
            match table_schema.check(key, value, &path.at(key)) {
                Some(problem) => self.problems.push(problem),
                None if std::ptr::eq(table_schema, &COMMON) => _ = common.insert(key.clone(), value.clone()),
                None => _ = settings.insert(key.clone(), value.clone()),
            }
            let overridden = written.iter().position(|setting| setting.key == *key).map(|place| written.remove(place));
            let otherwise = overridden
                .map_or_else(|| table_schema.schema()["properties"][key]["default"].clone(), |setting| setting.value);
            let is_redundant = *value == otherwise
                || value.as_f64().zip(otherwise.as_f64()).is_some_and(|(own, other)| own as f32 == other as f32);
            let (op, place) = (name.clone(), path.at(key).keys().to_vec());
            written.push(Setting { op, key: key.clone(), value: value.clone(), path: place, is_redundant });
            if key == "chains" {
                chains_path = path.at(key);
            }
        }

        let common: CommonSettings = serde_json::from_value(common.into()).unwrap_or_default();
        let allowed =
            |name: &String| outer.chains.as_ref().is_none_or(|outer| outer.iter().any(|(known, _)| known == name));
        let listed: Option<Vec<(String, DocumentPath)>> =
            common.chains.map(|names| names.into_iter().zip((0..).map(|index| chains_path.at(index))).collect());
        let kept = |listed: Vec<(String, DocumentPath)>| listed.into_iter().filter(|(name, _)| allowed(name)).collect();
        let scope = Scope {
            enabled: outer.enabled && common.enabled,
            weight: outer.weight * common.weight,
            max_lod: outer.max_lod.min(common.max_lod.unwrap_or(u32::MAX)),
            named: outer.named.iter().chain(listed.iter().flatten()).cloned().collect(),
            chains: listed.map(kept).or_else(|| outer.chains.clone()),
            written: [&outer.written[..], &written].concat(),
            depth: outer.depth + 1,
        };
        let Some(kind) = kind else {
            let inner = table
                .get("op")
                .and_then(Value::as_array)
                .and_then(|ops| ops.iter().map(Value::as_object).collect::<Option<Vec<_>>>());
            return match inner {
                Some(inner) => self.tables(&inner, &path.at("op"), &scope),
                None => self.problems.push(path.error("a sub-stack needs ops of its own, each under [[op.op]]")),
            };
        };
        let (place, own) = (path.keys().to_vec(), scope.written.clone());
        self.written.push(WrittenOp { kind: kind.name, name: name.clone(), path: place, settings: own });
        if scope.enabled && scope.weight > 0.0 {
            let Scope { weight, max_lod, chains, named, .. } = scope;
            self.ops.push(ResolvedOp { kind, name, path: path.clone(), weight, max_lod, chains, named, settings });
        }
    }
}
