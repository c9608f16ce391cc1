//! Every place where a rig's file names a joint.

use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::text::{rename_keys, replace};

/// Where a joint is named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Site<'a> {
    /// `pelvis` or `root`.
    Top(&'a str),
    /// A chain's name, and `from` or `to`.
    ChainEnd(&'a str, &'a str),
    /// An entry of `twist`, `skip`, `follows` or `pins`, which detection can supply afresh.
    Listed,
    /// In a pose, a marker or a shape, which only a person can write.
    Authored,
}

/// Replaces each name with what `rename` gives. Where it gives nothing, an entry of a list or a
/// table goes, and any other mention stays.
pub(crate) fn rewrite(rig: &mut DocumentMut, rename: &mut dyn FnMut(&str, Site<'_>) -> Option<String>) {
    for key in ["pelvis", "root"] {
        single(rig.get_mut(key), &mut |name| rename(name, Site::Top(key)));
    }
    for (chain, table) in tables(rig.get_mut("chains")) {
        for end in ["from", "to"] {
            single(table.get_mut(end), &mut |name| rename(name, Site::ChainEnd(&chain, end)));
        }
        list(table.get_mut("skip"), &mut |name| rename(name, Site::Listed));
    }
    list(rig.get_mut("twist"), &mut |name| rename(name, Site::Listed));
    for key in ["follows", "pins"] {
        let Some(table) = rig.get_mut(key).and_then(Item::as_table_like_mut) else { continue };
        let mut lost = Vec::new();
        for (joint, other) in table.iter_mut() {
            if !single(Some(other), &mut |name| rename(name, Site::Listed)) {
                lost.push(joint.get().to_owned());
            }
        }
        rename_keys(table, |name| rename(name, Site::Listed).filter(|_| !lost.iter().any(|lost| lost == name)));
    }
    for (_, pose) in tables(rig.get_mut("poses")) {
        rename_keys(pose, |name| rename(name, Site::Authored));
    }
    for key in ["markers", "shapes"] {
        for (_, table) in tables(rig.get_mut(key)) {
            single(table.get_mut("joint"), &mut |name| rename(name, Site::Authored));
        }
    }
}

type Rename<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

/// False where `rename` gave nothing.
fn renamed(value: &mut Value, rename: Rename<'_>) -> bool {
    let Some(old) = value.as_str() else { return true };
    let Some(new) = rename(old) else { return false };
    if new != old {
        replace(value, new);
    }
    true
}

fn single(item: Option<&mut Item>, rename: Rename<'_>) -> bool {
    item.and_then(Item::as_value_mut).is_none_or(|value| renamed(value, rename))
}

fn list(item: Option<&mut Item>, rename: Rename<'_>) {
    if let Some(names) = item.and_then(Item::as_array_mut) {
        let mut kept = names.iter_mut().map(|name| renamed(name, rename)).collect::<Vec<_>>().into_iter();
        names.retain(|_| kept.next().unwrap_or(true));
    }
}

/// The tables in a table or a list, however they are written, with their keys.
fn tables(item: Option<&mut Item>) -> Vec<(String, &mut dyn TableLike)> {
    fn unnamed(table: &mut impl TableLike) -> (String, &mut dyn TableLike) {
        (String::new(), table)
    }
    match item {
        Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(unnamed).collect(),
        Some(Item::Value(Value::Array(items))) => {
            items.iter_mut().filter_map(Value::as_inline_table_mut).map(unnamed).collect()
        }
        item => {
            let entries = item.and_then(Item::as_table_like_mut).into_iter().flat_map(|table| table.iter_mut());
            entries.filter_map(|(key, item)| Some((key.get().to_owned(), item.as_table_like_mut()?))).collect()
        }
    }
}
