//! Files as they are really saved. Nothing here asks the daemon to look: it must hear by itself.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::{GetStatusRequest, JobState, Outcome, SubscribeRequest};

use super::chaos::compare;
use super::running::{Watch, call, reaching, soon};
use super::studio::{JOBS, RULE, clean_build, clip, outputs, rig, save_by_rename, studio};
use crate::harness::Sandbox;

#[track_caller]
fn catches_up(sandbox: &Sandbox, watch: &Watch, jobs: usize) {
    let expected = clean_build(sandbox);
    assert_eq!(expected.len(), jobs, "{:?}", expected.keys());
    soon("the outputs are a clean build's", || compare(sandbox, watch, &expected).is_ok() && watch.totals().settled);
}

#[test]
fn saving_one_rig_exports_its_clips_alone_and_tells_a_subscriber() {
    let sandbox = Sandbox::samples();
    let watch = Watch::start(&sandbox);
    soon("it says what to edit next", || watch.log().contains("lShldrBend at rigs/stout.toml:"));
    let (before, mut feed) = (sandbox.stamps("out"), watch.subscribe(SubscribeRequest::default()));
    assert_eq!(feed.jobs.len(), before.len());

    save_by_rename(&sandbox, "rigs/stout.toml", sandbox.read("rigs/stout.toml").replace("[0, 0, 30]", "[0, 0, 45]"));
    let changes = feed.next_build();
    for state in [JobState::Queued, JobState::Running, JobState::Fresh] {
        let mut reached = reaching(state, &changes);
        reached.sort();
        assert_eq!(reached, sandbox.files("out/stout"), "{state:?}");
    }
    assert_eq!(sandbox.rewritten_since("out", &before), sandbox.files("out/stout"));
    assert_eq!(feed.jobs["out/stout/walk.glb"].outcome(), Outcome::Built);
}

#[test]
fn each_way_of_saving_builds_once_and_bystanders_never() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let mut feed = watch.subscribe(SubscribeRequest::default());
    for angle in 10..19 {
        ["rigs/.giant.toml.swp", "rigs/giant.toml~", "rigs/4913", "clips/._nod.bvh"]
            .iter()
            .for_each(|junk| sandbox.write(junk, "x"));
        match angle % 3 {
            0 => save_by_rename(&sandbox, "rigs/giant.toml", rig("giant", angle)),
            1 => sandbox.write("rigs/giant.toml", rig("giant", angle)),
            _ => {
                sandbox.remove("rigs/giant.toml");
                sandbox.write("rigs/giant.toml", rig("giant", angle));
            }
        }
        // On a loaded machine the daemon may see the gap in a save, and fail the jobs for a moment.
        let changes =
            std::iter::repeat_with(|| feed.next_build()).find(|changes| !reaching(JobState::Fresh, changes).is_empty());
        let mut built = reaching(JobState::Fresh, changes.as_ref().unwrap());
        built.sort();
        assert_eq!(built, JOBS[2..]);
    }
    catches_up(&sandbox, &watch, 4);
}

#[test]
fn a_file_written_in_halves_keeps_the_last_good_output_meanwhile() {
    let sandbox = studio();
    let (watch, before, text) = (Watch::start(&sandbox), outputs(&sandbox), clip(7));
    let mut file = File::create(sandbox.path("clips/nod.bvh")).unwrap();
    file.write_all(&text.as_bytes()[..text.len() - 200]).unwrap();
    soon("the daemon has tried the half", || watch.totals().failed == 2);
    assert_eq!(outputs(&sandbox), before);
    file.write_all(&text.as_bytes()[text.len() - 200..]).unwrap();
    drop(file);
    catches_up(&sandbox, &watch, 4);
}

#[test]
fn a_gltf_builds_when_its_side_file_lands_and_again_when_that_changes() {
    let sandbox = studio();
    sandbox.edit(RULE, "**/*.bvh", "**/*.{bvh,gltf}");
    let split = |seed| {
        let scratch = Sandbox::empty();
        scratch.write("in.bvh", clip(seed));
        scratch.run(&["convert", "in.bvh", "-o", "bow.glb"]).ok();
        let glb = scratch.bytes("bow.glb");
        let end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
        let mut json: serde_json::Value = serde_json::from_slice(&glb[20..end]).unwrap();
        json["buffers"][0]["uri"] = "../data/bow.bin".into();
        (json.to_string(), glb[end + 8..].to_vec())
    };
    let watch = Watch::start(&sandbox);
    sandbox.write("clips/bow.gltf", split(3).0);
    soon("the missing file is reported", || watch.log().contains("bow.bin"));
    sandbox.write("data/bow.bin", split(3).1);
    soon("it is built", || watch.totals().fresh == 6);
    let first = sandbox.bytes("out/giant/bow.glb");
    sandbox.write("data/bow.bin", split(4).1);
    soon("it is built again", || sandbox.bytes("out/giant/bow.glb") != first);
}

