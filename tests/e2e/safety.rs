//! Nothing is lost, whatever goes wrong around a build.

use std::fs;

use rigcast_build::{Changes, Engine, RunOptions, State};

use crate::harness::{Sandbox, wait_for};
use crate::project::{NOTHING, RULE, SLIM, STACK, STOUT, built_project, project, project_with};

fn cache_entries(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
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

#[cfg(unix)]
#[test]
fn nor_is_one_that_a_linked_folder_leads_to() {
    let sandbox = project_with("");
    std::os::unix::fs::symlink(sandbox.path("assets/clips"), sandbox.path("out")).unwrap();
    sandbox.edit(RULE, "out/{target}/", "out/");
    let before = sandbox.stamps("assets");
    sandbox.build(&["--force"]).fails().says("makes it an input");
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
    sandbox.write(".rigcast", "likewise");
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
fn the_caps_on_cache_and_memory_change_no_result() {
    let (roomy, tight) = (built_project(), project());
    tight.append("rigcast.toml", "cache_mb = 0\nmemory_mb = 0\n");
    for copy in 0..6 {
        tight.write_named_takes(&format!("assets/clips/copy{copy}.glb"), &["a", "b"][..1 + copy % 2]);
    }
    tight.build(&[]).ok();
    assert_eq!((cache_entries(&roomy).len(), cache_entries(&tight).len()), (4, 0));
    assert!(SLIM.iter().chain(&STOUT).all(|file| roomy.bytes(file) == tight.bytes(file)));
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
fn a_share_that_is_not_mounted_makes_no_orphans() {
    let outer = Sandbox::empty();
    let inner = project_with("");
    inner.append("rigcast.toml", "folders = [\"../share\", \"../game\"]\n");
    inner.edit(RULE, "assets/clips/", "../share/");
    inner.edit(RULE, "out/", "../game/");
    outer.copy_in(inner.root(), "work");
    outer.copy_in(inner.path("assets/clips"), "share");
    let build = || outer.run(&["-C", "work", "build", "--json"]);
    assert_eq!(build().ok().counts(), [2, 0, 0, 0]);
    assert_eq!(outer.files("game"), ["game/slim/walk.glb", "game/slim/wave.glb"]);
    outer.remove("share");
    let run = build().fails().says("the folder ../share is not there");
    assert_eq!((run.counts(), &run.json()["orphans"]), ([0, 0, 0, 2], &serde_json::json!([])));
}

/// Makes one change, and gives the paths that a watcher would tell of.
fn change(sandbox: &Sandbox, random: &mut fastrand::Rng) -> Vec<String> {
    let folder = format!("assets/clips/{}", random.choice(["a", "b"]).unwrap());
    let clip = format!("{folder}/{}.glb", random.u8(..2));
    let toggle = |file: &str, text: &str| {
        let old = sandbox.read(file);
        sandbox.write(file, old.strip_suffix(text).map_or(format!("{old}{text}"), str::to_owned));
        file.to_owned()
    };
    let removed = |file: &str| sandbox.exists(file).then(|| sandbox.remove(file)).map(|()| file.to_owned());
    match random.u8(..12) {
        0..4 => sandbox.write_named_takes(&clip, &[["x", "y"], ["y", "z"]][random.usize(..2)][..random.usize(1..3)]),
        4 => sandbox.write(&clip, "half a file"),
        5 => return removed(&clip).into_iter().collect(),
        6 => {
            return removed(&format!("out/slim/{}", random.choice(["a", "b/0.glb", "walk.glb"]).unwrap()))
                .into_iter()
                .collect();
        }
        7 => {
            let other = if folder.ends_with('a') { "assets/clips/b" } else { "assets/clips/a" };
            removed(other);
            _ = fs::rename(sandbox.path(&folder), sandbox.path(other));
            return vec![folder, other.to_owned()];
        }
        8 => return vec![toggle(STACK, "weight = 0.5\n")],
        9 => return vec![toggle(RULE, "= broken\n")],
        _ => {
            let file = "configs/clips/trim.toml";
            if removed(file).is_none() {
                sandbox.write(
                    file,
                    format!("format = 1\nfile = \"{clip}\"\nranges = {{ start = [0, 4], end = [5, 9] }}\n"),
                );
            }
            return vec![file.to_owned()];
        }
    }
    vec![clip]
}

#[test]
fn an_engine_that_is_told_of_changes_agrees_with_one_that_scans() {
    let (sandbox, mut random) = (project_with("fps = 5\n"), fastrand::Rng::with_seed(7));
    let root = rigcast_config::find_root(sandbox.root()).unwrap();
    let engine = Engine::open(&root);
    engine.plan(Changes::Scan);
    for step in 0..60 {
        let files: Vec<String> = (0..random.usize(1..3)).flat_map(|_| change(&sandbox, &mut random)).collect();
        let plan = engine.plan(Changes::Paths(&files.iter().map(|file| root.join(file)).collect::<Vec<_>>()));
        let stale: Vec<_> =
            plan.jobs.iter().filter(|job| matches!(engine.state(job), State::Stale(_))).cloned().collect();
        assert_eq!(engine.run(&stale, &RunOptions::default(), &|_| {}).failed, 0);
        if step % 7 == 0 {
            engine.save();
        }
        let outline = |engine: &Engine, plan: &rigcast_build::Plan| {
            let jobs: Vec<_> = plan.jobs.iter().map(|job| (job.output.clone(), job.key, engine.state(job))).collect();
            (jobs, plan.diagnostics.clone(), engine.orphans(plan))
        };
        let other = Engine::open(&root);
        assert_eq!(outline(&engine, &plan), outline(&other, &other.plan(Changes::Reread)), "step {step}: {files:?}");
    }
}
