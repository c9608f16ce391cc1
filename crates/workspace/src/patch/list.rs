//! Items into and out of lists, be they `[[tables]]` or `[values]`. An item's comments go with it.

use serde_json::Value as Json;
use toml_edit::{Array, ArrayOfTables, Item, RawString, Table, Value};

use super::comments::{Comments, each_table, prefix, split_loose};
use super::value::{inline, section};

/// An item outside a list, in both forms.
pub struct Entry {
    line: Line,
    /// `None` unless it is a table.
    table: Option<Table>,
}

/// An item of a `[list]`.
struct Line {
    value: Value,
    /// What comes before it, from the first line break on: its own comments and its indent.
    lead: String,
    /// The comment after its comma.
    comment_text: String,
}

impl Entry {
    pub fn new(json: &Json) -> Result<Self, String> {
        Ok(Self { line: Line::bare(inline(json)?), table: json.as_object().map(section).transpose()? })
    }
}

impl Line {
    fn bare(value: Value) -> Self {
        Self { value, lead: String::new(), comment_text: String::new() }
    }
}

/// Documents let one value stand for a list of one.
pub fn from_lone_value(item: &mut Item) {
    if let Some(value) = item.as_value_mut().filter(|value| !value.is_array() && !value.is_inline_table()) {
        let list = Array::from_iter([value.clone().decorated("", "")]);
        crate::text::replace(value, list);
    }
}

/// `None` if there is no such item.
pub fn take(list: &mut Item, index: &str, comments: &mut Comments) -> Option<Entry> {
    let index: usize = index.parse().ok()?;
    if index == 0 {
        from_lone_value(list);
    }
    list.get(index)?;
    if let Some(tables) = list.as_array_of_tables_mut() {
        let mut table = tables.remove(index);
        comments.rescue_table(&mut table);
        each_table(&mut table, &mut |table| table.set_position(None));
        return Some(Entry { line: Line::bare(table.clone().into_inline_table().into()), table: Some(table) });
    }
    let line = edit_lines(list.as_array_mut()?, |lines| lines.remove(index));
    let table = line.value.as_inline_table().map(|table| {
        let mut table = table.clone().into_table();
        let comments = line.lead.lines().map(str::trim).filter(|line| !line.is_empty());
        let above: String = comments.flat_map(|comment| [comment, "\n"]).collect();
        *table.decor_mut() = toml_edit::Decor::new(format!("\n{above}"), line.comment_text.as_str());
        table
    });
    Some(Entry { line, table })
}

pub fn insert(list: &mut Item, index: &str, entry: Entry) -> Result<(), String> {
    from_lone_value(list);
    let within = |length: usize| {
        let found = index.parse().ok().filter(|index: &usize| *index <= length);
        found.ok_or_else(|| format!("the list has places 0 to {length}, and no place {index}"))
    };
    match (list, entry.table) {
        (Item::ArrayOfTables(tables), Some(table)) => insert_table(within(tables.len())?, table, tables),
        (Item::ArrayOfTables(_), None) => return Err("this list holds only tables".into()),
        (Item::Value(Value::Array(items)), _) => {
            let index = within(items.len())?;
            edit_lines(items, |lines| lines.insert(index, entry.line));
        }
        (other, _) => return Err(format!("this {} is no list", other.type_name())),
    }
    Ok(())
}

/// Tables are written in the order of their positions, and of equal ones as they come.
fn insert_table(index: usize, mut table: Table, tables: &mut ArrayOfTables) {
    if let Some(next) = tables.get_mut(index) {
        table.set_position(next.position());
        let before = prefix(next.decor(), "\n");
        let (loose, own) = split_loose(&before);
        next.decor_mut().set_prefix(own);
        let above = format!("{loose}{}", prefix(table.decor(), "\n"));
        table.decor_mut().set_prefix(above);
    } else if let Some(last) = tables.iter_mut().last() {
        let mut latest = None;
        each_table(last, &mut |below| latest = latest.max(below.position()));
        table.set_position(latest);
    }
    tables.insert(index, table);
}

/// The parser files a comment that follows a comma under the next item, so lists are taken apart by line.
fn edit_lines<T>(array: &mut Array, edit: impl FnOnce(&mut Vec<Line>) -> T) -> T {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    let mut gaps: Vec<String> = array.iter().map(|value| text(value.decor().prefix())).collect();
    gaps.push(text(Some(array.trailing())));
    for (gap, value) in gaps[1..].iter_mut().zip(array.iter()) {
        let suffix = text(value.decor().suffix());
        if suffix.contains('\n') {
            gap.insert_str(0, &suffix);
        }
    }
    let parted = |gap: &String| {
        let (comment_text, lead) = gap.split_at(gap.find('\n').unwrap_or(0));
        (comment_text.trim_end().to_owned(), lead.to_owned())
    };
    let (mut comments, mut leads): (Vec<String>, Vec<String>) = gaps.iter().map(parted).unzip();
    let (mut comment_text, closing) = (comments.remove(0), leads.pop().unwrap_or_default());
    let indent = leads.iter().rev().find_map(|lead| Some(lead[lead.rfind('\n')?..].to_owned()));
    let indent = indent.or_else(|| closing.contains('\n').then(|| "\n    ".to_owned()));
    let line =
        |((value, lead), comment_text): ((&Value, String), String)| Line { value: value.clone(), lead, comment_text };
    let mut lines: Vec<Line> = array.iter().zip(leads).zip(comments).map(line).collect();

    let result = edit(&mut lines);

    let has_comments = lines.iter().any(|line| line.lead.contains('#') || !line.comment_text.is_empty());
    let indent = indent.or_else(|| has_comments.then(|| "\n    ".to_owned()));
    array.clear();
    for (index, line) in lines.into_iter().enumerate() {
        let lead = match &indent {
            None => " ".repeat(index.min(1)),
            Some(_) if line.lead.contains('\n') => line.lead,
            Some(indent) if index == 0 || line.lead.is_empty() || !comment_text.is_empty() => indent.clone(),
            Some(_) => line.lead,
        };
        array.push_formatted(line.value.decorated(format!("{comment_text}{lead}"), ""));
        comment_text = line.comment_text;
    }
    let closing = if indent.is_none() {
        ""
    } else if closing.contains('\n') {
        &closing
    } else {
        "\n"
    };
    array.set_trailing(format!("{comment_text}{closing}"));
    array.set_trailing_comma(indent.is_some() && array.trailing_comma());
    result
}
