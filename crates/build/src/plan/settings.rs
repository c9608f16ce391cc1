//! The settings of one clip: its rule's, then its own files', then the rule's overrides.

use std::sync::Arc;

use rigcast_config::{ClipDoc, Diagnostic, Document, Location, Rule, Settings, Stack, Workspace, stack_problems};
use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::bake::SolveOptions;
use rigcast_rig::{AdjustSpec, ClipSpec, DocumentPath, Key as Step};
use serde_json::Value;

use crate::Key;

pub(crate) struct ResolvedSettings {
    pub rule: Arc<Rule>,
    pub overrides: Vec<usize>,
    /// Ordered from the most general to the most specific.
    pub documents: Vec<Arc<Document<ClipDoc>>>,
    pub settings: Settings,
    pub clip_spec: ClipSpec,
    /// A hash of all that the analysis reads, except the trim.
    pub key: Key,
    pub errors: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
enum Layer<'a> {
    Rule,
    Clip(&'a Document<ClipDoc>),
    Override(usize),
}

impl ResolvedSettings {
    pub fn new(
        workspace: &Workspace,
        rule: &Arc<Rule>,
        overrides: &[usize],
        documents: &[Arc<Document<ClipDoc>>],
    ) -> Self {
        let problems = documents.iter().flat_map(|document| workspace.clip_problems(document));
        let mut resolved = Self {
            rule: rule.clone(),
            overrides: overrides.to_vec(),
            documents: documents.to_vec(),
            settings: Settings::default(),
            clip_spec: ClipSpec::default(),
            key: Key::default(),
            errors: problems.filter(Diagnostic::is_error).collect(),
        };
        let mut settings = Settings::default();
        resolved.layers().for_each(|layer| settings.apply(&resolved.settings_of(layer)));
        let mut clip_spec =
            ClipSpec { markers: settings.markers.clone(), reach: settings.reach.clone(), ..ClipSpec::default() };
        for ClipDoc { spec, .. } in documents.iter().flat_map(|document| &document.value) {
            clip_spec.contacts.extend(spec.contacts.clone());
            clip_spec.events.extend(spec.events.iter().cloned());
            clip_spec.floor = spec.floor.or(clip_spec.floor);
            if spec.calibration != Default::default() {
                clip_spec.calibration = spec.calibration;
            }
        }
        clip_spec.contacts.sort_keys();
        clip_spec.markers.sort_keys();
        resolved = Self { settings, clip_spec, ..resolved };
        // Layers that are each right can still name one partner twice.
        if resolved.errors.is_empty() {
            let problems = resolved.settings.edits.scene.check(&DocumentPath::root(rigcast_rig::Document::Clip));
            resolved.errors = problems.iter().map(|problem| resolved.place(problem.into(), &problem.path)).collect();
        }
        Self { key: Key::of(&(&resolved.clip_spec, resolved.edit())), ..resolved }
    }

    /// With no trim.
    pub fn edit(&self) -> ClipEdit {
        let Settings { edits, fps, mirror, .. } = &self.settings;
        ClipEdit { fps: *fps, mirror: *mirror == Some(true), ..edits.for_analysis() }
    }

    /// Those that apply to a target, each with its place among them all.
    pub fn adjustments(&self, target: &str) -> Vec<(usize, AdjustSpec)> {
        let own = self.settings.edits.adjust.iter().enumerate().filter(|(_, adjustment)| adjustment.applies_to(target));
        own.map(|(index, adjustment)| (index, AdjustSpec { targets: Vec::new(), ..adjustment.clone() })).collect()
    }

    pub fn has_events(&self) -> bool {
        !self.rule.events_to.is_empty()
    }

    fn layers(&self) -> impl DoubleEndedIterator<Item = Layer<'_>> {
        let documents = self.documents.iter().map(|document| Layer::Clip(document));
        [Layer::Rule].into_iter().chain(documents).chain(self.overrides.iter().map(|&index| Layer::Override(index)))
    }

    fn settings_of(&self, layer: Layer) -> Settings {
        match layer {
            Layer::Rule => self.rule.spec().settings.clone(),
            Layer::Override(index) => self.rule.spec().overrides[index].settings.clone(),
            Layer::Clip(document) => {
                let ClipDoc { edits, spec, .. } = document.value.clone().unwrap_or_default();
                Settings { edits, markers: spec.markers, reach: spec.reach, ..Settings::default() }
            }
        }
    }

