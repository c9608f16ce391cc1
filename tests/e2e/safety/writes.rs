//! What a command may write, and what it leaves when a write goes wrong.

use std::fs;

use crate::harness::{Sandbox, repository, wait_for};
use crate::project::{NOTHING, RULE, SLIM, STACK, STOUT, built_project, project, project_with};

const MAP: &str = "configs/maps/posed.toml";

pub fn cache_entries(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let entries = walkdir::WalkDir::new(sandbox.path(".rigcast/cache")).min_depth(2);
    entries.into_iter().map(|entry| entry.unwrap().into_path()).collect()
}

#[test]
fn a_foreign_or_edited_file_stays_until_forced() {
    let sandbox = project();
    sandbox.write(SLIM[0], "someone's work");
    assert_eq!(sandbox.build(&[]).fails().says("rigcast did not write this file").counts(), [3, 0, 0, 1]);
    sandbox.write(STOUT[1], "touched up");
    assert_eq!(sandbox.build(&[]).fails().says("edited after rigcast wrote it").counts(), [0, 0, 2, 2]);
    assert_eq!([sandbox.read(SLIM[0]), sandbox.read(STOUT[1])], ["someone's work", "touched up"]);
    assert_eq!(sandbox.rebuilt(&["--failed", "--force"]), [SLIM[0], STOUT[1]]);
}

#[test]
fn an_input_is_never_written_even_by_force() {
    let sandbox = project_with("");
    sandbox.edit(RULE, "out/{target}/", "assets/clips/");
    let before = sandbox.stamps("assets");
    sandbox.build(&["--force"]).fails().says("is an input");
    assert_eq!(sandbox.rewritten_since("assets", &before), NOTHING);
}

#[test]
fn outputs_among_the_sources_are_not_taken_for_sources() {
    let sandbox = project_with("");
    sandbox.edit(RULE, "out/{target}/", "assets/clips/made/");
    assert_eq!(sandbox.build(&[]).ok().counts(), [2, 0, 0, 0]);
    sandbox.remove(".rigcast");
    assert_eq!(sandbox.build(&[]).ok().counts(), [0, 0, 2, 0]);
}

#[test]
fn damage_to_the_cache_and_the_records_costs_only_time() {
    let sandbox = built_project();
    let good = sandbox.bytes(SLIM[0]);
    for path in
        cache_entries(&sandbox).into_iter().chain(["index", "records"].map(|name| sandbox.path(".rigcast").join(name)))
    {
        let mut bytes = fs::read(&path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(path, bytes).unwrap();
    }
    sandbox.remove(SLIM[0]);
    sandbox.append("out/.rigcast-outputs", "slim/walk.glb\t0123");
    assert_eq!(sandbox.build(&[]).ok().says("damaged").counts(), [1, 0, 3, 0]);
    assert_eq!(sandbox.bytes(SLIM[0]), good);
    sandbox.remove("out/slim/walk.glb");
    assert_eq!(sandbox.build(&[]).ok().counts(), [0, 1, 3, 0]);
}

#[test]
fn a_folder_that_cannot_be_written_fails_only_its_own_jobs() {
    let sandbox = project();
    sandbox.write("out/slim", "a file where a folder should be");
    sandbox.write(".rigcast/cache", "likewise");
    let run = sandbox.build(&[]).fails().says("out/slim/walk.glb: cannot be written").says("cannot write to the cache");
    assert_eq!(run.counts(), [2, 0, 0, 2]);
    sandbox.remove("out/slim");
    assert_eq!(sandbox.rebuilt(&[]), SLIM);
}

/// A limit on the size of files makes a write fail part of the way through, as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_output_whole() {
    let sandbox = built_project();
    let before = sandbox.bytes(SLIM[0]);
    sandbox.append(STACK, "weight = 0.5\n");
    let mut command = std::process::Command::new("sh");
    command.args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$0\" build", env!("CARGO_BIN_EXE_rigcast")]);
    let output = command.current_dir(sandbox.root()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("out/slim/walk.glb: cannot be written"));
    assert_eq!(sandbox.bytes(SLIM[0]), before);
    assert_eq!(fs::read_dir(sandbox.path("out/slim")).unwrap().count(), 2);
    assert_eq!(sandbox.build(&[]).ok().counts(), [4, 0, 0, 0]);
}

#[test]
fn a_build_waits_for_another_and_then_sees_the_newest_edit() {
    let sandbox = built_project();
    let lock = fs::File::open(sandbox.path(".rigcast/lock")).unwrap();
    lock.lock().unwrap();
    let log = fs::File::create(sandbox.path("log")).unwrap();
    let child = sandbox.command(&["build"]).stderr(log).stdout(std::process::Stdio::piped()).spawn().unwrap();
    wait_for("the build to wait", || sandbox.read("log").contains("waiting for another build").then_some(()));
    sandbox.append(STACK, "weight = 0.5\n");
    drop(lock);
    assert!(String::from_utf8_lossy(&child.wait_with_output().unwrap().stdout).contains("4 built"));
}

