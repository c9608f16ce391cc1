//! What a change rebuilds, and above all what it does not.

use rigcast_anim::Clip;

use crate::project::{NOTHING, RULE, SLIM, STACK, STOUT, WALKS, built_project, project};

const POSED_MAP: &str = "format = 1\nsource = \"actor\"\ntarget = \"stout\"\ntarget_pose = \"lean\"\n";

#[test]
fn what_changes_no_meaning_rebuilds_nothing() {
    let sandbox = built_project();
    assert_eq!(sandbox.build(&[]).counts(), [0, 0, 4, 0]);
    for file in ["rigs/actor.toml", "rigs/slim.toml", STACK, RULE, "rigcast.toml"] {
        sandbox.write(file, format!("# A remark.\n{}", sandbox.read(file).replace(" = ", "  =  ")));
    }
    for file in ["assets/clips/walk.glb", "assets/characters/slim.glb", SLIM[0]] {
        sandbox.write(file, sandbox.bytes(file));
    }
    sandbox.append("rigs/stout.toml", "\n[poses.unused]\nhead = [10, 0, 0]\n");
    sandbox.append("rigs/actor.toml", "\n[poses.unused]\nHead = [10, 0, 0]\n");
    sandbox.append(STACK, "\n[profiles.unused.op.fk]\nweight = 0.5\n");
    sandbox.write(
        "configs/maps/plain.toml",
        "format = 1\nsource = \"actor\"\ntarget = \"slim\"\n[chains]\nSpine = \"Spine\"\n",
    );
    std::fs::rename(sandbox.path(RULE), sandbox.path("configs/exports/renamed.toml")).unwrap();
    assert_eq!(sandbox.rebuilt(&[]), NOTHING);
    sandbox.remove(".rigcast");
    assert_eq!(sandbox.rebuilt(&[]), NOTHING);
}

#[test]
fn an_edit_rebuilds_its_own_clips_and_undoing_it_restores_them() {
    let sandbox = built_project();
    sandbox.append("rigs/stout.toml", "\n[poses.lean]\nhead = [10, 0, 0]\n");
    sandbox.write("configs/maps/posed.toml", POSED_MAP);
    assert_eq!(sandbox.rebuilt(&[]), STOUT);
    let before = sandbox.bytes(STOUT[0]);

    sandbox.edit("rigs/stout.toml", "head = [10,", "head = [20,");
    sandbox
        .run(&["build", "--dry-run"])
        .ok()
        .says("out/stout/walk.glb: the target changed\n")
        .says("2 to build, 2 fresh");
    assert_eq!(sandbox.bytes(STOUT[0]), before);
    assert_eq!(sandbox.build(&[]).counts(), [2, 0, 2, 0]);
    assert_ne!(sandbox.bytes(STOUT[0]), before);

    sandbox.edit("rigs/stout.toml", "head = [20,", "head = [10.0,");
    assert_eq!(sandbox.build(&[]).counts(), [0, 2, 2, 0]);
    assert_eq!(sandbox.bytes(STOUT[0]), before);
}

#[test]
fn a_clip_and_its_own_file_affect_no_other_clip() {
    let sandbox = built_project();
    sandbox.write("configs/clips/walk.toml", "format = 1\nfile = \"assets/clips/walk.glb\"\nframes = [2, 12]\n");
    sandbox.run(&["build", "-n"]).says("out/slim/walk.glb: the clip's settings changed\n");
    assert_eq!(sandbox.rebuilt(&[]), WALKS);
    sandbox.write("assets/clips/walk.glb", sandbox.bytes("assets/clips/wave.glb"));
    assert_eq!(sandbox.rebuilt(&[]), WALKS);
    sandbox.write_named_takes("assets/clips/more/new.glb", &["new"]);
    assert_eq!(sandbox.rebuilt(&[]), ["out/slim/more/new.glb", "out/stout/more/new.glb"]);
    sandbox.remove("assets/clips/more");
    assert_eq!(sandbox.rebuilt(&[]), NOTHING);
    assert_eq!(sandbox.build(&[]).json()["orphans"].as_array().unwrap().len(), 2);
}

#[test]
fn of_a_library_only_the_take_that_changed_is_solved() {
    let sandbox = project();
    let write = |still_joints: usize| {
        sandbox.write_takes("assets/clips/library.glb", |_, walk| {
            let mut other = Clip { name: "other".into(), ..walk.clone() };
            other.joints.iter_mut().take(still_joints).for_each(|tracks| tracks.rotation = None);
            vec![walk, other]
        });
    };
    write(0);
    assert_eq!(sandbox.build(&["--clip", "library/*"]).counts()[..2].iter().sum::<u64>(), 4);
    write(8);
    assert_eq!(
        sandbox.rebuilt(&["--clip", "library/*"]),
        ["out/slim/library/other.glb", "out/stout/library/other.glb"]
    );
}

