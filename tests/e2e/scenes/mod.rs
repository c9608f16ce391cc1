//! Partners, props, seats and ground, from the documents to the files.

mod ground;
mod partners;
mod props;
mod rigs;

use glam::{Affine3A, Vec3};
use rigcast_anim::Scene;

use crate::harness::Sandbox;

const RULE: &str = "configs/exports/clips.toml";

/// The sample scenes, with only the clips that a glob takes, on only some targets.
fn scenes(clips: &str, targets: &str) -> Sandbox {
    let sandbox = Sandbox::sample_scenes();
    sandbox.edit(RULE, "assets/clips/**/*", &format!("assets/clips/{clips}.glb"));
    sandbox.edit(RULE, "[\"slim\", \"tall\", \"stout\"]", targets);
    sandbox
}

fn world(scene: &Scene, frame: usize) -> Vec<Affine3A> {
    scene.skeleton.world(&scene.clips[0].pose_at(&scene.skeleton, frame as f64 / scene.clips[0].fps))
}

fn node(scene: &Scene, name: &str) -> usize {
    let of_partner = || scene.skeleton.joints().iter().position(|joint| joint.name.ends_with(&format!("_{name}")));
    scene.skeleton.find(name).or_else(of_partner).unwrap_or_else(|| panic!("there is no {name}"))
}

fn at(scene: &Scene, name: &str, frame: usize) -> Vec3 {
    world(scene, frame)[node(scene, name)].translation.into()
}

/// The vertices that a node, and those below it, mostly move.
fn skin(scene: &Scene, name: &str, frame: usize) -> Vec<Vec3> {
    let (top, world) = (node(scene, name), world(scene, frame));
    let is_below = |(joint, weight): (usize, f32)| {
        weight > 0.5 && scene.skeleton.ancestors_and_self(joint).any(|above| above == top)
    };
    let mut points = Vec::new();
    for mesh in &scene.meshes {
        let posed = mesh.posed_positions(&world).into_iter().enumerate();
        points.extend(posed.filter(|(vertex, _)| mesh.joints_of(*vertex).any(is_below)).map(|(_, point)| point));
    }
    points
}

fn gap(one: &[Vec3], other: &[Vec3]) -> f32 {
    one.iter().flat_map(|a| other.iter().map(|b| a.distance(*b))).fold(f32::MAX, f32::min)
}

fn lowest(points: &[Vec3]) -> f32 {
    points.iter().map(|point| point.y).fold(f32::MAX, f32::min)
}

/// The checks that review fails.
fn failed_checks(sandbox: &Sandbox) -> Vec<String> {
    let review = sandbox.run(&["review", "--json"]).json();
    let findings = review["jobs"].as_array().unwrap().iter().flat_map(|job| job["findings"].as_array().unwrap());
    findings.map(|finding| finding["check"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_sample_scenes_pass_review() {
    Sandbox::sample_scenes().run(&["review"]).ok().says("15 outputs: 15 passed");
}

#[test]
fn props_and_partners_come_from_the_cache_as_the_same_bytes() {
    let sandbox = scenes("{pass,handshake}", "[\"tall\"]");
    sandbox.append("configs/clips/handshake.toml", "together = true\n");
    sandbox.build(&[]).ok();
    let outputs = ["out/tall/pass.glb", "out/tall/handshake.glb"].map(|output| sandbox.path(output));
    let bytes = || outputs.each_ref().map(|output| std::fs::read(output).unwrap());
    let built = bytes();
    outputs.iter().for_each(|output| std::fs::remove_file(output).unwrap());
    sandbox.run(&["build"]).ok().says("0 built, 2 restored");
    assert!(bytes() == built);
}

#[test]
fn a_mistake_is_shown_at_its_line() {
    let sandbox = scenes("ramp", "[\"slim\"]");
    let partner = "[[partner]]\nname = \"b\"\nfile = \"assets/clips/ramp.glb\"\n";
    for (lines, place, words) in [
        (partner.replace("clips/ramp", "clips/rmap"), ":5:", "there is no assets/clips/rmap.glb"),
        (partner.to_owned(), ":4:", "the clip's own performer"),
        (format!("{partner}target = \"slmi\"").replace("clips/ramp", "partners/pass"), ":6:", "did you mean \"slim\""),
        (partner.repeat(2), ":7:", "a name of its own"),
        ("[[partner]]\nname = \"b\"".into(), ":3:", "needs its `file`"),
        ("[[prop]]\nnode = \"Bxo\"".into(), ":4:", "no joint \"Bxo\""),
        ("[[prop]]\nsize = \"keep\"".into(), ":3:", "needs its `node`"),
        ("seat = {}".into(), ":3:", "give either"),
        ("seat = { marker = \"sofa\" }".into(), ":3:", "no marker \"sofa\""),
        ("ground = { slope = 60 }".into(), ":3:", "45"),
        ("ground = { mesh = \"assets/clips/chair.glb\" }".into(), ":3:", "no faces that can be stood on"),
        (
            "[markers.a]\npartner = \"b\"\njoint = \"x\"\n[[reach]]\nchain = \"LeftArm\"\nmarker = \"a\"".into(),
            ":4:",
            "no partner \"b\"",
        ),
    ] {
        sandbox.write("configs/clips/ramp.toml", format!("format = 1\nfile = \"assets/clips/ramp.glb\"\n{lines}\n"));
        sandbox.run(&["check"]).fails().says(&format!("configs/clips/ramp.toml{place}")).says(words);
    }
}
