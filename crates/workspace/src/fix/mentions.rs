//! Every place where a document names a joint.

use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::text::{rename_keys, replace};

/// Gives a joint's new name. Where it gives nothing, an entry of a list or a table goes, and any other mention stays.
pub(super) type Rename<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

/// Whose joints a mention is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RigRole {
    Source,
    Target,
}

/// The settings of ops that name joints: the op's type, the key, and whose joints they are.
const OP_KEYS: [(&str, &str, RigRole); 5] = [
    ("pin", "joints", RigRole::Target),
    ("filter", "joints", RigRole::Target),
    ("base_pose", "from", RigRole::Target),
    ("base_pose", "exclude", RigRole::Target),
    ("scale_source", "pivot", RigRole::Source),
];

/// `rename_listed` is for `twist`, `skip`, `follows` and `pins`, whose entries detection can supply afresh.
pub(super) fn rewrite_rig(rig: &mut DocumentMut, rename: Rename<'_>, rename_listed: Rename<'_>) {
    for key in ["pelvis", "root"] {
        rewrite(rig.get_mut(key), rename);
    }
    for chain in tables(rig.get_mut("chains")) {
        rewrite(chain.get_mut("from"), rename);
        rewrite(chain.get_mut("to"), rename);
        rewrite(chain.get_mut("skip"), rename_listed);
    }
    for key in ["twist", "follows", "pins"] {
        rewrite(rig.get_mut(key), rename_listed);
    }
    for pose in tables(rig.get_mut("poses")) {
        rename_keys(pose, &mut *rename);
    }
    for shape in tables(rig.get_mut("shapes")) {
        rewrite(shape.get_mut("joint"), rename);
    }
    for style in tables(rig.get_mut("style")) {
        rewrite(style.get_mut("joint"), rename);
    }
    rewrite_markers(rig.as_table_mut(), RigRole::Target, rename);
}

/// Adjustments too.
pub(super) fn rewrite_markers(table: &mut dyn TableLike, role: RigRole, rename: Rename<'_>) {
    for marker in tables(table.get_mut("markers")) {
        rewrite(marker.get_mut(if role == RigRole::Target { "joint" } else { "source_joint" }), rename);
    }
    for adjustment in tables(table.get_mut("adjust").filter(|_| role == RigRole::Target)) {
        rewrite(adjustment.get_mut("joint"), rename);
    }
}

pub(super) fn rewrite_stack(stack: &mut dyn TableLike, role: RigRole, rename: Rename<'_>) {
    let mut types = Vec::new();
    rewrite_ops(stack, role, rename, &mut types);
    for profile in tables(stack.get_mut("profiles")) {
        let Some(ops) = profile.get_mut("op").and_then(Item::as_table_like_mut) else { continue };
        for (name, kind) in &types {
            if let Some(settings) = ops.get_mut(name).and_then(Item::as_table_like_mut) {
                rewrite_settings(settings, kind, role, rename);
            }
        }
    }
}

/// Gathers each op's name and type in `types`, once.
fn rewrite_ops(stack: &mut dyn TableLike, role: RigRole, rename: Rename<'_>, types: &mut Vec<(String, String)>) {
    for op in tables(stack.get_mut("op")) {
        let text = |key: &str| op.get(key).and_then(Item::as_str).map(str::to_owned);
        let kind = text("type").unwrap_or_default();
        let named = (text("name").unwrap_or_else(|| kind.clone()), kind);
        rewrite_settings(op, &named.1, role, rename);
        if !types.contains(&named) {
            types.push(named);
        }
        rewrite_ops(op, role, rename, types);
    }
}

fn rewrite_settings(settings: &mut dyn TableLike, kind: &str, role: RigRole, rename: Rename<'_>) {
    for (_, key, _) in OP_KEYS.into_iter().filter(|&(op, _, owner)| op == kind && owner == role) {
        rewrite(settings.get_mut(key), rename);
    }
}

/// One name, a list of names, or a table of `joint = "joint"`.
fn rewrite(item: Option<&mut Item>, rename: Rename<'_>) {
    let Some(item) = item else { return };
    if let Some(pairs) = item.as_table_like_mut() {
        let mut lost = Vec::new();
        for (joint, other) in pairs.iter_mut() {
            if other.as_value_mut().is_some_and(|other| !renamed(other, rename)) {
                lost.push(joint.get().to_owned());
            }
        }
        rename_keys(pairs, |name| rename(name).filter(|_| !lost.iter().any(|lost| lost == name)));
    } else if let Some(names) = item.as_array_mut() {
        let mut kept = names.iter_mut().map(|name| renamed(name, rename)).collect::<Vec<_>>().into_iter();
        names.retain(|_| kept.next().unwrap_or(true));
    } else if let Some(name) = item.as_value_mut() {
        renamed(name, rename);
    }
}

/// False where `rename` gave nothing.
fn renamed(value: &mut Value, rename: Rename<'_>) -> bool {
    let Some(old) = value.as_str() else { return true };
    let Some(new) = rename(old) else { return false };
    if new != old {
        replace(value, new);
    }
    true
}

/// The tables in a table or a list, however they are written.
pub(super) fn tables(item: Option<&mut Item>) -> Vec<&mut dyn TableLike> {
    match item {
        Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(|table| table as _).collect(),
        Some(Item::Value(Value::Array(items))) => {
            items.iter_mut().filter_map(Value::as_inline_table_mut).map(|table| table as _).collect()
        }
        item => {
            let entries = item.and_then(Item::as_table_like_mut).into_iter().flat_map(|table| table.iter_mut());
            entries.filter_map(|(_, item)| item.as_table_like_mut()).collect()
        }
    }
}
