//! A cold build of the library: on two cores against one, and against the work that no build can avoid.

use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use rigcast_formats::{Format, ReadOptions, WriteOptions};
use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{Character, Checked, ClipSpec, RigSpec};
use rigcast_samples::Mannequin;

use crate::library::{self, Library, TARGET, TARGET_ASSET};
use crate::measure::{process, side_by_side, timed};
use crate::report::Target::{AtLeast, AtMost};
use crate::{Bench, Report};

/// The median of two is the shorter. One run alone can be a quarter out.
const ROUNDS: usize = 2;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let library = Library::of(bench, bench.clips)?;
    library.reset()?;
    let copy = process(Command::new("cp").args(["-R", "assets/clips", "out"]).current_dir(&library.root))?.seconds;
    library.reset()?;
    let [parse, solve, write] = steps_alone(&library)?;
    let cold_build = |threads| Ok(library.cold_build(threads)?.seconds);
    let [one, two] = side_by_side(ROUNDS, [&mut || cold_build(1), &mut || cold_build(2)])?;

    report.check("cold build, two cores against one", AtLeast(1.8, "×"), one / two);
    report.check(
        "cold build, against its parse, solve and write alone",
        AtMost(1.3, "×"),
        one / (parse + solve + write),
    );
    let sizes = (0..library.takes.len()).map(|index| Ok(std::fs::metadata(library.source(index))?.len()));
    report.figure("library, clips", library.takes.len() as f64, "");
    report.figure("library, frames", library.takes.iter().map(|take| take.frames as f64).sum(), "");
    report.figure("library, size", sizes.sum::<Result<u64>>()? as f64 / 1e6, " MB");
    for (what, seconds) in [
        ("cold build, one core", one),
        ("cold build, two cores", two),
        ("parse alone", parse),
        ("solve alone", solve),
        ("write alone", write),
        ("copying the sources with `cp -R`", copy),
    ] {
        report.figure(what, seconds, " s");
    }
    report.figure("cold build on one core, against that copy", one / copy, "×");
    Ok(())
}

/// The seconds that a plain loop over the libraries takes to parse, solve and write every clip. It has no keys, cache
/// or records, writes in place, and binds each rig once.
fn steps_alone(library: &Library) -> Result<[f64; 3]> {
    let [mut parse, mut solve, mut write] = [0.0; 3];
    let spec_of = |who: Mannequin| toml::from_str::<RigSpec>(&who.rig_toml());
    let (source_spec, target_spec) = (spec_of(Mannequin::ACTOR)?, spec_of(TARGET)?);
    let asset = rigcast_formats::read(&library.root.join(TARGET_ASSET), &ReadOptions::default())?;
    let target = valid(Character::bind(&target_spec, &asset.scene.skeleton, &asset.scene.meshes))?;
    let map = rigcast_autorig::auto_map(&source_spec, &target_spec).map_err(|mismatch| anyhow!("{mismatch}"))?;
    let stack = StackSpec::built_in("default").unwrap_or_default();
    let options = WriteOptions { mesh: false, space: Some(target_spec.space()), ..WriteOptions::default() };
    let mut indices = 0..;
    for takes in library.takes.chunk_by(|a, b| a.performer == b.performer) {
        let mut performer = None;
        for index in indices.by_ref().take(takes.len()) {
            let (from, to) = (library.source(index), library.root.join(format!("out/{}.glb", library.name(index))));
            let scene = timed(&mut parse, || rigcast_formats::read(&from, &ReadOptions::default()))?.scene;
            let clip = timed(&mut solve, || {
                let source = match &mut performer {
                    Some(bound) => bound,
                    none => none.insert(Arc::new(valid(Character::bind(&source_spec, &scene.skeleton, &[]))?)),
                };
                let analysis = valid(rigcast_retarget::analysis::analyse(
                    source,
                    &scene.clips[0],
                    &ClipSpec::default(),
                    &ClipEdit::default(),
                ))?;
                valid(rigcast_retarget::bake::solve(&analysis, &target, &map, &stack, &SolveOptions::default()))
                    .map(|solved| solved.clip)
            })?;
            timed(&mut write, || {
                library::write(&to, &rigcast_formats::write(Format::Glb, &asset, &[clip], &options)?.bytes)
            })?;
        }
    }
    Ok([parse, solve, write])
}

fn valid<T>(checked: Checked<T>) -> Result<T> {
    checked.into_result().map_err(|problems| anyhow!("{problems:?}"))
}
