//! The solve alone, on one core: against the peers, and against our own one-frame path.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use anyhow::{Result, ensure};
use rigcast_math::simd::InstructionSet;
use rigcast_retarget::analysis::{ClipEdit, analyse};

use rigcast_rig::{ChainSource, ClipSpec};

use crate::measure::best_of;
use crate::pairs::{self, Cast, FPS, NO_CORPUS, Pair, sound};
use crate::report::Target;
use crate::{Bench, Report, peers};

/// Each side's time is its best run. A script needs several to be compiled in full; Blender needs none.
const RUNS: usize = 40;
const SCRIPT_REPEATS: usize = 15;

/// Leaves out of the map each chain that has none of the joints that the peers drive. Returns how many are left.
fn keep_peers_joints(pair: &Pair, cast: &mut Cast) -> Result<usize> {
    let roles = |path| anyhow::Ok(serde_json::from_slice::<serde_json::Value>(&fs::read(path)?)?["roles"].take());
    let (from, onto) = (roles(&pair.source_roles)?, roles(&pair.target_roles)?);
    let shared = onto.as_object().into_iter().flatten().filter(|(role, _)| from[role].is_string());
    let names: HashSet<&str> = shared.filter_map(|(_, name)| name.as_str()).collect();
    let mut driven = 1;
    for chain in cast.target.spec().chains.keys() {
        let joints = cast.target.chain_joints(chain).unwrap_or_default();
        let is_paired = cast.map.source_of(chain).is_some_and(|from| cast.source.chain_joints(from).is_some());
        if is_paired && joints.iter().any(|&joint| names.contains(cast.target.skeleton().name(joint))) {
            driven += joints.len();
        } else {
            cast.map.chains.insert(chain.clone(), ChainSource::SameName(false));
        }
    }
    Ok(driven)
}

/// Frames and seconds, summed over the pairs, by what was timed.
#[derive(Default)]
struct Totals(BTreeMap<String, (f64, f64)>);

impl Totals {
    fn add(&mut self, what: &str, frames: f64, seconds: f64) -> f64 {
        let total = self.0.entry(what.to_owned()).or_default();
        *total = (total.0 + frames, total.1 + seconds);
        frames / seconds
    }

    fn rate(&self, what: &str) -> f64 {
        self.0[what].0 / self.0[what].1
    }
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        report.skip("solve", NO_CORPUS);
        return Ok(());
    };
    let (peers, sets, mut totals) = (peers::all()?, InstructionSet::available(), Totals::default());
    for pair in pairs::compared(corpus) {
        let mut cast = Cast::read(&pair.source, &pair.target)?;
        let driven = keep_peers_joints(&pair, &mut cast)?;
        let cut = ClipEdit { fps: Some(FPS), ..ClipEdit::default() };
        let analysed = || sound(analyse(&cast.source, &cast.source_asset.scene.clips[0], &ClipSpec::default(), &cut));
        let analysis = analysed()?;
        let frames = analysis.timeline().frames as f64;

        let (mut fastest, mut joints) = (0.0_f64, 0.0);
        for peer in &peers {
            let repeats = if peer.name == "Blender" { 1 } else { SCRIPT_REPEATS };
            let run = peer.run(&pair, &bench.folder.join("peer.glb"), repeats)?;
            (fastest, joints) = (fastest.max(totals.add(&peer.name, run.frames, run.solve_seconds)), run.joints);
        }
        ensure!(driven as f64 >= joints, "{}: we drive {driven} joints, and the peers {joints}", pair.name);
        totals.add("analysis", frames, best_of(RUNS, analysed)?);
        totals.add("one frame", frames, best_of(RUNS, || cast.solve(&analysis, "fk", true))?);
        for stack in ["fk", "default"] {
            let rate = totals.add(stack, frames, best_of(RUNS, || cast.solve(&analysis, stack, false))?);
            let what = format!("solve, `{stack}`, {} ({driven} joints to the fastest peer's {joints})", pair.name);
            match pair.default_target.filter(|_| stack == "default") {
                Some(target) => report.check(&what, Target::AtLeast(target, "×"), rate / fastest),
                None => report.figure(&what, rate / fastest, "× the fastest peer"),
            }
            let best = cast.solve(&analysis, stack, false)?;
            for set in &sets {
                let same = set.run(|| cast.solve(&analysed()?, stack, false))? == best;
                ensure!(same, "{}: `{stack}` gives another result on {}", pair.name, set.name);
                let seconds = set.run(|| best_of(RUNS / 2, || cast.solve(&analysis, stack, false)))?;
                totals.add(&format!("`{stack}` on {}", set.name), frames, seconds);
            }
        }
        let set_up = best_of(5, || Ok(pairs::character(&cast.target_asset)?.at_rest.segmented().height))?;
        report.figure(
            &format!("finding a rig and measuring its skin, once a target: {}", pair.name),
            set_up * 1e3,
            " ms",
        );
    }

    let fastest = peers.iter().map(|peer| totals.rate(&peer.name)).fold(0.0, f64::max);
    let what = "solve, `fk` stack, one core, against the fastest peer";
    report.check(what, Target::AtLeast(100.0, "×"), totals.rate("fk") / fastest);
    for stack in ["fk", "default"] {
        let with_analysis = 1.0 / (1.0 / totals.rate(stack) + 1.0 / totals.rate("analysis"));
        report.figure(
            &format!("solve, `{stack}`, with the source's analysis"),
            with_analysis / fastest,
            "× the fastest peer",
        );
    }
    let gain = totals.rate("fk") / totals.rate("one frame");
    report.check("vector path against the one-frame path, `fk` stack", Target::AtLeast(4.0, "×"), gain);
    let ours = sets.iter().flat_map(|set| ["fk", "default"].map(|stack| format!("`{stack}` on {}", set.name)));
    for what in peers.iter().map(|peer| peer.name.clone()).chain(ours) {
        report.figure(&format!("solve, {what}"), totals.rate(&what), " frames/s");
    }
    report.figure("solve, `fk` one frame at a time", totals.rate("one frame"), " frames/s");
    report.figure("analysis of a source, once for all its targets", totals.rate("analysis"), " frames/s");
    Ok(())
}
