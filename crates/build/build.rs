//! Hashes the source and the libraries of everything that shapes an output, so that a new rigcast trusts no old result.

use std::path::Path;

fn main() {
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    // A published crate has no siblings, and its version stands for them. It has a lock file of its own.
    let crates = [
        "../anim",
        "../math",
        "../collide",
        "../ik",
        "../rig",
        "../formats",
        "../retarget",
        "../autorig",
        "../review",
        "../config",
        ".",
    ];
    let of_crates = crates.into_iter().flat_map(|folder| [format!("{folder}/src"), format!("{folder}/Cargo.toml")]);
    // The manifests choose the libraries' features, and the lock file their versions.
    let is_in_workspace = Path::new("../anim").is_dir();
    let shared: &[&str] = if is_in_workspace { &["../../Cargo.toml", "../../Cargo.lock"] } else { &["Cargo.lock"] };
    for path in of_crates.chain(shared.iter().map(|&path| path.to_owned())).filter(|path| Path::new(path).exists()) {
        println!("cargo::rerun-if-changed={path}");
        let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().flatten();
        for bytes in entries.filter_map(|entry| std::fs::read(entry.path()).ok()) {
            // Git may check the same source out with either line ending.
            hasher.update(&bytes.into_iter().filter(|&byte| byte != b'\r').collect::<Vec<_>>());
        }
    }
    println!("cargo::rustc-env=RIGCAST_SOURCE_HASH={}", hasher.finalize());
}
