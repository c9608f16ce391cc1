//! Makes a workspace that builds some clips for some characters, with every guess written down.

mod add;
mod sample;
mod sources;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rigcast_autorig::auto_map;
use rigcast_config::{Diagnostic, Diagnostics, Kind, MANIFEST, Overlay, Workspace, read_text, safe_name, slashed};
use rigcast_formats::{Format, ReadOptions, read_character};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::RigSpec;

pub use self::add::{AddRequest, Uses, add, init_empty, uses_of};
pub use self::sample::{init_sample, init_sample_scenes};
use self::sources::{Batch, Hierarchy, Sources};
use crate::compose::{self, DocumentWriter};
use crate::new_rig::{CHARACTERS, describe, rig_text};
use crate::{Change, Edits, assets};

const STACK: &str = "grounded";
const IGNORED: [&str; 2] = ["/out/", "/.rigcast/"];

#[derive(Clone, Debug)]
pub struct InitRequest {
    pub folder: PathBuf,
    /// Files and folders of clips.
    pub sources: Vec<PathBuf>,
    /// Files and folders of characters.
    pub targets: Vec<PathBuf>,
    pub format: Format,
    /// Whether each output holds its character's mesh.
    pub mesh: bool,
}

/// The rigs written so far, by name.
type Rigs = Vec<(String, RigSpec)>;

pub fn init(request: &InitRequest) -> Result<Edits, Diagnostics> {
    let root = future_path(&request.folder)?;
    if root.join(MANIFEST).exists() {
        let help = "add characters and clips to it with `rigcast add`";
        return Err(Diagnostic::error("is a workspace already")
            .in_file(slashed(&request.folder))
            .with_help(help)
            .into());
    }
    let mut edits = Edits::default();
    let mut rigs = Rigs::new();
    let mut seen = Vec::new();
    for target in character_files(&request.targets, &root)? {
        let path = assets::absolute(&target)?;
        if !seen.contains(&path) {
            add_target(&root, &path, &slashed(&target), &mut rigs, &mut edits)?;
            seen.push(path);
        }
    }
    let target_count = rigs.len();
    let sources = sources::gather(&root, &request.sources, &mut edits)?;
    sources.hierarchies.iter().for_each(|hierarchy| add_source(&root, hierarchy, &mut rigs, &mut edits));
    add_clip_files(&root, &sources, &mut edits);
    let (targets, source_rigs) = rigs.split_at(target_count);
    add_maps(&root, source_rigs, targets, &mut edits)?;

    let stack = StackSpec::built_in("default").unwrap_or_default();
    edits.write(root.join(Kind::Stack.file(STACK)), compose::stack(&stack));
    let names: Vec<String> = targets.iter().map(|(name, _)| name.clone()).collect();
    for batch in &sources.batches {
        let file = Kind::Export.file(batch.subfolder.as_deref().unwrap_or("clips"));
        edits.write(root.join(file), export_rule(batch, &sources, &names, request.format, request.mesh));
    }
    edits.write(root.join(MANIFEST), manifest());
    refuse_overwrites(&edits)?;
    refuse_links_out(&root, &edits)?;
    add_ignores(&root, &mut edits);

    let copies = edits.files.values().filter(|change| matches!(change, Change::CopyFrom(_))).count();
    if copies > 0 {
        edits.summary.push(format!("copied {copies} file{} into assets", if copies == 1 { "" } else { "s" }));
    }
    edits.summary.push(format!(
        "{}: {} clip{} in all, for {}",
        Kind::Export.file("clips"),
        sources.clips,
        if sources.clips == 1 { "" } else { "s" },
        names.join(", ")
    ));
    Ok(edits)
}

fn manifest() -> String {
    DocumentWriter::new("Marks the root of a rigcast workspace.").finish()
}

