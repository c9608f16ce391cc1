//! Reads assets. What planning has read is kept for the solves, so that each file is parsed once.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rigcast_anim::{Scene, Skeleton};
use rigcast_config::{Diagnostic, Diagnostics, Workspace, slashed};
use rigcast_formats::Asset;

use crate::disk::{Stamp, hash_file};
use crate::facts::{Contents, Facts, Reading, weight};
use crate::memory::{Memory, contain, lock};
use crate::{Key, tracks};

pub(crate) struct Assets {
    pub memory: Memory,
    spill: Mutex<Spill>,
}

/// Parsed clips that did not fit into memory, in a file that goes when the process does.
struct Spill {
    folder: PathBuf,
    file: Option<File>,
    places: HashMap<Key, (u64, usize)>,
}

impl Spill {
    fn put(&mut self, key: Key, bytes: &[u8]) -> std::io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                none.insert(std::fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempfile_in(&self.folder))?)
            }
        };
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).inspect_err(|_| _ = file.set_len(start))?;
        self.places.insert(key, (start, bytes.len()));
        Ok(())
    }

    fn get(&mut self, key: Key) -> Option<Vec<u8>> {
        let (&(start, length), file) = self.places.get(&key).zip(self.file.as_mut())?;
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).ok().map(|()| bytes)
    }
}

impl Assets {
    pub fn new(state_folder: PathBuf) -> Self {
        Self {
            memory: Memory::default(),
            spill: Mutex::new(Spill { folder: state_folder, file: None, places: HashMap::new() }),
        }
    }

    pub fn drop_spill(&self) {
        let mut spill = lock(&self.spill);
        (spill.file, spill.places) = (None, HashMap::new());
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
        let stamped =
            |files: Vec<String>| files.into_iter().map(|file| (file.clone(), stamp_of(&file))).collect::<Vec<_>>();
        let stamp = stamp_of(&reading.file);
        let size = |stamp: Option<Stamp>| stamp.map_or(0, |stamp| stamp.size);
        let facts = |side_files: Vec<(String, Option<Stamp>)>, contents| {
            let settled =
                side_files.iter().filter_map(|(_, stamp)| *stamp).chain(stamp).all(|stamp| stamp.is_settled_at(began));
            Facts { stamp, settled, side_files, contents }
        };
        if let Some(known @ Facts { contents: Ok(contents), .. }) = known
            && size(known.stamp) == size(stamp)
        {
            let side_files = stamped(known.side_files.iter().map(|(file, _)| file.clone()).collect());
            if bytes_key(workspace, reading, &side_files) == contents.bytes {
                return (facts(side_files, Ok(contents.clone())), None);
            }
        }
        let (side_files, asset) = read(workspace, reading);
        let side_files = stamped(side_files);
        let surveyed = asset.and_then(|asset| {
            let mut bytes = bytes_key(workspace, reading, &side_files);
            if stamp_of(&reading.file) != stamp {
                // It was written to meanwhile, so these bytes are not the ones that were parsed.
                bytes = Key::of(&fastrand::u64(..));
            }
            contain(&reading.file, || Ok((Contents::survey(&asset.scene, &asset.warnings, bytes), asset)))
        });
        let ((contents, hierarchy, encoded), asset) = match surveyed {
            Ok(surveyed) => surveyed,
            Err(errors) => return (Facts { settled: false, ..facts(side_files, Err(errors.0)) }, None),
        };
        let bytes = weight(&asset.scene, size(stamp));
        if reading.for_rig || kept.fetch_add(bytes, Ordering::Relaxed) < self.memory.cap() / 2 {
            _ = self.memory.get_or_make(contents.bytes, || Ok((Arc::new(asset), bytes)));
        } else if asset.scene.meshes.is_empty() {
            _ = lock(&self.spill).put(contents.bytes, &encoded);
        }
        (facts(side_files, Ok(Arc::new(contents))), Some(hierarchy))
    }

    /// The asset that `contents` describes, or an error if its file has changed since.
    pub fn load(
        &self,
        workspace: &Workspace,
        reading: &Reading,
        contents: &Contents,
    ) -> Result<Arc<Asset>, Diagnostics> {
        let unspill = || {
            let bytes = lock(&self.spill).get(contents.bytes);
            decode(&bytes?).map(Asset::from_scene)
        };
        // A lone take is solved for all its targets at once, and would only push out what is still to come.
        if let Some(asset) = (contents.takes.len() == 1).then(unspill).flatten() {
            return Ok(Arc::new(asset));
        }
        self.memory.get_or_make(contents.bytes, || {
            let asset = unspill().map_or_else(|| read_again(workspace, reading, contents), Ok)?;
            let bytes = weight(&asset.scene, Stamp::of(&workspace.path(&reading.file)).map_or(0, |stamp| stamp.size));
            Ok((Arc::new(asset), bytes))
        })
    }
}

fn decode(mut bytes: &[u8]) -> Option<Scene> {
    let mut scene = Scene { skeleton: tracks::take(&mut bytes)?, ..Scene::default() };
    while !bytes.is_empty() {
        scene.clips.push(tracks::decode(&mut bytes)?);
    }
    Some(scene)
}

fn read_again(workspace: &Workspace, reading: &Reading, contents: &Contents) -> Result<Asset, Diagnostics> {
    let (side_files, asset) = read(workspace, reading);
    let (asset, side_files) = (asset?, side_files.into_iter().map(|file| (file, None)).collect::<Vec<_>>());
    if bytes_key(workspace, reading, &side_files) != contents.bytes {
        return Err(Diagnostic::error("it changed during the build")
            .in_file(&reading.file)
            .with_help("build again")
            .into());
    }
    Ok(asset)
}

/// Gives the side files that were asked for, whether or not it went well.
fn read(workspace: &Workspace, reading: &Reading) -> (Vec<String>, Result<Asset, Diagnostics>) {
    let result = contain(&reading.file, || {
        Ok(rigcast_formats::read(&workspace.path(&reading.file), &reading.options(workspace)))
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

fn bytes_key(workspace: &Workspace, reading: &Reading, side_files: &[(String, Option<Stamp>)]) -> Key {
    let files = side_files.iter().map(|(file, _)| file).chain([&reading.file]);
    Key::of(&(reading, files.map(|file| hash_file(&workspace.path(file)).ok()).collect::<Vec<_>>()))
}
