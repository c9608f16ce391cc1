//! What lies at each output's path, and how it got there.

mod ledger;
mod origin;
mod ownership;
mod state;

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use rigcast_config::{Diagnostic, Workspace, folded};
use rigcast_files::{Inputs, StateFolder, Writer, remove_empty_folders, remove_leftovers};
use serde::{Deserialize, Serialize};

use self::ledger::{Ledger, Version};
pub(crate) use self::origin::Origin;
pub use self::state::{LastBuild, Orphan, Reason, State};
use crate::disk::{self, Stamp, hash_file, since_epoch};
use crate::memory::Table;
use crate::{Job, Key, Plan};

const RECORDS: &str = "records";

#[derive(Clone, Default, Serialize, Deserialize)]
struct Record {
    /// The file that is there, and the hash of its bytes.
    found: Option<(Stamp, Key)>,
    last: Option<LastBuild>,
    /// The key of the job that failed.
    failure: Option<(Key, Vec<Diagnostic>)>,
    /// When its job last ran: of two processes' records, the later wins.
    ran: Duration,
}

impl Record {
    /// Returns whether the file has changed.
    fn check(&mut self, path: &Path, reread: bool) -> bool {
        let stamp = Stamp::of(path);
        if stamp == self.found.map(|(stamp, _)| stamp) && !reread {
            return false;
        }
        let found = stamp.map(|stamp| (stamp, hash_file(path).unwrap_or_default()));
        if found.map(|(_, bytes)| bytes) != self.found.map(|(_, bytes)| bytes) {
            self.failure = None;
        }
        std::mem::replace(&mut self.found, found) != found
    }
}

pub(crate) struct Outputs {
    ledger: Ledger,
    records: Table<String, Record>,
    state: StateFolder,
    records_stamp: Option<Stamp>,
    unsaved: bool,
    /// Counts the changes to outputs that this process's jobs did not make.
    pub external_changes: u64,
}

impl Outputs {
    pub fn new(state: StateFolder) -> Self {
        let (ledger, records) = Default::default();
        Self { ledger, records, state, records_stamp: None, unsaved: false, external_changes: 0 }
    }

    /// Reads the records, if another process has saved them.
    pub fn read_records(&mut self) {
        let stamp = self.stamp_of_records();
        if std::mem::replace(&mut self.records_stamp, stamp) != stamp {
            self.external_changes += 1;
            let theirs: Table<String, Record> =
                disk::fetch(&self.state, RECORDS, Self::records_version()).unwrap_or_default();
            if self.records.is_empty() {
                self.records = theirs;
            } else {
                for (output, record) in theirs {
                    let ours = self.records.entry(output).or_default();
                    if record.ran > ours.ran {
                        *ours = Record { found: ours.found, ..record };
                    }
                }
            }
        }
    }

    fn stamp_of_records(&self) -> Option<Stamp> {
        Stamp::of(&self.state.find(RECORDS)?)
    }

    /// Loads what other processes have written, and returns whether the lists had changed.
    pub fn refresh(&mut self, workspace: &Workspace) -> bool {
        let changed = self.read_lists(workspace);
        if changed {
            self.check_files(workspace, false, |_| true);
        }
        changed
    }

    /// As [`Self::refresh`], for a caller that goes on to look at every output.
    pub fn read_lists(&mut self, workspace: &Workspace) -> bool {
        self.read_records();
        let was_built_here = |output: &str| self.records.get(output).is_some_and(|record| record.last.is_some());
        let changed = self.ledger.refresh(workspace, was_built_here);
        if changed {
            self.external_changes += 1;
            let unrecorded: Vec<&String> =
                self.ledger.entries.keys().filter(|output| !self.records.contains_key(*output)).collect();
            self.records.extend(unrecorded.into_iter().map(|output| (output.clone(), Record::default())));
        }
        changed
    }

    /// Unlike the index, the records outlive a new rigcast: they are how it can give that as the reason.
    fn records_version() -> Key {
        Key::of(&"records 2")
    }

    /// Returns whether any of the files has changed.
    pub fn check_files(&mut self, workspace: &Workspace, reread: bool, chosen: impl Fn(&str) -> bool + Sync) -> bool {
        let records = self.records.iter_mut().filter(|(output, _)| chosen(output)).collect::<Vec<_>>();
        let changes = records.into_par_iter().map(|(output, record)| record.check(&workspace.path(output), reread));
        let changed = changes.reduce(|| false, |a, b| a || b);
        self.note(changed)
    }

