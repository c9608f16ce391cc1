//! Odd bodies walk, and odd capture plays, with no set-up.

mod capture;
mod generator;
mod walking;

use glam::Affine3A;
use rigcast_anim::Scene;
use rigcast_formats::{Asset, Format, ReadOptions, WriteOptions};

use crate::harness::Sandbox;

pub fn save(sandbox: &Sandbox, file: &str, scene: &Scene) {
    let (asset, options) = (Asset::from_scene(scene.clone()), WriteOptions { mesh: true, ..WriteOptions::default() });
    sandbox.write(file, rigcast_formats::write(Format::Glb, &asset, &scene.clips, &options).unwrap().bytes);
}

pub fn load(sandbox: &Sandbox, file: &str) -> Scene {
    rigcast_formats::read(&sandbox.path(file), &ReadOptions::default()).unwrap().scene
}

/// Each joint's world matrix, at each frame of the first clip.
fn frames(scene: &Scene) -> Vec<Vec<Affine3A>> {
    let (skeleton, clip) = (&scene.skeleton, &scene.clips[0]);
    clip.timeline().sample_times().iter().map(|&time| skeleton.world(&clip.pose_at(skeleton, time))).collect()
}
