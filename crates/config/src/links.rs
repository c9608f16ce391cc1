//! How far the links in a workspace are followed. A repository can carry a link that leads anywhere.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use rigcast_files::real_path;

use crate::{Diagnostic, MANIFEST, Workspace};

/// Whether git tracks each link that has been asked about. Asking starts a process.
pub(crate) type TrackedLinks = Arc<Mutex<HashMap<PathBuf, bool>>>;

impl Workspace {
    /// The real paths of the root and of the manifest's folders, which may themselves be links.
    pub fn real_folders(&self) -> Vec<PathBuf> {
        self.listed_folders().chain([self.root.as_path()]).flat_map(real_path).collect()
    }

    /// The real path of a file, if that lies in the workspace. The file need not exist.
    /// This is the rule for documents, and for any file that a client of the daemon names.
    pub fn confine(&self, file: &str) -> Result<PathBuf, Diagnostic> {
        let real = self.real_path_of(file)?;
        let is_document = |path: &Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        if !self.holds(&real, file) {
            Err(self.leads_outside(file, "a link"))
        } else if is_document(Path::new(file)) && !is_document(&real) {
            Err(Diagnostic::error("a link leads it to a file that is not TOML").in_file(file))
        } else {
            Ok(real)
        }
    }

    /// Whether a build may read or write there. Besides what [`Self::confine`] allows, it follows the links that
    /// the user has made on this machine, which are those that git does not track.
    pub fn check_links(&self, file: &str) -> Result<(), Diagnostic> {
        if self.holds(&self.real_path_of(file)?, file) {
            return Ok(());
        }
        for step in steps(file).filter(|step| self.path(step).is_symlink()) {
            if !self.holds(&self.real_path_of(step)?, step) && self.is_tracked(&self.path(step)) {
                return Err(self.leads_outside(step, "a link that came with the repository"));
            }
        }
        Ok(())
    }

    fn real_path_of(&self, file: &str) -> Result<PathBuf, Diagnostic> {
        real_path(&self.path(file))
            .map_err(|error| Diagnostic::error(format!("cannot be opened: {error}")).in_file(file))
    }

    /// A hidden folder, such as `.git`, counts as outside unless `file` names it outright.
    fn holds(&self, real: &Path, file: &str) -> bool {
        let is_in_view = |below: &Path| {
            let mut hidden = below.iter().filter(|part| part.as_encoded_bytes().starts_with(b"."));
            hidden.all(|part| file.split('/').any(|named| named == part && named != ".."))
        };
        self.real_folders().iter().any(|folder| real.strip_prefix(folder).is_ok_and(is_in_view))
    }

    fn leads_outside(&self, file: &str, what: &str) -> Diagnostic {
        let link = steps(file).find(|step| self.path(step).is_symlink()).unwrap_or(file);
        Diagnostic::error(format!("{what} leads it out of the workspace"))
            .in_file(file)
            .with_help(format!("if you trust where it leads, name it in {MANIFEST}: folders = [\"{link}\"]"))
    }

    fn is_tracked(&self, link: &Path) -> bool {
        let ask = || {
            let mut git = Command::new("git");
            // The first setting keeps the repository's own settings from starting a program. With that off, the
            // second is safe, and it gets an answer where another user owns the checkout, as in most containers.
            git.args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*", "--literal-pathspecs", "ls-files", "-z"]);
            git.arg("--").args(link.file_name()).current_dir(link.with_file_name(""));
            git.stdin(Stdio::null()).output().is_ok_and(|answer| !answer.stdout.is_empty())
        };
        *self.tracked_links.lock().entry(link.to_owned()).or_insert_with(ask)
    }
}

/// Each folder on the way to a file, and then the file.
fn steps(file: &str) -> impl Iterator<Item = &str> {
    file.match_indices('/').map(|(end, _)| &file[..end]).chain([file]).filter(|step| !step.is_empty())
}
