//! What has changed in the motion since a git revision. Neither side's outputs are written.

mod checkout;
mod git;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rigcast_build::review::{ClipReview, JobReview, Reviewer};
use rigcast_build::{Changes, Engine, Input, Job, Plan, Selection};
use rigcast_config::Diagnostic;
use rigcast_review::{Check, Movement, movement};

/// Less is rounding.
const MOVED_MM: f32 = 0.5;
/// A figure has changed if by more than this share of its limit.
const NOTICEABLE: f32 = 0.05;

pub struct Diff {
    /// Sorted by output. Those that are the same on both sides are only counted.
    pub outputs: Vec<(String, OutputChange)>,
    pub unchanged: usize,
    pub notes: Vec<Diagnostic>,
}

pub enum OutputChange {
    Added,
    Removed,
    /// It does not build on one side, or on either; `then` and `now` say why.
    Broken {
        then: Option<String>,
        now: Option<String>,
    },
    Moved {
        inputs: Vec<Input>,
        clips: Vec<ClipChange>,
    },
}

pub struct ClipChange {
    pub clip: String,
    /// How many frames it had and has; none on the side that lacks it.
    pub frames: [usize; 2],
    pub movement: Movement,
    /// Each check whose figure changed, with that figure then and now. Lower is better.
    pub figures: Vec<(Check, [f32; 2])>,
}

/// `jobs` are those of `plan` that `selection` chooses.
pub fn diff(
    engine: &Engine,
    plan: &Plan,
    jobs: &[Arc<Job>],
    selection: &Selection,
    revision: &str,
) -> Result<Diff, Diagnostic> {
    let checkout = checkout::check_out(plan, revision)?;
    let old_engine = Engine::open(&checkout.root);
    let old_plan = old_engine.plan(Changes::Scan);
    let reviewers = [Reviewer::new(&old_engine, &old_plan), Reviewer::new(engine, plan)];
    let change = |job: &Arc<Job>| match old_plan.job(&job.output) {
        None => Some(OutputChange::Added),
        Some(old) if old.key == job.key && old.errors.is_empty() && job.errors.is_empty() => None,
        Some(old) => compare(&reviewers, [old, job]),
    };
    let mut outputs: BTreeMap<String, OutputChange> =
        jobs.par_iter().filter_map(|job| Some((job.output.clone(), change(job)?))).collect();
    let (unchanged, matcher) = (jobs.len() - outputs.len(), selection.matcher()?);
    let gone =
        old_plan.jobs.iter().filter(|old| !selection.failed && matcher.matches(old) && plan.job(&old.output).is_none());
    outputs.extend(gone.map(|old| (old.output.clone(), OutputChange::Removed)));
    let old_errors = old_plan.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let notes = checkout
        .notes
        .iter()
        .cloned()
        .chain(old_errors.map(|error| Diagnostic::warning(format!("at {revision}: {error}"))))
        .collect();
    Ok(Diff { outputs: outputs.into_iter().collect(), unchanged, notes })
}

fn compare(reviewers: &[Reviewer; 2], jobs: [&Arc<Job>; 2]) -> Option<OutputChange> {
    let [then, now] = match [0, 1].map(|side| reviewers[side].played(jobs[side])) {
        [Ok(then), Ok(now)] => [then, now],
        sides => {
            let [then, now] = sides.map(|side| side.err().map(|errors| errors.to_string()));
            return Some(OutputChange::Broken { then, now });
        }
    };
    let [old_review, new_review] = [0, 1].map(|side| reviewers[side].job(jobs[side]));
    // A file's only clip is the same clip under any name.
    let is_lone = then.len() == 1 && now.len() == 1;
    let names: indexmap::IndexSet<&String> =
        now.iter().chain(then.iter().filter(|_| !is_lone)).map(|(_, clip)| &clip.name).collect();
    let change = |name: &String| {
        let sides = [&then, &now].map(|side| side.iter().find(|(_, clip)| is_lone || clip.name == *name));
        let frames = sides.map(|side| side.map_or(0, |(_, clip)| clip.timeline().frames));
        let moved = sides[0]
            .zip(sides[1])
            .map(|(then, now)| movement((&then.0, &then.1), (&now.0, &now.1), MOVED_MM))
            .unwrap_or_default();
        let figures = sides[0]
            .and_then(|(_, clip)| reviewed(&old_review, &clip.name))
            .zip(reviewed(&new_review, name))
            .map(|(then, now)| changed_figures(then, now))
            .unwrap_or_default();
        let differs = frames[0] != frames[1] || moved != Movement::default() || !figures.is_empty();
        differs.then(|| ClipChange { clip: name.clone(), frames, movement: moved, figures })
    };
    let clips: Vec<ClipChange> = names.into_iter().filter_map(change).collect();
    (!clips.is_empty()).then(|| OutputChange::Moved { inputs: jobs[1].keys.changed_since(&jobs[0].keys), clips })
}

fn reviewed<'a>(review: &'a JobReview, name: &str) -> Option<&'a ClipReview> {
    review.clips.iter().find(|clip| clip.name == name)
}

fn changed_figures(then: &ClipReview, now: &ClipReview) -> Vec<(Check, [f32; 2])> {
    let before: BTreeMap<Check, f32> = then.figures().collect();
    let both = now.figures().filter_map(|(check, after)| Some((check, [*before.get(&check)?, after])));
    both.filter(|(check, [before, after])| (before - after).abs() > NOTICEABLE * check.default_limit()).collect()
}
