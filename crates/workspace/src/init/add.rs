//! Adds characters and clips to a workspace that is there already, and starts an empty one.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rigcast_autorig::adapt;
use rigcast_config::{Diagnostic, Diagnostics, Kind, MANIFEST, Rule, Workspace, slashed};
use rigcast_formats::{Format, Pick, ReadOptions, is_readable};
use rigcast_retarget::stack::StackSpec;

use super::sources::{self, Batch, Hierarchy, LOOSE_CLIPS, Sources};
use super::{Rigs, STACK};
use crate::patch::Patch;
use crate::text::TomlFile;
use crate::{Edits, Project, assets, compose};

/// A take of no more frames than this is a pose that an exporter left in the file.
const POSE_FRAMES: usize = 2;

#[derive(Clone, Debug, Default)]
pub struct AddRequest {
    /// Files and folders of clips, and of characters. Those outside the workspace are copied in.
    pub sources: Vec<PathBuf>,
    pub targets: Vec<PathBuf>,
    /// The export rule that is to take them; the first, unless given.
    pub rule: Option<String>,
    /// A folder that holds all the sources, and below which their copies are laid out alike.
    pub base: Option<PathBuf>,
}

/// What a file can be added as.
#[derive(Clone, Copy, Debug)]
pub struct Uses {
    pub is_character: bool,
    pub has_clips: bool,
}

/// `file` is what messages call it.
pub fn uses_of(path: &Path, file: &str, folder: &Path) -> Result<Uses, Diagnostic> {
    let options = ReadOptions { folders: vec![folder.into()], character: Pick::All, ..ReadOptions::default() };
    let scene = assets::read(rigcast_formats::read_character, path, file, &options)?.scene;
    let has_clips = scene.clips.iter().any(|clip| clip.timeline().frames > POSE_FRAMES);
    Ok(Uses { is_character: !scene.meshes.is_empty() || scene.clips.is_empty(), has_clips })
}

/// Makes a workspace with nothing in it yet.
pub fn init_empty(folder: &Path) -> Result<Edits, Diagnostics> {
    let (root, mut edits) = (super::future_path(folder)?, Edits::default());
    edits.write(root.join(MANIFEST), super::manifest());
    super::refuse_overwrites(&edits)?;
    super::add_ignores(&root, &mut edits);
    Ok(edits)
}

pub fn add(project: &Project, request: &AddRequest) -> Result<Edits, Diagnostics> {
    let (workspace, mut edits) = (project.workspace()?, Edits::default());
    let root = &workspace.root;
    let known = workspace.rigs.iter().filter_map(|(name, rig)| Some((name.clone(), rig.value.as_ref()?.spec.clone())));
    let mut rigs: Rigs = known.collect();

    let mut targets = Vec::new();
    for file in super::character_files(&request.targets, root)? {
        let (path, count) = (assets::absolute(&file)?, rigs.len());
        let known = rigs_of_asset(workspace, &path);
        if known.is_empty() {
            super::add_target(root, &path, &slashed(&file), &mut rigs, &mut edits)?;
            targets.extend(rigs[count..].iter().map(|(name, _)| name.clone()));
        }
        targets.extend(known);
    }
    let (sources, clips) = add_clips(root, request, &mut edits)?;
    for hierarchy in sources.hierarchies.iter().filter(|hierarchy| !has_rig(workspace, hierarchy)) {
        super::add_source(root, hierarchy, &mut rigs, &mut edits);
    }
    super::add_clip_files(root, &sources, &mut edits);
    super::refuse_overwrites(&edits)?;

    let named = request.rule.as_ref().map(|name| crate::rules::rule(workspace, name)).transpose()?;
    match named.or(workspace.exports.values().next()) {
        Some(document) => {
            let rule = Rule::compile(workspace, document).map_err(Diagnostics)?;
            extend_rule(&rule, TomlFile::of(workspace, document)?, &targets, &clips, &mut edits)?;
        }
        None => first_rule(workspace, targets, &clips, &mut edits),
    }
    super::refuse_links_out(root, &edits)?;
    Ok(edits)
}

/// The rigs whose asset is this file, or a copy of it.
fn rigs_of_asset(workspace: &Workspace, path: &Path) -> Vec<String> {
    let is_it = |asset: PathBuf| {
        asset.file_name() == path.file_name() && std::fs::read(&asset).ok() == std::fs::read(path).ok()
    };
    let rigs = workspace
        .rigs
        .values()
        .filter(|rig| workspace.asset_of(rig).and_then(Result::ok).is_some_and(|asset| is_it(workspace.path(&asset))));
    rigs.map(|rig| rig.name.clone()).collect()
}

fn has_rig(workspace: &Workspace, hierarchy: &Hierarchy) -> bool {
    let mut rigs = workspace.rigs.values().filter_map(|rig| rig.value.as_ref());
    rigs.any(|rig| {
        sources::is_like(rig.spec.space(), hierarchy.detection.rig.space())
            && adapt(&rig.spec, &hierarchy.skeleton).is_some()
    })
}

/// The formats that each name is taken in, by folder. Files that differ only in their format would have one output.
#[derive(Default)]
struct Formats {
    listed: HashSet<PathBuf>,
    by_name: HashMap<(PathBuf, String), HashSet<OsString>>,
}