    /// The last layer that states a setting, and the way to it in that layer's document.
    fn find(&self, path: &[Step]) -> Option<(Layer<'_>, Vec<Step>)> {
        let mut path = path.to_vec();
        let written = |layer: Layer| match layer {
            Layer::Clip(document) => serde_json::json!(document.value),
            _ => serde_json::json!(self.settings_of(layer)),
        };
        let layer = match &mut path[..] {
            // These lists add up over the layers.
            [Step::Name(key), Step::Index(index), ..]
                if ["reach", "adjust", "events", "partner", "prop"].contains(&key.as_str()) =>
            {
                self.layers().find(|&layer| {
                    let count = written(layer)[&*key].as_array().map_or(0, Vec::len);
                    index.checked_sub(count).map(|rest| *index = rest).is_none()
                })
            }
            [Step::Name(key), rest @ ..] => self.layers().rfind(|&layer| match rest.first() {
                Some(Step::Name(name)) => written(layer)[&*key].get(name).is_some(),
                _ => written(layer).get(&*key).is_some(),
            }),
            _ => None,
        };
        if let Some(Layer::Override(index)) = layer {
            path.splice(..0, ["override".into(), index.into()]);
        }
        Some((layer?, path))
    }

    /// Where a setting was written, if it was.
    pub fn locate(&self, path: &[Step], in_key: bool) -> Option<Location> {
        Some(match self.find(path)? {
            (Layer::Clip(document), path) => document.locate(&path, in_key),
            (_, path) => self.rule.document.locate(&path, in_key),
        })
    }

    /// The same, as a document's file and the way to the setting there.
    pub fn written_at(&self, path: &[Step]) -> Option<(&str, Vec<Step>)> {
        Some(match self.find(path)? {
            (Layer::Clip(document), path) => (&document.file, path),
            (_, path) => (&self.rule.document.file, path),
        })
    }

    /// Where a setting was written, or else the rule.
    pub fn location(&self, path: &[Step]) -> Location {
        self.locate(path, false).unwrap_or_else(|| Location::whole(&self.rule.document.file))
    }

    pub fn place(&self, error: Diagnostic, path: &[Step]) -> Diagnostic {
        error.at(self.location(path))
    }
}

/// A stack with the profiles, LOD and root lock that it runs with.
pub(crate) struct ResolvedStack {
    pub stack: Stack,
    settings: Settings,
    /// The resolved ops, in a canonical form for hashing.
    resolved_ops: Value,
    pub key: Key,
}

impl ResolvedStack {
    pub fn new(workspace: &Workspace, resolved: &ResolvedSettings) -> Result<Self, Vec<Diagnostic>> {
        let settings = &resolved.settings;
        let stack = workspace.stack(settings.stack.as_deref().unwrap_or("default"));
        let stack = stack.map_err(|error| vec![resolved.place(error, &["stack".into()])])?;
        let mut errors: Vec<_> =
            stack.document.iter().flat_map(|file| stack_problems(file)).filter(Diagnostic::is_error).collect();
        let known = &stack.spec.profiles;
        for (index, name) in settings.profiles.iter().flatten().enumerate() {
            if !known.contains_key(name) && stack.document.as_ref().is_none_or(|file| file.valid().is_some()) {
                let error = Diagnostic::unknown("profile", name, known.keys().map(String::as_str));
                errors.push(resolved.place(error, &["profiles".into(), index.into()]));
            }
        }
        let resolved_ops = canonical(stack.spec.resolved(settings.profiles.as_deref().unwrap_or_default()).into());
        let key = Key::of(&(&resolved_ops, settings.lod.unwrap_or_default(), settings.root_lock.unwrap_or_default()));
        if errors.is_empty() { Ok(Self { stack, settings: settings.clone(), resolved_ops, key }) } else { Err(errors) }
    }

    pub fn options(&self) -> SolveOptions<'static> {
        let Settings { profiles, lod, root_lock, .. } = &self.settings;
        SolveOptions {
            profiles: profiles.clone().unwrap_or_default(),
            lod: lod.unwrap_or_default(),
            root_lock: root_lock.unwrap_or_default(),
            ..SolveOptions::default()
        }
    }

    /// Whether an op may use a pose or marker of that name.
    pub fn mentions(&self, name: &str) -> bool {
        fn within(value: &Value, name: &str) -> bool {
            match value {
                Value::Array(items) => items.iter().any(|item| within(item, name)),
                Value::Object(table) => table.iter().any(|(key, item)| key == name || within(item, name)),
                plain => plain == name,
            }
        }
        within(&self.resolved_ops, name)
    }
}

/// Makes every number a float, so that writing `1` for `1.0` changes no key.
fn canonical(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(canonical).collect(),
        Value::Object(table) => table.into_iter().map(|(key, item)| (key, canonical(item))).collect(),
        plain => plain,
    }
}
