//! The jobs of one source file: each take, through each rule, onto each target.

use std::sync::Arc;

use rigcast_config::{Diagnostic, Placeholder, Template};
use rigcast_rig::MapSpec;

use super::clip_documents::Documents;
use super::context::{Context, Memoized};
use super::exports::{RuleTarget, RuleTargets};
use super::job::{Export, Job, Solve, SourceFile};
use super::planner::PlanningState;
use super::rig_match::RigMatch;
use super::settings::ResolvedSettings;
use crate::asset_info::{AssetInfo, AssetRef};
use crate::naming::{ClipName, last_part, without_extension};
use crate::outputs::Origin;
use crate::{Input, Key, Keys};

/// A job for each clip and path. Those of a file that gathers clips are merged later.
#[derive(Default)]
pub(crate) struct SourceJobs {
    pub jobs: Vec<Arc<Job>>,
    pub diagnostics: Vec<Diagnostic>,
    pub read: Vec<(AssetRef, Arc<AssetInfo>)>,
    /// The files of its partners, props and ground.
    pub named: Vec<(AssetRef, Arc<AssetInfo>)>,
    /// Errors that leave the names of its outputs unknown.
    pub naming_errors: Vec<Diagnostic>,
}

impl SourceJobs {
    pub fn new(
        file: &str,
        read: Vec<(AssetRef, Arc<AssetInfo>)>,
        context: &mut Context,
        state: &mut PlanningState,
    ) -> Self {
        let mut builder = SourcePlanner { planned: Self::default(), context, state };
        for (asset_ref, info) in &read {
            builder.add_reading(asset_ref, info, asset_ref.character.as_deref().filter(|_| read.len() > 1));
        }
        let mut planned = Self { read, ..builder.planned };
        let named = planned.named.iter().flat_map(|(asset_ref, info)| info.files(asset_ref));
        context.named_files.extend(named.cloned());
        let mut rig_assets = context.rigs.values().flat_map(|rig| &rig.asset);
        if planned.has_no_clips() && !rig_assets.any(|(asset, _)| asset.file == file) {
            planned.diagnostics.push(Diagnostic::warning("it holds no clips").in_file(file));
        }
        planned
    }

    pub fn has_no_clips(&self) -> bool {
        self.read.iter().all(|(_, info)| info.contents.as_ref().is_ok_and(|contents| contents.takes.is_empty()))
    }
}

/// One take, on its way through one rule onto one target.
#[derive(Clone, Copy)]
pub(super) struct Route<'a> {
    pub rule: usize,
    pub rule_target: &'a RuleTarget,
    pub file: &'a str,
    /// What `{file}` stands for.
    pub stem: &'a str,
    pub documents: &'a Documents,
    pub source: Result<(&'a Arc<SourceFile>, &'a Arc<RigMatch>), &'a [Diagnostic]>,
    pub take: usize,
}

/// Frames to keep, and where they were asked for.
pub(super) type Trim<'a> = ([usize; 2], &'a ResolvedSettings, Vec<rigcast_rig::Key>);

pub(super) struct SourcePlanner<'a, 'b> {
    pub planned: SourceJobs,
    pub context: &'a mut Context,
    pub state: &'a mut PlanningState<'b>,
}

impl SourcePlanner<'_, '_> {
    fn add_reading(&mut self, asset_ref: &AssetRef, info: &AssetInfo, character: Option<&str>) {
        let file = asset_ref.file.as_str();
        let source = info.contents.as_ref().map(|contents| {
            Arc::new(SourceFile {
                workspace: self.context.workspace.clone(),
                asset_ref: asset_ref.clone(),
                contents: contents.clone(),
            })
        });
        let takes: Vec<&str> =
            info.contents.as_ref().map_or(vec![""], |contents| contents.takes.iter().map(|take| &*take.name).collect());
        let documents = self.context.clip_documents.by_take(asset_ref, &takes, source.is_ok(), &mut self.planned);
        self.planned.naming_errors.extend(source.as_ref().err().into_iter().copied().flatten().cloned());
        for (rule, RuleTargets { rule: compiled, targets }) in self.context.rules.clone().iter().enumerate() {
            let Some(stem) = compiled.matched(file).map(without_extension) else { continue };
            let fit = source
                .as_ref()
                .map_err(|errors| errors.to_vec())
                .and_then(|source| self.context.fit(rule, source, self.state));
            let source = match (&source, &fit) {
                (Ok(source), Ok(fit)) => Ok((source, fit)),
                (Err(errors), _) => Err(&errors[..]),
                (_, Err(errors)) => Err(&errors[..]),
            };
            let path = character.map(|character| format!("{stem}/{}", rigcast_config::safe_name(character)));
            let names = ClipName::of_takes(path.as_deref().unwrap_or(stem), takes.iter().copied());
            for (take, name) in names.iter().enumerate() {
                if info.contents.is_err() || compiled.takes.matches(&[&name.path, &name.take]) {
                    for rule_target in targets {
                        let route = Route { rule, rule_target, file, stem, documents: &documents[take], source, take };
                        self.add_take(route, name);
                    }
                }
            }
        }
    }

