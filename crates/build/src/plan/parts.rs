//! The jobs of one source file. What files share is worked out once.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rigcast_config::{ClipDoc, Diagnostic, Document, Placeholder, Workspace};

use super::exports::{Outlet, Outlets};
use super::fit::Fit;
use super::job::{Job, Solve, SourceFile};
use super::pairing::Pairing;
use super::planner::Stores;
use super::rigs::Rig;
use super::variant::{Recipe, Variant};
use crate::facts::{Facts, Reading};
use crate::naming::{ClipName, last_part, without_extension};
use crate::outputs::Origin;
use crate::{Input, Key, Keys};

type Shared<T> = Result<Arc<T>, Vec<Diagnostic>>;

/// A job for each clip and path. Those of a file that gathers clips are merged later.
#[derive(Default)]
pub(crate) struct Parts {
    pub jobs: Vec<Arc<Job>>,
    pub diagnostics: Vec<Diagnostic>,
    pub read: Vec<(Reading, Arc<Facts>)>,
    /// Why its outputs' names cannot be known for sure, if they cannot.
    pub doubts: Vec<Diagnostic>,
}

/// Good for as long as the documents and the rigs' assets stay as they are.
pub(crate) struct Context {
    pub workspace: Arc<Workspace>,
    pub rigs: Arc<BTreeMap<String, Arc<Rig>>>,
    pub rules: Vec<Outlets>,
    /// Those that were found on the way, and that belong to no one source file.
    pub diagnostics: Vec<Diagnostic>,
    clip_documents: HashMap<String, Vec<Arc<Document<ClipDoc>>>>,
    fits: HashMap<(Key, usize), Vec<Arc<Fit>>>,
    variants: HashMap<(usize, Vec<usize>, Vec<usize>), Arc<Variant>>,
    recipes: HashMap<(usize, Vec<usize>), Shared<Recipe>>,
    pairings: HashMap<[usize; 3], Shared<Pairing>>,
}

/// Tells apart values that the context keeps alive.
fn identity<T>(value: &Arc<T>) -> usize {
    Arc::as_ptr(value).addr()
}

/// One take, on its way through one rule onto one target.
#[derive(Clone, Copy)]
struct Route<'a> {
    rule: usize,
    outlet: &'a Outlet,
    file: &'a str,
    /// What `{file}` stands for.
    stem: &'a str,
    documents: &'a [Arc<Document<ClipDoc>>],
    source: Result<(&'a Arc<SourceFile>, &'a Arc<Fit>), &'a [Diagnostic]>,
    take: usize,
}

impl Context {
    pub fn new(workspace: Arc<Workspace>, rigs: BTreeMap<String, Arc<Rig>>, rules: Vec<Outlets>) -> Self {
        let mut clip_documents: HashMap<_, Vec<_>> = HashMap::new();
        for document in workspace.clips.values() {
            if let Some(Ok(file)) = workspace.subject_of(document) {
                clip_documents.entry(file).or_default().push(document.clone());
            }
        }
        let particularity = |clip: &Arc<Document<ClipDoc>>| {
            clip.value.as_ref().map(|clip| (clip.take.is_some(), clip.character.is_some()))
        };
        clip_documents.values_mut().for_each(|documents| documents.sort_by_key(particularity));
        let (fits, variants, recipes, pairings) = Default::default();
        Self {
            workspace,
            rigs: Arc::new(rigs),
            rules,
            diagnostics: Vec::new(),
            clip_documents,
            fits,
            variants,
            recipes,
            pairings,
        }
    }

    /// The files that clips' documents are about.
    pub fn subjects(&self) -> impl Iterator<Item = &String> {
        self.clip_documents.keys()
    }

    fn documents_about(&self, file: &str) -> &[Arc<Document<ClipDoc>>] {
        self.clip_documents.get(file).map_or(&[], Vec::as_slice)
    }

