//! The few things that a diff asks of git.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rigcast_config::Diagnostic;

pub(super) struct Revision {
    /// The top of the working tree.
    top: PathBuf,
    large_files: PathBuf,
    /// The object of each plain file, by its path in the working tree.
    pub blobs: HashMap<PathBuf, String>,
    /// The tracked paths that are not now as they were.
    pub changed: HashSet<PathBuf>,
}

pub(super) enum Content {
    Bytes(Vec<u8>),
    /// In Git LFS's local store.
    Stored(PathBuf),
    /// An LFS pointer whose object has not been fetched.
    Unfetched(Vec<u8>),
}

fn git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, Diagnostic> {
    let output = Command::new("git").current_dir(folder).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| {
        Diagnostic::error(format!("cannot run git: {error}")).with_help("install git, and put it on the PATH")
    })?;
    let complaint = || {
        Diagnostic::error(format!("git {} failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim()))
    };
    if output.status.success() { Ok(output.stdout) } else { Err(complaint()) }
}

fn text(folder: &Path, arguments: &[&str]) -> Result<String, Diagnostic> {
    Ok(String::from_utf8_lossy(&git(folder, arguments)?).trim_end_matches(['\n', '\r', '\0']).to_owned())
}

impl Revision {
    pub fn open(root: &Path, revision: &str) -> Result<Self, Diagnostic> {
        let up = text(root, &["rev-parse", "--show-cdup"])
            .map_err(|error| error.with_help("a diff needs the workspace to be in a git repository"))?;
        let top = root.ancestors().nth(up.matches("..").count()).unwrap_or(root).to_owned();
        let commit =
            text(&top, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
                .map_err(|_| {
                    Diagnostic::error(format!("git knows no revision \"{revision}\""))
                        .with_help("name a branch, a tag or a commit, such as main or HEAD~1")
                })?;
        let entry = |line: &str| {
            let (about, path) = line.split_once('\t')?;
            Some((top.join(path), about.strip_prefix("100")?.rsplit(' ').next()?.to_owned()))
        };
        let blobs = text(&top, &["ls-tree", "-r", "-z", &commit])?.split('\0').filter_map(entry).collect();
        let changed = text(&top, &["diff", "--name-only", "-z", "--no-renames", &commit, "--"])?;
        let changed = changed.split_terminator('\0').map(|path| top.join(path)).collect();
        let store = text(&top, &["config", "--default", "lfs", "lfs.storage"])?;
        let large_files = top.join(text(&top, &["rev-parse", "--git-common-dir"])?).join(store).join("objects");
        Ok(Self { top, large_files, blobs, changed })
    }

    pub fn content(&self, blob: &str) -> Result<Content, Diagnostic> {
        let bytes = git(&self.top, &["cat-file", "blob", blob])?;
        let pointer = bytes.starts_with(b"version https://git-lfs").then(|| String::from_utf8_lossy(&bytes));
        let hash =
            pointer.as_ref().and_then(|pointer| pointer.lines().find_map(|line| line.strip_prefix("oid sha256:")));
        let Some(hash) = hash.filter(|hash| hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
        else {
            return Ok(Content::Bytes(bytes));
        };
        let stored = self.large_files.join(&hash[..2]).join(&hash[2..4]).join(hash);
        Ok(if stored.is_file() { Content::Stored(stored) } else { Content::Unfetched(bytes) })
    }
}
