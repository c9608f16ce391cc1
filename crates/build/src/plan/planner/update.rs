//! Keeps a plan up to date, at a cost that follows what has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rigcast_config::{Kind, Overlay, Rule, Workspace};

use super::{Planner, Stores};
use crate::facts::Reading;
use crate::index::Doubt;
use crate::memory::lock;
use crate::plan::listing::{is_source, is_within};
use crate::plan::parts::Parts;

/// The files that a notice of change is about.
#[derive(Default)]
struct Touched {
    files: BTreeSet<String>,
    /// Those that are folders, or that are gone and so may have been.
    folders: BTreeSet<String>,
}

impl Touched {
    fn doubt(&self, file: &str) -> Doubt {
        let mut above = file.match_indices('/').map(|(at, _)| &file[..at]).chain([""]);
        match () {
            () if self.files.contains(file) => Doubt::Reread,
            () if !self.folders.is_empty() && above.any(|folder| self.folders.contains(folder)) => Doubt::Stat,
            () => Doubt::None,
        }
    }
}

impl Planner {
    /// The plan that unsaved text would give.
    pub fn overlaid(&self, overlay: &Overlay, stores: &mut Stores) -> Self {
        let workspace = Workspace::clone(&self.context.workspace).overlaid(overlay);
        self.under(workspace, &Touched::default(), stores)
    }

    /// A whole new plan, under other documents or rigs.
    fn under(&self, workspace: Workspace, touched: &Touched, stores: &mut Stores) -> Self {
        let doubt = |reading: &Reading| self.doubt(reading, touched);
        let mut planner = Self::of_documents(workspace, &doubt, stores);
        let (old, new) = (&self.plan, &planner.plan);
        let places = |rule: &Arc<Rule>| (rule.says().clips.clone(), rule.says().exclude.clone());
        if old.rules.iter().map(places).eq(new.rules.iter().map(places))
            && old.workspace.listed_folders().eq(new.workspace.listed_folders())
        {
            planner.listing = self.listing.clone();
        } else {
            planner.listing.scan(&new.workspace, &new.rules, None);
            planner.listing.leave_out(&lock(stores.outputs));
        }
        planner.plan_listed(&doubt, stores);
        planner
    }

    /// A file that this plan has not been following may have changed unseen.
    fn doubt(&self, reading: &Reading, touched: &Touched) -> Doubt {
        let source = self.sources.get(&reading.file).into_iter().flat_map(|parts| &parts.read);
        let rigs = self.context.rigs.values().filter(|_| reading.for_rig).flat_map(|rig| &rig.asset);
        let own = touched.doubt(&reading.file);
        match source.chain(rigs).find(|(known, _)| known == reading) {
            Some((_, facts)) => facts.side_files.iter().map(|(file, _)| touched.doubt(file)).fold(own, Doubt::max),
            None => own.max(Doubt::Stat),
        }
    }

    pub fn update(&mut self, paths: &[PathBuf], stores: &mut Stores) {
        let workspace = self.context.workspace.clone();
        let mut touched = Touched::default();
        for (path, file) in paths.iter().filter_map(|path| Some((path, workspace.file_name(path)?))) {
            if !path.is_file() {
                touched.folders.insert(file.clone());
            }
            touched.files.insert(file);
        }
        let (lists_changed, outputs_changed) = {
            let mut outputs = lock(stores.outputs);
            let changed = outputs.refresh(&workspace);
            let known: Vec<&String> = touched.files.iter().filter(|file| outputs.has_record(file)).collect();
            let mut moved = known.into_iter().fold(false, |moved, output| outputs.look_at(&workspace, output) | moved);
            if touched.folders.iter().any(|folder| !folder.contains(".rigcast")) {
                moved |= outputs.look_at_all(&workspace, false, |output| touched.doubt(output) != Doubt::None);
            }
            (changed, moved)
        };
        let listing_changed = self.relist(&touched, lists_changed, stores);
        let documents = self.reread_documents(&touched);
        let mut assets = self.context.rigs.values().flat_map(|rig| &rig.asset);
        if documents.is_some() || assets.any(|(reading, _)| self.doubt(reading, &touched) != Doubt::None) {
            let workspace = documents.unwrap_or_else(|| Workspace::clone(&workspace));
            *self = self.under(workspace, &touched, stores);
            return;
        }
        let doubts = self.doubted_sources(&touched);
        let read = self.read(doubts.keys(), &|reading| doubts[&reading.file], stores);
        let replanned = self.parts(read, stores);
        // While something is broken, which jobs stand in for it depends on which outputs are there.
        // So does whether a folder that has lost its clips is still there.
        let is_among_clips = |folder: &String| self.plan.trees().into_iter().any(|tree| is_within(tree, folder));
        let may_differ = outputs_changed || touched.folders.iter().any(is_among_clips);
        let must_assemble = listing_changed || lists_changed || may_differ && !self.is_plain;
        let is_patched = !must_assemble && self.patch(&replanned);
        self.sources.extend(replanned);
        if listing_changed {
            self.sources.retain(|file, _| self.listing.files.contains(file));
        }
        let surprises = lock(stores.outputs).surprises;
        if !is_patched {
            self.assemble(stores);
        } else if self.plan.surprises != surprises {
            Arc::make_mut(&mut self.plan).surprises = surprises;
        }
    }

