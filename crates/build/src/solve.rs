//! Carries out one solve.

use std::borrow::Cow;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rigcast_anim::{Clip, Scene};
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_formats::Asset;
use rigcast_retarget::analysis::Analysis;
use rigcast_retarget::bake::{Events, SolveOptions};
use rigcast_rig::{Character, Checked, Document, Problem};

use crate::budget::check_room;
use crate::memory::catch_panic;
use crate::rest::{clip_on, rest_from_rig};

use crate::{BoundRig, Engine, Key, Solve, tracks};

/// All that a solve reads.
pub struct Resolved {
    pub source_asset: Arc<Asset>,
    /// The clip's index in that file.
    pub take: usize,
    /// As it was analysed: on the skeleton of `source`, whose rest pose may be its rig's.
    pub clip: Clip,
    pub source: Arc<Character>,
    pub analysis: Analysis,
    pub target_asset: Arc<Asset>,
    pub target: Arc<Character>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Resolved {
    pub fn source_scene(&self) -> &Scene {
        &self.source_asset.scene
    }
}

/// A source file bound to its rig.
pub(crate) struct BoundSource {
    pub character: Arc<Character>,
    problems: Vec<Problem>,
}

/// What the solves of one clip share.
pub(crate) struct Prepared {
    analysis: Analysis,
    problems: Vec<Problem>,
}

#[derive(Clone)]
pub(crate) struct Solution {
    pub clip: Clip,
    pub events: Events,
    pub problems: Vec<Problem>,
    pub op_costs: Vec<(String, Duration)>,
    pub restored: bool,
}

impl Solution {
    fn decode(mut bytes: &[u8]) -> Option<Self> {
        let (problems, events) = tracks::take(&mut bytes)?;
        Some(Self { clip: tracks::decode(&mut bytes)?, events, problems, op_costs: Vec::new(), restored: true })
    }
}

fn failure(solve: &Solve, problems: &[Problem]) -> Diagnostics {
    Diagnostics(problems.iter().map(|problem| solve.diagnose(problem)).collect())
}

/// The problems of a rig that was bound as a source.
fn of_source(problems: Vec<Problem>) -> Vec<Problem> {
    problems.into_iter().map(|problem| Problem { document: Document::SourceRig, ..problem }).collect()
}

impl Engine {
    pub(crate) fn bound_source(&self, solve: &Solve) -> Result<(Arc<Asset>, Arc<BoundSource>), Diagnostics> {
        let asset = self.source_asset(solve)?;
        let bound_source = self.bind_source(&asset.scene, solve)?;
        Ok((asset, bound_source))
    }

    fn source_asset(&self, Solve { file, .. }: &Solve) -> Result<Arc<Asset>, Diagnostics> {
        self.assets.load(&file.workspace, &file.asset_ref, &file.contents)
    }

    /// `scene` is the source file's, with or without its meshes.
    fn bind_source(&self, scene: &Scene, solve: &Solve) -> Result<Arc<BoundSource>, Diagnostics> {
        let (file, fit) = (&solve.file, &solve.pairing.source);
        let rest_donor = fit.rig.contents().ok().filter(|(_, contents)| contents.body != file.contents.body);
        let key = Key::of(&(file.contents.body, fit.key, rest_donor.map(|(_, contents)| contents.body)));
        self.assets.memory.get_or_make(key, || {
            let lacks_mesh = file.contents.has_mesh && scene.meshes.is_empty();
            let whole = lacks_mesh.then(|| self.source_asset(solve)).transpose()?;
            let scene = whole.as_ref().map_or(scene, |whole| &whole.scene);
            let spec = fit.spec.as_ref().expect("a clip is planned only on a rig that fits");
            let mut bound = Character::bind(spec, &scene.skeleton, &scene.meshes);
            if rest_donor.is_some() && !bound.value.as_ref().is_some_and(Character::has_neutral_rest) {
                let rested =
                    rest_from_rig(&fit.rig.bound(&file.workspace, &self.assets, false)?.character, &scene.skeleton);
                bound = rested.map_or(bound, |rested| Character::bind(spec, &rested, &[]));
            }
            let problems = of_source(bound.problems);
            let character = Arc::new(bound.value.ok_or_else(|| failure(solve, &problems))?);
            Ok((Arc::new(BoundSource { character, problems }), scene.skeleton.len() << 10))
        })
    }

