//! Makes a plan of a workspace.

mod update;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use rigcast_config::{ClipDoc, Diagnostic, Document, Kind, Overlay, Rule, Workspace};

use super::assemble::{Unknowns, assemble};
use super::exports::{Outlets, compile, target_rig};
use super::listing::{Listing, is_source, no_such_file};
use super::parts::{Context, Parts};
use super::{Job, Plan, Rig};
use crate::assets::Assets;
use crate::facts::Reading;
use crate::index::{Doubt, Index};
use crate::memory::lock;
use crate::outputs::Outputs;

/// What outlives any one plan.
pub(crate) struct Stores<'a> {
    pub assets: &'a Assets,
    pub index: &'a mut Index,
    pub outputs: &'a Mutex<Outputs>,
}

/// Where a plan's list of source files comes from.
enum Sources<'a> {
    Anew,
    /// That of an earlier plan, if it still holds.
    As(&'a Planner),
    Only(Vec<String>),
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
    pub fn scan(root: &Path, doubt: Doubt, stores: &mut Stores) -> Self {
        let workspace = Workspace::load(root, &Overlay::new());
        let mut outputs = lock(stores.outputs);
        if !outputs.refresh(&workspace) || doubt == Doubt::Reread {
            outputs.look_at_all(&workspace, doubt == Doubt::Reread, |_| true);
        }
        drop(outputs);
        Self::new(workspace, Sources::Anew, &|_| doubt, stores)
    }

    pub fn only(root: &Path, files: Vec<String>, stores: &mut Stores) -> Self {
        Self::new(Workspace::load(root, &Overlay::new()), Sources::Only(files), &|_| Doubt::Stat, stores)
    }

    fn new(workspace: Workspace, sources: Sources, doubt: &dyn Fn(&Reading) -> Doubt, stores: &mut Stores) -> Self {
        let workspace = Arc::new(workspace);
        let memory_mb = workspace.manifest.value.clone().unwrap_or_default().memory_mb;
        // Half is for what is kept, and as much again for what is at work.
        stores.assets.memory.set_cap((memory_mb as usize) << 19);
        let (mut rules, mut broken) = (Vec::new(), BTreeMap::new());
        for document in workspace.exports.values() {
            match compile(&workspace, document) {
                Ok(rule) => rules.push(rule),
                Err(errors) => _ = broken.insert(document.file.clone(), errors),
            }
        }
        let rigs = Self::rigs(&workspace, doubt, stores);
        let mut diagnostics = workspace.diagnostics();
        for error in diagnostics
            .iter()
            .chain(rigs.values().flat_map(|rig| &rig.diagnostics))
            .filter(|problem| problem.is_error())
        {
            if let Some(file) =
                error.file().filter(|file| matches!(Kind::of(file), Some((Kind::Rig | Kind::Map | Kind::Clip, _))))
            {
                broken.entry(file.to_owned()).or_default().push(error.clone());
            }
        }
        broken.values_mut().for_each(Diagnostic::tidy);
        diagnostics.extend(broken.values().flatten().chain(rigs.values().flat_map(|rig| &rig.diagnostics)).cloned());
        if workspace.exports.is_empty() {
            let help = format!("write one in {}", Kind::Export.folder());
            diagnostics.push(Diagnostic::warning("there is no export rule, so nothing is built").with_help(help));
        }
        diagnostics.extend(Self::cross_check(&workspace, &rigs, stores));

        let listing = match sources {
            Sources::As(earlier) if earlier.looks_in_the_same_places(&workspace, &rules) => earlier.listing.clone(),
            Sources::Only(files) => {
                let files = files.into_iter().filter(|file| is_source(&rules, file)).collect();
                Listing { files, ..Listing::default() }
            }
            Sources::As(_) | Sources::Anew => {
                let (mut listing, outputs) = (Listing::default(), lock(stores.outputs));
                listing.scan(&workspace, &rules, None, |file| outputs.is_listed(file));
                listing
            }
        };
        let outlets = rules.iter().map(|rule| Outlets::new(&workspace, &rigs, rule)).collect();
        let mut context = Context::new(workspace.clone(), rigs, outlets);
        context.diagnostics = diagnostics;
        let plan = Plan {
            workspace,
            jobs: Vec::new(),
            diagnostics: Vec::new(),
            rigs: context.rigs.clone(),
            rules,
            inputs: Arc::default(),
        };
        let mut planner =
            Self { context, listing, sources: BTreeMap::new(), broken, plan: Arc::new(plan), is_plain: false };
        let files: Vec<String> = planner.listing.files.iter().cloned().collect();
        planner.sources = planner.plan_files(files, doubt, stores).into_iter().collect();
        planner.assemble(stores);
        planner
    }

    fn rigs(
        workspace: &Workspace,
        doubt: &dyn Fn(&Reading) -> Doubt,
        stores: &mut Stores,
    ) -> BTreeMap<String, Arc<Rig>> {
        let readings: Vec<Option<Reading>> =
            workspace.rigs.values().map(|document| Rig::reading(workspace, document)).collect();
        let wanted: Vec<_> =
            readings.iter().flatten().map(|reading| (reading.clone(), doubt(reading).max(Doubt::Stat))).collect();
        let mut facts = stores.index.facts(stores.assets, workspace, &wanted).into_iter();
        let rigs = workspace.rigs.iter().zip(readings).map(|((name, document), reading)| {
            let asset = reading.and_then(|reading| Some((reading, facts.next()?)));
            (name.clone(), Arc::new(Rig::new(workspace, document, asset, stores)))
        });
        rigs.collect()
    }

    /// What would otherwise show only once a rule is mended and has clips.
    fn cross_check(workspace: &Workspace, rigs: &BTreeMap<String, Arc<Rig>>, stores: &mut Stores) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for (document, rule) in
            workspace.exports.values().filter_map(|document| Some((document, document.value.as_ref()?)))
        {
            let stack = workspace.stack(rule.settings.stack.as_deref().unwrap_or("default"));
            for index in 0..rule.targets.len() {
                match (target_rig(workspace, rigs, document, index), &stack) {
                    (Ok(rig), Ok(stack)) if !stack.spec.op.is_empty() => {
                        found.extend(rig.check_stack(stack, rule.add_root, workspace, stores))
                    }
                    (rig, _) => found.extend(rig.err().into_iter().flatten()),
                }
            }
        }
        found
    }

    fn looks_in_the_same_places(&self, workspace: &Workspace, rules: &[Arc<Rule>]) -> bool {
        let places = |rule: &Arc<Rule>| (rule.says().clips.clone(), rule.says().exclude.clone());
        self.plan.rules.iter().map(places).eq(rules.iter().map(places))
            && self.plan.workspace.outside_folders().eq(workspace.outside_folders())
    }

    fn plan_files(
        &mut self,
        files: Vec<String>,
        doubt: &dyn Fn(&Reading) -> Doubt,
        stores: &mut Stores,
    ) -> Vec<(String, Parts)> {
        let readings = files.iter().flat_map(|file| self.context.readings(file));
        let wanted: Vec<(Reading, Doubt)> =
            readings.map(|reading| (doubt(&reading), reading)).map(|(doubt, reading)| (reading, doubt)).collect();
        let facts = stores.index.facts(stores.assets, &self.context.workspace, &wanted);
        let mut read = wanted.into_iter().map(|(reading, _)| reading).zip(facts).peekable();
        let plan = |file: String| {
            let own = std::iter::from_fn(|| read.next_if(|(reading, _)| reading.file == file)).collect();
            let parts = self.context.parts(&file, own, stores);
            (file, parts)
        };
        files.into_iter().map(plan).collect()
    }

    fn assemble(&mut self, stores: &Stores) {
        let workspace = &self.context.workspace;
        let read = self
            .sources
            .values()
            .flat_map(|parts| &parts.read)
            .chain(self.context.rigs.values().flat_map(|rig| &rig.asset));
        let inputs: BTreeSet<String> = read
            .flat_map(|(reading, facts)| facts.side_files.iter().map(|(file, _)| file).chain([&reading.file]))
            .cloned()
            .collect();

        let mut parts: Vec<Arc<Job>> = self.sources.values().flat_map(|parts| &parts.jobs).cloned().collect();
        parts.extend(self.context.rules.iter().flat_map(Outlets::character_jobs));
        let (count, mut is_plain) = (parts.len(), true);
        let unknowns = Unknowns { workspace, broken: &self.broken, sources: &self.sources, listing: &self.listing };
        if unknowns.exist() {
            unknowns.hold(&mut parts, &lock(stores.outputs));
            is_plain = false;
        }
        let mut jobs = assemble(parts);
        is_plain &= jobs.len() == count && jobs.windows(2).all(|pair| pair[0].folded != pair[1].folded);
        let folded_inputs: std::collections::HashSet<String> = inputs.iter().map(|file| file.to_lowercase()).collect();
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
        diagnostics.extend(self.plan.rules.iter().flat_map(|rule| self.listing.problems(workspace, rule)));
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
