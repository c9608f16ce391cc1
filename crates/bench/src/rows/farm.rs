//! The part of a farm's build that its driver does, and that no number of workers makes shorter.

use std::fs::{self, File};

use anyhow::{Result, ensure};

use crate::library::{Library, remove};
use crate::measure::process;
use crate::report::Target::AtMost;
use crate::{Bench, Report};

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let (library, store, batch) =
        (Library::of(bench, bench.clips)?, bench.folder.join("store"), bench.folder.join("batch.json"));
    remove(&store)?;
    library.reset()?;
    fs::create_dir_all(&store)?;
    let step = |arguments: &[&str]| {
        let mut command = library.rigcast(["--json"]);
        command.args(arguments).env("RIGCAST_SHARED_CACHE", &store);
        command
    };
    let listed = process(&mut step(&["batch", "list"]))?;
    fs::write(&batch, &listed.stdout)?;
    let solved = process(step(&["batch", "solve"]).stdin(File::open(&batch)?))?;
    let built = process(&mut step(&["build"]))?;
    let restored = serde_json::from_str::<serde_json::Value>(&built.stdout)?["restored"].take();
    ensure!(restored == library.takes.len(), "{restored} of {} clips came from the worker", library.takes.len());

    let driver = listed.cpu_seconds + built.cpu_seconds;
    let share = 100.0 * driver / (driver + solved.cpu_seconds);
    report.check("a farm's build, the driver's share of processor time", AtMost(5.0, "%"), share);
    for (what, run) in [("the driver's plan", listed), ("the workers' solves", solved), ("the driver's build", built)] {
        report.figure(&format!("farm, {what}, processor time"), run.cpu_seconds, " s");
    }
    remove(&store)
}
