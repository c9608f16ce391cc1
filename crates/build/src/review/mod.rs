//! Review of a workspace's outputs: measured as their files play, cached, diagnosed, and set against
//! their approvals.

mod approvals;
mod counterfactual;
mod explain;
mod finding;
mod origin;
mod pictures;
mod play;
mod probe;
mod rules;
mod seams;
mod status;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;
use rigcast_anim::Clip;
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_formats::{Pick, ReadOptions};
use rigcast_review::{Measured, Skin};
use rigcast_rig::Character;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::memory::{catch_panic, lock};
use crate::{Engine, Job, Key, Plan, State, tracks};
use approvals::OrphanedApprovals;
pub use approvals::{Approval, StoredVerdict};
pub use explain::{Explanation, InputVersion, explain};
pub use finding::{BUILD_CHECK, CauseGroup, ClipReview, Finding, JobReview};
use origin::{Inputs, Origin};
pub use pictures::Pictures;
pub use rigcast_review::Layer;
pub use rules::Rules;
use seams::ClipSequences;
pub use status::{ApprovalStatus, input_versions};

/// Reviews the jobs of one plan, under the limits as they were when it was made.
pub struct Reviewer<'a> {
    engine: &'a Engine,
    plan: &'a Plan,
    pub rules: Rules,
    skins: Mutex<Vec<(Arc<Character>, Arc<Skin>)>>,
    orphaned: OnceLock<OrphanedApprovals>,
    /// So that a file of many clips is not read again for each one.
    last_played: Mutex<Option<(Key, Arc<PlayedClips>)>>,
}

type PlayedClips = Vec<(Arc<Character>, Clip)>;

/// The measurements of each clip of a job, by its name in the file.
type ClipMeasurements = Vec<(String, Arc<Measured>)>;

impl<'a> Reviewer<'a> {
    pub fn new(engine: &'a Engine, plan: &'a Plan) -> Self {
        Self {
            engine,
            plan,
            rules: Rules::load(&plan.workspace),
            skins: Mutex::default(),
            orphaned: OnceLock::new(),
            last_played: Mutex::default(),
        }
    }

    /// One job by itself. One that is out of date is built in memory.
    ///
    /// It stays on the calling thread: a daemon plans on the pool meanwhile, so the pool must not wait for memory.
    pub fn job(&self, job: &Job) -> JobReview {
        self.alone(job, self.figures(job, false))
    }

    /// Jobs together, which also shows the seams between them and a set-up that is tuned to one.
    pub fn all(&self, jobs: &[Arc<Job>]) -> Vec<JobReview> {
        let _transfers = self.engine.cache.share(&self.plan.workspace, jobs.iter().map(|job| Self::key(job)), false);
        let clips: Vec<_> =
            jobs.par_iter().map(|job| self.figures(job, true).map(|figures| self.clips(job, figures))).collect();
        let sequences = ClipSequences::among(clips.iter().flatten().flatten());
        let mut reviews: Vec<JobReview> =
            jobs.par_iter().zip(&clips).map(|(job, clips)| self.diagnosed(job, clips, &sequences)).collect();
        self.blame_tuning(&mut reviews);
        reviews.par_iter_mut().zip(jobs).for_each(|(review, job)| self.apply_verdicts(job, review));
        reviews
    }

    /// Each clip of a job as its file plays it, on the target's own skeleton.
    pub fn played(&self, job: &Job) -> Result<PlayedClips, Diagnostics> {
        let Some(solve) = job.motions().first() else { return self.errors(job).map_or(Ok(Vec::new()), Err) };
        let path = self.plan.workspace.path(&job.output);
        let unplayable = |why: &str| Diagnostic::error(format!("cannot be played back: {why}")).in_file(&job.output);
        let on_disk = matches!(self.engine.state(job), State::Fresh).then(|| std::fs::read(&path).ok()).flatten();
        let bytes = on_disk.map_or_else(|| self.engine.render(job, None, None), Ok)?;
        let options = ReadOptions { meshes: false, character: Pick::All, ..ReadOptions::default() };
        let mut file =
            rigcast_formats::read_bytes(&path, &bytes, &options).map_err(|error| unplayable(&error.message))?.scene;
        drop(bytes);
        if file.clips.len() != job.solves.len() {
            return Err(
                unplayable(&format!("it holds {} clips, and not {}", file.clips.len(), job.solves.len())).into()
            );
        }
        let target = solve
            .pairing
            .target
            .bound(&self.plan.workspace, &self.engine.assets, solve.pairing.add_root)?
            .character
            .clone();
        let mut clips: Vec<Option<Clip>> = std::mem::take(&mut file.clips).into_iter().map(Some).collect();
        // A format may put its clips in another order, or spell their names differently.

        let places: HashMap<String, usize> =
            clips.iter().flatten().enumerate().map(|(place, clip)| (clip.name.clone(), place)).collect();
        let played = |(place, (name, solve)): (usize, (String, &Arc<crate::Solve>))| {
            // An additive clip is no motion by itself, so the one that it was made from stands for it.
            let solution = solve.resolved.settings.edits.additive.as_ref().map(|_| self.engine.solution(solve));
            if let Some(solution) = solution.transpose()?.flatten() {
                return Ok((target.clone(), Clip { name, ..solution.clip }));
            }
            let clip = clips[*places.get(&name).unwrap_or(&place)].take();
            let clip = clip.ok_or_else(|| unplayable(&format!("it holds no clip \"{name}\"")))?;
            let clip =
                play::played_on(&target, &file, clip).ok_or_else(|| unplayable("its skeleton is not the target's"))?;
            Ok((target.clone(), Clip { name, ..clip }))
        };
        job.clip_names().into_iter().zip(&job.solves).enumerate().map(played).collect()
    }

