//! Adjustments, styles, cycles, events and additive clips, from the documents to the files.

use serde_json::Value;

use crate::harness::{Sandbox, corpus};
use crate::project::{NOTHING, RULE, SLIM, STOUT, built_project, distance, frames, position, project, project_with};

const WAVE: &str = "format = 1\nfile = \"assets/clips/wave.glb\"\n";
const HIGHER: &str = "[[adjust]]\nchain = \"LeftArm\"\nseconds = [0.5, 1]\noffset = [0, 0.05, 0]\n";

#[test]
fn an_adjustment_rebuilds_only_its_clip_on_its_targets_and_survives_a_taller_character() {
    let sandbox = built_project();
    for unit in ["", "unit = 1.1\n"] {
        sandbox.edit("rigs/slim.toml", "format = 1\n", &format!("format = 1\n{unit}"));
        sandbox.write("configs/clips/wave.toml", WAVE);
        sandbox.build(&[]).ok();
        let [x, y, z] = position(&sandbox.scene(SLIM[1]), "LeftHand", 20);
        sandbox.append("configs/clips/wave.toml", &format!("{HIGHER}targets = \"slim\"\n"));
        assert_eq!(sandbox.rebuilt(&[]), [SLIM[1]]);
        let rise = if unit.is_empty() { 0.05 } else { 0.05 / 1.1 };
        assert!(distance(position(&sandbox.scene(SLIM[1]), "LeftHand", 20), [x, y + rise, z]) < 0.001);
    }
}

#[test]
fn an_override_may_name_targets_alone() {
    let sandbox = built_project();
    sandbox.append(RULE, "[[override]]\ntargets = \"stout\"\nspeed = 2\n");
    assert_eq!(sandbox.rebuilt(&[]), STOUT);
    sandbox.edit(RULE, "targets = \"stout\"\n", "");
    sandbox.run(&["check"]).fails().says("needs `clips` or `targets`");
}

#[test]
fn a_style_rebuilds_what_its_rig_is_the_target_of() {
    let sandbox = built_project();
    let style = "\n[[style]]\nchain = \"Spine\"\nturn = [12, 0, 0]\n";
    sandbox.append("rigs/actor.toml", style);
    assert_eq!(sandbox.rebuilt(&[]), NOTHING);
    sandbox.append("rigs/stout.toml", style);
    assert_eq!(sandbox.rebuilt(&[]), STOUT);
}

#[test]
fn a_mistake_is_shown_at_its_line() {
    for (lines, place, words) in [
        (HIGHER.replace("LeftArm", "LeftAmr"), ":4:", "did you mean \"LeftArm\""),
        (format!("{HIGHER}{HIGHER}targets = [\"slmi\"]"), ":11:", "did you mean \"slim\""),
        (format!("{HIGHER}frames = [1, 2]"), ":5:", "not both"),
        ("speed = 2\nduration = 1".into(), ":4:", "not both"),
        ("find_loop = [900, 999]".into(), ":3:", "not in the clip"),
        ("start = \"orgin\"".into(), ":3:", "origin"),
        ("additive = { pose = \"crouch\" }".into(), ":3:", "no pose \"crouch\""),
        ("[[events]]\nname = \"hit\"".into(), ":3:", "needs `frame` or `seconds`"),
    ] {
        let sandbox = project_with("[[adjust]]\nchain = \"Head\"\nturn = [5, 0, 0]\n");
        sandbox.write("configs/clips/wave.toml", format!("{WAVE}{lines}\n"));
        sandbox.run(&["check"]).fails().says(&format!("configs/clips/wave.toml{place}")).says(words);
    }
    project_with("events_to = \"out/{clip}.txt\"\n").run(&["check"]).fails().says("end the path in .json");
}

#[test]
fn events_go_into_a_file_and_into_curves_and_are_outputs_like_any_other() {
    let sandbox = project_with("events_to = [\"out/{clip}.json\", \"out/all.json\"]\n");
    sandbox.write("configs/clips/wave.toml", format!("{WAVE}events = [{{ name = \"hello\", frame = 15 }}]\n"));
    assert_eq!(sandbox.build(&[]).ok().counts(), [5, 0, 0, 0]);
    let events =
        |file| serde_json::from_str::<Value>(&sandbox.read(file)).unwrap()["events"].as_array().unwrap().clone();
    assert_eq!(
        events("out/wave.json"),
        [serde_json::json!({ "name": "hello", "chain": "", "seconds": 0.5, "clip": "wave" })]
    );
    assert_eq!((events("out/walk.json").len(), events("out/all.json").len()), (8, 9));
    let curves: Vec<String> = sandbox.scene(SLIM[0]).clips[0].curves.iter().map(|curve| curve.name.clone()).collect();
    assert_eq!(curves, ["LeftLeg_contact", "RightLeg_contact", "distance"]);

    assert_eq!(sandbox.rebuilt(&[]), NOTHING);
    sandbox.edit(RULE, ", \"out/all.json\"", "");
    sandbox.run(&["clean"]).ok();
    assert!(!sandbox.exists("out/all.json") && sandbox.exists("out/walk.json"));
}

