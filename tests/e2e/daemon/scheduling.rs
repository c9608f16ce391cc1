//! What is built first, what is cancelled, and what goes on beside a broken file.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rigcast_proto::v1::*;

use super::chaos::check_invariant;
use super::running::{Watch, call, drain, hold_builds, only, reaching, soon};
use super::studio::{JOBS, RULE, bvh, clip, outputs, rig, save_by_rename, studio};

#[test]
fn only_the_newest_of_several_edits_is_built() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let (mut feed, lock) = (watch.subscribe(SubscribeRequest::default()), hold_builds(&sandbox));
    for seed in 3..6 {
        save_by_rename(&sandbox, "clips/nod.bvh", clip(seed));
        while !matches!(feed.next(), subscribe_response::Event::Files(_)) {}
    }
    soon("the old outputs are marked", || watch.jobs()[JOBS[0]].stale);
    drop(lock);
    assert_eq!(reaching(JobState::Fresh, &feed.next_build()).len(), 2);
    check_invariant(&sandbox, &watch).unwrap();
}

#[test]
fn work_that_is_overtaken_never_lands_on_newer() {
    let sandbox = studio();
    sandbox.edit(RULE, "\"plain\"", "\"default\"");
    let watch = Watch::start(&sandbox);
    let mut feed = watch.subscribe(SubscribeRequest::default());
    save_by_rename(&sandbox, "clips/nod.bvh", bvh("", 1.0, 3, 10_000));
    while feed.totals.running == 0 {
        feed.next();
    }
    save_by_rename(&sandbox, "clips/nod.bvh", clip(4));
    watch.settle();
    check_invariant(&sandbox, &watch).unwrap();
}

#[test]
fn what_is_being_previewed_goes_first() {
    let sandbox = studio();
    let watch = Watch::launch(&sandbox, &["-j", "1"]);
    watch.settle();
    let mut feed = watch.subscribe(SubscribeRequest::default());
    let mut first_built = |fps: u32| {
        save_by_rename(&sandbox, RULE, super::studio::rule("\"dwarf\", \"giant\"") + &format!("fps = {fps}\n"));
        reaching(JobState::Running, &feed.next_build())[0].to_owned()
    };
    assert_eq!(first_built(20), JOBS[0]);
    let viewer =
        watch.subscribe(SubscribeRequest { selection: only(JOBS[3]), previewing: true, ..SubscribeRequest::default() });
    assert_eq!(first_built(21), JOBS[3]);
    drop(viewer);
    drain(
        call(watch.client().preview(PreviewRequest { output: JOBS[1].into(), ..PreviewRequest::default() })).unwrap(),
    );
    assert_eq!(first_built(22), JOBS[1]);
}

#[test]
fn cancelled_jobs_stay_so_until_asked_for() {
    let sandbox = studio();
    let lock = hold_builds(&sandbox);
    let watch = Watch::launch(&sandbox, &[]);
    soon("the jobs are queued", || watch.totals().queued == 4);
    let giant = Some(Selection { targets: vec!["giant".into()], ..Selection::default() });
    assert_eq!(call(watch.client().cancel(CancelRequest { selection: giant })).unwrap().cancelled, 2);
    drop(lock);
    assert_eq!(
        (watch.settle().failed, sandbox.files("out")),
        (2, JOBS[..2].iter().map(|job| job.to_string()).collect())
    );
    assert!(watch.jobs()[JOBS[2]].diagnostics[0].message.starts_with("cancelled"));
    let built = call(watch.client().build(BuildRequest::default())).unwrap();
    assert_eq!(built, BuildResponse { built: 2, restored: 0, fresh: 2, failed: 0 });
}

#[test]
fn a_broken_file_is_reported_and_the_rest_goes_on() {
    let sandbox = studio();
    let (watch, before) = (Watch::start(&sandbox), outputs(&sandbox));
    for (broken, from, to, line) in
        [("rigs/giant.toml", "[chains]", "[chains", 4), ("rigs/giant.toml", "pelvis", "pelvs", 2)]
    {
        sandbox.write(broken, rig("giant", 5).replace(from, to));
        sandbox.write("clips/nod.bvh", clip(10 + line));
        let totals = watch.settle();
        assert_eq!((totals.fresh, totals.failed, totals.orphans), (2, 2, 0));
        let request = ListDiagnosticsRequest { file: broken.into(), page: None };
        let found = call(watch.client().list_diagnostics(request)).unwrap().diagnostics;
        assert!(found.iter().any(|found| found.range.unwrap().start.unwrap().line == line), "{found:?}");
        assert_eq!(JOBS.map(|job| sandbox.bytes(job) == before[job]), [false, true, true, true]);
    }
    sandbox.write("rigs/giant.toml", rig("giant", 5));
    assert_eq!((watch.settle().errors, check_invariant(&sandbox, &watch)), (0, Ok(4)));

    sandbox.append(RULE, "= oops");
    let totals = watch.settle();
    assert_eq!((totals.failed, totals.orphans), (4, 0));
    sandbox.run(&["clean"]);
    assert_eq!(sandbox.files("out"), JOBS);
}

#[test]
fn neither_a_restless_file_nor_a_forgotten_git_lock_holds_a_save_for_ever() {
    let (sandbox, done) = (studio(), AtomicBool::new(false));
    let (watch, before) = (Watch::start(&sandbox), outputs(&sandbox));
    sandbox.write(".git/index.lock", "");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for seed in (10..3000).take_while(|_| !done.load(Ordering::Relaxed)) {
                save_by_rename(&sandbox, "clips/nod.bvh", clip(seed));
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        sandbox.write("clips/sway.bvh", clip(3));
        soon("the quiet file is built", || sandbox.bytes(JOBS[1]) != before[JOBS[1]]);
        watch.settle();
        done.store(true, Ordering::Relaxed);
    });
}
