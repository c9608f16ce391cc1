//! The lists, kept beside the outputs, that say which files are ours.
//!
//! A line is a path, a job's key, the hash of the file's bytes and its origin, with tabs between.
//! It is appended before the file is put in place, so a path can have several lines for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use rigcast_config::{Diagnostic, Workspace, folded, is_outside, path_below, slashed};
use rigcast_files::Writer;
use rigcast_formats::Format;

use super::Origin;
use super::ownership::{ListPaths, RulePaths, list_folder};
use crate::Key;
use crate::disk::Stamp;
use crate::memory::Table;

const HEADER: &str = "# rigcast outputs, format 1: the files here that rigcast may replace or remove.\n";
/// Starts the line that names the folder for which a list was written.
const PLACE: &str = "# written for: ./";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub job: Key,
    pub bytes: Key,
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
    /// The stamp of each list as it was read or written, whoever's it is.
    stamps: BTreeMap<PathBuf, Stamp>,
    /// The folders whose list is ours, and whether that list says so itself.
    folders: BTreeMap<String, bool>,
    /// Shared lists with no owner, from which we have taken lines, by their folder.
    adopted: BTreeMap<String, PathBuf>,
    /// A hash of the rules that were used to judge lists with no place or owner, if there were any.
    judged_by: Option<Key>,
    /// Whether the lists on disk have extra or outdated lines.
    pub untidy: bool,
    /// Whether a list has lines that no tidying followed, as after a crash.
    pub was_interrupted: bool,
}

struct Line {
    output: String,
    version: Version,
    origin: Origin,
}

impl Line {
    /// Returns `None` for a line that was cut short, that leads out of its folder or that names no file of clips or events.
    fn parse(folder: &str, line: &str) -> Option<Self> {
        let mut fields = line.splitn(4, '\t');
        let is_output = |path: &&str| {
            !is_outside(path)
                && path.as_bytes().split(|byte| b"/\\".contains(byte)).all(|part| !matches!(part, b".." | b""))
                && (Format::from_path(Path::new(path)).is_some() || path.to_lowercase().ends_with(".json"))
        };
        let path = fields.next().filter(is_output)?;
        let version = Version { job: Key::parse(fields.next()?)?, bytes: Key::parse(fields.next()?)? };
        let output = if folder.is_empty() { path.to_owned() } else { [folder, "/", path].concat() };
        Some(Self { output, version, origin: Origin(fields.next().unwrap_or_default().to_owned()) })
    }
}

fn push_line(text: &mut String, folder: &str, output: &str, version: Version, origin: &Origin) {
    let path = path_below(folder, output).unwrap_or(output);
    _ = writeln!(text, "{path}\t{}\t{}\t{}", version.job, version.bytes, origin.0);
}

/// A link in a list's place is no list.
fn stamp_of(list: &Path) -> Option<Stamp> {
    Stamp::of(list).filter(|_| !list.is_symlink())
}

fn text_of(list: &Path) -> String {
    String::from_utf8_lossy(&fs::read(list).unwrap_or_default()).into_owned()
}

fn place_of(text: &str) -> Option<&str> {
    text.lines().take(2).find_map(|line| line.strip_prefix(PLACE))
}

fn unwritten(workspace: &Workspace, list: &Path, error: &rigcast_files::Error) -> Diagnostic {
    Diagnostic::from(error).in_file(workspace.file_name(list).unwrap_or_else(|| slashed(list)))
}

impl Ledger {
    /// Reads the lists again if any has changed, and returns whether one had.
    /// `was_built_here` tells whether this workspace's records show that it wrote an output.
    pub fn refresh(&mut self, workspace: &Workspace, was_built_here: impl Fn(&str) -> bool) -> bool {
        let inside = fs::read_dir(&workspace.root).into_iter().flatten().flatten();
        let inside = inside.filter(|entry| !entry.file_type().is_ok_and(|kind| kind.is_file()));
        let folders = inside.filter_map(|entry| entry.file_name().into_string().ok()).chain([String::new()]);
        let lists: BTreeMap<String, ListPaths> = folders
            .chain(workspace.outside_folders().map(str::to_owned))
            .map(|folder| (ListPaths::in_folder(workspace, &folder), folder))
            .map(|(paths, folder)| (folder, paths))
            .collect();
        let paths = lists.values().flat_map(|paths| [&paths.own].into_iter().chain(&paths.unowned));
        let stamps: BTreeMap<_, _> = paths.filter_map(|path| Some((path.clone(), stamp_of(path)?))).collect();
        let rules_key = || Key::of(&RulePaths::of(workspace).prefixes);
        if stamps == self.stamps && self.judged_by.is_none_or(|key| key == rules_key()) {
            return false;
        }
        *self = Self { stamps, ..Self::default() };
        let rules = RulePaths::of(workspace);
        for (folder, ListPaths { own, unowned }) in &lists {
            let is_there = |list: &&PathBuf| self.stamps.contains_key(*list) && workspace.check_links(folder).is_ok();
            let (is_shared, own, unowned) =
                (unowned.is_some(), Some(own).filter(is_there), unowned.iter().find(is_there));
            if let Some(list) = unowned {
                self.judged_by = Some(rules_key());
                self.adopt(folder, list, |line| {
                    was_built_here(&line.output) || rules.could_make(&line.output, &line.origin)
                });
            }
            let Some(text) = own.map(|list| text_of(list)) else { continue };
            let lines = || text.lines().filter_map(|line| Line::parse(folder, line));
            let is_ours = match place_of(&text) {
                _ if is_shared => true,
                Some(place) => place == folder || cfg!(not(target_os = "linux")) && folded(place) == folded(folder),
                None => {
                    self.judged_by = Some(rules_key());
                    lines().any(|line| was_built_here(&line.output) || rules.lead_into(folder, &line.origin))
                }
            };
            if is_ours {
                self.entries.reserve(text.len() / 128);
                lines().for_each(|line| self.add(line));
                self.folders.insert(folder.clone(), place_of(&text).is_some());
                self.was_interrupted |= text.lines().any(str::is_empty);
                self.untidy |= self.was_interrupted || place_of(&text).is_none();
            }
        }
        true
    }

