//! A workspace so small that it builds in no time: stick figures in BVH.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::harness::Sandbox;

pub const RULE: &str = "configs/exports/all.toml";
pub const JOBS: [&str; 4] = ["out/dwarf/nod.glb", "out/dwarf/sway.glb", "out/giant/nod.glb", "out/giant/sway.glb"];

/// Two clips on two characters. Each character's pose `start` is in use, so editing it changes its outputs.
pub fn studio() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("rigcast.toml", "format = 1\n");
    sandbox.write("rigs/actor.toml", format!("format = 1\n{}", joints("")));
    for (name, size) in [("dwarf", 0.6), ("giant", 1.5)] {
        sandbox.write(&format!("characters/{name}.bvh"), bvh(name, size, 0, 1));
        sandbox.write(&format!("rigs/{name}.toml"), rig(name, 5));
        let map = format!("format = 1\nsource = \"actor\"\ntarget = \"{name}\"\ntarget_pose = \"start\"\n");
        sandbox.write(&format!("configs/maps/{name}.toml"), map);
    }
    sandbox.write("configs/stacks/plain.toml", "format = 1\n\n[[op]]\ntype = \"pelvis\"\n\n[[op]]\ntype = \"fk\"\n");
    sandbox.write(RULE, rule("\"dwarf\", \"giant\""));
    sandbox.write("clips/nod.bvh", clip(1));
    sandbox.write("clips/sway.bvh", clip(2));
    sandbox
}

pub fn rule(targets: &str) -> String {
    let clips = "clips = [\"clips/**/*.bvh\"]\nsources = [\"actor\"]";
    format!("format = 1\n{clips}\ntargets = [{targets}]\nstack = \"plain\"\nto = \"out/{{target}}/{{clip}}.glb\"\n")
}

pub fn rig(name: &str, angle: u32) -> String {
    let pose = format!("[poses.start]\n{name}LeftArm = [0, 0, {}]\n", f64::from(angle) / 10.0);
    format!("format = 1\nasset = \"characters/{name}.bvh\"\n{}\n{pose}", joints(name))
}

fn joints(prefix: &str) -> String {
    let mut text = format!("pelvis = \"{prefix}Hips\"\n\n[chains]\n");
    for (chain, from, to) in [
        ("Spine", "Spine", "Spine"),
        ("Head", "Head", "Head"),
        ("LeftArm", "LeftArm", "LeftHand"),
        ("RightArm", "RightArm", "RightHand"),
        ("LeftLeg", "LeftThigh", "LeftFoot"),
        ("RightLeg", "RightThigh", "RightFoot"),
    ] {
        writeln!(text, "{chain} = {{ from = \"{prefix}{from}\", to = \"{prefix}{to}\" }}").unwrap();
    }
    text
}

/// Each seed gives another motion, in a file of the same length.
pub fn clip(seed: u32) -> String {
    bvh("", 1.0, seed, 6)
}

pub fn bvh(prefix: &str, size: f32, seed: u32, frames: usize) -> String {
    let joint = |name: &str, [x, y]: [f32; 2], inside: String| {
        let (x, y) = (x * size, y * size);
        format!("JOINT {prefix}{name}\n{{\nOFFSET {x} {y} 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n{inside}}}\n")
    };
    let end = |[x, y, z]: [f32; 3]| format!("End Site\n{{\nOFFSET {} {} {}\n}}\n", x * size, y * size, z * size);
    let limb = |side: &str, names: [&str; 3], start, step, tip| {
        let [top, middle, last] = names.map(|name| format!("{side}{name}"));
        joint(&top, start, joint(&middle, step, joint(&last, step, end(tip))))
    };
    let sides = [("Left", 1.0), ("Right", -1.0)];
    let arms = sides
        .map(|(side, x)| limb(side, ["Arm", "Elbow", "Hand"], [0.2 * x, 0.35], [0.28 * x, 0.0], [0.1 * x, 0.0, 0.0]));
    let legs = sides
        .map(|(side, x)| limb(side, ["Thigh", "Knee", "Foot"], [0.1 * x, -0.05], [0.0, -0.44], [0.0, -0.07, 0.15]));
    let spine = joint("Spine", [0.0, 0.1], joint("Head", [0.0, 0.45], end([0.0, 0.2, 0.0])) + &arms.concat());
    let channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation";
    let mut text =
        format!("HIERARCHY\nROOT {prefix}Hips\n{{\nOFFSET 0 {size} 0\n{channels}\n{spine}{}}}\n", legs.concat());
    writeln!(text, "MOTION\nFrames: {frames}\nFrame Time: 0.0333333").unwrap();
    for frame in 0..frames {
        let bend = if seed == 0 { 0.0 } else { 5.0 + 4.0 * (f64::from(seed) + frame as f64 * 0.1).sin() };
        writeln!(text, "0 {size} 0 0 0 0 0 {bend:.6} 0{}", " 0".repeat(13 * 3)).unwrap();
    }
    text
}

/// Every file below `out`.
pub fn outputs(sandbox: &Sandbox) -> BTreeMap<String, Vec<u8>> {
    sandbox
        .files("out")
        .into_iter()
        .filter_map(|file| Some((file.clone(), std::fs::read(sandbox.path(&file)).ok()?)))
        .collect()
}

/// What a build of the same inputs makes in a new folder, with no cache.
pub fn clean_build(sandbox: &Sandbox) -> BTreeMap<String, Vec<u8>> {
    let copy = Sandbox::empty();
    for part in ["rigcast.toml", "rigs", "configs", "characters", "clips"] {
        let files = walkdir::WalkDir::new(sandbox.path(part)).follow_links(true).into_iter().flatten();
        for file in files.filter(|file| file.file_type().is_file()) {
            let name = file.path().strip_prefix(sandbox.root()).unwrap();
            copy.write(name.to_str().unwrap(), std::fs::read(file.path()).unwrap());
        }
    }
    assert!(matches!(copy.run(&["build"]).code, Some(0 | 1)));
    outputs(&copy)
}

/// As most editors save: beside the file, then over it.
pub fn save_by_rename(sandbox: &Sandbox, file: &str, content: impl AsRef<[u8]>) {
    sandbox.write(&format!("{file}.tmp"), content);
    sandbox.rename(&format!("{file}.tmp"), file);
}
