//! The one object behind `build`, the daemon and the editors.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rigcast_anim::Skeleton;
use rigcast_config::{Diagnostic, Diagnostics, Overlay};
use rigcast_files::{Inputs, StateFolder};

use crate::assets::Assets;
use crate::index::{Index, Validation};
use crate::memory::lock;
use crate::outputs::Outputs;
use crate::plan::{Planner, PlanningState};
use crate::run::Run;
use crate::{BoundRig, Cache, Event, Job, LastBuild, Orphan, Plan, RunOptions, Selection, State, Summary};

const LOCK: &str = "lock";

/// What may have changed since the last plan.
#[derive(Clone, Copy, Debug)]
pub enum Changes<'a> {
    /// Anything: every file's stamp is checked.
    Scan,
    /// These absolute paths and nothing else. A file is read again whatever its stamp says.
    Paths(&'a [PathBuf]),
    /// Anything, and every file is hashed again whatever its stamp says.
    Reread,
}

#[derive(Default)]
struct Planning {
    index: Option<Index>,
    planner: Option<Planner>,
}

/// Plans and runs the jobs of one workspace. Planning can overlap a run; runs are serialised, across processes too.
///
/// Planning uses rayon's pool while it holds the engine's locks, so while one thread plans, no worker of that pool may
/// ask for a plan or for a job's state.
pub struct Engine {
    root: PathBuf,
    state: StateFolder,
    planning: Mutex<Planning>,
    /// A run must not wait for planning to learn which files it has to leave alone.
    newest_inputs: Mutex<NewestInputs>,
    pub(crate) assets: Assets,
    pub(crate) cache: Cache,
    pub(crate) outputs: Mutex<Outputs>,
}

/// The files that the newest plan reads.
#[derive(Default)]
struct NewestInputs {
    plan: Option<Arc<Plan>>,
    /// Made when a run first asks, and kept for as long as plans are only patched.
    protected: Option<Arc<Inputs>>,
}

/// The workspace's lock, without which no output is written.
struct BuildLock {
    _lock: File,
}

impl Engine {
    /// `root` is absolute. Nothing is read before the first plan.
    pub fn open(root: impl AsRef<Path>) -> Self {
        Self::open_with_state(root.as_ref(), StateFolder::of_workspace(root.as_ref()))
    }

    /// An engine for jobs that are only solved. It has no workspace, and must not be asked to plan, run or save.
    pub(crate) fn in_memory() -> Self {
        let engine = Self::open_with_state(Path::new(""), StateFolder::at(Path::new("")));
        // Its files are pinned by their jobs, and no two of them share a bound source.
        engine.assets.memory.set_cap(0);
        engine
    }

