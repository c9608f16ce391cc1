//! The memory that one very long capture takes to build and to review.

use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::library::remove;
use crate::measure::{process, review};
use crate::pairs::NO_CORPUS;
use crate::report::Target::AtMost;
use crate::{Bench, Report};

const FRAMES: usize = 120 * 3600;

/// The capture played forwards and backwards, less the calibration pose in its first frame.
fn lengthened(bvh: &str) -> Option<String> {
    let (hierarchy, motion) = bvh.split_once("Frames:")?;
    let lines: Vec<&str> = motion.lines().filter(|line| !line.trim().is_empty()).collect();
    let (frame_time, rows) = (lines.get(1)?, lines.get(3..)?);
    let rows: Vec<&str> = rows.iter().chain(rows.iter().rev()).cycle().take(FRAMES).copied().collect();
    Some(format!("{hierarchy}Frames: {FRAMES}\n{frame_time}\n{}\n", rows.join("\n")))
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        report.skip("hour", NO_CORPUS);
        return Ok(());
    };
    let root = bench.folder.join("hour");
    remove(&root)?;
    fs::create_dir_all(&root)?;
    let walk = fs::read_to_string(corpus.join("motion/cmu_12_01_walk.bvh"))?;
    fs::write(root.join("hour.bvh"), lengthened(&walk).context("the walk has no frames")?)?;
    fs::copy(corpus.join("characters/mannequiny.glb"), root.join("target.glb"))?;
    let mut init = bench.rigcast(["init", "--source", "hour.bvh", "--target", "target.glb"]);
    process(init.current_dir(&root).stderr(Stdio::null()))?;
    let built = process(bench.rigcast(["build"]).current_dir(&root))?;
    let reviewed = review(bench.rigcast([]).current_dir(&root))?;
    for (command, run) in [("build", built), ("review", reviewed)] {
        let what = format!("an hour at 120 Hz, peak memory of `{command}`");
        report.check(&what, AtMost(1.0, " GB"), run.peak_bytes as f64 / 1e9);
        report.figure(&format!("`{command}` of that hour"), run.seconds, " s");
    }
    remove(&root)
}