#[test]
fn an_lfs_pointer_is_named_and_built_when_the_bytes_come() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    sandbox.write(
        "clips/new.bvh",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64)),
    );
    soon("the pointer is reported", || watch.log().contains("git lfs pull"));
    save_by_rename(&sandbox, "clips/new.bvh", clip(3));
    catches_up(&sandbox, &watch, 6);
}

#[test]
fn folders_may_be_missing_made_moved_and_replaced() {
    let sandbox = studio();
    sandbox.rename("clips", "elsewhere");
    let watch = Watch::start(&sandbox);
    sandbox.rename("elsewhere", "clips");
    catches_up(&sandbox, &watch, 4);
    sandbox.write("clips/a/b/c/deep.bvh", clip(3));
    catches_up(&sandbox, &watch, 6);
    sandbox.rename("clips/a", "clips/z");
    sandbox.write("clips/z/b/c/deep.bvh", clip(4));
    catches_up(&sandbox, &watch, 6);
    sandbox.write("next/nod.bvh", clip(5));
    sandbox.remove("clips");
    sandbox.rename("next", "clips");
    catches_up(&sandbox, &watch, 2);
    sandbox.write("clips/nod.bvh", clip(6));
    catches_up(&sandbox, &watch, 2);
    sandbox.remove("out");
    catches_up(&sandbox, &watch, 2);
}

#[cfg(unix)]
#[test]
fn links_are_followed_to_their_targets() {
    let (sandbox, share) = (studio(), Sandbox::empty());
    let link = |target: &std::path::Path, name: &str| std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
    share.write("monday/a.bvh", clip(3));
    share.write("tuesday/a.bvh", clip(4));
    share.write("single.bvh", clip(5));
    link(&share.path("monday"), "clips/today");
    link(&share.path("single.bvh"), "clips/single.bvh");
    link(&share.path("later"), "clips/broken");
    link(".".as_ref(), "clips/cycle");
    let watch = Watch::start(&sandbox);
    share.write("monday/b.bvh", clip(6));
    catches_up(&sandbox, &watch, 10);
    save_by_rename(&share, "single.bvh", clip(7));
    catches_up(&sandbox, &watch, 10);
    fs::remove_file(sandbox.path("clips/today")).unwrap();
    link(&share.path("tuesday"), "clips/today");
    catches_up(&sandbox, &watch, 8);
    share.write("tuesday/a.bvh", clip(8));
    share.write("later/c.bvh", clip(9));
    catches_up(&sandbox, &watch, 10);
}

#[test]
fn an_outside_folder_of_the_manifest_is_watched() {
    let (sandbox, share) = (studio(), Sandbox::empty());
    let watch = Watch::start(&sandbox);
    let folder = format!("../{}", share.root().file_name().unwrap().to_str().unwrap());
    sandbox.append("rigcast.toml", &format!("folders = [\"{folder}\"]\n"));
    sandbox.edit(RULE, "clips = [", &format!("clips = [\"{folder}/takes/*.bvh\", "));
    watch.settle();
    share.write("takes/far.bvh", clip(3));
    soon("the clip on the share is built", || sandbox.exists("out/giant/far.glb"));
}

#[test]
fn a_checkout_of_thousands_of_files_ends_in_a_clean_build() {
    let sandbox = studio();
    let git = |args: &[&str]| {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
        let run = Command::new("git").args(identity).args(args).current_dir(sandbox.root()).output().unwrap();
        assert!(run.status.success(), "{run:?}");
    };
    let commit = |branch| [&["checkout", "-b", branch][..], &["add", "."], &["commit", "-m", branch]].map(git);
    sandbox.edit(RULE, "stack =", "exclude = [\"clips/raw\"]\nstack =");
    git(&["init"]);
    commit("small");
    (0..2000).for_each(|n| sandbox.write(&format!("clips/raw/{}/{n}.bvh", n % 40), ""));
    (0..20).for_each(|n| sandbox.write(&format!("clips/new/{n}.bvh"), clip(n + 3)));
    sandbox.write("rigs/giant.toml", rig("giant", 200));
    commit("large");
    git(&["checkout", "small"]);
    let watch = Watch::start(&sandbox);
    for (branch, jobs) in [("large", 44), ("small", 4)] {
        git(&["checkout", branch]);
        catches_up(&sandbox, &watch, jobs);
    }
    assert_eq!(watch.totals().orphans, 40);
}

