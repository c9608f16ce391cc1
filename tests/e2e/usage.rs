//! What holds for every command.

use crate::harness::Sandbox;

#[test]
fn wrong_usage_exits_with_two() {
    Sandbox::empty().run(&["chekc"]).exits(2).says("check");
}

#[test]
fn a_folder_that_is_no_workspace_names_init() {
    let run = Sandbox::empty().run(&["check", "--json"]).fails().says("rigcast init");
    assert_eq!(run.json()["diagnostics"][0]["severity"], "error");
}

#[test]
fn the_workspace_is_found_from_a_folder_inside_it() {
    let sandbox = Sandbox::empty();
    sandbox.write("game/rigcast.toml", "format = 1\n");
    sandbox.write("game/assets/notes.txt", "");
    sandbox.run(&["-C", "game/assets", "check"]).ok();
    sandbox.run(&["-C", "nowhere", "check"]).fails().says("cannot enter nowhere");
}
