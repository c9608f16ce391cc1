//! A store in a folder.

use serde_json::json;

use super::*;
use crate::daemon::running::{Watch, soon};
use crate::project::{RULE, STACK};

fn filled_store() -> Sandbox {
    let store = Sandbox::empty();
    let run = writer(&store).build(&[]).ok();
    assert_eq!((run.counts(), &run.json()["shared_cache"]), ([4, 0, 0, 0], &json!({ "downloaded": 0, "uploaded": 4 })));
    store
}

#[test]
fn a_second_checkout_restores_everything_and_keeps_it() {
    let store = filled_store();
    let second = reader(&store);
    second.run(&["build"]).ok().says("0 built, 4 restored").says("shared cache: 4 downloaded, 0 uploaded");
    assert_equals_a_local_build(&second);

    second.remove("out");
    entries(&store).iter().for_each(|entry| store.remove(entry));
    assert_eq!(second.build(&[]).ok().counts(), [0, 4, 0, 0]);
}

#[test]
fn a_change_is_solved_and_a_reader_uploads_nothing() {
    let store = filled_store();
    let (second, before) = (reader(&store), entries(&store));
    second.edit(STACK, "[[op]]\ntype = \"pelvis\"\n", "");
    assert_eq!(second.build(&[]).ok().counts(), [4, 0, 0, 0]);
    assert_eq!(entries(&store), before);
}

#[test]
fn a_bad_entry_costs_a_solve_and_heals() {
    type Harm = fn(&Sandbox, &[String]);
    let flip: Harm = |store, entries| {
        let mut bytes = store.bytes(&entries[0]);
        *bytes.last_mut().unwrap() ^= 1;
        store.write(&entries[0], bytes);
    };
    let cut: Harm = |store, entries| {
        store.write(&entries[0], &store.bytes(&entries[0])[..1000]);
        store.write(&entries[1], "");
    };
    let swap: Harm = |store, entries| {
        let first = store.bytes(&entries[0]);
        store.write(&entries[0], store.bytes(&entries[1]));
        store.write(&entries[1], first);
    };
    let store = filled_store();
    for (harm, bad) in [(flip, 1), (cut, 2), (swap, 2)] {
        harm(&store, &entries(&store));
        for sandbox in [reader(&store), writer(&store)] {
            let run = sandbox.build(&[]).ok();
            assert_eq!(run.counts(), [bad, 4 - bad, 0, 0]);
            assert_one_warning(&run, "damaged entries");
            assert_equals_a_local_build(&sandbox);
        }
        let run = reader(&store).build(&[]).ok();
        assert_eq!((run.counts(), warnings(&run)), ([0, 4, 0, 0], Vec::new()));
    }
}

#[test]
fn a_missing_entry_is_no_trouble() {
    let store = filled_store();
    store.remove(&entries(&store)[0]);
    let run = writer(&store).build(&[]).ok();
    assert_eq!((run.counts(), warnings(&run), entries(&store).len()), ([1, 3, 0, 0], Vec::new(), 4));
}

#[test]
fn a_folder_that_is_not_there_is_not_made() {
    let sandbox = checkout("unmounted/cache", "write = true");
    let run = sandbox.build(&[]).ok();
    assert_one_warning(&run, "no such folder");
    assert!(run.counts() == [4, 0, 0, 0] && !sandbox.exists("unmounted"));
    assert_eq!(sandbox.build(&[]).ok().stderr, "", "a build with nothing to do asks nothing");
    sandbox.run(&["review"]).says("no such folder");
    sandbox.run(&["upload"]).fails().says("no such folder");
}

#[test]
fn a_mistake_in_the_location_is_shown_at_its_line_and_fails_nothing() {
    let sandbox = checkout("ftp://cache", "");
    sandbox.run(&["check"]).ok().says("rigcast.toml:3").says("must be a folder or s3://");
    assert_one_warning(&sandbox.build(&[]).ok(), "is not used");
}

#[test]
fn the_environment_has_the_last_word() {
    let (named, other) = (Sandbox::empty(), Sandbox::empty());
    let sandbox = reader(&named);
    let mut command = sandbox.command(&["build"]);
    Run::of(command.env("RIGCAST_SHARED_CACHE", other.root()).env("RIGCAST_SHARED_CACHE_WRITE", "true")).ok();
    assert_eq!([entries(&named).len(), entries(&other).len()], [0, 4]);

    let sandbox = reader(&other);
    assert_eq!(
        Run::of(sandbox.command(&["build", "--json"]).env("RIGCAST_SHARED_CACHE", "off")).counts(),
        [4, 0, 0, 0]
    );
}

#[test]
fn upload_sends_what_was_built_before_and_solves_the_rest() {
    let store = Sandbox::empty();
    let sandbox = reader(&store);
    sandbox.build(&["--target", "slim"]).ok();
    let counts = || {
        ["uploaded", "solved", "present"].map({
            let answer = sandbox.run(&["upload", "--json"]).ok().json();
            move |key| answer[key].as_u64().unwrap()
        })
    };
    assert_eq!([counts(), counts()], [[4, 2, 0], [0, 0, 4]]);
    assert!(!sandbox.exists("out/stout"));
    assert_eq!(reader(&store).build(&[]).ok().counts(), [0, 4, 0, 0]);

    sandbox.write("assets/clips/broken.glb", "not a model");
    sandbox.run(&["upload"]).fails().says("broken.glb");
    project().run(&["upload"]).fails().says("has no shared cache");
}

#[test]
fn review_shares_its_measures_too() {
    let store = Sandbox::empty();
    let review = |sandbox: Sandbox| sandbox.run(&["review", "--json", "--clip", "wave", "--target", "slim"]).json();
    let (first, second) = (review(writer(&store)), review(reader(&store)));
    assert_eq!(first["shared_cache"], json!({ "downloaded": 0, "uploaded": 2 }));
    assert_eq!(second["shared_cache"], json!({ "downloaded": 2, "uploaded": 0 }));
    assert_eq!(first["jobs"], second["jobs"]);
}

#[test]
fn the_daemon_downloads_and_uploads() {
    let store = filled_store();
    let (sandbox, solves) = (writer(&store), entries(&store));
    let before = store.stamps(".");
    let watch = Watch::start(&sandbox);
    assert_equals_a_local_build(&sandbox);
    assert!(!store.rewritten_since(".", &before).iter().any(|entry| solves.contains(entry)), "it solved again");

    sandbox.append(RULE, "fps = 12\n");
    watch.settle();
    soon("another checkout need solve nothing", || {
        let other = reader(&store);
        other.append(RULE, "fps = 12\n");
        other.build(&[]).ok().counts() == [0, 4, 0, 0]
    });
}