#[test]
fn an_additive_clip_is_at_rest_in_its_reference_and_needs_no_new_solve() {
    let sandbox = project_with("takes = \"wave\"\n");
    sandbox.build(&[]).ok();
    let whole = sandbox.scene(SLIM[1]);
    sandbox.append(RULE, "additive = { frame = 10 }\n");
    assert_eq!(sandbox.build(&[]).ok().counts(), [0, 1, 0, 0]);
    let additive = sandbox.scene(SLIM[1]);
    let pose = |scene: &rigcast_anim::Scene, frame: f64| scene.clips[0].pose_at(&scene.skeleton, frame / 30.0);
    let (reference, added) = (pose(&whole, 10.0), pose(&additive, 30.0));
    for (joint, (rest, wanted)) in whole.skeleton.rest_pose().iter().zip(pose(&whole, 30.0)).enumerate() {
        let rotation = reference[joint].rotation * rest.rotation.inverse() * added[joint].rotation;
        let translation = reference[joint].translation + added[joint].translation - rest.translation;
        assert!(rotation.dot(wanted.rotation).abs() > 0.999_99 && translation.distance(wanted.translation) < 1e-4);
    }
    sandbox.edit(RULE, "frame = 10", "frame = 999");
    sandbox.run(&["build"]).fails().says("has no frame 999");
}

#[test]
fn review_lets_off_what_was_asked_for_and_blames_what_it_breaks() {
    let sandbox = project_with("takes = \"wave\"\n");
    sandbox.edit(RULE, "\"plain\"", "\"default\"");
    sandbox.write("configs/clips/wave.toml", format!("{WAVE}[[adjust]]\nchain = \"Head\"\nturn = [0, 40, 0]\n"));
    sandbox.run(&["review"]).ok();
    sandbox.append("configs/clips/wave.toml", "[[adjust]]\nchain = \"LeftLeg\"\noffset = [0, -0.04, 0]\n");
    sandbox.run(&["review"]).fails().says("configs/clips/wave.toml").says("passes with no adjustment");
}

#[test]
fn a_pose_that_is_exported_and_imported_gives_the_same_motion() {
    for (pose, format) in
        [("auto", "toml"), ("auto", "glb"), ("auto", "fbx"), ("own", "toml"), ("own", "glb"), ("own", "usda")]
    {
        let sandbox = project();
        let lines = "\n[poses.auto]\nlShldrBend = [0, 0, 10]\n[poses.own]\nlShldrBend = [0, 9, 0]\nhip = { turn = [0, 8, 0], shift = [0, 0.02, 0] }\n";
        sandbox.append("rigs/stout.toml", lines);
        let motion = |pose: &str| {
            sandbox.write(
                "configs/maps/a.toml",
                format!("format = 1\nsource = \"actor\"\ntarget = \"stout\"\ntarget_pose = \"{pose}\"\n"),
            );
            sandbox.build(&["--target", "stout", "--clip", "wave"]).ok();
            let scene = sandbox.scene(STOUT[1]);
            ["lHand", "rHand", "lFoot", "head"].map(|joint| position(&scene, joint, 20))
        };
        let (before, file) = (motion(pose), format!("pose.{format}"));
        sandbox.run(&["pose", "export", "stout", pose, "-o", &file]).ok();
        sandbox.run(&["pose", "import", "stout", "back", &file]).ok();
        let size = before[3][1].max(before[3][2]);
        assert!(
            before.into_iter().zip(motion("back")).all(|(a, b)| distance(a, b) < 1e-3 * size),
            "{pose} as {format}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_captured_walk_becomes_a_cycle_with_footsteps_from_four_lines() {
    let sandbox = Sandbox::empty();
    sandbox.copy_in(corpus().join("motion/cmu_12_01_walk.bvh"), "walk.bvh");
    sandbox.copy_in(corpus().join("characters/m2m_female.glb"), "hero.glb");
    sandbox.run(&["init", "--source", "walk.bvh", "--target", "hero.glb"]).ok();
    let lines = "find_loop = [100, 400]\nstraighten = true\nstart = \"origin\"\nevents_to = \"out/{clip}.json\"\n";
    sandbox.append("configs/exports/clips.toml", lines);
    sandbox.run(&["review"]).ok();

    let cycle = sandbox.scene("out/hero/walk.glb");
    let [[x, _, z], [end_x, _, end_z]] = [0, frames(&cycle) - 1].map(|frame| position(&cycle, "pelvis", frame));
    assert!(x.hypot(z) < 0.08 && (end_x - x).abs() < 0.001 && (1.0..1.6).contains(&(end_z - z)));
    for joint in ["hand_l", "foot_r", "head"] {
        let [[x0, y0, z0], last] = [0, frames(&cycle) - 1].map(|frame| position(&cycle, joint, frame));
        assert!(distance([x0, y0, z0 + end_z - z], last) < 0.002, "{joint}");
    }
    assert_eq!(sandbox.read("out/walk.json").matches("\"contact\"").count(), 2);
}

#[test]
fn a_miss_names_its_clip_and_target_and_misses_that_are_alike_are_counted() {
    let sandbox =
        project_with("reach = [{ chain = 'LeftArm', marker = 'inside' }]\n[markers.inside]\nposition = [0, 0.9, 0]\n");
    sandbox.edit(RULE, "plain", "default");
    sandbox.write("configs/clips/wave.toml", format!("{WAVE}ranges = {{ first = [0, 20], again = [0, 20] }}\n"));
    let build = sandbox.run(&["build", "--clip", "wave*"]).ok();
    build
        .says(" on slim: the left ")
        .says("must stay out of the body (`avoid`), but misses by")
        .says("(and 1 like it)");
}
