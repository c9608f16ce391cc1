//! Retargets files in one go, with no workspace: rigs and the map are found unless they are given.

mod cast;
mod paths;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rayon::prelude::*;
use rigcast_anim::Clip;
use rigcast_config::{Diagnostic, Diagnostics, NameFilter, slashed};
use rigcast_formats::{Pick, ReadOptions};
use rigcast_retarget::tooling::{self, ClipSpec, Cut, SolveOptions};

use self::cast::{Cast, Footage, Source};
use self::paths::{Destination, MADE_BY, SourceFile};
use crate::budget::check_room;
use crate::memory::{contain, lock};
use crate::naming::{ClipName, distinct_names};
use crate::write::write;

#[derive(Clone, Debug, Default)]
pub struct Retarget {
    /// A file, or a folder of them.
    pub source: PathBuf,
    pub target: PathBuf,
    /// A file for all the clips; or, for one each, a folder or a path with `{clip}` in it.
    pub output: PathBuf,
    /// Names or globs. With none, every clip is taken.
    pub clips: Vec<String>,
    /// A built-in stack's name, or a stack file.
    pub stack: String,
    pub profiles: Vec<String>,
    pub fps: Option<f64>,
    pub mesh: bool,
    pub add_root: bool,
    pub source_rig: Option<PathBuf>,
    pub target_rig: Option<PathBuf>,
    pub map: Option<PathBuf>,
    /// A file whose skeleton stands in the source's rest pose.
    pub rest: Option<PathBuf>,
    /// The frame, of that file's first clip or else of the source's, that is the rest pose.
    pub rest_frame: Option<usize>,
    /// How to read the source.
    pub read: ReadOptions,
    pub target_character: Pick,
    pub time_ops: bool,
}

#[derive(Debug, Default)]
pub struct Retargeted {
    /// Each file that was written, with the names of its clips.
    pub outputs: Vec<(PathBuf, Vec<String>)>,
    /// An error among them means that a clip was left out.
    pub diagnostics: Vec<Diagnostic>,
    pub frames: usize,
    pub op_costs: Vec<(String, Duration)>,
}

struct Shot<'a> {
    request: &'a Retarget,
    cast: Cast,
    destination: Destination,
    filter: NameFilter,
    /// The names of all the clips that were on offer.
    seen: Mutex<Vec<String>>,
    done: Mutex<Retargeted>,
}

impl Retarget {
    /// Fails as a whole only where nothing can be done; a bad clip fails alone.
    pub fn run(&self) -> Result<Retargeted, Diagnostics> {
        let destination = Destination::new(self)?;
        let filter = NameFilter::new(&self.clips).map_err(|(_, why)| Diagnostic::error(why))?;
        let files = paths::sources(self, &destination)?;
        // A lone source is read and rigged while the target is: each can take longer than the solve.
        let lone = || files.first().filter(|_| !self.source.is_dir()).map(|file| Footage::read(&file.path, self));
        let (cast, lone) = rayon::join(|| Cast::new(self), lone);
        let (cast, diagnostics) = cast.map_err(|errors| {
            let unread = lone.as_ref().and_then(|footage| footage.as_ref().err());
            Diagnostics(unread.into_iter().flat_map(|unread| unread.0.clone()).chain(errors.0).collect())
        })?;
        destination.inputs.add(cast.files_read(self));
        let done = Mutex::new(Retargeted { diagnostics, ..Retargeted::default() });
        let shot = Shot { request: self, cast, destination, filter, seen: Mutex::default(), done };
        let clips: Vec<(ClipName, Clip)> = match lone {
            Some(footage) => shot.file(&files[0], &footage?)?,
            None => {
                let one =
                    |file: &SourceFile| Footage::read(&file.path, self).and_then(|footage| shot.file(file, &footage));
                files.par_iter().flat_map_iter(|file| shot.or_note(one(file)).unwrap_or_default()).collect()
            }
        };
        if !clips.is_empty() {
            let is_folder = self.source.is_dir();
            let wishes =
                clips.iter().map(|(name, clip)| (&*clip.name, if is_folder { &*name.path } else { &*name.take }));
            let names = distinct_names(&wishes.collect::<Vec<_>>());
            let clips: Vec<Clip> =
                clips.into_iter().zip(names).map(|((_, clip), name)| Clip { name, ..clip }).collect();
            shot.or_note(shot.write(&self.output, &clips));
        }
        let mut done = std::mem::take(&mut *lock(&shot.done));
        if done.outputs.is_empty() && !done.diagnostics.iter().any(Diagnostic::is_error) {
            let seen = lock(&shot.seen);
            let error = match self.clips.first() {
                Some(name) if !seen.is_empty() => Diagnostic::unknown("clip", name, seen.iter().map(String::as_str)),
                _ => Diagnostic::error("it holds no clips")
                    .with_help("the file with the motion comes first, and then the character"),
            };
            return Err(error.in_file(slashed(&self.source)).into());
        }
        done.outputs.sort();
        Diagnostic::tidy(&mut done.diagnostics);
        // Freeing a large target's JSON takes as long as a solve, and nobody need wait for it.
        let target = shot.cast.target;
        rayon::spawn(|| drop(target));
        Ok(done)
    }
}