    /// One for each character of the file that a clip's document picks.
    pub fn readings(&self, file: &str) -> Vec<Reading> {
        let said = || self.documents_about(file).iter().flat_map(|document| &document.value);
        let adds = said().find_map(|clip| clip.bvh_positions) == Some(rigcast_config::BvhPositions::Add);
        let mut characters: Vec<Option<&String>> = said().flat_map(|clip| &clip.character).map(Some).collect();
        characters.sort();
        characters.dedup();
        characters.resize(characters.len().max(1), None);
        let reading = |character: Option<&String>| Reading {
            file: file.to_owned(),
            for_rig: false,
            character: character.cloned(),
            bvh_positions: if adds {
                rigcast_formats::BvhPositions::Add
            } else {
                rigcast_formats::BvhPositions::Replace
            },
            bvh_fps: said().find_map(|clip| clip.bvh_fps).map(f64::to_bits),
        };
        characters.into_iter().map(reading).collect()
    }

    pub fn parts(&mut self, file: &str, read: Vec<(Reading, Arc<Facts>)>, stores: &mut Stores) -> Parts {
        let mut parts = Parts::default();
        for (reading, facts) in &read {
            let character = reading.character.as_deref().filter(|_| read.len() > 1);
            self.add_reading(reading, facts, character, &mut parts, stores);
        }
        let has_no_clips =
            read.iter().all(|(_, facts)| facts.contents.as_ref().is_ok_and(|contents| contents.takes.is_empty()));
        if has_no_clips && !self.rigs.values().flat_map(|rig| &rig.asset).any(|(asset, _)| asset.file == file) {
            parts.diagnostics.push(Diagnostic::warning("it holds no clips").in_file(file));
        }
        Parts { read, ..parts }
    }

    fn add_reading(
        &mut self,
        reading: &Reading,
        facts: &Facts,
        character: Option<&str>,
        parts: &mut Parts,
        stores: &mut Stores,
    ) {
        let file = reading.file.as_str();
        let source = facts.contents.as_ref().map(|contents| {
            Arc::new(SourceFile {
                workspace: self.workspace.clone(),
                reading: reading.clone(),
                contents: contents.clone(),
            })
        });
        let takes: Vec<&str> = facts
            .contents
            .as_ref()
            .map_or(vec![""], |contents| contents.takes.iter().map(|take| &*take.name).collect());
        let documents = self.documents_by_take(reading, &takes, source.is_ok(), parts);
        parts.doubts.extend(source.as_ref().err().into_iter().copied().flatten().cloned());
        for rule in 0..self.rules.len() {
            let Outlets { rule: compiled, targets } = self.rules[rule].clone();
            let Some(stem) = compiled.matched(file).map(without_extension) else { continue };
            let fit =
                source.as_ref().map_err(|errors| errors.to_vec()).and_then(|source| self.fit(rule, source, stores));
            let source = match (&source, &fit) {
                (Ok(source), Ok(fit)) => Ok((source, fit)),
                (Err(errors), _) => Err(&errors[..]),
                (_, Err(errors)) => Err(&errors[..]),
            };
            let path = character.map(|character| format!("{stem}/{}", rigcast_config::safe_name(character)));
            let names = ClipName::of_takes(path.as_deref().unwrap_or(stem), takes.iter().copied());
            for (take, name) in names.iter().enumerate() {
                if facts.contents.is_err() || compiled.takes.matches(&[&name.path, &name.take]) {
                    for outlet in targets.iter() {
                        let route = Route { rule, outlet, file, stem, documents: &documents[take], source, take };
                        self.add_take(route, name, parts, stores);
                    }
                }
            }
        }
    }

