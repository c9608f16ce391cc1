//! The settings of one clip: its rule's, then its own files', then the rule's overrides.

use std::sync::Arc;

use rigcast_config::{ClipDoc, Diagnostic, Document, Location, Rule, Settings, Stack, Workspace, stack_problems};
use rigcast_retarget::tooling::{ClipSpec, Key as Step, SolveOptions};
use serde_json::Value;

use crate::Key;

pub(crate) struct Variant {
    pub rule: Arc<Rule>,
    pub overrides: Vec<usize>,
    /// The more particular last.
    pub documents: Vec<Arc<Document<ClipDoc>>>,
    pub settings: Settings,
    pub about: ClipSpec,
    /// Of all that the analysis reads but the trim.
    pub key: Key,
    pub errors: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
enum Layer<'a> {
    Rule,
    Clip(&'a Document<ClipDoc>),
    Override(usize),
}

impl Variant {
    pub fn new(
        workspace: &Workspace,
        rule: &Arc<Rule>,
        overrides: &[usize],
        documents: &[Arc<Document<ClipDoc>>],
    ) -> Self {
        let problems = documents.iter().flat_map(|document| workspace.clip_problems(document));
        let mut variant = Self {
            rule: rule.clone(),
            overrides: overrides.to_vec(),
            documents: documents.to_vec(),
            settings: Settings::default(),
            about: ClipSpec::default(),
            key: Key::default(),
            errors: problems.filter(Diagnostic::is_error).collect(),
        };
        let mut settings = Settings::default();
        variant.layers().for_each(|layer| settings.apply(&variant.settings_of(layer)));
        let mut about =
            ClipSpec { markers: settings.markers.clone(), reach: settings.reach.clone(), ..ClipSpec::default() };
        for ClipDoc { spec, .. } in documents.iter().flat_map(|document| &document.value) {
            about.contacts.extend(spec.contacts.clone());
            about.floor = spec.floor.or(about.floor);
            if spec.calibration != Default::default() {
                about.calibration = spec.calibration;
            }
        }
        about.contacts.sort_keys();
        about.markers.sort_keys();
        variant.key =
            Key::of(&(&about, settings.fps, settings.mirror == Some(true), settings.close_loop == Some(true)));
        Self { settings, about, ..variant }
    }

    fn layers(&self) -> impl DoubleEndedIterator<Item = Layer<'_>> {
        let documents = self.documents.iter().map(|document| Layer::Clip(document));
        [Layer::Rule].into_iter().chain(documents).chain(self.overrides.iter().map(|&index| Layer::Override(index)))
    }

    fn settings_of(&self, layer: Layer) -> Settings {
        match layer {
            Layer::Rule => self.rule.says().settings.clone(),
            Layer::Override(index) => self.rule.says().overrides[index].settings.clone(),
            Layer::Clip(document) => {
                let ClipDoc { frames, ranges, close_loop, spec, .. } = document.value.clone().unwrap_or_default();
                Settings { frames, ranges, close_loop, markers: spec.markers, reach: spec.reach, ..Settings::default() }
            }
        }
    }

    /// Where a setting was written, if it was.
    pub fn locate(&self, path: &[Step], in_key: bool) -> Option<Location> {
        let mut path = path.to_vec();
        let layer = match &mut path[..] {
            [Step::Name(key), Step::Index(index), ..] if key == "reach" => self.layers().find(|&layer| {
                let count = self.settings_of(layer).reach.len();
                index.checked_sub(count).map(|rest| *index = rest).is_none()
            }),
            [Step::Name(key), rest @ ..] => {
                let states = |said: &Value| match rest.first() {
                    Some(Step::Name(name)) => said[&*key].get(name).is_some(),
                    _ => said.get(&*key).is_some(),
                };
                self.layers().rfind(|&layer| match layer {
                    Layer::Clip(document) => states(&serde_json::json!(document.value)),
                    _ => states(&serde_json::json!(self.settings_of(layer))),
                })
            }
            _ => None,
        };
        Some(match layer? {
            Layer::Rule => self.rule.document.locate(&path, in_key),
            Layer::Clip(document) => document.locate(&path, in_key),
            Layer::Override(index) => {
                self.rule.document.locate(&[vec!["override".into(), index.into()], path].concat(), in_key)
            }
        })
    }

    pub fn place(&self, error: Diagnostic, path: &[Step]) -> Diagnostic {
        error.at(self.locate(path, false).unwrap_or_else(|| Location::whole(&self.rule.document.file)))
    }
}

/// A stack, and the way in which it is run.
pub(crate) struct Recipe {
    pub stack: Stack,
    settings: Settings,
    /// The ops as the solve resolves them, spelled one way.
    meaning: Value,
    pub key: Key,
}

impl Recipe {
    pub fn new(workspace: &Workspace, variant: &Variant) -> Result<Self, Vec<Diagnostic>> {
        let settings = &variant.settings;
        let stack = workspace.stack(settings.stack.as_deref().unwrap_or("default"));
        let stack = stack.map_err(|error| vec![variant.place(error, &["stack".into()])])?;
        let mut errors: Vec<_> =
            stack.document.iter().flat_map(|file| stack_problems(file)).filter(Diagnostic::is_error).collect();
        let known = &stack.spec.profiles;
        for (index, name) in settings.profiles.iter().flatten().enumerate() {
            if !known.contains_key(name) && stack.document.as_ref().is_none_or(|file| file.valid().is_some()) {
                let error = Diagnostic::unknown("profile", name, known.keys().map(String::as_str));
                errors.push(variant.place(error, &["profiles".into(), index.into()]));
            }
        }
        let meaning = spelled_one_way(stack.spec.resolved(settings.profiles.as_deref().unwrap_or_default()).into());
        let key = Key::of(&(&meaning, settings.lod.unwrap_or_default(), settings.root_lock.unwrap_or_default()));
        if errors.is_empty() { Ok(Self { stack, settings: settings.clone(), meaning, key }) } else { Err(errors) }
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
        within(&self.meaning, name)
    }
}

/// Writing `1` for `1.0` is no change.
fn spelled_one_way(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(spelled_one_way).collect(),
        Value::Object(table) => table.into_iter().map(|(key, item)| (key, spelled_one_way(item))).collect(),
        plain => plain,
    }
}
