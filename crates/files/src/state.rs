//! `.rigcast/`, where no link is followed: a repository could carry one that leads anywhere.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::links::remove_link;
use crate::{Error, Writer};

pub const STATE_FOLDER: &str = ".rigcast";

/// Names start at the folder and have `/` between their parts. To a reader a link is no file, and a writer removes it.
#[derive(Clone, Debug)]
pub struct StateFolder(PathBuf);

impl StateFolder {
    pub fn of_workspace(root: &Path) -> Self {
        Self(root.join(STATE_FOLDER))
    }

    /// Any folder whose parent exists.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// It is known to be no link only after [`Self::make_folder`].
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The state folder, and each path from there down to `name`.
    fn steps(&self, name: &str) -> Vec<PathBuf> {
        let mut steps = vec![self.0.clone()];
        for part in name.split_terminator('/') {
            steps.push(steps[steps.len() - 1].join(part));
        }
        steps
    }

    /// The path of a file or folder that is there, with no link on the way.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let is_plain = |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| found.is_dir() || found.is_file());
        Some(self.steps(name)).filter(|steps| steps.iter().all(is_plain))?.pop()
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        fs::read(self.find(name).ok_or(ErrorKind::NotFound)?)
    }

    /// Makes a folder if it is not there. The empty name stands for the state folder itself.
    pub fn make_folder(&self, name: &str) -> io::Result<PathBuf> {
        let mut steps = self.steps(name);
        for folder in &steps {
            match folder.symlink_metadata() {
                Ok(found) if found.is_dir() => continue,
                Ok(found) if found.is_symlink() => remove_link(folder)?,
                Ok(_) => return Err(io::Error::other(format!("{} is a file, not a folder", folder.display()))),
                Err(_) => {}
            }
            match fs::create_dir(folder) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        Ok(steps.pop().unwrap_or_default())
    }

    fn make_room_for(&self, name: &str) -> io::Result<PathBuf> {
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
        let path = self.make_folder(folder)?.join(file);
        if path.symlink_metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            remove_link(&path)?;
        }
        Ok(path)
    }

    /// Opens a lock or a log, which is made if need be and is written at its end.
    pub fn open(&self, name: &str) -> io::Result<File> {
        // Windows locks only a file that is open for reading or writing, which appending alone is not.
        File::options().create(true).append(true).read(true).open(self.make_room_for(name)?)
    }

    /// Empties a log in place, since a process has it open.
    pub fn truncate(&self, name: &str) -> io::Result<()> {
        File::create(self.make_room_for(name)?).map(drop)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        Writer::without_inputs().write(&self.make_room_for(name)?, bytes)
    }

    /// Writes a file that only its owner can read.
    pub fn write_private(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        Writer::without_inputs().private().write(&self.make_room_for(name)?, bytes)
    }

    pub fn remove(&self, name: &str) -> Result<(), Error> {
        self.find(name).map_or(Ok(()), |path| Writer::without_inputs().remove(&path))
    }
}
