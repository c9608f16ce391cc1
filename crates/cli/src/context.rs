//! What every command shares: its output streams, and its exit status.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rigcast_build::Engine;
use rigcast_config::{Diagnostic, Diagnostics, slashed};
use rigcast_files::Writer;
use serde::Serialize;
use serde_json::json;

use crate::render;

/// How a command that ran to its end went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// A job or a check failed, and the command has said so.
    Failed,
}

impl Outcome {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Done }
    }
}

/// Wrong usage that clap cannot see. Exits with 2, as clap's own errors do.
#[derive(Debug)]
pub struct Usage(pub String);

impl Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Writes a file, and names it in any error.
pub fn write(writer: Writer, path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    writer.write(path, bytes).map_err(|error| Diagnostic::from(&error).in_file(slashed(path)))
}

/// Failures to write are ignored throughout: a reader such as `head` may have left.
pub struct Context {
    pub json: bool,
}

impl Context {
    /// The root of the workspace that the current folder is in.
    pub fn root(&self) -> Result<PathBuf, Diagnostic> {
        rigcast_config::find_root(Path::new("."))
    }

    /// An engine on that workspace, which uses its shared cache if it has one.
    pub fn engine_with_shared_cache(&self) -> Result<Engine, Diagnostic> {
        Ok(Engine::open(self.root()?).sharing(rigcast_store::connect))
    }

    /// A line for people on standard output; nothing under `--json`.
    pub fn say(&self, line: impl Display) {
        if !self.json {
            let _ = writeln!(anstream::stdout(), "{line}");
        }
    }

    /// One line of JSON on standard output, under `--json` only.
    pub fn emit(&self, value: &impl Serialize) {
        if self.json {
            let mut line = serde_json::to_vec(value).expect("results have string keys");
            line.push(b'\n');
            let _ = std::io::stdout().write_all(&line);
        }
    }

    /// A line on standard error.
    pub fn log(&self, line: impl Display) {
        let _ = writeln!(anstream::stderr(), "{line}");
    }

    /// Diagnostics on standard error, with the text at fault underlined.
    pub fn report<'a>(&self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| self.log(render::text(diagnostic)));
    }

    /// Reports the error that ended a command.
    pub fn fail(&self, error: anyhow::Error) -> ExitCode {
        let diagnostics = match (error.downcast_ref::<Diagnostics>(), error.downcast_ref::<Diagnostic>()) {
            (Some(all), _) => all.0.clone(),
            (_, Some(one)) => vec![one.clone()],
            _ => vec![Diagnostic::error(format!("{error:#}"))],
        };
        self.report(&diagnostics);
        self.emit(&json!({ "diagnostics": render::json(&diagnostics) }));
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    }
}
