//! A build with nothing to do, against `find` looking at the same files.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::library::Library;
use crate::measure::{process, side_by_side};
use crate::report::Target::AtMost;
use crate::{Bench, Report};

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let library = Library::of(bench, bench.clips)?;
    library.build(2, "fresh")?;
    process(&mut Command::new("sync"))?;
    let build = |threads: usize| {
        let (build, fresh) = library.build(threads, "fresh")?;
        ensure!(fresh == library.takes.len(), "only {fresh} jobs were fresh");
        Ok(build.seconds)
    };
    // A test of size makes it stat every file, and this one leaves it nothing to print.
    let mut find = Command::new("find");
    find.args(["rigcast.toml", "rigs", "configs", "assets", "out", "-size", "+100G"]).current_dir(&library.root);
    let [two, one, find] =
        side_by_side(21, [&mut || build(2), &mut || build(1), &mut || Ok(process(&mut find)?.seconds)])?;

    report.check("build with nothing to do, against `find`", AtMost(3.0, "×"), two / find);
    report.figure("build with nothing to do, two cores", two * 1e3, " ms");
    report.figure("build with nothing to do, one core", one * 1e3, " ms");
    report.figure("`find`, with a stat of every source and output", find * 1e3, " ms");
    Ok(())
}
