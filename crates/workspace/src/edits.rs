//! What an action wants done to the files.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rigcast_build::inputs_around;
use rigcast_config::{Diagnostic, Workspace, decode, encode_like, read_bytes, slashed};
use rigcast_files::{Inputs, Writer, real_path};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// A new file, or one that is replaced whole on purpose.
    Write(Vec<u8>),
    /// A document's new text, and the text that it was made from.
    Edit { before: String, after: String },
    /// A document goes, if it still has this text.
    Remove { before: String },
    /// Nothing is done where a file is there already.
    CopyFrom(PathBuf),
    /// A file at a path that the user typed.
    Export(Vec<u8>),
}

#[derive(Clone, Debug, Default)]
pub struct Edits {
    /// By absolute path.
    pub files: BTreeMap<PathBuf, Change>,
    /// Files that the action has read and must not write.
    pub inputs: Vec<PathBuf>,
    /// What the edits do, a line for each thing.
    pub summary: Vec<String>,
    /// Warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// One change, ready to be written.
struct Prepared<'a> {
    /// What messages call it.
    file: String,
    path: PathBuf,
    change: &'a Change,
    /// Empty for a removal, and for a copy, which is read only when its turn comes.
    bytes: Cow<'a, [u8]>,
    /// The bytes of a document under edit.
    original: Option<Vec<u8>>,
    inputs: Inputs,
}

impl Edits {
    pub(crate) fn write(&mut self, path: PathBuf, content: impl Into<Vec<u8>>) {
        self.files.insert(path, Change::Write(content.into()));
    }

    pub(crate) fn edit(&mut self, path: PathBuf, before: &str, after: String) {
        self.files.insert(path, Change::Edit { before: before.to_owned(), after });
    }

    /// Writes nothing unless every file may be written. Links in `workspace` are followed only as far as it allows.
    pub fn apply(&self, workspace: Option<&Workspace>) -> Result<(), Diagnostic> {
        let changes =
            self.files.iter().filter(|(path, change)| !(matches!(change, Change::CopyFrom(_)) && path.exists()));
        let mut prepared: Vec<Prepared> =
            changes.map(|(path, change)| self.prepare(path, change, workspace)).collect::<Result<_, _>>()?;
        // Copies come first, so that no document names a file that is not there yet.
        prepared.sort_by_key(|one| !matches!(one.change, Change::CopyFrom(_)));
        prepared.iter().try_for_each(Prepared::write)
    }

    fn prepare<'a>(
        &self,
        path: &Path,
        change: &'a Change,
        workspace: Option<&Workspace>,
    ) -> Result<Prepared<'a>, Diagnostic> {
        let own = workspace.and_then(|workspace| Some((workspace, workspace.file_name(path)?)));
        let file = own.as_ref().map_or_else(|| slashed(path), |(_, file)| file.clone());
        let failed = |error: std::io::Error| Diagnostic::error(format!("cannot be opened: {error}")).in_file(&file);
        let path = match (own, change) {
            (_, Change::Export(_)) => path.to_owned(),
            (Some((workspace, file)), _) if file.ends_with(".toml") => workspace.confine(&file)?,
            (Some((workspace, file)), _) => workspace.check_links(&file).map(|()| path.to_owned())?,
            // A document outside any workspace is one that the user has named.
            (None, Change::Edit { .. }) => real_path(path).map_err(failed)?,
            (None, _) => path.to_owned(),
        };
        let read_unchanged = |text: &str| {
            let bytes = read_bytes(&path).map_err(failed)?;
            let is_unchanged = decode(&bytes).trim_start_matches('\u{feff}') == text;
            is_unchanged.then_some(bytes).ok_or_else(|| Diagnostic::from(&rigcast_files::Error::Changed).in_file(&file))
        };
        let (mut original, mut inputs) = (None, Inputs::default());
        let bytes = match change {
            Change::Write(bytes) => bytes.into(),
            Change::CopyFrom(_) => Cow::default(),
            Change::Export(bytes) => {
                inputs = inputs_around(&path);
                bytes.into()
            }
            Change::Remove { before } => {
                original = Some(read_unchanged(before)?);
                Cow::default()
            }
            Change::Edit { before, after } => {
                let old = original.insert(read_unchanged(before)?);
                let garbled = || {
                    Diagnostic::error("a line that must change is not UTF-8, and would be garbled")
                        .in_file(&file)
                        .with_help("save the file as UTF-8 first")
                };
                encode_like(old, after).ok_or_else(garbled)?.into()
            }
        };
        inputs.add(&self.inputs);
        let prepared = Prepared { file, path, change, bytes, original, inputs };
        prepared.writer().check(&prepared.path, &prepared.bytes).map_err(|error| prepared.refusal(&error))?;
        Ok(prepared)
    }
}

impl Prepared<'_> {
    fn writer(&self) -> Writer<'_> {
        let writer = Writer::protecting(&self.inputs);
        match self.change {
            Change::Write(_) => writer,
            Change::Edit { .. } | Change::Remove { .. } | Change::CopyFrom(_) => {
                writer.if_unchanged(self.original.as_deref())
            }
            Change::Export(_) => writer.named_by_user(),
        }
    }

    fn refusal(&self, error: &rigcast_files::Error) -> Diagnostic {
        Diagnostic::from(error).in_file(&self.file)
    }

    fn write(&self) -> Result<(), Diagnostic> {
        let written = match self.change {
            Change::CopyFrom(from) => {
                std::fs::read(from).map_err(Into::into).and_then(|bytes| self.writer().write(&self.path, &bytes))
            }
            Change::Remove { .. } => self.writer().remove(&self.path),
            _ => self.writer().write(&self.path, &self.bytes),
        };
        written.map_err(|error| self.refusal(&error))
    }
}
