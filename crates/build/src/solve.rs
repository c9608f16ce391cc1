//! Carries out one solve.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rigcast_anim::{Clip, JointTracks};
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_retarget::bake::{Events, SolveOptions, Solved};
use rigcast_rig::{Character, Checked, Problem};
use serde::{Deserialize, Serialize};

use crate::memory::catch_panic;
use crate::plan::Cast;
use crate::prepare::{Prepared, failure};
use crate::{Engine, Key, Solve, tracks};

/// A prop that is no joint of the target.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PropTracks {
    pub name: String,
    /// In the source's file.
    pub node: usize,
    /// Its place among the clip's props, unless it was taken for being held.
    pub listed: Option<usize>,
    /// In the world of the target's file.
    pub tracks: JointTracks,
}

#[derive(Clone)]
pub(crate) struct Solution {
    pub clip: Clip,
    pub events: Events,
    pub props: Vec<PropTracks>,
    /// The clips of the partners that are written into its file.
    pub partners: Vec<Clip>,
    pub problems: Vec<Problem>,
    pub op_costs: Vec<(String, Duration)>,
    pub restored: bool,
}

impl Solution {
    fn new(solve: &Solve, target: &Character, solved: Solved, problems: Vec<Problem>) -> Self {
        let tracks = |prop: &rigcast_retarget::bake::SolvedProp| {
            let is_on_joint = prop.listed.is_some_and(|listed| solve.scene.props[listed].0.joint.is_some());
            let (name, node) = (prop.name.clone(), prop.node.filter(|_| !is_on_joint)?);
            Some(PropTracks { name, node, listed: prop.listed, tracks: prop.keys_in_world(&target.rig, &solved.clip) })
        };
        let props = solved.props.iter().filter_map(tracks).collect();
        let Solved { clip, events, op_costs, .. } = solved;
        Self { clip, events, props, partners: Vec::new(), problems, op_costs, restored: false }
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = tracks::bytes_of(&(&self.problems, &self.events, &self.props, &self.partners));
        tracks::encode(&self.clip, &mut bytes);
        bytes
    }

    fn decode(mut bytes: &[u8]) -> Option<Self> {
        let (problems, events, props, partners) = tracks::take(&mut bytes)?;
        let clip = tracks::decode(&mut bytes)?;
        Some(Self { clip, events, props, partners, problems, op_costs: Vec::new(), restored: true })
    }
}

impl Engine {
    pub(crate) fn restore(&self, solve: &Solve) -> Option<Solution> {
        Solution::decode(&self.cache.get(solve.key)?)
    }

    fn bake(&self, solve: &Solve, prepared: &Prepared, control: SolveControl) -> Result<Checked<Solved>, Diagnostics> {
        let options = SolveOptions { cancel: control.cancel, time_ops: control.time_ops, ..self.options(solve)? };
        let target = &self.target_of(solve)?.character;
        Ok(rigcast_retarget::bake::solve(&prepared.analysis, target, solve.map(), solve.stack(), &options))
    }

    /// Each member's solution, less the problems of its analysis. The first job to ask solves it for all, and so cannot
    /// cancel it.
    fn solve_cast(
        &self,
        solve: &Solve,
        prepared: &Prepared,
        time_ops: bool,
        (cast, place): (&Cast, usize),
    ) -> Result<Arc<Vec<Solution>>, Diagnostics> {
        self.assets.memory.get_or_make(Key::of(&(cast.key, time_ops)), || {
            let mut own = self.bake(solve, prepared, SolveControl { time_ops, ..SolveControl::default() })?;
            let Some(solved) = &mut own.value else { return Err(failure(solve, &own.problems)) };
            let mut results = std::mem::take(&mut solved.partners);
            results.insert(place, own);
            let mut solutions = Vec::new();
            for (member, Checked { value, problems }) in cast.members.iter().zip(results) {
                let solved = value.ok_or_else(|| failure(&member.solve, &problems))?;
                solutions.push(Solution::new(
                    &member.solve,
                    &self.target_of(&member.solve)?.character,
                    solved,
                    problems,
                ));
            }
            for (_, solution) in cast.members.iter().zip(solutions.clone()).filter(|(member, _)| member.is_together) {
                solutions[0].partners.push(solution.clip);
            }
            let bytes = solutions.iter().map(|solution| tracks::memory_size(&solution.clip)).sum();
            Ok((Arc::new(solutions), bytes))
        })
    }

    /// Returns `Ok(None)` if it was cancelled.
    pub(crate) fn solve(
        &self,
        solve: &Solve,
        prepared: Checked<Prepared>,
        control: SolveControl,
    ) -> Result<Option<Solution>, Diagnostics> {
        let prepared = prepared.into_result().map_err(|problems| failure(solve, &problems))?;
        catch_panic(&solve.source, || {
            let mut solution = match &solve.cast {
                Some((cast, place)) => {
                    self.solve_cast(solve, &prepared, control.time_ops, (cast, *place))?[*place].clone()
                }
                None => match self.bake(solve, &prepared, control)? {
                    Checked { value: Some(solved), problems } => {
                        Solution::new(solve, &self.target_of(solve)?.character, solved, problems)
                    }
                    Checked { problems, .. } => {
                        let errors = failure(solve, &[&prepared.problems[..], &problems].concat());
                        return if errors.0.iter().any(Diagnostic::is_error) { Err(errors) } else { Ok(None) };
                    }
                },
            };
            solution.problems.splice(..0, prepared.problems);
            // The analysis, the keys and their bytes are each large for a long clip, so no more than two are held.
            drop(prepared.analysis);
            if control.keep {
                let bytes = solution.encode();
                solution.clip.joints = Vec::new();
                // A build writes what comes out of these bytes, so solving and restoring cannot differ.
                solution.clip = Solution::decode(&bytes).expect("it was just encoded").clip;
                self.cache.put(solve.key, bytes);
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
                self.solve(solve, self.prepare(solve)?, SolveControl::default())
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
