use serde_json::{Value, json};

use super::run;
use crate::harness::{Sandbox, corpus};

fn names(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let found = run(sandbox, &format!("inspect assets/characters/tall.glb --json {flags}")).ok().json();
    found["joints"].as_array().unwrap().iter().map(|joint| joint["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn joints_clips_and_roles_are_listed_with_no_workspace() {
    let sandbox = Sandbox::samples();
    sandbox.remove("rigcast.toml");
    let found = run(&sandbox, "inspect assets/clips/walk.glb --json").ok().json();
    let knee = found["joints"].as_array().unwrap().iter().find(|joint| joint["name"] == "LeftLowerLeg").unwrap();
    assert_eq!([&knee["parent"], &knee["chain"]], ["LeftUpperLeg", "LeftLeg"]);
    assert_eq!(found["joints"][0]["parent"], Value::Null);
    assert_eq!([&found["roles"]["hips"], &found["roles"]["rightLittleDistal"]], ["Hips", "RightPinky3"]);
    assert!(found["clips"][0]["name"] == "walk" && found["clips"][0]["seconds"].as_f64() > Some(0.5));
    run(&sandbox, "inspect assets/characters/stout.glb").ok().says("Daz Genesis").says("leftUpperArm").says("twist");
    run(&sandbox, "inspect missing.glb").fails().says("missing.glb");
}

#[test]
fn search_and_filters_narrow_the_joints() {
    let sandbox = Sandbox::samples();
    assert_eq!(names(&sandbox, "--search leftleg"), ["thigh_l", "calf_l", "foot_l"]);
    assert_eq!(names(&sandbox, "--only no-chain --search pelvis"), ["pelvis"]);
    assert_eq!(names(&sandbox, "--only retargeted --search foot_l"), ["foot_l"]);
    assert_eq!(names(&sandbox, "--only not-retargeted --search foot_l"), ["ik_foot_l"]);
    sandbox.write("configs/maps/m.toml", "format = 1\nsource = 'actor'\ntarget = 'tall'\nchains.LeftToe = false");
    assert_eq!(names(&sandbox, "--only not-retargeted --search ball --source actor"), ["ball_l"]);
}

#[test]
fn a_workspaces_rig_is_shown_with_the_required_roles_that_it_lacks() {
    let sandbox = Sandbox::samples();
    sandbox.edit("rigs/tall.toml", "Head = {", "Skull = {");
    let found = run(&sandbox, "inspect assets/characters/tall.glb --json").ok().json();
    assert_eq!((&found["rig"], &found["missing_roles"]), (&json!("tall"), &json!(["head"])));
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn every_humanoid_of_the_corpus_gets_its_roles() {
    let corpus = corpus();
    for entry in std::fs::read_dir(corpus.join("roles")).unwrap() {
        let listed: Value = serde_json::from_slice(&std::fs::read(entry.unwrap().path()).unwrap()).unwrap();
        let file = corpus.join(listed["file"].as_str().unwrap());
        let found = Sandbox::empty().run(&["inspect", "--json", file.to_str().unwrap()]).ok().json();
        for (role, joint) in listed["roles"].as_object().unwrap() {
            assert_eq!(&found["roles"][role], joint, "{role} of {}", file.display());
        }
    }
}

#[test]
fn a_map_is_shown_side_by_side() {
    let sandbox = Sandbox::samples();
    sandbox.append("configs/maps/actor-to-stout.toml", "[chains]\nLeftPinky = false\nLeftRing = \"LeftIndex\"\n");
    let shown =
        run(&sandbox, "map show actor stout").ok().says("actor-to-stout.toml").says("lShldrBend .. lHand (3), goal");
    let unmapped = shown.stdout.lines().find(|line| line.starts_with("unmapped chains")).unwrap();
    assert!(unmapped.ends_with(" LeftPinky"), "{unmapped}");
    let rows = run(&sandbox, "map show actor-to-stout --json").ok().json();
    let ring = rows["chains"].as_array().unwrap().iter().find(|row| row["target"]["name"] == "LeftRing").unwrap();
    assert_eq!(ring["source"]["joints"][0], "LeftIndex1");

    sandbox.edit("configs/maps/actor-to-stout.toml", "\"LeftIndex\"", "\"LeftIndx\"");
    run(&sandbox, "map show actor stout").fails().says("did you mean \"LeftIndex\"");
    run(&sandbox, "map show actor stuot").fails().says("did you mean \"stout\"");
    sandbox.remove("rigcast.toml");
    run(&sandbox, "map show assets/clips/walk.glb assets/characters/tall.glb")
        .ok()
        .says("automatic")
        .says("ik_hand_gun");
}
