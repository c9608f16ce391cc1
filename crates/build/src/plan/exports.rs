//! A rule's targets, and the way in which each of its paths is written for them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Document, ExportDoc, Location, Placeholder, Rule, Workspace};
use rigcast_formats::{Format, is_readable};
use rigcast_rig::RigSpec;

use super::job::{Export, Holds, Job};
use super::rigs::Rig;
use crate::outputs::Origin;
use crate::write::format_of;
use crate::{Input, Key, Keys};

pub(crate) struct RuleTargets {
    pub rule: Arc<Rule>,
    pub targets: Vec<RuleTarget>,
}

pub(crate) struct RuleTarget {
    pub target: String,
    pub rig: Result<Arc<Rig>, Vec<Diagnostic>>,
    /// One for each path of `to`, and then of `events_to`.
    pub clips: Vec<Arc<Export>>,
    /// One for each path of `character_to`.
    characters: Vec<Arc<Export>>,
}

/// The rule, or every error of its own.
pub(crate) fn compile(
    workspace: &Workspace,
    document: &Arc<Document<ExportDoc>>,
) -> Result<Arc<Rule>, Vec<Diagnostic>> {
    let rule = Rule::compile(workspace, document);
    let mut errors = rule.as_ref().err().cloned().unwrap_or_default();
    for (key, paths) in document.value.iter().flat_map(|rule| [("to", &rule.to), ("character_to", &rule.character_to)])
    {
        let unknown = paths.iter().enumerate().filter_map(|(index, path)| Some((index, format_of(path.trim()).err()?)));
        errors.extend(unknown.map(|(index, error)| error.at(document.locate(&[key.into(), index.into()], false))));
    }
    // Without its manifest's folders, a rule could mean other files than it does.
    errors.extend(workspace.manifest.errors().cloned());
    if errors.is_empty() { rule.map(Arc::new) } else { Err(errors) }
}

impl RuleTargets {
    pub fn new(workspace: &Arc<Workspace>, rigs: &BTreeMap<String, Arc<Rig>>, rule: &Arc<Rule>) -> Self {
        let says = rule.spec();
        let rule_target = |(index, target): (usize, &String)| {
            RuleTarget::new(workspace, rule, target, target_rig(workspace, rigs, &rule.document, index))
        };
        let distinct =
            says.targets.iter().enumerate().filter(|(index, target)| !says.targets[..*index].contains(target));
        Self { rule: rule.clone(), targets: distinct.map(rule_target).collect() }
    }

    pub fn character_jobs(&self) -> Vec<Arc<Job>> {
        let (name, mut jobs) = (&self.rule.document.name, Vec::new());
        for rule_target in &self.targets {
            for (template, export) in self.rule.character_to.iter().zip(&rule_target.characters) {
                let output = template
                    .fill(|placeholder| if placeholder == Placeholder::Rule { name } else { &rule_target.target });
                // Poses, markers and style are for solves alone.
                let standing = |spec: &RigSpec| {
                    let (poses, from_auto, markers, style) = Default::default();
                    RigSpec { poses, from_auto, markers, style, ..spec.clone() }
                };
                let rig = export.rig.as_ref().map(|rig| (rig.surface, rig.spec().map(standing)));
                let keys = Keys::new([(Input::Target, Key::of(&rig)), (Input::Export, export.key)]);
                let origin = Origin::new(name, &rule_target.target, "", export.textures.iter().map(String::as_str));
                let mut job = Job::new(output, origin, export, keys);
                job.errors.extend(rule_target.rig.as_ref().err().into_iter().flatten().cloned());
                jobs.push(Arc::new(job));
            }
        }
        jobs
    }
}

impl RuleTarget {
    pub fn new(
        workspace: &Arc<Workspace>,
        rule: &Rule,
        target: &String,
        rig: Result<Arc<Rig>, Vec<Diagnostic>>,
    ) -> Self {
        let says = rule.spec();
        let asset =
            rig.as_ref().ok().and_then(|rig| Some(((rig.contents().ok()?.1.bytes, rig.dress_key()), rig.spec()?)));
        let export = |key: &str, index: usize, path: &str, mesh: bool, gathers: bool| {
            let format = format_of(path.trim()).unwrap_or(Format::Glb);
            let (mesh, add_root) =
                (mesh && format.holds_meshes(), says.add_root && asset.is_some_and(|(_, spec)| spec.root.is_none()));
            let place = Some(rule.document.locate(&[key.into(), index.into()], false));
            let holds = if key == "events_to" { Holds::Events } else { Holds::Character };
            let key = Key::of(&(target, asset.map(|(bytes, _)| bytes), format, holds, mesh, add_root));
            let embedded = rig.iter().filter(|_| mesh).flat_map(|rig| rig.asset.iter().chain(&rig.attached));
            let textures = |are_there: bool| {
                let side_files = embedded.clone().flat_map(|(_, info)| &info.side_files);
                let chosen =
                    side_files.filter(|(file, stamp)| stamp.is_some() == are_there && !is_readable(Path::new(file)));
                chosen.map(|(file, _)| file.clone()).collect()
            };
            let errors = embedded.clone().flat_map(|(asset_ref, info)| {
                let causes = info.contents.iter().flat_map(|contents| &contents.incomplete_textures);
                causes.map(|cause| Diagnostic::error(cause).in_file(&asset_ref.file))
            });
            Arc::new(Export {
                textures: textures(true),
                missing_textures: textures(false),
                errors: errors.collect(),
                workspace: workspace.clone(),
                rig: rig.clone().ok(),
                format,
                holds,
                mesh,
                add_root,
                gathers,
                place,
                key,
            })
        };
        let motions =
            says.to.iter().enumerate().map(|(i, path)| export("to", i, path, says.mesh, !rule.to[i].is_per_clip()));
        let events = says.events_to.iter().enumerate();
        let clips = motions
            .chain(events.map(|(i, path)| export("events_to", i, path, false, !rule.events_to[i].is_per_clip())))
            .collect();
        let characters = says
            .character_to
            .iter()
            .enumerate()
            .map(|(i, path)| export("character_to", i, path, true, false))
            .collect();
        Self { target: target.clone(), rig, clips, characters }
    }
}

/// The rig of a rule's target, if clips can be put on it.
pub(crate) fn target_rig(
    workspace: &Workspace,
    rigs: &BTreeMap<String, Arc<Rig>>,
    rule: &Document<ExportDoc>,
    index: usize,
) -> Result<Arc<Rig>, Vec<Diagnostic>> {
    let name = rule.value.as_ref().map_or("", |rule| &rule.targets[index]);
    playable_rig(workspace, rigs, name, rule.locate(&["targets".into(), index.into()], false))
}

/// The same for a rig that is named at any place.
pub(crate) fn playable_rig(
    workspace: &Workspace,
    rigs: &BTreeMap<String, Arc<Rig>>,
    name: &str,
    place: Location,
) -> Result<Arc<Rig>, Vec<Diagnostic>> {
    workspace.rig(name).map_err(|error| vec![error.at(place)])?;
    let (rig, errors) = (&rigs[name], rigs[name].errors());
    if errors.is_empty() { rig.contents().map(|_| rig.clone()).map_err(|errors| errors.0) } else { Err(errors) }
}
