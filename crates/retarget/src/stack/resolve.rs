//! Applies profiles to a stack, flattens its sub-stacks, and checks every key.

use serde_json::{Map, Value};

use super::catalog::{COMMON, Common, Kind, SUB_STACK};
use super::order;
use crate::ops::KINDS;
use crate::problem::{Checked, Document, Place, Problem};
use crate::spec::{ProfileSpec, StackSpec};

const MOST_DEPTH: usize = 8;
const MOST_OPS: usize = 256;

/// An op that is switched on, with all that its profiles and sub-stacks say of it.
#[derive(Clone)]
pub struct Resolved {
    pub kind: &'static Kind,
    pub name: String,
    pub place: Place,
    pub weight: f32,
    pub max_lod: u32,
    /// Each name with the place that gave it.
    pub chains: Option<Vec<(String, Place)>>,
    /// Every chain that it or a sub-stack around it names, even one that the other leaves out.
    pub named: Vec<(String, Place)>,
    pub settings: Map<String, Value>,
}

impl Resolved {
    /// An op that the stack implies, with its default settings.
    pub fn implied(name: &str) -> Option<Self> {
        let (kind, place) = (KINDS.iter().find(|kind| kind.name == name)?, Place::root(Document::Stack));
        Some(Self {
            kind,
            name: name.to_owned(),
            place,
            weight: 1.0,
            max_lod: u32::MAX,
            chains: None,
            named: Vec::new(),
            settings: Map::new(),
        })
    }
}

