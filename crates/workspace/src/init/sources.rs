//! The clips that a new workspace starts with: where each will lie, and the rigs that they need.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rigcast_anim::{JointKind, Skeleton, Space};
use rigcast_autorig::Detection;
use rigcast_config::{Diagnostic, Severity, safe_name, slashed};
use rigcast_formats::{Asset, Pick, ReadOptions, is_readable, read};

use crate::{Change, Edits, assets};

pub(super) const LOOSE_CLIPS: &str = "assets/clips";

/// Files that one export rule takes, and what keeps their outputs apart from other rules'.
#[derive(Default)]
pub(super) struct Batch {
    pub globs: Vec<String>,
    pub subfolder: Option<String>,
}

/// Clips that one rig serves.
pub(super) struct Hierarchy {
    bones: Bones,
    pub skeleton: Skeleton,
    pub detection: Detection,
    pub first_file: PathBuf,
    pub files: usize,
}

#[derive(Default)]
pub(super) struct Sources {
    /// The first is the main rule's.
    pub batches: Vec<Batch>,
    pub exclude: Vec<String>,
    pub hierarchies: Vec<Hierarchy>,
    pub clips: usize,
    /// Each character of each file that holds several, with that file's place in the workspace.
    pub performers: Vec<(PathBuf, String)>,
}

/// Each bone's name and its parent's, namespaces aside, in order of name.
type Bones = Vec<(String, Option<String>)>;

/// What is kept of a file, so that a large folder is never in memory at once.
pub(super) struct Survey {
    /// Where the file holds several.
    character: Option<String>,
    bones: Bones,
    clips: usize,
    side_files: Vec<PathBuf>,
    detection: Result<Detection, Diagnostic>,
}

/// A folder, or one file, of the workspace, and the source files in it.
struct Group {
    path: PathBuf,
    is_folder: bool,
    files: Vec<PathBuf>,
}

fn bones(skeleton: &Skeleton) -> Bones {
    let is_bone = |&joint: &usize| skeleton.joints()[joint].kind == JointKind::Bone;
    let bare = |joint: usize| skeleton.name(joint).rsplit([':', '|']).next().unwrap_or_default().to_owned();
    let entry = |joint: usize| (bare(joint), skeleton.parent(joint).filter(is_bone).map(bare));
    let mut bones: Bones = (0..skeleton.len()).filter(is_bone).map(entry).collect();
    bones.sort_unstable();
    bones
}

/// One for each character of the file.
pub(super) fn survey(path: &Path, options: &ReadOptions) -> Result<Vec<Survey>, Diagnostic> {
    let file = slashed(path);
    let characters = assets::read_each(read, path, &file, &ReadOptions { meshes: false, ..options.clone() })?;
    let survey = |(character, asset): (Option<String>, Asset)| {
        let (bones, clips) = (bones(&asset.scene.skeleton), asset.scene.clips.len());
        Survey { character, bones, clips, detection: assets::detect(&asset, &file), side_files: asset.side_files }
    };
    Ok(characters.into_iter().map(survey).collect())
}

/// The readable files below a folder, less hidden ones and those of the workspace being made.
pub(super) fn files_in(folder: &Path, root: &Path) -> Vec<PathBuf> {
    let is_ours = |path: &Path| (path == root && folder != root) || path == root.join("out");
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !(entry.file_name().as_encoded_bytes().starts_with(b".") || is_ours(entry.path()))
    });
    walk.flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(|e| e.into_path())
        .filter(|p| is_readable(p))
        .collect()
}

pub(super) fn gather(root: &Path, given: &[PathBuf], edits: &mut Edits) -> Result<Sources, Diagnostic> {
    let mut paths: Vec<PathBuf> = given.iter().map(|path| assets::absolute(path)).collect::<Result<_, _>>()?;
    let all = paths.clone();
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()) && !all.iter().any(|other| other != path && path.starts_with(other)));

    let mut sources = Sources::default();
    let mut groups: Vec<Group> = Vec::new();
    for path in &paths {
        let is_folder = path.is_dir();
        let files = if is_folder { files_in(path, root) } else { vec![path.clone()] };
        let options = ReadOptions { folders: vec![path.clone(), root.to_owned()], ..ReadOptions::default() };
        let surveys: Vec<_> = files.par_iter().map(|file| survey(file, &options)).collect();
        let destination = match path.starts_with(root) {
            true => path.clone(),
            false if is_folder => free_folder(root, path, &groups),
            false => root.join(LOOSE_CLIPS),
        };
        let (clips_before, mut placed) = (sources.clips, Vec::new());
        for (file, surveys) in files.iter().zip(surveys) {
            let (characters, side_files) = match sources.add_file(file, surveys, &options) {
                Ok(added) => added,
                Err(error) if !is_folder => return Err(error),
                Err(error) => {
                    let error = error.with_help("it is left out of the export rule");
                    edits.diagnostics.push(Diagnostic { severity: Severity::Warning, ..error });
                    Default::default()
                }
            };
            match (!characters.is_empty(), file.strip_prefix(root)) {
                (false, inside) => sources.exclude.extend(inside.map(slashed)),
                (true, Ok(_)) => placed.push(file.clone()),
                (true, Err(_)) if is_folder => placed.push(copy_below(edits, path, &destination, file, &side_files)),
                (true, Err(_)) => placed.push(assets::copy_in(edits, file, &side_files, &destination)),
            }
            let performer = |character| Some((placed.last()?.clone(), character?));
            sources.performers.extend(characters.into_iter().filter_map(performer));
        }
        if sources.clips == clips_before {
            return Err(no_clip(path));
        }
        match groups.iter_mut().find(|group| group.path == destination) {
            Some(group) => group.files.extend(placed),
            None => {
                groups.push(Group { is_folder: is_folder || destination != *path, path: destination, files: placed })
            }
        }
    }
    if groups.iter().any(|group| group.path == root) {
        sources.exclude.extend(["out".to_owned(), crate::new_rig::CHARACTERS.to_owned()]);
    }
    sources.batches = batches(root, &groups);
    Ok(sources)
}

