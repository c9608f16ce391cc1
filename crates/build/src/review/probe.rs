//! Other ways to solve: the built-in motions, one op at a time, and live.

use std::sync::Arc;

use rayon::prelude::*;
use rigcast_autorig::auto_map;
use rigcast_config::{Diagnostic, Diagnostics, Stack};
use rigcast_formats::Asset;
use rigcast_retarget::bake::SolveOptions;
use rigcast_review::{Measured, Movement, built_in_motions, built_in_rig, movement};

use super::origin::{BuiltIn, Origin};
use super::{ClipReview, JobReview, Reviewer};

/// A smaller gap between live and baked is rounding.
const SAME_MM: f32 = 1.0;

impl Reviewer<'_> {
    /// The built-in motions on these rigs, or with none named on every humanoid that has an asset.
    pub fn built_in(&self, targets: &[String], stack: Option<&str>) -> Result<Vec<JobReview>, Diagnostics> {
        let (workspace, source_rig) = (&self.plan.workspace, built_in_rig());
        let with_assets = workspace.rigs.values().filter(|rig| workspace.asset_of(rig).is_some());
        let rigs = if targets.is_empty() {
            with_assets.collect()
        } else {
            targets.iter().map(|name| workspace.rig(name)).collect::<Result<Vec<_>, _>>()?
        };
        let motions = built_in_motions().map(|scene| Arc::new(Asset::from_scene(scene)));
        let mut cases = Vec::new();
        for rig in rigs {
            let map = match auto_map(&source_rig, self.engine.rig(self.plan, &rig.name)?.character.spec()) {
                Ok(map) => map,
                Err(_) if targets.is_empty() => continue,
                Err(mismatch) => {
                    return Err(Diagnostic::error(format!("the built-in motions are a humanoid's: {mismatch}"))
                        .in_file(&rig.file)
                        .into());
                }
            };
            let stack = self.stack_for(&rig.name, stack)?;
            let case = |motion: &Arc<Asset>| BuiltIn {
                motion: motion.clone(),
                source_rig: source_rig.clone(),
                target_rig: rig.clone(),
                map: map.clone(),
                stack: stack.clone(),
            };
            cases.extend(motions.iter().map(case).map(Arc::new));
        }
        if cases.is_empty() {
            return Err(Diagnostic::error(
                "no rig has both a humanoid's chains and an `asset` to play the built-in motions on",
            )
            .into());
        }
        cases.into_par_iter().map(|case| self.play_built_in(case)).collect()
    }

    fn stack_for(&self, target: &str, named: Option<&str>) -> Result<Stack, Diagnostic> {
        let in_use = self.plan.jobs.iter().filter(|job| job.target == target).find_map(|job| job.solves.first());
        match in_use.filter(|_| named.is_none()) {
            Some(solve) => Ok(Stack { spec: solve.stack().clone(), document: solve.stack_document().cloned() }),
            None => self.plan.workspace.stack(named.unwrap_or("default")),
        }
    }

    fn play_built_in(&self, case: Arc<BuiltIn>) -> Result<JobReview, Diagnostics> {
        let (name, target) = (case.motion.scene.clips[0].name.clone(), case.target_rig.name.clone());
        let origin = Origin::BuiltIn(case);
        let inputs = self.inputs(&origin)?;
        let measured = inputs.trial().measure_solved().map_err(|problems| origin.failure(&problems))?;
        let (output, limits) = (format!("built-in/{target}/{name}"), self.rules.limits(&target, &[&name]));
        Ok(JobReview::of(self, output, vec![ClipReview::new(name, Arc::new(measured), limits, origin)], &|_| {
            Vec::new()
        }))
    }

    /// The figures after each op, by its name.
    pub fn by_op(&self, clip: &ClipReview) -> Result<Vec<(String, Measured)>, Diagnostics> {
        self.inputs(&clip.origin)?.trial().by_op().map_err(|problems| clip.origin.failure(&problems))
    }

    /// The clip as the runtime plays it, a frame at a time, and how far that is from the baked result.
    pub fn live(
        &self,
        review: &JobReview,
        clip: &ClipReview,
        lod: Option<u32>,
        profiles: &[String],
    ) -> Result<(Measured, Movement), Diagnostics> {
        let inputs = self.inputs(&clip.origin)?;
        let (trial, baked) = (inputs.trial(), self.result(review, clip, &inputs)?);
        let profiles = if profiles.is_empty() { &trial.options.profiles } else { profiles }.to_vec();
        let options =
            SolveOptions { live: true, lod: lod.unwrap_or(trial.options.lod), profiles, ..trial.options.clone() };
        let compared = trial.solve_with(&options).and_then(|live| {
            Ok((trial.measure(&live.clip)?, movement((trial.target, &baked), (trial.target, &live.clip), SAME_MM)))
        });
        compared.map_err(|problems| clip.origin.failure(&problems))
    }
}
