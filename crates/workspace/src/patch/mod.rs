//! Changes one value of a TOML document, and as little of its text as can be.

mod comments;
mod list;
#[cfg(test)]
mod tests;
mod value;

use rigcast_config::{Diagnostic, FORMAT, Kind};
use rigcast_retarget::stack::StackSpec;
use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item};

use self::comments::Comments;
use crate::text::{TomlFile, rename_keys};
use crate::{Edits, Project, compose};

const MAX_KEYS: usize = 32;

/// In a list, a key is an index from zero.
#[derive(Clone, Debug)]
pub enum Patch {
    /// Tables on the way are made.
    Set(Json),
    /// Before the item at the last key, or at the list's end.
    Insert(Json),
    Remove,
    /// To these keys, as they count once the item is out of its list.
    Move(Vec<String>),
    Rename(String),
}

/// A document that does not exist starts as the built-in stack of its name, or else empty.
pub fn patch(project: &Project, file: &str, keys: &[String], change: &Patch) -> Result<Edits, Diagnostic> {
    let workspace = project.workspace()?;
    let (kind, name) = Kind::of(file).ok_or_else(|| Diagnostic::error("is no document").in_file(file))?;
    let new = || match StackSpec::built_in(name).filter(|_| kind == Kind::Stack) {
        Some(stack) => compose::stack(&stack),
        None => format!("format = {FORMAT}\n"),
    };
    let text = crate::documents::text_of(workspace, file).map_or_else(new, str::to_owned);
    let mut toml = TomlFile::parse(workspace.path(file), file, &text)?;
    toml.patch(keys, change.clone())?;
    let mut edits = Edits::default();
    toml.save(&mut edits)?;
    let verb = match change {
        Patch::Set(_) => "set",
        Patch::Insert(_) => "inserted",
        Patch::Remove => "removed",
        Patch::Move(_) => "moved",
        Patch::Rename(_) => "renamed",
    };
    edits.summary.push(format!("{file}: {verb} {}", keys.join(".")));
    Ok(edits)
}

/// After an error the document may be half changed.
pub(crate) fn apply(document: &mut DocumentMut, keys: &[impl AsRef<str>], change: &Patch) -> Result<(), String> {
    let keys: Vec<&str> = keys.iter().map(AsRef::as_ref).collect();
    let (above, last) = split(&keys)?;
    let absent = || format!("there is no `{}`", keys.join("."));
    // So that the top table can be told from the others.
    document.set_position(Some(0));
    let (root, mut comments) = (document.as_item_mut(), Comments::default());
    match change {
        Patch::Set(json) => value::set(root, &keys, json, &mut comments)?,
        Patch::Insert(json) => match find(root, above) {
            Some(list) => list::insert(list, last, list::Entry::new(json)?)?,
            None if last == "0" => value::set(root, above, &Json::Array(vec![json.clone()]), &mut comments)?,
            None => return Err(absent()),
        },
        Patch::Remove => match find(root, above) {
            Some(table) if table.is_table_like() => value::remove(table, last, &mut comments),
            Some(list) => _ = list::take(list, last, &mut comments),
            None => {}
        },
        Patch::Move(to) if *to == keys => _ = find(root, &keys).ok_or_else(absent)?,
        Patch::Move(to) => {
            let list = find(root, above).filter(|list| !list.is_table_like());
            let entry = list.and_then(|list| list::take(list, last, &mut comments)).ok_or_else(absent)?;
            std::mem::take(&mut comments).put_back(document);
            let to: Vec<&str> = to.iter().map(String::as_str).collect();
            let (list, index) = split(&to)?;
            list::insert(list_at(document.as_item_mut(), list)?, index, entry)?;
        }
        Patch::Rename(name) => {
            let table = find(root, above).and_then(Item::as_table_like_mut);
            let table = table.filter(|table| table.contains_key(last)).ok_or_else(absent)?;
            if name != last && table.contains_key(name) {
                return Err(format!("there is a \"{name}\" already"));
            }
            rename_keys(table, |key| Some(if key == last { name.as_str() } else { key }.to_owned()));
        }
    }
    comments.put_back(document);
    Ok(())
}

fn split<'a>(keys: &'a [&'a str]) -> Result<(&'a [&'a str], &'a str), String> {
    match keys.split_last().filter(|_| keys.len() <= MAX_KEYS) {
        Some((last, above)) => Ok((above, *last)),
        None => Err(format!("give from 1 to {MAX_KEYS} keys")),
    }
}

fn child<'a>(item: &'a mut Item, key: &str) -> Option<&'a mut Item> {
    if item.is_table_like() { item.as_table_like_mut()?.get_mut(key) } else { item.get_mut(key.parse::<usize>().ok()?) }
}

fn find<'a>(item: &'a mut Item, keys: &[&str]) -> Option<&'a mut Item> {
    keys.iter().try_fold(item, |item, key| child(item, key))
}

/// The list is made if its table has none.
fn list_at<'a>(root: &'a mut Item, keys: &[&str]) -> Result<&'a mut Item, String> {
    let (above, last) = split(keys)?;
    let absent = || format!("there is no list `{}`", keys.join("."));
    let holder = find(root, above).ok_or_else(absent)?;
    if holder.as_table_like().is_some_and(|table| !table.contains_key(last)) {
        let list =
            if value::takes_headers(holder) { toml_edit::array() } else { toml_edit::value(toml_edit::Array::new()) };
        value::add(holder, last, list);
    }
    child(holder, last).ok_or_else(absent)
}
