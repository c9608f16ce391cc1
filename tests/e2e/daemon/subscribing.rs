//! Snapshots, filters, resuming, and subscribers that stall.

use rigcast_proto::v1::rigcast_client::RigcastClient;
use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::*;
use tonic::Code;

use super::running::{Feed, Watch, block, call, reaching};
use super::studio::{JOBS, RULE, clip, rig, rule, save_by_rename, studio};

#[test]
fn a_filter_lets_through_its_jobs_and_topics_alone() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let selection = Some(Selection { clips: vec!["N*".into()], targets: vec!["giant".into()], ..Selection::default() });
    let mut feed = watch.subscribe(SubscribeRequest {
        selection,
        topics: vec![Topic::Jobs.into()],
        ..SubscribeRequest::default()
    });
    assert_eq!(feed.jobs.keys().collect::<Vec<_>>(), [JOBS[2]]);
    sandbox.write("clips/sway.bvh", clip(3));
    sandbox.remove("clips/nod.bvh");
    while !feed.jobs.is_empty() {
        let Event::Jobs(change) = feed.next() else { panic!("another topic came") };
        assert!(change.jobs.iter().chain(&change.removed).all(|job| job.output == JOBS[2]));
    }
    for selection in [
        Selection { failed: true, ..Selection::default() },
        Selection { clips: vec!["a{".into()], ..Selection::default() },
    ] {
        let request = SubscribeRequest { selection: Some(selection), ..SubscribeRequest::default() };
        assert_eq!(call(watch.client().subscribe(request)).unwrap_err().code(), Code::InvalidArgument);
    }
}

#[test]
fn a_stream_resumes_where_it_left_off_or_resyncs_after_a_restart() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let left = watch.subscribe(SubscribeRequest::default());
    let resume = SubscribeRequest { resume_after: left.cursor.clone(), ..SubscribeRequest::default() };
    save_by_rename(&sandbox, "rigs/dwarf.toml", rig("dwarf", 70));
    watch.settle();

    let mut resumed = Feed { jobs: left.jobs, ..watch.subscribe(resume.clone()) };
    assert_eq!(reaching(JobState::Queued, &resumed.next_build()), JOBS[..2]);
    assert_eq!(resumed.resyncs, 0);

    drop(watch);
    let watch = Watch::start(&sandbox);
    let mut resumed = watch.subscribe(resume);
    assert!(matches!([resumed.next(), resumed.next()], [Event::Resync(_), Event::Snapshot(_)]));
    assert_eq!(resumed.jobs.len(), 4);
}

#[test]
fn one_that_stalls_is_told_to_resync_and_holds_nobody_up() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    // With so small a window, all that it has not read stays with the daemon.
    let endpoint = tonic::transport::Endpoint::from_shared(format!("http://{}", watch.info.address)).unwrap();
    let channel = block(endpoint.initial_stream_window_size(1024).connect()).unwrap();
    let mut client = RigcastClient::with_interceptor(channel, ::rigcast_client::SendToken(watch.info.token.clone()));
    let mut stalled = Feed::new(call(client.subscribe(SubscribeRequest::default())).unwrap());
    let mut reader = watch.subscribe(SubscribeRequest::default());

    // Each round replaces 400 kB of diagnostics.
    for round in 0..26 {
        let mistakes: String = (0..200).map(|n| format!("\"../{round}-{n}{}\",\n", "k".repeat(2000))).collect();
        save_by_rename(
            &sandbox,
            "configs/exports/noisy.toml",
            rule("\"dwarf\"").replace("\"clips/**/*.bvh\"", &mistakes),
        );
        watch.settle();
        while !matches!(reader.next(), Event::Diagnostics(_)) {}
    }
    sandbox.write(RULE, rule("\"dwarf\""));
    watch.settle();
    for (feed, resyncs) in [(&mut reader, 0), (&mut stalled, 1)] {
        while feed.jobs.len() != 2 {
            feed.next();
        }
        assert_eq!(feed.resyncs, resyncs);
    }
}
