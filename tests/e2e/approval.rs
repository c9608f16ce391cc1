//! `rigcast accept`, `reject`, and `review --locked`.

use glam::Quat;
use rigcast_anim::{Curve, CurveTarget, Track};

use crate::harness::Sandbox;
use crate::review::{RULE, STACK, WALK, job, stack_of, stout};

const APPROVAL: &str = "configs/approvals/out/stout/walk.glb.toml";

fn lift_arm(sandbox: &Sandbox, from: &str, to: &str) {
    sandbox.edit("rigs/stout.toml", &format!("lShldrBend = [0, 0, {from}]"), &format!("lShldrBend = [0, 0, {to}]"));
}

#[test]
fn an_approval_holds_within_its_tolerance_and_then_names_the_input() {
    let sandbox = stout("walk,idle");
    sandbox.run(&["accept"]).exits(2);
    sandbox.run(&["accept", "--passed"]).ok().says("accepted 2 of 2");
    let approval = sandbox.read(APPROVAL);
    for part in [
        "verdict = \"accepted\"",
        "unit = 1.0",
        "fps = 30.0",
        "source_rig = ",
        "fingerprint = ",
        "slide = ",
        "tolerance_mm = 5.0",
    ] {
        assert!(approval.contains(part), "no {part} in {approval}");
    }
    sandbox.run(&["accept", WALK]).ok();
    assert_eq!(sandbox.read(APPROVAL), approval);

    lift_arm(&sandbox, "30", "30.1");
    sandbox.run(&["review", "--locked"]).ok().says("2 accepted");
    lift_arm(&sandbox, "30.1", "38");
    sandbox.run(&["review"]).ok().says("2 stale");
    sandbox.run(&["review", "--locked"]).fails().says("since it was accepted; the target changed");
    lift_arm(&sandbox, "38", "30");
    sandbox.append(RULE, "fps = 60\n");
    sandbox.run(&["review", "--locked"]).fails().says("at 30 fps to 137 at 60");
}

#[test]
fn a_waiver_holds_until_the_finding_worsens() {
    let sandbox = stout("idle");
    let hover = |metres: f32| {
        sandbox.write(
            STACK,
            stack_of(&["pelvis", "fk"]).replace("\"pelvis\"", &format!("\"pelvis\"\noffset = [0, {metres}, 0]")),
        )
    };
    hover(0.03);
    sandbox.run(&["accept", "--passed"]).ok().says("accepted none");
    sandbox.run(&["accept", "idle"]).fails().says("--waive float");
    sandbox.run(&["accept", "idle", "--waive", "float"]).exits(2);
    sandbox.run(&["accept", "idle", "--waive", "float", "--waive", "hover", "--reason", "a ghost"]).ok();
    let waived = job(&sandbox.run(&["review", "--locked", "--json"]).ok().json(), "out/stout/idle.glb");
    assert_eq!([&waived["findings"][0]["waived"], &waived["standing"]], ["a ghost", "accepted"]);
    hover(0.025);
    sandbox.run(&["review"]).ok();
    hover(0.045);
    sandbox.run(&["review"]).fails().says("that was waived");
}

#[test]
fn a_rejection_gates_until_someone_accepts() {
    let sandbox = stout("walk");
    sandbox.run(&["reject", WALK, "--frames", "9..3", "--reason", "x"]).exits(2);
    sandbox.run(&["reject", WALK, "--frames", "3..99", "--reason", "x"]).fails().says("frames 0..68");
    sandbox.run(&["reject", WALK, "--frames", "10..20", "--reason", "the arm is stiff"]).ok();
    sandbox.run(&["accept", "--passed"]).ok().says("accepted none");
    sandbox.run(&["review", "--locked"]).fails().says("rejected: frames 10..20: the arm is stiff");
    lift_arm(&sandbox, "30", "38");
    sandbox.run(&["review", "--locked"]).fails().says("since it was rejected");
    sandbox.run(&["accept", WALK]).ok();
    sandbox.run(&["review", "--locked"]).ok();

    sandbox.append(APPROVAL, "<<<<<<< ours\n=======\n>>>>>>> theirs\n");
    sandbox.run(&["review", "--locked"]).fails().says("merge conflict");
}

