//! Clocks and statistics.

use std::io::Read;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// What a process took, from its start to its exit.
pub struct Process {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
    pub stdout: String,
}

/// Runs a command to its end. Its standard error is ours, and a status other than 0 is an error.
pub fn process(command: &mut Command) -> Result<Process> {
    run(command, |status, _| status.success())
}

/// Runs `review` with this rigcast. Clips that fail it are no error.
pub fn review(rigcast: &mut Command) -> Result<Process> {
    run(rigcast.arg("review"), |_, stdout| stdout.contains(" passed, "))
}

fn run(command: &mut Command, has_worked: fn(ExitStatus, &str) -> bool) -> Result<Process> {
    let (began, mut stdout) = (Instant::now(), String::new());
    let mut child = command.stdout(Stdio::piped()).spawn().with_context(|| format!("cannot start {command:?}"))?;
    child.stdout.take().context("the output is piped")?.read_to_string(&mut stdout)?;
    let ended = child.wait4()?;
    let seconds = began.elapsed().as_secs_f64();
    ensure!(has_worked(ended.status, &stdout), "{command:?} ended with {}", ended.status);
    let cpu_seconds = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
    Ok(Process { seconds, cpu_seconds, peak_bytes: ended.rusage.maxrss, stdout })
}

/// Adds the time that `work` takes to `seconds`.
pub fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = std::hint::black_box(work());
    *seconds += began.elapsed().as_secs_f64();
    result
}

/// The shortest of some runs, in seconds: for work so brief that any disturbance would swamp it.
pub fn best_of<T>(runs: usize, mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let mut best = f64::MAX;
    for _ in 0..runs {
        let mut seconds = 0.0;
        timed(&mut seconds, || work().map(|result| drop(std::hint::black_box(result))))?;
        best = best.min(seconds);
    }
    Ok(best)
}

/// The median of each contender's samples. They take turns, so that a change in the machine's
/// load falls on all alike.
pub fn side_by_side<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Result<f64>; N],
) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (samples, contender) in samples.iter_mut().zip(&mut contenders) {
            samples.push(contender()?);
        }
    }
    Ok(samples.map(|samples| percentile(&samples, 50)))
}

/// By nearest rank: always one of the samples.
pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100).saturating_sub(1)]
}
