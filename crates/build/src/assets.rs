//! Reads assets. What planning has read is kept for the solves, so that each file is parsed once.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rigcast_anim::{Scene, Skeleton};
use rigcast_config::{Diagnostic, Diagnostics, Workspace, slashed};
use rigcast_files::StateFolder;
use rigcast_formats::Asset;

use crate::asset_info::{AssetDigest, AssetInfo, AssetRef, Contents, memory_size};
use crate::budget::MemoryBudget;
use crate::disk::{Stamp, hash_file};
use crate::memory::{MemoryCache, catch_panic, lock};
use crate::spill::Spill;
use crate::{Key, tracks};

/// Bytes of parsed source files that one round of planning keeps in memory, for a preview or review of a saved clip.
const KEPT_WHOLE: usize = 8 << 20;

pub(crate) struct Assets {
    pub memory: MemoryCache,
    /// Limits the memory of everything that solves or measures a clip.
    pub budget: MemoryBudget,
    /// False where nothing will be solved from what planning reads.
    pub keeps_clips: bool,
    spill: Mutex<Spill>,
}

impl Assets {
    pub fn new(state: StateFolder) -> Self {
        Self {
            memory: MemoryCache::default(),
            budget: MemoryBudget::default(),
            keeps_clips: true,
            spill: Mutex::new(Spill::new(state)),
        }
    }

    /// Half goes to cached values, and half to work in progress.
    pub fn set_cap(&self, bytes: usize) {
        self.memory.set_cap(bytes / 2);
        self.budget.set_cap(bytes / 2);
    }

    pub fn drop_spill(&self) {
        lock(&self.spill).clear();
    }

    /// Reads a file that may have changed since `known`, and also returns its hierarchy if it had to be parsed. `kept`
    /// counts the bytes that this round of planning has left in memory.
    pub fn probe(
        &self,
        workspace: &Workspace,
        asset_ref: &AssetRef,
        known: Option<&AssetInfo>,
        kept: &AtomicUsize,
    ) -> (AssetInfo, Option<Skeleton>) {
        let began = SystemTime::now();
        let stamp_of = |file: &str| Stamp::of(&workspace.path(file));
        let stamped = |files: &[String]| files.iter().map(|file| (file.clone(), stamp_of(file))).collect::<Vec<_>>();
        let stamp = stamp_of(&asset_ref.file);
        let info = |side_files: Vec<(String, Option<Stamp>)>, contents: Result<_, Diagnostics>| {
            let mut stamps = side_files.iter().filter_map(|(_, stamp)| *stamp).chain(stamp);
            let is_stamp_reliable = contents.is_ok() && stamps.all(|stamp| stamp.is_reliable_at(began));
            AssetInfo { stamp, is_stamp_reliable, side_files, contents: contents.map_err(|errors| errors.0) }
        };
        let file = match File::read(workspace, asset_ref) {
            Ok(file) => file,
            Err(errors) => return (info(Vec::new(), Err(errors)), None),
        };
        // Side files are hashed after the parse, so one that was being written may have been hashed as other bytes.
        let known = known.filter(|known| known.is_stamp_reliable || known.side_files.is_empty());
        if let Some(AssetInfo { contents: Ok(contents), side_files, .. }) = known {
            let side_files: Vec<String> = side_files.iter().map(|(file, _)| file.clone()).collect();
            let stamps = stamped(&side_files);
            if file.key(&side_files) == contents.bytes {
                return (info(stamps, Ok(contents.clone())), None);
            }
        }
        let (side_files, asset) = file.parse();
        let stamps = stamped(&side_files);
        let digest = |asset: Asset| Ok((AssetDigest::of(&asset, file.key(&side_files)), asset));
        match asset.and_then(|asset| catch_panic(&asset_ref.file, || digest(asset))) {
            Ok((digest, asset)) => {
                self.keep(&file, asset, &digest, kept);
                (info(stamps, Ok(Arc::new(digest.contents))), Some(digest.hierarchy))
            }
            Err(errors) => (info(stamps, Err(errors)), None),
        }
    }