    /// Tells whether any source has come or gone.
    fn relist(&mut self, touched: &Touched, lists_changed: bool, stores: &Stores) -> bool {
        let (workspace, rules, outputs) = (&self.plan.workspace, &self.plan.rules, lock(stores.outputs));
        let (mut changed, mut may_hold_outputs) = (false, lists_changed);
        for file in &touched.files {
            let path = workspace.path(file);
            let is_folder = touched.folders.contains(file)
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
            .any(|file| touched.doubt(file) != Doubt::None && !self.listing.files.contains(file));
        changed | (may_hold_outputs && self.listing.leave_out(&outputs))
    }

    /// The workspace, if any of its documents has changed.
    fn reread_documents(&self, touched: &Touched) -> Option<Workspace> {
        let workspace = &self.context.workspace;
        let holds_documents = |folder: &String| {
            let is_met = |kind: &Kind| is_within(folder, kind.folder()) || is_within(kind.folder(), folder);
            Kind::ALL[1..].iter().any(is_met) && (workspace.path(folder).is_dir() || workspace.has_documents_in(folder))
        };
        if touched.folders.iter().any(holds_documents) {
            return Some(Workspace::load(&workspace.root, &Overlay::new()));
        }
        let mut documents = touched.files.iter().filter(|file| Kind::of(file).is_some()).peekable();
        let mut workspace = documents.peek().map(|_| Workspace::clone(workspace))?;
        documents.fold(false, |changed, file| workspace.reread(file) | changed).then_some(workspace)
    }

    fn doubted_sources(&self, touched: &Touched) -> BTreeMap<String, Doubt> {
        let listed = touched.files.iter().flat_map(|file| self.listing.files_within(file));
        let mut doubts: BTreeMap<String, Doubt> = listed.map(|file| (file.clone(), touched.doubt(file))).collect();
        if touched.files.iter().any(|file| self.plan.inputs.contains(file) && !self.listing.files.contains(file))
            || !touched.folders.is_empty()
        {
            for (file, parts) in self.sources.iter().filter(|(file, _)| self.listing.files.contains(*file)) {
                let side_files = parts.read.iter().flat_map(|(_, facts)| &facts.side_files);
                if let Some(doubt) =
                    side_files.map(|(file, _)| touched.doubt(file)).max().filter(|doubt| *doubt != Doubt::None)
                {
                    doubts.insert(file.clone(), doubt.max(touched.doubt(file)));
                }
            }
        }
        doubts
    }

    /// Swaps jobs in place where files give the outputs that they gave before, as most saves do.
    fn patch(&mut self, replanned: &[(String, Parts)]) -> bool {
        let is_alike = |(file, new): &(String, Parts)| {
            let outline = |parts: &Parts| {
                let side_files =
                    parts.read.iter().flat_map(|(_, facts)| &facts.side_files).map(|(file, _)| file.clone());
                (
                    parts.jobs.iter().map(|job| job.output.clone()).chain(side_files).collect::<Vec<_>>(),
                    parts.diagnostics.clone(),
                )
            };
            let pairings = |parts: &Parts| {
                parts
                    .jobs
                    .iter()
                    .flat_map(|job| &job.solves)
                    .map(|solve| Arc::as_ptr(&solve.pairing))
                    .collect::<Vec<_>>()
            };
            self.sources.get(file).is_some_and(|old| {
                new.doubts.is_empty() && outline(old) == outline(new) && pairings(old) == pairings(new)
            })
        };
        if replanned.is_empty() || !self.is_plain || !replanned.iter().all(is_alike) {
            return replanned.is_empty();
        }
        let jobs = &mut Arc::make_mut(&mut self.plan).jobs;
        for job in replanned.iter().flat_map(|(_, parts)| &parts.jobs) {
            let index = jobs.partition_point(|other| other.folded < job.folded);
            jobs[index] = job.clone();
        }
        true
    }
}
