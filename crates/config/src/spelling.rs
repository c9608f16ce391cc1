//! Letter case and Unicode form in paths, which Windows and macOS disregard in part, and Linux does not.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// The same for all names that some system takes for one file.
pub fn folded(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_lowercase().nfc().collect() }
}

/// The rest of `path`, if this system takes it to lie in `folder`.
pub(crate) fn below<'a>(folder: &Path, path: &'a Path) -> Option<&'a Path> {
    if let Ok(rest) = path.strip_prefix(folder) {
        return Some(rest);
    }
    let (mut parts, fold) =
        (path.components(), |part: std::path::Component| folded(&part.as_os_str().to_string_lossy()));
    let is_same = |own| parts.next().is_some_and(|part| fold(part) == fold(own));
    (cfg!(any(windows, target_os = "macos")) && folder.components().all(is_same)).then_some(parts.as_path())
}

/// `file` as the disk spells it, as far as it exists. `folder` is where it starts.
pub(crate) fn as_on_disk(folder: &Path, file: &str) -> String {
    let mut folder: PathBuf = folder.to_owned();
    let respell = |part: &str| {
        let name = entry_named(&folder, part).unwrap_or_else(|| part.to_owned());
        folder.push(&name);
        name
    };
    file.split('/').map(respell).collect::<Vec<_>>().join("/")
}

/// The folder is listed only where asking for the name itself does not settle it.
fn entry_named(folder: &Path, name: &str) -> Option<String> {
    let (path, wanted) = (folder.join(name), folded(name));
    let is_meant = |found: &String| folded(found) == wanted;
    match path.symlink_metadata() {
        Ok(_) if cfg!(target_os = "linux") => return None,
        Ok(found) if !found.is_symlink() => {
            return dunce::canonicalize(path).ok()?.file_name()?.to_str().map(str::to_owned).filter(is_meant);
        }
        _ => {}
    }
    let names = std::fs::read_dir(folder).ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    <[String; 1]>::try_from(names.filter(is_meant).collect::<Vec<_>>()).ok().map(|[only]| only)
}