    fn keep(&self, file: &File, asset: Asset, AssetDigest { contents, encoded, .. }: &AssetDigest, kept: &AtomicUsize) {
        let bytes = memory_size(&asset.scene, file.bytes.len() as u64);
        // A mesh is not spilled, so a file whose body has yet to be bound would be parsed again for it.
        let room = (self.memory.cap() / 2).min(if contents.has_mesh { usize::MAX } else { KEPT_WHOLE });
        let is_worth_keeping = contents.has_mesh || bytes < self.memory.cap() / 2;
        let take_room = |before: usize| (before < room && is_worth_keeping).then_some(before + bytes);
        if file.asset_ref.for_rig || kept.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_room).is_ok() {
            _ = self.memory.get_or_make(contents.bytes, || Ok((Arc::new(asset), bytes)));
        }
        // A take that cannot be spilled is parsed again later.
        if self.keeps_clips && !contents.takes.is_empty() {
            _ = encoded.iter().try_for_each(|(key, bytes)| lock(&self.spill).put(*key, bytes));
        }
    }

    /// The asset that `contents` describes, or an error if its file has changed since.
    pub fn load(
        &self,
        workspace: &Workspace,
        asset_ref: &AssetRef,
        contents: &Contents,
    ) -> Result<Arc<Asset>, Diagnostics> {
        if let Some(asset) = &contents.pinned {
            return Ok(asset.clone());
        }
        self.memory.get_or_make(contents.bytes, || {
            let file = File::read(workspace, asset_ref)?;
            let (side_files, asset) = file.parse();
            let asset = asset?;
            if file.key(&side_files) != contents.bytes {
                let error = Diagnostic::error("it changed during the build").in_file(&asset_ref.file);
                return Err(error.with_help("build again").into());
            }
            let bytes = memory_size(&asset.scene, file.bytes.len() as u64);
            Ok((Arc::new(asset), bytes))
        })
    }

    /// A file's skeleton with one of its takes and nothing else, if planning kept them.
    pub fn spilled(&self, contents: &Contents, take: usize) -> Option<Scene> {
        let [skeleton, clip] = [contents.body, contents.takes[take].key].map(|key| lock(&self.spill).get(key));
        let (skeleton, clip) = (tracks::take(&mut &skeleton?[..])?, tracks::decode(&mut &clip?[..])?);
        Some(Scene { skeleton, clips: vec![clip], ..Scene::default() })
    }
}

/// A file's bytes, read once, so that what is hashed is what is parsed.
struct File<'a> {
    workspace: &'a Workspace,
    asset_ref: &'a AssetRef,
    bytes: Vec<u8>,
    hash: Key,
}

impl<'a> File<'a> {
    fn read(workspace: &'a Workspace, asset_ref: &'a AssetRef) -> Result<Self, Diagnostics> {
        workspace.check_links(&asset_ref.file)?;
        let bytes = catch_panic(&asset_ref.file, || {
            let bytes = rigcast_formats::file_bytes(&workspace.path(&asset_ref.file));
            bytes.map_err(|error| Diagnostic::error(error.message).in_file(&asset_ref.file).into())
        })?;
        Ok(Self { workspace, asset_ref, hash: Key::of_bytes(&bytes), bytes })
    }

    fn key(&self, side_files: &[String]) -> Key {
        let hashes: Vec<_> = side_files.iter().map(|file| hash_file(&self.workspace.path(file)).ok()).collect();
        Key::of(&(self.asset_ref, self.hash, hashes))
    }

    /// Also returns the side files that the parser asked for, even if it failed.
    fn parse(&self) -> (Vec<String>, Result<Asset, Diagnostics>) {
        let Self { workspace, asset_ref, bytes, .. } = self;
        tracing::debug!("parsing {}", asset_ref.file);
        let result = catch_panic(&asset_ref.file, || {
            Ok(rigcast_formats::read_bytes(&workspace.path(&asset_ref.file), bytes, &asset_ref.options(workspace)))
        });
        let named = |paths: &[PathBuf]| {
            paths.iter().map(|path| workspace.file_name(path).unwrap_or_else(|| slashed(path))).collect()
        };
        match result {
            Ok(Ok(asset)) => (named(&asset.side_files), Ok(asset)),
            Ok(Err(error)) => {
                (named(&error.side_files), Err(Diagnostic::error(error.message).in_file(&asset_ref.file).into()))
            }
            Err(panic) => (Vec::new(), Err(panic)),
        }
    }
}
