//! `rigcast diff` and `rigcast explain`.

use serde_json::json;

use crate::harness::Sandbox;
use crate::review::{RULE, STACK, WALK, stack_of, stout};

pub fn commit(sandbox: &Sandbox, ignored: &str) {
    sandbox.write(".gitignore", format!("out/\n.rigcast/\n{ignored}\n"));
    for arguments in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Set up"]] {
        sandbox.git(".", arguments);
    }
}

#[test]
fn a_diff_tells_joints_frames_and_figures_with_assets_untracked() {
    let sandbox = stout("walk,idle");
    sandbox.run(&["diff", "HEAD"]).fails().says("git repository");
    sandbox.write(STACK, stack_of(&["pelvis", "fk"]));
    commit(&sandbox, "assets/");
    sandbox.run(&["diff", "HEAD"]).ok().says("0 outputs changed since HEAD, 2 did not").says("does not track");
    sandbox.run(&["diff", "absent"]).fails().says("no revision \"absent\"");

    sandbox.edit("rigs/stout.toml", "lShldrBend = [0, 0, 30]", "lShldrBend = [0, 0, 40]");
    let moved = sandbox.run(&["diff", "HEAD", "--clip", "walk", "--json"]).ok().json()["outputs"][0].clone();
    let (clip, joints) = (&moved["clips"][0], moved["clips"][0]["joints"].as_array().unwrap());
    assert_eq!(
        [&moved["output"], &moved["inputs"], &clip["frames"]],
        [&json!(WALK), &json!(["the target"]), &json!([[0, 68]])]
    );
    assert!(
        !joints.is_empty() && joints.iter().all(|joint| joint["joint"].as_str().unwrap().starts_with('l')),
        "{clip}"
    );
    assert!((90.0..125.0).contains(&joints[0]["mm"].as_f64().unwrap()), "ten degrees at arm's length: {clip}");

    sandbox.append(STACK, "\n[[op]]\ntype = \"plant\"\n");
    sandbox.edit(RULE, "idle", "wave");
    let told = sandbox
        .run(&["diff", "HEAD"])
        .ok()
        .says("idle.glb is no longer made")
        .says("wave.glb is new")
        .says("aim 0.0° to 10°");
    assert!(told.stdout.lines().any(|line| line.contains("better:") && line.contains("sink")), "{}", told.stdout);
    assert!(!sandbox.exists("out"));
}

#[test]
fn a_diff_finds_old_assets_in_the_lfs_store_and_beside_the_workspace() {
    let (outer, inner) = (Sandbox::empty(), stout("walk"));
    outer.copy_in(inner.root(), "game");
    outer.append("game/rigcast.toml", "folders = [\"../share\"]\n");
    outer.edit(&format!("game/{RULE}"), "assets/clips/{walk}.glb", "../share/*.glb");
    let hash = "ab12".repeat(16);
    outer.write("share/take.glb", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 1\n"));
    commit(&outer, "");
    outer.write("share/take.glb", inner.bytes("assets/clips/wave.glb"));
    outer.run(&["-C", "game", "diff", "HEAD"]).ok().says("git lfs fetch").says("does not build at HEAD");
    outer.write(&format!(".git/lfs/objects/ab/12/{hash}"), inner.bytes("assets/clips/wave.glb"));
    outer.run(&["-C", "game", "diff", "HEAD"]).ok().says("0 outputs changed");
    outer.write(&format!(".git/lfs/objects/ab/12/{hash}"), inner.bytes("assets/clips/idle.glb"));
    outer.run(&["-C", "game", "diff", "HEAD"]).ok().says("had 97 frames, and has 85");
}

#[test]
fn explain_tells_the_inputs_and_the_last_cause_and_the_file_agrees() {
    let sandbox = stout("walk");
    sandbox.run(&["explain", WALK]).ok().says("never built");
    sandbox.run(&["build"]).ok();
    sandbox.write(STACK, stack_of(&["pelvis"]));
    sandbox.run(&["explain", WALK]).ok().says("out of date");
    sandbox.run(&["build"]).ok();
    let told = sandbox.run(&["-C", "out/stout", "explain", "walk.glb", "--json"]).ok().json();
    assert!(told["last_rebuilt"].as_str().unwrap().contains("the stack"), "{told}");
    let file = String::from_utf8_lossy(&sandbox.bytes(WALK)).into_owned();
    for ingredient in told["inputs"].as_array().unwrap() {
        assert!(file.contains(ingredient["version"].as_str().unwrap()), "the file lacks {ingredient}");
    }
    sandbox.run(&["explain", WALK]).ok().says("configs/maps/actor-to-stout.toml").says("assets/characters/stout.glb");
    sandbox.run(&["explain", "out/stout/wlak.glb"]).fails().says("did you mean \"out/stout/walk.glb\"");
}
