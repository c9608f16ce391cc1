//! Keeps a plan up to date, at a cost that follows what has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rigcast_config::{Kind, Overlay, Rule, Workspace};

use super::{Planner, PlanningState};
use crate::asset_info::AssetRef;
use crate::index::Validation;
use crate::memory::lock;
use crate::plan::listing::{is_source, is_within};
use crate::plan::source_jobs::SourceJobs;

/// The files that the watcher has reported.
#[derive(Default)]
struct ChangedPaths {
    files: BTreeSet<String>,
    /// Those that are folders, or that are gone and so may have been.
    folders: BTreeSet<String>,
}

impl ChangedPaths {
    fn validation(&self, file: &str) -> Validation {
        let mut above = file.match_indices('/').map(|(at, _)| &file[..at]).chain([""]);
        match () {
            () if self.files.contains(file) => Validation::Reread,
            () if !self.folders.is_empty() && above.any(|folder| self.folders.contains(folder)) => Validation::Stat,
            () => Validation::Trust,
        }
    }
}

impl Planner {
    /// The plan that unsaved text would give.
    pub fn overlaid(&self, overlay: &Overlay, state: &mut PlanningState) -> Self {
        let workspace = Workspace::clone(&self.context.workspace).overlaid(overlay);
        self.under(workspace, &ChangedPaths::default(), state)
    }

    /// A whole new plan, under other documents or rigs.
    fn under(&self, workspace: Workspace, changed_paths: &ChangedPaths, state: &mut PlanningState) -> Self {
        let validation = |asset_ref: &AssetRef| self.validation(asset_ref, changed_paths);
        let mut planner = Self::of_documents(workspace, &validation, state);
        let (old, new) = (&self.plan, &planner.plan);
        let places = |rule: &Arc<Rule>| (rule.spec().clips.clone(), rule.spec().exclude.clone());
        if old.rules.iter().map(places).eq(new.rules.iter().map(places))
            && old.workspace.listed_folders().eq(new.workspace.listed_folders())
        {
            planner.listing = self.listing.clone();
        } else {
            planner.listing.scan(&new.workspace, &new.rules, None);
            planner.listing.leave_out(&lock(state.outputs));
        }
        planner.plan_listed(&validation, state);
        planner
    }

    /// A file that this plan has not been following may have changed unseen.
    fn validation(&self, asset_ref: &AssetRef, changed_paths: &ChangedPaths) -> Validation {
        let source = self.sources.get(&asset_ref.file).into_iter().flat_map(|parts| &parts.read);
        let rigs = self.context.rigs.values().filter(|_| asset_ref.for_rig).flat_map(|rig| &rig.asset);
        let own = changed_paths.validation(&asset_ref.file);
        match source.chain(rigs).find(|(known, _)| known == asset_ref) {
            Some((_, info)) => {
                info.side_files.iter().map(|(file, _)| changed_paths.validation(file)).fold(own, Validation::max)
            }
            None => own.max(Validation::Stat),
        }
    }

    pub fn update(&mut self, paths: &[PathBuf], state: &mut PlanningState) {
        let workspace = self.context.workspace.clone();
        let mut changed_paths = ChangedPaths::default();
        for (path, file) in paths.iter().filter_map(|path| Some((path, workspace.file_name(path)?))) {
            if !path.is_file() {
                changed_paths.folders.insert(file.clone());
            }
            changed_paths.files.insert(file);
        }
        let (lists_changed, outputs_changed) = {
            let mut outputs = lock(state.outputs);
            let changed = outputs.refresh(&workspace);
            let known: Vec<&String> = changed_paths.files.iter().filter(|file| outputs.has_record(file)).collect();
            let mut moved =
                known.into_iter().fold(false, |moved, output| outputs.check_file(&workspace, output) | moved);
            if changed_paths.folders.iter().any(|folder| !folder.contains(".rigcast")) {
                moved |= outputs
                    .check_files(&workspace, false, |output| changed_paths.validation(output) != Validation::Trust);
            }
            (changed, moved)
        };
        let listing_changed = self.relist(&changed_paths, lists_changed, state);
        let documents = self.reread_documents(&changed_paths);
        let mut assets = self.context.rigs.values().flat_map(|rig| &rig.asset);
        let attached = self
            .context
            .rigs
            .values()
            .flat_map(|rig| &rig.attached)
            .flat_map(|(asset_ref, info)| info.files(asset_ref));
        // Few files are named outright, so a change to one plans all again, and keys still rebuild only what it affects.
        let is_named =
            attached.chain(&self.context.named_files).any(|file| changed_paths.validation(file) != Validation::Trust);
        if documents.is_some()
            || is_named
            || assets.any(|(asset_ref, _)| self.validation(asset_ref, &changed_paths) != Validation::Trust)
        {
            let workspace = documents.unwrap_or_else(|| Workspace::clone(&workspace));
            *self = self.under(workspace, &changed_paths, state);
            return;
        }
        let validations = self.sources_to_validate(&changed_paths);
        let read = self.read(validations.keys(), &|asset_ref| validations[&asset_ref.file], state);
        let replanned = self.plan_sources(read, state);
        // While something is broken, which jobs stand in for it depends on which outputs are there.
        // So does whether a folder that has lost its clips is still there.
        let is_among_clips = |folder: &String| self.plan.trees().into_iter().any(|tree| is_within(tree, folder));
        let may_differ = outputs_changed || changed_paths.folders.iter().any(is_among_clips);
        let must_assemble = listing_changed || lists_changed || may_differ && !self.is_plain;
        let is_patched = !must_assemble && self.patch(&replanned);
        self.sources.extend(replanned);
        if listing_changed {
            self.sources.retain(|file, _| self.listing.files.contains(file));
        }
        let external_changes = lock(state.outputs).external_changes;
        if !is_patched {
            self.assemble(state);
        } else if self.plan.external_changes != external_changes {
            Arc::make_mut(&mut self.plan).external_changes = external_changes;
        }
    }