    /// Takes our lines from a list that names no owner. Tidying moves them to our own list.
    fn adopt(&mut self, folder: &str, list: &Path, is_ours: impl Fn(&Line) -> bool) {
        let text = text_of(list);
        let lines = text.lines().filter(|_| place_of(&text).is_none()).filter_map(|line| Line::parse(folder, line));
        for line in lines.filter(is_ours) {
            self.add(line);
            self.adopted.insert(folder.to_owned(), list.to_owned());
            self.untidy = true;
        }
    }

    fn add(&mut self, Line { output, version, origin }: Line) {
        let entry = self.entries.entry(output).or_default();
        entry.origin = origin;
        self.untidy |= !entry.versions.is_empty();
        entry.versions.push(version);
    }

    pub fn announce(
        &mut self,
        workspace: &Workspace,
        output: &str,
        version: Version,
        origin: &Origin,
    ) -> Result<(), Diagnostic> {
        let folder = list_folder(workspace, output);
        let list = ListPaths::in_folder(workspace, folder).own;
        // The break ends any line that a crash cut short.
        let mut text = String::from("\n");
        push_line(&mut text, folder, output, version, origin);
        let is_as_we_left_it = stamp_of(&list).is_some_and(|stamp| self.stamps.get(&list) == Some(&stamp));
        let written = if is_as_we_left_it && self.folders.get(folder) == Some(&true) {
            Writer::without_inputs().append(&list, text.as_bytes())
        } else {
            Writer::without_inputs().write(&list, (self.text_for(workspace, folder) + &text).as_bytes())
        };
        written.map_err(|error| unwritten(workspace, &list, &error))?;
        self.folders.insert(folder.to_owned(), true);
        self.note_stamp(list);
        self.add(Line { output: output.to_owned(), version, origin: origin.clone() });
        self.untidy = true;
        Ok(())
    }

    fn text_for(&self, workspace: &Workspace, folder: &str) -> String {
        let mut text = format!("{HEADER}{PLACE}{folder}\n");
        for (output, entry) in self.entries.iter().filter(|(output, _)| list_folder(workspace, output) == folder) {
            entry.versions.iter().for_each(|&version| push_line(&mut text, folder, output, version, &entry.origin));
        }
        text
    }

    fn note_stamp(&mut self, list: PathBuf) {
        self.stamps.remove(&list);
        self.stamps.extend(stamp_of(&list).map(|stamp| (list, stamp)));
    }

    /// Writes the lists afresh, sorted. The caller holds the workspace's lock.
    pub fn write(&mut self, workspace: &Workspace) -> Result<(), Diagnostic> {
        self.entries.sort_keys();
        let list_folders: BTreeSet<String> =
            self.entries.keys().map(|output| list_folder(workspace, output).to_owned()).collect();
        let emptied: Vec<String> =
            self.folders.keys().filter(|folder| !list_folders.contains(*folder)).cloned().collect();
        for folder in list_folders.into_iter().chain(emptied) {
            let text = self.text_for(workspace, &folder);
            self.replace(workspace, ListPaths::in_folder(workspace, &folder).own, &text)?;
            self.folders.insert(folder, true);
        }
        self.folders.retain(|folder, _| self.stamps.contains_key(&ListPaths::in_folder(workspace, folder).own));
        for (folder, list) in std::mem::take(&mut self.adopted) {
            let is_left =
                |line: Line| !self.entries.contains_key(&line.output) && workspace.path(&line.output).exists();
            let text = text_of(&list);
            let left = text.lines().filter(|line| Line::parse(&folder, line).is_some_and(is_left));
            let left: String = [HEADER].into_iter().chain(left.flat_map(|line| [line, "\n"])).collect();
            self.replace(workspace, list, &left)?;
        }
        (self.untidy, self.was_interrupted) = (false, false);
        Ok(())
    }

    /// A list of no outputs is removed.
    fn replace(&mut self, workspace: &Workspace, list: PathBuf, text: &str) -> Result<(), Diagnostic> {
        let writer = Writer::without_inputs();
        let done = if text.contains('\t') { writer.write(&list, text.as_bytes()) } else { writer.remove(&list) };
        done.map_err(|error| unwritten(workspace, &list, &error))?;
        self.note_stamp(list);
        Ok(())
    }

    pub fn own_lists(&self, workspace: &Workspace) -> impl Iterator<Item = PathBuf> {
        self.folders.keys().map(move |folder| ListPaths::in_folder(workspace, folder).own)
    }
}
