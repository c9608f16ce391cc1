//! A build with nothing to do, against `find` looking at the same files.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::library::Library;
use crate::measure::{percentile, process, side_by_side};
use crate::report::Target::AtMost;
use crate::{Bench, Report};

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let library = Library::of(bench, bench.clips)?;
    library.build(2, "fresh")?;
    process(&mut Command::new("sync"))?;
    let mut cpu_seconds = Vec::new();
    let mut build = || {
        let (build, fresh) = library.build(2, "fresh")?;
        ensure!(fresh == library.takes.len(), "only {fresh} jobs were fresh");
        cpu_seconds.push(build.cpu_seconds);
        Ok(build.seconds)
    };
    // A test of size makes it stat every file, and this one leaves it nothing to print.
    let mut find = Command::new("find");
    find.args(["rigcast.toml", "rigs", "configs", "assets", "out", "-size", "+100G"]).current_dir(&library.root);
    let [build, find] = side_by_side(21, [&mut build, &mut || Ok(process(&mut find)?.seconds)])?;

    report.check("build with nothing to do, against `find`", AtMost(3.0, "×"), build / find);
    report.figure("build with nothing to do, two cores", build * 1e3, " ms");
    report.figure("build with nothing to do, processor time", percentile(&cpu_seconds, 50) * 1e3, " ms");
    report.figure("`find`, with a stat of every source and output", find * 1e3, " ms");
    Ok(())
}
