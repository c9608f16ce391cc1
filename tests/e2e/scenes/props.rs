//! Props of the source that come along.

use glam::Quat;
use rigcast_samples::{Mannequin, Motion, glb};

use super::*;
use crate::harness::corpus;

const CARRY: &str = "assets/clips/carry.glb";
const OUTPUT: &str = "out/stout/carry.glb";

fn carrying(lines: &str) -> Sandbox {
    let sandbox = scenes("carry", "[\"stout\"]");
    sandbox.write(CARRY, glb(Mannequin::ACTOR.performing(Motion::Carry)).unwrap());
    sandbox.write("configs/clips/carry.toml", format!("format = 1\nfile = \"{CARRY}\"\n{lines}\n"));
    sandbox
}

fn width(points: &[Vec3]) -> f32 {
    points.iter().map(|point| point.x).fold(f32::MIN, f32::max)
        - points.iter().map(|point| point.x).fold(f32::MAX, f32::min)
}

/// The farthest that a joint moves over a prop, in metres.
fn slip(scene: &Scene, prop: &str, joint: &str, frames: std::ops::Range<usize>) -> f32 {
    let place = |frame: usize| {
        let (_, rotation, position) = world(scene, frame)[node(scene, prop)].to_scale_rotation_translation();
        rotation.inverse() * (at(scene, joint, frame) - position)
    };
    frames.clone().map(|frame| place(frame).distance(place(frames.start))).fold(0.0, f32::max)
}

#[test]
fn retarget_takes_a_held_prop_into_every_format_that_can_hold_it() {
    let sandbox = carrying("");
    let retarget = |output: &str, flags: &[&str]| {
        sandbox.run(&[&["retarget", CARRY, "assets/characters/stout.glb", "-o", output], flags].concat()).ok()
    };
    for output in ["a.glb", "a.fbx", "a.usda"] {
        retarget(output, &[]);
        let scene = sandbox.scene(output);
        let unit = scene.hints.unit.unwrap();
        for hand in ["lHand", "rHand"] {
            assert!(slip(&scene, "Box", hand, 0..73) * unit < 0.002, "{output}");
            assert!(gap(&skin(&scene, "Box", 30), &skin(&scene, hand, 30)) * unit < 0.04, "{output}");
        }
    }
    retarget("a.bvh", &[]).says("\"Box\" is left out");
    retarget("a.glb", &["--no-props"]);
    assert_eq!(sandbox.scene("a.glb").skeleton.find("Box"), None);
}

#[test]
fn an_older_rule_gains_no_node_and_is_told() {
    let sandbox = carrying("");
    sandbox.edit(RULE, "held_props = true", "");
    sandbox.run(&["build"]).ok().says("a hand holds \"Box\"");
    assert_eq!(sandbox.scene(OUTPUT).skeleton.find("Box"), None);
}

#[test]
fn a_prop_keeps_its_size_or_scales() {
    let source = width(&skin(&Mannequin::ACTOR.performing(Motion::Carry), "Box", 0));
    let [kept, scaled] = ["keep", "scale"].map(|size| {
        let sandbox = carrying(&format!("[[prop]]\nnode = \"Box\"\nsize = \"{size}\""));
        sandbox.edit(RULE, "stout", "tall");
        sandbox.build(&[]).ok();
        width(&skin(&sandbox.scene("out/tall/carry.glb"), "Box", 0))
    });
    assert!(
        (kept / source - 1.0).abs() < 0.01 && (scaled / source - 1.0).abs() > 0.015,
        "{kept} and {scaled} of {source}"
    );
}

#[test]
fn a_prop_can_go_into_a_file_of_its_own_or_onto_a_joint() {
    let sandbox = carrying("[[prop]]\nnode = \"Box\"");
    sandbox.edit(RULE, "stout", "tall");
    sandbox.build(&[]).ok();
    let (output, document) = ("out/tall/carry.glb", "configs/clips/carry.toml");
    let wanted = at(&sandbox.scene(output), "Box", 40);
    sandbox.append(document, "to = \"out/{target}/{clip}_box.glb\"\n");
    sandbox.build(&[]).ok();
    assert_eq!(sandbox.scene(output).skeleton.find("Box"), None);
    assert!(at(&sandbox.scene("out/tall/carry_box.glb"), "Box", 40).distance(wanted) < 1e-4);
    sandbox.edit(document, "to = \"out/{target}/{clip}_box.glb\"", "joint = \"ik_hand_gun\"");
    sandbox.build(&[]).ok();
    assert!(at(&sandbox.scene(output), "ik_hand_gun", 40).distance(wanted) < 1e-4);
}