    pub(crate) fn open_with_state(root: &Path, state: StateFolder) -> Self {
        Self {
            root: root.to_owned(),
            planning: Mutex::default(),
            newest_inputs: Mutex::default(),
            assets: Assets::new(state.clone()),
            cache: Cache::new(state.clone()),
            outputs: Mutex::new(Outputs::new(state.clone())),
            state,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    fn planning<T>(&self, work: impl FnOnce(&mut Option<Planner>, &mut PlanningState) -> T) -> T {
        let Planning { index, planner } = &mut *lock(&self.planning);
        let load = || rayon::join(|| Index::load(&self.state), || lock(&self.outputs).read_records()).0;
        let index = index.get_or_insert_with(load);
        work(planner, &mut PlanningState { assets: &self.assets, index, outputs: &self.outputs })
    }

    pub fn plan(&self, changes: Changes) -> Arc<Plan> {
        self.planning(|kept, state| {
            // The planner is moved out during the update, so that a panic leaves no half-made plan.
            let planner = match (kept.take(), changes) {
                (Some(mut planner), Changes::Paths(paths)) => {
                    planner.update(paths, state);
                    planner
                }
                (_, Changes::Reread) => Planner::scan(&self.root, Validation::Reread, state),
                _ => Planner::scan(&self.root, Validation::Stat, state),
            };
            self.adopt(&kept.insert(planner).plan)
        })
    }

    /// Takes the cap on the cache, and the files to leave alone, from a plan of the saved documents.
    fn adopt(&self, plan: &Arc<Plan>) -> Arc<Plan> {
        if let Some(manifest) = plan.workspace.manifest.valid() {
            self.cache.set_cap(u64::from(manifest.cache_mb) << 20);
        }
        let mut newest = lock(&self.newest_inputs);
        if !newest.plan.replace(plan.clone()).is_some_and(|last| std::ptr::eq(last.inputs(), plan.inputs())) {
            newest.protected = None;
        }
        plan.clone()
    }

    /// The files that no output may replace. With `afresh`, those that have changed since the last call are known too.
    pub(crate) fn protected(&self, afresh: bool) -> Arc<Inputs> {
        let NewestInputs { plan, protected } = &mut *lock(&self.newest_inputs);
        protected.take_if(|_| afresh);
        let collect =
            || Inputs::new(plan.iter().flat_map(|plan| plan.inputs().iter().map(|file| plan.workspace.path(file))));
        protected.get_or_insert_with(|| Arc::new(collect())).clone()
    }

    /// A plan of these source files alone, which lists no folder and looks at no output.
    pub(crate) fn plan_only(&self, files: Vec<String>) -> Arc<Plan> {
        self.planning(|_, state| Planner::only(&self.root, files, state).plan)
    }

    /// The last plan, as it would be with some documents' unsaved text.
    pub fn plan_with(&self, overlay: &Overlay) -> Arc<Plan> {
        self.planning(|kept, state| {
            let planner = kept.get_or_insert_with(|| Planner::scan(&self.root, Validation::Stat, state));
            if overlay.is_empty() { planner.plan.clone() } else { planner.overlaid(overlay, state).plan }
        })
    }

    pub fn state(&self, job: &Job) -> State {
        lock(&self.outputs).state(job)
    }

    pub fn last_build(&self, output: &str) -> Option<LastBuild> {
        lock(&self.outputs).last_build(output)
    }

    pub fn select(&self, plan: &Plan, selection: &Selection) -> Result<Vec<Arc<Job>>, Diagnostic> {
        let (mut jobs, outputs) = (plan.select(selection)?, lock(&self.outputs));
        jobs.retain(|job| !selection.failed || !job.errors.is_empty() || outputs.last_failed(&job.output));
        Ok(jobs)
    }

    /// Takes the workspace's lock. Fails if it cannot be locked, or if `keep_waiting` returns false while another
    /// process holds it.
    fn lock_workspace(&self, mut keep_waiting: impl FnMut() -> bool) -> Result<BuildLock, Diagnostic> {
        let unlocked = |error: std::io::Error| {
            Diagnostic::error(format!("cannot be locked, so nothing is written: {error}"))
                .in_file(format!("{}/{LOCK}", rigcast_files::STATE_FOLDER))
                .with_help("make that folder writable, on a disk that can lock files; it is safe to delete")
        };
        let file = self.state.open(LOCK).map_err(unlocked)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(BuildLock { _lock: file }),
                Err(TryLockError::WouldBlock) if keep_waiting() => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::WouldBlock) => return Err(Diagnostic::error("the build was cancelled")),
                Err(TryLockError::Error(error)) => return Err(unlocked(error)),
            }
        }
    }

    fn lock_for_run(&self, options: &RunOptions, on_event: &(dyn Fn(Event) + Sync)) -> Result<BuildLock, Diagnostic> {
        let mut has_reported = false;
        self.lock_workspace(|| {
            if !std::mem::replace(&mut has_reported, true) {
                on_event(Event::Waiting);
            }
            !options.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed))
        })
    }

    /// Brings the jobs' outputs up to date, starting them in the order given. With no lock, those with work to do fail.
    pub fn run(&self, jobs: &[Arc<Job>], options: &RunOptions, on_event: &(dyn Fn(Event) + Sync)) -> Summary {
        let Some(workspace) = jobs.first().map(|job| &job.export.workspace) else { return Summary::default() };
        let build_lock = self.lock_for_run(options, on_event);
        if build_lock.is_ok() {
            let mut outputs = lock(&self.outputs);
            outputs.refresh(workspace);
            jobs.iter().for_each(|job| _ = outputs.check_file(workspace, &job.output));
        }
        self.run_jobs(jobs, build_lock.as_ref().err(), options, on_event)
    }

    fn run_jobs(
        &self,
        jobs: &[Arc<Job>],
        lock_error: Option<&Diagnostic>,
        options: &RunOptions,
        on_event: &(dyn Fn(Event) + Sync),
    ) -> Summary {
        let summary = Run::all(self, jobs, lock_error, options, on_event);
        if summary.cancelled == 0 {
            self.assets.drop_spill();
        }
        self.cache.trim();
        summary
    }

    /// Plans, runs and saves under one lock, so that no other process can put newer work in between.
    pub fn build(
        &self,
        selection: &Selection,
        options: &RunOptions,
        on_event: &(dyn Fn(Event) + Sync),
    ) -> Result<(Arc<Plan>, Summary), Diagnostic> {
        let _lock = self.lock_for_run(options, on_event)?;
        let plan = self.plan(Changes::Scan);
        let jobs = self.select(&plan, selection)?;
        on_event(Event::Planned(&jobs));
        let summary = self.run_jobs(&jobs, None, options, on_event);
        if let Err(error) = self.save_locked(true) {
            on_event(Event::Warning(&Diagnostic::warning(format!(
                "cannot keep a record of this build, so the next will be slower: {error}"
            ))));
        }
        Ok((plan, summary))
    }

    /// Saves the index and the records for the next process, and tidies the lists of outputs. It does nothing during a
    /// run. A failure costs only time.
    pub fn save(&self) {
        if let Ok(_lock) = self.lock_workspace(|| false) {
            _ = self.save_locked(true).inspect_err(|error| tracing::warn!("cannot save the build's records: {error}"));
        }
    }

    /// As [`Self::save`], for a command that must leave the output folders as they are.
    pub fn save_index(&self) {
        if let Ok(_lock) = self.lock_workspace(|| false) {
            _ = self.save_locked(false);
        }
    }

    fn save_locked(&self, tidy: bool) -> Result<(), Diagnostic> {
        self.planning(|planner, state| {
            let Some(planner) = planner else { return Ok(()) };
            let mut outputs = lock(&self.outputs);
            outputs.refresh(&planner.plan.workspace);
            let tidied = if tidy { outputs.tidy(&planner.plan, false) } else { Ok(()) };
            planner.prune(state.index);
            let saved = outputs.save().and(state.index.save(&self.state));
            tidied.and(saved.map_err(|error| Diagnostic::error(error.to_string())))
        })
    }

    pub fn orphans(&self, plan: &Plan) -> Vec<Orphan> {
        let mut orphans = lock(&self.outputs).orphans(plan);
        if !orphans.is_empty() {
            // A rule may have come to read what another used to make.
            let inputs = self.protected(false);
            orphans.retain(|orphan| !inputs.contains(&plan.workspace.path(&orphan.output)));
        }
        orphans
    }

    /// Removes the orphans, and what a crash left beside outputs. One that was edited stays, unless
    /// `force` is set. Returns those that were removed, and why any other could not be.
    pub fn clean(
        &self,
        plan: &Plan,
        force: bool,
        chosen: impl Fn(&str) -> bool,
    ) -> Result<(Vec<Orphan>, Vec<Diagnostic>), Diagnostic> {
        // Another process may write, for sources newer than this plan, what it would call orphans.
        let known: HashSet<String> =
            self.orphans(plan).into_iter().map(|orphan| orphan.output).filter(|output| chosen(output)).collect();
        let (_lock, inputs, mut outputs) = (self.lock_workspace(|| true)?, self.protected(true), lock(&self.outputs));
        outputs.refresh(&plan.workspace);
        outputs.check_files(&plan.workspace, false, |_| true);
        let (mut orphans, mut errors) = (outputs.orphans(plan), Vec::new());
        orphans.retain(|orphan| (force || !orphan.edited) && known.contains(&orphan.output));
        orphans.retain(|orphan| {
            outputs.remove(&plan.workspace, &inputs, &orphan.output).map_err(|error| errors.push(error)).is_ok()
        });
        errors.extend(outputs.tidy(plan, true).err());
        _ = outputs.save();
        Ok((orphans, errors))
    }

    /// A rig on its own asset.
    pub fn rig(&self, plan: &Plan, name: &str) -> Result<Arc<BoundRig>, Diagnostics> {
        plan.workspace.rig(name)?;
        let (rig, errors) = (&plan.rigs[name], plan.rigs[name].errors());
        if errors.is_empty() { rig.bound(&plan.workspace, &self.assets, false) } else { Err(Diagnostics(errors)) }
    }

    /// The skeleton of a rig's asset; or else, with no rest pose, the hierarchy among the clips that
    /// has most of the names in the rig's text. It works for a rig with errors.
    pub fn rig_skeleton(&self, plan: &Plan, name: &str) -> Option<Skeleton> {
        let rig = plan.rigs.get(name)?;
        if let Ok((asset_ref, contents)) = rig.contents() {
            return self
                .assets
                .load(&plan.workspace, asset_ref, contents)
                .ok()
                .map(|asset| asset.scene.skeleton.clone());
        }
        let words: HashSet<&str> = rig.document.text.split(['"', '\'']).collect();
        let likeness =
            |skeleton: &Arc<Skeleton>| skeleton.joints().iter().filter(|joint| words.contains(&*joint.name)).count();
        let hierarchies = self.planning(|_, state| state.index.hierarchies_of_clips());
        hierarchies.into_iter().max_by_key(likeness).map(Arc::unwrap_or_clone)
    }
}
