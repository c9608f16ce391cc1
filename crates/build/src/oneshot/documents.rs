//! Turns the arguments of a one-shot retarget into the documents that a workspace would hold.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rigcast_anim::Scene;
use rigcast_autorig::detect;
use rigcast_config::{
    ClipEdits, Diagnostic, Diagnostics, Document, ExportDoc, MapDoc, RigDoc, Rule, SceneSettings, Settings, Workspace,
    find_root, slashed, stack_problems,
};
use rigcast_formats::{Pick, ReadOptions};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::RigSpec;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::Retarget;
use super::paths::Destination;
use crate::dress::dressed;
use crate::memory::catch_panic;
use crate::plan::{InMemoryPlanner, ParsedFile, Rig};

/// A value, with the warnings and notes that came with it.
pub(super) type WithNotes<T> = Result<(T, Vec<Diagnostic>), Diagnostics>;

/// What all source files share.
pub(super) struct Documents {
    pub planner: InMemoryPlanner,
    /// The rig that `--source-rig` names, with the asset that gives it a rest pose where that can be read.
    pub source_rig: Option<Arc<Rig>>,
    /// The map that `--map` names.
    pub map: Option<Document<MapDoc>>,
    /// The file that `--rest` names.
    pub rest: Option<ParsedFile>,
}

impl Documents {
    /// Reads the target and the named documents, and adds every file that it reads to the destination's inputs.
    pub fn load(request: &Retarget, destination: &Destination) -> WithNotes<Self> {
        let (source_rig, map) = (load::<RigDoc>(&request.source_rig)?, load::<MapDoc>(&request.map)?);
        let mut workspace = Workspace::in_memory();
        workspace.stacks.extend(stack(request)?.map(|stack| (request.stack.clone(), Arc::new(stack))));
        let ((target, character), mut diagnostics) = target(request, destination)?;
        destination.inputs.add(&character.asset.side_files);

        let rule = export_rule(request, &target.name, destination);
        let planner = InMemoryPlanner::new(workspace, rule, target, character);
        diagnostics.extend(planner.target.diagnostics.iter().cloned());
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Diagnostics(diagnostics));
        }

        let name = source_rig_name(&planner);
        let source_rig = source_rig.zip(request.source_rig.as_deref()).map(|(rig, path)| {
            let asset = rig
                .value
                .as_ref()
                .and_then(|rig| beside_rig(rig.asset.as_ref()?, path))
                .inspect(|asset| destination.inputs.add([asset]));
            let options = ReadOptions { clips: false, character: character_of(&rig), ..ReadOptions::default() };
            let (asset, rig) = (asset.and_then(|asset| read(&asset, &options).ok()), Arc::new(detached(rig, &name)));
            // An asset that cannot be bound only fails to give its rest pose.
            let with_asset = Some(planner.source_rig(&rig, asset)).filter(|bound| bound.errors().is_empty());
            with_asset.unwrap_or_else(|| planner.source_rig(&rig, None))
        });
        let rest = request.rest.as_ref().map(|path| read(path, &request.read)).transpose()?;
        destination.inputs.add(rest.iter().flat_map(|rest| &rest.asset.side_files));
        Ok((Self { planner, source_rig, map, rest }, diagnostics))
    }
}

/// The target's rig is named after its file, so a name with a slash cannot be the same.
pub(super) fn source_rig_name(planner: &InMemoryPlanner) -> String {
    format!("{}/source", planner.target.document.name)
}

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<ParsedFile, Diagnostics> {
    read_with(rigcast_formats::read, path, options)
}

type Reader = fn(&Path, &ReadOptions) -> Result<rigcast_formats::Asset, rigcast_formats::Error>;

fn read_with(reader: Reader, path: &Path, options: &ReadOptions) -> Result<ParsedFile, Diagnostics> {
    let name = slashed(path);
    let unreadable = |error: rigcast_formats::Error| Diagnostic::error(error.message).in_file(&name).into();
    let asset = catch_panic(&name, || reader(path, options).map_err(unreadable))?;
    let character = if let Pick::Named(character) = &options.character { Some(character.clone()) } else { None };
    Ok(ParsedFile { name, character, asset })
}

/// `flag` is the option with which the user can give a rig instead.
pub(super) fn detect_rig(scene: &Scene, file: &str, flag: &str) -> WithNotes<RigSpec> {
    let help = format!("write a rig with `rigcast rig new`, fix it, and pass it with {flag}");
    let undetected = |error: &dyn ToString| Diagnostic::error(error.to_string()).in_file(file).with_help(&help).into();
    let found = catch_panic(file, || detect(scene).map_err(|error| undetected(&error)))?;
    let mut diagnostics: Vec<Diagnostic> = found
        .uncertainties
        .iter()
        .map(|validation| Diagnostic::warning(validation.to_string()).in_file(file))
        .collect();
    if let Some(last) = diagnostics.last_mut() {
        last.help = Some(format!("if that is wrong, {help}"));
    }
    diagnostics.extend(found.notes.iter().map(|note| Diagnostic::note(note).in_file(file)));
    Ok((found.rig, diagnostics))
}

pub(super) fn detected_rig_document(file: &str, name: &str, spec: RigSpec) -> Document<RigDoc> {
    Document::implied(
        file,
        name,
        RigDoc { asset: None, character: None, leg_length: None, hide: Vec::new(), attach: Vec::new(), spec },
    )
}

pub(super) fn warnings<'a>(texts: &'a [String], file: &'a str) -> impl Iterator<Item = Diagnostic> + 'a {
    texts.iter().map(move |text| Diagnostic::warning(text).in_file(file))
}

