//! Whether a job has work to do, and why.

use std::fmt;

use rigcast_config::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::{Input, Keys};

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Fresh,
    Stale(Reason),
    /// It cannot run, or it failed on the inputs that it has now.
    Failed(Vec<Diagnostic>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    New,
    Missing,
    /// The output is not as rigcast left it.
    Edited,
    /// Empty where the record of the earlier inputs is gone.
    Changed(Vec<Input>),
    Forced,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => f.write_str("it is new"),
            Self::Missing => f.write_str("the output is missing"),
            Self::Edited => f.write_str("the output was edited"),
            Self::Forced => f.write_str("it was forced"),
            Self::Changed(inputs) => match &inputs.iter().map(Input::to_string).collect::<Vec<_>>()[..] {
                [] => f.write_str("its inputs changed"),
                [one] => write!(f, "{one} changed"),
                [some @ .., last] => write!(f, "{} and {last} changed", some.join(", ")),
            },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastBuild {
    pub reason: Reason,
    pub keys: Keys,
    /// Taken from the cache, not solved.
    pub restored: bool,
}

/// An output of ours that no job makes any more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Orphan {
    pub output: String,
    /// Someone has changed it since rigcast wrote it.
    pub edited: bool,
}
