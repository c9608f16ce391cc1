//! What saving some texts would do to the files on disk.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rigcast_build::{Job, Plan, State};
use rigcast_proto::v1::{ExportedFile, PreviewExportResponse};

use super::editing::Editing;

const MAX_OTHERS: usize = 1000;
const MAX_LEFT_BEHIND: usize = 5000;

/// A job's target, and the file and take of each clip: what it makes, whatever its clips and its output are called.
type Contents<'a> = (&'a str, Vec<(&'a str, &'a str)>);

fn contents(job: &Job) -> Contents<'_> {
    (&job.target, job.solves.iter().map(|solve| solve.motion()).collect())
}

/// Finds the jobs of the saved documents among those of the unsaved ones, which may name their outputs otherwise.
pub struct Successors<'a> {
    saved: &'a Plan,
    plan: &'a Plan,
    new_by_contents: HashMap<Contents<'a>, Vec<&'a Arc<Job>>>,
}

impl<'a> Successors<'a> {
    pub fn new(saved: &'a Plan, plan: &'a Plan) -> Self {
        let mut new_by_contents: HashMap<_, Vec<_>> = HashMap::new();
        for job in plan.jobs.iter().filter(|job| saved.job(&job.output).is_none()) {
            new_by_contents.entry(contents(job)).or_default().push(job);
        }
        Self { saved, plan, new_by_contents }
    }

    pub fn of(&self, output: &str) -> Option<&'a Arc<Job>> {
        self.plan.job(output).or_else(|| {
            let old = self.saved.job(output)?;
            let likeness = |job: &&Arc<Job>| {
                let pairs = || job.solves.iter().zip(&old.solves);
                (
                    job.rule == old.rule,
                    pairs().all(|(new, old)| new.key == old.key),
                    pairs().all(|(new, old)| new.edit().frames == old.edit().frames),
                    Path::new(&job.output).extension() == Path::new(output).extension(),
                )
            };
            self.new_by_contents.get(&contents(old))?.iter().copied().max_by_key(likeness)
        })
    }
}

pub fn preview(Editing { engine, plan: saved, unsaved, .. }: &Editing, outputs: &[String]) -> PreviewExportResponse {
    let plan = engine.plan_with(unsaved);
    let successors = Successors::new(saved, &plan);
    let file = |job: &Arc<Job>| {
        let change = match engine.state(job) {
            State::Fresh => "fresh",
            State::Failed(_) => "failed",
            _ if plan.workspace.path(&job.output).is_file() => "replaced",
            _ => "new",
        };
        ExportedFile { output: job.output.clone(), change: change.into() }
    };
    let chosen: Vec<ExportedFile> = outputs.iter().filter_map(|output| successors.of(output)).map(file).collect();
    let is_chosen: HashSet<&String> = chosen.iter().map(|file| &file.output).collect();
    let changed = plan.jobs.iter().filter(|job| saved.job(&job.output).is_none_or(|old| old.key != job.key));
    let mut others: Vec<ExportedFile> = changed.filter(|job| !is_chosen.contains(&job.output)).map(file).collect();
    others.retain(|file| file.change != "fresh");
    let other_count = others.len() as u32;
    others.truncate(MAX_OTHERS);
    let orphans = engine.orphans(&plan).into_iter().filter(|orphan| !orphan.edited);
    let left_behind = orphans.map(|orphan| orphan.output).take(MAX_LEFT_BEHIND).collect();
    PreviewExportResponse { chosen, others, other_count, left_behind }
}
