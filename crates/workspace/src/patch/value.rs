//! JSON values into TOML tables, in the form that their neighbours have.

use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::{Map, Value as Json};
use toml_edit::{InlineTable, Item, Table, Value};

use super::comments::Comments;
use super::{child, list};
use crate::text::replace;

pub fn inline(json: &Json) -> Result<Value, String> {
    Ok(match json {
        Json::Null => return Err("TOML has no null; remove the key instead".into()),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Value::from),
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(inline).collect::<Result<Value, _>>()?,
        Json::Object(table) => {
            let entries = table.iter().map(|(key, json)| Ok((key.as_str(), inline(json)?)));
            entries.collect::<Result<InlineTable, String>>()?.into()
        }
    })
}

/// A table under a header of its own.
pub fn section(json: &Map<String, Json>) -> Result<Table, String> {
    let mut item = Item::Table(Table::new());
    item.as_table_mut().into_iter().for_each(|table| table.set_implicit(only_tables(json)));
    json.iter().try_for_each(|(key, json)| add_json(&mut item, key, json))?;
    Ok(item.into_table().unwrap_or_default())
}

fn only_tables(json: &Map<String, Json>) -> bool {
    !json.is_empty() && json.values().all(Json::is_object)
}

pub fn takes_headers(item: &Item) -> bool {
    item.as_table().is_some_and(|table| !table.is_dotted())
}

/// `keys` may lead beyond what is there.
pub fn set(item: &mut Item, keys: &[&str], json: &Json, comments: &mut Comments) -> Result<(), String> {
    let Some((key, rest)) = keys.split_first() else { return become_like(item, json, comments) };
    if *key == "0" {
        list::from_lone_value(item);
    }
    if let Some(below) = child(item, key) {
        return set(below, rest, json, comments);
    }
    if !item.is_table_like() {
        return Err(format!("this {} has no `{key}`", item.type_name()));
    }
    let nest = |json: Json, key: &&str| Json::Object(Map::from_iter([((*key).to_owned(), json)]));
    add_json(item, key, &rest.iter().rev().fold(json.clone(), nest))
}

/// What is so already keeps its text.
fn become_like(item: &mut Item, json: &Json, comments: &mut Comments) -> Result<(), String> {
    let old = json_of(item);
    match (&old, json) {
        (Json::Number(old), Json::Number(new)) if old.as_f64() == new.as_f64() => {}
        _ if old == *json => {}
        (Json::Object(old), Json::Object(new)) => {
            old.keys().filter(|key| !new.contains_key(*key)).for_each(|key| remove(item, key, comments));
            new.iter().try_for_each(|(key, json)| set(item, &[key], json, comments))?;
        }
        (Json::Array(old), Json::Array(new)) => {
            let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
            let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
            let (old_end, new_end) = (old.len() - tail, new.len() - tail);
            for index in (new_end..old_end).rev() {
                list::take(item, &index.to_string(), comments);
            }
            for (index, json) in new.iter().enumerate().take(new_end).skip(head) {
                match index.to_string() {
                    key if index < old_end && (item.is_array() || json.is_object()) => {
                        set(item, &[&key], json, comments)?
                    }
                    key => list::insert(item, &key, list::Entry::new(json)?)?,
                }
            }
        }
        _ => {
            let refusal = format!("this {} cannot become {json}; remove it first", item.type_name());
            replace(item.as_value_mut().ok_or(refusal)?, inline(json)?);
        }
    }
    Ok(())
}

fn json_of(item: &Item) -> Json {
    let value = item.clone().into_value().ok();
    value.and_then(|value| Json::deserialize(value.into_deserializer()).ok()).unwrap_or_default()
}

/// A table gets a header at the top, among others that have one, or if it holds only tables.
fn add_json(item: &mut Item, key: &str, json: &Json) -> Result<(), String> {
    let holder = item.as_table().filter(|_| takes_headers(item));
    let has_sections = |table: &Table| {
        table.is_implicit() || table.position() == Some(0) || table.iter().any(|(_, item)| takes_headers(item))
    };
    let new = match (json, holder) {
        (Json::Object(table), Some(holder)) if has_sections(holder) || only_tables(table) => section(table)?.into(),
        (Json::Array(items), Some(_)) if !items.is_empty() && items.iter().all(Json::is_object) => {
            Item::ArrayOfTables(items.iter().filter_map(Json::as_object).map(section).collect::<Result<_, _>>()?)
        }
        _ => inline(json)?.into(),
    };
    add(item, key, new);
    Ok(())
}

pub fn add(item: &mut Item, key: &str, new: Item) {
    item.as_table_like_mut().map(|table| table.insert(key, new));
    respace(item);
}

pub fn remove(item: &mut Item, key: &str, comments: &mut Comments) {
    if let Some(table) = item.as_table_mut() {
        comments.rescue_key(table, key);
    }
    item.as_table_like_mut().map(|table| table.remove(key));
    respace(item);
}

/// The space before an inline table's closing brace belongs to its last value.
fn respace(item: &mut Item) {
    let on_one_line = |table: &&mut InlineTable| {
        let mut bare = (*table).clone();
        bare.decor_mut().clear();
        !bare.to_string().contains('\n')
    };
    item.as_inline_table_mut().filter(on_one_line).into_iter().for_each(InlineTable::fmt);
}
