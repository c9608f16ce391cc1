//! Memoises what source files share: rig matches, settings, stacks and pairings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use rigcast_config::{Diagnostic, Workspace};

use super::clip_documents::{ClipDocuments, Documents};
use super::exports::RuleTargets;
use super::job::SourceFile;
use super::pairing::Pairing;
use super::planner::PlanningState;
use super::rig_match::RigMatch;
use super::rigs::Rig;
use super::settings::{ResolvedSettings, ResolvedStack};
use crate::Key;

pub(crate) type Memoized<T> = Result<Arc<T>, Vec<Diagnostic>>;

/// Valid for as long as the documents and the rigs' assets stay as they are.
pub(crate) struct Context {
    pub workspace: Arc<Workspace>,
    pub rigs: Arc<BTreeMap<String, Arc<Rig>>>,
    pub rules: Arc<[RuleTargets]>,
    /// Diagnostics that belong to no single source file. Planning adds more.
    pub diagnostics: Vec<Diagnostic>,
    pub clip_documents: ClipDocuments,
    /// The files that any source has needed besides its own.
    pub named_files: BTreeSet<String>,
    fits: HashMap<(Key, usize), Vec<Arc<RigMatch>>>,
    resolved_settings: HashMap<(usize, Vec<usize>, Vec<usize>), Arc<ResolvedSettings>>,
    resolved_stacks: HashMap<(usize, Vec<usize>), Memoized<ResolvedStack>>,
    pairings: HashMap<[usize; 3], Memoized<Pairing>>,
}

/// A memo key. It is unique because the context keeps the value alive.
fn identity<T>(value: &Arc<T>) -> usize {
    Arc::as_ptr(value).addr()
}

impl Context {
    pub fn new(
        workspace: Arc<Workspace>,
        rigs: BTreeMap<String, Arc<Rig>>,
        rules: Arc<[RuleTargets]>,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let (rigs, clip_documents) = (Arc::new(rigs), ClipDocuments::new(workspace.clone()));
        let (named_files, fits, resolved_settings, resolved_stacks, pairings) = Default::default();
        Self {
            workspace,
            rigs,
            rules,
            diagnostics,
            clip_documents,
            named_files,
            fits,
            resolved_settings,
            resolved_stacks,
            pairings,
        }
    }

    /// Makes every rule use `fit` for that hierarchy, in place of searching among the rigs.
    pub fn assign_match(&mut self, hierarchy: Key, fit: &Arc<RigMatch>) {
        self.fits.extend((0..self.rules.len()).map(|rule| ((hierarchy, rule), vec![fit.clone()])));
    }

    pub fn fit(&mut self, rule: usize, source: &SourceFile, state: &PlanningState) -> Memoized<RigMatch> {
        let (file, hierarchy) = (&source.asset_ref.file, source.contents.hierarchy);
        let allowed = &self.rules[rule].rule.spec().sources;
        let candidates = || self.rigs.iter().filter(|(name, _)| allowed.is_empty() || allowed.contains(name));
        let fits = self.fits.entry((hierarchy, rule)).or_insert_with(|| {
            let skeleton = state.index.hierarchy(hierarchy);
            let is_target = |name| {
                self.workspace.exports.values().flat_map(|rule| &rule.value).any(|rule| rule.targets.contains(name))
            };
            candidates()
                .filter_map(|(name, rig)| RigMatch::new(rig, &skeleton, file, is_target(name)))
                .map(Arc::new)
                .collect()
        });
        let misfit = || {
            let among = if allowed.is_empty() { String::new() } else { format!(" among {}", allowed.join(", ")) };
            Diagnostic::error(format!("its skeleton fits no rig{among}"))
                .in_file(file)
                .with_help(format!("add one with `rigcast rig new \"{file}\"`"))
        };
        let Some(fit) = RigMatch::choose(fits, file, &source.contents) else {
            let unreadable = candidates().filter(|(_, rig)| rig.spec().is_none()).flat_map(|(_, rig)| rig.errors());
            return Err([misfit()].into_iter().chain(unreadable).collect());
        };
        let mut errors = fit.rig.errors();
        errors.extend(fit.diagnostics.iter().filter(|problem| problem.is_error()).cloned());
        if fit.spec.is_none() && errors.iter().all(|error| error.suggestion.is_none()) {
            errors.insert(0, misfit());
        }
        if errors.is_empty() { Ok(fit.clone()) } else { Err(errors) }
    }

    /// The settings of a clip that goes by these `names`.
    pub fn resolved(
        &mut self,
        rule: usize,
        target: &String,
        documents: &Documents,
        names: &[&str],
    ) -> Arc<ResolvedSettings> {
        let compiled = &self.rules[rule].rule;
        let applies = |&index: &usize| {
            let targets = &compiled.spec().overrides[index].targets;
            (targets.is_empty() || targets.contains(target)) && compiled.overrides[index].matches(names)
        };
        let overrides: Vec<usize> = (0..compiled.overrides.len()).filter(applies).collect();
        self.resolved_by(rule, overrides, documents)
    }

    /// The settings of a partner: its own documents, under those of its lead's overrides that hold for its target too.
    pub fn resolved_like(
        &mut self,
        rule: usize,
        lead: &ResolvedSettings,
        target: &String,
        documents: &Documents,
    ) -> Arc<ResolvedSettings> {
        let applies = |index: &usize| {
            let targets = &lead.rule.spec().overrides[*index].targets;
            targets.is_empty() || targets.contains(target)
        };
        self.resolved_by(rule, lead.overrides.iter().copied().filter(applies).collect(), documents)
    }

    fn resolved_by(&mut self, rule: usize, overrides: Vec<usize>, documents: &Documents) -> Arc<ResolvedSettings> {
        let (key, compiled) = ((rule, overrides, documents.iter().map(identity).collect()), &self.rules[rule].rule);
        let new = |key: &(usize, Vec<usize>, _)| {
            Arc::new(ResolvedSettings::new(&self.workspace, compiled, &key.1, documents))
        };
        self.resolved_settings.entry(key).or_insert_with_key(new).clone()
    }

    pub fn resolved_stack(&mut self, rule: usize, resolved: &ResolvedSettings) -> Memoized<ResolvedStack> {
        let new = || ResolvedStack::new(&self.workspace, resolved).map(Arc::new);
        self.resolved_stacks.entry((rule, resolved.overrides.clone())).or_insert_with(new).clone()
    }

    pub fn pairing(
        &mut self,
        rule: usize,
        (fit, target): (&Arc<RigMatch>, &Arc<Rig>),
        resolved_stack: &Arc<ResolvedStack>,
        state: &mut PlanningState,
    ) -> Memoized<Pairing> {
        let new = || {
            let pairing = Pairing::new(&self.workspace, fit, target, resolved_stack, &self.rules[rule].rule, state);
            self.diagnostics.extend(pairing.iter().flat_map(|pairing| &pairing.warnings).cloned());
            pairing.map(Arc::new)
        };
        self.pairings.entry([identity(fit), identity(target), identity(resolved_stack)]).or_insert_with(new).clone()
    }
}
