//! `rigcast convert`.

use crate::harness::Sandbox;

#[test]
fn a_clip_keeps_its_name_and_length_through_every_format() {
    let sandbox = Sandbox::samples();
    let clips = |file: &str| sandbox.run(&["inspect", file, "--json"]).ok().json()["clips"].clone();
    let before = clips("assets/clips/wave.glb");
    for ending in ["gltf", "fbx", "bvh", "vrma", "usda", "usdz"] {
        let output = format!("new/wave.{ending}");
        sandbox.run(&["convert", "assets/clips/wave.glb", "-o", &output]).ok();
        let after = clips(&output);
        assert_eq!(after[0]["name"], before[0]["name"], "{ending}");
        assert!((after[0]["seconds"].as_f64().unwrap() - before[0]["seconds"].as_f64().unwrap()).abs() < 1e-4);
    }
}

#[test]
fn mistakes_are_named_and_write_nothing() {
    let (sandbox, wave) = (Sandbox::samples(), "assets/clips/wave.glb");
    let before = sandbox.bytes(wave);
    sandbox.run(&["convert", wave, "-o", "a.obj"]).exits(2).says("fbx");
    sandbox.run(&["convert", wave, "-o", "a.fbx", "--clip", "jog"]).fails().says("\"wave\"");
    sandbox.run(&["convert", wave, "-o", wave]).fails().says("is an input");
    assert!(!sandbox.exists("a.fbx") && sandbox.bytes(wave) == before);
}