    pub fn check_file(&mut self, workspace: &Workspace, output: &str) -> bool {
        let changed = self.records.entry(output.to_owned()).or_default().check(&workspace.path(output), false);
        self.note(changed)
    }

    fn note(&mut self, changed: bool) -> bool {
        self.unsaved |= changed;
        self.external_changes += u64::from(changed);
        changed
    }

    pub fn has_record(&self, file: &str) -> bool {
        self.records.contains_key(file)
    }

    pub fn is_listed(&self, file: &str) -> bool {
        self.ledger.entries.contains_key(file)
    }

    /// The origin of each listed output that exists.
    pub fn origins(&self) -> impl Iterator<Item = (&str, &Origin)> {
        let present = self.ledger.entries.iter().filter(|(output, _)| self.found(output).is_some());
        present.map(|(output, entry)| (output.as_str(), &entry.origin))
    }

    /// What the output that is there was made from.
    fn origin(&self, output: &str) -> Option<&Origin> {
        self.found(output).and(self.ledger.entries.get(output)).map(|entry| &entry.origin)
    }

    /// What building the job now would take out of its output, only because a file is absent.
    pub fn losses(&self, job: &Job) -> Vec<Diagnostic> {
        self.origin(&job.output).map(|last| job.losses_since(last)).unwrap_or_default()
    }

    /// The assets that the listed outputs were made from, without any that is itself an output.
    pub fn assets_read(&self) -> impl Iterator<Item = &str> {
        self.ledger.entries.values().flat_map(|entry| entry.origin.assets()).filter(|file| !self.is_listed(file))
    }

    fn found(&self, output: &str) -> Option<(Stamp, Key)> {
        self.records.get(output)?.found
    }

    fn versions(&self, output: &str) -> &[Version] {
        self.ledger.entries.get(output).map_or(&[], |entry| &entry.versions)
    }

    /// Why the job has work to do, if it has.
    pub fn staleness(&self, job: &Job) -> Option<Reason> {
        let (record, versions) = (self.records.get(&job.output), self.versions(&job.output));
        let last = record.and_then(|record| record.last.as_ref());
        match record.and_then(|record| record.found) {
            Some((_, bytes)) if versions.contains(&Version { job: job.key, bytes }) => None,
            None if last.is_some() || !versions.is_empty() => Some(Reason::Missing),
            _ if versions.is_empty() => Some(Reason::New),
            Some((_, bytes)) if versions.iter().all(|version| version.bytes != bytes) => Some(Reason::Edited),
            _ => Some(Reason::Changed(last.map(|last| job.keys.changed_since(&last.keys)).unwrap_or_default())),
        }
    }

    pub fn state(&self, job: &Job) -> State {
        if !job.errors.is_empty() {
            return State::Failed(job.errors.clone());
        }
        let Some(reason) = self.staleness(job) else { return State::Fresh };
        match self.records.get(&job.output).and_then(|record| record.failure.as_ref()) {
            Some((key, errors)) if *key == job.key && !errors.is_empty() => State::Failed(errors.clone()),
            _ => State::Stale(reason),
        }
    }

    pub fn last_failed(&self, output: &str) -> bool {
        self.records.get(output).is_some_and(|record| record.failure.is_some())
    }

    pub fn last_build(&self, output: &str) -> Option<LastBuild> {
        self.records.get(output)?.last.clone()
    }

    /// Whether writing `bytes` there would destroy someone's work. A power cut can leave a file empty.
    pub fn would_lose_work(&self, output: &str, bytes: Key) -> bool {
        let is_ours = |found: Key| {
            let made = |versions: &[Version]| versions.iter().any(|version| version.bytes == found);
            let mut same_names = self.ledger.entries.iter().filter(|(other, _)| folded(other) == folded(output));
            made(self.versions(output))
                || cfg!(any(windows, target_os = "macos")) && same_names.any(|(_, entry)| made(&entry.versions))
        };
        self.found(output).is_some_and(|(stamp, found)| stamp.size > 0 && found != bytes && !is_ours(found))
    }

    /// Lists the output as ours. Call it before the file is put in place, so that a crash leaves no unlisted output.
    pub fn announce(&mut self, workspace: &Workspace, job: &Job, bytes: Key) -> Result<(), Diagnostic> {
        self.ledger.announce(workspace, &job.output, Version { job: job.key, bytes }, &job.origin)
    }

