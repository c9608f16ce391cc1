//! The `default` solve against Momentum's position-only IK, which is given our result's joints as its goals.

use std::fs;

use anyhow::{Context, Result, ensure};
use glam::{Affine3A, Vec3};
use rigcast_anim::Clip;
use rigcast_retarget::analysis::{ClipEdit, analyse};
use rigcast_rig::{Character, ClipSpec};
use serde_json::{Value, json};

use crate::measure::{best_of, process};
use crate::pairs::{self, Cast, FPS, NO_CORPUS, sound};
use crate::report::Target;
use crate::{Bench, Report, peers};

const RUNS: usize = 5;
/// In leg lengths. A peer that ends farther than this from its goals has not done the job.
const MAX_MEAN_MISS: f64 = 0.05;

fn goals(target: &Character, clip: &Clip) -> Value {
    let (skeleton, to_model) = (target.skeleton(), target.spec().space().file_to_model());
    let positions = |world: Vec<Affine3A>| -> Vec<Vec3> {
        world.into_iter().map(|matrix| (to_model * matrix).translation.into()).collect()
    };
    let at = |time: f64| positions(skeleton.world(&clip.pose_at(skeleton, time)));
    let parents = skeleton.joints().iter().map(|joint| joint.parent.map_or(-1, |parent| parent as i64));
    json!({
        "parents": parents.collect::<Vec<_>>(),
        "rest": positions(skeleton.rest_world()),
        "roles": target.roles(),
        "frames": clip.timeline().sample_times().into_iter().map(at).collect::<Vec<_>>(),
    })
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        report.skip("momentum", NO_CORPUS);
        return Ok(());
    };
    let Ok(momentum) = peers::momentum() else {
        report.skip("momentum", "it could not be installed");
        return Ok(());
    };
    for pair in pairs::compared(corpus) {
        let (cast, cut) = (Cast::read(&pair.source, &pair.target)?, ClipEdit { fps: Some(FPS), ..ClipEdit::default() });
        let analysis = sound(analyse(&cast.source, &cast.source_asset.scene.clips[0], &ClipSpec::default(), &cut))?;
        let (solve, file) = (|| cast.solve(&analysis, "default", false), bench.folder.join("goals.json"));
        fs::write(&file, goals(&cast.target, &solve()?).to_string())?;
        let said: Value = serde_json::from_str(&process(momentum.command().arg(&file))?.stdout)?;
        let number = |key: &str| said[key].as_f64().with_context(|| format!("Momentum gave no {key}"));
        let (miss, seconds) = (number("mean_miss_m")?, number("retarget_s")?);
        ensure!(miss < MAX_MEAN_MISS * f64::from(cast.target.leg_length()), "Momentum misses by {miss} m");

        let (what, gain) =
            (format!("solve, `default`, {}, against Momentum's IK", pair.name), seconds / best_of(RUNS, solve)?);
        if pair.is_stout {
            report.check(&what, Target::AtLeast(3.0, "×"), gain);
        } else {
            report.figure(&what, gain, "×");
        }
        let frames = analysis.timeline().frames as f64;
        report.figure(&format!("Momentum, {}", pair.name), frames / seconds, " frames/s");
        report.figure(&format!("Momentum, {}, mean miss", pair.name), miss * 1e3, " mm");
    }
    Ok(())
}
