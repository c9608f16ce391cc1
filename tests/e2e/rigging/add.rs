//! `rigcast add`, and a workspace that starts empty.

use super::run;
use crate::harness::{Sandbox, repository};

/// An empty workspace in `game`, with files to add beside it.
fn empty_workspace() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.copy_in(repository().join("assets"), "from");
    sandbox.write("game/rigcast.toml", "format = 1\n");
    sandbox
}

#[test]
fn characters_and_clips_come_in_either_order_and_each_once() {
    let [clip, character] =
        ["-C game add --source ../from/clips/wave.glb", "-C game add --target ../from/characters/slim.glb"];
    for lines in [[clip, character], [character, clip]] {
        let sandbox = empty_workspace();
        lines.iter().for_each(|line| _ = run(&sandbox, line).ok());
        let files = sandbox.stamps("game");
        lines.iter().for_each(|line| _ = run(&sandbox, line).ok());
        assert!(sandbox.rewritten_since("game", &files).is_empty());

        run(&sandbox, "-C game add --source ../from/clips/idle.glb --target ../from/characters/tall.glb").ok();
        run(&sandbox, "-C game build").ok();
        assert_eq!((sandbox.files("game/rigs").len(), sandbox.files("game/out").len()), (3, 4));
    }
}

#[test]
fn a_clip_of_a_taken_name_replaces_nothing() {
    let sandbox = empty_workspace();
    run(&sandbox, "-C game add --source ../from/clips/wave.glb --target ../from/characters/slim.glb").ok();
    sandbox.write("other/wave.glb", sandbox.bytes("from/clips/idle.glb"));
    run(&sandbox, "convert from/clips/wave.glb -o other/wave.fbx").ok();
    run(&sandbox, "-C game add --source ../other/wave.glb ../other/wave.fbx").ok();
    assert_eq!(sandbox.bytes("game/assets/clips/wave.glb"), sandbox.bytes("from/clips/wave.glb"));
    assert_eq!(run(&sandbox, "-C game build --json").ok().json()["built"], 3);
    run(&sandbox, "-C game add --source ../from/characters/tall.glb").fails().says("holds no clip");
}

#[test]
fn a_file_named_as_a_target_is_told_how_to_get_a_rig() {
    let sandbox = Sandbox::samples();
    sandbox.edit("configs/exports/samples.toml", "\"tall\"", "\"assets/characters/tall.glb\"");
    run(&sandbox, "check").fails().says("rigcast add --target");
}

#[test]
fn open_makes_a_workspace_of_an_empty_folder_and_of_no_other() {
    let sandbox = Sandbox::empty();
    sandbox.write("full/notes.txt", "");
    sandbox.write("empty/.gitattributes", "");
    run(&sandbox, "-C full open --print").fails().says("rigcast init");
    run(&sandbox, "-C empty open --print").ok().says("http://127.0.0.1");
    run(&sandbox, "-C empty stop").ok();
    assert!(sandbox.exists("empty/rigcast.toml") && !sandbox.exists("full/rigcast.toml"));
}