    pub fn built(&mut self, output: &str, found: Option<(Stamp, Key)>, last: LastBuild) {
        let record = Record { found, last: Some(last), failure: None, ran: since_epoch(SystemTime::now()) };
        self.records.insert(output.to_owned(), record);
        self.unsaved = true;
    }

    pub fn ran(&mut self, job: &Job, errors: Option<Vec<Diagnostic>>) {
        if errors.is_some() || self.last_failed(&job.output) {
            let record = self.records.entry(job.output.clone()).or_default();
            (record.failure, record.ran) = (errors.map(|errors| (job.key, errors)), since_epoch(SystemTime::now()));
            self.unsaved = true;
        }
    }

    pub fn orphans(&self, plan: &Plan) -> Vec<Orphan> {
        let unplanned = self.unplanned(plan);
        // A job may own the very same file under another letter case, or through a link.
        let jobs = plan.jobs.iter().filter(|_| !unplanned.is_empty());
        let planned: HashSet<Stamp> = jobs.filter_map(|job| Some(self.found(&job.output)?.0)).collect();
        let orphan = |(output, entry): (&String, &ledger::Entry)| {
            let (_, bytes) = self.found(output).filter(|(stamp, _)| !planned.contains(stamp))?;
            let edited = entry.versions.iter().all(|version| version.bytes != bytes);
            Some(Orphan { output: output.clone(), edited })
        };
        let unplanned = unplanned.iter().filter_map(|&index| self.ledger.entries.get_index(index));
        let mut orphans: Vec<Orphan> = unplanned.filter_map(orphan).collect();
        orphans.sort_by(|a, b| a.output.cmp(&b.output));
        orphans
    }

    /// The ledger's indices of the outputs that no job has under that exact spelling.
    fn unplanned(&self, plan: &Plan) -> Vec<usize> {
        let mut is_planned = vec![false; self.ledger.entries.len()];
        for index in plan.jobs.iter().filter_map(|job| self.ledger.entries.get_index_of(&job.output)) {
            is_planned[index] = true;
        }
        (0..is_planned.len()).filter(|&index| !is_planned[index]).collect()
    }

    /// Removes an output, and the folders that it leaves empty.
    pub fn remove(&mut self, workspace: &Workspace, inputs: &Inputs, output: &str) -> Result<(), Diagnostic> {
        let path = workspace.path(output);
        workspace.check_links(output.rsplit_once('/').map_or("", |(folder, _)| folder))?;
        Writer::protecting(inputs).remove(&path).map_err(|error| Diagnostic::from(&error).in_file(output))?;
        remove_empty_folders(&path, &workspace.folders());
        self.records.swap_remove(output);
        self.external_changes += 1;
        (self.ledger.untidy, self.unsaved) = (true, true);
        Ok(())
    }

    /// Brings the lists down to one line a file, and drops what a crash left. The caller holds the lock.
    pub fn tidy(&mut self, plan: &Plan, thorough: bool) -> Result<(), Diagnostic> {
        for job in plan.jobs.iter().filter(|job| job.errors.is_empty()) {
            // An output that is not fresh keeps the origin that it was made from.
            let is_outdated = self.origin(&job.output).is_some_and(|origin| *origin != job.origin);
            if is_outdated && self.staleness(job).is_none() {
                self.ledger.entries[&job.output].origin = job.origin.clone();
                self.ledger.untidy = true;
            }
        }
        if !(self.ledger.untidy || thorough) {
            return Ok(());
        }
        if self.ledger.was_interrupted || thorough {
            let outputs = self.ledger.entries.keys().map(|output| plan.workspace.path(output));
            remove_leftovers(outputs.chain(self.ledger.own_lists(&plan.workspace)));
        }
        self.ledger.entries.retain(|output, entry| {
            let found = self.records.get(output).and_then(|record| record.found).map(|(_, bytes)| bytes);
            let in_place = entry.versions.iter().rposition(|version| Some(version.bytes) == found);
            entry.versions = entry.versions.get(in_place.unwrap_or(0)).copied().into_iter().collect();
            found.is_some()
        });
        self.records.retain(|output, _| self.ledger.entries.contains_key(output) || plan.job(output).is_some());
        self.ledger.write(&plan.workspace)
    }

    pub fn save(&mut self) -> io::Result<()> {
        if self.unsaved {
            self.records.sort_keys();
            disk::store(&self.state, RECORDS, Self::records_version(), &self.records)?;
            (self.unsaved, self.records_stamp) = (false, self.stamp_of_records());
        }
        Ok(())
    }
}