    fn add_take(&mut self, route: Route, name: &ClipName) {
        let resolved = self.context.resolved(
            route.rule,
            &route.rule_target.target,
            route.documents,
            &[&name.path, &name.take, route.file],
        );
        let Some(ranges) = resolved.settings.edits.ranges.as_ref().filter(|ranges| !ranges.is_empty()) else {
            let frames =
                resolved.settings.edits.frames.map(|frames| (frames, resolved.as_ref(), vec!["frames".into()]));
            return self.add_clip(route, name, &resolved, frames);
        };
        for (range, &frames) in ranges {
            let part = name.range(range);
            let own = self.context.resolved(
                route.rule,
                &route.rule_target.target,
                route.documents,
                &[&name.path, &name.take, route.file, &part.path, range],
            );
            self.add_clip(route, &part, &own, Some((frames, &resolved, vec!["ranges".into(), range.into()])));
        }
    }

    fn add_clip(&mut self, route: Route, name: &ClipName, resolved: &Arc<ResolvedSettings>, trim: Option<Trim>) {
        let name = name.renamed(&resolved.settings);
        let solve = self.solve(route, &name, resolved, trim);
        let solve = solve.and_then(|solve| self.surround(solve, resolved));
        let solve = self.add_partners(route, &name, resolved, solve);
        self.add_prop_files(route, &name, resolved, &solve);
        self.add_outputs(route, &name, resolved, &route.rule_target.target, &solve);
    }

    /// A path of a rule, for a clip.
    pub(super) fn output(route: Route, name: &ClipName, [rule, target]: [&str; 2], template: &Template) -> String {
        template.fill(|placeholder| match placeholder {
            Placeholder::Clip => &name.path,
            Placeholder::Name => last_part(&name.path),
            Placeholder::File => route.stem,
            Placeholder::Target => target,
            Placeholder::Rule => rule,
        })
    }

    /// A job for each path of the rule, in which `{target}` stands for `folder`.
    pub(super) fn add_outputs(
        &mut self,
        route: Route,
        name: &ClipName,
        resolved: &ResolvedSettings,
        folder: &str,
        solve: &Memoized<Solve>,
    ) {
        let rule = &resolved.rule;
        for (template, export) in rule.to.iter().chain(&rule.events_to).zip(&route.rule_target.clips) {
            let output = Self::output(route, name, [&rule.document.name, folder], template);
            self.add_job(route, name, resolved, (output, export), solve);
        }
    }

