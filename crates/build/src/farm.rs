//! Solves that go to the shared cache and to no output: `rigcast upload`, and a farm's batches.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rayon::prelude::*;
use rigcast_config::{Diagnostic, Diagnostics, Severity, StoreSettings, Workspace};
use rigcast_files::StateFolder;
use serde::{Deserialize, Serialize};

use crate::cache::{SharedCacheClient, TransferGuard, release};
use crate::memory::lock;
use crate::review::Reviewer;
use crate::solve::SolveControl;
use crate::{Connect, Engine, Job, Key, Plan, Solve, State};

/// Solves for a farm to do. A source stays whole, so that it is read and analysed once for all its targets.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub release: String,
    pub sources: Vec<BatchSource>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct BatchSource {
    pub file: String,
    /// The total over its solves, as an estimate of the work.
    pub frames: usize,
    pub keys: Vec<String>,
}

/// Counts of entries.
#[derive(Default, Serialize)]
pub struct Uploaded {
    pub uploaded: usize,
    /// Entries that the store had already.
    pub present: usize,
    pub solved: usize,
    /// Solves that failed. A build says why, with each job.
    pub failed: usize,
    #[serde(skip)]
    pub errors: Vec<Diagnostic>,
}

fn distinct<'a>(jobs: impl IntoIterator<Item = &'a Arc<Job>>) -> Vec<&'a Solve> {
    let mut seen = HashSet::new();
    jobs.into_iter().flat_map(|job| &job.solves).map(|solve| &**solve).filter(|solve| seen.insert(solve.key)).collect()
}

fn as_error(warning: Diagnostic) -> Diagnostic {
    Diagnostic { severity: Severity::Error, ..warning }
}

/// These commands exist to use the store, so its warnings are errors here.
fn store_errors(shared: &SharedCacheClient) -> Diagnostics {
    Diagnostics(shared.finish().warnings.into_iter().map(as_error).collect())
}

impl Engine {
    /// Lets runs and reviews use the shared cache, where the workspace has one.
    pub fn sharing(mut self, connect: Connect) -> Self {
        self.cache.connect = Some(connect);
        self
    }

    /// For an engine that is only to plan: the clips that it reads do not wait on disk for a solve.
    pub fn planning_only(mut self) -> Self {
        self.assets.keeps_clips = false;
        self
    }

    /// A farm's worker. It writes to `scratch` and the store alone, so any number can read one workspace.
    pub fn worker(root: &Path, scratch: &Path, connect: Connect) -> Self {
        let mut engine = Self::open_with_state(root, StateFolder::at(scratch)).sharing(connect);
        engine.cache.keeps = false;
        engine
    }