    pub(crate) fn clip_on<'a>(asset: &'a Asset, take: usize, bound_source: &Character) -> Cow<'a, Clip> {
        clip_on(&asset.scene.skeleton, &asset.scene.clips[take], bound_source.skeleton())
    }

    /// Binds and analyses the source. The problems have no locations yet, since solves that share an analysis may each
    /// have their own documents.
    pub(crate) fn prepare(&self, solve: &Solve) -> Result<Checked<Prepared>, Diagnostics> {
        catch_panic(&solve.source, || {
            let (asset, take) = match self.assets.spilled(&solve.file.contents, solve.take) {
                Some(scene) => (Arc::new(Asset::from_scene(scene)), 0),
                None => (self.source_asset(solve)?, solve.take),
            };
            let bound_source = self.bind_source(&asset.scene, solve)?;
            let clip = Self::clip_on(&asset, take, &bound_source.character);
            let frames = solve.edit().frames_of(&clip).unwrap_or_default();
            check_room(&solve.clip, frames).map_err(|error| error.in_file(&solve.source))?;
            tracing::debug!("analysing {}", solve.clip);
            let Checked { value, problems } =
                rigcast_retarget::analysis::analyse(&bound_source.character, &clip, solve.clip_spec(), &solve.edit());
            let problems = [&bound_source.problems[..], &problems].concat();
            Ok(Checked { value: value.map(|analysis| Prepared { analysis, problems: problems.clone() }), problems })
        })
    }

    fn target_of(&self, solve: &Solve) -> Result<Arc<BoundRig>, Diagnostics> {
        solve.pairing.target.bound(&solve.file.workspace, &self.assets, solve.pairing.add_root)
    }

    pub fn resolve(&self, solve: &Solve) -> Result<Resolved, Diagnostics> {
        let (prepared, target) = (self.prepare(solve)?, self.target_of(solve)?);
        let Prepared { analysis, problems } = prepared.into_result().map_err(|problems| failure(solve, &problems))?;
        let (source_asset, bound_source) = self.bound_source(solve)?;
        Ok(Resolved {
            clip: Self::clip_on(&source_asset, solve.take, &bound_source.character).into_owned(),
            source_asset,
            take: solve.take,
            source: bound_source.character.clone(),
            analysis,
            target_asset: target.asset.clone(),
            target: target.character.clone(),
            diagnostics: failure(solve, &problems).0,
        })
    }

    pub(crate) fn restore(&self, solve: &Solve) -> Option<Solution> {
        Solution::decode(&self.cache.get(solve.key)?)
    }

    /// Returns `Ok(None)` if it was cancelled.
    pub(crate) fn solve(
        &self,
        solve: &Solve,
        prepared: &Checked<Prepared>,
        control: SolveControl,
    ) -> Result<Option<Solution>, Diagnostics> {
        let prepared = prepared.value.as_ref().ok_or_else(|| failure(solve, &prepared.problems))?;
        let target = self.target_of(solve)?;
        catch_panic(&solve.source, || {
            let options = SolveOptions { cancel: control.cancel, time_ops: control.time_ops, ..solve.options() };
            let solved = rigcast_retarget::bake::solve(
                &prepared.analysis,
                &target.character,
                solve.map(),
                solve.stack(),
                &options,
            );
            let problems = [&prepared.problems[..], &solved.problems].concat();
            let Some(solved) = solved.value else {
                let errors = failure(solve, &problems);
                return if errors.0.iter().any(Diagnostic::is_error) { Err(errors) } else { Ok(None) };
            };
            let mut solution = Solution {
                clip: solved.clip,
                events: solved.events,
                problems,
                op_costs: solved.op_costs,
                restored: false,
            };
            if control.keep {
                let mut bytes = tracks::bytes_of(&(&solution.problems, &solution.events));
                tracks::encode(&solution.clip, &mut bytes);
                self.cache.put(solve.key, &bytes);
                // A build writes what comes out of these bytes, so solving and restoring cannot differ.
                solution.clip = Solution::decode(&bytes).expect("it was just encoded").clip;
            }
            Ok(Some(solution))
        })
    }

    /// From the cache, or else solved and not kept.
    pub(crate) fn solution(&self, solve: &Solve) -> Result<Option<Solution>, Diagnostics> {
        match self.restore(solve) {
            Some(solution) => Ok(Some(solution)),
            None => {
                let _reservation = self.assets.budget.reserve_for_frames(solve.working_frames());
                self.solve(solve, &self.prepare(solve)?, SolveControl::default())
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SolveControl<'a> {
    pub cancel: Option<&'a AtomicBool>,
    pub time_ops: bool,
    /// Puts the result into the cache.
    pub keep: bool,
}
