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

#[test]
fn colour_is_for_terminals_that_want_it() {
    let sandbox = Sandbox::empty();
    sandbox.write("rigcast.toml", "format = 1\ncache = 1\n");
    let is_coloured = |variables: &[&str]| {
        let mut command = sandbox.command(&["check"]);
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stderr.contains(&b'\x1b')
    };
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(!is_coloured(&[]), "a pipe is no terminal");
}

#[test]
fn the_sample_builds_in_an_empty_folder_and_shows_no_progress_to_a_pipe() {
    let sandbox = Sandbox::empty();
    sandbox.run(&["init", "--sample"]).ok().says("7 clips");
    let run = sandbox.run(&["build", "--target", "stout", "--clip", "walk"]).ok().says("1 built");
    assert_eq!(run.stderr, "");
    assert!(!run.stdout.contains(['\r', '\x1b']));
    sandbox.run(&["inspect", "out/stout/walk.glb"]).ok().says("with a mesh");
    sandbox.run(&["init", "--sample"]).fails().says("is a workspace already");
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::empty();
    sandbox.write("completions.bash", sandbox.run(&["completions", "bash"]).ok().stdout);
    let ask = "source completions.bash; COMP_WORDS=(rigcast review --lock); COMP_CWORD=2; \
               _rigcast rigcast --lock review; echo ${COMPREPLY[@]}";
    let output = std::process::Command::new("bash").args(["-c", ask]).current_dir(sandbox.root()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "--locked");
}
