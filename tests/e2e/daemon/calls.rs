//! The calls that list, fetch, preview, explain and edit.

use rigcast_proto::v1::*;
use tonic::Code;

use super::running::{Watch, call, drain, only, soon};
use super::studio::{JOBS, RULE, bvh, clip, outputs, rig, studio};

#[test]
fn lists_come_in_pages() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let page = |token: &str| Some(Page { size: 3, token: token.into() });
    let first = call(watch.client().list_jobs(ListJobsRequest { selection: None, page: page("") })).unwrap();
    let rest = call(watch.client().list_jobs(ListJobsRequest { selection: None, page: page(&first.next_page_token) }))
        .unwrap();
    assert_eq!((first.jobs.len(), rest.next_page_token.as_str()), (3, ""));
    assert_eq!(first.jobs.iter().chain(&rest.jobs).map(|job| &job.output).collect::<Vec<_>>(), JOBS);

    let rigs = call(watch.client().list_rigs(ListRigsRequest::default())).unwrap().rigs;
    assert_eq!(
        rigs.iter().map(|rig| rig.asset.as_str()).collect::<Vec<_>>(),
        ["", "characters/dwarf.bvh", "characters/giant.bvh"]
    );
    assert_eq!((rigs[1].chains.len(), &rigs[1].poses[..]), (6, &["start".to_owned()][..]));
    let maps = call(watch.client().list_maps(ListMapsRequest::default())).unwrap().maps;
    assert_eq!((maps.len(), maps[1].source.as_str(), maps[1].target.as_str()), (2, "actor", "giant"));
    let clips = call(watch.client().list_clips(ListClipsRequest::default())).unwrap().clips;
    assert_eq!(
        clips[0],
        Clip { name: "nod".into(), file: "clips/nod.bvh".into(), outputs: vec![JOBS[0].into(), JOBS[2].into()] }
    );
}

#[test]
fn build_counts_what_it_did_and_refuses_an_empty_choice() {
    let sandbox = studio();
    // With a poll this slow, only the call makes the daemon look.
    let watch = Watch::launch(&sandbox, &["--poll", "3600"]);
    watch.settle();
    let build = |selection| call(watch.client().build(BuildRequest { selection, force: false }));
    sandbox.write("clips/nod.bvh", clip(3));
    assert_eq!(build(None).unwrap(), BuildResponse { built: 2, restored: 0, fresh: 2, failed: 0 });
    sandbox.write("clips/nod.bvh", clip(1));
    sandbox.write("clips/sway.bvh", "HIERARCHY");
    assert_eq!(build(None).unwrap(), BuildResponse { built: 0, restored: 2, fresh: 0, failed: 2 });
    assert_eq!(build(only("out/none.glb")).unwrap_err().code(), Code::NotFound);
}

#[test]
fn an_output_larger_than_a_message_is_fetched_whole() {
    let sandbox = studio();
    sandbox.write(RULE, super::studio::rule("\"giant\""));
    // Every joint moves, so that no track is left out.
    sandbox.write(
        "clips/nod.bvh",
        bvh("", 1.0, 1, 20_000)
            .lines()
            .enumerate()
            .map(|(n, line)| {
                let moving = if line.starts_with("0 1 0") {
                    line.replace(" 0 0 0", &format!(" 0 0 {}", n % 7))
                } else {
                    line.into()
                };
                moving + "\n"
            })
            .collect::<String>(),
    );
    let watch = Watch::start(&sandbox);
    let parts = drain(call(watch.client().fetch_output(FetchOutputRequest { output: JOBS[2].into() })).unwrap());
    assert!(parts[0].size > 4 << 20, "{}", parts[0].size);
    assert!(parts.into_iter().flat_map(|part| part.data).eq(sandbox.bytes(JOBS[2])));
}

