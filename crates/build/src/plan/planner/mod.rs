//! Makes a plan of a workspace.

mod documents;
mod update;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use rigcast_config::{ClipDoc, Diagnostic, Document, Overlay, Workspace};

use super::assemble::{Unknowns, assemble};
use super::context::Context;
use super::exports::Outlets;
use super::listing::{Listing, is_source, no_such_file};
use super::parts::Parts;
use super::{Job, Plan};
use crate::assets::Assets;
use crate::facts::{Facts, Reading};
use crate::index::{Doubt, Index};
use crate::memory::lock;
use crate::outputs::Outputs;

/// What outlives any one plan.
pub(crate) struct Stores<'a> {
    pub assets: &'a Assets,
    pub index: &'a mut Index,
    pub outputs: &'a Mutex<Outputs>,
}

pub(crate) struct Planner {
    context: Context,
    listing: Listing,
    sources: BTreeMap<String, Parts>,
    /// Errors by document, for those whose jobs only the ledger can name.
    broken: BTreeMap<String, Vec<Diagnostic>>,
    pub plan: Arc<Plan>,
    /// Whether each job of the plan is one part, as it came.
    is_plain: bool,
}

impl Planner {
    /// Looks at every file. The work on the outputs goes on beside that on the sources.
    pub fn scan(root: &Path, doubt: Doubt, stores: &mut Stores) -> Self {
        let mut planner = Self::of_documents(Workspace::load(root, &Overlay::new()), &|_| doubt, stores);
        let plan = planner.plan.clone();
        {
            let (listing, outputs) = (&mut planner.listing, &mut *lock(stores.outputs));
            rayon::join(|| listing.scan(&plan.workspace, &plan.rules, None), || outputs.read_lists(&plan.workspace));
            listing.leave_out(outputs);
        }
        let read = planner.read(planner.listing.files.iter(), &|_| doubt, stores);
        {
            let outputs = &mut *lock(stores.outputs);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| _ = outputs.look_at_all(&plan.workspace, doubt == Doubt::Reread, |_| true));
                planner.sources = planner.parts(read, stores).into_iter().collect();
            });
        }
        planner.assemble(stores);
        planner
    }

    /// Of these source files alone.
    pub fn only(root: &Path, files: Vec<String>, stores: &mut Stores) -> Self {
        let mut planner = Self::of_documents(Workspace::load(root, &Overlay::new()), &|_| Doubt::Stat, stores);
        planner.listing.files = files.into_iter().filter(|file| is_source(&planner.plan.rules, file)).collect();
        planner.plan_listed(&|_| Doubt::Stat, stores);
        planner
    }

    fn plan_listed(&mut self, doubt: &dyn Fn(&Reading) -> Doubt, stores: &mut Stores) {
        let read = self.read(self.listing.files.iter(), doubt, stores);
        self.sources = self.parts(read, stores).into_iter().collect();
        self.assemble(stores);
    }

    /// Each file has one reading or more, and they stay together.
    fn read<'a>(
        &self,
        files: impl Iterator<Item = &'a String>,
        doubt: &dyn Fn(&Reading) -> Doubt,
        stores: &mut Stores,
    ) -> Vec<(Reading, Arc<Facts>)> {
        let readings = files.flat_map(|file| self.context.clip_documents.readings(file));
        let wanted: Vec<(Reading, Doubt)> =
            readings.map(|reading| (doubt(&reading), reading)).map(|(doubt, reading)| (reading, doubt)).collect();
        let facts = stores.index.facts(stores.assets, &self.context.workspace, &wanted);
        wanted.into_iter().map(|(reading, _)| reading).zip(facts).collect()
    }

    /// It leaves the outputs alone, so the caller may hold their lock.
    fn parts(&mut self, read: Vec<(Reading, Arc<Facts>)>, stores: &mut Stores) -> Vec<(String, Parts)> {
        let (mut parts, mut read) = (Vec::with_capacity(read.len()), read.into_iter().peekable());
        while let Some(first) = read.next() {
            let (file, mut own) = (first.0.file.clone(), vec![first]);
            own.extend(std::iter::from_fn(|| read.next_if(|(reading, _)| reading.file == file)));
            let of_file = Parts::new(&file, own, &mut self.context, stores);
            parts.push((file, of_file));
        }
        parts
    }

    fn assemble(&mut self, stores: &Stores) {
        let workspace = &self.context.workspace;
        let read = self
            .sources
            .values()
            .flat_map(|parts| &parts.read)
            .chain(self.context.rigs.values().flat_map(|rig| &rig.asset));
        let mut inputs: BTreeSet<String> = read
            .flat_map(|(reading, facts)| facts.side_files.iter().map(|(file, _)| file).chain([&reading.file]))
            .cloned()
            .collect();

        let mut parts: Vec<Arc<Job>> = self.sources.values().flat_map(|parts| &parts.jobs).cloned().collect();
        parts.extend(self.context.rules.iter().flat_map(Outlets::character_jobs));
        let (count, mut is_plain) = (parts.len(), true);
        let (broken, sources, listing, rules) = (&self.broken, &self.sources, &self.listing, &self.plan.rules);
        let (unknowns, outputs) = (Unknowns { workspace, broken, sources, listing, rules }, lock(stores.outputs));
        if unknowns.exist(&outputs) {
            unknowns.hold(&mut parts, &outputs);
            is_plain = false;
        }
        // A broken rule lists no files, and yet those that it last read must not be written over.
        let held = parts.iter().filter(|job| job.solves.is_empty()).flat_map(|job| job.origin.assets());
        inputs.extend(held.filter(|file| !outputs.is_listed(file)).map(str::to_owned));
        drop(outputs);
        let mut jobs = assemble(parts);
        is_plain &= jobs.len() == count && jobs.windows(2).all(|pair| pair[0].folded != pair[1].folded);
        let folded_inputs: foldhash::HashSet<String> = inputs.iter().map(|file| file.to_lowercase()).collect();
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
        let Plan { workspace, rigs, rules, .. } = &*self.plan;
        self.plan = Arc::new(Plan {
            workspace: workspace.clone(),
            jobs,
            diagnostics,
            rigs: rigs.clone(),
            rules: rules.clone(),
            inputs: Arc::new(inputs),
            surprises: lock(stores.outputs).surprises,
        });
        self.is_plain = is_plain;
    }

    /// Drops from the index what no plan is likely to ask for again.
    pub fn prune(&self, index: &mut Index) {
        if self.broken.is_empty() {
            index.forget_unless(|reading| self.plan.inputs.contains(&reading.file));
        }
    }
}

/// Only warnings: a clip may be gone for good.
fn dangling_clip_documents(workspace: &Workspace, inputs: &BTreeSet<String>) -> Vec<Diagnostic> {
    // Each suggestion lists a folder.
    const MOST_SUGGESTIONS: usize = 20;
    let subjects = workspace.clips.values().filter_map(|clip| Some((clip, workspace.subject_of(clip)?.ok()?)));
    let dangling = subjects
        .filter(|(_, file)| !inputs.contains(file) && workspace.path(file).try_exists().is_ok_and(|is| !is))
        .enumerate();
    let warning = |(index, (clip, file)): (usize, (&Arc<Document<ClipDoc>>, String))| {
        let help = (index < MOST_SUGGESTIONS).then(|| no_such_file(workspace, &file).help).flatten();
        Diagnostic {
            help,
            ..Diagnostic::warning(format!("there is no {file}")).at(clip.locate(&["file".into()], false))
        }
    };
    dangling.map(warning).collect()
}
