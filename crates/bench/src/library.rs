//! Generated workspaces: any number of distinct clips, for one target, exported without meshes.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use rigcast_anim::Scene;
use rigcast_puppet::{Motion, Proportions, clip_of};
use rigcast_samples::{CLIPS, Mannequin, glb};

use crate::Bench;
use crate::measure::{Process, process};

pub const TARGET: Mannequin = Mannequin::TALL;
pub const TARGET_ASSET: &str = "assets/target.glb";

/// A motion, repeated at some tempo for some frames, by a performer with a body of their own.
#[derive(Clone, Copy)]
pub struct Take {
    pub performer: usize,
    pub motion: Motion,
    pub tempo: f64,
    pub frames: usize,
}

impl Take {
    /// Each performer plays ten motions once through, at ten tempos.
    pub fn of_library(index: usize) -> Self {
        let mut motions = CLIPS.into_iter().chain([Motion::LongStride, Motion::DeepCrouch, Motion::WideReach]);
        let motion = motions.nth(index % 10).unwrap_or(Motion::Walk);
        let tempo = 0.8 + 0.05 * (index / 10 % 10) as f64;
        Self { performer: index / 100, motion, tempo, frames: (motion.last_frame() as f64 / tempo) as usize + 1 }
    }

    pub fn glb(self) -> Result<Vec<u8>> {
        let mut random = fastrand::Rng::with_seed(self.performer as u64);
        let mut near_one = || 0.9 + 0.2 * random.f32();
        let mut body = Proportions::ADULT.scaled(near_one());
        for length in [&mut body.thigh, &mut body.shin, &mut body.torso, &mut body.upper_arm, &mut body.forearm] {
            *length *= near_one();
        }
        let Scene { skeleton, clips, .. } = self.motion.scene(body);
        let cycle = &clips[0];
        let world_at = |time: f64| skeleton.world(&cycle.pose_at(&skeleton, time));
        let travel = Vec3::from(world_at(cycle.duration)[0].translation - world_at(0.0)[0].translation);
        let frame = |frame: usize| {
            let time = frame as f64 * self.tempo / Motion::FPS;
            let onwards = Affine3A::from_translation(travel * time.div_euclid(cycle.duration) as f32);
            world_at(time.rem_euclid(cycle.duration)).into_iter().map(|joint| onwards * joint).collect()
        };
        let clips = vec![clip_of(self.motion.name(), &skeleton, (0..self.frames).map(frame))];
        Ok(glb(Scene { skeleton, clips, ..Scene::default() })?)
    }
}

pub struct Library<'a> {
    bench: &'a Bench,
    pub root: PathBuf,
    pub takes: Vec<Take>,
}

impl<'a> Library<'a> {
    /// The first so many clips of the library, which are 2 to 5 s long.
    pub fn of(bench: &'a Bench, clips: u32) -> Result<Self> {
        Self::with(bench, &format!("library-{clips}"), (0..clips as usize).map(Take::of_library).collect())
    }

    /// The workspace of an earlier run serves again, if its last clip is what would be written now.
    pub fn with(bench: &'a Bench, name: &str, takes: Vec<Take>) -> Result<Self> {
        let library = Self { bench, root: bench.folder.join(name), takes };
        let last = library.takes.len() - 1;
        let last_bytes = library.takes[last].glb()?;
        if fs::read(library.source(last)).ok().as_ref() != Some(&last_bytes) {
            remove(&library.root)?;
            write(&library.root.join("rigcast.toml"), b"format = 1\n")?;
            library.write_rig("performer", Mannequin::ACTOR, "")?;
            library.set_target(TARGET)?;
            library.export_to("out/{clip}.glb")?;
            (0..last).into_par_iter().try_for_each(|i| write(&library.source(i), &library.takes[i].glb()?))?;
            write(&library.source(last), &last_bytes)?;
        }
        Ok(library)
    }

    fn write_rig(&self, name: &str, who: Mannequin, asset: &str) -> Result<()> {
        let text = format!("format = 1\n{asset}\n{}\n", who.rig_toml());
        write(&self.root.join(format!("rigs/{name}.toml")), text.as_bytes())
    }

    pub fn set_target(&self, who: Mannequin) -> Result<()> {
        write(&self.root.join(TARGET_ASSET), &glb(who.character())?)?;
        self.write_rig("target", who, &format!("asset = \"{TARGET_ASSET}\""))
    }

    pub fn export_to(&self, path: &str) -> Result<()> {
        let rule = format!("format = 1\nclips = \"assets/clips/**/*.glb\"\ntargets = \"target\"\nto = \"{path}\"\n");
        write(&self.root.join("configs/exports/library.toml"), rule.as_bytes())
    }

    /// What `{clip}` stands for.
    pub fn name(&self, index: usize) -> String {
        let Take { performer, motion, .. } = self.takes[index];
        format!("performer_{performer:03}/{}_{index:05}", motion.name())
    }

    pub fn source(&self, index: usize) -> PathBuf {
        self.root.join(format!("assets/clips/{}.glb", self.name(index)))
    }

    pub fn rigcast<'b>(&self, arguments: impl IntoIterator<Item = &'b str>) -> Command {
        let mut command = self.bench.rigcast(arguments);
        command.current_dir(&self.root);
        command
    }

    /// Runs a build, and tells how many jobs came to `outcome`.
    pub fn build(&self, threads: usize, outcome: &str) -> Result<(Process, usize)> {
        let build = process(&mut self.rigcast(["build", "--json", "-j", &threads.to_string()]))?;
        let count = serde_json::from_str::<serde_json::Value>(&build.stdout)?[outcome].as_u64();
        Ok((build, count.unwrap_or_default() as usize))
    }

    /// With no outputs, cache or index. The sources are in the system's file cache.
    pub fn cold_build(&self, threads: usize) -> Result<Process> {
        self.reset()?;
        let (build, built) = self.build(threads, "built")?;
        ensure!(built == self.takes.len(), "{built} of {} clips were built", self.takes.len());
        Ok(build)
    }

    /// Removes all that was built, and waits for the disk, so that no run pays for the one before.
    pub fn reset(&self) -> Result<()> {
        ["out", ".rigcast"].iter().try_for_each(|folder| remove(&self.root.join(folder)))?;
        (0..self.takes.len()).try_for_each(|index| fs::read(self.source(index)).map(drop))?;
        process(&mut Command::new("sync")).map(drop)
    }
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::write(path, bytes).is_err() {
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

pub fn remove(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
