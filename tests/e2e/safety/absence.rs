//! A missing input is not a deletion.

use super::workspace_in;
use crate::harness::Sandbox;
use crate::project::{NOTHING, RULE, SLIM, project_with};

const GATHERED: &str = "out/slim.glb";

fn clip_names(sandbox: &Sandbox, file: &str) -> Vec<String> {
    sandbox.scene(file).clips.into_iter().map(|clip| clip.name).collect()
}

#[test]
fn a_share_that_is_not_mounted_makes_no_orphans() {
    let outer = Sandbox::empty();
    let moves = [("assets/clips/", "../share/"), ("out/", "../game/")];
    workspace_in(&outer, "work", "folders = [\"../share\", \"../game\"]\n", &moves);
    outer.rename("work/assets/clips", "share");
    let build = || outer.run(&["-C", "work", "build", "--json"]);
    assert_eq!(build().ok().counts(), [2, 0, 0, 0]);
    outer.rename("share", "away");
    for cause in ["the folder ../share is not there", "the folder ../share is empty"] {
        let run = build().fails().says(cause);
        assert_eq!((run.counts(), run.orphans()), ([0, 0, 0, 2], vec![]));
        outer.run(&["-C", "work", "clean", "--force"]).ok();
        assert_eq!(outer.files("game"), ["game/slim/walk.glb", "game/slim/wave.glb"]);
        std::fs::create_dir_all(outer.path("share")).unwrap();
    }
}

#[test]
fn a_folder_that_is_empty_or_a_file_named_outright_holds_its_outputs_until_the_user_says() {
    let sandbox = project_with("");
    sandbox.write_named_takes("assets/clips/submodule/deep/run.glb", &["run"]);
    sandbox.rename("assets/clips/wave.glb", "assets/wave.glb");
    sandbox.edit(RULE, "clips = [", "clips = [\"assets/wave.glb\", ");
    sandbox.build(&[]).ok();
    sandbox.remove("assets/clips/submodule/deep");
    sandbox.remove("assets/wave.glb");
    let run = sandbox.build(&[]).fails().says("assets/clips/submodule is empty").says("there is no assets/wave.glb");
    assert_eq!((run.counts(), run.orphans()), ([0, 0, 1, 2], vec![]));
    sandbox.remove("assets/clips/submodule");
    sandbox.edit(RULE, "\"assets/wave.glb\", ", "");
    assert_eq!(sandbox.build(&[]).ok().orphans(), ["out/slim/submodule/deep/run.glb", SLIM[1]]);
}

#[test]
fn a_file_that_has_lost_its_clips_or_its_end_keeps_its_outputs() {
    for extension in ["glb", "fbx", "bvh", "usda"] {
        let (sandbox, file) = (project_with(""), format!("assets/clips/run.{extension}"));
        sandbox.write_named_takes(&file, &["run"]);
        sandbox.build(&[]).ok();
        let (before, mut bytes) = (sandbox.stamps("out"), sandbox.bytes(&file));
        let length = bytes.len();
        bytes[length * 4 / 5..].fill(0);
        sandbox.write(&file, bytes);
        assert_eq!(sandbox.build(&[]).fails().says(&file).orphans(), NOTHING);
        if extension == "glb" {
            sandbox.write_named_takes(&file, &[]);
            assert_eq!(sandbox.build(&[]).fails().says("holds no clips now").orphans(), NOTHING);
        }
        assert_eq!(sandbox.stamps("out"), before);
    }
}

#[test]
fn a_gathered_file_loses_a_clip_only_when_told_to() {
    let sandbox = project_with("");
    sandbox.edit(RULE, "{target}/{clip}", "{target}");
    sandbox.write_named_takes("assets/clips/run.glb", &["run"]);
    sandbox.build(&[]).ok();
    sandbox.rename("assets/clips/wave.glb", "wave.glb");
    for command in ["build", "build", "check", "review"] {
        sandbox.run(&[command]).fails().says("assets/clips/wave.glb").says("this file is missing");
    }
    assert_eq!(clip_names(&sandbox, GATHERED), ["run", "walk", "wave"]);

    std::fs::create_dir(sandbox.path("assets/clips/moved")).unwrap();
    sandbox.rename("wave.glb", "assets/clips/moved/wave.glb");
    sandbox.build(&[]).ok();
    sandbox.remove("assets/clips/moved/wave.glb");
    sandbox.build(&["--force"]).fails().says("assets/clips/moved is empty");
    sandbox.append(RULE, "exclude = \"wave.glb\"\n");
    sandbox.build(&[]).ok();
    sandbox.remove("assets/clips/run.glb");
    sandbox.build(&["--force", "--clip", GATHERED]).ok();
    assert_eq!(clip_names(&sandbox, GATHERED), ["walk"]);
}

#[test]
fn a_texture_that_is_not_all_there_fails_the_outputs_that_hold_it() {
    const TEXTURE: &str = "assets/characters/skin.png";
    let sandbox = project_with("mesh = true\n");
    sandbox.edit(RULE, "to = \"out/{target}/{clip}.glb\"", "to = [\"out/{target}/{clip}.glb\", \"out/{clip}.bvh\"]");
    sandbox.add_texture("skin.png");
    sandbox.build(&[]).ok();
    let (whole, good) = (sandbox.bytes(TEXTURE), sandbox.bytes(SLIM[0]));
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 2012\n";
    for (bytes, cause) in
        [(Some(&pointer[..]), "git lfs pull"), (Some(&whole[..900]), "partly copied"), (None, "missing")]
    {
        bytes.map_or_else(|| sandbox.remove(TEXTURE), |bytes| sandbox.write(TEXTURE, bytes));
        assert_eq!(sandbox.build(&[]).fails().says(cause).counts()[3], 2);
        sandbox.run(&["check"]).fails().says("skin.png");
        assert_eq!(sandbox.bytes(SLIM[0]), good);
    }
    sandbox.build(&["--force"]).ok().says("was not found");
}

#[test]
fn two_clips_in_one_file_get_distinct_names() {
    let sandbox = project_with("");
    sandbox.edit(
        RULE,
        "\"out/{target}/{clip}.glb\"",
        "[\"out/{target}.glb\", \"out/{target}.fbx\", \"out/{target}.usda\"]",
    );
    sandbox.write_named_takes("assets/clips/old/walk.glb", &["walk"]);
    sandbox.write_named_takes("assets/clips/walk.fbx", &["walk"]);
    sandbox.build(&[]).ok();
    sandbox.run(&["retarget", "assets/clips", "assets/characters/slim.glb", "-o", "out/shot.glb"]).ok();
    for file in sandbox.files("out") {
        let mut names = clip_names(&sandbox, &file);
        names.sort();
        assert_eq!(names, ["old/walk", "walk", "walk_2", "wave"], "{file}");
    }
    sandbox.write_named_takes("twins.glb", &["walk", "walk"]);
    sandbox.run(&["retarget", "twins.glb", "assets/characters/slim.glb", "-o", "shot.glb"]).ok();
    sandbox.run(&["convert", "twins.glb", "-o", "converted.glb"]).ok();
    assert!(["shot.glb", "converted.glb"].iter().all(|file| clip_names(&sandbox, file) == ["walk", "walk_2"]));
}
