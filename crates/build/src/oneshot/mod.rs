//! `rigcast retarget`: plans a workspace that exists only in memory, and solves its jobs with no cache.
//!
//! Unlike a build, a clip that fails is left out of a file that gathers clips, and the rest are still written.

mod documents;
mod live;
mod paths;
mod scene;
mod source;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rayon::prelude::*;
use rigcast_anim::Clip;
use rigcast_config::{Diagnostic, Diagnostics, NameFilter, slashed};
use rigcast_formats::{Pick, ReadOptions};

use self::documents::{Documents, warnings};
pub use self::live::LiveTarget;
use self::paths::{Destination, MADE_BY, SourceFile};
pub use self::scene::Partner;
use self::source::SourceAsset;
use crate::memory::{catch_panic, lock};
use crate::naming::{ClipName, distinct_names};
use crate::solve::{Solution, SolveControl};
use crate::write::write;
use crate::{Job, Solve};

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
    /// Whether a prop that a hand holds comes along.
    pub props: bool,
    /// The other performers of the take.
    pub partners: Vec<Partner>,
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

struct OneShot<'a> {
    request: &'a Retarget,
    documents: Documents,
    destination: Destination,
    filter: NameFilter,
    /// The names of all the clips that were on offer.
    seen: Mutex<Vec<String>>,
    done: Mutex<Retargeted>,
}

/// A solved clip that waits to be written together with the others.
struct Gathered {
    solution: Solution,
    solve: Arc<Solve>,
    /// Its name if another clip has the same.
    fallback_name: String,
}

impl Retarget {
    /// Fails as a whole only where nothing can be done; a bad clip fails alone.
    pub fn run(&self) -> Result<Retargeted, Diagnostics> {
        if !self.partners.is_empty() {
            return scene::run(self);
        }
        let (shot, files, lone) = OneShot::open(self)?;
        let gathered: Vec<Gathered> = match lone {
            Some(source) => shot.retarget_file(&files[0], source)?,
            None => {
                let retarget = |file: &SourceFile| shot.retarget_file(file, SourceAsset::read(&file.path, self)?);
                files.par_iter().flat_map_iter(|file| shot.or_report(retarget(file)).unwrap_or_default()).collect()
            }
        };
        shot.write_gathered(gathered);
        shot.close()
    }
}

impl<'a> OneShot<'a> {
    /// Also returns the source files, and the contents of one that was given alone.
    fn open(request: &'a Retarget) -> Result<(Self, Vec<SourceFile>, Option<SourceAsset>), Diagnostics> {
        let destination = Destination::new(request)?;
        let filter = NameFilter::new(&request.clips).map_err(|(_, why)| Diagnostic::error(why))?;
        let files = paths::sources(request, &destination)?;
        // A lone source is read and rigged while the target is: each can take longer than the solve.
        let lone =
            || files.first().filter(|_| !request.source.is_dir()).map(|file| SourceAsset::read(&file.path, request));
        let (documents, lone) = rayon::join(|| Documents::load(request, &destination), lone);
        let (documents, diagnostics) = documents.map_err(|errors| {
            let unread = lone.as_ref().and_then(|source| source.as_ref().err());
            Diagnostics(unread.into_iter().flat_map(|unread| unread.0.clone()).chain(errors.0).collect())
        })?;
        let done = Mutex::new(Retargeted { diagnostics, ..Retargeted::default() });
        Ok((Self { request, documents, destination, filter, seen: Mutex::default(), done }, files, lone.transpose()?))
    }

    fn write_gathered(&self, mut gathered: Vec<Gathered>) {
        let names = gathered.iter().map(|part| (&*part.solution.clip.name, &*part.fallback_name));
        let names = distinct_names(&names.collect::<Vec<_>>());
        gathered.iter_mut().zip(names).for_each(|(part, name)| part.solution.clip.name = name);
        let (solutions, solves): (Vec<_>, Vec<_>) =
            gathered.into_iter().map(|part| (part.solution, part.solve)).unzip();
        if !solves.is_empty() {
            self.or_report(
                self.write(&self.request.output, solutions.into_iter().zip(solves.iter().map(Arc::as_ref)).collect()),
            );
        }
    }

    fn close(self) -> Result<Retargeted, Diagnostics> {
        let mut done = std::mem::take(&mut *lock(&self.done));
        if done.outputs.is_empty() && !done.diagnostics.iter().any(Diagnostic::is_error) {
            let seen = lock(&self.seen);
            let error = match self.request.clips.first() {
                Some(name) if !seen.is_empty() => Diagnostic::unknown("clip", name, seen.iter().map(String::as_str)),
                _ => Diagnostic::error("it holds no clips")
                    .with_help("the file with the motion comes first, and then the character"),
            };
            return Err(error.in_file(slashed(&self.request.source)).into());
        }
        done.outputs.sort();
        Diagnostic::tidy(&mut done.diagnostics);
        // Freeing a large target's JSON takes as long as a solve, and nobody need wait for it.
        let documents = self.documents;
        rayon::spawn(|| drop(documents));
        Ok(done)
    }

