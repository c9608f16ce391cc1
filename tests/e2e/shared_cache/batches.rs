//! The steps that the farm's driver runs, with no Dask between them.

use serde_json::{Value, json};

use super::*;
use crate::project::{RULE, STACK};

fn list(driver: &Sandbox) -> Value {
    driver.run(&["batch", "list", "--json"]).ok().json()
}

fn step(worker: &Sandbox, step: &str, batch: &Value) -> Run {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, batch.to_string()).unwrap();
    Run::of(worker.command(&["batch", step, "--json"]).stdin(input.reopen().unwrap()))
}

#[test]
fn a_worker_solves_a_source_for_all_its_targets_and_writes_only_to_the_store() {
    let store = Sandbox::empty();
    let (driver, worker) = (reader(&store), reader(&store));
    let mut batch = list(&driver);
    let wave = batch["sources"].as_array_mut().unwrap().pop().unwrap();
    assert_eq!((&wave["file"], wave["keys"].as_array().unwrap().len()), (&json!("assets/clips/wave.glb"), 2));

    step(&worker, "try", &batch).ok();
    assert_eq!(entries(&store).len(), 0);
    assert_eq!(step(&worker, "solve", &batch).ok().json()["solved"], 2);
    assert_eq!(step(&worker, "solve", &batch).ok().json()["solved"], 0, "a batch that is run again");
    assert!(!worker.exists("out") && !worker.exists(".rigcast"));

    assert_eq!(list(&driver)["sources"], json!([wave]));
    assert_eq!(driver.build(&[]).ok().counts(), [2, 2, 0, 0]);
    assert_equals_a_local_build(&driver);
    assert_eq!(list(&driver)["sources"], json!([]));
}

#[test]
fn a_file_of_many_clips_comes_back_from_several_batches() {
    let store = Sandbox::empty();
    let driver = reader(&store);
    driver.edit(RULE, "{target}/{clip}.glb", "{target}.glb");
    let all = list(&driver);
    for source in all["sources"].as_array().unwrap() {
        step(&driver, "solve", &json!({ "release": all["release"], "sources": [source] })).ok();
    }
    assert_eq!(driver.build(&[]).ok().counts(), [0, 2, 0, 0]);
}

#[test]
fn a_worker_says_what_it_lacks() {
    let store = Sandbox::empty();
    let batch = list(&reader(&store));
    let refusal = |change: fn(&Sandbox)| {
        let worker = reader(&store);
        change(&worker);
        step(&worker, "try", &batch).fails()
    };
    refusal(|worker| worker.remove("assets/clips/wave.glb")).says("there is no assets/clips/wave.glb");
    refusal(|worker| worker.write("assets/clips/wave.glb", "version https://git-lfs.github.com/spec/v1\n")).says("LFS");
    refusal(|worker| worker.edit(STACK, "[[op]]\ntype = \"pelvis\"\n", "")).says("is not the same");
    refusal(|worker| worker.write("rigcast.toml", "format = 1\n")).says("has no shared cache");
    let older = json!({ "release": "rigcast-0.0.1", "sources": [] });
    step(&reader(&store), "try", &older).fails().says("the build needs rigcast-0.0.1");
}
