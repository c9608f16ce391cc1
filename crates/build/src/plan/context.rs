//! What source files share, each piece worked out once.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use rigcast_config::{Diagnostic, Workspace};

use super::clip_documents::{ClipDocuments, Documents};
use super::exports::Outlets;
use super::fit::Fit;
use super::job::SourceFile;
use super::pairing::Pairing;
use super::planner::Stores;
use super::rigs::Rig;
use super::variant::{Recipe, Variant};
use crate::Key;

pub(crate) type Shared<T> = Result<Arc<T>, Vec<Diagnostic>>;

/// Good for as long as the documents and the rigs' assets stay as they are.
pub(crate) struct Context {
    pub workspace: Arc<Workspace>,
    pub rigs: Arc<BTreeMap<String, Arc<Rig>>>,
    pub rules: Arc<[Outlets]>,
    /// Those that belong to no one source file. More are found on the way.
    pub diagnostics: Vec<Diagnostic>,
    pub clip_documents: ClipDocuments,
    fits: HashMap<(Key, usize), Vec<Arc<Fit>>>,
    variants: HashMap<(usize, Vec<usize>, Vec<usize>), Arc<Variant>>,
    recipes: HashMap<(usize, Vec<usize>), Shared<Recipe>>,
    pairings: HashMap<[usize; 3], Shared<Pairing>>,
}

/// Tells apart values that the context keeps alive.
fn identity<T>(value: &Arc<T>) -> usize {
    Arc::as_ptr(value).addr()
}

impl Context {
    pub fn new(
        workspace: Arc<Workspace>,
        rigs: BTreeMap<String, Arc<Rig>>,
        rules: Arc<[Outlets]>,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let (rigs, clip_documents) = (Arc::new(rigs), ClipDocuments::new(workspace.clone()));
        let (fits, variants, recipes, pairings) = Default::default();
        Self { workspace, rigs, rules, diagnostics, clip_documents, fits, variants, recipes, pairings }
    }

    pub fn fit(&mut self, rule: usize, source: &SourceFile, stores: &Stores) -> Shared<Fit> {
        let (file, hierarchy) = (&source.reading.file, source.contents.hierarchy);
        let allowed = &self.rules[rule].rule.says().sources;
        let candidates = || self.rigs.iter().filter(|(name, _)| allowed.is_empty() || allowed.contains(name));
        let fits = self.fits.entry((hierarchy, rule)).or_insert_with(|| {
            let skeleton = stores.index.hierarchy(hierarchy);
            let is_target = |name| {
                self.workspace.exports.values().flat_map(|rule| &rule.value).any(|rule| rule.targets.contains(name))
            };
            candidates()
                .filter_map(|(name, rig)| Fit::new(rig, &skeleton, file, is_target(name)))
                .map(Arc::new)
                .collect()
        });
        let misfit = || {
            let among = if allowed.is_empty() { String::new() } else { format!(" among {}", allowed.join(", ")) };
            Diagnostic::error(format!("its skeleton fits no rig{among}"))
                .in_file(file)
                .with_help(format!("add one with `rigcast rig new \"{file}\"`"))
        };
        let Some(fit) = Fit::choose(fits, file, &source.contents) else {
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
    pub fn variant(&mut self, rule: usize, target: &String, documents: &Documents, names: &[&str]) -> Arc<Variant> {
        let compiled = &self.rules[rule].rule;
        let applies = |&index: &usize| {
            let targets = &compiled.says().overrides[index].targets;
            (targets.is_empty() || targets.contains(target)) && compiled.overrides[index].matches(names)
        };
        let overrides: Vec<usize> = (0..compiled.overrides.len()).filter(applies).collect();
        let key = (rule, overrides, documents.iter().map(identity).collect());
        let new = |key: &(usize, Vec<usize>, _)| Arc::new(Variant::new(&self.workspace, compiled, &key.1, documents));
        self.variants.entry(key).or_insert_with_key(new).clone()
    }

    pub fn recipe(&mut self, rule: usize, variant: &Variant) -> Shared<Recipe> {
        let new = || Recipe::new(&self.workspace, variant).map(Arc::new);
        self.recipes.entry((rule, variant.overrides.clone())).or_insert_with(new).clone()
    }

    pub fn pairing(
        &mut self,
        rule: usize,
        (fit, target): (&Arc<Fit>, &Arc<Rig>),
        recipe: &Arc<Recipe>,
        stores: &mut Stores,
    ) -> Shared<Pairing> {
        let new = || {
            let pairing = Pairing::new(&self.workspace, fit, target, recipe, &self.rules[rule].rule, stores);
            self.diagnostics.extend(pairing.iter().flat_map(|pairing| &pairing.warnings).cloned());
            pairing.map(Arc::new)
        };
        self.pairings.entry([identity(fit), identity(target), identity(recipe)]).or_insert_with(new).clone()
    }
}
