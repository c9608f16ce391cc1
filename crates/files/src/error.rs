//! Why a file was left as it is.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is an input, and is never written over or removed")]
    Input,
    #[error("it is read-only, so it is left as it is")]
    ReadOnly,
    #[error("it has changed since it was read, so it is left as it is")]
    Changed,
    #[error("another program has it open, or you may not change it, so it is left as it is")]
    InUse,
    #[error("cannot be written: {0}")]
    Write(#[from] io::Error),
    #[error("cannot be removed: {0}")]
    Remove(io::Error),
}

impl Error {
    /// What the user can do about it.
    pub fn help(&self) -> Option<&'static str> {
        match self {
            Self::Input => Some("choose a path that no rule or argument reads"),
            Self::ReadOnly => Some("check it out (in Perforce, `p4 edit`), or make it writable"),
            Self::InUse => Some("close it in that program, and try again"),
            Self::Changed => Some("try again"),
            Self::Write(_) | Self::Remove(_) => None,
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Write(cause) | Error::Remove(cause) => cause,
            refusal => Self::new(io::ErrorKind::PermissionDenied, refusal),
        }
    }
}
