//! A small workspace for the tests of building: two sample clips onto two sample characters.

use std::fmt::Write;

use rigcast_anim::{Clip, Scene};
use rigcast_formats::{Asset, Format, ReadOptions, WriteOptions};

use crate::harness::{Run, Sandbox, repository};

pub const RULE: &str = "configs/exports/game.toml";
pub const STACK: &str = "configs/stacks/plain.toml";
pub const SLIM: [&str; 2] = ["out/slim/walk.glb", "out/slim/wave.glb"];
pub const STOUT: [&str; 2] = ["out/stout/walk.glb", "out/stout/wave.glb"];
pub const WALKS: [&str; 2] = [SLIM[0], STOUT[0]];
pub const NOTHING: [&str; 0] = [];

pub fn project() -> Sandbox {
    let sandbox = Sandbox::empty();
    let characters = ["rigs/slim.toml", "rigs/stout.toml", "assets/characters/slim.glb", "assets/characters/stout.glb"];
    for file in ["rigs/actor.toml", "assets/clips/walk.glb", "assets/clips/wave.glb"].into_iter().chain(characters) {
        sandbox.copy_in(repository().join(file), file);
    }
    sandbox.write("rigcast.toml", "format = 1\n");
    sandbox.write(STACK, "format = 1\n\n[[op]]\ntype = \"pelvis\"\n\n[[op]]\ntype = \"fk\"\n");
    let rule = "format = 1\nclips = [\"assets/clips/**/*\"]\ntargets = [\"slim\", \"stout\"]\nstack = \"plain\"\n";
    sandbox.write(RULE, format!("{rule}to = \"out/{{target}}/{{clip}}.glb\"\n"));
    sandbox
}

/// The same with `slim` alone, and more lines in its rule.
pub fn project_with(lines: &str) -> Sandbox {
    let sandbox = project();
    sandbox.edit(RULE, ", \"stout\"", "");
    sandbox.append(RULE, lines);
    sandbox
}

pub fn built_project() -> Sandbox {
    let sandbox = project();
    assert_eq!(sandbox.build(&[]).ok().counts(), [4, 0, 0, 0]);
    sandbox
}

impl Sandbox {
    pub fn build(&self, flags: &[&str]) -> Run {
        self.run(&[&["build", "--json"], flags].concat())
    }

    /// Builds, and gives the outputs that were written.
    #[track_caller]
    pub fn rebuilt(&self, flags: &[&str]) -> Vec<String> {
        let before = self.stamps("out");
        self.build(flags).ok();
        self.rewritten_since("out", &before)
    }

    pub fn scene(&self, file: &str) -> Scene {
        rigcast_formats::read(&self.path(file), &ReadOptions::default()).unwrap().scene
    }

    /// Writes the sample walk's skeleton, with the clips that `make` gives.
    pub fn write_takes(&self, file: &str, make: impl FnOnce(&mut Scene, Clip) -> Vec<Clip>) {
        let walk = repository().join("assets/clips/walk.glb");
        let mut scene = rigcast_formats::read(&walk, &ReadOptions::default()).unwrap().scene;
        let walk = scene.clips.remove(0);
        let clips = make(&mut scene, walk);
        let format = Format::from_path(file.as_ref()).unwrap();
        let options = WriteOptions { space: Some(rigcast_anim::Space::MODEL), ..WriteOptions::default() };
        self.write(file, rigcast_formats::write(format, &Asset::from_scene(scene), &clips, &options).unwrap().bytes);
    }

    pub fn write_named_takes(&self, file: &str, names: &[&str]) {
        self.write_takes(file, |_, walk| {
            names.iter().map(|&name| Clip { name: name.into(), ..walk.clone() }).collect()
        });
    }
}

impl Run {
    /// Built, restored, fresh and failed.
    pub fn counts(&self) -> [u64; 4] {
        let summary = self.json();
        ["built", "restored", "fresh", "failed"].map(|key| summary[key].as_u64().unwrap())
    }

    /// Each as `file:line message`.
    pub fn errors(&self) -> Vec<String> {
        let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let all = self.json()["diagnostics"].as_array().unwrap().clone();
        let errors = all.iter().filter(|found| found["severity"] == "error");
        errors.map(|found| format!("{}:{} {}", text(&found["file"]), found["line"], text(&found["message"]))).collect()
    }
}

/// Where a joint is in the file's world, on a frame of the file's first clip.
pub fn position(scene: &Scene, joint: &str, frame: usize) -> [f32; 3] {
    let (skeleton, clip) = (&scene.skeleton, &scene.clips[0]);
    let joint = (0..skeleton.len()).find(|&index| skeleton.name(index).ends_with(joint)).unwrap();
    skeleton.world(&clip.pose_at(skeleton, frame as f64 / clip.fps))[joint].translation.into()
}

pub fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

pub fn frames(scene: &Scene) -> usize {
    scene.clips[0].timeline().frames
}

/// A chain of joints that no rig here knows.
pub fn rope_bvh() -> String {
    let mut text = "HIERARCHY\n".to_owned();
    for link in 0..6 {
        let kind = if link == 0 { "ROOT" } else { "JOINT" };
        writeln!(text, "{kind} link{link}\n{{\nOFFSET 0 0 1\nCHANNELS 3 Zrotation Xrotation Yrotation").unwrap();
    }
    text + &"}\n".repeat(6) + "MOTION\nFrames: 2\nFrame Time: 0.04\n" + &("0 ".repeat(18) + "\n").repeat(2)
}
