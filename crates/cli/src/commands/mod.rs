//! One module a command, each with its `Args` and its `run`.

pub mod check;
