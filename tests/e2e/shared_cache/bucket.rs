//! A bucket that is down, silent, refusing or wrong.

use std::process::Command;
use std::sync::{Arc, Barrier};

use super::mock::{Answer, Mock, error};
use super::*;
use crate::daemon::running::Watch;
use crate::project::RULE;

const BUCKET: &str = "s3://anim/game";

fn command(sandbox: &Sandbox, endpoint: &str, args: &[&str]) -> Command {
    let mut command = sandbox.command(args);
    command
        .env("RIGCAST_S3_ENDPOINT", endpoint)
        .env("NO_PROXY", "127.0.0.1")
        .env("RIGCAST_S3_ACCESS_KEY_ID", "hush-id");
    command.env("RIGCAST_S3_SECRET_ACCESS_KEY", "hush-secret").env("RIGCAST_S3_SESSION_TOKEN", "hush-token");
    command
}

/// Builds, which must come out right with one warning that shows no keys.
#[track_caller]
fn survives(endpoint: &str, lines: &str, warning: &str) {
    let sandbox = checkout(BUCKET, lines);
    let run = Run::of(&mut command(&sandbox, endpoint, &["build", "--json"])).ok();
    assert_eq!(run.counts(), [4, 0, 0, 0]);
    assert_one_warning(&run, warning);
    assert!(!format!("{run:?}").contains("hush"), "{run:?}");
    assert_equals_a_local_build(&sandbox);
}

/// Serves what a build has put into a folder.
fn objects() -> impl Fn(&str) -> Answer {
    let store = Sandbox::empty();
    writer(&store).build(&[]).ok();
    move |path| match std::fs::read(store.path(path.strip_prefix("/anim/game/").unwrap())) {
        Ok(bytes) => Answer::With(200, String::new(), bytes),
        Err(_) => error(404, "NoSuchKey"),
    }
}

#[test]
fn downloads_run_side_by_side() {
    let (objects, all_four) = (objects(), Arc::new(Barrier::new(4)));
    let mock = Mock::start(move |_, path| {
        all_four.wait();
        objects(path)
    });
    let sandbox = checkout(BUCKET, "timeout = 120");
    assert_eq!(Run::of(&mut command(&sandbox, &mock.endpoint, &["build", "--json", "-j1"])).counts(), [0, 4, 0, 0]);
    assert_equals_a_local_build(&sandbox);
}

#[test]
fn a_server_that_is_down() {
    // Bound and not listening, so that it refuses and no other test can take its port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    survives(&format!("http://{}", socket.local_addr().unwrap()), "write = true", "cannot use the shared cache");
}

#[test]
fn a_server_that_falls_silent() {
    let lines = "write = true\ntimeout = 1";
    survives(&Mock::start(|_, _| Answer::Never).endpoint, lines, "silent or slow");
    survives(&Mock::start(|_, _| Answer::HeadersAlone).endpoint, lines, "silent or slow");
    let on_writes = Mock::start(|method, _| if method == "GET" { error(404, "NoSuchKey") } else { Answer::Never });
    survives(&on_writes.endpoint, lines, "silent or slow");
}

#[test]
fn silence_is_waited_for_once_however_many_jobs_there_are() {
    let (mock, sandbox) = (Mock::start(|_, _| Answer::Never), checkout(BUCKET, "write = true\ntimeout = 1"));
    sandbox.write_takes("assets/clips/many.glb", |_, walk| {
        (0..18).map(|take| rigcast_anim::Clip { name: format!("take{take}"), ..walk.clone() }).collect()
    });
    assert_eq!(Run::of(&mut command(&sandbox, &mock.endpoint, &["build", "--json"])).ok().counts(), [40, 0, 0, 0]);
    assert!(mock.requests().len() <= 32, "one round of requests, and not {}", mock.requests().len());
}

#[test]
fn the_daemon_warns_once_and_goes_on() {
    let (mock, sandbox) = (Mock::start(|_, _| Answer::Never), checkout(BUCKET, "write = true\ntimeout = 1"));
    let watch = Watch::spawn(&sandbox, command(&sandbox, &mock.endpoint, &["watch"]));
    watch.settle();
    assert_equals_a_local_build(&sandbox);
    sandbox.append(RULE, "fps = 12\n");
    assert_eq!(watch.settle().fresh, 4);
    assert_eq!(watch.log().matches("cannot use the shared cache").count(), 1, "{}", watch.log());
}

#[test]
fn a_server_that_refuses() {
    for (status, code) in [(403, "SignatureDoesNotMatch"), (404, "NoSuchBucket"), (503, "SlowDown")] {
        let mock = Mock::start(move |_, _| error(status, code));
        survives(&mock.endpoint, "write = true\ntimeout = 120", &format!("status {status} ({code})"));
    }
}

#[test]
fn a_server_that_is_no_bucket() {
    let mock =
        Mock::start(|_, _| Answer::With(200, String::new(), b"<html>Please sign in to the network</html>".into()));
    survives(&mock.endpoint, "timeout = 120", "damaged entries");
}

#[test]
fn a_redirect_takes_no_keys_elsewhere() {
    let elsewhere = Mock::start(|_, _| error(404, "NoSuchKey"));
    let location = format!("location: {}/anim\r\n", elsewhere.endpoint);
    survives(
        &Mock::start(move |_, _| Answer::With(307, location.clone(), Vec::new())).endpoint,
        "timeout = 120",
        "307",
    );
    assert_eq!(elsewhere.requests(), [""; 0]);
}

#[test]
fn keys_that_may_only_read_still_download() {
    let objects = objects();
    let mock =
        Mock::start(move |method, path| if method == "GET" { objects(path) } else { error(403, "AccessDenied") });
    let sandbox = checkout(BUCKET, "write = true\ntimeout = 120");
    sandbox.write_named_takes("assets/clips/new.glb", &["new"]);
    let run = Run::of(&mut command(&sandbox, &mock.endpoint, &["build", "--json"])).ok();
    assert_eq!(run.counts(), [2, 4, 0, 0]);
    assert_one_warning(&run, "cannot write to the shared cache at s3://anim/game: it answered with status 403");
}
