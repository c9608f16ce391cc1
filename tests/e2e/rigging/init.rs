use super::run;
use crate::harness::{Sandbox, corpus, repository};

/// Two clips in `mocap` and two characters in `cast`.
fn studio() -> Sandbox {
    let sandbox = Sandbox::empty();
    let files = [
        ("clips/walk", "mocap/walk"),
        ("clips/wave", "mocap/gestures/wave"),
        ("characters/tall", "cast/tall"),
        ("characters/stout", "cast/stout"),
    ];
    for (from, to) in files {
        sandbox.copy_in(repository().join(format!("assets/{from}.glb")), &format!("{to}.glb"));
    }
    sandbox
}

#[test]
fn a_new_workspace_builds_every_clip_and_picks_up_more() {
    let sandbox = studio();
    sandbox.write("mocap/notes.txt", "shot on Tuesday");
    run(&sandbox, "init game --source mocap --target cast/tall.glb cast/stout.glb").ok();
    assert_eq!(sandbox.files("game/rigs").len(), 3, "one source rig serves both clips");
    assert_eq!(sandbox.read("game/.gitignore"), "/out/\n/.rigcast/\n");
    assert!(sandbox.read("game/configs/stacks/grounded.toml").contains("type = \"fk\""));
    sandbox.remove("mocap");
    sandbox.remove("cast");

    run(&sandbox, "-C game check").ok().says("0 errors, 0 warnings");
    run(&sandbox, "-C game build").ok();
    let outputs = ["stout/gestures/wave", "stout/walk", "tall/gestures/wave", "tall/walk"];
    assert_eq!(sandbox.files("game/out"), outputs.map(|output| format!("game/out/{output}.glb")));
    sandbox.copy_in(repository().join("assets/clips/idle.glb"), "game/assets/mocap/idle.glb");
    assert_eq!(run(&sandbox, "-C game build --json").ok().json()["built"], 2);
}

#[test]
fn a_folder_of_characters_gives_a_rig_each_and_a_source_rig_has_a_plain_name() {
    let sandbox = studio();
    sandbox.copy_in(sandbox.path("mocap/walk.glb"), "slow walk (final).glb");
    sandbox.run(&["init", "game", "--source", "slow walk (final).glb", "--target", "cast"]).ok();
    assert_eq!(sandbox.files("game/rigs"), ["stout", "tall", "vrm-clips"].map(|rig| format!("game/rigs/{rig}.toml")));
    run(&sandbox, "-C game rig new assets/characters/tall.glb --name twin").ok().says("add \"twin\" to `targets`");
    run(&sandbox, "-C game pose t-pose tall").ok().says("no map uses the pose");
}

#[test]
fn files_inside_the_folder_stay_where_they_are() {
    let sandbox = studio();
    sandbox.write(".gitignore", "*.blend1");
    run(&sandbox, "init . --source . --target cast/tall.glb --format fbx").ok();
    assert!(!sandbox.exists("assets"));
    assert_eq!(sandbox.read(".gitignore"), "*.blend1\n/out/\n/.rigcast/\n");
    run(&sandbox, "build").ok();
    assert_eq!(sandbox.files("out"), ["out/tall/mocap/gestures/wave.fbx", "out/tall/mocap/walk.fbx"]);
    assert_eq!(run(&sandbox, "build --json").ok().json()["fresh"], 2);
}