#[test]
fn a_rejection_is_lifted_by_name_alone() {
    let sandbox = stout("walk,idle");
    sandbox.run(&["reject", WALK, "--frames", "1..2", "--reason", "the elbow flips"]).ok();
    sandbox.write(APPROVAL, format!("# Seen in the game.\n{}", sandbox.read(APPROVAL)));
    lift_arm(&sandbox, "30", "34");
    sandbox.run(&["accept", "--passed"]).ok().says("accepted 1 of 2");
    for sweeping in [&["accept", "*"][..], &["accept", "--target", "stout"]] {
        sandbox.run(sweeping).fails().says("the elbow flips").says("name it");
    }
    sandbox.run(&["reject", "walk", "--reason", "it limps"]).ok();
    sandbox.run(&["review", "--locked"]).fails().says("rejected: frames 1..2: the elbow flips; it limps");

    let rejected = sandbox.read(APPROVAL);
    sandbox.run(&["accept", "walk"]).ok().says("was rejected: frames 1..2");
    let accepted = sandbox.read(APPROVAL);
    assert!(accepted.starts_with("# Seen in the game.\n") && !accepted.contains("limps"));
    let conflict = format!("<<<<<<< ours\n{accepted}=======\n{rejected}>>>>>>> theirs\n");
    sandbox.write(APPROVAL, &conflict);
    for command in [&["accept", "--passed"][..], &["accept", WALK], &["reject", WALK, "--reason", "x"]] {
        sandbox.run(command).fails().says("merge conflict");
    }
    assert_eq!(sandbox.read(APPROVAL), conflict);
}

#[test]
fn verdicts_follow_their_clips_to_other_outputs() {
    let sandbox = stout("walk,idle");
    sandbox.run(&["accept", "--passed"]).ok();
    sandbox.run(&["reject", WALK, "--reason", "the elbow flips"]).ok();
    let mut last = "out/{target}/{clip}";
    for (path, walk) in [("game/{clip}", "game/walk.glb"), ("all/{target}", "all/stout.glb"), (last, WALK)] {
        sandbox.edit(RULE, std::mem::replace(&mut last, path), path);
        sandbox.run(&["review"]).ok().says("no job makes the output").says("`rigcast accept --passed` moves");
        sandbox.run(&["accept", "--passed"]).ok().says("accepted none").says("moved 2 verdicts");
        let review = sandbox.run(&["review", "--locked", "--json"]).fails().json();
        let clips = review["jobs"].as_array().unwrap().iter().flat_map(|job| job["clips"].as_array().unwrap());
        assert_eq!(clips.map(|clip| &clip["standing"]).collect::<Vec<_>>(), ["accepted", "rejected"]);
        assert!(job(&review, walk)["concern"].as_str().unwrap().contains("the elbow flips"));
        assert_eq!(sandbox.files("configs/approvals").len(), review["jobs"].as_array().unwrap().len());
    }
    // With another source file as well, it is known by its motion.
    std::fs::rename(sandbox.path("assets/clips/walk.glb"), sandbox.path("assets/clips/stroll.glb")).unwrap();
    sandbox.edit(RULE, "walk", "stroll");
    sandbox.run(&["accept", "--passed"]).ok().says("accepted none");
    sandbox.run(&["review", "--locked"]).fails().says("stroll.glb is rejected: the elbow flips");
}

