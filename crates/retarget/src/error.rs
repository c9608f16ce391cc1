//! What can go wrong in a game.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The set-up file was written by a later release.
    NewerFormat {
        found: u32,
        newest: u32,
    },
    /// The bytes are no set-up file, or a damaged one.
    Damaged(String),
    UnknownProfile(String),
    /// A pose does not have one entry for each joint.
    JointCount {
        found: usize,
        expected: usize,
    },
    /// A pose, a time, a ground or the number of a foot is not finite, or is out of range.
    BadNumber,
    /// The control tracks were prepared for another retargeter or profile, or lack the frame.
    WrongControls,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NewerFormat { found, newest } => {
                write!(f, "the set-up is in format {found}, and this rigcast reads up to {newest}; update it")
            }
            Self::Damaged(cause) => {
                write!(f, "not a usable set-up file ({cause}); export it again with `rigcast setup`")
            }
            Self::UnknownProfile(name) => write!(f, "the set-up's stack has no profile \"{name}\""),
            Self::JointCount { found, expected } => {
                write!(f, "the pose has {found} joints, and the skeleton {expected}")
            }
            Self::BadNumber => f.write_str("a pose, time, ground or foot is not finite, or is out of range"),
            Self::WrongControls => {
                f.write_str("the control tracks are of another retargeter or profile, or lack this frame")
            }
        }
    }
}

impl std::error::Error for Error {}
