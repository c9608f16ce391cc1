//! A workspace removes only what it wrote, at that very path.

use super::workspace_in;
use crate::harness::Sandbox;
use crate::project::{NOTHING, RULE, SLIM, STACK, built_project, project_with};

const LIST: &str = "out/.rigcast-outputs";

/// A list as rigcast 0.1.0 wrote it, with no word of its place.
fn without_place(list: &str) -> String {
    list.lines().filter(|line| !line.starts_with("# written for")).flat_map(|line| [line, "\n"]).collect()
}

fn lists_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let names = std::fs::read_dir(sandbox.path(folder)).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with(".rigcast-outputs"));
    names.map(|name| format!("{folder}/{name}")).collect()
}

#[test]
fn a_copied_or_renamed_output_folder_is_the_users() {
    for is_released in [false, true] {
        let sandbox = built_project();
        if is_released {
            sandbox.write(LIST, without_place(&sandbox.read(LIST)));
            sandbox.remove(".rigcast");
        }
        sandbox.copy_in(sandbox.path("out"), "copy");
        sandbox.rename("out", "renamed");
        let list = sandbox.read("copy/.rigcast-outputs");
        assert_eq!(sandbox.build(&[]).ok().orphans(), NOTHING);
        sandbox.run(&["clean", "--force"]).ok().says("removed 0");
        assert_eq!([sandbox.files("copy").len(), sandbox.files("renamed").len()], [4, 4]);
        assert_eq!(sandbox.read("copy/.rigcast-outputs"), list);
    }
}

#[test]
fn a_list_with_no_place_stays_ours_where_the_rules_or_the_records_say_so() {
    for has_records in [false, true] {
        let sandbox = project_with("");
        sandbox.build(&[]).ok();
        sandbox.write(LIST, without_place(&sandbox.read(LIST)));
        if has_records {
            sandbox.edit(RULE, "out/", "game/");
        } else {
            sandbox.remove(".rigcast");
            sandbox.edit(RULE, "out/", "out/game/");
        }
        assert_eq!(sandbox.build(&[]).ok().orphans(), SLIM);
        sandbox.remove(".rigcast");
        sandbox.run(&["clean"]).ok().says("removed 2");
    }
}

#[test]
fn workspaces_of_one_name_keep_apart_in_a_shared_folder() {
    let outer = Sandbox::empty();
    let run = |team: &str, command: &str| outer.run(&["-C", &format!("{team}/anim"), command, "--json"]);
    for team in ["heroes", "monsters"] {
        let to = format!("../../game/{team}/");
        workspace_in(&outer, &format!("{team}/anim"), "folders = [\"../../game\"]\n", &[("out/", &to)]);
        assert_eq!(run(team, "build").ok().orphans(), NOTHING);
    }
    // Both now stand in one list, as the first release left them.
    let lists = lists_in(&outer, "game");
    let merged: String = lists.iter().map(|list| without_place(&outer.read(list))).collect();
    lists.iter().for_each(|list| outer.remove(list));
    outer.write("game/.rigcast-outputs-anim", merged);
    for team in ["heroes", "monsters"] {
        outer.remove(&format!("{team}/anim/.rigcast"));
        outer.append(&format!("{team}/anim/{STACK}"), "weight = 0.5\n");
        assert_eq!(run(team, "build").ok().counts(), [2, 0, 0, 0]);
        outer.remove(&format!("{team}/anim/assets/clips/wave.glb"));
        assert_eq!(run(team, "clean").ok().json()["removed"].as_array().unwrap().len(), 1);
    }
    assert_eq!(outer.files("game"), ["game/heroes/slim/walk.glb", "game/monsters/slim/walk.glb"]);
    assert_eq!(lists_in(&outer, "game").len(), 2);

    outer.edit(&format!("monsters/anim/{RULE}"), "game/monsters", "game/heroes");
    outer.edit(&format!("monsters/anim/{STACK}"), "0.5", "0.25");
    run("monsters", "build").fails().says("rigcast did not write this file");
}

#[test]
fn a_workspace_keeps_its_outputs_when_it_moves_with_them() {
    let outer = Sandbox::empty();
    workspace_in(&outer, "here/anim", "folders = [\"../game\"]\n", &[("out/", "../game/")]);
    outer.run(&["-C", "here/anim", "build"]).ok();
    outer.rename("here", "there");
    outer.append(&format!("there/anim/{STACK}"), "weight = 0.5\n");
    assert_eq!(outer.run(&["-C", "there/anim", "build", "--json"]).ok().counts(), [2, 0, 0, 0]);
}

#[test]
fn a_workspace_inside_another_keeps_its_own_outputs() {
    let outer = built_project();
    workspace_in(&outer, "inner", "", &[("out/{target}/", "")]);
    outer.run(&["-C", "inner", "build"]).ok();
    outer.run(&["clean"]).ok().says("removed 0");
}

#[test]
fn an_old_output_that_a_rig_now_reads_is_no_orphan() {
    let sandbox = project_with("character_to = \"out/{target}.glb\"\n");
    sandbox.build(&[]).ok();
    sandbox.edit(RULE, "character_to = \"out/{target}.glb\"\n", "");
    sandbox.edit("rigs/slim.toml", "assets/characters/slim.glb", "out/slim.glb");
    assert_eq!(sandbox.build(&[]).ok().orphans(), NOTHING);
    sandbox.run(&["clean", "--force"]).ok();
    assert!(sandbox.exists("out/slim.glb"));
}
