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
use crate::index::{Doubt, Index};
use crate::memory::lock;
use crate::outputs::Outputs;
use crate::plan::{Planner, Stores};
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
    /// Anything, and stamps are not to be believed.
    Reread,
}

#[derive(Default)]
struct Planning {
    index: Option<Index>,
    planner: Option<Planner>,
}

/// Planning goes on beside a run; runs take turns, also with those of other processes.
///
/// Planning uses rayon's pool while it holds the engine's locks, so while one thread plans, no
/// worker of that pool may ask for a plan or for a job's state.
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

/// The sole right to write outputs.
struct Turn {
    _lock: File,
}

impl Engine {
    /// `root` is absolute. Nothing is read before the first plan.
    pub fn open(root: impl AsRef<Path>) -> Self {
        Self::open_with_state(root.as_ref(), StateFolder::of_workspace(root.as_ref()))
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

    fn planning<T>(&self, work: impl FnOnce(&mut Option<Planner>, &mut Stores) -> T) -> T {
        let Planning { index, planner } = &mut *lock(&self.planning);
        let load = || rayon::join(|| Index::load(&self.state), || lock(&self.outputs).read_records()).0;
        let index = index.get_or_insert_with(load);
        work(planner, &mut Stores { assets: &self.assets, index, outputs: &self.outputs })
    }

    pub fn plan(&self, changes: Changes) -> Arc<Plan> {
        self.planning(|kept, stores| {
            // It is taken out meanwhile, so that a panic leaves no half of a plan.
            let planner = match (kept.take(), changes) {
                (Some(mut planner), Changes::Paths(paths)) => {
                    planner.update(paths, stores);
                    planner
                }
                (_, Changes::Reread) => Planner::scan(&self.root, Doubt::Reread, stores),
                _ => Planner::scan(&self.root, Doubt::Stat, stores),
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
        self.planning(|_, stores| Planner::only(&self.root, files, stores).plan)
    }

    /// The last plan, as it would be with some documents' unsaved text.
    pub fn plan_with(&self, overlay: &Overlay) -> Arc<Plan> {
        self.planning(|kept, stores| {
            let planner = kept.get_or_insert_with(|| Planner::scan(&self.root, Doubt::Stat, stores));
            if overlay.is_empty() { planner.plan.clone() } else { planner.overlaid(overlay, stores).plan }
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

    /// Fails if the lock cannot be had, or if `keep_waiting` gives up on another's turn.
    fn turn(&self, mut keep_waiting: impl FnMut() -> bool) -> Result<Turn, Diagnostic> {
        let unlocked = |error: std::io::Error| {
            Diagnostic::error(format!("cannot be locked, so nothing is written: {error}"))
                .in_file(format!("{}/{LOCK}", rigcast_files::STATE_FOLDER))
                .with_help("make that folder writable, on a disk that can lock files; it is safe to delete")
        };
        let file = self.state.open(LOCK).map_err(unlocked)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Turn { _lock: file }),
                Err(TryLockError::WouldBlock) if keep_waiting() => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::WouldBlock) => return Err(Diagnostic::error("the build was cancelled")),
                Err(TryLockError::Error(error)) => return Err(unlocked(error)),
            }
        }
    }

    fn turn_for_run(&self, options: &RunOptions, on_event: &(dyn Fn(Event) + Sync)) -> Result<Turn, Diagnostic> {
        let mut has_told = false;
        self.turn(|| {
            if !std::mem::replace(&mut has_told, true) {
                on_event(Event::Waiting);
            }
            !options.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed))
        })
    }

    /// Brings the jobs' outputs up to date, starting them in the order given. With no lock, those with work to do fail.
    pub fn run(&self, jobs: &[Arc<Job>], options: &RunOptions, on_event: &(dyn Fn(Event) + Sync)) -> Summary {
        let Some(workspace) = jobs.first().map(|job| &job.export.workspace) else { return Summary::default() };
        let turn = self.turn_for_run(options, on_event);
        if turn.is_ok() {
            let mut outputs = lock(&self.outputs);
            outputs.refresh(workspace);
            jobs.iter().for_each(|job| _ = outputs.look_at(workspace, &job.output));
        }
        self.run_jobs(jobs, turn.as_ref().err(), options, on_event)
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

    /// Plans, runs and saves in one turn, so that no other process can put newer work in between.
    pub fn build(
        &self,
        selection: &Selection,
        options: &RunOptions,
        on_event: &(dyn Fn(Event) + Sync),
    ) -> Result<(Arc<Plan>, Summary), Diagnostic> {
        let _turn = self.turn_for_run(options, on_event)?;
        let plan = self.plan(Changes::Scan);
        let jobs = self.select(&plan, selection)?;
        on_event(Event::Planned(&jobs));
        let summary = self.run_jobs(&jobs, None, options, on_event);
        if let Err(error) = self.save_in_turn(true) {
            on_event(Event::Warning(&Diagnostic::warning(format!(
                "cannot keep a record of this build, so the next will be slower: {error}"
            ))));
        }
        Ok((plan, summary))
    }

    /// Keeps what has been learnt for the next process, and tidies the lists of outputs. It does
    /// nothing during a run. To fail at it costs only time.
    pub fn save(&self) {
        if let Ok(_turn) = self.turn(|| false) {
            _ = self.save_in_turn(true).inspect_err(|error| tracing::warn!("cannot save the build's records: {error}"));
        }
    }

    /// As [`Self::save`], for a command that must leave the output folders as they are.
    pub fn save_index(&self) {
        if let Ok(_turn) = self.turn(|| false) {
            _ = self.save_in_turn(false);
        }
    }

    fn save_in_turn(&self, tidy: bool) -> Result<(), Diagnostic> {
        self.planning(|planner, stores| {
            let Some(planner) = planner else { return Ok(()) };
            let mut outputs = lock(&self.outputs);
            outputs.refresh(&planner.plan.workspace);
            let tidied = if tidy { outputs.tidy(&planner.plan, false) } else { Ok(()) };
            planner.prune(stores.index);
            let saved = outputs.save().and(stores.index.save(&self.state));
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
    pub fn clean(&self, plan: &Plan, force: bool) -> Result<(Vec<Orphan>, Vec<Diagnostic>), Diagnostic> {
        // Another process may write, for sources newer than this plan, what it would call orphans.
        let known: HashSet<String> = self.orphans(plan).into_iter().map(|orphan| orphan.output).collect();
        let (_turn, inputs, mut outputs) = (self.turn(|| true)?, self.protected(true), lock(&self.outputs));
        outputs.refresh(&plan.workspace);
        outputs.look_at_all(&plan.workspace, false, |_| true);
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
        if let Ok((reading, contents)) = rig.contents() {
            return self.assets.load(&plan.workspace, reading, contents).ok().map(|asset| asset.scene.skeleton.clone());
        }
        let words: HashSet<&str> = rig.document.text.split(['"', '\'']).collect();
        let likeness =
            |skeleton: &Arc<Skeleton>| skeleton.joints().iter().filter(|joint| words.contains(&*joint.name)).count();
        let hierarchies = self.planning(|_, stores| stores.index.hierarchies_of_clips());
        hierarchies.into_iter().max_by_key(likeness).map(Arc::unwrap_or_clone)
    }
}