pub(super) fn no_clip(path: &Path) -> Diagnostic {
    let what = if path.is_dir() { "no file in this folder holds a clip" } else { "holds no clip" };
    let help =
        "a source is a glTF, GLB, FBX, BVH, VRMA, USD or SMPL (.npz) file with motion in it, or a folder of them";
    Diagnostic::error(what).in_file(slashed(path)).with_help(help)
}

/// A hierarchy saved in other axes or units needs its own rig.
pub(super) fn is_like(a: Space, b: Space) -> bool {
    a.up == b.up && (0.5..2.0).contains(&(a.unit / b.unit))
}

fn free_folder(root: &Path, from: &Path, groups: &[Group]) -> PathBuf {
    let name = safe_name(&from.file_name().unwrap_or_default().to_string_lossy());
    let is_free = |destination: &PathBuf| {
        !destination.exists()
            && !destination.ends_with("characters")
            && groups.iter().all(|group| group.path != *destination)
    };
    assets::numbered(&name).map(|name| root.join("assets").join(name)).find(is_free).unwrap_or_default()
}

/// Plans the copy of one file of a folder, which keeps its place below `destination`.
fn copy_below(edits: &mut Edits, folder: &Path, destination: &Path, file: &Path, side_files: &[PathBuf]) -> PathBuf {
    let sides: Vec<PathBuf> = side_files.iter().filter_map(|side| assets::absolute(side).ok()).collect();
    let place = |file: &Path| file.strip_prefix(folder).ok().map(|below| destination.join(below));
    match place(file).filter(|_| sides.iter().all(|side| side.starts_with(folder))) {
        Some(copy) => {
            let files = sides.into_iter().chain([file.to_owned()]);
            edits.files.extend(files.filter_map(|file| Some((place(&file)?, Change::CopyFrom(file)))));
            copy
        }
        None => assets::copy_in(edits, file, side_files, destination),
    }
}

impl Sources {
    /// Returns each of the file's characters that has clips, and its side files.
    pub fn add_file(
        &mut self,
        file: &Path,
        surveys: Result<Vec<Survey>, Diagnostic>,
        options: &ReadOptions,
    ) -> Result<(Vec<Option<String>>, Vec<PathBuf>), Diagnostic> {
        let surveys = surveys?;
        let side_files = surveys[0].side_files.clone();
        let with_clips = surveys.into_iter().filter(|survey| survey.clips > 0);
        Ok((with_clips.map(|survey| self.add(file, survey, options)).collect::<Result<_, _>>()?, side_files))
    }

    /// Returns the survey's character.
    fn add(&mut self, file: &Path, survey: Survey, options: &ReadOptions) -> Result<Option<String>, Diagnostic> {
        let detection = survey.detection?;

        let is_same = |known: &&mut Hierarchy| {
            known.bones == survey.bones && is_like(known.detection.rig.space(), detection.rig.space())
        };
        match self.hierarchies.iter_mut().find(is_same) {
            Some(known) => known.files += 1,
            None => {
                // The skin is evidence too, and worth reading once.
                let character = survey.character.clone().map_or(Pick::Only, Pick::Named);
                let skinned = assets::read(read, file, "", &ReadOptions { character, ..options.clone() }).ok();
                let detection = skinned.as_ref().and_then(|asset| assets::detect(asset, "").ok()).unwrap_or(detection);
                let skeleton = skinned.map(|asset| asset.scene.skeleton).unwrap_or_default();
                self.hierarchies.push(Hierarchy {
                    bones: survey.bones,
                    skeleton,
                    detection,
                    first_file: file.into(),
                    files: 1,
                });
            }
        }
        self.clips += survey.clips;
        Ok(survey.character)
    }
}

/// One rule for all, but for files whose outputs would take the names of others'.
fn batches(root: &Path, groups: &[Group]) -> Vec<Batch> {
    let mut batches = vec![Batch::default()];
    let mut taken: HashSet<String> = HashSet::new();
    for group in groups {
        let folder = slashed(group.path.strip_prefix(root).unwrap_or(&group.path));
        let glob = |ending: &str| match group.is_folder {
            true => format!("{folder}/**/*{ending}").trim_start_matches('/').to_owned(),
            false => folder.clone(),
        };
        let mut by_extension: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for file in &group.files {
            let below = file.strip_prefix(&group.path).ok().filter(|_| group.is_folder);
            let clip = below.map_or_else(|| assets::stem(file), |below| slashed(&below.with_extension("")));
            let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            by_extension.entry(extension).or_default().push(clip.to_lowercase());
        }
        let (mut plain, mut clashes) = (Vec::new(), false);
        for (extension, clips) in by_extension {
            if clips.iter().any(|clip| taken.contains(clip)) {
                let name = safe_name(&format!("{}-{extension}", assets::stem(&group.path))).replace(['{', '}'], "_");
                let is_new = |name: &String| batches.iter().all(|batch| batch.subfolder.as_ref() != Some(name));
                let subfolder = assets::numbered(&name).find(is_new);
                batches.push(Batch { globs: vec![glob(&format!(".{extension}"))], subfolder });
                clashes = true;
            } else {
                taken.extend(clips);
                plain.push(glob(&format!(".{extension}")));
            }
        }
        batches[0].globs.extend(if clashes { plain } else { vec![glob("")] });
    }
    batches
}
