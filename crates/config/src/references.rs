//! Looks up what one document names in another, and checks all that needs no asset.

use std::collections::HashMap;
use std::sync::Arc;

use rigcast_retarget::stack::StackSpec;
use rigcast_rig::Key;

use crate::{ClipDoc, Diagnostic, Document, Documents, ExportDoc, Kind, MapDoc, RigDoc, Rule, Workspace};

/// A stack, from a file or built in.
#[derive(Clone, Debug)]
pub struct Stack {
    pub spec: StackSpec,
    pub document: Option<Arc<Document<StackSpec>>>,
}

fn named<'a, T>(documents: &'a Documents<T>, what: &str, name: &str) -> Result<&'a Arc<Document<T>>, Diagnostic> {
    documents.get(name).ok_or_else(|| Diagnostic::unknown(what, name, documents.keys().map(String::as_str)))
}

fn own_problems<T>(documents: &Documents<T>) -> impl Iterator<Item = Diagnostic> {
    documents.values().flat_map(|document| document.diagnostics.iter().cloned())
}

/// The errors of these look-ups have no place: the caller knows where the name was written.
impl Workspace {
    pub fn rig(&self, name: &str) -> Result<&Arc<Document<RigDoc>>, Diagnostic> {
        named(&self.rigs, "rig", name)
    }

    pub fn map(&self, name: &str) -> Result<&Arc<Document<MapDoc>>, Diagnostic> {
        named(&self.maps, "map", name)
    }

    /// A file wins over the built-in stack of its name. A file that is broken gives what is left.
    pub fn stack(&self, name: &str) -> Result<Stack, Diagnostic> {
        if let Some(document) = self.stacks.get(name) {
            return Ok(Stack { spec: document.value.clone().unwrap_or_default(), document: Some(document.clone()) });
        }
        let known = self.stacks.keys().map(String::as_str).chain(StackSpec::BUILT_IN);
        let spec = StackSpec::built_in(name).ok_or_else(|| Diagnostic::unknown("stack", name, known))?;
        Ok(Stack { spec, document: None })
    }

    /// The source file that a clip's document is about.
    pub fn source_file_of(&self, clip: &Document<ClipDoc>) -> Option<Result<String, Diagnostic>> {
        let file = clip.value.as_ref().map(|value| value.file.clone()).or_else(|| clip.loose_string("file"))?;
        Some(self.admit_input(&file).map_err(|error| error.at(clip.locate(&["file".into()], false))))
    }

    /// The file of a rig's character, if it names one.
    pub fn asset_of(&self, rig: &Document<RigDoc>) -> Option<Result<String, Diagnostic>> {
        let asset = rig.value.as_ref().map_or_else(|| rig.loose_string("asset"), |value| value.asset.clone())?;
        Some(self.admit_input(&asset).map_err(|error| error.at(rig.locate(&["asset".into()], false))))
    }

