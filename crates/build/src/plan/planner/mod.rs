//! Makes a plan of a workspace.

mod documents;
mod update;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use rigcast_config::{ClipDoc, Diagnostic, Document, Overlay, Workspace};

use super::assemble::{PlanningErrors, assemble};
use super::context::Context;
use super::exports::RuleTargets;
use super::listing::{Listing, is_source, no_such_file};
use super::source_jobs::SourceJobs;
use super::{Job, Plan};
use crate::asset_info::{AssetInfo, AssetRef};
use crate::assets::Assets;
use crate::index::{Index, Validation};
use crate::memory::lock;
use crate::outputs::Outputs;

/// The engine's state that outlives any one plan.
pub(crate) struct PlanningState<'a> {
    pub assets: &'a Assets,
    pub index: &'a mut Index,
    pub outputs: &'a Mutex<Outputs>,
}

pub(crate) struct Planner {
    context: Context,
    listing: Listing,
    sources: BTreeMap<String, SourceJobs>,
    /// Errors by document, for those whose jobs only the ledger can name.
    broken: BTreeMap<String, Vec<Diagnostic>>,
    pub plan: Arc<Plan>,
    /// Whether assembly merged or failed no job, so that jobs can be replaced in place.
    is_plain: bool,
}

impl Planner {
    /// Plans from scratch. The outputs are checked in parallel with the sources.
    pub fn scan(root: &Path, validation: Validation, state: &mut PlanningState) -> Self {
        let mut planner = Self::of_documents(Workspace::load(root, &Overlay::new()), &|_| validation, state);
        let plan = planner.plan.clone();
        {
            let (listing, outputs) = (&mut planner.listing, &mut *lock(state.outputs));
            rayon::join(|| listing.scan(&plan.workspace, &plan.rules, None), || outputs.read_lists(&plan.workspace));
            listing.leave_out(outputs);
        }
        let read = planner.read(planner.listing.files.iter(), &|_| validation, state);
        {
            let outputs = &mut *lock(state.outputs);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| _ = outputs.check_files(&plan.workspace, validation == Validation::Reread, |_| true));
                planner.sources = planner.plan_sources(read, state).into_iter().collect();
            });
        }
        planner.assemble(state);
        planner
    }

    /// Plans these source files alone.
    pub fn only(root: &Path, files: Vec<String>, state: &mut PlanningState) -> Self {
        let mut planner = Self::of_documents(Workspace::load(root, &Overlay::new()), &|_| Validation::Stat, state);
        planner.listing.files = files.into_iter().filter(|file| is_source(&planner.plan.rules, file)).collect();
        planner.plan_listed(&|_| Validation::Stat, state);
        planner
    }

    fn plan_listed(&mut self, validation: &dyn Fn(&AssetRef) -> Validation, state: &mut PlanningState) {
        let read = self.read(self.listing.files.iter(), validation, state);
        self.sources = self.plan_sources(read, state).into_iter().collect();
        self.assemble(state);
    }

    /// A file that holds several characters has several entries, which stay adjacent.
    fn read<'a>(
        &self,
        files: impl Iterator<Item = &'a String>,
        validation: &dyn Fn(&AssetRef) -> Validation,
        state: &mut PlanningState,
    ) -> Vec<(AssetRef, Arc<AssetInfo>)> {
        let asset_refs = files.flat_map(|file| self.context.clip_documents.asset_refs(file));
        let wanted: Vec<(AssetRef, Validation)> = asset_refs
            .map(|asset_ref| (validation(&asset_ref), asset_ref))
            .map(|(validation, asset_ref)| (asset_ref, validation))
            .collect();
        let info = state.index.info(state.assets, &self.context.workspace, &wanted);
        wanted.into_iter().map(|(asset_ref, _)| asset_ref).zip(info).collect()
    }

    /// It leaves the outputs alone, so the caller may hold their lock.
    fn plan_sources(
        &mut self,
        read: Vec<(AssetRef, Arc<AssetInfo>)>,
        state: &mut PlanningState,
    ) -> Vec<(String, SourceJobs)> {
        let (mut parts, mut read) = (Vec::with_capacity(read.len()), read.into_iter().peekable());
        while let Some(first) = read.next() {
            let (file, mut own) = (first.0.file.clone(), vec![first]);
            own.extend(std::iter::from_fn(|| read.next_if(|(asset_ref, _)| asset_ref.file == file)));
            let of_file = SourceJobs::new(&file, own, &mut self.context, state);
            parts.push((file, of_file));
        }
        parts
    }

    fn assemble(&mut self, state: &PlanningState) {
        let workspace = &self.context.workspace;
        let read = self
            .sources
            .values()
            .flat_map(|parts| parts.read.iter().chain(&parts.named))
            .chain(self.context.rigs.values().flat_map(|rig| rig.asset.iter().chain(&rig.attached)));
        let mut inputs: BTreeSet<String> = read.flat_map(|(asset_ref, info)| info.files(asset_ref)).cloned().collect();

        let mut parts: Vec<Arc<Job>> = self.sources.values().flat_map(|parts| &parts.jobs).cloned().collect();
        parts.extend(self.context.rules.iter().flat_map(RuleTargets::character_jobs));
        let (count, mut is_plain) = (parts.len(), true);
        let (broken, sources, listing, rules) = (&self.broken, &self.sources, &self.listing, &self.plan.rules);
        let (errors, outputs) = (PlanningErrors { workspace, broken, sources, listing, rules }, lock(state.outputs));
        if errors.exist(&outputs) {
            errors.fail_affected_jobs(&mut parts, &outputs);
            is_plain = false;
        }
        // A broken rule lists no files, and yet those that it last read must not be written over.
        let held = parts.iter().filter(|job| job.solves.is_empty()).flat_map(|job| job.origin.assets());
        inputs.extend(held.filter(|file| !outputs.is_listed(file)).map(str::to_owned));
        drop(outputs);
        let mut jobs = assemble(parts);
        is_plain &= jobs.len() == count && jobs.windows(2).all(|pair| pair[0].folded != pair[1].folded);
        let folded_inputs: foldhash::HashSet<String> = inputs.iter().map(|file| rigcast_config::folded(file)).collect();
        for job in jobs.iter_mut().filter(|job| folded_inputs.contains(&job.folded)) {
            let error = Diagnostic::error(format!("{} is an input, and is never written over", job.output));
            let job = Arc::make_mut(job);
            job.errors.push(Diagnostic {
                location: job.export.place.clone(),
                ..error.with_help("export into a folder of its own")
            });
            is_plain = false;
        }

        let mut diagnostics = self.context.diagnostics.clone();
        for rule in rules {
            let problems = listing.problems(workspace, rule);
            // A file that gathers clips would lack those of the place at fault.
            for error in problems.iter().filter(|problem| problem.is_error()) {
                let gathers = |job: &&mut Arc<Job>| job.export.gathers && job.rule == rule.document.name;
                for job in jobs.iter_mut().filter(gathers).filter(|job| job.errors.is_empty()) {
                    Arc::make_mut(job).errors.push(error.clone());
                    is_plain = false;
                }
            }
            diagnostics.extend(problems);
        }
        diagnostics.extend(self.sources.values().flat_map(|parts| &parts.diagnostics).cloned());
        diagnostics.extend(dangling_clip_documents(workspace, &inputs));
        Diagnostic::tidy(&mut diagnostics);
        debug_assert!(jobs.is_sorted_by_key(|job| &job.folded), "jobs are looked up by binary search");
        let Plan { workspace, rigs, rules, .. } = &*self.plan;
        self.plan = Arc::new(Plan {
            workspace: workspace.clone(),
            jobs,
            diagnostics,
            rigs: rigs.clone(),
            rules: rules.clone(),
            inputs: Arc::new(inputs),
            external_changes: lock(state.outputs).external_changes,
        });
        self.is_plain = is_plain;
    }

    /// Drops from the index what no plan is likely to ask for again.
    pub fn prune(&self, index: &mut Index) {
        if self.broken.is_empty() {
            index.forget_unless(|asset_ref| self.plan.inputs.contains(&asset_ref.file));
        }
    }
}

/// Only warnings: a clip may be gone for good.
fn dangling_clip_documents(workspace: &Workspace, inputs: &BTreeSet<String>) -> Vec<Diagnostic> {
    // Each suggestion lists a folder.
    const MAX_SUGGESTIONS: usize = 20;
    let subjects = workspace.clips.values().filter_map(|clip| Some((clip, workspace.source_file_of(clip)?.ok()?)));
    let dangling = subjects
        .filter(|(_, file)| !inputs.contains(file) && workspace.path(file).try_exists().is_ok_and(|is| !is))
        .enumerate();
    let warning = |(index, (clip, file)): (usize, (&Arc<Document<ClipDoc>>, String))| {
        let help = (index < MAX_SUGGESTIONS).then(|| no_such_file(workspace, &file).help).flatten();
        Diagnostic {
            help,
            ..Diagnostic::warning(format!("there is no {file}")).at(clip.locate(&["file".into()], false))
        }
    };
    dangling.map(warning).collect()
}
