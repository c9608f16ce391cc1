//! Thousands of edits before 200 subscribers, some of which read nothing until the end.

use std::time::{Duration, Instant};

use rigcast_client::SendToken;
use rigcast_proto::v1::rigcast_client::RigcastClient;
use rigcast_proto::v1::{Cursor, SubscribeRequest, WaitSettledRequest};
use tokio::sync::watch;
use tokio::time::timeout_at;

use crate::chaos::{check_invariant, edit_at_random, fix};
use crate::running::{Feed, RUNTIME, Watch, block, call};
use crate::studio::studio;

const SUBSCRIBERS: usize = 200;
const STALLED: usize = 20;
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(600);
const CHECKPOINTS: usize = 10;
/// The smallest cap that the manifest can state, so that the engine's memory fills within the run.
const CAPS: &str = "cache_mb = 1\nmemory_mb = 1\n";
/// Memory counts as flat if the second half of the run adds no more than this share.
const FLAT: f64 = 0.10;

pub fn run(edits: usize) {
    let (sandbox, mut random, began) = (studio(), fastrand::Rng::with_seed(1), Instant::now());
    sandbox.append("rigcast.toml", CAPS);
    let daemon = Watch::start(&sandbox);
    let end = watch::Sender::new(None);
    let followers: Vec<_> =
        (0..SUBSCRIBERS).map(|n| RUNTIME.spawn(follow(subscribe(&daemon), n < STALLED, end.subscribe()))).collect();

    println!("edits  outputs  memory MB  cache MB");
    let mut memory = Vec::new();
    for checkpoint in 1..=CHECKPOINTS {
        for _ in 0..edits / CHECKPOINTS {
            edit_at_random(&sandbox, &mut random);
            // Some edits pile up and overtake one another; the others are each built.
            if random.bool() {
                _ = daemon.settle()
            } else {
                std::thread::sleep(Duration::from_millis(random.u64(..15)))
            }
        }
        fix(&sandbox);
        daemon.settle();
        let outputs = check_invariant(&sandbox, &daemon).unwrap();
        let cache: usize = sandbox
            .files(".rigcast/cache")
            .iter()
            .flat_map(|entry| std::fs::read(sandbox.path(entry)))
            .map(|bytes| bytes.len())
            .sum();
        memory.push(resident_megabytes(daemon.info.pid));
        println!(
            "{:5}  {outputs:7}  {:9.1}  {:8.2}",
            checkpoint * (edits / CHECKPOINTS),
            memory[checkpoint - 1],
            cache as f64 / 1e6
        );
    }

    let settled = call(daemon.client().wait_settled(WaitSettledRequest { reviews: true })).unwrap();
    let (jobs, events) = (daemon.jobs(), settled.cursor.as_ref().unwrap().sequence);
    end.send_replace(settled.cursor);
    let deadline = (Instant::now() + TIME_TO_CATCH_UP).into();
    let feeds: Vec<Feed> = followers
        .into_iter()
        .map(|follower| RUNTIME.block_on(async { timeout_at(deadline, follower).await }).unwrap().unwrap())
        .collect();
    let states = |jobs: &std::collections::BTreeMap<String, rigcast_proto::v1::Job>| {
        jobs.values().map(|job| (job.output.clone(), job.key.clone())).collect::<Vec<_>>()
    };
    assert!(
        !feeds.is_empty() && feeds.iter().all(|feed| states(&feed.jobs) == states(&jobs)),
        "a subscriber ended with another state"
    );
    let [stalled, reading] =
        [&feeds[..STALLED], &feeds[STALLED..]].map(|feeds| feeds.iter().filter(|feed| feed.resyncs > 0).count());
    let growth = memory[CHECKPOINTS - 1] / memory[CHECKPOINTS / 2 - 1] - 1.0;
    println!("{events} events in {:.0?}; equal to a clean build at all {CHECKPOINTS} checkpoints", began.elapsed());
    println!("all {SUBSCRIBERS} subscribers ended with the daemon's state");
    println!("told to resync: {stalled} of {STALLED} stalled, {reading} of {} reading", SUBSCRIBERS - STALLED);
    println!("memory in the second half: {:+.1}%", growth * 100.0);
    assert!(growth <= FLAT, "memory is not flat");
}

/// Each has a connection of its own, and HTTP/2's standard window.
fn subscribe(daemon: &Watch) -> Feed {
    let endpoint = tonic::transport::Endpoint::from_shared(format!("http://{}", daemon.info.address)).unwrap();
    let channel = block(endpoint.initial_stream_window_size(65_535).connect()).unwrap();
    let mut client = RigcastClient::with_interceptor(channel, SendToken(daemon.info.token.clone()));
    Feed::new(call(client.subscribe(SubscribeRequest::default())).unwrap())
}

async fn follow(mut feed: Feed, stalls: bool, mut end: watch::Receiver<Option<Cursor>>) -> Feed {
    if stalls {
        end.wait_for(Option::is_some).await.unwrap();
    }
    loop {
        let reached = feed.cursor.as_ref().map(|cursor| cursor.sequence);
        let has_ended =
            async { _ = end.wait_for(|end| end.as_ref().is_some_and(|end| reached >= Some(end.sequence))).await };
        tokio::select! {
            message = feed.stream.message() => drop(feed.apply(message.unwrap().unwrap())),
            () = has_ended => return feed,
        }
    }
}

fn resident_megabytes(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).expect("memory is read from Linux's /proc");
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<f64>().ok());
    kilobytes.unwrap() / 1000.0
}
