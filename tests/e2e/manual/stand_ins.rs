//! The files that the manual's examples take for granted, made from the samples.

use rigcast_samples::{Mannequin, Motion};

use crate::harness::Sandbox;

const CONVERTED: [(&str, &str); 7] = [
    ("clips/walk", "walk.bvh"),
    ("clips/walk", "walk.fbx"),
    ("clips/walk", "mocap/walk.bvh"),
    ("clips/wave", "mocap/wave.bvh"),
    ("characters/tall", "knight.glb"),
    ("characters/tall", "knight.fbx"),
    ("characters/stout", "goblin.glb"),
];

/// It is built and measured already, so that each page's copy need not be.
pub fn sample_workspace_with_stand_ins() -> Sandbox {
    let sandbox = Sandbox::samples();
    for (sample, file) in CONVERTED {
        sandbox.run(&["convert", &format!("assets/{sample}.glb"), "-o", file]).ok();
    }
    let mut library = Mannequin::ACTOR.character();
    library.clips = [Motion::Walk, Motion::Wave].map(|motion| Mannequin::ACTOR.clip(motion)).into();
    sandbox.write("library.glb", rigcast_samples::glb(library).unwrap());
    sandbox.run(&["review"]).ok();
    sandbox
}

/// Characters and clips, in a folder that is no workspace.
pub fn own_files() -> Sandbox {
    let (samples, scenes, own) = (Sandbox::samples(), Sandbox::sample_scenes(), Sandbox::empty());
    for (workspace, sample, file) in [
        (&samples, "clips/walk", "mixamo/walk.fbx"),
        (&samples, "clips/wave", "mixamo/wave.fbx"),
        (&samples, "clips/walk", "stroll.bvh"),
        (&samples, "characters/tall", "knight.fbx"),
        (&samples, "characters/stout", "goblin.glb"),
        (&scenes, "clips/handshake", "lead.glb"),
        (&scenes, "partners/handshake", "follow.glb"),
    ] {
        let sample = workspace.path(&format!("assets/{sample}.glb"));
        own.run(&["convert", &sample.display().to_string(), "-o", file]).ok();
    }
    own
}
