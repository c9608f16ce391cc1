//! The memory that a cold build takes, and how its time grows with the clips and with their length.

use anyhow::Result;
use rigcast_puppet::Motion;

use crate::library::{Library, Take};
use crate::measure::{percentile, side_by_side};
use crate::report::Target::AtMost;
use crate::{Bench, Report};

const FRAMES: usize = 3_000;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let (whole, tenth) = (Library::of(bench, bench.clips)?, Library::of(bench, bench.clips / 10)?);
    let tenths: Vec<f64> = (0..3).map(|_| Ok(tenth.cold_build(2)?.seconds)).collect::<Result<_>>()?;
    let (whole, tenth) = (whole.cold_build(2)?, percentile(&tenths, 50));

    let walks = |frames: usize| {
        let walk = |performer| Take { performer, motion: Motion::Walk, tempo: 1.0, frames };
        Library::with(bench, &format!("frames-{frames}"), (0..4).map(walk).collect())
    };
    let (short, long) = (walks(FRAMES)?, walks(10 * FRAMES)?);
    let [short, long] =
        side_by_side(3, [&mut || Ok(short.cold_build(1)?.seconds), &mut || Ok(long.cold_build(1)?.seconds)])?;

    report.check("cold build, peak resident memory", AtMost(500.0, " MB"), whole.peak_bytes as f64 / 1e6);
    report.check("cold build, ten times the clips", AtMost(11.0, "×"), whole.seconds / tenth);
    report.check("cold build, ten times the frames", AtMost(11.0, "×"), long / short);
    report.figure("cold build of a tenth of the library, two cores", tenth, " s");
    report.figure("cold build of all of it, two cores", whole.seconds, " s");
    report.figure(&format!("cold build of four clips of {FRAMES} frames, one core"), short, " s");
    report.figure(&format!("cold build of four clips of {} frames, one core", 10 * FRAMES), long, " s");
    Ok(())
}