    /// Shares the solves of the jobs of a run, for as long as the guard lives.
    pub(crate) fn share<'a>(&self, jobs: impl Iterator<Item = &'a Arc<Job>>, afresh: bool) -> Option<TransferGuard> {
        let mut jobs = jobs.peekable();
        let workspace = &jobs.peek().copied()?.export.workspace;
        self.cache.share(workspace, jobs.flat_map(|job| &job.solves).map(|solve| solve.key), afresh)
    }

    fn store_to_write(&self, workspace: &Workspace) -> Result<Arc<SharedCacheClient>, Diagnostics> {
        if workspace.manifest.valid().is_none() {
            return Err(Diagnostics(workspace.manifest.errors().cloned().collect()));
        }
        let settings = workspace.shared_cache().map_err(as_error)?;
        let shared = settings.and_then(|settings| self.cache.client_for(StoreSettings { write: true, ..settings }));
        let help = "give `location` under [shared_cache] in rigcast.toml, or set RIGCAST_SHARED_CACHE";
        Ok(shared.ok_or_else(|| Diagnostic::error("this workspace has no shared cache").with_help(help))?)
    }

    /// Uploads every solve of the jobs that the store lacks, and the reviews of them that this machine has made.
    pub fn upload(&self, plan: &Plan, jobs: &[Arc<Job>]) -> Result<Uploaded, Diagnostics> {
        let reviews = jobs.iter().map(|job| Reviewer::key(job)).filter(|&key| self.cache.has_locally(key)).collect();
        self.send(&self.store_to_write(&plan.workspace)?, distinct(jobs), reviews)
    }

    fn send(
        &self,
        shared: &Arc<SharedCacheClient>,
        solves: Vec<&Solve>,
        others: Vec<Key>,
    ) -> Result<Uploaded, Diagnostics> {
        let keys: Vec<Key> = solves.iter().map(|solve| solve.key).chain(others.iter().copied()).collect();
        let absent: HashSet<Key> = shared.absent(&keys).ok_or_else(|| store_errors(shared))?.into_iter().collect();
        let _transfers = shared.share(absent.iter().copied(), true);
        let send_kept = |key: Key| self.cache.get(key).map(|result| shared.upload(key, &result));
        others.into_iter().filter(|key| absent.contains(key)).for_each(|key| _ = send_kept(key));

        let mut clips: IndexMap<_, Vec<&Solve>> = IndexMap::new();
        for solve in solves.into_iter().filter(|solve| absent.contains(&solve.key)) {
            clips.entry(solve.analysis_key()).or_default().push(solve);
        }
        let tally = Mutex::new(Uploaded { present: keys.len() - absent.len(), ..Uploaded::default() });
        clips.into_values().par_bridge().for_each(|solves| {
            let _reservation =
                solves.first().map(|solve| self.assets.budget.reserve_for_frames(solve.working_frames()));
            let mut prepared = None;
            for solve in solves.into_iter().filter(|solve| !shared.has_failed() && send_kept(solve.key).is_none()) {
                let prepared = prepared.get_or_insert_with(|| self.prepare(solve)).clone();
                let control = SolveControl { keep: true, ..SolveControl::default() };
                match prepared.and_then(|prepared| self.solve(solve, prepared, control)) {
                    Ok(_) => lock(&tally).solved += 1,
                    Err(errors) => {
                        let mut tally = lock(&tally);
                        tally.failed += 1;
                        tally.errors.extend(errors.0);
                    }
                }
            }
        });
        let uploaded = shared.finish().uploaded;
        let tally = std::mem::take(&mut *lock(&tally));
        if shared.has_failed() { Err(store_errors(shared)) } else { Ok(Uploaded { uploaded, ..tally }) }
    }

    /// The solves that building the jobs would take, and that neither cache has.
    pub fn missing(&self, plan: &Plan, jobs: &[Arc<Job>]) -> Result<Batch, Diagnostics> {
        let shared = self.store_to_write(&plan.workspace)?;
        let mut solves =
            distinct(jobs.iter().filter(|job| job.errors.is_empty() && !matches!(self.state(job), State::Fresh)));
        solves.retain(|solve| !self.cache.has_locally(solve.key));
        let keys: Vec<Key> = solves.iter().map(|solve| solve.key).collect();
        let absent: HashSet<Key> = shared.absent(&keys).ok_or_else(|| store_errors(&shared))?.into_iter().collect();
        let mut sources: BTreeMap<&str, BatchSource> = BTreeMap::new();
        for solve in solves.into_iter().filter(|solve| absent.contains(&solve.key)) {
            let source = sources.entry(solve.planned_from()).or_default();
            let whole = solve.file.contents.takes[solve.take].frames;
            source.frames += solve.frames.map_or(whole, |[first, last]| whole.min(last.saturating_sub(first) + 1));
            source.keys.push(solve.key.to_string());
        }
        let named = |(file, source): (&str, _)| BatchSource { file: file.to_owned(), ..source };
        Ok(Batch { release: release(), sources: sources.into_iter().map(named).collect() })
    }

    /// Solves a batch into the store, from this machine's view of its files. As a `trial`, it only finds out
    /// whether it could.
    pub fn solve_batch(&self, batch: &Batch, trial: bool) -> Result<Uploaded, Diagnostics> {
        if batch.release != release() {
            let error = Diagnostic::error(format!("it runs {}, and the build needs {}", release(), batch.release));
            return Err(error.with_help("install the same rigcast everywhere, on the same kind of machine").into());
        }
        let plan = self.plan_only(batch.sources.iter().map(|source| source.file.clone()).collect());
        let shared = self.store_to_write(&plan.workspace)?;
        let mut asked: BTreeMap<&str, &str> = BTreeMap::new();
        for BatchSource { file, keys, .. } in &batch.sources {
            asked.extend(keys.iter().map(|key| (key.as_str(), file.as_str())));
        }
        let mut solves = distinct(&plan.jobs);
        solves.retain(|solve| asked.remove(solve.key.to_string().as_str()).is_some());
        if trial {
            shared.try_writing();
            solves.clear();
        }
        // The solves whose keys match are still useful, so they are done before the rest is refused.
        let uploaded = self.send(&shared, solves, Vec::new())?;
        asked.into_values().min().map_or(Ok(uploaded), |file| Err(difference(&plan, file).into()))
    }
}

/// Why a worker came to other keys for `file` than the machine that sent the batch.
fn difference(plan: &Plan, file: &str) -> Diagnostic {
    let errors = plan.jobs.iter().flat_map(|job| &job.errors).chain(&plan.diagnostics);
    let root = plan.workspace.root.display();
    let message = match errors.filter(|found| found.is_error()).min_by_key(|error| error.file() != Some(file)) {
        _ if !plan.workspace.path(file).is_file() => format!("there is no {file} in {root}"),
        Some(error) if !plan.jobs.iter().flat_map(|job| &job.solves).any(|solve| solve.source == file) => {
            format!("{file} cannot be planned in {root}: {}: {}", error.file().unwrap_or(file), error.headline())
        }
        _ => format!("{file}, or a rig or document that it is built with, is not the same in {root}"),
    };
    Diagnostic::error(message).with_help("workers need the same workspace: a share, or a checkout of the same revision")
}
