//! Starting, detaching and stopping.

use rigcast_proto::v1::SubscribeRequest;

use super::running::{Watch, block, hold_builds, soon};
use super::studio::{JOBS, studio};
use crate::harness::{Sandbox, wait_for};

#[test]
fn a_second_daemon_names_the_first_and_a_killed_one_blocks_nobody() {
    let sandbox = studio();
    let first = Watch::start(&sandbox);
    let named = format!("pid {}, at {}", first.info.pid, first.info.address);
    sandbox.run(&["watch"]).fails().says(&named);
    sandbox.run(&["watch", "--detach"]).fails().says(&named);
    assert_eq!(first.settle().fresh, 4);
    drop(first);
    sandbox.run(&["status"]).fails().says("start one with `rigcast watch`");
    assert_eq!(Watch::start(&sandbox).totals().fresh, 4);
}

#[test]
fn a_detached_daemon_serves_until_stopped() {
    struct StopOnExit<'a>(&'a Sandbox);
    impl Drop for StopOnExit<'_> {
        fn drop(&mut self) {
            self.0.run(&["stop"]);
        }
    }
    let sandbox = studio();
    let _stop = StopOnExit(&sandbox);
    let pid = sandbox.run(&["-C", "rigs", "watch", "--detach", "--json", "-j", "1"]).ok().json()["pid"].clone();
    sandbox.run(&["status", "--wait"]).ok().says("4 fresh");
    assert_eq!(sandbox.run(&["stop", "--json"]).ok().json()["pid"], pid);
    assert!(!sandbox.exists(".rigcast/daemon.json") && sandbox.read(".rigcast/daemon.log").contains(JOBS[0]));
    sandbox.run(&["stop"]).ok().says("no daemon");
}

#[test]
fn stop_ends_open_streams_and_waiting_jobs() {
    let sandbox = studio();
    let _lock = hold_builds(&sandbox);
    let mut watch = Watch::launch(&sandbox, &[]);
    soon("the jobs are queued", || watch.totals().queued == 4);
    let mut feed = watch.subscribe(SubscribeRequest::default());
    sandbox.run(&["stop"]).ok();
    assert!(wait_for("the daemon to end", || watch.child.try_wait().unwrap()).success());
    let end = std::iter::repeat_with(|| block(feed.stream.message())).find(|message| !matches!(message, Ok(Some(_))));
    assert_eq!(end.unwrap().unwrap_err().code(), tonic::Code::Unavailable);
}

#[cfg(unix)]
#[test]
fn a_signal_ends_it_in_good_order() {
    let sandbox = studio();
    for signal in ["INT", "TERM"] {
        let mut watch = Watch::start(&sandbox);
        std::process::Command::new("sh").args(["-c", &format!("kill -{signal} {}", watch.info.pid)]).status().unwrap();
        assert!(wait_for("the daemon to end", || watch.child.try_wait().unwrap()).success());
        assert!(!sandbox.exists(".rigcast/daemon.json"));
    }
}

#[cfg(unix)]
#[test]
fn a_workspace_that_is_replaced_whole_is_taken_up_again() {
    let (sandbox, aside) = (studio(), Sandbox::empty());
    let watch = Watch::start(&sandbox);
    std::fs::rename(sandbox.root(), aside.path("old")).unwrap();
    soon("the daemon has noticed", || watch.totals().errors > 0);
    let new = studio();
    new.write("clips/new.bvh", super::studio::clip(3));
    // A daemon that was caught saving may have made the folder again.
    _ = std::fs::remove_dir_all(sandbox.root());
    std::fs::rename(new.root(), sandbox.root()).unwrap();
    soon("the new one is built", || sandbox.files("out").len() == 6);
    sandbox.run(&["status", "--wait"]).ok().says("6 fresh");
}

#[cfg(unix)]
#[test]
fn it_can_still_be_found_after_its_folder_is_removed() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    std::fs::rename(sandbox.path(".rigcast"), sandbox.path(".gone")).unwrap();
    soon("it has announced itself again", || sandbox.exists(".rigcast/daemon.json"));
    sandbox.write("clips/new.bvh", super::studio::clip(3));
    sandbox.run(&["status", "--wait"]).ok().says("6 fresh");
    sandbox.run(&["watch"]).fails().says(&watch.info.pid.to_string());
}
