//! A TOML file under edit, with its comments and layout kept.

use std::path::PathBuf;

use rigcast_config::{Diagnostic, Document, Location, Span, Workspace, replay_edit};
use toml_edit::{DocumentMut, Item, Key, Table, TableLike, Value};

use crate::Edits;
use crate::patch::{self, Patch};

pub(crate) struct TomlFile {
    path: PathBuf,
    pub file: String,
    original: String,
    /// The original as `toml_edit` prints it, which is not always as it was written.
    printed: String,
    pub document: DocumentMut,
}

impl TomlFile {
    /// `file` is what messages call it.
    pub fn parse(path: PathBuf, file: &str, text: &str) -> Result<Self, Diagnostic> {
        let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let span = error.span().map(|bytes| Span::new(text, bytes));
            Diagnostic::error(error.message()).at(Location { file: file.to_owned(), span })
        })?;
        Ok(Self { path, file: file.to_owned(), original: text.to_owned(), printed: document.to_string(), document })
    }

    /// One of the workspace's documents.
    pub fn of<T>(workspace: &Workspace, document: &Document<T>) -> Result<Self, Diagnostic> {
        Self::parse(workspace.path(&document.file), &document.file, &document.text)
    }

    /// What it says so far.
    pub fn json(&self) -> serde_json::Value {
        toml::from_str(&self.document.to_string()).unwrap_or_default()
    }

    pub fn patch(&mut self, keys: &[impl AsRef<str>], change: Patch) -> Result<(), Diagnostic> {
        patch::apply(&mut self.document, keys, &change).map_err(|why| Diagnostic::error(why).in_file(&self.file))
    }

    /// Every line that the edit did not change is as it came, and where it was.
    pub fn text(&self) -> Result<String, Diagnostic> {
        let edited = self.document.to_string();
        // Nesting that the parser refuses can still be printed.
        Self::parse(PathBuf::new(), &self.file, &edited)?;
        let meaning = |text: &str| toml::from_str::<serde_json::Value>(&text.replace("\r\n", "\n")).ok();
        let replayed = replay_edit(&self.original, &self.printed, &edited);
        replayed.filter(|text| meaning(text) == meaning(&edited)).ok_or_else(|| {
            Diagnostic::error("this edit would rearrange other lines, so the file is left as it is")
                .in_file(&self.file)
                .with_help("put the dotted keys of each table next to one another, or make the change by hand")
        })
    }

    /// Adds it to the edits as a new file.
    pub fn create(&self, edits: &mut Edits) -> Result<(), Diagnostic> {
        edits.write(self.path.clone(), self.text()?);
        Ok(())
    }

    /// Adds it to the edits, if it changed.
    pub fn save(&self, edits: &mut Edits) -> Result<(), Diagnostic> {
        let text = self.text()?;
        if text != self.original {
            edits.edit(self.path.clone(), &self.original, text);
        }
        Ok(())
    }
}

/// The table under a key, made if there is none.
pub(crate) fn table_at<'a>(parent: &'a mut dyn TableLike, key: &str) -> &'a mut dyn TableLike {
    if !parent.get(key).is_some_and(Item::is_table_like) {
        let mut table = Table::new();
        table.set_implicit(key == "poses");
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).expect("it is a table by now")
}

/// Sets a value and keeps the comments around the old one.
pub(crate) fn set(table: &mut dyn TableLike, key: &str, value: impl Into<Value>) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => replace(old, value),
        None => _ = table.insert(key, Item::Value(value.into())),
    }
}

pub(crate) fn replace(old: &mut Value, new: impl Into<Value>) {
    let decor = old.decor().clone();
    *old = new.into();
    *old.decor_mut() = decor;
}

/// Gives each key the name that `rename` returns, or takes it out, and keeps order and comments.
pub(crate) fn rename_keys(table: &mut dyn TableLike, mut rename: impl FnMut(&str) -> Option<String>) {
    let keys: Vec<Key> = table.iter().filter_map(|(name, _)| table.key(name).cloned()).collect();
    let entries: Vec<(Key, Item)> =
        keys.into_iter().filter_map(|key| Some((key.clone(), table.remove(&key)?))).collect();
    for (key, item) in entries {
        let key = match rename(&key) {
            Some(name) if name == *key => key,
            Some(name) => Key::new(name).with_leaf_decor(key.leaf_decor().clone()),
            None => continue,
        };
        table.entry_format(&key).or_insert(item);
    }
}

/// As short as the 32-bit value allows, and with no point where it is whole.
pub(crate) fn number(value: f32) -> Value {
    match value.to_string().parse::<f64>() {
        Ok(value) if value.fract() == 0.0 && value.abs() < 1e9 => (value as i64).into(),
        Ok(value) => value.into(),
        Err(_) => f64::from(value).into(),
    }
}

/// A comment line. Names from a file may hold line breaks, which would end it.
pub(crate) fn comment(text: &str) -> String {
    format!("# {}\n", text.replace(char::is_control, " "))
}
