//! Works out which real folders to watch for the paths that a build reads, and what an event means.
//!
//! Folders are watched rather than files, since editors replace files. Each folder on the way to a
//! path is watched too, so that a path that is missing, moved or linked elsewhere is noticed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use notify::RecursiveMode;

/// What a build depends on, by absolute paths as the workspace spells them, links unresolved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WatchedPaths {
    /// Files that were read, or looked for.
    pub inputs: BTreeSet<PathBuf>,
    /// Folders in which a new file, at any depth, may be an input.
    pub trees: BTreeSet<PathBuf>,
    /// Files that we write.
    pub outputs: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Output,
    /// A folder or link that other paths go through. When it changes, the watches may be wrong.
    Ancestor,
}

#[derive(Default)]
pub struct Coverage {
    root: PathBuf,
    pub watches: BTreeMap<PathBuf, RecursiveMode>,
    roles: HashMap<PathBuf, Role>,
    trees: HashSet<PathBuf>,
    /// A real path that was reached by a link or from outside the root, and how the workspace spells it.
    spellings: HashMap<PathBuf, PathBuf>,
    resolved: HashMap<PathBuf, Option<PathBuf>>,
}

impl Coverage {
    /// `root` is canonical.
    pub fn new(root: &Path, watched: &WatchedPaths) -> Self {
        let mut coverage = Self { root: root.to_owned(), ..Self::default() };
        coverage.roles.insert(root.to_owned(), Role::Ancestor);
        for tree in &watched.trees {
            coverage.cover_tree(tree);
        }
        for (files, role) in [(&watched.inputs, Role::Input), (&watched.outputs, Role::Output)] {
            coverage.cover_files(files, role);
        }
        let all = std::mem::take(&mut coverage.watches);
        let is_within_another =
            |folder: &Path| folder.ancestors().skip(1).any(|above| all.get(above) == Some(&RecursiveMode::Recursive));
        coverage.watches = all.clone().into_iter().filter(|(folder, _)| !is_within_another(folder)).collect();
        coverage.resolved = HashMap::new();
        coverage
    }

    /// What a real path is to the build; `None` for swap files, backups and other bystanders.
    pub fn role(&self, path: &Path, may_be_input: fn(&Path) -> bool) -> Option<Role> {
        if let Some(&role) = self.roles.get(path) {
            return Some(role);
        }
        let below =
            path.ancestors().find(|tree| self.trees.contains(*tree)).and_then(|tree| path.strip_prefix(tree).ok())?;
        if below.iter().any(|name| is_hidden(name.as_ref())) {
            None
        } else if path.is_dir() || path.is_symlink() {
            Some(Role::Ancestor)
        } else {
            may_be_input(path).then_some(Role::Input)
        }
    }

    /// A real path as the workspace spells it.
    pub fn spelling(&self, path: &Path) -> PathBuf {
        let respell = |above: &Path| Some(self.spellings.get(above)?.join(path.strip_prefix(above).ok()?));
        path.ancestors().find_map(respell).map_or_else(|| path.to_owned(), |spelled| spelled.components().collect())
    }

