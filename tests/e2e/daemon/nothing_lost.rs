//! Once settled, the outputs are those of a clean build, whatever happened on the way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rigcast_proto::v1::{BuildRequest, JobState, Outcome};

use super::chaos::{assert_none_torn, check_invariant, compare, edit_at_random, fix};
use super::running::{Watch, call, only, soon};
use super::studio::{JOBS, clean_build, clip, outputs, rig, studio};

#[test]
fn random_edits_and_kills_end_in_a_clean_build() {
    for seed in 0..3 {
        let (sandbox, mut random) = (studio(), fastrand::Rng::with_seed(seed));
        let mut watch = Watch::start(&sandbox);
        for round in 0..4 {
            for _ in 0..12 {
                edit_at_random(&sandbox, &mut random);
                std::thread::sleep(Duration::from_millis(random.u64(..12)));
                if random.u8(..8) == 0 {
                    drop(watch);
                    assert_none_torn(&sandbox);
                    edit_at_random(&sandbox, &mut random);
                    watch = Watch::launch(&sandbox, &[]);
                }
            }
            if round % 2 == 1 {
                fix(&sandbox);
            }
            watch.settle();
            check_invariant(&sandbox, &watch).unwrap_or_else(|fault| panic!("seed {seed}, round {round}: {fault}"));
        }
    }
}

#[test]
fn the_watcher_alone_gets_there_too_and_no_reader_sees_half_a_file() {
    let (sandbox, mut random, done) = (studio(), fastrand::Rng::with_seed(7), AtomicBool::new(false));
    let watch = Watch::start(&sandbox);
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let read = || (!done.load(Ordering::Relaxed)).then(|| assert_none_torn(&sandbox));
            std::iter::from_fn(read)
                .inspect(|_| std::thread::sleep(Duration::from_millis(1)))
                .take(20_000)
                .sum::<usize>()
        });
        for _ in 0..4 {
            for _ in 0..15 {
                edit_at_random(&sandbox, &mut random);
                std::thread::sleep(Duration::from_millis(random.u64(..20)));
            }
            fix(&sandbox);
            let expected = clean_build(&sandbox);
            soon("the outputs are a clean build's", || compare(&sandbox, &watch, &expected).is_ok());
        }
        done.store(true, Ordering::Relaxed);
        assert!(reader.join().unwrap() > 0);
    });
}

#[test]
fn a_folder_that_cannot_be_written_is_reported_and_survived() {
    let sandbox = studio();
    sandbox.write("out/giant", "a file, where a folder should be");
    let watch = Watch::start(&sandbox);
    let jobs = watch.jobs();
    assert_eq!(
        JOBS.map(|job| jobs[job].state()),
        [JobState::Fresh, JobState::Fresh, JobState::Failed, JobState::Failed]
    );
    assert!(jobs[JOBS[2]].diagnostics[0].message.contains("cannot"), "{:?}", jobs[JOBS[2]]);
    sandbox.remove("out/giant");
    soon("all four are built", || watch.totals().fresh == 4);
}

/// A limit on the size of files fails a write midway, as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_that_fails_midway_leaves_the_last_good_output() {
    let sandbox = studio();
    sandbox.run(&["build"]).ok();
    let before = outputs(&sandbox);
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 128; exec \"$0\" watch", env!("CARGO_BIN_EXE_rigcast")])
        .current_dir(sandbox.root());
    let watch = Watch::spawn(&sandbox, limited);
    sandbox.write("clips/nod.bvh", super::studio::bvh("", 1.0, 1, 5000));
    assert_eq!(watch.settle().failed, 2);
    assert!(watch.jobs()[JOBS[0]].stale);
    assert_eq!(outputs(&sandbox), before);
    sandbox.write("clips/nod.bvh", clip(9));
    assert_eq!(watch.settle().fresh, 4);
}

#[test]
fn a_damaged_cache_entry_is_reported_and_solved_again() {
    let sandbox = studio();
    let (watch, before) = (Watch::start(&sandbox), outputs(&sandbox));
    sandbox.files(".rigcast/cache").iter().for_each(|entry| sandbox.write(entry, "damaged"));
    sandbox.remove(JOBS[0]);
    assert_eq!(watch.settle().fresh, 4);
    assert_eq!((watch.jobs()[JOBS[0]].outcome(), outputs(&sandbox)), (Outcome::Built, before));
    soon("the log tells of it", || watch.log().contains("damaged"));
}

#[test]
fn a_hand_edited_output_is_kept_until_forced() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    sandbox.write(JOBS[0], "polished by hand");
    soon("its job fails", || watch.jobs()[JOBS[0]].state() == JobState::Failed);
    sandbox.write("rigs/dwarf.toml", rig("dwarf", 90));
    assert_eq!((watch.settle().failed, sandbox.read(JOBS[0]).as_str()), (1, "polished by hand"));
    let forced = call(watch.client().build(BuildRequest { selection: only(JOBS[0]), force: true })).unwrap();
    assert_eq!((forced.built + forced.restored, forced.failed), (1, 0));
    check_invariant(&sandbox, &watch).unwrap();
}

#[test]
fn build_beside_the_daemon_is_safe() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    for angle in 10..20 {
        sandbox.write("rigs/giant.toml", rig("giant", angle));
        sandbox.write(&format!("clips/{angle}.bvh"), clip(angle));
        sandbox.run(&["build"]).ok();
    }
    let expected = clean_build(&sandbox);
    soon("the daemon agrees", || compare(&sandbox, &watch, &expected) == Ok(24));
}
