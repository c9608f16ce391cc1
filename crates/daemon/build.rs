//! Bundles the page, and lists its files for the daemon to embed.
//!
//! A ready-made bundle, which the packaged crate carries, is taken as it is. Otherwise Node bundles a copy of the
//! repository's `page/` in `OUT_DIR`. If that fails the build goes on, and the page says why.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

const PAGE: &str = "../../page";
const READY_MADE: &str = "page/bundle";
const PACKAGES: &str = "node_modules";
const LOCK_FILE: &str = "package-lock.json";
const NO_NODE: &str = "Node.js was not found. Install version 20 or newer, with npm: https://nodejs.org";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let folder = if Path::new(READY_MADE).is_dir() {
        println!("cargo::rerun-if-changed={READY_MADE}");
        Ok(std::path::absolute(READY_MADE)?)
    } else {
        println!("cargo::rerun-if-changed={PAGE}");
        bundle(&out)
    };
    let bundle = match folder.and_then(|folder| list(&folder)) {
        Ok(files) => format!("Ok(&[{files}])"),
        Err(why) => {
            let why = why.to_string();
            println!("cargo::warning=building without the browser page; all else works");
            why.lines().take(10).for_each(|line| println!("cargo::warning={line}"));
            format!("Err({why:?})")
        }
    };
    Ok(fs::write(out.join("bundle.rs"), bundle)?)
}

/// Each file's name and bytes, as Rust source.
fn list(folder: &Path) -> Result<String, Box<dyn Error>> {
    if !folder.join("index.html").is_file() {
        return Err(format!("{} has no index.html", folder.display()).into());
    }
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.is_file());
    files.sort();
    let entry = |file: &PathBuf| format!("({:?}, include_bytes!({file:?})),", file.file_name().unwrap_or_default());
    Ok(files.iter().map(entry).collect())
}

fn bundle(out: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let (work, bundle, installed) = (out.join("page"), out.join("bundle"), out.join("installed-lock.json"));
    run(Command::new("node").arg("--version"))?;
    empty(&work)?;
    empty(&bundle)?;
    copy(Path::new(PAGE), &work)?;
    let lock = fs::read(work.join(LOCK_FILE))?;
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        _ = fs::remove_file(&installed);
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.args(["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]);
        // With no network, npm's own retries would hold the build up for minutes.
        run(npm.args(["--fetch-retries=1", "--fetch-retry-mintimeout=1000"]).current_dir(&work))?;
        fs::write(installed, lock)?;
    }
    // The proto crate's build script gives the folder, and this one runs again whenever that one has.
    let proto = PathBuf::from(env::var("DEP_RIGCAST_PROTO_ROOT")?);
    run(Command::new("node").arg("bundle.mjs").args([&bundle, &proto]).current_dir(&work))?;
    Ok(bundle)
}

/// Makes a folder that holds nothing but its installed packages.
fn empty(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.ends_with(PACKAGES) => {}
            path if path.is_dir() => fs::remove_dir_all(path)?,
            path => fs::remove_file(path)?,
        }
    }
    Ok(())
}

/// Bytes alone, since the sources may be read-only and the copy must not be.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        match (entry.path(), to.join(entry.file_name())) {
            (from, _) if from.ends_with(PACKAGES) => {}
            (from, to) if from.is_dir() => copy(&from, &to)?,
            (from, to) => fs::write(to, fs::read(from)?)?,
        }
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<(), String> {
    let name = [command.get_program()].into_iter().chain(command.get_args().take(1));
    let name = name.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(format!("`{name}` failed:\n{}", String::from_utf8_lossy(&output.stderr).trim())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(NO_NODE.into()),
        Err(error) => Err(format!("`{name}` cannot be run: {error}")),
    }
}
