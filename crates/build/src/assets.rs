//! Reads assets. What planning has read is kept for the solves, so that each file is parsed once.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rigcast_anim::{Scene, Skeleton};
use rigcast_config::{Diagnostic, Diagnostics, Workspace, slashed};
use rigcast_files::StateFolder;
use rigcast_formats::Asset;

use crate::budget::Budget;
use crate::disk::{Stamp, hash_file};
use crate::facts::{Contents, Facts, Reading, Survey, weight};
use crate::memory::{Memory, contain, lock};
use crate::spill::Spill;
use crate::{Key, tracks};

/// So much of a round of planning stays in memory as whole files too, which a preview or review of a saved clip wants.
const KEPT_WHOLE: usize = 8 << 20;

pub(crate) struct Assets {
    pub memory: Memory,
    /// For all that solves or measures a clip.
    pub budget: Budget,
    spill: Mutex<Spill>,
}

impl Assets {
    pub fn new(state: StateFolder) -> Self {
        Self { memory: Memory::default(), budget: Budget::default(), spill: Mutex::new(Spill::new(state)) }
    }

    /// Half is for what is kept, and as much again for what is at work.
    pub fn set_cap(&self, bytes: usize) {
        self.memory.set_cap(bytes / 2);
        self.budget.set_cap(bytes / 2);
    }

    pub fn drop_spill(&self) {
        lock(&self.spill).clear();
    }

    /// Looks at a file that may have changed since `known`. Gives its bare hierarchy too, if it was
    /// parsed. `kept` counts the bytes that this round of planning has left in memory.
    pub fn probe(
        &self,
        workspace: &Workspace,
        reading: &Reading,
        known: Option<&Facts>,
        kept: &AtomicUsize,
    ) -> (Facts, Option<Skeleton>) {
        let began = SystemTime::now();
        let stamp_of = |file: &str| Stamp::of(&workspace.path(file));
        let stamped = |files: &[String]| files.iter().map(|file| (file.clone(), stamp_of(file))).collect::<Vec<_>>();
        let stamp = stamp_of(&reading.file);
        let facts = |side_files: Vec<(String, Option<Stamp>)>, contents: Result<_, Diagnostics>| {
            let mut stamps = side_files.iter().filter_map(|(_, stamp)| *stamp).chain(stamp);
            let settled = contents.is_ok() && stamps.all(|stamp| stamp.is_settled_at(began));
            Facts { stamp, settled, side_files, contents: contents.map_err(|errors| errors.0) }
        };
        let file = match File::read(workspace, reading) {
            Ok(file) => file,
            Err(errors) => return (facts(Vec::new(), Err(errors)), None),
        };
        // Side files are hashed after the parse, so one that was being written may have been hashed as other bytes.
        let known = known.filter(|known| known.settled || known.side_files.is_empty());
        if let Some(Facts { contents: Ok(contents), side_files, .. }) = known {
            let side_files: Vec<String> = side_files.iter().map(|(file, _)| file.clone()).collect();
            let stamps = stamped(&side_files);
            if file.key(&side_files) == contents.bytes {
                return (facts(stamps, Ok(contents.clone())), None);
            }
        }
        let (side_files, asset) = file.parse();
        let stamps = stamped(&side_files);
        let survey = |asset: Asset| Ok((Survey::of(&asset, file.key(&side_files)), asset));
        match asset.and_then(|asset| contain(&reading.file, || survey(asset))) {
            Ok((survey, asset)) => {
                self.keep(&file, asset, &survey, kept);
                (facts(stamps, Ok(Arc::new(survey.contents))), Some(survey.hierarchy))
            }
            Err(errors) => (facts(stamps, Err(errors)), None),
        }
    }

    fn keep(&self, file: &File, asset: Asset, Survey { contents, encoded, .. }: &Survey, kept: &AtomicUsize) {
        let bytes = weight(&asset.scene, file.bytes.len() as u64);
        // A mesh is not spilled, so a file whose body has yet to be bound would be parsed again for it.
        let room = (self.memory.cap() / 2).min(if contents.has_mesh { usize::MAX } else { KEPT_WHOLE });
        let take_room = |before: usize| (before < room).then_some(before + bytes);
        if file.reading.for_rig || kept.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_room).is_ok() {
            _ = self.memory.get_or_make(contents.bytes, || Ok((Arc::new(asset), bytes)));
        }
        // What the disk refuses is parsed again.
        if !contents.takes.is_empty() {
            _ = encoded.iter().try_for_each(|(key, bytes)| lock(&self.spill).put(*key, bytes));
        }
    }

    /// The asset that `contents` describes, or an error if its file has changed since.
    pub fn load(
        &self,
        workspace: &Workspace,
        reading: &Reading,
        contents: &Contents,
    ) -> Result<Arc<Asset>, Diagnostics> {
        self.memory.get_or_make(contents.bytes, || {
            let file = File::read(workspace, reading)?;
            let (side_files, asset) = file.parse();
            let asset = asset?;
            if file.key(&side_files) != contents.bytes {
                let error = Diagnostic::error("it changed during the build").in_file(&reading.file);
                return Err(error.with_help("build again").into());
            }
            let bytes = weight(&asset.scene, file.bytes.len() as u64);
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
    reading: &'a Reading,
    bytes: Vec<u8>,
    hash: Key,
}

impl<'a> File<'a> {
    fn read(workspace: &'a Workspace, reading: &'a Reading) -> Result<Self, Diagnostics> {
        workspace.check_links(&reading.file)?;
        let bytes = contain(&reading.file, || {
            let bytes = rigcast_formats::file_bytes(&workspace.path(&reading.file));
            bytes.map_err(|error| Diagnostic::error(error.message).in_file(&reading.file).into())
        })?;
        Ok(Self { workspace, reading, hash: Key::of_bytes(&bytes), bytes })
    }

    fn key(&self, side_files: &[String]) -> Key {
        let hashes: Vec<_> = side_files.iter().map(|file| hash_file(&self.workspace.path(file)).ok()).collect();
        Key::of(&(self.reading, self.hash, hashes))
    }

    /// Gives the side files that were asked for, whether or not it went well.
    fn parse(&self) -> (Vec<String>, Result<Asset, Diagnostics>) {
        let Self { workspace, reading, bytes, .. } = self;
        tracing::debug!("parsing {}", reading.file);
        let result = contain(&reading.file, || {
            Ok(rigcast_formats::read_bytes(&workspace.path(&reading.file), bytes, &reading.options(workspace)))
        });
        let named = |paths: &[PathBuf]| {
            paths.iter().map(|path| workspace.file_name(path).unwrap_or_else(|| slashed(path))).collect()
        };
        match result {
            Ok(Ok(asset)) => (named(&asset.side_files), Ok(asset)),
            Ok(Err(error)) => {
                (named(&error.side_files), Err(Diagnostic::error(error.message).in_file(&reading.file).into()))
            }
            Err(panic) => (Vec::new(), Err(panic)),
        }
    }
}