/// The canonical path that a folder will have once it is made.
fn future_path(folder: &Path) -> Result<PathBuf, Diagnostic> {
    let whole = std::path::absolute(folder).map_err(|error| Diagnostic::error(error.to_string()))?;
    let present = whole.ancestors().find(|path| path.exists()).unwrap_or(&whole);
    if !present.is_dir() {
        return Err(Diagnostic::error("is a file, and a workspace needs a folder").in_file(slashed(present)));
    }
    let mut path = assets::absolute(present)?;
    for part in whole.components().skip(present.components().count()) {
        if part == std::path::Component::ParentDir { _ = path.pop() } else { path.push(part) }
    }
    Ok(path)
}

/// A folder stands for the files in it.
fn character_files(given: &[PathBuf], root: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = Vec::new();
    for path in given {
        let found = if path.is_dir() { sources::files_in(&assets::absolute(path)?, root) } else { vec![path.clone()] };
        if found.is_empty() {
            return Err(Diagnostic::error("no file in this folder is a character").in_file(slashed(path)));
        }
        files.extend(found);
    }
    Ok(files)
}

fn free_name(wanted: &str, rigs: &Rigs) -> String {
    let is_free = |name: &String| !rigs.iter().any(|(taken, _)| taken.to_lowercase() == name.to_lowercase());
    assets::numbered(&safe_name(wanted)).find(is_free).unwrap_or_default()
}

fn add_target(root: &Path, path: &Path, shown: &str, rigs: &mut Rigs, edits: &mut Edits) -> Result<(), Diagnostic> {
    let options = ReadOptions { folders: vec![root.into()], ..ReadOptions::default() };
    for (character, asset) in assets::read_each(read_character, path, shown, &options)? {
        let detection = assets::detect(&asset, shown)?;
        let place = match path.starts_with(root) {
            true => path.to_owned(),
            false => assets::copy_in(edits, path, &asset.side_files, &root.join(CHARACTERS)),
        };
        let name = free_name(&name_with_character(path, character.as_deref()), rigs);
        let (file, place) = (Kind::Rig.file(&name), slashed(place.strip_prefix(root).unwrap_or(&place)));
        edits.write(root.join(&file), rig_text(&detection, path, Some((&place, &asset.scene)), character.as_deref()));
        edits.summary.push(format!("{file}: target, {}", describe(&detection)));
        edits.diagnostics.extend(assets::diagnostics_of(&detection, &file));
        rigs.push((name, detection.rig));
    }
    Ok(())
}

fn name_with_character(path: &Path, character: Option<&str>) -> String {
    character.map_or_else(|| assets::stem(path), |character| format!("{}-{character}", assets::stem(path)))
}

/// A source file of several characters needs a clip file for each.
fn add_clip_files(root: &Path, sources: &Sources, edits: &mut Edits) {
    let mut taken = HashSet::new();
    for (path, character) in &sources.performers {
        let wanted = safe_name(&name_with_character(path, Some(character)));
        let name = assets::numbered(&wanted).find(|name| taken.insert(name.to_lowercase())).unwrap_or_default();
        let mut writer =
            DocumentWriter::new("One of the characters of this file. Without this, its clips are not built.");
        writer.set("file", slashed(path.strip_prefix(root).unwrap_or(path))).set("character", character);
        edits.write(root.join(Kind::Clip.file(&name)), writer.finish());
    }
}

fn add_source(root: &Path, hierarchy: &Hierarchy, rigs: &mut Rigs, edits: &mut Edits) {
    let Hierarchy { detection, first_file, files, .. } = hierarchy;
    // The rig serves a whole family of clips, and its name gets typed: one plain word.
    let called = detection.family.map_or_else(|| assets::stem(first_file), str::to_owned);
    let word = called.split(|c: char| !c.is_alphanumeric()).find(|word| word.starts_with(char::is_alphabetic));
    let name = free_name(&format!("{}-clips", word.unwrap_or("source").to_lowercase()), rigs);
    let file = Kind::Rig.file(&name);
    edits.write(root.join(&file), rig_text(detection, first_file, None, None));
    edits.summary.push(format!(
        "{file}: source of {files} file{}, {}",
        if *files == 1 { "" } else { "s" },
        describe(detection)
    ));
    edits.diagnostics.extend(assets::diagnostics_of(detection, &file));
    rigs.push((name, detection.rig.clone()));
}