#[test]
fn a_preview_is_what_saving_would_make_and_changes_nothing() {
    let sandbox = studio();
    let (watch, before) = (Watch::start(&sandbox), outputs(&sandbox));
    let preview = |text: String| {
        let request = PreviewRequest { output: JOBS[2].into(), unsaved: [("rigs/giant.toml".into(), text)].into() };
        drain(call(watch.client().preview(request)).unwrap()).remove(0)
    };
    let broken = preview(rig("giant", 5).replace("giantLeftHand", "giantLeftHnad"));
    assert!(broken.failed && broken.data.is_empty());
    assert_eq!(
        (broken.diagnostics[0].file.as_str(), broken.diagnostics[0].suggestion.as_str()),
        ("rigs/giant.toml", "giantLeftHand")
    );
    let previewed = preview(rig("giant", 300)).data;
    assert_eq!((watch.settle().errors, outputs(&sandbox)), (0, before.clone()));
    sandbox.write("rigs/giant.toml", rig("giant", 300));
    watch.settle();
    assert!(previewed == sandbox.bytes(JOBS[2]) && previewed != before[JOBS[2]]);
}

#[test]
fn an_edit_is_refused_if_the_document_changed_meanwhile() {
    let sandbox = studio();
    let (watch, before) = (Watch::start(&sandbox), outputs(&sandbox));
    let get = || call(watch.client().get_document(GetDocumentRequest { path: "rigs/giant.toml".into() })).unwrap();
    let edit = |path: &str, version: &str, text: String| {
        call(watch.client().edit_document(EditDocumentRequest { path: path.into(), version: version.into(), text }))
    };
    let utf16 = format!("\u{feff}{}", rig("giant", 5)).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    sandbox.write("rigs/giant.toml", utf16);
    assert_eq!(get().text, rig("giant", 5));
    sandbox.write("rigs/giant.toml", rig("giant", 5));
    let read = get();
    assert_eq!(read.text, rig("giant", 5));
    sandbox.append("rigs/giant.toml", "# from another editor\n");
    for version in [&read.version, ""] {
        assert_eq!(edit("rigs/giant.toml", version, rig("giant", 80)).unwrap_err().code(), Code::Aborted);
    }
    assert!(sandbox.read("rigs/giant.toml").ends_with("another editor\n"));
    assert_eq!(edit("rigs/giant.toml", &get().version, rig("giant", 80)).unwrap().version, get().version);
    soon("the edit is built", || sandbox.bytes(JOBS[2]) != before[JOBS[2]]);

    edit("configs/clips/new/nod.toml", "", "format = 1\nfile = \"clips/nod.bvh\"\n".into()).unwrap();
    assert_eq!(sandbox.files("configs/clips"), ["configs/clips/new/nod.toml"]);
    let mut locked = std::fs::metadata(sandbox.path("rigs/giant.toml")).unwrap().permissions();
    locked.set_readonly(true);
    std::fs::set_permissions(sandbox.path("rigs/giant.toml"), locked).unwrap();
    assert!(edit("rigs/giant.toml", &get().version, String::new()).unwrap_err().message().contains("read-only"));
}

#[test]
fn explain_names_the_inputs_and_the_last_cause() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let explain = |output: &str| call(watch.client().explain(ExplainRequest { output: output.into() }));
    let before = explain(JOBS[2]).unwrap();
    sandbox.write("clips/nod.bvh", clip(3));
    watch.settle();
    let after = explain(JOBS[2]).unwrap();
    let changed: Vec<_> =
        after.inputs.iter().filter(|input| !before.inputs.contains(input)).flat_map(|input| &input.files).collect();
    assert_eq!(changed, ["clips/nod.bvh"]);
    assert!(after.last_rebuilt != before.last_rebuilt && after.job.unwrap().state() == JobState::Fresh);
    assert_eq!(explain("out/none.glb").unwrap_err().code(), Code::NotFound);
}

#[test]
fn reviews_reach_the_status_and_follow_edits() {
    let sandbox = studio();
    let watch = Watch::start(&sandbox);
    let reviewed = || {
        call(watch.client().wait_settled(WaitSettledRequest { reviews: true })).unwrap();
        call(watch.client().list_reviews(ListReviewsRequest { selection: only(JOBS[2]), page: None }))
            .unwrap()
            .reviews
            .remove(0)
    };
    assert!(reviewed().passed, "{:?}", reviewed());
    sandbox.write("rigs/giant.toml", rig("giant", 450));
    let review = reviewed();
    assert_eq!((review.passed, review.findings[0].layer.as_str()), (false, "pose"));
    let status = sandbox.run(&["status", "--json"]).ok().json();
    assert_eq!([&status["jobs"][0]["review"], &status["jobs"][2]["review"]], ["passed", "failed"]);
    assert_eq!(status["totals"]["review_failed"], 2);
}
