//! What lies at each output's path, and how it got there.

mod ledger;
mod state;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use rigcast_config::{Diagnostic, Workspace};
use serde::{Deserialize, Serialize};

use self::ledger::Ledger;
pub(crate) use self::ledger::{Origin, Version};
pub use self::state::{LastBuild, Orphan, Reason, State};
use crate::disk::{self, Stamp, hash_file, since_epoch};
use crate::memory::Table;
use crate::{Job, Key, Plan};

/// Where a file is written before it takes its place. The name is fixed, so a crash leaves one at most.
pub(crate) fn beside(path: &Path) -> PathBuf {
    let name = Key::of_bytes(path.file_name().unwrap_or_default().as_encoded_bytes());
    path.with_file_name(format!(".rigcast-tmp-{name}"))
}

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
    /// Tells whether the file has changed.
    fn look(&mut self, path: &Path, reread: bool) -> bool {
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
    records_path: PathBuf,
    records_stamp: Option<Stamp>,
    unsaved: bool,
    /// Counts the changes that were found, as against those that our own jobs made.
    pub surprises: u64,
}

impl Outputs {
    pub fn new(records_path: PathBuf) -> Self {
        let (ledger, records) = Default::default();
        Self { ledger, records, records_path, records_stamp: None, unsaved: false, surprises: 0 }
    }