#[test]
fn clips_and_characters_that_share_a_name_all_get_built() {
    let sandbox = studio();
    run(&sandbox, "convert mocap/walk.glb -o mocap/walk.bvh").ok();
    sandbox.copy_in(sandbox.path("mocap/gestures/wave.glb"), "other/walk.glb");
    sandbox.copy_in(sandbox.path("cast/stout.glb"), "other/tall.glb");
    run(&sandbox, "init game --source mocap other/walk.glb --target cast/tall.glb other/tall.glb").ok();
    assert_eq!(run(&sandbox, "-C game build --json").ok().json()["built"], 8);
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn side_files_come_along_and_odd_names_stay_text() {
    let corpus = corpus();
    let sandbox = Sandbox::empty();
    sandbox.copy_in(corpus.join("formats/cesium_man_draco"), "in [raw]");
    sandbox.copy_in(corpus.join("characters/kaykit_knight.glb"), "sir #1 'k'.glb");
    sandbox
        .run(&["init", "game", "--source", "in [raw]", "--target", "sir #1 'k'.glb", "in [raw]/CesiumMan.gltf"])
        .ok();
    sandbox.remove("in [raw]");
    assert!(sandbox.exists("game/assets/characters/CesiumMan.jpg"));
    assert_eq!(run(&sandbox, "-C game build --json").ok().json()["built"], 2);
}

#[test]
fn a_bad_file_in_a_folder_is_told_and_the_rest_go_on() {
    let sandbox = studio();
    sandbox.write("mocap/broken.bvh", "HIERARCHY\nROOT");
    run(&sandbox, "init game --source mocap --target cast/tall.glb").ok().says("broken.bvh");
    assert_eq!(run(&sandbox, "-C game build --json").ok().json()["built"], 2);
}

#[test]
fn a_refusal_writes_nothing() {
    let sandbox = studio();
    run(&sandbox, "init game --source nowhere --target cast/tall.glb").fails().says("nowhere: cannot be opened");
    run(&sandbox, "init game --source cast --target cast/tall.glb").fails().says("no file in this folder holds a clip");
    run(&sandbox, "init game --source mocap").exits(2);
    assert!(!sandbox.exists("game"));
    sandbox.write("game/rigs/tall.toml", "mine");
    run(&sandbox, "init game --source mocap --target cast/tall.glb").fails().says("is in the way");
    assert_eq!(sandbox.files("game"), ["game/rigs/tall.toml"]);
    run(&Sandbox::samples(), "init . --source assets/clips --target assets/characters/tall.glb")
        .fails()
        .says("already");
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn a_quadrupeds_walk_plays_on_another_but_not_on_a_person() {
    let corpus = corpus();
    let sandbox = studio();
    sandbox.copy_in(corpus.join("creatures/khronos_fox.glb"), "fox.glb");
    sandbox.copy_in(corpus.join("creatures/m2m_horse.glb"), "horse.glb");
    let reason = "the source is a quadruped and the target is a humanoid";
    run(&sandbox, "init game --source fox.glb --target cast/tall.glb").fails().says(reason);
    run(&sandbox, "retarget fox.glb cast/tall.glb -o out.glb").fails().says(reason);

    run(&sandbox, "retarget fox.glb horse.glb --clip Walk -o out.glb").ok();
    let swing = |file: &str, foot: &str, hips: &str| {
        let scene = rigcast_formats::read(&sandbox.path(file), &Default::default()).unwrap().scene;
        let clip = scene.clips.iter().find(|clip| clip.name == "Walk").unwrap();
        let [foot, hips] = [foot, hips].map(|name| scene.skeleton.find(name).unwrap());
        let ahead = |time: f64| {
            let world = scene.skeleton.world(&clip.pose_at(&scene.skeleton, time));
            world[foot].translation.z - world[hips].translation.z
        };
        let path: Vec<f32> = clip.timeline().sample_times().into_iter().map(ahead).collect();
        let mean = path.iter().sum::<f32>() / path.len() as f32;
        let size = path.iter().map(|at| (at - mean).powi(2)).sum::<f32>().sqrt();
        path.into_iter().map(move |at| (at - mean) / size)
    };
    for (paw, hoof) in [("b_LeftHand_011", "front_leg_foot_l"), ("b_RightFoot02_022", "back_leg_foot_r")] {
        let agreement: f32 =
            swing("fox.glb", paw, "b_Hip_01").zip(swing("out.glb", hoof, "hips")).map(|(a, b)| a * b).sum();
        assert!(agreement > 0.9, "{hoof} swings unlike {paw}: {agreement}");
    }
}

#[test]
fn a_file_of_two_characters_gives_two_performances_or_two_targets() {
    let sandbox = Sandbox::empty();
    sandbox.copy_in(crate::harness::repository().join("assets/clips/walk.glb"), "walk.glb");
    let mut scene = crate::bodies::load(&sandbox, "walk.glb");
    let count = scene.skeleton.len();
    for mut joint in scene.skeleton.joints().to_vec() {
        (joint.name, joint.parent) = (format!("partner:{}", joint.name), joint.parent.map(|parent| parent + count));
        scene.skeleton.push(joint);
    }
    scene.clips[0].joints.extend_from_within(..);
    crate::bodies::save(&sandbox, "duet.glb", &scene);
    run(&sandbox, "init game --source duet.glb --target duet.glb").ok();
    run(&sandbox, "-C game build").ok();
    assert_eq!(sandbox.files("game/out").len(), 4, "{:?}", sandbox.files("game/out"));
}
