//! What is known of every asset, kept from one build to the next.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rigcast_anim::Skeleton;
use rigcast_config::{Diagnostics, Workspace, slashed};
use rigcast_files::StateFolder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::assets::Assets;
use crate::budget::Budget;
use crate::disk::{self, Stamp};
use crate::facts::{Facts, Reading};
use crate::memory::{Table, lock};
use crate::{Key, tracks};

/// How far to believe what is known of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    None,
    /// Believe it if the stamps agree.
    Stat,
    Reread,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Index {
    /// The manifest's folders at the time: they decide which side files can be read, and which links are followed.
    folders: Vec<String>,
    facts: Table<Reading, Arc<Facts>>,
    hierarchies: HashMap<Key, Arc<Skeleton>>,
    /// Answers that take a whole character to work out, each with the time of its last use.
    answers: HashMap<Key, (u64, Vec<u8>)>,
    clock: u64,
    #[serde(skip)]
    changed: bool,
}

impl Index {
    const FILE: &str = "index";
    const MOST_ANSWERS: usize = 4096;
    /// A parser takes about this many times its file's size.
    const PARSE_COST: usize = 4;

    pub fn load(state: &StateFolder) -> Self {
        disk::fetch(state, Self::FILE, Key::product()).unwrap_or_default()
    }

    pub fn save(&mut self, state: &StateFolder) -> std::io::Result<()> {
        if self.changed {
            self.facts.sort_by(|a, _, b, _| a.file.cmp(&b.file));
            disk::store(state, Self::FILE, Key::product(), self)?;
            self.changed = false;
        }
        Ok(())
    }

    pub fn side_files(&self) -> impl Iterator<Item = String> {
        self.facts.values().flat_map(|facts| &facts.side_files).map(|(file, _)| file.clone())
    }

    pub fn forget_unless(&mut self, is_used: impl Fn(&Reading) -> bool) {
        let before = self.facts.len();
        self.facts.retain(|reading, _| is_used(reading));
        if self.facts.len() < before {
            let used: HashSet<Key> =
                self.facts.values().flat_map(|facts| &facts.contents).map(|c| c.hierarchy).collect();
            self.hierarchies.retain(|key, _| used.contains(key));
            self.changed = true;
        }
    }

    /// Reads, on all cores, the files that have changed.
    pub fn facts(&mut self, assets: &Assets, workspace: &Workspace, wanted: &[(Reading, Doubt)]) -> Vec<Arc<Facts>> {
        let folders: Vec<String> = workspace.listed_folders().map(slashed).collect();
        if self.folders != folders {
            let is_narrower = self.folders.iter().any(|folder| !folders.contains(folder));
            self.facts.retain(|reading, facts| {
                let is_allowed = !is_narrower || workspace.check_links(&reading.file).is_ok();
                is_allowed && facts.side_files.is_empty() && facts.contents.is_ok()
            });
            self.folders = folders;
        }
        // Planning has a budget of its own, so that no long solve holds it up.
        let (kept, budget) = (AtomicUsize::new(0), Budget::default());
        budget.set_cap(assets.memory.cap());
        let (news, hierarchies) = (Mutex::new(Vec::new()), Mutex::new(&mut self.hierarchies));
        let stamp_of = |file: &str| Stamp::of(&workspace.path(file));
        let is_current = |file: &str, facts: &Facts| {
            facts.settled
                && facts.stamp == stamp_of(file)
                && facts.side_files.iter().all(|(file, stamp)| *stamp == stamp_of(file))
        };
        let look = |(reading, doubt): &(Reading, Doubt)| match self.facts.get(reading) {
            Some(known) if *doubt == Doubt::None || *doubt == Doubt::Stat && is_current(&reading.file, known) => {
                known.clone()
            }
            known => {
                let _share =
                    budget.take(stamp_of(&reading.file).map_or(0, |stamp| stamp.size as usize * Self::PARSE_COST));
                let (facts, hierarchy) = assets.probe(workspace, reading, known.map(Arc::as_ref), &kept);
                if let (Ok(contents), Some(hierarchy)) = (&facts.contents, hierarchy) {
                    lock(&hierarchies).entry(contents.hierarchy).or_insert_with(|| Arc::new(hierarchy));
                }
                let facts = Arc::new(facts);
                lock(&news).push((reading.clone(), facts.clone()));
                facts
            }
        };
        let found = if let [lone] = wanted { vec![look(lone)] } else { wanted.par_iter().map(look).collect() };
        let news = std::mem::take(&mut *lock(&news));
        self.changed |= !news.is_empty();
        self.facts.extend(news);
        found
    }

    /// A skeleton of that hierarchy, with no rest pose.
    pub fn hierarchy(&self, key: Key) -> Arc<Skeleton> {
        self.hierarchies.get(&key).cloned().unwrap_or_default()
    }

    pub fn hierarchies_of_clips(&self) -> Vec<Arc<Skeleton>> {
        let clips = self.facts.iter().filter(|(reading, _)| !reading.for_rig).flat_map(|(_, facts)| &facts.contents);
        let keys: BTreeSet<Key> = clips.map(|contents| contents.hierarchy).collect();
        keys.into_iter().map(|key| self.hierarchy(key)).collect()
    }

    pub fn answer<T: Serialize + DeserializeOwned>(
        &mut self,
        question: Key,
        work_out: impl FnOnce() -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        self.clock += 1;
        if let Some((used, bytes)) = self.answers.get_mut(&question)
            && let Some(answer) = tracks::take(&mut &bytes[..])
        {
            *used = self.clock;
            return Ok(answer);
        }
        let answer = work_out()?;
        if self.answers.len() >= Self::MOST_ANSWERS {
            self.answers.retain(|_, (used, _)| self.clock - *used < Self::MOST_ANSWERS as u64 / 2);
        }
        self.answers.insert(question, (self.clock, tracks::bytes_of(&answer)));
        self.changed = true;
        Ok(answer)
    }
}
