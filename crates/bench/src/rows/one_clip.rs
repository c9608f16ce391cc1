//! One clip from file to file, as a whole process, against the peers' whole processes.

use std::path::Path;
use std::process::Stdio;

use anyhow::Result;

use crate::measure::{Process, percentile, process};
use crate::pairs::{self, FPS, NO_CORPUS};
use crate::report::Target;
use crate::{Bench, Report, peers};

const ROUNDS: usize = 5;

/// The medians of the time on the clock and of the processor's time.
fn medians(runs: &[Process]) -> [f64; 2] {
    let median = |of: fn(&Process) -> f64| percentile(&runs.iter().map(of).collect::<Vec<_>>(), 50);
    [median(|run| run.seconds), median(|run| run.cpu_seconds)]
}

/// Replacing a file can wait on the disk, so each run writes a new one.
fn fresh(output: &Path) -> &Path {
    _ = std::fs::remove_file(output);
    output
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        report.skip("one clip", NO_CORPUS);
        return Ok(());
    };
    let (peers, pairs, output) = (peers::all()?, pairs::compared(corpus), bench.folder.join("one-clip.glb"));
    // Ours come last.
    let mut totals = vec![[0.0; 2]; peers.len() + 1];
    for pair in &pairs {
        let mut runs: Vec<Vec<Process>> = totals.iter().map(|_| Vec::new()).collect();
        for round in 0..ROUNDS {
            for (index, peer) in peers.iter().enumerate() {
                // Blender takes several times as long as the others, so one run shows that it is not the fastest.
                if round == 0 || peer.name != "Blender" {
                    runs[index].push(peer.run(pair, fresh(&output), 0)?.process);
                }
                let mut ours = bench.rigcast(["retarget", "--fps", &FPS.to_string(), "-o"]);
                runs[peers.len()]
                    .push(process(ours.args([fresh(&output), &pair.source, &pair.target]).stderr(Stdio::null()))?);
            }
        }
        let times: Vec<[f64; 2]> = runs.iter().map(|runs| medians(runs)).collect();
        let fastest = times[..peers.len()].iter().map(|time| time[0]).fold(f64::MAX, f64::min);
        let (what, gain) = (format!("one clip, file to file, {}", pair.name), fastest / times[peers.len()][0]);
        report.check(&what, Target::AtLeast(if pair.is_stout { 5.0 } else { 25.0 }, "×"), gain);
        totals.iter_mut().zip(times).for_each(|(total, time)| *total = [total[0] + time[0], total[1] + time[1]]);
    }
    let gain = |clock: usize| {
        totals[..peers.len()].iter().map(|total| total[clock]).fold(f64::MAX, f64::min) / totals[peers.len()][clock]
    };
    report.figure("one clip, the three together", gain(0), "× the fastest peer");
    report.figure("one clip, by processor time over all threads", gain(1), "× the fastest peer");
    for (name, total) in peers.iter().map(|peer| peer.name.as_str()).chain(["rigcast"]).zip(&totals) {
        report.figure(&format!("one clip, {name}"), total[0] * 1e3 / pairs.len() as f64, " ms");
    }
    Ok(())
}