#[test]
fn a_lock_that_cannot_be_had_is_an_error() {
    let sandbox = project_with("");
    sandbox.write(".rigcast", "a file where a folder should be");
    for command in ["build", "review", "clean"] {
        sandbox.run(&[command]).fails().says("cannot be locked");
    }
    assert!(!sandbox.exists("out"));
}

#[test]
fn no_command_writes_over_what_a_rule_or_an_argument_reads() {
    let sandbox = project_with("");
    sandbox.add_texture("skin.png");
    sandbox.build(&[]).ok();
    let (walk, slim) = ("assets/clips/walk.glb", "assets/characters/slim.gltf");
    let before = ["assets", "rigs", "configs"].map(|folder| sandbox.stamps(folder));
    for command in [
        format!("convert {walk} -o assets/clips/../clips/wave.glb"),
        format!("retarget {walk} {slim} -o assets/characters/stout.glb"),
        format!("pose export slim rest --force -o {slim}"),
        format!("pose export slim rest --force -o {STACK}"),
        format!("rig new {walk} --force -o {RULE}"),
        format!("rig new {slim} --force --like slim --name slim"),
        format!("setup actor slim -o {RULE}"),
        "setup actor slim -o assets/characters/slim.bin".into(),
        "review --html assets/characters/skin.png".into(),
        "review --junit rigs/actor.toml".into(),
    ] {
        sandbox.run(&command.split(' ').collect::<Vec<_>>()).fails().says("it is an input");
    }
    assert_eq!(["assets", "rigs", "configs"].map(|folder| sandbox.stamps(folder)), before);
}

#[test]
fn a_one_shot_replaces_its_own_results_among_the_sources_and_nothing_else() {
    let sandbox = Sandbox::empty();
    sandbox.copy_in(repository().join("assets/characters/slim.glb"), "slim.glb");
    for file in ["mocap/walk.glb", "mocap/walk.bvh", "mocap/raw/walk.glb", "mocap/raw/walk.bvh"] {
        sandbox.write_named_takes(file, &["walk"]);
    }
    let (before, shoot) = (sandbox.stamps("mocap"), |from, to| sandbox.run(&["retarget", from, "slim.glb", "-o", to]));
    shoot("mocap", "mocap/").fails().says("mixed with the clips");
    shoot("mocap", "./mocap/raw/..").fails().says("mixed with the clips");
    shoot("mocap/walk.bvh", "mocap/").fails().says("no earlier result");
    sandbox.rename("mocap/walk.bvh", "walk.bvh");
    for to in ["mocap/raw/", "mocap/raw/{clip}.bvh", "mocap/raw/walk.glb"] {
        shoot("mocap", to).fails().says("no earlier result");
    }
    assert_eq!(sandbox.rewritten_since("mocap", &before), NOTHING);
    sandbox.remove("mocap/raw");
    for to in ["mocap/made/", "mocap/made/{clip}.bvh", "mocap/made/{clip}.fbx", "mocap/made/{clip}.usdz"] {
        (0..2).for_each(|_| _ = shoot("mocap", to).ok());
    }
}

#[test]
fn a_read_only_file_is_left_alone_until_it_is_checked_out() {
    let sandbox = built_project();
    sandbox.append("rigs/slim.toml", "\n[poses.lean]\n");
    sandbox.write(MAP, "format = 1\nsource = \"actor\"\ntarget = \"slim\"\ntarget_pose = \"lean\"\n");
    sandbox.remove("assets/clips/wave.glb");
    let locked = ["rigs/slim.toml", SLIM[0], SLIM[1]];
    locked.iter().for_each(|file| sandbox.set_read_only(file, true));
    let contents = || [MAP].iter().chain(&locked).map(|file| sandbox.bytes(file)).collect::<Vec<_>>();
    let before = contents();
    for command in [&["pose", "rename", "slim", "lean", "tilt"][..], &["build", "--force"], &["clean", "--force"]] {
        sandbox.run(command).fails().says("read-only").says("check it out");
    }
    assert!(contents() == before && !sandbox.exists(STOUT[1]));
    locked.iter().for_each(|file| sandbox.set_read_only(file, false));
    assert_eq!(sandbox.rebuilt(&[]), [SLIM[0]]);
}

#[test]
fn an_edit_keeps_every_byte_that_it_does_not_change() {
    let sandbox = project();
    let text = sandbox.read("rigs/slim.toml");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let scattered =
        "poses.a.\"mixamorig:Head\" = [1, 0, 0]\nunit = 1\nposes.b.\"mixamorig:Head\" = [2, 0, 0]\npelvis =";
    for saved in [
        [text.as_bytes(), b"# \x8d\xb6\x98\x72 caf\xe9\n"].concat(),
        format!("\u{feff}{}", text.replacen('\n', "\r\n", 5)).into_bytes(),
        utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        text.replacen("pelvis =", scattered, 1).into_bytes(),
    ] {
        sandbox.write("rigs/slim.toml", &saved);
        sandbox.run(&["pose", "create", "slim", "new"]).ok();
        assert!(sandbox.bytes("rigs/slim.toml").len() > saved.len());
        sandbox.run(&["pose", "delete", "slim", "new"]).ok();
        assert_eq!(sandbox.bytes("rigs/slim.toml").escape_ascii().to_string(), saved.escape_ascii().to_string());
    }
}
