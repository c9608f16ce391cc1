//! Hashes the source of everything that shapes an output, so that a new rigcast trusts no old result.

use std::path::Path;

fn main() {
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    // A published crate has no siblings, and its version stands for them.
    let folders = ["../anim/src", "../formats/src", "../retarget/src", "../autorig/src", "../review/src", "src"];
    for folder in folders.into_iter().filter(|folder| Path::new(folder).is_dir()) {
        println!("cargo::rerun-if-changed={folder}");
        let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
        for bytes in entries.filter_map(|entry| std::fs::read(entry.path()).ok()) {
            // Git may check the same source out with either line ending.
            hasher.update(&bytes.into_iter().filter(|&byte| byte != b'\r').collect::<Vec<_>>());
        }
    }
    println!("cargo::rustc-env=RIGCAST_SOURCE_HASH={}", hasher.finalize());
}
