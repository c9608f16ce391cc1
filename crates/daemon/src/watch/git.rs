//! Returns whether git is in the middle of changing the work tree.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// An older lock was left by a crash, or is held while someone writes a commit message.
const OLDEST_LOCK: Duration = Duration::from_secs(60);

pub fn is_busy(root: &Path) -> bool {
    let made = git_folder(root).and_then(|folder| fs::metadata(folder.join("index.lock")).ok()?.modified().ok());
    made.is_some_and(|made| made.elapsed().unwrap_or_default() < OLDEST_LOCK)
}

/// In a submodule or a linked work tree, `.git` is a file that names the folder.
fn git_folder(root: &Path) -> Option<PathBuf> {
    let top = root.ancestors().find(|folder| folder.join(".git").exists())?;
    let pointer = fs::read_to_string(top.join(".git")).unwrap_or_default();
    Some(top.join(pointer.strip_prefix("gitdir:").map_or(".git", str::trim)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_lock_of_a_linked_work_tree_from_a_folder_within() {
        let top = tempfile::tempdir().unwrap();
        let (root, git) = (top.path().join("tree/animation"), top.path().join("store"));
        [&root, &git].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::write(top.path().join("tree/.git"), "gitdir: ../store\n").unwrap();
        assert!(!is_busy(&root));
        let lock = fs::File::create(git.join("index.lock")).unwrap();
        assert!(is_busy(&root));
        lock.set_modified(std::time::SystemTime::now() - 2 * OLDEST_LOCK).unwrap();
        assert!(!is_busy(&root));
    }
}