    pub(super) fn add_job(
        &mut self,
        route: Route,
        name: &ClipName,
        resolved: &ResolvedSettings,
        (output, export): (String, &Arc<Export>),
        solve: &Memoized<Solve>,
    ) {
        let (rule, target) = (&resolved.rule.document.name, &route.rule_target.target);
        let found = solve
            .iter()
            .flat_map(|solve| [&solve.source_rig().file].into_iter().chain(solve.map_document().map(|map| &map.file)));
        let documents = found.chain(route.documents.iter().map(|document| &document.file));
        let max_error = resolved.settings.max_error_mm.map_or([0xff; 4], f32::to_le_bytes);
        let additive = resolved.settings.edits.additive.as_ref().map_or(Key::default(), |additive| {
            let rig = route.rule_target.rig.as_ref().ok().and_then(|rig| rig.spec());
            let pose = additive.pose.as_ref().zip(rig).map(|(name, rig)| (rig.poses.get(name), rig.is_from_auto(name)));
            Key::of(&(additive, pose))
        });

        // Among other clips, one may have to go by its path.
        let alias = if export.gathers { name.path.as_bytes() } else { &[] };
        let written = Key::join([
            &export.key.0[..],
            alias,
            name.take.as_bytes(),
            route.file.as_bytes(),
            &max_error,
            &additive.0,
            &solve.as_ref().map_or(Key::default(), |solve| solve.written_key(export.mesh)).0,
        ]);
        let keys = solve.as_ref().map_or(Keys::default(), |solve| solve.keys.with(Input::Export, written));
        let others = documents.chain(&export.textures).map(String::as_str);
        let mut job = Job::new(output, Origin::new(rule, target, route.file, others), export, keys);
        match solve {
            Ok(solve) => job.solves.push(solve.clone()),
            Err(errors) => {
                (job.errors, job.unsolved) = (errors.clone(), vec![(name.path.clone(), route.file.to_owned())])
            }
        }
        self.planned.jobs.push(Arc::new(job));
    }

    pub(super) fn solve(
        &mut self,
        route: Route,
        name: &ClipName,
        resolved: &Arc<ResolvedSettings>,
        trim: Option<Trim>,
    ) -> Result<Solve, Vec<Diagnostic>> {
        let resolved_stack = self.context.resolved_stack(route.rule, resolved);
        let (Ok((file, fit)), Ok(target), Ok(resolved_stack), []) =
            (route.source, &route.rule_target.rig, &resolved_stack, &resolved.errors[..])
        else {
            let errors = [
                route.source.err(),
                route.rule_target.rig.as_ref().err().map(Vec::as_slice),
                resolved_stack.as_ref().err().map(Vec::as_slice),
            ];
            return Err(errors.into_iter().flatten().flatten().chain(&resolved.errors).cloned().collect());
        };
        let pairing = self.context.pairing(route.rule, (fit, target), resolved_stack, self.state)?;
        let take = &file.contents.takes[route.take];
        if let Some(([_, last], resolved, path)) = trim.as_ref().filter(|([_, last], ..)| *last >= take.frames) {
            let message = format!("{} has no frame {last}: its frames are 0 to {}", name.path, take.frames - 1);
            return Err(vec![resolved.place(Diagnostic::error(message), path)]);
        }
        let frames = trim.map(|(frames, ..)| frames);
        let (mut settings, adjustments) = (resolved.key, resolved.adjustments(&target.document.name));
        let seat = resolved.settings.edits.scene.seat.as_ref().and_then(|seat| seat.marker.as_ref());
        if frames.is_some()
            || resolved.has_events()
            || !resolved.clip_spec.reach.is_empty()
            || !adjustments.is_empty()
            || seat.is_some()
        {
            let looked_at = adjustments.iter().flat_map(|(_, adjustment)| &adjustment.look_at);
            let names = resolved.clip_spec.reach.iter().map(|reach| &reach.marker).chain(looked_at).chain(seat);
            let markers: Vec<_> = names.map(|name| target.spec()?.markers.get(name)).collect();
            settings = Key::of(&(settings, frames, resolved.has_events(), &adjustments, markers));
        }
        if let Some((name, rig)) =
            resolved.settings.edits.additive.iter().flat_map(|additive| &additive.pose).zip(target.spec()).next()
        {
            let known = || rig.poses.keys().map(String::as_str).chain([MapSpec::REST, MapSpec::AUTO]);
            if known().all(|pose| pose != name) {
                let error = Diagnostic::unknown("pose", name, known());
                return Err(vec![resolved.place(error, &["additive".into(), "pose".into()])]);
            }
        }
        let keys = pairing.keys.with(Input::Motion, take.key).with(Input::ClipSettings, settings);
        let (clip, name, source) = (name.path.clone(), name.take.clone(), route.file.to_owned());
        let (file, resolved) = (file.clone(), resolved.clone());
        Ok(Solve {
            clip,
            name,
            source,
            key: keys.key(),
            keys,
            file,
            take: route.take,
            frames,
            resolved,
            pairing,
            scene: Arc::default(),
            cast: None,
            unit: None,
        })
    }
}
