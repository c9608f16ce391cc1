//! A temporary folder, and the binary run in it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox {
    folder: TempDir,
}

impl Sandbox {
    pub fn empty() -> Self {
        Self { folder: tempfile::Builder::new().prefix("rigcast-test").tempdir().unwrap() }
    }

    /// A copy of the repository's sample workspace.
    pub fn samples() -> Self {
        let sandbox = Self::empty();
        for part in ["rigcast.toml", "assets", "rigs", "configs"] {
            sandbox.copy_in(repository().join(part), part);
        }
        sandbox
    }

    /// The workspace of `init --sample-scenes`.
    pub fn sample_scenes() -> Self {
        let sandbox = Self::empty();
        sandbox.run(&["init", "--sample-scenes"]).ok();
        sandbox
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root().join(file)
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    pub fn bytes(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    pub fn read(&self, file: &str) -> String {
        String::from_utf8(self.bytes(file)).unwrap()
    }

    /// Replaces the first `from`, which must be there.
    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert!(text.contains(from), "{file} has no {from:?}:\n{text}");
        self.write(file, text.replacen(from, to, 1));
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text);
    }

    pub fn remove(&self, file: &str) {
        let path = self.path(file);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    /// Windows refuses while the daemon has either open, so it is tried again, as editors and Explorer do.
    pub fn rename(&self, from: &str, to: &str) {
        let is_held = |error: &std::io::Error| cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32));
        let attempt =
            || Some(fs::rename(self.path(from), self.path(to))).filter(|done| !done.as_ref().is_err_and(is_held));
        wait_for("the file to be free", attempt).unwrap();
    }

    pub fn exists(&self, file: &str) -> bool {
        self.path(file).exists()
    }

    /// Copies a file, or a folder with all in it, to `to`.
    pub fn copy_in(&self, from: impl AsRef<Path>, to: &str) {
        for (file, path) in files_below(from.as_ref()) {
            self.write(format!("{to}/{file}").trim_end_matches('/'), fs::read(path).unwrap());
        }
    }

    /// The files below a folder, hidden ones aside, sorted and named from the sandbox's root.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let names = files_below(&self.path(folder)).into_keys();
        names
            .filter(|name| !name.split('/').any(|part| part.starts_with('.')))
            .map(|n| format!("{folder}/{n}"))
            .collect()
    }

    /// When each file below a folder was written, for `rewritten_since`.
    pub fn stamps(&self, folder: &str) -> BTreeMap<String, SystemTime> {
        let written = |file: &str| fs::metadata(self.path(file)).unwrap().modified().unwrap();
        self.files(folder).into_iter().map(|file| (file.clone(), written(&file))).collect()
    }

    pub fn rewritten_since(&self, folder: &str, before: &BTreeMap<String, SystemTime>) -> Vec<String> {
        self.stamps(folder)
            .into_iter()
            .filter(|(file, at)| before.get(file) != Some(at))
            .map(|(file, _)| file)
            .collect()
    }

    /// The binary, ready to start in the sandbox.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rigcast"));
        command.args(args).current_dir(self.root()).env("NO_COLOR", "1").stdin(Stdio::null());
        // A developer's own store and keys are none of the tests' business.
        command.env_remove("RIGCAST_SHARED_CACHE").env_remove("RIGCAST_SHARED_CACHE_WRITE");
        command.env("XDG_DATA_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    /// Runs git in a folder of the sandbox, with none of the user's settings.
    pub fn git(&self, folder: &str, args: &[impl AsRef<OsStr>]) {
        let mut git = Command::new("git");
        git.current_dir(self.path(folder)).env("GIT_CONFIG_GLOBAL", self.path("no-config"));
        git.env("GIT_CONFIG_NOSYSTEM", "1").args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        Run::of(git.args(args)).ok();
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }
}

/// A sandbox whose detached daemon, if it has one, ends with it.
pub struct Reaped(pub Sandbox);

impl Drop for Reaped {
    fn drop(&mut self) {
        self.0.run(&["stop"]);
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        self.exits(1)
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "no {text:?} in\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}

fn files_below(folder: &Path) -> BTreeMap<String, PathBuf> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
    files.map(|entry| (name(entry.path()), entry.into_path())).collect()
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The folder of real files.
pub fn corpus() -> PathBuf {
    std::env::var_os("RIGCAST_CORPUS").expect("RIGCAST_CORPUS names the folder of real files").into()
}

/// Polls until `probe` gives a value, with a deadline that a loaded machine can meet.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
