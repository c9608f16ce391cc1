//! Writes, appends to and removes one file.

use std::borrow::Cow;
use std::fs::{self, File, Metadata};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::in_use::when_free;
use crate::{Error, Inputs, real_path, temporary};

#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    inputs: Option<&'a Inputs>,
    named_by_user: bool,
    private: bool,
    /// The bytes that the file must still hold; within that, `None` if it must still be absent.
    expected: Option<Option<&'a [u8]>>,
}

impl<'a> Writer<'a> {
    /// A writer that leaves these files alone.
    pub fn protecting(inputs: &'a Inputs) -> Self {
        Self { inputs: Some(inputs), ..Self::without_inputs() }
    }

    /// For a file that cannot be an input, such as a cache entry, or that is meant to be one, such as a rig under edit.
    pub fn without_inputs() -> Self {
        Self { inputs: None, named_by_user: false, private: false, expected: None }
    }

    /// The user typed this very path, so a link, a pipe or a device there is written through.
    pub fn named_by_user(self) -> Self {
        Self { named_by_user: true, ..self }
    }

    /// Only its owner can read the file.
    pub fn private(self) -> Self {
        Self { private: true, ..self }
    }

    /// Writes only if the file still holds these bytes or, with none, is still absent.
    /// Such a file is someone's work and cannot be built again, so it is also flushed to the disk.
    pub fn if_unchanged(self, expected: Option<&'a [u8]>) -> Self {
        Self { expected: Some(expected), ..self }
    }

    /// Returns whether [`Self::write`] would refuse, so that several files can be tried before any is written.
    pub fn check(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        if self.is_stream(path) { Ok(()) } else { self.needs_writing(&self.destination(path)?, bytes).map(drop) }
    }

    /// No reader sees half of the file, and a failure leaves the old one. Its permissions are kept.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        if self.is_stream(path) {
            return Ok(File::options().append(true).open(path)?.write_all(bytes)?);
        }
        let path = &*self.destination(path)?;
        if !self.needs_writing(path, bytes)? {
            return Ok(());
        }
        let mut new = temporary::create_beside(path, self.private)?;
        if let Some(old) = plain_file(path).filter(|_| !self.private) {
            // Some shares and memory sticks keep no permissions.
            _ = new.as_file().set_permissions(old.permissions());
        }
        new.as_file_mut().write_all(bytes)?;
        if self.expected.is_some() {
            new.as_file().sync_all()?;
            // An editor may have saved while the disk was being flushed.
            self.refuse_if_changed(path)?;
        }
        // Unlike `persist`, the standard library's rename takes paths of any length on Windows.
        let mut new = new.into_temp_path();
        when_free(path, || fs::rename(&new, path))??;
        new.disable_cleanup(true);
        Ok(())
    }

    /// Adds to a plain file that is there already.
    pub fn append(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        plain_file(path).ok_or(Error::Changed)?;
        self.refuse_if_protected(path)?;
        Ok(File::options().append(true).open(path)?.write_all(bytes)?)
    }

    /// Removes a file, or a link and not what it leads to. One that is gone already is no error.
    pub fn remove(&self, path: &Path) -> Result<(), Error> {
        self.refuse_if_protected(path)?;
        self.refuse_if_changed(path)?;
        match when_free(path, || fs::remove_file(path))? {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::Remove(error)),
            _ => Ok(()),
        }
    }

    /// A pipe, a device, or the file that a shell has made this process's output, as `/dev/stdout` may be.
    fn is_stream(&self, path: &Path) -> bool {
        let is_own_output = || {
            let own = [Handle::stdout(), Handle::stderr()];
            Handle::from_path(path).is_ok_and(|file| own.iter().flatten().any(|own| *own == file))
        };
        self.named_by_user
            && !self.is_input(path)
            && fs::metadata(path).is_ok_and(|found| if found.is_file() { is_own_output() } else { !found.is_dir() })
    }

    fn destination<'p>(&self, path: &'p Path) -> Result<Cow<'p, Path>, Error> {
        Ok(if self.named_by_user && path.is_symlink() { real_path(path)?.into() } else { path.into() })
    }

    /// A read-only file that holds the bytes already need not be checked out.
    fn needs_writing(&self, path: &Path, bytes: &[u8]) -> Result<bool, Error> {
        self.refuse_if_changed(path)?;
        match self.refuse_if_protected(path) {
            Err(Error::ReadOnly) if fs::read(path).is_ok_and(|old| old == bytes) => Ok(false),
            allowed => allowed.map(|()| true),
        }
    }

    fn is_input(&self, path: &Path) -> bool {
        self.inputs.is_some_and(|inputs| inputs.contains(path))
    }

    fn refuse_if_protected(&self, path: &Path) -> Result<(), Error> {
        if self.is_input(path) {
            Err(Error::Input)
        } else if plain_file(path).is_some_and(|file| file.permissions().readonly()) {
            Err(Error::ReadOnly)
        } else {
            Ok(())
        }
    }

    fn refuse_if_changed(&self, path: &Path) -> Result<(), Error> {
        let is_unchanged = match self.expected {
            None => true,
            Some(None) => path.symlink_metadata().is_err(),
            Some(Some(expected)) => plain_file(path).is_some() && fs::read(path)? == expected,
        };
        if is_unchanged { Ok(()) } else { Err(Error::Changed) }
    }
}

fn plain_file(path: &Path) -> Option<Metadata> {
    path.symlink_metadata().ok().filter(Metadata::is_file)
}

/// Removes the folders above a removed file for as long as they are empty, short of those to `keep` and of any link.
pub fn remove_empty_folders(removed: &Path, keep: &[PathBuf]) {
    let may_go = |folder: &&Path| !folder.is_symlink() && !keep.iter().any(|kept| kept == folder);
    _ = removed.ancestors().skip(1).take_while(may_go).try_for_each(fs::remove_dir);
}
