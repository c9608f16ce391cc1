//! The lists, kept beside the outputs, that say which files are ours.
//!
//! A line is a path, a job's key, the hash of the file's bytes and its origin, with tabs between.
//! It is appended before the file is put in place, so a path can have several lines for a while.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Write as _};

use rigcast_config::{Workspace, is_outside, path_below, safe_name};

use crate::Key;
use crate::disk::{Stamp, with_folder, write_through};
use crate::memory::Table;

const LIST: &str = ".rigcast-outputs";
const HEADER: &str = "# rigcast outputs, format 1: the files here that rigcast may replace or remove.\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub job: Key,
    pub bytes: Key,
}

/// The rule, the target, the source file, and the documents that were found by what they say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin(String);

impl Origin {
    pub fn new<'a>(rule: &'a str, target: &'a str, source: &'a str, documents: impl Iterator<Item = &'a str>) -> Self {
        let mut text = String::with_capacity(96);
        for field in [rule, target, source].into_iter().chain(documents) {
            // Most fields hold no break, and that is quick to tell.
            if field.bytes().all(|byte| byte >= b' ') {
                text.push_str(field);
            } else {
                text.extend(field.split(char::is_control));
            }
            text.push('\t');
        }
        text.pop();
        Self(text)
    }

    pub fn rule(&self) -> &str {
        self.field(0)
    }

    pub fn target(&self) -> &str {
        self.field(1)
    }

    pub fn source(&self) -> &str {
        self.field(2)
    }

    pub fn documents(&self) -> impl Iterator<Item = &str> {
        self.0.split('\t').skip(3)
    }

    fn field(&self, index: usize) -> &str {
        self.0.split('\t').nth(index).unwrap_or_default()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Entry {
    /// Oldest first.
    pub versions: Vec<Version>,
    pub origin: Origin,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub entries: Table<String, Entry>,
    /// The stamp of each list as it was read or written, by its folder.
    stamps: BTreeMap<String, Stamp>,
    /// Whether the lists say more, or other, than `entries` should.
    pub untidy: bool,
}

/// The folder of an output's list: the topmost that it is in, so that no change of rule loses it.
fn home<'a>(workspace: &'a Workspace, output: &'a str) -> &'a str {
    let outside =
        is_outside(output).then(|| workspace.outside_folders().find(|folder| path_below(folder, output).is_some()));
    outside.flatten().or(output.split_once('/').map(|(folder, _)| folder)).unwrap_or("")
}

/// Several workspaces may export into one outside folder, so there each has its own list.
fn list_in(workspace: &Workspace, folder: &str) -> std::path::PathBuf {
    let owner = || safe_name(&workspace.root.file_name().unwrap_or_default().to_string_lossy());
    workspace.path(folder).join(if is_outside(folder) { format!("{LIST}-{}", owner()) } else { LIST.to_owned() })
}

fn line(path: &str, version: Version, origin: &Origin, text: &mut String) {
    _ = writeln!(text, "{path}\t{}\t{}\t{}", version.job, version.bytes, origin.0);
}

impl Ledger {
    /// Reads the lists again if any has changed, and tells whether one had.
    pub fn refresh(&mut self, workspace: &Workspace) -> bool {
        let inside = fs::read_dir(&workspace.root)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let folders = inside.chain([String::new()]).chain(workspace.outside_folders().map(str::to_owned));
        let stamps: BTreeMap<_, _> =
            folders.filter_map(|folder| Stamp::of(&list_in(workspace, &folder)).map(|stamp| (folder, stamp))).collect();
        if stamps == self.stamps {
            return false;
        }
        *self = Self::default();
        for folder in stamps.keys() {
            let bytes = fs::read(list_in(workspace, folder)).unwrap_or_default();
            self.entries.reserve(bytes.len() / 128);
            String::from_utf8_lossy(&bytes).lines().for_each(|line| _ = self.read_line(folder, line));
        }
        self.stamps = stamps;
        true
    }

    /// A line that was cut short, or that leads out of its folder, is passed over.
    fn read_line(&mut self, folder: &str, line: &str) -> Option<()> {
        let mut fields = line.splitn(4, '\t');
        let stays_inside = |path: &&str| {
            !is_outside(path)
                && path.as_bytes().split(|byte| b"/\\".contains(byte)).all(|part| !matches!(part, b".." | b""))
        };
        let path = fields.next().filter(stays_inside)?;
        let version = Version { job: Key::parse(fields.next()?)?, bytes: Key::parse(fields.next()?)? };
        let output = if folder.is_empty() { path.to_owned() } else { [folder, "/", path].concat() };
        let entry = self.entries.entry(output).or_default();
        entry.origin = Origin(fields.next().unwrap_or_default().to_owned());
        self.untidy |= !entry.versions.is_empty();
        entry.versions.push(version);
        Some(())
    }

    pub fn announce(
        &mut self,
        workspace: &Workspace,
        output: &str,
        version: Version,
        origin: &Origin,
    ) -> io::Result<()> {
        let folder = home(workspace, output);
        let list = list_in(workspace, folder);
        // The break ends any line that a crash cut short.
        let mut text = String::from("\n");
        line(path_below(folder, output).unwrap_or(output), version, origin, &mut text);
        with_folder(&list, || File::options().append(true).create(true).open(&list))?.write_all(text.as_bytes())?;
        self.stamps.extend(Stamp::of(&list).map(|stamp| (folder.to_owned(), stamp)));
        let entry = self.entries.entry(output.to_owned()).or_default();
        entry.versions.push(version);
        entry.origin = origin.clone();
        self.untidy = true;
        Ok(())
    }

    /// Writes the lists afresh, sorted. The caller holds the workspace's lock.
    pub fn write(&mut self, workspace: &Workspace) -> io::Result<()> {
        let mut texts: BTreeMap<String, String> =
            self.stamps.keys().map(|folder| (folder.clone(), String::new())).collect();
        self.entries.sort_keys();
        for (output, entry) in &self.entries {
            let folder = home(workspace, output);
            let (path, text) =
                (path_below(folder, output).unwrap_or(output), texts.entry(folder.to_owned()).or_default());
            entry.versions.iter().for_each(|&version| line(path, version, &entry.origin, text));
        }
        for (folder, text) in texts {
            let list = list_in(workspace, &folder);
            if text.is_empty() {
                fs::remove_file(&list)?;
            } else {
                write_through(&super::beside(&list), &list, [HEADER, &text].concat().as_bytes())?;
            }
            self.stamps.remove(&folder);
            self.stamps.extend(Stamp::of(&list).map(|stamp| (folder, stamp)));
        }
        self.untidy = false;
        Ok(())
    }
}
