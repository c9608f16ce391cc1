//! Plans what a clip's scene adds: the files that it needs, and the outputs of its partners and props.

use std::sync::Arc;

use rigcast_config::{Diagnostic, LEAD, PartnerSpec, Template, safe_name};
use rigcast_rig::{Key as Step, PropSpec};

use super::cast::{Cast, Member};
use super::context::Memoized;
use super::exports::{RuleTarget, playable_rig};
use super::job::{Export, Holds, Solve, SourceFile, Surroundings};
use super::named_files::read_named;
use super::settings::ResolvedSettings;
use super::source_jobs::{Route, SourceJobs, SourcePlanner};
use crate::asset_info::AssetRef;
use crate::naming::{ClipName, last_part, without_extension};
use crate::write::format_of;
use crate::{Input, Key};

type Planned<T> = Result<T, Vec<Diagnostic>>;

/// The take of another file that goes with one of that name: the one that is asked for, its only one, or its namesake.
pub(crate) fn matching_take(file: &SourceFile, asked: Option<&str>, name: &str) -> Result<usize, Diagnostic> {
    let (takes, wanted) = (&file.contents.takes, asked.unwrap_or(name));
    let found =
        takes.iter().position(|take| take.name == wanted).or((asked.is_none() && takes.len() == 1).then_some(0));
    found.ok_or_else(|| {
        let names = takes.iter().map(|take| take.name.as_str());
        Diagnostic {
            message: format!("{} has no take \"{wanted}\"", file.asset_ref.file),
            ..Diagnostic::unknown("take", wanted, names)
        }
    })
}

impl SourcePlanner<'_, '_> {
    /// Reads a file that is named at `path` of a clip's settings. One with no `character` is read for its meshes alone.
    fn named_file(
        &mut self,
        written: &str,
        character: Option<Option<&String>>,
        resolved: &ResolvedSettings,
        path: &[Step],
    ) -> Planned<Arc<SourceFile>> {
        let (workspace, documents) = (&self.context.workspace, &self.context.clip_documents);
        let asset_ref = |file: String| match character {
            Some(character) => documents.asset_ref(&file, character),
            None => AssetRef { file, for_rig: true, ..AssetRef::default() },
        };
        let (asset_ref, contents) =
            read_named(workspace, written, asset_ref, &resolved.location(path), &mut self.planned.named, self.state)?;
        Ok(Arc::new(SourceFile { workspace: workspace.clone(), asset_ref, contents }))
    }

    /// Gives a solve its props, seat and ground.
    pub(super) fn surround(&mut self, solve: Solve, resolved: &ResolvedSettings) -> Planned<Solve> {
        let settings = &resolved.settings.edits.scene;
        let mut scene =
            Surroundings { held_props: settings.held_props, seat: settings.seat.clone(), ..Surroundings::default() };
        for (index, spec) in settings.prop.iter().enumerate() {
            let Some(written) = &spec.file else {
                scene.props.push((spec.clone(), None));
                continue;
            };
            let path = ["prop".into(), index.into(), "file".into()];
            let file = self.named_file(written, Some(None), resolved, &path)?;
            let take = matching_take(&file, None, &solve.file.contents.takes[solve.take].name);
            let node =
                spec.node.clone().unwrap_or_else(|| without_extension(last_part(&file.asset_ref.file)).to_owned());
            let take = take.map_err(|error| vec![resolved.place(error, &path)])?;
            scene.props.push((PropSpec { node: Some(node), ..spec.clone() }, Some((file, take))));
        }
        if let Some(ground) = &settings.ground {
            let read = |written: &String| self.named_file(written, None, resolved, &["ground".into(), "mesh".into()]);
            scene.ground = Some((ground.clone(), ground.mesh.as_ref().map(read).transpose()?));
        }
        Ok(solve.surrounded(scene))
    }

    fn partner(
        &mut self,
        route: Route,
        name: &ClipName,
        lead: &ResolvedSettings,
        (index, spec): (usize, &PartnerSpec),
    ) -> Planned<Solve> {
        let path = |key: &str| ["partner".into(), index.into(), key.into()];
        if !spec.together && route.rule_target.clips.iter().any(|export| export.gathers) {
            let error = Diagnostic::error("this rule gathers its clips in one file, so a partner has none of its own");
            return Err(vec![
                lead.place(error.with_help("set together = true, or put {clip} into the rule's paths"), &path("name")),
            ]);
        }
        let file = self.named_file(
            spec.file.as_deref().unwrap_or(route.file),
            Some(spec.character.as_ref()),
            lead,
            &path("file"),
        )?;
        let (own_file, _) = route.source.map_err(<[_]>::to_vec)?;
        if file.contents.body == own_file.contents.body && file.asset_ref.file == route.file {
            return Err(vec![lead.place(
                Diagnostic::error("this is the clip's own performer; name another `character` or `file`"),
                &path("name"),
            )]);
        }
        let take = matching_take(&file, spec.take.as_deref(), &own_file.contents.takes[route.take].name);
        let take = take.map_err(|error| vec![lead.place(error, &path("take"))])?;
        let (fit, takes) =
            (self.context.fit(route.rule, &file, self.state)?, file.contents.takes.iter().map(|take| &*take.name));
        let takes: Vec<&str> = takes.collect();
        let documents =
            &self.context.clip_documents.by_take(&file.asset_ref, &takes, true, &mut SourceJobs::default())[take];
        let resolved = self.context.resolved_like(route.rule, lead, &route.rule_target.target, documents);
        let own = Route { file: &file.asset_ref.file, documents, source: Ok((&file, &fit)), take, ..route };
        let solve = self.solve(own, name, &resolved, None)?;
        let scene = &resolved.settings.edits.scene;
        let held_props = if spec.together { Some(false) } else { scene.held_props };
        Ok(solve.surrounded(Surroundings { held_props, seat: scene.seat.clone(), ..Surroundings::default() }))
    }

