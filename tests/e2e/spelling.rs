//! Paths as people type them on Windows and macOS, which mean the same files on every system.

use crate::harness::Sandbox;

const RULE: &str = "configs/exports/own.toml";

/// One clip, whose name has its accent as a character of its own, as macOS once stored it.
fn workspace(clips: &str, file: &str) -> Sandbox {
    let sandbox = Sandbox::samples();
    sandbox.write("assets/Takes/Cafe\u{301}.glb", sandbox.bytes("assets/clips/walk.glb"));
    ["configs/exports", "configs/clips"].into_iter().for_each(|folder| sandbox.remove(folder));
    sandbox.write(RULE, format!("format = 1\nclips = [{clips}]\ntargets = [\"slim\"]\nto = 'out\\{{target}}.glb'\n"));
    sandbox.write("configs/clips/own.toml", format!("format = 1\nfile = {file}\nframes = [0, 9]\n"));
    sandbox
}

#[test]
fn letter_case_unicode_form_and_backslashes_do_not_matter_in_what_is_read() {
    let sandbox = workspace(r"'ASSETS\takes\*.GLB'", "'assets\\TAKES\\caf\u{e9}.glb'");
    sandbox.edit("rigs/slim.toml", "assets/characters/slim.glb", "Assets/Characters/Slim.glb");
    sandbox.run(&["build"]).ok().says("1 built");
    assert_eq!(sandbox.scene("out/slim.glb").clips[0].timeline().frames, 10);
    sandbox.edit(RULE, r"ASSETS\takes", "assets/Takes");
    sandbox.run(&["build"]).ok().says("1 fresh");
}

#[test]
fn a_backslash_in_double_quotes_is_named_whether_or_not_it_makes_an_escape() {
    for file in [r#""assets\takes\run.glb""#, r#""assets\clips\walk.glb""#] {
        workspace("'assets/Takes'", file).run(&["check"]).fails().says("own.toml:2:").says("'single quotes'");
    }
}