    fn or_report<T>(&self, result: Result<T, Diagnostics>) -> Option<T> {
        result.map_err(|errors| lock(&self.done).diagnostics.extend(errors.0)).ok()
    }

    /// The indices of the chosen takes of one file, and a job for each of its takes.
    fn plan(&self, file: &SourceFile, source: SourceAsset) -> Result<(Vec<usize>, Vec<Arc<Job>>), Diagnostics> {
        self.destination.inputs.add(&source.file.asset.side_files);
        let chosen = self.chosen_takes(file, &source.file.asset.scene.clips);
        let Some(&first) = chosen.first() else { return Ok(Default::default()) };
        let jobs = catch_panic(&slashed(&file.path), || {
            let (source, diagnostics) = self.documents.source(self.request, source, first)?;
            lock(&self.done).diagnostics.extend(diagnostics);
            self.documents.planner.jobs(source)
        })?;
        lock(&self.done).diagnostics.extend(jobs[first].solves[0].pairing.warnings.iter().cloned());
        Ok((chosen, jobs))
    }

    /// Solves the chosen takes of one file, and writes those that have an output of their own.
    fn retarget_file(&self, file: &SourceFile, source: SourceAsset) -> Result<Vec<Gathered>, Diagnostics> {
        let (chosen, jobs) = self.plan(file, source)?;
        let retarget_take = |take: usize| {
            let (job, solve) = (&jobs[take], &jobs[take].solves[0]);
            self.deliver(job, solve, self.or_report(self.solve(solve))?)
        };
        Ok(chosen.into_par_iter().filter_map(retarget_take).collect())
    }

    /// Writes a solution that has an output of its own, and returns any other.
    fn deliver(&self, job: &Job, solve: &Arc<Solve>, mut solution: Solution) -> Option<Gathered> {
        solution.clip.name.clone_from(&solve.name);
        let fallback_name = match self.destination.path_of(job) {
            Some(path) => return self.or_report(self.write(&path, vec![(solution, solve)])).and(None),
            None if self.request.source.is_dir() => solve.clip.clone(),
            // From one file into one file, clips keep their names to the letter.
            None => std::mem::replace(&mut solution.clip.name, solve.file.contents.takes[solve.take].name.clone()),
        };
        Some(Gathered { solution, solve: solve.clone(), fallback_name })
    }

    /// The indices of the takes that `--clip` selects.
    fn chosen_takes(&self, file: &SourceFile, takes: &[Clip]) -> Vec<usize> {
        let names = ClipName::of_takes(&file.name, takes.iter().map(|clip| clip.name.as_str()));
        lock(&self.seen).extend(names.iter().map(|name| name.take.clone()));
        // A clip's exact name means that clip alone, whatever it would match as a glob.
        let wanted = &self.request.clips;
        let all_exact = !wanted.is_empty() && wanted.iter().all(|name| takes.iter().any(|clip| clip.name == *name));
        let is_chosen = |&take: &usize| {
            let (own, name) = (&takes[take].name, &names[take]);
            wanted.contains(own) || !all_exact && self.filter.matches(&[own, &name.take, &name.path])
        };
        (0..takes.len()).filter(is_chosen).collect()
    }

    fn solve(&self, solve: &Solve) -> Result<Solution, Diagnostics> {
        let engine = &self.documents.planner.engine;
        let control = SolveControl { time_ops: self.request.time_ops, ..SolveControl::default() };
        let solution = engine.solve(solve, engine.prepare(solve)?, control)?.expect("nothing cancels it");
        let mut done = lock(&self.done);
        done.diagnostics.extend(solution.problems.iter().map(|problem| solve.diagnose(problem)));
        done.frames += solution.clip.timeline().frames;
        done.op_costs.extend_from_slice(&solution.op_costs);
        Ok(solution)
    }

    fn write(&self, path: &Path, clips: Vec<(Solution, &Solve)>) -> Result<(), Diagnostics> {
        let (label, format) = (slashed(path), self.destination.format);
        if clips.len() > 1 && !format.holds_several_clips() {
            let error = Diagnostic::error(format!("its format holds one clip, and there are {}", clips.len()));
            return Err(error.in_file(label).with_help("choose one with --clip, or put {clip} into the path").into());
        }
        let provenance = [("made_by".to_owned(), MADE_BY.to_owned())].into();
        let target = self.documents.planner.bound_target()?;
        let (names, mesh) = (clips.iter().map(|(solution, _)| solution.clip.name.clone()).collect(), self.request.mesh);
        let written = catch_panic(&label, || {
            let composed = self.documents.planner.engine.compose(&target, clips, format, mesh)?;
            Ok(write(format, &composed, mesh, provenance).map_err(|e| e.in_file(&label))?)
        })?;
        self.destination.write(path, &written.bytes).map_err(|error| error.in_file(&label))?;
        let mut done = lock(&self.done);
        done.diagnostics.extend(warnings(&written.warnings, &label));
        done.outputs.push((path.to_owned(), names));
        Ok(())
    }
}