#[test]
fn a_prop_can_come_from_a_bvh_of_one_joint() {
    let sandbox = carrying("[[prop]]\nfile = \"assets/crate.bvh\"");
    let mut source = Mannequin::ACTOR.performing(Motion::Carry);
    let line = |frame: usize| at(&source, "Box", frame).to_array().map(|part| part.to_string()).join(" ") + "\n";
    let head = "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\nEnd Site\n{\nOFFSET 0 0.1 0\n}\n}\n";
    let motion = |frames: usize| {
        format!("{head}MOTION\nFrames: {frames}\nFrame Time: 0.0333333\n{}", (0..frames).map(line).collect::<String>())
    };
    let (whole, short) = (motion(73), motion(20));
    *source.clips[0].joints.last_mut().unwrap() = Default::default();
    sandbox.write(CARRY, glb(source).unwrap());
    sandbox.write("assets/crate.bvh", whole);
    sandbox.build(&[]).ok();
    let scene = sandbox.scene(OUTPUT);
    let from_hands = |frame: usize| {
        at(&scene, "crate", frame).distance(at(&scene, "lHand", frame).midpoint(at(&scene, "rHand", frame)))
    };
    assert!((0..73).all(|frame| from_hands(frame) < 0.12));
    sandbox.write("assets/crate.bvh", short);
    sandbox.run(&["build"]).fails().says("must be of one take");
}

#[test]
fn a_box_is_handed_over_with_no_jump() {
    let sandbox = scenes("pass", "[\"stout\"]");
    sandbox.build(&[]).ok();
    let options = rigcast_formats::ReadOptions { character: rigcast_formats::Pick::All, ..Default::default() };
    let scene = rigcast_formats::read(&sandbox.path("out/stout/pass.glb"), &options).unwrap().scene;
    let taker = scene
        .skeleton
        .joints()
        .iter()
        .find(|joint| joint.name.ends_with("hand_l") && !joint.name.contains("ik_"))
        .unwrap();
    assert!(slip(&scene, "Box", "lHand", 0..60) < 0.005 && slip(&scene, "Box", &taker.name, 52..121) < 0.005);
    let jolt = |frame: usize| {
        (at(&scene, "Box", frame) + at(&scene, "Box", frame + 2) - 2.0 * at(&scene, "Box", frame + 1)).length()
    };
    assert!((0..119).all(|frame| jolt(frame) < 0.01));
}

#[test]
fn a_box_that_is_dropped_falls_and_then_rests_on_the_floor() {
    let sandbox = carrying("");
    let mut source = Mannequin::ACTOR.playing("carry", rigcast_samples::SceneMotion::Give, false);
    let resting = at(&source, "Box", 0).y - lowest(&skin(&source, "Box", 0));
    let track = source.clips[0].joints.last_mut().unwrap().translation.as_mut().unwrap();
    let released = track.values[60];
    for (step, value) in track.values[60..].iter_mut().enumerate() {
        *value = released.with_y((released.y - 4.9 * (step as f32 / 30.0).powi(2)).max(resting));
    }
    sandbox.write(CARRY, glb(source).unwrap());
    sandbox.build(&[]).ok();
    let scene = sandbox.scene(OUTPUT);
    assert!(lowest(&skin(&scene, "Box", 100)).abs() < 0.005);
    assert_eq!(at(&scene, "Box", 90), at(&scene, "Box", 120));
    assert!(
        world(&scene, 100)[node(&scene, "Box")].to_scale_rotation_translation().1.abs_diff_eq(Quat::IDENTITY, 1e-3)
    );
    assert!((50..62).all(|frame| at(&scene, "Box", frame).distance(at(&scene, "Box", frame + 1)) < 0.04));
}

#[test]
#[ignore = "needs the corpus"]
fn a_held_box_stays_on_the_palms_of_every_real_character() {
    let (sandbox, characters) = (Sandbox::empty(), corpus().join("characters"));
    sandbox.write(CARRY, glb(Mannequin::ACTOR.performing(Motion::Carry)).unwrap());
    sandbox.run(&["init", "--source", CARRY, "--target", characters.to_str().unwrap()]).ok();
    sandbox.write("configs/review.toml", "format = 1\n[limits]\ncontact = 1.0\n");
    assert!(sandbox.run(&["contacts"]).ok().stdout.contains("Box"));
    let failed = failed_checks(&sandbox);
    assert!(["contact", "overlap", "build"].iter().all(|check| !failed.contains(&check.to_string())), "{failed:?}");
}