/// While the daemon is suspended the kernel's queue overflows, and the one save that matters is dropped.
#[cfg(target_os = "linux")]
#[test]
fn lost_events_bring_a_rescan() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let signal = |name| {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", watch.info.pid)]).status().unwrap().success()
        )
    };
    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let files = ["clips/a.txt", "clips/b.txt"].map(|file| File::create(sandbox.path(file)).unwrap());
    signal("STOP");
    files.iter().cycle().take(queue.min(1 << 20) + 100).for_each(|mut file| file.write_all(b"x").unwrap());
    sandbox.write("clips/unheard.bvh", clip(3));
    signal("CONT");
    catches_up(&sandbox, &watch, 6);
}

#[test]
fn polling_sees_a_write_of_the_same_size_and_time() {
    let sandbox = studio();
    let watch = Watch::launch(&sandbox, &["--poll", "0.05"]);
    catches_up(&sandbox, &watch, 4);
    assert!(call(watch.client().get_status(GetStatusRequest {})).unwrap().polling);
    let path = sandbox.path("clips/nod.bvh");
    let before = fs::metadata(&path).unwrap();
    sandbox.write("clips/nod.bvh", clip(8));
    File::options().write(true).open(&path).unwrap().set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().len(), before.len());
    catches_up(&sandbox, &watch, 4);
}

#[test]
fn a_source_that_only_a_scan_finds_changed_is_named_to_subscribers() {
    let sandbox = studio();
    let watch = Watch::launch(&sandbox, &["--poll", "0.05"]);
    watch.settle();
    let mut feed = watch.subscribe(SubscribeRequest::default());
    save_by_rename(&sandbox, "clips/nod.bvh", clip(3));
    loop {
        if let Event::Files(files) = feed.next() {
            break assert_eq!(files.paths, ["clips/nod.bvh"]);
        }
    }
}

#[test]
fn our_own_outputs_are_no_inputs_even_among_the_clips() {
    let sandbox = studio();
    sandbox.edit(RULE, "clips/**/*.bvh", "clips");
    sandbox.edit(RULE, "out/{target}", "clips/made/{target}");
    let watch = Watch::start(&sandbox);
    let mut feed = watch.subscribe(SubscribeRequest::default());
    save_by_rename(&sandbox, "clips/nod.bvh", clip(3));
    assert_eq!(reaching(JobState::Running, &feed.next_build()).len(), 2);
    // Whatever those writes set off would come before this save.
    sandbox.append("rigcast.toml", "# the end\n");
    loop {
        match feed.next() {
            Event::Files(files) => break assert_eq!(files.paths, ["rigcast.toml"]),
            Event::Jobs(change) => assert!(change.jobs.iter().all(|job| job.state() == JobState::Fresh), "{change:?}"),
            _ => {}
        }
    }
    assert_eq!(watch.settle().fresh, 4);
}

#[test]
fn the_outputs_of_a_removed_clip_are_reported_until_cleaned() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    sandbox.write("out/giant/notes.glb", "not ours");
    sandbox.remove("clips/nod.bvh");
    soon("they are orphans", || watch.orphans() == [JOBS[0], JOBS[2]]);
    sandbox.run(&["status"]).ok().says("orphan   out/giant/nod.glb");
    sandbox.write(JOBS[0], "polished by hand");
    sandbox.run(&["clean", "--dry-run"]).ok().says("would remove 1 orphaned output");
    assert_eq!(
        sandbox.run(&["clean", "--json"]).ok().json(),
        serde_json::json!({ "removed": [JOBS[2]], "kept": [JOBS[0]], "diagnostics": [] })
    );
    sandbox.run(&["clean", "--force"]).ok();
    assert_eq!(sandbox.files("out"), [JOBS[1], "out/giant/notes.glb", JOBS[3]]);
    soon("no orphan is left", || watch.totals().orphans == 0);
}