#[test]
fn each_clip_of_a_gathered_file_has_its_own_verdict() {
    const ALL: &str = "out/stout.glb";
    let sandbox = stout("walk,idle,wave");
    sandbox.edit(RULE, "{target}/{clip}", "{target}");
    let standings = || {
        let review = job(&sandbox.run(&["review", "--json"]).ok().json(), ALL);
        let of_clips = review["clips"].as_array().unwrap().iter().map(|clip| &clip["standing"]);
        [&review["standing"]]
            .into_iter()
            .chain(of_clips)
            .map(|word| word.as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    sandbox.run(&["accept", "idle"]).ok();
    assert_eq!(standings(), "unreviewed accepted unreviewed unreviewed");
    sandbox.run(&["reject", ALL, "--clip", "wlak", "--reason", "x"]).fails().says("did you mean \"walk\"?");
    sandbox.run(&["reject", ALL, "--clip", "walk", "--reason", "it limps"]).ok();
    sandbox.run(&["accept", "--passed"]).ok();
    assert_eq!(standings(), "rejected accepted rejected accepted");
    sandbox.run(&["accept", "walk"]).ok();
    sandbox.write("configs/clips/wave.toml", "format = 1\nfile = \"assets/clips/wave.glb\"\nframes = [0, 20]\n");
    assert_eq!(standings(), "stale accepted accepted stale");
    sandbox.edit(RULE, ",wave", "");
    sandbox.run(&["review", "--locked"]).fails().says("lost the clip \"wave\"");
    sandbox.run(&["accept", "--passed"]).ok();
    sandbox.run(&["review", "--strict"]).ok();
}

#[test]
fn the_gate_fails_on_an_approved_output_that_is_gone_and_if_asked_on_an_unreviewed_one() {
    let sandbox = stout("walk,idle");
    sandbox.run(&["accept", WALK]).ok();
    sandbox.run(&["review", "--locked"]).ok();
    sandbox.run(&["review", "--strict"]).fails().says("out/stout/idle.glb is unreviewed");
    sandbox.edit(RULE, "walk,", "");
    sandbox.run(&["review"]).ok().says(&format!("{APPROVAL}: no job makes"));
    sandbox.run(&["accept", "--passed"]).ok();
    sandbox.run(&["review", "--locked", "--clip", "idle"]).ok();
    for choice in [&[][..], &["--target", "stout"]] {
        sandbox.run(&[&["review", "--locked", "--junit", "review.xml"], choice].concat()).fails().says(APPROVAL);
        assert!(sandbox.read("review.xml").contains("failures=\"1\""));
    }
    sandbox.remove(APPROVAL);
    sandbox.run(&["review", "--strict"]).ok();
}

#[test]
fn a_change_of_a_curve_a_name_or_one_frame_is_stale_and_shows_in_a_diff() {
    let sandbox = stout("walk");
    let write_walk = |curve: &str, peak: f32, turn: f32| {
        sandbox.write_takes("assets/clips/walk.glb", |scene, mut walk| {
            let track = Track::linear([0.0, 1.0].into(), vec![0.0, peak]);
            walk.curves.push(Curve { name: curve.into(), target: CurveTarget::Custom, track });
            let head = scene.skeleton.find("Head").unwrap();
            let times = walk.timeline().key_times();
            let key = |(frame, &time): (usize, &f64)| {
                walk.pose_at(&scene.skeleton, time)[head].rotation
                    * Quat::from_rotation_y(if frame == 30 { turn } else { 0.0 })
            };
            walk.joints[head].rotation =
                Some(Track::linear(times.clone(), times.iter().enumerate().map(key).collect()));
            vec![walk]
        })
    };
    sandbox.write("configs/clips/walk.toml", "format = 1\nfile = \"assets/clips/walk.glb\"\nclean = false\n");
    write_walk("jaw", 0.5, 0.0);
    sandbox.run(&["accept", "--passed"]).ok().says("accepted out/");
    crate::history::commit(&sandbox, "");
    let is_seen = |in_review: &str, in_diff: &str| {
        sandbox.run(&["review", "--locked"]).fails().says(in_review);
        sandbox.run(&["diff", "HEAD"]).ok().says(in_diff);
    };
    write_walk("jaw", 0.6, 0.0);
    is_seen("changed its curve jaw (custom) by", "jaw (custom) from 0.50 to 0.60");
    write_walk("chin", 0.5, 0.0);
    is_seen("lost the curve jaw (custom) and gained the curve chin", "gained 1 curve: chin");
    write_walk("jaw", 0.5, 0.3);
    is_seen("(head, at frame 30)", "on frames 30");
    write_walk("jaw", 0.5, 0.0);
    sandbox.run(&["review", "--locked"]).ok();
    let mut character = sandbox.bytes("assets/characters/stout.glb");
    let at = character.windows(6).position(|bytes| bytes == b"\"head\"").unwrap();
    character[at + 1] = b'H';
    sandbox.write("assets/characters/stout.glb", character);
    sandbox.write("rigs/stout.toml", sandbox.read("rigs/stout.toml").replace("\"head\"", "\"Head\""));
    is_seen("lost the joint head and gained the joint Head", "lost 1 joint: head");
}
