//! The WebAssembly module's size, and its frame in Node.js against the same frame in Rust.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rigcast_autorig::auto_map;
use rigcast_formats::Asset;
use rigcast_puppet::Motion;
use rigcast_retarget::setup::export_setup;
use rigcast_retarget::stack::StackSpec;
use rigcast_retarget::{JointPose, Retargeter};
use rigcast_samples::Mannequin;

use crate::measure::{best_of, process};
use crate::pairs::{character, sound};
use crate::{Bench, Report};

const LAPS: usize = 200;

/// `$WASM`, or else a fresh build. `None` where Rust lacks the target.
fn module(repository: &Path) -> Option<PathBuf> {
    let build = ["build", "--quiet", "--release", "-p", "rigcast-capi", "--target", "wasm32-unknown-unknown"];
    std::env::var_os("WASM").map(PathBuf::from).or_else(|| {
        process(Command::new("cargo").args(build).current_dir(repository)).ok()?;
        Some(repository.join("target/wasm32-unknown-unknown/release/rigcast_runtime.wasm"))
    })
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let Some(module) = module(&repository) else {
        report.skip("wasm", "it needs `rustup target add wasm32-unknown-unknown`");
        return Ok(());
    };
    let walk = Asset::from_scene(Mannequin::ACTOR.performing(Motion::Walk));
    let (source, target) = (character(&walk)?, character(&Asset::from_scene(Mannequin::TALL.character()))?);
    let map = auto_map(source.spec(), target.spec()).map_err(|why| anyhow::anyhow!("{why}"))?;
    let setup = sound(export_setup(&source, None, &target, &map, &StackSpec::built_in("default").unwrap_or_default()))?;
    let pose = |time| {
        let locals = walk.scene.clips[0].pose_at(source.skeleton(), time).into_iter();
        locals
            .map(|own| JointPose {
                translation: own.translation.into(),
                rotation: own.rotation.into(),
                scale: own.scale.into(),
            })
            .collect()
    };
    let poses: Vec<Vec<JointPose>> = walk.scene.clips[0].timeline().sample_times().into_iter().map(pose).collect();

    let retargeter = Retargeter::from_setup(&setup)?;
    let (mut instance, mut out) =
        (retargeter.instance(), retargeter.target_joints().map(|joint| joint.rest).collect::<Vec<_>>());
    let native =
        best_of(LAPS, || Ok(poses.iter().try_for_each(|pose| instance.retarget(pose, 1.0 / 30.0, &mut out))?))?;

    let numbers = poses.iter().flatten().flat_map(|own| [&own.translation[..], &own.rotation, &own.scale].concat());
    let files = [("setup.json", setup), ("poses.bin", numbers.flat_map(f32::to_le_bytes).collect())];
    files.iter().try_for_each(|(name, bytes)| std::fs::write(bench.folder.join(name), bytes))?;
    let mut node = Command::new("node");
    node.arg(repository.join("runtime/web/bench.js")).arg(&module).args(files.map(|(name, _)| bench.folder.join(name)));
    let [seconds, gzipped]: [f64; 2] = serde_json::from_str(&process(node.arg(LAPS.to_string()))?.stdout)?;
    report.figure("WebAssembly, the module", module.metadata()?.len() as f64 / 1e3, " kB");
    report.figure("WebAssembly, the module with gzip", gzipped / 1e3, " kB");
    report.figure("WebAssembly, one frame of `default`", seconds * 1e6 / poses.len() as f64, " µs");
    report.figure("WebAssembly, that frame against Rust's own", seconds / native, "×");
    Ok(())
}
