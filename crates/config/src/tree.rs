//! TOML text as a tree of plain values, and the way from a path in it back to the text.

use std::ops::Range;

use indexmap::IndexMap;
use rigcast_rig::Key;
use serde_json::{Number, Value};
use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    bytes: Range<usize>,
    /// Those of the value itself where it has no key.
    key_bytes: Range<usize>,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Plain(Value),
    List(Vec<Tree>),
    Table(IndexMap<String, Tree>),
}

pub(crate) struct SyntaxError {
    pub bytes: Range<usize>,
    pub message: String,
}

impl Tree {
    /// Holds all that could be read around the errors.
    pub fn parse(text: &str) -> (Self, Vec<SyntaxError>) {
        let (table, errors) = DeTable::parse_recoverable(text);
        let described = |error: &toml::de::Error| SyntaxError {
            bytes: error.span().unwrap_or(0..0),
            message: error.message().trim().replace('\n', "; "),
        };
        (Self::new(&DeValue::Table(table.into_inner()), 0..0, 0..0), errors.iter().map(described).collect())
    }

    /// Dates and numbers that are not finite, which no document has a use for, become null.
    fn new(value: &DeValue, bytes: Range<usize>, key_bytes: Range<usize>) -> Self {
        let content = match value {
            DeValue::String(text) => Content::Plain(text.as_ref().into()),
            DeValue::Integer(number) => {
                Content::Plain(i64::from_str_radix(number.as_str(), number.radix()).ok().into())
            }
            DeValue::Float(number) => {
                let finite = number.as_str().parse().ok().filter(|&number: &f64| (number as f32).is_finite());
                Content::Plain(finite.and_then(Number::from_f64).into())
            }
            DeValue::Boolean(flag) => Content::Plain((*flag).into()),
            DeValue::Datetime(_) => Content::Plain(Value::Null),
            DeValue::Array(items) => {
                Content::List(items.iter().map(|item| Self::new(item.get_ref(), item.span(), item.span())).collect())
            }
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, item)| (key, Self::new(item.get_ref(), item.span(), key.span())));
                Content::Table(entries.map(|(key, item)| (key.get_ref().to_string(), item)).collect())
            }
        };
        Self { bytes, key_bytes, content }
    }

    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Plain(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Table(table) => table.iter().map(|(key, item)| (key.clone(), item.to_json())).collect(),
        }
    }

    /// The text of the value at `path`, or else of the last key on the way that exists.
    pub fn bytes_of(&self, path: &[Key], in_key: bool) -> Range<usize> {
        let Some((step, rest)) = path.split_first() else {
            return if in_key { self.key_bytes.clone() } else { self.bytes.clone() };
        };
        let next = match (&self.content, step) {
            (Content::Table(table), Key::Name(name)) => table.get(name),
            (Content::List(items), Key::Index(index)) => items.get(*index),
            // A lone value stands for a list of one.
            (Content::Plain(_), Key::Index(0)) => Some(self),
            _ => None,
        };
        next.map_or(self.key_bytes.clone(), |next| next.bytes_of(rest, in_key))
    }

    /// The first string, or else key, that reads `text`.
    pub fn bytes_saying(&self, text: &str) -> Option<Range<usize>> {
        match &self.content {
            Content::Plain(value) => (value == text).then(|| self.bytes.clone()),
            Content::List(items) => items.iter().find_map(|item| item.bytes_saying(text)),
            Content::Table(table) => {
                let in_values = table.values().find_map(|item| item.bytes_saying(text));
                in_values.or_else(|| table.get(text).map(|item| item.key_bytes.clone()))
            }
        }
    }
}
