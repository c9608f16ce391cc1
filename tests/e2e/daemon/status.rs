//! `rigcast status`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use super::running::{Watch, hold_builds, soon};
use super::studio::{JOBS, clean_build, clip, outputs, rig, save_by_rename, studio};

fn states(status: &Value) -> Vec<(&str, &str)> {
    status["jobs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|job| (job["output"].as_str().unwrap(), job["state"].as_str().unwrap()))
        .collect()
}

#[test]
fn wait_returns_once_earlier_changes_are_built_even_unheard_ones() {
    let sandbox = studio();
    let lock = hold_builds(&sandbox);
    let watch = Watch::launch(&sandbox, &["--poll", "3600"]);
    soon("the jobs are queued", || watch.totals().queued == 4);
    assert_eq!(states(&sandbox.run(&["status", "--json"]).ok().json()), JOBS.map(|job| (job, "queued")));
    drop(lock);
    sandbox.write("clips/nod.bvh", clip(3));
    assert_eq!(states(&sandbox.run(&["status", "--wait", "--json"]).ok().json()), JOBS.map(|job| (job, "fresh")));
    assert_eq!(outputs(&sandbox), clean_build(&sandbox));
    sandbox.write("clips/nod.bvh", clip(4));
    sandbox.run(&["status", "--wait", "--follow"]).ok().says("4 fresh");
    assert_eq!(outputs(&sandbox), clean_build(&sandbox));
}

#[test]
fn a_failure_exits_with_one_and_says_where() {
    let sandbox = studio();
    let _watch = Watch::start(&sandbox);
    sandbox.edit("rigs/giant.toml", "giantLeftHand", "giantLeftHnad");
    let run = sandbox.run(&["status", "--wait"]).fails().says("2 fresh, 2 failed").says("the old output is kept");
    assert_eq!(run.stdout.matches("rigs/giant.toml:8:").count(), 1, "{}", run.stdout);
    assert_eq!(
        states(&sandbox.run(&["status", "--failed", "--clip", "nod", "--json"]).fails().json()),
        [(JOBS[2], "failed")]
    );
    sandbox.run(&["status", "--target", "dwarf"]).ok();
    sandbox.run(&["status", "--target", "dwraf"]).fails().says("no job matches");
}

#[test]
fn follow_prints_the_state_then_each_change_until_the_daemon_stops() {
    let sandbox = studio();
    let _watch = Watch::start(&sandbox);
    let mut follow = sandbox
        .command(&["status", "--follow", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(follow.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(states(&lines.next().unwrap()).len(), 4);
    save_by_rename(&sandbox, "rigs/dwarf.toml", rig("dwarf", 60));
    for state in ["queued", "running", "fresh"] {
        assert!(lines.any(|line| states(&line).contains(&(JOBS[0], state))), "{state}");
    }
    sandbox.run(&["stop"]).ok();
    assert!(follow.wait().unwrap().success());
}