impl Formats {
    fn of(&mut self, folder: &Path, file: &Path) -> &mut HashSet<OsString> {
        self.by_name.entry((folder.to_owned(), assets::stem(file).to_lowercase())).or_default()
    }

    fn add(&mut self, file: &Path) {
        if let Some((folder, extension)) = file.parent().zip(file.extension()).filter(|_| is_readable(file)) {
            self.of(folder, file).insert(extension.to_owned());
        }
    }

    fn has_namesake(&mut self, folder: &Path, file: &Path) -> bool {
        if self.listed.insert(folder.to_owned()) {
            std::fs::read_dir(folder).into_iter().flatten().flatten().for_each(|entry| self.add(&entry.path()));
        }
        self.of(folder, file).iter().any(|extension| Some(extension.as_os_str()) != file.extension())
    }
}

/// Returns the clips' files as the workspace will call them. A folder keeps its name below the workspace's clips.
fn add_clips(root: &Path, request: &AddRequest, edits: &mut Edits) -> Result<(Sources, Vec<String>), Diagnostic> {
    let (mut sources, mut formats, mut placed) = (Sources::default(), Formats::default(), Vec::new());
    let base = request.base.as_deref().map(assets::absolute).transpose()?;
    for path in &request.sources {
        let path = &assets::absolute(path)?;
        let (outer, clips_before) = (base.as_deref().or(path.parent()).unwrap_or(path), sources.clips);
        let options = ReadOptions { folders: vec![outer.to_owned(), root.to_owned()], ..ReadOptions::default() };
        for file in if path.is_dir() { sources::files_in(path, root) } else { vec![path.clone()] } {
            let (characters, side_files) = sources.add_file(&file, sources::survey(&file, &options), &options)?;
            if characters.is_empty() {
                continue;
            }
            let below = file.parent().and_then(|folder| folder.strip_prefix(outer).ok()).unwrap_or(Path::new(""));
            let mut folder = root.join(LOOSE_CLIPS).join(below);
            if formats.has_namesake(&folder, &file) {
                folder.push(file.extension().unwrap_or_default());
            }
            let place = if file.starts_with(root) { file } else { assets::copy_in(edits, &file, &side_files, &folder) };
            sources.performers.extend(characters.into_iter().flatten().map(|character| (place.clone(), character)));
            formats.add(&place);
            placed.push(place);
        }
        if sources.clips == clips_before {
            return Err(sources::no_clip(path));
        }
    }
    if sources.clips > 0 {
        edits.summary.push(format!("added {} clip{}", sources.clips, if sources.clips == 1 { "" } else { "s" }));
    }
    Ok((sources, placed.iter().map(|path| slashed(path.strip_prefix(root).unwrap_or(path))).collect()))
}

/// What `clips` needs in order to take a file.
fn glob_for(file: &str) -> String {
    if Path::new(file).starts_with(LOOSE_CLIPS) { format!("{LOOSE_CLIPS}/**/*") } else { file.to_owned() }
}

fn extend_rule(
    rule: &Rule,
    mut toml: TomlFile,
    targets: &[String],
    clips: &[String],
    edits: &mut Edits,
) -> Result<(), Diagnostic> {
    let globs: Vec<String> =
        clips.iter().filter(|file| rule.matched(file).is_none()).map(|file| glob_for(file)).collect();
    for (key, mut all, added) in
        [("targets", rule.spec().targets.clone(), targets), ("clips", rule.spec().clips.clone(), &globs)]
    {
        for name in added {
            if !all.contains(name) {
                toml.patch(&[key, &all.len().to_string()], Patch::Insert(name.as_str().into()))?;
                edits.summary.push(format!("{}: added {name} to `{key}`", toml.file));
                all.push(name.clone());
            }
        }
    }
    toml.save(edits)
}

/// There is none until the workspace has both a character and a clip.
fn first_rule(workspace: &Workspace, added: Vec<String>, clips: &[String], edits: &mut Edits) {
    let known = workspace.rigs.values().filter(|rig| workspace.asset_of(rig).is_some()).map(|rig| rig.name.clone());
    let targets: Vec<String> = known.chain(added).collect::<indexmap::IndexSet<_>>().into_iter().collect();
    let has_clips = !sources::files_in(&workspace.path(LOOSE_CLIPS), &workspace.root).is_empty();
    let globs = has_clips.then_some(LOOSE_CLIPS).into_iter().chain(clips.iter().map(String::as_str)).map(glob_for);
    let globs: Vec<String> = globs.collect::<indexmap::IndexSet<_>>().into_iter().collect();
    if targets.is_empty() || globs.is_empty() {
        return;
    }
    if !workspace.stacks.contains_key(STACK) {
        let stack = StackSpec::built_in("default").unwrap_or_default();
        edits.write(workspace.path(&Kind::Stack.file(STACK)), compose::stack(&stack));
    }

    let (file, batch) = (Kind::Export.file("clips"), Batch { globs, subfolder: None });
    edits.write(workspace.path(&file), super::export_rule(&batch, &Sources::default(), &targets, Format::Glb, false));
    edits.summary.push(format!("{file}: every clip, for {}", targets.join(", ")));
}