impl Shot<'_> {
    fn or_note<T>(&self, result: Result<T, Diagnostics>) -> Option<T> {
        result.map_err(|errors| lock(&self.done).diagnostics.extend(errors.0)).ok()
    }

    /// Returns the clips that are still to be written, together.
    fn file(&self, file: &SourceFile, footage: &Footage) -> Result<Vec<(ClipName, Clip)>, Diagnostics> {
        let (takes, label) = (&footage.asset.scene.clips, slashed(&file.path));
        self.destination.inputs.add(&footage.asset.side_files);
        let names = ClipName::of_takes(&file.name, takes.iter().map(|clip| clip.name.as_str()));
        lock(&self.seen).extend(names.iter().map(|name| name.take.clone()));
        // A clip's exact name means that clip alone, whatever it would match as a glob.
        let is_exact = |clip: &Clip| self.request.clips.contains(&clip.name);
        let all_exact = !self.request.clips.is_empty()
            && self.request.clips.iter().all(|name| takes.iter().any(|clip| clip.name == *name));
        let is_chosen = |(name, clip): &(ClipName, &Clip)| {
            is_exact(clip) || !all_exact && self.filter.matches(&[&clip.name, &name.take, &name.path])
        };
        let chosen: Vec<(ClipName, &Clip)> = names.into_iter().zip(takes).filter(is_chosen).collect();
        let Some((_, first)) = chosen.first() else { return Ok(Vec::new()) };
        let (source, diagnostics) = contain(&label, || self.cast.source(self.request, &label, footage, first))?;
        lock(&self.done).diagnostics.extend(diagnostics);
        let keeps_names = !self.request.source.is_dir() && self.destination.is_one_file();
        let one = |(name, clip): (ClipName, &Clip)| {
            let mut clip = self.or_note(contain(&label, || self.solve(&source, &footage.asset, clip)))?;
            if !keeps_names {
                clip.name = name.take.clone();
            }
            match self.destination.path_for(&name) {
                Some(path) => self.or_note(self.write(&path, &[clip])).and(None),
                None => Some((name, clip)),
            }
        };
        Ok(chosen.into_par_iter().filter_map(one).collect())
    }

    fn solve(&self, source: &Source, asset: &rigcast_formats::Asset, clip: &Clip) -> Result<Clip, Diagnostics> {
        let (request, cast) = (self.request, &self.cast);
        let take = (asset.scene.clips.len() > 1).then_some(clip.name.as_str());
        let placed = |problems: &[tooling::Problem]| {
            problems.iter().map(|problem| cast.diagnose(problem, &source.file, take)).collect::<Vec<_>>()
        };
        let clip = crate::rest::clip_on(&asset.scene.skeleton, clip, source.character.skeleton());
        let cut = Cut { fps: request.fps, ..Cut::default() };
        check_room(&clip.name, cut.frames_of(&clip).unwrap_or_default())
            .map_err(|error| error.in_file(&source.file))?;
        let analysed = tooling::analyse(&source.character, &clip, &ClipSpec::default(), &cut);
        lock(&self.done).diagnostics.extend(placed(&analysed.problems));
        let analysis = analysed.value.ok_or(Diagnostics(Vec::new()))?;
        let options =
            SolveOptions { profiles: request.profiles.clone(), time_ops: request.time_ops, ..SolveOptions::default() };
        let solved = tooling::solve(&analysis, &cast.target.character, &source.map, &cast.stack, &options);
        let mut done = lock(&self.done);
        done.diagnostics.extend(placed(&solved.problems));
        let solved = solved.value.ok_or(Diagnostics(Vec::new()))?;
        done.frames += solved.clip.timeline().frames;
        done.op_costs.extend(solved.op_costs);
        Ok(solved.clip)
    }

    fn write(&self, path: &Path, clips: &[Clip]) -> Result<(), Diagnostics> {
        let (label, format) = (slashed(path), self.destination.format);
        if clips.len() > 1 && !format.holds_several_clips() {
            let error = Diagnostic::error(format!("its format holds one clip, and there are {}", clips.len()));
            return Err(error.in_file(label).with_help("choose one with --clip, or put {clip} into the path").into());
        }
        let provenance = [("made_by".to_owned(), MADE_BY.to_owned())].into();
        let written = contain(&label, || {
            Ok(write(format, &self.cast.target, clips, self.request.mesh, provenance).map_err(|e| e.in_file(&label))?)
        })?;
        self.destination.write(path, &written.bytes).map_err(|error| error.in_file(&label))?;
        let mut done = lock(&self.done);
        done.diagnostics.extend(written.warnings.iter().map(|warning| Diagnostic::warning(warning).in_file(&label)));
        done.outputs.push((path.to_owned(), clips.iter().map(|clip| clip.name.clone()).collect()));
        Ok(())
    }
}
