//! Other retargeters, run through the drivers in `benches/peers`.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::measure::{Process, process};
use crate::pairs::Pair;

pub struct Peer {
    pub name: String,
    command: Vec<String>,
}

/// What a driver says of its run.
pub struct Run {
    pub process: Process,
    pub frames: f64,
    pub joints: f64,
    /// The peer's own retargeting call, at its best.
    pub solve_seconds: f64,
}

/// Installs them, the first time.
pub fn all() -> Result<Vec<Peer>> {
    installed("install")
}

/// It is no retargeter, and its driver takes other arguments.
pub fn momentum() -> Result<Peer> {
    installed("install-momentum")?.pop().context("no driver was named")
}

fn installed(step: &str) -> Result<Vec<Peer>> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../benches/peers/run.sh");
    let peer = |line: &str| {
        let mut words = line.split('\t').map(str::to_owned);
        Peer { name: words.next().unwrap_or_default(), command: words.collect() }
    };
    Ok(process(Command::new(script).arg(step))?.stdout.lines().map(peer).collect())
}

impl Peer {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }

    /// File to file, with the solve done `repeats` more times.
    pub fn run(&self, pair: &Pair, output: &Path, repeats: usize) -> Result<Run> {
        let mut command = self.command();
        command.args([&pair.source, &pair.source_roles, &pair.target, &pair.target_roles]);
        // Blender logs every step there.
        let process = process(command.arg(output).args(["--repeat", &repeats.to_string()]).stderr(Stdio::null()))?;
        let said: serde_json::Value = serde_json::from_str(&process.stdout)?;
        let number = |key: &str| said[key].as_f64().with_context(|| format!("{} gave no {key}", self.name));
        Ok(Run { frames: number("frames")?, joints: number("joints")?, solve_seconds: number("retarget_s")?, process })
    }
}
