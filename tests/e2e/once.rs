//! Work that is done once, however many targets want it.

use crate::daemon::running::{Watch, soon};
use crate::project::project;

#[test]
fn a_source_is_parsed_and_analysed_once_for_all_its_targets() {
    let sandbox = project();
    // Too little to keep the parsed files in.
    sandbox.append("rigcast.toml", "memory_mb = 1\n");
    for file in ["a", "b", "c", "d"] {
        sandbox.write_named_takes(&format!("assets/clips/{file}.glb"), &[&format!("{file}1"), &format!("{file}2")]);
    }
    let mut command = sandbox.command(&["watch", "-j", "4"]);
    command.env("RIGCAST_LOG", "rigcast=debug");
    let watch = Watch::spawn(&sandbox, command);
    soon("the build is summed up", || watch.log().contains("20 fresh"));

    // Reviews follow the summary.
    let log = watch.log();
    let build = log.split("20 fresh").next().unwrap();
    let subjects = |verb: &str| {
        let lines = build.lines().filter_map(|line| line.split_once(verb));
        let mut subjects: Vec<&str> = lines.map(|(_, subject)| subject).collect();
        subjects.sort();
        subjects.join(" ")
    };
    assert_eq!(subjects("parsing assets/clips/"), "a.glb b.glb c.glb d.glb walk.glb wave.glb");
    assert_eq!(subjects("analysing "), "a/a1 a/a2 b/b1 b/b2 c/c1 c/c2 d/d1 d/d2 walk wave");
}