pub fn resolve(stack: &StackSpec, profiles: &[String]) -> Checked<Vec<Resolved>> {
    let mut problems = Vec::new();
    let mut ops = settle(stack, profiles, &mut problems);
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
pub fn settle(stack: &StackSpec, profiles: &[String], problems: &mut Vec<Problem>) -> Vec<Resolved> {
    let top = Place::root(Document::Stack);
    let layers = profiles.iter().flat_map(|name| ancestry(stack, name, &top.at("profiles"), problems)).collect();
    let mut walk = Walk { layers, names: Vec::new(), ops: Vec::new(), problems };
    let tables: Vec<&Map<String, Value>> = stack.op.iter().map(|op| &op.0).collect();
    walk.tables(
        &tables,
        &top.at("op"),
        &Scope { enabled: true, weight: 1.0, max_lod: u32::MAX, chains: None, named: Vec::new(), depth: 0 },
    );
    for (profile, place) in &walk.layers {
        for name in profile.op.keys().filter(|name| !walk.names.contains(name)) {
            walk.problems.push(place.key(name).unknown("op", name, walk.names.iter().map(String::as_str)));
        }
    }
    if stack.op.is_empty() {
        walk.problems.push(top.error("the stack has no ops, so nothing would move; start with `pelvis` and `fk`"));
    }
    walk.ops
}

/// A profile after those that it extends, each with the place of its overrides.
fn ancestry<'a>(
    stack: &'a StackSpec,
    name: &str,
    profiles: &Place,
    problems: &mut Vec<Problem>,
) -> Vec<(&'a ProfileSpec, Place)> {
    let mut line: Vec<(&String, &ProfileSpec)> = Vec::new();
    let mut next = Some((name, profiles.clone()));
    while let Some((name, place)) = next.take() {
        match stack.profiles.get_key_value(name) {
            None => problems.push(place.unknown("profile", name, stack.profiles.keys().map(String::as_str))),
            Some(_) if line.iter().any(|(seen, _)| *seen == name) => {
                problems.push(place.error(format!("\"{name}\" extends itself")))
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
    chains: Option<Vec<(String, Place)>>,
    named: Vec<(String, Place)>,
    depth: usize,
}

struct Walk<'a> {
    layers: Vec<(&'a ProfileSpec, Place)>,
    names: Vec<String>,
    ops: Vec<Resolved>,
    problems: &'a mut Vec<Problem>,
}

impl Walk<'_> {
    fn tables(&mut self, tables: &[&Map<String, Value>], place: &Place, scope: &Scope) {
        for (index, table) in tables.iter().enumerate() {
            if scope.depth > MOST_DEPTH || self.names.len() >= MOST_OPS {
                let message = format!("a stack holds at most {MOST_OPS} ops, nested at most {MOST_DEPTH} deep");
                return self.problems.push(place.at(index).error(message));
            }
            self.table(table, &place.at(index), scope);
        }
    }

    fn table(&mut self, table: &Map<String, Value>, place: &Place, outer: &Scope) {
        let Some(type_name) = table.get("type").and_then(Value::as_str) else {
            return self.problems.push(place.error("an op needs a `type`, such as \"pelvis\" or \"fk\""));
        };
        let kind = KINDS.iter().find(|kind| kind.name == type_name);
        let name = table.get("name").and_then(Value::as_str).unwrap_or(type_name).to_owned();
        self.names.push(name.clone());
        if kind.is_none() && type_name != SUB_STACK {
            let known = KINDS.iter().map(|kind| kind.name).chain([SUB_STACK]);
            return self.problems.push(place.at("type").unknown("op type", type_name, known));
        }

        let own = table
            .iter()
            .filter(|(key, _)| *key != "type" && (kind.is_some() || *key != "op"))
            .map(|entry| (entry, place.clone()));
        let overrides =
            self.layers.iter().filter_map(|(profile, place)| Some((profile.op.get(&name)?, place.at(&name))));
        let overrides = overrides.flat_map(|(table, place)| table.iter().map(move |entry| (entry, place.clone())));
        let (mut common, mut settings, mut chains_place) = (Map::new(), Map::new(), place.clone());
        for ((key, value), place) in own.chain(overrides) {
            let forms = || [&COMMON].into_iter().chain(kind.map(|kind| &kind.form));
            let Some(form) = forms().find(|form| form.keys().any(|known| known == key)) else {
                self.problems.push(place.key(key).unknown("key", key, forms().flat_map(|form| form.keys())));
                continue;
            };
            match form.check(key, value, &place.at(key)) {
                Some(problem) => self.problems.push(problem),
                None if std::ptr::eq(form, &COMMON) => _ = common.insert(key.clone(), value.clone()),
                None => _ = settings.insert(key.clone(), value.clone()),
            }
            if key == "chains" {
                chains_place = place.at(key);
            }
        }

        let common: Common = serde_json::from_value(common.into()).unwrap_or_default();
        let allowed =
            |name: &String| outer.chains.as_ref().is_none_or(|outer| outer.iter().any(|(known, _)| known == name));
        let listed: Option<Vec<(String, Place)>> =
            common.chains.map(|names| names.into_iter().zip((0..).map(|index| chains_place.at(index))).collect());
        let kept = |listed: Vec<(String, Place)>| listed.into_iter().filter(|(name, _)| allowed(name)).collect();
        let scope = Scope {
            enabled: outer.enabled && common.enabled,
            weight: outer.weight * common.weight,
            max_lod: outer.max_lod.min(common.max_lod.unwrap_or(u32::MAX)),
            named: outer.named.iter().chain(listed.iter().flatten()).cloned().collect(),
            chains: listed.map(kept).or_else(|| outer.chains.clone()),
            depth: outer.depth + 1,
        };
        let Some(kind) = kind else {
            let inner = table
                .get("op")
                .and_then(Value::as_array)
                .and_then(|ops| ops.iter().map(Value::as_object).collect::<Option<Vec<_>>>());
            return match inner {
                Some(inner) => self.tables(&inner, &place.at("op"), &scope),
                None => self.problems.push(place.error("a sub-stack needs ops of its own, each under [[op.op]]")),
            };
        };
        if scope.enabled && scope.weight > 0.0 {
            let Scope { weight, max_lod, chains, named, .. } = scope;
            self.ops.push(Resolved { kind, name, place: place.clone(), weight, max_lod, chains, named, settings });
        }
    }
}