/// A pair that makes no sense is a warning, unless no pair does.
fn add_maps(
    root: &Path,
    sources: &[(String, RigSpec)],
    targets: &[(String, RigSpec)],
    edits: &mut Edits,
) -> Result<(), Diagnostics> {
    let mut refusals = Vec::new();
    for ((source, from), (target, onto)) in
        sources.iter().flat_map(|source| targets.iter().map(move |target| (source, target)))
    {
        match auto_map(from, onto) {
            Ok(map) => edits
                .write(root.join(Kind::Map.file(&format!("{source}-to-{target}"))), compose::map(source, target, &map)),
            Err(why) => refusals.push(format!("the clips of {source} cannot play on {target}: {why}")),
        }
    }
    if refusals.len() == sources.len() * targets.len() {
        return Err(Diagnostics(refusals.into_iter().map(Diagnostic::error).collect()));
    }
    edits.diagnostics.extend(refusals.into_iter().map(Diagnostic::warning));
    Ok(())
}

fn export_rule(batch: &Batch, sources: &Sources, targets: &[String], format: Format, mesh: bool) -> String {
    let mut writer = DocumentWriter::new(match batch.subfolder {
        None => "Every clip on every character. A new file in these folders is picked up by itself.",
        Some(_) => "These clips share their names with others, so their outputs have a folder of their own.",
    });
    let subfolder = batch.subfolder.as_ref().map_or(String::new(), |name| format!("{name}/"));
    writer.list("clips", &batch.globs).list("exclude", &sources.exclude).list("targets", targets).set("stack", STACK);
    writer.set("to", format!("out/{{target}}/{subfolder}{{clip}}.{}", format.extension()));
    writer.set_with("held_props", true, "a prop that a hand holds comes along, as a node beside the skeleton");
    if format.holds_meshes() {
        writer.set_with("mesh", mesh, "true puts the character's mesh into each file, so that it plays in a viewer");
    }
    writer.finish()
}

fn refuse_overwrites(edits: &Edits) -> Result<(), Diagnostics> {
    let in_the_way = edits.files.iter().filter(|(path, change)| matches!(change, Change::Write(_)) && path.exists());
    let error = |(path, _): (&PathBuf, _)| {
        Diagnostic::error("is in the way; nothing was written")
            .in_file(slashed(path))
            .with_help("move it, or choose another folder")
    };
    let errors: Vec<Diagnostic> = in_the_way.map(error).collect();
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
}

fn refuse_links_out(root: &Path, edits: &Edits) -> Result<(), Diagnostic> {
    let workspace = Workspace::load(root, &Overlay::new());
    edits.files.keys().filter_map(|path| workspace.file_name(path)).try_for_each(|file| match Kind::of(&file) {
        Some(_) => workspace.confine(&file).map(drop),
        None => workspace.check_links(&file),
    })
}

/// Adds to the `.gitignore` that the folder may have already. Git itself does not follow one that is a link.
fn add_ignores(root: &Path, edits: &mut Edits) {
    let path = root.join(".gitignore");
    if path.is_symlink() {
        return;
    }
    let (known, mut bytes) = (read_text(&path).unwrap_or_default(), std::fs::read(&path).unwrap_or_default());
    if bytes.last().is_some_and(|&last| last != b'\n') {
        bytes.push(b'\n');
    }
    let missing = IGNORED.into_iter().filter(|line| !known.lines().any(|known| known.trim() == *line));
    bytes.extend(missing.flat_map(|line| [line, "\n"]).flat_map(str::bytes));
    edits.write(path, bytes);
}