    fn cover_tree(&mut self, tree: &Path) {
        let Some(real) = self.cover_folder(tree) else { return };
        if !real.is_dir() || !self.trees.insert(real.clone()) {
            return;
        }
        // A tree that holds git's folder or our cache is watched a subfolder at a time, to leave those out.
        let whole = [".git", rigcast_files::STATE_FOLDER].iter().all(|name| !real.join(name).is_dir());
        self.watches.insert(real.clone(), if whole { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive });
        let walk = walkdir::WalkDir::new(&real).min_depth(1).max_depth(if whole { usize::MAX } else { 1 });
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.file_name().as_ref())).flatten() {
            if entry.path_is_symlink() || (!whole && entry.file_type().is_dir()) {
                self.cover_tree(&tree.join(entry.path().strip_prefix(&real).unwrap_or(entry.path())));
            }
        }
    }

    /// Lists each folder once, rather than asking of every file whether it is a link.
    fn cover_files(&mut self, files: &BTreeSet<PathBuf>, role: Role) {
        let mut by_folder: IndexMap<&OsStr, Vec<&PathBuf>> = IndexMap::new();
        for (folder, file) in files.iter().filter_map(|file| Some((file.parent()?, file))) {
            by_folder.entry(folder.as_os_str()).or_default().push(file);
        }
        for (folder, files) in by_folder {
            let Some(real) = self.cover_folder(Path::new(folder)) else { continue };
            let entries = fs::read_dir(&real).into_iter().flatten().flatten();
            let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
            let links: HashSet<OsString> = links.map(|link| link.file_name()).collect();
            for (name, file) in files.into_iter().filter_map(|file| Some((file.file_name()?, file))) {
                if links.contains(name) {
                    self.cover(file, role);
                } else {
                    self.roles.insert(real.join(name), role);
                }
            }
            self.watches.entry(real).or_insert(RecursiveMode::NonRecursive);
        }
    }

    fn cover_folder(&mut self, folder: &Path) -> Option<PathBuf> {
        if folder == self.root {
            return Some(self.root.clone());
        }
        if let Some(known) = self.resolved.get(folder) {
            return known.clone();
        }
        let inside = folder.starts_with(&self.root) && folder.components().all(|part| part != Component::ParentDir);
        let real =
            if inside { self.cover(folder, Role::Ancestor) } else { self.cover_far(folder, folder, Role::Ancestor) };
        self.resolved.insert(folder.to_owned(), real.clone());
        real
    }

    /// Returns the real path, if it exists.
    fn cover(&mut self, path: &Path, role: Role) -> Option<PathBuf> {
        let entry = self.cover_folder(path.parent()?)?.join(path.file_name()?);
        let found = fs::symlink_metadata(&entry);
        if found.as_ref().is_ok_and(|found| found.is_symlink()) {
            self.mark(&entry, Role::Ancestor);
            return self.cover_far(&entry.parent()?.join(fs::read_link(&entry).ok()?), path, role);
        }
        self.mark(&entry, role);
        found.ok().map(|_| entry)
    }

    /// Covers the end of a path that leaves the root or follows a link, or else its first missing part.
    fn cover_far(&mut self, path: &Path, spelled: &Path, role: Role) -> Option<PathBuf> {
        let (existing, real) = path.ancestors().find_map(|above| Some((above, dunce::canonicalize(above).ok()?)))?;
        if let Some(missing) = path.strip_prefix(existing).ok()?.iter().next() {
            self.mark(&real.join(missing), Role::Ancestor);
            return None;
        }
        self.mark(&real, role);
        // A link back into what is watched already, such as a cycle, renames nothing.
        if !spelled.starts_with(&real) && !real.ancestors().any(|above| self.trees.contains(above)) {
            self.spellings.entry(real.clone()).or_insert_with(|| spelled.to_owned());
        }
        Some(real)
    }

    fn mark(&mut self, entry: &Path, role: Role) {
        self.roles.insert(entry.to_owned(), role);
        if let Some(folder) = entry.parent().filter(|folder| !self.watches.contains_key(*folder)) {
            self.watches.insert(folder.to_owned(), RecursiveMode::NonRecursive);
        }
    }
}

fn is_hidden(name: &Path) -> bool {
    name.as_os_str().as_encoded_bytes().starts_with(b".")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cover(folders: &[&str], trees: &[&str], prepare: impl Fn(&Path)) -> (tempfile::TempDir, PathBuf, Coverage) {
        let top = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(top.path()).unwrap().join("root");
        folders.iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
        prepare(&root);
        let watched = WatchedPaths {
            inputs: [root.join("rigcast.toml")].into(),
            trees: trees.iter().map(|tree| root.join(tree).components().collect()).collect(),
            outputs: [root.join("clips/made.bvh")].into(),
        };
        let coverage = Coverage::new(&root, &watched);
        (top, root, coverage)
    }

    fn role(coverage: &Coverage, path: PathBuf) -> Option<Role> {
        coverage.role(&path, |path| path.extension().is_some_and(|extension| extension == "bvh"))
    }

    #[test]
    fn only_what_a_build_reads_is_watched() {
        let (_top, root, coverage) = cover(&["clips/a", "target", ".git"], &["clips", "later/on"], |_| {});
        let expected = [(root.clone(), RecursiveMode::NonRecursive), (root.join("clips"), RecursiveMode::Recursive)];
        assert_eq!(coverage.watches, expected.into());
        for (path, expected) in [
            ("clips/a/new.bvh", Some(Role::Input)),
            ("clips/made.bvh", Some(Role::Output)),
            ("clips/a", Some(Role::Ancestor)),
            ("later", Some(Role::Ancestor)),
            ("clips/._new.bvh", None),
            ("clips/new.bvh~", None),
            ("target", None),
        ] {
            assert_eq!(role(&coverage, root.join(path)), expected, "{path}");
        }
    }

    #[test]
    fn a_glob_from_the_root_leaves_git_alone() {
        let (_top, root, coverage) = cover(&["clips", ".git/objects"], &[""], |_| {});
        assert_eq!(coverage.watches.keys().collect::<Vec<_>>(), [&root, &root.join("clips")]);
        assert_eq!(coverage.watches[&root], RecursiveMode::NonRecursive);
    }

    #[cfg(unix)]
    #[test]
    fn links_lead_to_their_targets_and_never_round_in_circles() {
        let (_top, root, coverage) = cover(&["clips", "../share"], &["clips"], |root| {
            for (link, target) in [("shared", "../../share"), ("cycle", "."), ("broken", "../../gone/x"), ("me", "me")]
            {
                std::os::unix::fs::symlink(target, root.join("clips").join(link)).unwrap();
            }
        });
        let share = root.with_file_name("share");
        assert_eq!(coverage.watches[&share], RecursiveMode::Recursive);
        assert_eq!(coverage.spelling(&share.join("walk.bvh")), root.join("clips/shared/walk.bvh"));
        assert_eq!(coverage.spelling(&root.join("clips/walk.bvh")), root.join("clips/walk.bvh"));
        assert_eq!(role(&coverage, root.with_file_name("gone")), Some(Role::Ancestor));
    }
}