    /// Reads the records, if another process has saved them.
    pub fn read_records(&mut self) {
        let stamp = Stamp::of(&self.records_path);
        if std::mem::replace(&mut self.records_stamp, stamp) != stamp {
            self.surprises += 1;
            let theirs: Table<String, Record> =
                disk::fetch(&self.records_path, Self::records_version()).unwrap_or_default();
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

    /// Takes in what other processes have done, and tells whether the lists had changed.
    pub fn refresh(&mut self, workspace: &Workspace) -> bool {
        let changed = self.read_lists(workspace);
        if changed {
            self.look_at_all(workspace, false, |_| true);
        }
        changed
    }

    /// As [`Self::refresh`], for a caller that goes on to look at every output.
    pub fn read_lists(&mut self, workspace: &Workspace) -> bool {
        self.read_records();
        let changed = self.ledger.refresh(workspace);
        if changed {
            self.surprises += 1;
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

    /// Tells whether any of the files has changed.
    pub fn look_at_all(&mut self, workspace: &Workspace, reread: bool, chosen: impl Fn(&str) -> bool + Sync) -> bool {
        let records = self.records.iter_mut().filter(|(output, _)| chosen(output)).collect::<Vec<_>>();
        let changes = records.into_par_iter().map(|(output, record)| record.look(&workspace.path(output), reread));
        let changed = changes.reduce(|| false, |a, b| a || b);
        self.note(changed)
    }

    pub fn look_at(&mut self, workspace: &Workspace, output: &str) -> bool {
        let changed = self.records.entry(output.to_owned()).or_default().look(&workspace.path(output), false);
        self.note(changed)
    }

    fn note(&mut self, changed: bool) -> bool {
        self.unsaved |= changed;
        self.surprises += u64::from(changed);
        changed
    }

    pub fn has_record(&self, file: &str) -> bool {
        self.records.contains_key(file)
    }

    pub fn is_listed(&self, file: &str) -> bool {
        self.ledger.entries.contains_key(file)
    }

    /// Of the outputs that are there.
    pub fn origins(&self) -> impl Iterator<Item = (&str, &Origin)> {
        let present = self.ledger.entries.iter().filter(|(output, _)| self.found(output).is_some());
        present.map(|(output, entry)| (output.as_str(), &entry.origin))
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
    pub fn is_in_the_way(&self, output: &str, bytes: Key) -> bool {
        let is_ours = |found: Key| {
            let made = |versions: &[Version]| versions.iter().any(|version| version.bytes == found);
            let mut namesakes = self.ledger.entries.iter().filter(|(other, _)| other.eq_ignore_ascii_case(output));
            made(self.versions(output))
                || cfg!(any(windows, target_os = "macos")) && namesakes.any(|(_, entry)| made(&entry.versions))
        };
        self.found(output).is_some_and(|(stamp, found)| stamp.size > 0 && found != bytes && !is_ours(found))
    }

    /// Must come before the file is put in place.
    pub fn announce(&mut self, workspace: &Workspace, job: &Job, bytes: Key) -> io::Result<()> {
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
        let orphan = |(output, entry): (&String, &ledger::Entry)| {
            let (stamp, bytes) = self.found(output)?;
            // Where letter case does not count, a job under another spelling may own this very file.
            let is_made = |job: &Job| self.found(&job.output).is_some_and(|(other, _)| other == stamp);
            let edited = || entry.versions.iter().all(|version| version.bytes != bytes);
            (!plan.jobs_spelled_like(output).iter().any(|job| is_made(job)))
                .then(|| Orphan { output: output.clone(), edited: edited() })
        };
        let unplanned = self.unplanned(plan).into_iter().filter_map(|index| self.ledger.entries.get_index(index));
        let mut orphans: Vec<Orphan> = unplanned.filter_map(orphan).collect();
        orphans.sort_by(|a, b| a.output.cmp(&b.output));
        orphans
    }

    /// The places in the ledger of the outputs that no job has, spelled just so.
    fn unplanned(&self, plan: &Plan) -> Vec<usize> {
        let mut is_planned = vec![false; self.ledger.entries.len()];
        for index in plan.jobs.iter().filter_map(|job| self.ledger.entries.get_index_of(&job.output)) {
            is_planned[index] = true;
        }
        (0..is_planned.len()).filter(|&index| !is_planned[index]).collect()
    }

    /// Removes an output, and the folders that it leaves empty.
    pub fn remove(&mut self, workspace: &Workspace, output: &str) -> io::Result<()> {
        let (path, roots) = (workspace.path(output), workspace.folders());
        fs::remove_file(&path)?;
        _ = fs::remove_file(beside(&path));
        _ = path
            .ancestors()
            .skip(1)
            .take_while(|folder| !roots.iter().any(|root| root == folder))
            .try_for_each(fs::remove_dir);
        self.records.swap_remove(output);
        self.surprises += 1;
        (self.ledger.untidy, self.unsaved) = (true, true);
        Ok(())
    }

    /// Brings the lists down to one line a file, and drops what a crash left. The caller holds the lock.
    pub fn tidy(&mut self, plan: &Plan, thorough: bool) -> io::Result<()> {
        for job in plan.jobs.iter().filter(|job| job.errors.is_empty()) {
            if let Some(entry) = self.ledger.entries.get_mut(&job.output).filter(|entry| entry.origin != job.origin) {
                entry.origin = job.origin.clone();
                self.ledger.untidy = true;
            }
        }
        if !(self.ledger.untidy || thorough) {
            return Ok(());
        }
        self.ledger.entries.retain(|output, entry| {
            let found = self.records.get(output).and_then(|record| record.found).map(|(_, bytes)| bytes);
            let in_place = entry.versions.iter().rposition(|version| Some(version.bytes) == found);
            if entry.versions.len() > 1 || in_place.is_none() || thorough {
                _ = fs::remove_file(beside(&plan.workspace.path(output)));
            }
            entry.versions = entry.versions.get(in_place.unwrap_or(0)).copied().into_iter().collect();
            found.is_some()
        });
        self.records.retain(|output, _| self.ledger.entries.contains_key(output) || plan.job(output).is_some());
        self.ledger.write(&plan.workspace)
    }

    pub fn save(&mut self) -> io::Result<()> {
        if self.unsaved {
            self.records.sort_keys();
            disk::store(&self.records_path, Self::records_version(), &self.records)?;
            (self.unsaved, self.records_stamp) = (false, Stamp::of(&self.records_path));
        }
        Ok(())
    }
}
