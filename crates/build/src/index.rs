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

use crate::asset_info::{AssetInfo, AssetRef};
use crate::assets::Assets;
use crate::budget::MemoryBudget;
use crate::disk::{self, Stamp};
use crate::memory::{Table, lock};
use crate::{Key, tracks};

/// How thoroughly a file's cached information is validated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Validation {
    /// It is trusted without a look at the file.
    Trust,
    /// It is trusted if the stamps are unchanged.
    Stat,
    Reread,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Index {
    /// The manifest's folders at the time: they decide which side files can be read, and which links are followed.
    folders: Vec<String>,
    info: Table<AssetRef, Arc<AssetInfo>>,
    hierarchies: HashMap<Key, Arc<Skeleton>>,
    /// Memoised results that need a bound character, each with the time of its last use.
    memos: HashMap<Key, (u64, Vec<u8>)>,
    clock: u64,
    #[serde(skip)]
    changed: bool,
}

impl Index {
    const FILE: &str = "index";
    const MAX_MEMOS: usize = 4096;
    /// A parser takes about this many times its file's size.
    const PARSE_COST: usize = 4;

    pub fn load(state: &StateFolder) -> Self {
        disk::fetch(state, Self::FILE, Key::product()).unwrap_or_default()
    }

    pub fn save(&mut self, state: &StateFolder) -> std::io::Result<()> {
        if self.changed {
            self.info.sort_by(|a, _, b, _| a.file.cmp(&b.file));
            disk::store(state, Self::FILE, Key::product(), self)?;
            self.changed = false;
        }
        Ok(())
    }

    pub fn side_files(&self) -> impl Iterator<Item = String> {
        self.info.values().flat_map(|info| &info.side_files).map(|(file, _)| file.clone())
    }

    pub fn forget_unless(&mut self, is_used: impl Fn(&AssetRef) -> bool) {
        let before = self.info.len();
        self.info.retain(|asset_ref, _| is_used(asset_ref));
        if self.info.len() < before {
            let used: HashSet<Key> = self.info.values().flat_map(|info| &info.contents).map(|c| c.hierarchy).collect();
            self.hierarchies.retain(|key, _| used.contains(key));
            self.changed = true;
        }
    }

    /// Reads, on all cores, the files that have changed.
    pub fn info(
        &mut self,
        assets: &Assets,
        workspace: &Workspace,
        wanted: &[(AssetRef, Validation)],
    ) -> Vec<Arc<AssetInfo>> {
        let folders: Vec<String> = workspace.listed_folders().map(slashed).collect();
        if self.folders != folders {
            let is_narrower = self.folders.iter().any(|folder| !folders.contains(folder));
            self.info.retain(|asset_ref, info| {
                let is_allowed = !is_narrower || workspace.check_links(&asset_ref.file).is_ok();
                is_allowed && info.side_files.is_empty() && info.contents.is_ok()
            });
            self.folders = folders;
        }
        // Planning has a budget of its own, so that no long solve holds it up.
        let (kept, budget) = (AtomicUsize::new(0), MemoryBudget::default());
        budget.set_cap(assets.memory.cap());
        let (updates, hierarchies) = (Mutex::new(Vec::new()), Mutex::new(&mut self.hierarchies));
        let stamp_of = |file: &str| Stamp::of(&workspace.path(file));
        let is_current = |file: &str, info: &AssetInfo| {
            info.is_stamp_reliable
                && info.stamp == stamp_of(file)
                && info.side_files.iter().all(|(file, stamp)| *stamp == stamp_of(file))
        };
        let look = |(asset_ref, validation): &(AssetRef, Validation)| match self.info.get(asset_ref) {
            Some(known)
                if *validation == Validation::Trust
                    || *validation == Validation::Stat && is_current(&asset_ref.file, known) =>
            {
                known.clone()
            }
            known => {
                let _reservation =
                    budget.reserve(stamp_of(&asset_ref.file).map_or(0, |stamp| stamp.size as usize * Self::PARSE_COST));
                let (info, hierarchy) = assets.probe(workspace, asset_ref, known.map(Arc::as_ref), &kept);
                if let (Ok(contents), Some(hierarchy)) = (&info.contents, hierarchy) {
                    lock(&hierarchies).entry(contents.hierarchy).or_insert_with(|| Arc::new(hierarchy));
                }
                let info = Arc::new(info);
                lock(&updates).push((asset_ref.clone(), info.clone()));
                info
            }
        };
        let found = if let [lone] = wanted { vec![look(lone)] } else { wanted.par_iter().map(look).collect() };
        let updates = std::mem::take(&mut *lock(&updates));
        self.changed |= !updates.is_empty();
        self.info.extend(updates);
        found
    }

    /// A skeleton of that hierarchy, with no rest pose.
    pub fn hierarchy(&self, key: Key) -> Arc<Skeleton> {
        self.hierarchies.get(&key).cloned().unwrap_or_default()
    }

    pub fn hierarchies_of_clips(&self) -> Vec<Arc<Skeleton>> {
        let clips = self.info.iter().filter(|(asset_ref, _)| !asset_ref.for_rig).flat_map(|(_, info)| &info.contents);
        let keys: BTreeSet<Key> = clips.map(|contents| contents.hierarchy).collect();
        keys.into_iter().map(|key| self.hierarchy(key)).collect()
    }

    pub fn memoized<T: Serialize + DeserializeOwned>(
        &mut self,
        key: Key,
        compute: impl FnOnce() -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        self.clock += 1;
        if let Some((used, bytes)) = self.memos.get_mut(&key)
            && let Some(memoized) = tracks::take(&mut &bytes[..])
        {
            *used = self.clock;
            return Ok(memoized);
        }
        let memoized = compute()?;
        if self.memos.len() >= Self::MAX_MEMOS {
            self.memos.retain(|_, (used, _)| self.clock - *used < Self::MAX_MEMOS as u64 / 2);
        }
        self.memos.insert(key, (self.clock, tracks::bytes_of(&memoized)));
        self.changed = true;
        Ok(memoized)
    }
}
