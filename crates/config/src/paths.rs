//! Paths as documents write them, and names that are safe to put into one.

use std::path::{Component, Path, PathBuf};

/// Whether a workspace file lies in one of the manifest's outside folders.
pub fn is_outside(file: &str) -> bool {
    file == ".." || file.starts_with("../") || file.starts_with('/') || file.as_bytes().get(1) == Some(&b':')
}

/// Resolves `.` and `..` without asking the disk.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            part => resolved.push(part),
        }
    }
    resolved
}

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `name` as one part of a path that is legal, and visible, on every system.
pub fn safe_name(name: &str) -> String {
    const MAX_BYTES: usize = 180;
    let is_illegal = |c: char| c.is_control() || matches!(c, '<' | '>' | ':' | '"' | '/' | '\\' | '|' | '?' | '*');
    let legal = if name.contains(is_illegal) { &name.replace(is_illegal, "_") } else { name };
    let trimmed = legal[..legal.floor_char_boundary(MAX_BYTES)].trim_matches([' ', '.']);
    if trimmed.is_empty() || is_device(trimmed) { format!("_{trimmed}") } else { trimmed.to_owned() }
}

/// Windows reserves these, with any extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end();
    let Some((word, number)) = stem.split_at_checked(3) else { return false };
    let is_any = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    match number.as_bytes() {
        [] => is_any(&["con", "prn", "aux", "nul"]),
        [digit] => digit.is_ascii_digit() && is_any(&["com", "lpt"]),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leaves_its_folder() {
        let names =
            ["mixamo.com", "Armature|Walk", "../x", "..", "CON", "com1.old", "a\\b", "C:x", ".git", "", "console"];
        let safe = ["mixamo.com", "Armature_Walk", "_x", "_", "_CON", "_com1.old", "a_b", "C_x", "git", "_", "console"];
        assert_eq!(names.map(safe_name), safe);
        assert_eq!(safe_name(&"é".repeat(500)).len(), 180);
    }
}
