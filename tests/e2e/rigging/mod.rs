//! `init`, `inspect`, and the commands on rigs, maps and poses.

mod add;
mod init;
mod inspect;
mod poses;
mod renaming;
mod rigs;

use crate::harness::{Run, Sandbox};

/// Runs a command line whose arguments hold no spaces.
fn run(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

/// Renames joints inside a GLB. Each new name is as long as the old, so the file stays sound.
fn respell(sandbox: &Sandbox, file: &str, changes: &[(&str, &str)]) {
    let mut bytes = sandbox.bytes(file);
    for (old, new) in changes {
        let places: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old.as_bytes())).collect();
        assert!(!places.is_empty(), "{file} has no {old}");
        places.into_iter().for_each(|at| bytes[at..at + old.len()].copy_from_slice(new.as_bytes()));
    }
    sandbox.write(file, bytes);
}