#[test]
fn a_write_that_keeps_size_and_time_is_seen() {
    let (sandbox, file) = (project(), "assets/clips/walk.glb");
    sandbox.write_named_takes(file, &["first"]);
    sandbox.build(&[]).ok();
    let time = std::fs::metadata(sandbox.path(file)).unwrap().modified().unwrap();
    sandbox.write_named_takes(file, &["other"]);
    std::fs::File::options().write(true).open(sandbox.path(file)).unwrap().set_modified(time).unwrap();
    assert_eq!(sandbox.rebuilt(&[]), WALKS);
}

#[test]
fn one_bad_clip_fails_alone_and_keeps_its_last_good_output() {
    let sandbox = built_project();
    let (good, output) = (sandbox.bytes("assets/clips/walk.glb"), sandbox.bytes(SLIM[0]));
    sandbox.write("assets/clips/walk.glb", &good[..good.len() / 2]);
    sandbox.append(STACK, "weight = 0.5\n");
    let run = sandbox.build(&[]).fails().says("assets/clips/walk.glb");
    assert_eq!((run.counts(), run.errors().len(), &run.json()["orphans"]), ([2, 0, 0, 2], 1, &serde_json::json!([])));
    assert_eq!(sandbox.bytes(SLIM[0]), output);
    sandbox.write("assets/clips/walk.glb", good);
    assert_eq!(sandbox.build(&["--failed"]).ok().counts(), [2, 0, 0, 0]);
    assert_eq!(sandbox.build(&["--failed"]).ok().counts(), [0; 4]);
}

#[test]
fn a_broken_document_fails_only_the_jobs_that_read_it() {
    let sandbox = built_project();
    let map = "configs/maps/posed.toml";
    sandbox.append("rigs/stout.toml", "\n[poses.lean]\nhead = [10, 0, 0]\n");
    sandbox.write(map, POSED_MAP);
    sandbox.build(&[]).ok();
    let before = sandbox.stamps("out");
    for (file, failed) in
        [("rigs/stout.toml", 2), (map, 2), ("rigs/actor.toml", 4), (STACK, 4), (RULE, 4), ("rigcast.toml", 4)]
    {
        let text = sandbox.read(file);
        for broken in ["", "= what"] {
            sandbox.write(file, broken);
            let run = sandbox.build(&[]).fails();
            assert_eq!(
                (run.counts(), &run.json()["orphans"]),
                ([0, 0, 4 - failed, failed], &serde_json::json!([])),
                "{file}"
            );
        }
        sandbox.write(file, text);
    }
    assert_eq!(sandbox.build(&[]).ok().counts(), [0, 0, 4, 0]);
    assert_eq!(sandbox.rewritten_since("out", &before), NOTHING);
}

#[test]
fn jobs_are_chosen_by_clip_target_and_rule() {
    let sandbox = project();
    assert_eq!(sandbox.rebuilt(&["--clip", "WAL*", "--target", "stout"]), [STOUT[0]]);
    assert_eq!(sandbox.rebuilt(&["--clip", "assets/clips/wave.glb"]), [SLIM[1], STOUT[1]]);
    assert_eq!(sandbox.rebuilt(&["--rule", "game"]), [SLIM[0]]);
    sandbox.build(&["--target", "stot"]).fails().says("did you mean \"stout\"?");
    sandbox.build(&["--clip", "wlak"]).fails().says("did you mean \"walk\"?");
    sandbox.build(&["-j", "0"]).exits(2);
}

#[test]
fn the_bytes_are_the_same_in_any_folder_on_any_number_of_threads() {
    let (one, many) = (project(), project());
    one.build(&["-j", "1"]).ok();
    many.build(&["-j", "5"]).ok();
    for file in SLIM.into_iter().chain(STOUT).chain(["out/.rigcast-outputs"]) {
        assert!(one.bytes(file) == many.bytes(file), "{file}");
    }
}

#[test]
fn each_op_is_timed_on_request() {
    let run = built_project().build(&["--profile-ops", "--target", "slim"]).ok();
    let ops = run.json()["ops"].as_array().unwrap().clone();
    let seconds = |op: &str| ops.iter().find(|cost| cost["op"] == op).unwrap()["seconds"].as_f64().unwrap();
    assert!(seconds("pelvis") > 0.0 && seconds("fk") > 0.0);
}

#[test]
fn a_side_file_is_an_input_even_while_it_is_missing() {
    let sandbox = project();
    let glb = sandbox.bytes("assets/clips/walk.glb");
    let (json, rest) = glb[20..].split_at(u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize);
    let mut json: serde_json::Value = serde_json::from_slice(json).unwrap();
    json["buffers"][0]["uri"] = "walk%20keys.bin".into();
    sandbox.remove("assets/clips/walk.glb");
    sandbox.write("assets/clips/walk.gltf", json.to_string());
    assert_eq!(sandbox.build(&[]).fails().says("walk keys.bin").counts(), [2, 0, 0, 2]);
    sandbox.write("assets/clips/walk keys.bin", &rest[8..]);
    assert_eq!(sandbox.rebuilt(&[]), WALKS);
    sandbox.write("assets/clips/walk keys.bin", &rest[8..100]);
    assert_eq!(sandbox.build(&[]).fails().counts(), [0, 0, 2, 2]);
}