    fn played_again(&self, job: &Job) -> Result<Arc<PlayedClips>, Diagnostics> {
        if let Some((_, played)) = lock(&self.last_played).as_ref().filter(|(key, _)| *key == job.key) {
            return Ok(played.clone());
        }
        let played = Arc::new(self.played(job)?);
        if played.len() > 1 {
            *lock(&self.last_played) = Some((job.key, played.clone()));
        }
        Ok(played)
    }

    /// A reviewed clip's motion again.
    fn result(&self, review: &JobReview, clip: &ClipReview, inputs: &Inputs) -> Result<Clip, Diagnostics> {
        let played = self.plan.job(&review.output).map(|job| self.played_again(job)).transpose()?;
        match played.as_deref().into_iter().flatten().find(|(_, played)| played.name == clip.name) {
            Some((_, played)) => Ok(Clip { fps: clip.measured.sampling.fps, ..played.clone() }),
            None => Ok(inputs.trial().solve().map_err(|problems| clip.origin.failure(&problems))?.clip),
        }
    }

    fn errors(&self, job: &Job) -> Option<Diagnostics> {
        if let State::Failed(errors) = self.engine.state(job) { Some(Diagnostics(errors)) } else { None }
    }

    /// A job's key leaves out what the solve and the file do not need of the meshes, but measures read all of them.
    pub(crate) fn key(job: &Job) -> Key {
        let meshes = |solve: &crate::Solve| {
            let target = &solve.pairing.target;
            (solve.file.contents.body, target.contents().ok().map(|(_, contents)| contents.body), target.dress_key())
        };
        let members = job.solves.iter().flat_map(|solve| &solve.cast).flat_map(|(cast, _)| &cast.members);
        let solves = job.solves.iter().map(Arc::as_ref).chain(members.map(|member| &member.solve));
        Key::of(&("review", job.key, solves.map(meshes).collect::<Vec<_>>()))
    }

    fn figures(&self, job: &Job, in_parallel: bool) -> Result<ClipMeasurements, Diagnostics> {
        let measure = |(solve, (_, clip)): (&Arc<crate::Solve>, (Arc<Character>, Clip))| {
            let origin = Origin::Solve(solve.clone());
            let measured = catch_panic(&job.output, || {
                self.inputs(&origin)?.trial().measure(&clip).map_err(|problems| origin.failure(&problems))
            })?;
            Ok((clip.name, Arc::new(measured)))
        };
        let measure_all = || {
            let share = self
                .engine
                .assets
                .budget
                .reserve_for_frames(job.solves.iter().map(|solve| solve.working_frames()).sum());
            let played = catch_panic(&job.output, || self.played(job))?;
            if in_parallel && played.len() > 1 {
                // Each thread takes a share of its own.
                drop(share);
                return job.solves.par_iter().zip(played).map(measure).collect();
            }
            job.solves.iter().zip(played).map(measure).collect()
        };
        let key = Self::key(job);
        let _transfers = self.engine.cache.share(&self.plan.workspace, std::iter::once(key), false);
        self.errors(job).map_or_else(|| self.cached(key, measure_all), Err)
    }

    fn load_cached<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        tracks::take(&mut &self.engine.cache().get(key)?[..])
    }

    fn cached<T: Serialize + DeserializeOwned, E>(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let keep = |value: &T| self.engine.cache().put(key, tracks::bytes_of(value));
        self.load_cached(key).map_or_else(|| make().inspect(keep), Ok)
    }

    fn clips(&self, job: &Job, figures: ClipMeasurements) -> Vec<ClipReview> {
        let review = |(solve, (name, measured)): (&Arc<crate::Solve>, (String, _))| {
            let limits = self.rules.limits(&job.target, &[&solve.clip, &solve.name, &solve.source, &job.output]);
            ClipReview::new(name, measured, limits, Origin::Solve(solve.clone()))
        };
        job.solves.iter().zip(figures).map(review).collect()
    }

    fn alone(&self, job: &Job, figures: Result<ClipMeasurements, Diagnostics>) -> JobReview {
        let clips = figures.map(|figures| self.clips(job, figures));
        let mut review = self.diagnosed(job, &clips, &ClipSequences::among(clips.iter().flatten()));
        self.apply_verdicts(job, &mut review);
        review
    }

    fn diagnosed(
        &self,
        job: &Job,
        clips: &Result<Vec<ClipReview>, Diagnostics>,
        sequences: &ClipSequences,
    ) -> JobReview {
        let mut review = match clips {
            Ok(clips) => JobReview::of(self, job.output.clone(), clips.clone(), &|clip| sequences.seams_of(clip)),
            Err(errors) => return JobReview::broken(job.output.clone(), errors),
        };
        self.blame_reduction(&mut review);
        review
    }
}
