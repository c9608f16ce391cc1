//! Performers who are solved together.

use rigcast_anim::Scene;
use rigcast_samples::{Mannequin, SceneMotion, glb};

use super::*;
use crate::harness::corpus;

const DOCUMENT: &str = "configs/clips/handshake.toml";
const GUEST: &str = "assets/partners/handshake.glb";
const OUTPUTS: [&str; 2] = ["out/tall/handshake.glb", "out/tall/handshake_guest.glb"];
const WITH: [&str; 9] = [
    "retarget",
    "assets/clips/handshake.glb",
    "assets/characters/tall.glb",
    "-o",
    "a.glb",
    "--with",
    GUEST,
    "assets/characters/stout.glb",
    "b.glb",
];

fn hand_gap(tall: &Scene, stout: &Scene) -> f32 {
    [40, 60, 80]
        .map(|frame| gap(&skin(tall, "hand_r", frame), &skin(stout, "rHand", frame)))
        .into_iter()
        .fold(0.0, f32::max)
}

fn guest(edit: impl FnOnce(&mut Scene)) -> Vec<u8> {
    let mut scene = Mannequin::ACTOR.playing("handshake", SceneMotion::Handshake, true);
    edit(&mut scene);
    glb(scene).unwrap()
}

/// Both performers of the handshake in one file, as `A` and `B`.
fn both() -> Vec<u8> {
    let parts =
        [false, true].map(|is_partner| Mannequin::ACTOR.playing("handshake", SceneMotion::Handshake, is_partner));
    let mut clip = parts[0].clips[0].clone();
    clip.joints.clear();
    let mut scene = Scene { clips: vec![clip], hints: parts[0].hints.clone(), ..Scene::default() };
    for (name, part) in ["A", "B"].into_iter().zip(&parts) {
        let top = scene.add_node(name, None, Default::default());
        let first = scene.append(part, top);
        scene.clips[0].joints[first..].clone_from_slice(&part.clips[0].joints);
    }
    glb(scene).unwrap()
}

#[test]
fn hands_meet_together_and_not_apart() {
    let sandbox = scenes("handshake", "[\"tall\"]");
    sandbox.run(&WITH).ok();
    let (tall, stout) = (sandbox.scene("a.glb"), sandbox.scene("b.glb"));
    assert!(hand_gap(&tall, &stout) < 0.015);
    assert!((0..=120).all(|frame| at(&stout, "lFoot", frame).distance(at(&stout, "lFoot", 0)) < 0.005));
    sandbox.run(&WITH[..5]).ok();
    sandbox.run(&["retarget", GUEST, WITH[7], "-o", "b.glb"]).ok();
    assert!(hand_gap(&sandbox.scene("a.glb"), &sandbox.scene("b.glb")) > 0.05);
}

#[test]
fn one_file_can_hold_both_sources_and_both_results() {
    let sandbox = scenes("handshake", "[\"tall\"]");
    sandbox.write("both.glb", both());
    for output in ["one.glb", "one.fbx", "one.usda"] {
        sandbox.run(&["retarget", "both.glb", WITH[2], "-o", output, "--with", "both.glb", WITH[7], output]).ok();
        let options = rigcast_formats::ReadOptions { character: rigcast_formats::Pick::All, ..Default::default() };
        let scene = rigcast_formats::read(&sandbox.path(output), &options).unwrap().scene;
        assert!(hand_gap(&scene, &scene) * scene.hints.unit.unwrap() < 0.015, "{output}");
    }
    sandbox
        .run(&["retarget", GUEST, WITH[2], "-o", "a.glb", "--with", GUEST, WITH[7], "b.glb"])
        .fails()
        .says("holds 1");
}

#[test]
fn a_change_to_one_member_rebuilds_that_scene_alone() {
    let sandbox = scenes("{handshake,chair}", "[\"tall\"]");
    assert_eq!(sandbox.build(&[]).ok().counts(), [3, 0, 0, 0]);
    sandbox.append("rigs/stout.toml", "\n[[style]]\nchain = \"Spine\"\nturn = [8, 0, 0]\n");
    assert_eq!(sandbox.rebuilt(&[]), OUTPUTS);
    let shift = |scene: &mut Scene| {
        let tracks = scene.clips[0].joints.iter_mut().find_map(|tracks| tracks.translation.as_mut()).unwrap();
        tracks.values.iter_mut().for_each(|value| value.z += 0.02);
    };
    sandbox.write(GUEST, guest(shift));
    assert_eq!(sandbox.rebuilt(&[]), OUTPUTS);
    let built = OUTPUTS.map(|output| sandbox.bytes(output));
    sandbox.build(&["--force", "-j", "1"]).ok();
    assert!(OUTPUTS.map(|output| sandbox.bytes(output)) == built);
}