    /// Every problem that shows without reading an asset.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut found = self.manifest.diagnostics.clone();
        found.extend(self.shared_cache().err());
        found.extend(own_problems(&self.exports).chain(own_problems(&self.maps)).chain(own_problems(&self.clips)));
        found.extend(self.rigs.values().flat_map(|rig| self.rig_problems(rig)));
        found.extend(self.maps.values().flat_map(|map| self.map_problems(map)));
        found.extend(self.stacks.values().flat_map(|stack| stack_problems(stack)));
        found.extend(self.exports.values().flat_map(|rule| self.rule_problems(rule)));
        let mut subjects = HashMap::new();
        for clip in self.clips.values() {
            found.extend(self.clip_problems(clip));
            if let (Some(Ok(file)), Some(value)) = (self.source_file_of(clip), &clip.value)
                && let Some(other) = subjects.insert((file, &value.take, &value.character), &clip.file)
            {
                found.push(clip.error(&["file".into()], format!("{other} is about the same clip; merge the two")));
            }
        }
        Diagnostic::tidy(&mut found);
        found
    }

    /// Warns of TOML files in a misnamed folder, which nothing reads.
    pub fn misplaced_documents(&self) -> Vec<Diagnostic> {
        let entries =
            ["", "configs"].into_iter().flat_map(|folder| std::fs::read_dir(self.path(folder))).flatten().flatten();
        let stray = |entry: std::fs::DirEntry| {
            let (folder, name) = (self.file_name(&entry.path())?, entry.file_name().to_string_lossy().to_lowercase());
            let is_meant = |kind: &&Kind| {
                [name.clone(), format!("{name}s")].iter().any(|name| kind.folder().rsplit('/').next() == Some(name))
            };
            let meant =
                Kind::ALL[1..].iter().find(is_meant).filter(|kind| !kind.folder().eq_ignore_ascii_case(&folder))?;
            let mut files = std::fs::read_dir(entry.path()).ok()?.flatten();
            files.find(|file| file.path().extension().is_some_and(|extension| extension == "toml"))?;
            Some(
                Diagnostic::warning("its TOML files are not read")
                    .in_file(folder)
                    .with_help(format!("move them to {}", meant.folder())),
            )
        };
        entries.filter_map(stray).collect()
    }

    pub fn rig_problems(&self, rig: &Document<RigDoc>) -> Vec<Diagnostic> {
        let problems = rig.value.iter().flat_map(|value| value.spec.check()).map(|problem| rig.diagnose(&problem));
        rig.diagnostics.iter().cloned().chain(problems).chain(self.asset_of(rig).and_then(Result::err)).collect()
    }

    pub fn map_problems(&self, map: &Document<MapDoc>) -> Vec<Diagnostic> {
        let mut found = map.diagnostics.clone();
        let Some(value) = &map.value else { return found };
        let [source, target] = [("source", &value.source), ("target", &value.target)].map(|(key, name)| {
            let rig = self.rig(name).map_err(|error| found.push(error.at(map.locate(&[key.into()], false))));
            rig.ok().and_then(|rig| Some((rig, &rig.valid()?.spec)))
        });
        if let (Some((source_rig, source)), Some((target_rig, target))) = (source, target) {
            use rigcast_rig::Document as Owner;
            found.extend(value.spec.check(source, target).iter().map(|problem| match problem.document {
                Owner::Rig => target_rig.diagnose(problem),
                Owner::SourceRig => source_rig.diagnose(problem),
                _ => map.diagnose(problem),
            }));
        }
        found
    }

    pub fn clip_problems(&self, clip: &Document<ClipDoc>) -> Vec<Diagnostic> {
        let mut found = clip.diagnostics.clone();
        if let Some(ClipDoc { edits, .. }) = &clip.value {
            found.extend(edits.check(None).iter().map(|problem| clip.diagnose(problem)));
            for (name, [index, at]) in edits.named_targets() {
                let place = || clip.locate(&["adjust".into(), index.into(), "targets".into(), at.into()], false);
                found.extend(self.rig(name).err().map(|error| error.at(place())));
            }
        }
        found.extend(self.source_file_of(clip).and_then(Result::err));
        found
    }

    fn rule_problems(&self, document: &Arc<Document<ExportDoc>>) -> Vec<Diagnostic> {
        let mut found = Rule::compile(self, document).err().unwrap_or_default();
        let Some(rule) = &document.value else { return found };
        let mut report = |path: Vec<Key>, error: Option<Diagnostic>| {
            found.extend(error.map(|error| error.at(document.locate(&path, false))));
        };
        for (key, names) in [("sources", &rule.sources), ("targets", &rule.targets), ("maps", &rule.maps)] {
            for (index, name) in names.iter().enumerate() {
                let error = if key == "maps" { self.map(name).err() } else { self.rig(name).err() };
                let is_file = key == "targets" && name.contains('.') && self.path(name).is_file();
                let help = "this is a file, and a target is a rig's name: `rigcast add --target FILE` makes its rig";
                let error = error.map(|error| if is_file { error.with_help(help) } else { error });
                report(vec![key.into(), index.into()], error);
            }
        }
        report(vec!["stack".into()], rule.settings.stack.as_ref().and_then(|name| self.stack(name).err()));
        for (index, part) in rule.overrides.iter().enumerate() {
            let place = |keys: &[Key]| [&["override".into(), index.into()], keys].concat();
            report(place(&["stack".into()]), part.settings.stack.as_ref().and_then(|name| self.stack(name).err()));
            for (at, name) in part.targets.iter().enumerate().filter(|(_, name)| !rule.targets.contains(name)) {
                let error = Diagnostic::unknown("target", name, rule.targets.iter().map(String::as_str));
                report(place(&["targets".into(), at.into()]), Some(error));
            }
        }
        found
    }
}

pub fn stack_problems(stack: &Document<StackSpec>) -> Vec<Diagnostic> {
    let problems = stack.value.iter().flat_map(StackSpec::check).map(|problem| stack.diagnose(&problem));
    stack.diagnostics.iter().cloned().chain(problems).collect()
}