fn load<T: DeserializeOwned + JsonSchema>(path: &Option<PathBuf>) -> Result<Option<Document<T>>, Diagnostics> {
    match path.as_ref().map(|path| Document::<T>::load(path, &slashed(path))) {
        Some(document) if document.valid().is_none() => Err(Diagnostics(document.diagnostics)),
        document => Ok(document),
    }
}

/// Checks the stack and the profiles before any asset is read. A built-in stack has no document.
fn stack(request: &Retarget) -> Result<Option<Document<StackSpec>>, Diagnostics> {
    let built_in = StackSpec::built_in(&request.stack);
    if built_in.is_none() && !Path::new(&request.stack).is_file() {
        let error = Diagnostic::unknown("stack", &request.stack, StackSpec::BUILT_IN.into_iter());
        return Err(error.with_help("give `default`, `fk`, or the path of a stack file").into());
    }
    let document = load::<StackSpec>(&built_in.is_none().then(|| PathBuf::from(&request.stack)))?;
    let known = built_in.or_else(|| document.as_ref()?.value.clone()).unwrap_or_default().profiles;
    let unknown = request.profiles.iter().filter(|name| !known.contains_key(*name));
    let unknown = unknown.map(|name| Diagnostic::unknown("profile", name, known.keys().map(String::as_str)));
    let errors: Vec<_> = document.iter().flat_map(stack_problems).filter(Diagnostic::is_error).chain(unknown).collect();
    if errors.is_empty() { Ok(document) } else { Err(Diagnostics(errors)) }
}

pub(super) fn stack_spec(request: &Retarget) -> Result<StackSpec, Diagnostics> {
    let written = stack(request)?.and_then(|document| document.value);
    Ok(written.or_else(|| StackSpec::built_in(&request.stack)).unwrap_or_default())
}

/// The target with what its rig hides and attaches.
fn dress(
    file: ParsedFile,
    rig: &Document<RigDoc>,
    request: &Retarget,
    destination: &Destination,
) -> Result<ParsedFile, Diagnostics> {
    let (Some(value), Some(path)) = (&rig.value, &request.target_rig) else { return Ok(file) };
    let mut attached = Vec::new();
    for path in value.attach.iter().filter_map(|attachment| beside_rig(&attachment.asset, path)) {
        let asset = read(&path, &ReadOptions { clips: false, ..ReadOptions::default() })?.asset;
        destination.inputs.add(asset.side_files.iter().chain([&path]));
        attached.push(Arc::new(asset));
    }
    let asset = dressed(Arc::new(file.asset), value, &attached).into_result();
    let asset =
        asset.map_err(|problems| Diagnostics(problems.iter().map(|problem| rig.diagnose(problem)).collect()))?;
    Ok(ParsedFile { asset: Arc::unwrap_or_clone(asset), ..file })
}

fn target(request: &Retarget, destination: &Destination) -> WithNotes<(Document<RigDoc>, ParsedFile)> {
    let name = request.target.file_stem().unwrap_or_default().to_string_lossy();
    let given = load::<RigDoc>(&request.target_rig)?;
    let of_rig = given.as_ref().filter(|_| request.target_character == Pick::Only).map(character_of);
    let character = of_rig.unwrap_or_else(|| request.target_character.clone());
    let options = ReadOptions { character, clips: false, ..ReadOptions::default() };
    let (rig, mut file, mut diagnostics) = match given {
        Some(rig) => {
            let file = dress(read(&request.target, &options)?, &rig, request, destination)?;
            (detached(rig, &name), file, Vec::new())
        }
        None => {
            let file = read_with(rigcast_formats::read_character, &request.target, &options)?;
            let (spec, diagnostics) = detect_rig(&file.asset.scene, &file.name, "--target-rig")?;
            (detected_rig_document(&file.name, &name, spec), file, diagnostics)
        }
    };
    file.asset.scene.clips = Vec::new();
    diagnostics.extend(warnings(&file.asset.warnings, &file.name));
    Ok(((rig, file), diagnostics))
}

fn export_rule(request: &Retarget, target: &str, destination: &Destination) -> Rule {
    let (stack, profiles) = (Some(request.stack.clone()), Some(request.profiles.clone()));
    let scene = SceneSettings { held_props: Some(request.props), ..SceneSettings::default() };
    let edits = ClipEdits { scene, ..ClipEdits::default() };
    let rule = ExportDoc {
        targets: vec![target.to_owned()],
        to: vec![slashed(&request.output.with_extension(destination.format.extension()))],
        mesh: request.mesh,
        add_root: request.add_root,
        settings: Settings { stack, profiles, fps: request.fps, edits, ..Settings::default() },
        ..ExportDoc::default()
    };
    let document = Arc::new(Document::implied(&slashed(&request.target), target, rule));
    Rule::for_path(document, &slashed(&super::paths::source_path(request)), destination.template.clone())
}

/// A rig file under another name, and less what it says about the asset of its own workspace.
fn detached(mut rig: Document<RigDoc>, name: &str) -> Document<RigDoc> {
    rig.name = name.to_owned();
    rig.value = rig.value.take().map(|value| RigDoc {
        asset: None,
        leg_length: None,
        hide: Vec::new(),
        attach: Vec::new(),
        ..value
    });
    rig
}

fn character_of(rig: &Document<RigDoc>) -> Pick {
    rig.value.as_ref().and_then(|rig| rig.character.clone()).map_or(Pick::Only, Pick::Named)
}

/// A rig's paths start at the workspace that the rig's file lies in, or else at that file's folder.
fn beside_rig(asset: &str, path: &Path) -> Option<PathBuf> {
    let folder = std::path::absolute(path).ok()?.with_file_name("");
    Some(find_root(&folder).unwrap_or(folder).join(asset))
}