#[test]
fn a_missing_partner_fails_the_scene_and_keeps_its_outputs() {
    let sandbox = scenes("handshake", "[\"tall\"]");
    sandbox.build(&[]).ok();
    sandbox.remove(GUEST);
    assert_eq!(sandbox.build(&[]).fails().counts(), [0, 0, 0, 2]);
    sandbox.run(&["clean"]);
    assert!(OUTPUTS.iter().all(|output| sandbox.exists(output)));
    sandbox.run(&["check"]).fails().says("there is no assets/partners/handshake.glb").says("handshake.toml:7:");
}

#[test]
fn takes_that_do_not_match_are_named() {
    let sandbox = scenes("handshake", "[\"tall\"]");
    sandbox
        .run(&["retarget", "assets/clips/ramp.glb", WITH[2], "-o", "a.glb", "--with", GUEST, WITH[7], "b.glb"])
        .fails()
        .says("has 121 frames");
    sandbox.run(&["retarget", GUEST, WITH[7], "-o", "fast.glb", "--fps", "60"]).ok();
    sandbox.run(&[&WITH[..6], &["fast.glb"], &WITH[7..]].concat()).fails().says("60.00 frames a second");
    assert!(!sandbox.exists("a.glb") && !sandbox.exists("b.glb"));
    sandbox.run(&[&WITH[..8], &[WITH[1]]].concat()).fails();
}

#[test]
fn a_marker_rides_on_a_partner_or_on_another_character_of_the_file() {
    let sandbox = scenes("handshake", "[\"tall\"]");
    let reach = "[[reach]]\nchain = \"LeftArm\"\nmarker = \"other\"\nframes = [50, 70]\n";
    sandbox.append(
        DOCUMENT,
        &format!("[markers.other]\npartner = \"guest\"\njoint = \"rHand\"\nposition = [0, 0.1, 0]\n{reach}"),
    );
    sandbox.build(&[]).ok();
    let [tall, stout] = OUTPUTS.map(|output| sandbox.scene(output));
    assert!(at(&tall, "hand_l", 60).distance(at(&stout, "rHand", 60)) < 0.22);
    assert!(at(&tall, "hand_l", 0).distance(at(&stout, "rHand", 0)) > 0.4);

    sandbox.write("assets/clips/handshake.glb", both());
    let marker = "character = \"A\"\n[markers.other]\nsource_joint = \"B_RightHand\"\n";
    sandbox.write(DOCUMENT, format!("format = 1\nfile = \"assets/clips/handshake.glb\"\n{marker}{reach}"));
    sandbox.build(&[]).ok();
    let source = Mannequin::ACTOR.playing("handshake", SceneMotion::Handshake, true);
    assert!(at(&sandbox.scene(OUTPUTS[0]), "hand_l", 60).distance(at(&source, "RightHand", 60)) < 0.15);
}

#[test]
fn review_sees_hands_that_part_and_bodies_that_overlap() {
    let sandbox = scenes("handshake", "[\"tall\"]");
    sandbox.run(&["contacts"]).ok().says("guest");
    sandbox.append(DOCUMENT, "[[adjust]]\nchain = \"RightArm\"\noffset = [0, 0.2, 0]\n");
    assert!(failed_checks(&sandbox).contains(&"contact".into()));
    sandbox.edit(
        DOCUMENT,
        "chain = \"RightArm\"\noffset = [0, 0.2, 0]",
        "joint = \"pelvis\"\noffset = [0, -0.15, 0.45]",
    );
    assert!(failed_checks(&sandbox).contains(&"overlap".into()));
}

#[test]
#[ignore = "needs the corpus"]
fn a_captured_salsa_keeps_its_hands_joined_and_its_bodies_apart() {
    let sandbox = Sandbox::empty();
    let [lead, partner] = ["60", "61"].map(|number| corpus().join(format!("duets/cmu_{number}_10_salsa.bvh")));
    let targets = ["m2m_female.glb", "mannequiny.glb"].map(|file| corpus().join("characters").join(file));
    sandbox
        .run(&[
            "init",
            "--source",
            lead.to_str().unwrap(),
            "--target",
            targets[0].to_str().unwrap(),
            targets[1].to_str().unwrap(),
        ])
        .ok();
    sandbox.edit(RULE, ", \"mannequiny\"", "");
    sandbox.copy_in(partner, "assets/partner.bvh");
    let scene = "file = \"assets/clips/cmu_60_10_salsa.bvh\"\n[[partner]]\nname = \"b\"\nfile = \"assets/partner.bvh\"\ntarget = \"mannequiny\"";
    sandbox.write("configs/clips/salsa.toml", format!("format = 1\n{scene}\n"));
    // In one turn, an arm goes up to 4.6 cm into the partner for a tenth of a second.
    sandbox.write("configs/review.toml", "format = 1\n[limits]\noverlap = 5\n");
    sandbox.run(&["contacts"]).ok().says("lead");
    let failed = failed_checks(&sandbox);
    assert!(["contact", "overlap", "sink"].iter().all(|check| !failed.contains(&check.to_string())), "{failed:?}");
}
