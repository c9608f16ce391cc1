//! The jobs of one source file: each take, through each rule, onto each target.

use std::sync::Arc;

use rigcast_config::{Diagnostic, Placeholder};

use super::clip_documents::Documents;
use super::context::{Context, Shared};
use super::exports::{Outlet, Outlets};
use super::fit::Fit;
use super::job::{Job, Solve, SourceFile};
use super::planner::Stores;
use super::variant::Variant;
use crate::facts::{Facts, Reading};
use crate::naming::{ClipName, last_part, without_extension};
use crate::outputs::Origin;
use crate::{Input, Key, Keys};

/// A job for each clip and path. Those of a file that gathers clips are merged later.
#[derive(Default)]
pub(crate) struct Parts {
    pub jobs: Vec<Arc<Job>>,
    pub diagnostics: Vec<Diagnostic>,
    pub read: Vec<(Reading, Arc<Facts>)>,
    /// Why its outputs' names cannot be known for sure, if they cannot.
    pub doubts: Vec<Diagnostic>,
}

impl Parts {
    pub fn new(file: &str, read: Vec<(Reading, Arc<Facts>)>, context: &mut Context, stores: &mut Stores) -> Self {
        let mut builder = Builder { parts: Self::default(), context, stores };
        for (reading, facts) in &read {
            builder.add_reading(reading, facts, reading.character.as_deref().filter(|_| read.len() > 1));
        }
        let mut parts = Self { read, ..builder.parts };
        let mut rig_assets = context.rigs.values().flat_map(|rig| &rig.asset);
        if parts.has_no_clips() && !rig_assets.any(|(asset, _)| asset.file == file) {
            parts.diagnostics.push(Diagnostic::warning("it holds no clips").in_file(file));
        }
        parts
    }

    pub fn has_no_clips(&self) -> bool {
        self.read.iter().all(|(_, facts)| facts.contents.as_ref().is_ok_and(|contents| contents.takes.is_empty()))
    }
}

/// One take, on its way through one rule onto one target.
#[derive(Clone, Copy)]
struct Route<'a> {
    rule: usize,
    outlet: &'a Outlet,
    file: &'a str,
    /// What `{file}` stands for.
    stem: &'a str,
    documents: &'a Documents,
    source: Result<(&'a Arc<SourceFile>, &'a Arc<Fit>), &'a [Diagnostic]>,
    take: usize,
}

/// Frames to keep, and where they were asked for.
type Trim<'a> = ([usize; 2], &'a Variant, Vec<rigcast_retarget::tooling::Key>);

struct Builder<'a, 'b> {
    parts: Parts,
    context: &'a mut Context,
    stores: &'a mut Stores<'b>,
}

impl Builder<'_, '_> {
    fn add_reading(&mut self, reading: &Reading, facts: &Facts, character: Option<&str>) {
        let file = reading.file.as_str();
        let source = facts.contents.as_ref().map(|contents| {
            Arc::new(SourceFile {
                workspace: self.context.workspace.clone(),
                reading: reading.clone(),
                contents: contents.clone(),
            })
        });
        let takes: Vec<&str> = facts
            .contents
            .as_ref()
            .map_or(vec![""], |contents| contents.takes.iter().map(|take| &*take.name).collect());
        let documents = self.context.clip_documents.by_take(reading, &takes, source.is_ok(), &mut self.parts);
        self.parts.doubts.extend(source.as_ref().err().into_iter().copied().flatten().cloned());
        for (rule, Outlets { rule: compiled, targets }) in self.context.rules.clone().iter().enumerate() {
            let Some(stem) = compiled.matched(file).map(without_extension) else { continue };
            let fit = source
                .as_ref()
                .map_err(|errors| errors.to_vec())
                .and_then(|source| self.context.fit(rule, source, self.stores));
            let source = match (&source, &fit) {
                (Ok(source), Ok(fit)) => Ok((source, fit)),
                (Err(errors), _) => Err(&errors[..]),
                (_, Err(errors)) => Err(&errors[..]),
            };
            let path = character.map(|character| format!("{stem}/{}", rigcast_config::safe_name(character)));
            let names = ClipName::of_takes(path.as_deref().unwrap_or(stem), takes.iter().copied());
            for (take, name) in names.iter().enumerate() {
                if facts.contents.is_err() || compiled.takes.matches(&[&name.path, &name.take]) {
                    for outlet in targets {
                        let route = Route { rule, outlet, file, stem, documents: &documents[take], source, take };
                        self.add_take(route, name);
                    }
                }
            }
        }
    }

    fn add_take(&mut self, route: Route, name: &ClipName) {
        let variant = self.context.variant(
            route.rule,
            &route.outlet.target,
            route.documents,
            &[&name.path, &name.take, route.file],
        );
        let Some(ranges) = variant.settings.ranges.as_ref().filter(|ranges| !ranges.is_empty()) else {
            let frames = variant.settings.frames.map(|frames| (frames, variant.as_ref(), vec!["frames".into()]));
            return self.add_clip(route, name, &variant, frames);
        };
        for (range, &frames) in ranges {
            let part = name.range(range);
            let own = self.context.variant(
                route.rule,
                &route.outlet.target,
                route.documents,
                &[&name.path, &name.take, route.file, &part.path, range],
            );
            self.add_clip(route, &part, &own, Some((frames, &variant, vec!["ranges".into(), range.into()])));
        }
    }

    fn add_clip(&mut self, route: Route, name: &ClipName, variant: &Arc<Variant>, trim: Option<Trim>) {
        let name = name.renamed(&variant.settings);
        let solve = self.solve(route, &name, variant, trim);
        let (rule, target) = (&variant.rule.document.name, &route.outlet.target);
        let found = solve
            .iter()
            .flat_map(|solve| [&solve.source_rig().file].into_iter().chain(solve.map_document().map(|map| &map.file)));
        let documents = found.chain(route.documents.iter().map(|document| &document.file));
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
            let others = documents.clone().chain(&export.textures).map(String::as_str);
            let mut job = Job::new(output, Origin::new(rule, target, route.file, others), export, keys);
            match &solve {
                Ok(solve) => job.solves.push(solve.clone()),
                Err(errors) => {
                    (job.errors, job.unsolved) = (errors.clone(), vec![(name.path.clone(), route.file.to_owned())])
                }
            }
            self.parts.jobs.push(Arc::new(job));
        }
    }

    fn solve(&mut self, route: Route, name: &ClipName, variant: &Arc<Variant>, trim: Option<Trim>) -> Shared<Solve> {
        let recipe = self.context.recipe(route.rule, variant);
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
        let pairing = self.context.pairing(route.rule, (fit, target), recipe, self.stores)?;
        let take = &file.contents.takes[route.take];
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
