//! The cache that machines share, and the batches of a farm. tests/interop/farm has a real S3 server and Dask.

mod batches;
#[cfg(feature = "s3")]
mod bucket;
mod folder;
#[cfg(feature = "s3")]
mod mock;

use crate::harness::{Run, Sandbox};
use crate::project::{SLIM, STOUT, built_project, project};

/// A new checkout of the project, with these lines under `[shared_cache]`.
fn checkout(location: impl std::fmt::Display, lines: &str) -> Sandbox {
    let sandbox = project();
    sandbox.append("rigcast.toml", &format!("[shared_cache]\nlocation = '{location}'\n{lines}\n"));
    sandbox
}

fn reader(store: &Sandbox) -> Sandbox {
    checkout(store.root().display(), "")
}

fn writer(store: &Sandbox) -> Sandbox {
    checkout(store.root().display(), "write = true")
}

fn entries(store: &Sandbox) -> Vec<String> {
    store.files(".").into_iter().filter(|file| !file.ends_with("/probe")).collect()
}

fn warnings(run: &Run) -> Vec<String> {
    let all = run.json()["diagnostics"].as_array().unwrap().clone();
    all.iter()
        .map(|found| found["message"].as_str().unwrap().to_owned())
        .filter(|it| it.contains("shared cache"))
        .collect()
}

#[track_caller]
fn assert_one_warning(run: &Run, part: &str) {
    let warnings = warnings(run);
    assert!(matches!(&warnings[..], [only] if only.contains(part)), "{warnings:?}");
}

#[track_caller]
fn assert_equals_a_local_build(sandbox: &Sandbox) {
    static EXPECTED: std::sync::OnceLock<Vec<Vec<u8>>> = std::sync::OnceLock::new();
    let outputs = |sandbox: &Sandbox| SLIM.iter().chain(&STOUT).map(|file| sandbox.bytes(file)).collect::<Vec<_>>();
    assert!(outputs(sandbox) == *EXPECTED.get_or_init(|| outputs(&built_project())), "the outputs differ");
}
