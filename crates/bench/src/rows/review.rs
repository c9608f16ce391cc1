//! A first review against the build before it, with all clips gathered in one output.

use anyhow::Result;

use crate::library::{Library, Take};
use crate::measure::{process, review};
use crate::report::Target::AtMost;
use crate::{Bench, Report};

const CLIPS: usize = 500;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let library = Library::with(bench, "gathered", (0..CLIPS).map(Take::of_library).collect())?;
    library.export_to("out/all.glb")?;
    library.reset()?;
    let build = process(&mut library.rigcast(["build"]))?.seconds;
    let review = review(&mut library.rigcast([]))?.seconds;
    report.check("`review` against `build`, 500 clips in one file", AtMost(3.0, "×"), review / build);
    report.figure("`build` of those clips", build, " s");
    report.figure("`review` of those clips", review, " s");
    Ok(())
}