    fn documents_by_take(
        &self,
        reading: &Reading,
        takes: &[&str],
        are_known: bool,
        parts: &mut Parts,
    ) -> Vec<Vec<Arc<Document<ClipDoc>>>> {
        let mut by_take = vec![Vec::new(); takes.len()];
        for document in self.documents_about(&reading.file) {
            let said = document.value.as_ref();
            if said.is_some_and(|clip| clip.character.is_some() && clip.character != reading.character) {
                continue;
            }
            let take = said.map_or_else(|| document.loose_string("take"), |clip| clip.take.clone());
            let is_about = |name: &str| take.as_ref().is_none_or(|take| take == name);
            by_take
                .iter_mut()
                .zip(takes)
                .filter(|(_, name)| is_about(name))
                .for_each(|(list, _)| list.push(document.clone()));
            parts.doubts.extend(self.workspace.clip_problems(document).into_iter().filter(Diagnostic::is_error));
            if let Some(take) = take.as_ref().filter(|take| are_known && !takes.contains(&take.as_str())) {
                parts.diagnostics.push(document.unknown(&["take".into()], "take", take, takes.iter().copied()));
            }
        }
        by_take
    }

    fn fit(&mut self, rule: usize, source: &SourceFile, stores: &Stores) -> Shared<Fit> {
        let (file, hierarchy) = (&source.reading.file, source.contents.hierarchy);
        let allowed = &self.rules[rule].rule.says().sources;
        let candidates = || self.rigs.iter().filter(|(name, _)| allowed.is_empty() || allowed.contains(name));
        let fits = self.fits.entry((hierarchy, rule)).or_insert_with(|| {
            let skeleton = stores.index.hierarchy(hierarchy);
            let is_target = |name| {
                self.workspace.exports.values().flat_map(|rule| &rule.value).any(|rule| rule.targets.contains(name))
            };
            candidates().filter_map(|(name, rig)| Fit::new(rig, &skeleton, is_target(name))).map(Arc::new).collect()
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

    fn variant(&mut self, route: Route, names: &[&str]) -> Arc<Variant> {
        let rule = &self.rules[route.rule].rule;
        let applies = |&index: &usize| {
            let targets = &rule.says().overrides[index].targets;
            (targets.is_empty() || targets.contains(&route.outlet.target)) && rule.overrides[index].matches(names)
        };
        let overrides: Vec<usize> = (0..rule.overrides.len()).filter(applies).collect();
        let key = (route.rule, overrides, route.documents.iter().map(identity).collect());
        let new = |key: &(usize, Vec<usize>, _)| Arc::new(Variant::new(&self.workspace, rule, &key.1, route.documents));
        self.variants.entry(key).or_insert_with_key(new).clone()
    }

    fn add_take(&mut self, route: Route, name: &ClipName, parts: &mut Parts, stores: &mut Stores) {
        let variant = self.variant(route, &[&name.path, &name.take, route.file]);
        let Some(ranges) = variant.settings.ranges.as_ref().filter(|ranges| !ranges.is_empty()) else {
            let frames = variant.settings.frames.map(|frames| (frames, variant.as_ref(), vec!["frames".into()]));
            return self.add_clip(route, name, &variant, frames, parts, stores);
        };
        for (range, &frames) in ranges {
            let part = name.range(range);
            let own = self.variant(route, &[&name.path, &name.take, route.file, &part.path, range]);
            self.add_clip(
                route,
                &part,
                &own,
                Some((frames, &variant, vec!["ranges".into(), range.into()])),
                parts,
                stores,
            );
        }
    }

    fn add_clip(
        &mut self,
        route: Route,
        name: &ClipName,
        variant: &Arc<Variant>,
        trim: Option<Trim>,
        parts: &mut Parts,
        stores: &mut Stores,
    ) {
        let name = name.renamed(&variant.settings);
        let solve = self.solve(route, &name, variant, trim, stores);
        let (rule, target) = (&variant.rule.document.name, &route.outlet.target);
        let found = solve
            .iter()
            .flat_map(|solve| [&solve.source_rig().file].into_iter().chain(solve.map_document().map(|map| &map.file)));
        let documents = found.chain(route.documents.iter().map(|document| &document.file));
        let origin = Origin::new(rule, target, route.file, documents.map(String::as_str));
        let max_error = variant.settings.max_error_mm.map_or([0xff; 4], f32::to_le_bytes);
        for (template, export) in variant.rule.to.iter().zip(&route.outlet.clips) {
            let output = template.fill(|placeholder| match placeholder {
                Placeholder::Clip => &name.path,
                Placeholder::Name => last_part(&name.path),
                Placeholder::File => route.stem,
                Placeholder::Target => target,
                Placeholder::Rule => rule,
            });
            // Among other clips, one may have to go by its path.
            let alias = if export.gathers { name.path.as_bytes() } else { &[] };
            let written =
                Key::join([&export.key.0[..], alias, name.take.as_bytes(), route.file.as_bytes(), &max_error]);
            let keys = solve.as_ref().map_or(Keys::default(), |solve| solve.keys.with(Input::Export, written));
            let mut job = Job::new(output, origin.clone(), export, keys);
            match &solve {
                Ok(solve) => job.solves.push(solve.clone()),
                Err(errors) => {
                    (job.errors, job.unsolved) = (errors.clone(), vec![(name.path.clone(), route.file.to_owned())])
                }
            }
            parts.jobs.push(Arc::new(job));
        }
    }

    fn solve(
        &mut self,
        route: Route,
        name: &ClipName,
        variant: &Arc<Variant>,
        trim: Option<Trim>,
        stores: &mut Stores,
    ) -> Shared<Solve> {
        let new_recipe = || Recipe::new(&self.workspace, variant).map(Arc::new);
        let recipe = self.recipes.entry((route.rule, variant.overrides.clone())).or_insert_with(new_recipe).clone();
        let (Ok((file, fit)), Ok(target), Ok(recipe), []) =
            (route.source, &route.outlet.rig, &recipe, &variant.errors[..])
        else {
            let errors = [
                route.source.err(),
                route.outlet.rig.as_ref().err().map(Vec::as_slice),
                recipe.as_ref().err().map(Vec::as_slice),
            ];
            return Err(errors.into_iter().flatten().flatten().chain(&variant.errors).cloned().collect());
        };
        let pairing = self.pairings.entry([identity(fit), identity(target), identity(recipe)]).or_insert_with(|| {
            let pairing = Pairing::new(&self.workspace, fit, target, recipe, &variant.rule, stores);
            self.diagnostics.extend(pairing.iter().flat_map(|pairing| &pairing.warnings).cloned());
            pairing.map(Arc::new)
        });
        let (pairing, take) = (pairing.clone()?, &file.contents.takes[route.take]);
        if let Some(([_, last], variant, path)) = trim.as_ref().filter(|([_, last], ..)| *last >= take.frames) {
            let message = format!("{} has no frame {last}: its frames are 0 to {}", name.path, take.frames - 1);
            return Err(vec![variant.place(Diagnostic::error(message), path)]);
        }
        let frames = trim.map(|(frames, ..)| frames);
        let mut settings = variant.key;
        if frames.is_some() || !variant.about.reach.is_empty() {
            let markers: Vec<_> =
                variant.about.reach.iter().map(|reach| target.spec()?.markers.get(&reach.marker)).collect();
            settings = Key::of(&(settings, frames, markers));
        }
        let keys = pairing.keys.with(Input::Motion, take.key).with(Input::ClipSettings, settings);
        let (clip, name, source) = (name.path.clone(), name.take.clone(), route.file.to_owned());
        let (file, variant) = (file.clone(), variant.clone());
        Ok(Arc::new(Solve {
            clip,
            name,
            source,
            key: keys.key(),
            keys,
            file,
            take: route.take,
            frames,
            variant,
            pairing,
        }))
    }
}

/// Frames to keep, and where they were asked for.
type Trim<'a> = ([usize; 2], &'a Variant, Vec<rigcast_retarget::tooling::Key>);