    /// Returns whether any source has come or gone.
    fn relist(&mut self, changed_paths: &ChangedPaths, lists_changed: bool, state: &PlanningState) -> bool {
        let (workspace, rules, outputs) = (&self.plan.workspace, &self.plan.rules, lock(state.outputs));
        let (mut changed, mut may_hold_outputs) = (false, lists_changed);
        for file in &changed_paths.files {
            let path = workspace.path(file);
            let is_folder = changed_paths.folders.contains(file)
                && (path.is_dir() || self.listing.files_within(file).any(|other| other != file));
            let is_met = |fixed: &str| is_within(fixed, file) || is_within(file, fixed);
            if is_folder && self.plan.trees().into_iter().any(is_met) {
                self.listing.scan(workspace, rules, Some(file));
                (changed, may_hold_outputs) = (true, true);
            } else if path.is_file() && is_source(rules, file) && !outputs.is_listed(file) {
                changed |= self.listing.files.insert(file.clone());
            } else {
                changed |= self.listing.files.remove(file)
                    || self.plan.trees().into_iter().any(|fixed| is_within(file, fixed));
            }
        }
        // One that no rule takes is still reported when it is missing.
        changed |= self
            .context
            .clip_documents
            .subjects()
            .any(|file| changed_paths.validation(file) != Validation::Trust && !self.listing.files.contains(file));
        changed | (may_hold_outputs && self.listing.leave_out(&outputs))
    }

    /// The workspace, if any of its documents has changed.
    fn reread_documents(&self, changed_paths: &ChangedPaths) -> Option<Workspace> {
        let workspace = &self.context.workspace;
        let holds_documents = |folder: &String| {
            let is_met = |kind: &Kind| is_within(folder, kind.folder()) || is_within(kind.folder(), folder);
            Kind::ALL[1..].iter().any(is_met) && (workspace.path(folder).is_dir() || workspace.has_documents_in(folder))
        };
        if changed_paths.folders.iter().any(holds_documents) {
            return Some(Workspace::load(&workspace.root, &Overlay::new()));
        }
        let mut documents = changed_paths.files.iter().filter(|file| Kind::of(file).is_some()).peekable();
        let mut workspace = documents.peek().map(|_| Workspace::clone(workspace))?;
        documents.fold(false, |changed, file| workspace.reread(file) | changed).then_some(workspace)
    }

    fn sources_to_validate(&self, changed_paths: &ChangedPaths) -> BTreeMap<String, Validation> {
        let listed = changed_paths.files.iter().flat_map(|file| self.listing.files_within(file));
        let mut validations: BTreeMap<String, Validation> =
            listed.map(|file| (file.clone(), changed_paths.validation(file))).collect();
        if changed_paths.files.iter().any(|file| self.plan.inputs.contains(file) && !self.listing.files.contains(file))
            || !changed_paths.folders.is_empty()
        {
            for (file, parts) in self.sources.iter().filter(|(file, _)| self.listing.files.contains(*file)) {
                let side_files = parts.read.iter().flat_map(|(_, info)| &info.side_files);
                if let Some(validation) = side_files
                    .map(|(file, _)| changed_paths.validation(file))
                    .max()
                    .filter(|validation| *validation != Validation::Trust)
                {
                    validations.insert(file.clone(), validation.max(changed_paths.validation(file)));
                }
            }
        }
        validations
    }

    /// Swaps jobs in place where files give the outputs that they gave before, as most saves do.
    fn patch(&mut self, replanned: &[(String, SourceJobs)]) -> bool {
        let is_alike = |(file, new): &(String, SourceJobs)| {
            let outline = |parts: &SourceJobs| {
                let side_files = parts.read.iter().flat_map(|(_, info)| &info.side_files).map(|(file, _)| file.clone());
                (
                    parts
                        .jobs
                        .iter()
                        .map(|job| job.output.clone())
                        .chain(side_files)
                        .chain(parts.named.iter().map(|(asset_ref, _)| asset_ref.file.clone()))
                        .collect::<Vec<_>>(),
                    parts.diagnostics.clone(),
                )
            };
            let pairings = |parts: &SourceJobs| {
                parts
                    .jobs
                    .iter()
                    .flat_map(|job| &job.solves)
                    .map(|solve| Arc::as_ptr(&solve.pairing))
                    .collect::<Vec<_>>()
            };
            self.sources.get(file).is_some_and(|old| {
                new.naming_errors.is_empty() && outline(old) == outline(new) && pairings(old) == pairings(new)
            })
        };
        if replanned.is_empty() || !self.is_plain || !replanned.iter().all(is_alike) {
            return replanned.is_empty();
        }
        let jobs = &mut Arc::make_mut(&mut self.plan).jobs;
        for job in replanned.iter().flat_map(|(_, parts)| &parts.jobs) {
            let index = jobs.partition_point(|other| other.folded < job.folded);
            debug_assert_eq!(jobs[index].output, job.output, "a patch replaces a job of the same output");
            jobs[index] = job.clone();
        }
        true
    }
}