    /// Adds the outputs of a clip's partners, and returns its own solve among them.
    pub(super) fn add_partners(
        &mut self,
        route: Route,
        name: &ClipName,
        resolved: &ResolvedSettings,
        lead: Planned<Solve>,
    ) -> Memoized<Solve> {
        let (specs, own_target) = (&resolved.settings.edits.scene.partner, &route.rule_target.target);
        if specs.is_empty() {
            return lead.map(Arc::new);
        }
        let (workspace, mut errors) =
            (self.context.workspace.clone(), lead.as_ref().err().cloned().unwrap_or_default());
        let mut members = Vec::from_iter(lead.map(|solve| Member { name: LEAD.to_owned(), solve, is_together: false }));
        let mut outputs = Vec::new();
        for (index, spec) in specs.iter().enumerate().take(rigcast_config::MAX_IN_SCENE) {
            let (target, place) = (
                spec.target.as_ref().unwrap_or(own_target),
                resolved.location(&["partner".into(), index.into(), "target".into()]),
            );
            let rule_target = RuleTarget::new(
                &workspace,
                &resolved.rule,
                target,
                playable_rig(&workspace, &self.context.rigs, target, place),
            );
            let name = ClipName { path: format!("{}_{}", name.path, safe_name(&spec.name)), take: name.take.clone() };
            match self.partner(Route { rule_target: &rule_target, ..route }, &name, resolved, (index, spec)) {
                Ok(solve) => members.push(Member { name: spec.name.clone(), solve, is_together: spec.together }),
                Err(own) => errors.extend(own),
            }
            let is_apart = !spec.together && !route.rule_target.clips.iter().any(|export| export.gathers);
            outputs.extend(is_apart.then_some((index + 1, rule_target, name)));
        }
        Diagnostic::tidy(&mut errors);
        let solves = if errors.is_empty() { Ok(Cast::solves(members)) } else { Err(errors) };
        let solve_at = |place: usize| solves.as_ref().map(|solves| solves[place].clone()).map_err(Clone::clone);
        for (place, rule_target, name) in &outputs {
            let solve = solve_at(*place);
            let settings = solve.as_ref().map_or(resolved, |solve| &solve.resolved);
            self.add_outputs(Route { rule_target, ..route }, name, settings, own_target, &solve);
        }
        solve_at(0)
    }

    /// Adds the output of each prop that has one of its own.
    pub(super) fn add_prop_files(
        &mut self,
        route: Route,
        name: &ClipName,
        resolved: &ResolvedSettings,
        solve: &Memoized<Solve>,
    ) {
        let Some(model) = route.rule_target.clips.first() else { return };
        for (index, spec) in resolved.settings.edits.scene.prop.iter().enumerate() {
            let Some(to) = &spec.to else { continue };
            let place = resolved.location(&["prop".into(), index.into(), "to".into()]);
            let template =
                self.context.workspace.admit(to).and_then(|path| Ok((Template::parse(&path)?, format_of(&path)?)));
            let (template, format) = match template {
                Ok(parsed) => parsed,
                Err(error) => {
                    self.planned.diagnostics.push(error.clone().at(place.clone()));
                    self.planned.naming_errors.push(error.at(place));
                    continue;
                }
            };
            let (holds, mesh) = (Holds::Prop(index), resolved.rule.spec().mesh && format.holds_meshes());
            let key = Key::of(&(model.key, holds, format, mesh));
            let (textures, missing_textures, errors) = Default::default();
            let export = Export {
                format,
                holds,
                mesh,
                gathers: false,
                place: Some(place),
                key,
                textures,
                missing_textures,
                errors,
                ..Export::clone(model)
            };
            let output =
                Self::output(route, name, [&resolved.rule.document.name, &route.rule_target.target], &template);
            self.add_job(route, name, resolved, (output, &Arc::new(export)), solve);
        }
    }
}

impl Solve {
    fn surrounded(self, scene: Surroundings) -> Self {
        let Some(key) = scene.key() else { return self };
        let keys = self.keys.with(Input::ClipSettings, Key::join([&self.keys.get(Input::ClipSettings).0[..], &key.0]));
        Self { key: keys.key(), keys, scene: Arc::new(scene), ..self }
    }
}
