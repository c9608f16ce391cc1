//! Reading a character or a clip, and bringing its files into a workspace.

use std::path::{Component, Path, PathBuf};

use rigcast_anim::Skeleton;
use rigcast_autorig::{Detection, match_joints};
use rigcast_config::{Diagnostic, slashed};
use rigcast_formats::{Asset, Pick, ReadOptions};
use rigcast_rig::{joint_labels, nearest_joint_name};

use crate::{Change, Edits};

pub(crate) fn absolute(path: &Path) -> Result<PathBuf, Diagnostic> {
    let unopened = |error| Diagnostic::error(format!("cannot be opened: {error}")).in_file(slashed(path));
    let whole = std::path::absolute(path).map_err(unopened)?;
    // A link to a file keeps its own name and place.
    match (whole.parent(), whole.file_name()) {
        (Some(folder), Some(name)) if whole.is_file() => Ok(dunce::canonicalize(folder).map_err(unopened)?.join(name)),
        _ => dunce::canonicalize(whole).map_err(unopened),
    }
}

pub(crate) type Reader = fn(&Path, &ReadOptions) -> Result<Asset, rigcast_formats::Error>;

/// `file` is what messages call it.
pub(crate) fn read(reader: Reader, path: &Path, file: &str, options: &ReadOptions) -> Result<Asset, Diagnostic> {
    reader(path, options).map_err(|error| Diagnostic::error(error.message).in_file(file))
}

/// Each character of a file, with what a document must call it where there are several.
pub(crate) fn read_each(
    reader: Reader,
    path: &Path,
    file: &str,
    options: &ReadOptions,
) -> Result<Vec<(Option<String>, Asset)>, Diagnostic> {
    let picked = |character: Pick| read(reader, path, file, &ReadOptions { character, ..options.clone() });
    let whole = picked(Pick::All)?;
    if whole.characters.len() < 2 {
        return Ok(vec![(None, whole)]);
    }
    let one = |(index, name): (usize, &String)| {
        let is_unique = whole.characters.iter().filter(|other| *other == name).count() == 1;
        let name = if is_unique { name.clone() } else { (index + 1).to_string() };
        Ok((Some(name.clone()), picked(Pick::Named(name))?))
    };
    whole.characters.iter().enumerate().map(one).collect()
}

pub(crate) fn detect(asset: &Asset, file: &str) -> Result<Detection, Diagnostic> {
    rigcast_autorig::detect(&asset.scene).map_err(|error| Diagnostic::error(error.to_string()).in_file(file))
}

/// By any spelling that a rig could use.
pub(crate) fn find_joint(skeleton: &Skeleton, name: &str) -> Result<usize, Diagnostic> {
    let found = match_joints(&[name.to_owned()].into(), skeleton).get(name).map(|found| found.0);
    found.ok_or_else(|| {
        let labels = joint_labels(skeleton);
        let suggestion = nearest_joint_name(name, labels.iter().map(String::as_str)).map(str::to_owned);
        let error = Diagnostic::error(format!("no joint \"{name}\"")).with_help("`rigcast inspect` lists the joints");
        Diagnostic { suggestion, ..error }
    })
}

/// What the user should know of a detection, placed in `file`.
pub(crate) fn diagnostics_of(detection: &Detection, file: &str) -> Vec<Diagnostic> {
    let uncertainties = detection.uncertainties.iter().map(|uncertainty| Diagnostic::warning(uncertainty.to_string()));
    uncertainties
        .chain(detection.notes.iter().map(Diagnostic::note))
        .map(|diagnostic| diagnostic.in_file(file))
        .collect()
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// `name`, `name-2`, `name-3` and so on.
pub(crate) fn numbered(name: &str) -> impl Iterator<Item = String> + '_ {
    (1..).map(move |number| if number == 1 { name.to_owned() } else { format!("{name}-{number}") })
}

/// Whether a copy of `from` can go to `to`: nothing is there or planned, or the same bytes are.
pub(crate) fn is_free(edits: &Edits, from: &Path, to: &Path) -> bool {
    let clashes = |(path, change): (&PathBuf, &Change)| {
        path.as_os_str().eq_ignore_ascii_case(to) && *change != Change::CopyFrom(from.to_owned())
    };
    !edits.files.iter().any(clashes) && (!to.exists() || std::fs::read(to).ok() == std::fs::read(from).ok())
}

/// Plans a copy of a file into `folder`, with its side files laid out around it as they are now.
/// Returns where it will be.
pub(crate) fn copy_in(edits: &mut Edits, from: &Path, side_files: &[PathBuf], folder: &Path) -> PathBuf {
    let sides = side_files.iter().filter(|side| side.is_file()).filter_map(|side| absolute(side).ok());
    let files: Vec<PathBuf> = [from.to_owned()].into_iter().chain(sides).collect();
    let base = from.ancestors().skip(1).find(|base| files.iter().all(|file| file.starts_with(base))).unwrap_or(from);
    let below = |file: &PathBuf| -> PathBuf {
        file.strip_prefix(base)
            .unwrap_or(file)
            .components()
            .filter(|part| matches!(part, Component::Normal(_)))
            .collect()
    };
    let name = stem(from);
    let folders = [folder.to_owned()].into_iter().chain(numbered(&name).map(|name| folder.join(name)));
    let mut free =
        folders.filter(|destination| files.iter().all(|file| is_free(edits, file, &destination.join(below(file)))));
    let destination = free.next().unwrap_or_else(|| folder.to_owned());
    edits.files.extend(files.iter().map(|file| (destination.join(below(file)), Change::CopyFrom(file.clone()))));
    destination.join(below(&files[0]))
}
