//! What an export rule can ask for.

use rigcast_anim::Scene;
use rigcast_formats::{Pick, ReadOptions};

use crate::harness::repository;
use crate::project::{RULE, SLIM, STACK, distance, frames, position, project, project_with};

fn names(scene: &Scene) -> Vec<&str> {
    scene.clips.iter().map(|clip| clip.name.as_str()).collect()
}

#[test]
fn files_and_takes_are_chosen_and_renamed() {
    let lines = "exclude = [\"old\", \"*_wip.glb\"]\ntakes = [\"!*idle*\"]\nprefix = \"A_\"\nsuffix = \"_v1\"\n";
    let sandbox = project_with(&format!("{lines}replace = {{ \"ARMATURE|\" = \"\", wave = \"hello\" }}\n"));
    sandbox.write_named_takes("assets/clips/set/library.glb", &["Armature|Run", "Armature|Idle"]);
    for file in ["set/Jump Up.GLB", "set/old/run.glb", "set/run_wip.glb"] {
        sandbox.write_named_takes(&format!("assets/clips/{file}"), &["mixamo.com"]);
    }
    let expected = ["A_hello_v1", "A_walk_v1", "set/A_Jump Up_v1", "set/library/A_Run_v1"];
    assert_eq!(sandbox.rebuilt(&[]), expected.map(|name| format!("out/slim/{name}.glb")));
    assert_eq!(names(&sandbox.scene("out/slim/set/A_Jump Up_v1.glb")), ["A_Jump Up_v1"]);
}

#[test]
fn no_take_leads_out_of_the_export_folder() {
    let sandbox = project_with("takes = \"odd/*\"\n");
    sandbox.write_named_takes("assets/clips/odd.glb", &["../../x", "CON", "a|b", "A|B", "mixamo.com", ".."]);
    let expected = ["A_B_2", "_.._x", "_", "_CON", "a_b", "mixamo.com"];
    assert_eq!(sandbox.rebuilt(&[]), expected.map(|name| format!("out/slim/odd/{name}.glb")));
}

#[test]
fn one_solve_serves_several_formats_and_a_file_of_all_clips() {
    let sandbox = project_with("character_to = \"out/{target}.glb\"\n");
    sandbox.edit(
        RULE,
        "\"out/{target}/{clip}.glb\"",
        "[\"out/{clip}.bvh\", \"out/{name}.fbx\", \"out/{rule}_{target}.glb\"]",
    );
    assert_eq!(sandbox.build(&[]).ok().counts(), [6, 0, 0, 0]);
    assert_eq!(walkdir::WalkDir::new(sandbox.path(".rigcast/cache")).min_depth(2).into_iter().count(), 2);
    let (all, character) = (sandbox.scene("out/game_slim.glb"), sandbox.scene("out/slim.glb"));
    assert_eq!((names(&all), all.meshes.len()), (vec!["walk", "wave"], 0));
    assert!(character.clips.is_empty() && !character.meshes.is_empty());
    assert_eq!([frames(&sandbox.scene("out/walk.bvh")), frames(&sandbox.scene("out/walk.fbx"))], [frames(&all); 2]);

    sandbox.write("assets/clips/wave.glb", sandbox.bytes("assets/clips/walk.glb"));
    assert_eq!(sandbox.rebuilt(&[]), ["out/game_slim.glb", "out/wave.bvh", "out/wave.fbx"]);
    sandbox.edit(RULE, "{clip}.bvh", "all.bvh");
    sandbox.run(&["check"]).fails().says("its format holds one");
}

#[test]
fn clips_are_trimmed_split_and_resampled() {
    let sandbox = project_with("[[override]]\nclips = [\"second\"]\nfps = 60\n");
    sandbox.build(&[]).ok();
    let whole = sandbox.scene(SLIM[0]);
    sandbox.write("configs/clips/a.toml", "format = 1\nfile = \"assets/clips/wave.glb\"\nframes = [3, 13]\n");
    sandbox.write(
        "configs/clips/b.toml",
        "format = 1\nfile = \"assets/clips/walk.glb\"\n[ranges]\nfirst = [0, 9]\nsecond = [10, 25]\n",
    );
    assert_eq!(sandbox.rebuilt(&[]), ["out/slim/walk/first.glb", "out/slim/walk/second.glb", SLIM[1]]);
    let second = sandbox.scene("out/slim/walk/second.glb");
    assert_eq!((frames(&sandbox.scene(SLIM[1])), frames(&second), names(&second)), (11, 31, vec!["second"]));
    assert!(distance(position(&second, "LeftHand", 4), position(&whole, "LeftHand", 12)) < 1e-3);
}

#[test]
fn a_mirrored_wave_is_made_with_the_other_hand() {
    let sandbox = project_with("takes = [\"wave\"]\n");
    sandbox.write("configs/exports/mirrored.toml", sandbox.read(RULE) + "mirror = true\nsuffix = \"_m\"\n");
    sandbox.build(&[]).ok();
    let (plain, mirrored) = (sandbox.scene(SLIM[1]), sandbox.scene("out/slim/wave_m.glb"));
    let middle = frames(&plain) / 2;
    let [x, y, z] = position(&plain, "RightHand", middle);
    assert!((y - position(&plain, "LeftHand", middle)[1]).abs() > 0.3);
    assert!(distance([-x, y, z], position(&mirrored, "LeftHand", middle)) < 2e-3);
}

#[test]
fn a_loop_is_closed() {
    let seam = |lines: &str| {
        let sandbox = project_with(&format!("takes = [\"wave\"]\nframes = [0, 20]\n{lines}"));
        sandbox.build(&[]).ok();
        let scene = sandbox.scene(SLIM[1]);
        distance(position(&scene, "RightHand", 0), position(&scene, "RightHand", 20))
    };
    assert!(seam("") > 0.2);
    assert!(seam("close_loop = true\n") < 0.02);
}

#[test]
fn a_missing_root_is_added_and_can_be_locked() {
    let sandbox = project_with("takes = [\"walk\"]\n");
    sandbox.edit(RULE, "\"plain\"", "\"default\"");
    let built = |line: &str| {
        sandbox.append(RULE, line);
        assert_eq!(sandbox.rebuilt(&[]), [SLIM[0]]);
        sandbox.scene(SLIM[0])
    };
    let travel = |scene: &Scene, joint| distance(position(scene, joint, 0), position(scene, joint, frames(scene) - 1));
    let (plain, rooted, locked) = (built(""), built("add_root = true\n"), built("root_lock = \"first_frame\"\n"));
    assert_eq!((plain.skeleton.find("root"), rooted.skeleton.len()), (None, plain.skeleton.len() + 1));
    assert!(distance(position(&plain, "LeftFoot", 9), position(&rooted, "LeftFoot", 9)) < 1e-3);
    assert!(travel(&rooted, "root") > 0.5 && (travel(&rooted, "root") - travel(&plain, "Hips")).abs() < 0.01);
    assert!(travel(&locked, "root") < 1e-4 && travel(&locked, "Hips") < 0.01);
}

#[test]
fn reduced_keys_keep_every_vertex_within_the_stated_error() {
    let sandbox = project_with("takes = [\"wave\"]\nmesh = true\nfps = 120\n");
    sandbox.build(&[]).ok();
    let exact = sandbox.scene(SLIM[1]);
    sandbox.append(RULE, "max_error_mm = 2\n");
    assert_eq!(sandbox.build(&[]).counts(), [0, 1, 0, 0]);
    let reduced = sandbox.scene(SLIM[1]);
    let skin = |scene: &Scene, time: f64| {
        let world = scene.skeleton.world(&scene.clips[0].pose_at(&scene.skeleton, time));
        scene.meshes.iter().flat_map(|mesh| mesh.posed_positions(&world)).collect::<Vec<_>>()
    };
    let apart = |time: f64| skin(&exact, time).into_iter().zip(skin(&reduced, time)).map(|(a, b)| a.distance(b));
    let worst = exact.clips[0].timeline().sample_times().into_iter().flat_map(apart).fold(0.0, f32::max);
    assert!((0.0005..0.00201).contains(&worst), "{worst}");
    let keys = |scene: &Scene| {
        scene.clips[0].joints.iter().flat_map(|tracks| &tracks.rotation).map(|track| track.times.len()).sum::<usize>()
    };
    assert!(keys(&reduced) * 4 < keys(&exact), "{} of {}", keys(&reduced), keys(&exact));
    assert_eq!(reduced.clips[0].duration, exact.clips[0].duration);
}

#[test]
fn a_profile_serves_some_clips_on_some_targets() {
    let sandbox = project();
    sandbox.append(STACK, "\n[profiles.soft.op.fk]\nweight = 0.5\n\n[profiles.softer]\nextends = \"soft\"\n");
    sandbox.build(&[]).ok();
    sandbox.append(RULE, "[[override]]\nclips = [\"wav*\"]\ntargets = [\"slim\"]\nprofiles = [\"softer\"]\n");
    let hand = || position(&sandbox.scene(SLIM[1]), "LeftHand", 20);
    let before = hand();
    assert_eq!(sandbox.rebuilt(&[]), [SLIM[1]]);
    assert!(distance(before, hand()) > 0.05);
    sandbox.edit(STACK, "0.5", "0.25");
    assert_eq!(sandbox.rebuilt(&[]), [SLIM[1]]);
    sandbox.edit(RULE, "softer", "softr");
    assert_eq!(
        sandbox.build(&[]).fails().errors(),
        [format!("{RULE}:9 no profile \"softr\"; did you mean \"softer\"?")]
    );
}

#[test]
fn a_hand_reaches_a_marker_that_the_rule_names() {
    let marker = "[markers.lever]\nposition = [0.3, 1.2, 0.3]\n\n[[override]]\nclips = [\"wave\"]\n";
    let sandbox =
        project_with(&format!("takes = [\"wave\"]\n{marker}reach = [{{ chain = \"LeftArm\", marker = \"lever\" }}]\n"));
    sandbox.edit(RULE, "\"plain\"", "\"default\"");
    sandbox.build(&[]).ok();
    // The palm meets the marker, and the wrist is a little way from it.
    assert!(distance(position(&sandbox.scene(SLIM[1]), "LeftHand", 20), [0.3, 1.2, 0.3]) < 0.12);
    sandbox.edit(RULE, "marker = \"lever\"", "marker = \"levr\"");
    let errors = sandbox.run(&["check", "--json"]).fails().errors();
    assert!(
        errors[0].starts_with(&format!("{RULE}:12 ")) && errors[0].contains("did you mean \"lever\"?"),
        "{errors:?}"
    );
}

#[test]
fn a_rule_chooses_among_the_maps_of_a_pair() {
    let sandbox = project_with("");
    let map = "format = 1\nsource = \"actor\"\ntarget = \"slim\"\n";
    sandbox.write("configs/maps/whole.toml", map);
    sandbox.write("configs/maps/still.toml", format!("{map}[chains]\nRightArm = false\n"));
    sandbox.build(&[]).fails().says("several maps go from \"actor\" to \"slim\": still, whole");
    sandbox.append(RULE, "maps = [\"whole\"]\n");
    sandbox.build(&[]).ok();
    let before = position(&sandbox.scene(SLIM[1]), "RightHand", 20);
    sandbox.edit(RULE, "whole", "still");
    sandbox.run(&["check"]).ok().says("which hold their pose: RightArm\n");
    sandbox.build(&[]).ok();
    assert!(distance(before, position(&sandbox.scene(SLIM[1]), "RightHand", 20)) > 0.1);
}

#[test]
fn a_clip_that_rests_mid_stride_takes_the_rest_pose_of_its_rig() {
    let sandbox = project_with("");
    sandbox.write_takes("assets/clips/stride.glb", |scene, walk| {
        walk.pose_at(&scene.skeleton, 0.0)
            .into_iter()
            .enumerate()
            .for_each(|(joint, pose)| scene.skeleton.set_rest(joint, pose));
        vec![walk]
    });
    sandbox.copy_in(repository().join("assets/clips/idle.glb"), "assets/actor.glb");
    sandbox.edit("rigs/actor.toml", "pelvis =", "asset = \"assets/actor.glb\"\npelvis =");
    sandbox.build(&[]).ok();
    let (walk, stride) = (sandbox.scene(SLIM[0]), sandbox.scene("out/slim/stride.glb"));
    for joint in ["LeftToeBase", "Head", "RightHandIndex3", "Hips"] {
        assert!(distance(position(&walk, joint, 7), position(&stride, joint, 7)) < 1e-4, "{joint}");
    }
}

#[test]
fn a_file_with_two_characters_asks_which() {
    let sandbox = project_with("takes = [\"duet*\"]\n");
    sandbox.write_takes("assets/clips/duet.glb", |scene, mut walk| {
        let count = scene.skeleton.len();
        for mut joint in scene.skeleton.joints().to_vec() {
            (joint.name, joint.parent) = (format!("partner:{}", joint.name), joint.parent.map(|parent| parent + count));
            scene.skeleton.push(joint);
        }
        walk.joints.extend_from_within(..);
        walk.joints[count..].iter_mut().for_each(|tracks| tracks.translation = None);
        vec![walk]
    });
    sandbox.build(&[]).fails().says("character");
    let pick = |number| {
        sandbox.write(
            &format!("configs/clips/{number}.toml"),
            format!("format = 1\nfile = \"assets/clips/duet.glb\"\ncharacter = \"{number}\"\n"),
        )
    };
    pick(1);
    assert_eq!(sandbox.rebuilt(&[]), ["out/slim/duet.glb"]);
    pick(2);
    assert_eq!(sandbox.rebuilt(&[]), ["out/slim/duet/1.glb", "out/slim/duet/2.glb"]);
    let forward = |file| position(&sandbox.scene(file), "Hips", 25)[2];
    assert!(forward("out/slim/duet/1.glb") - forward("out/slim/duet/2.glb") > 0.5);

    let rig = sandbox.read("rigs/actor.toml").replace("pelvis =", "asset = \"assets/clips/duet.glb\"\npelvis =");
    sandbox.write("rigs/partner.toml", &rig);
    sandbox.edit(RULE, "\"slim\"", "\"partner\"");
    sandbox.build(&[]).fails().says("character");
    sandbox.write("rigs/partner.toml", rig.replace("pelvis =", "character = \"2\"\npelvis ="));
    sandbox.build(&[]).ok();
    let both = ReadOptions { character: Pick::All, ..ReadOptions::default() };
    let output = rigcast_formats::read(&sandbox.path("out/partner/duet/1.glb"), &both).unwrap().scene;
    let is_keyed = |joint| !output.clips[0].joints[output.skeleton.find(joint).unwrap()].is_empty();
    assert_eq!([is_keyed("Hips"), is_keyed("partner:Hips")], [false, true]);
}

#[test]
fn a_clip_file_fixes_the_rate_of_a_bvh() {
    let sandbox = project_with("takes = [\"capture\"]\n");
    sandbox.write_named_takes("assets/clips/capture.bvh", &["capture"]);
    sandbox.build(&[]).ok();
    let seconds = || sandbox.scene("out/slim/capture.glb").clips[0].duration;
    let before = seconds();
    sandbox.write("configs/clips/rate.toml", "format = 1\nfile = \"assets/clips/capture.bvh\"\nbvh_fps = 60\n");
    sandbox.build(&[]).ok();
    assert!((2.0 * seconds() - before).abs() < 1e-5);
}

#[test]
fn a_game_can_load_the_set_up_file() {
    let sandbox = project();
    sandbox.run(&["setup", "actor", "stout", "-o", "game/actor-to-stout.json"]).ok();
    let retargeter = rigcast_retarget::Retargeter::from_setup(&sandbox.bytes("game/actor-to-stout.json")).unwrap();
    assert_eq!(retargeter.target_joints().count(), sandbox.scene("assets/characters/stout.glb").skeleton.len());
    assert_eq!(retargeter.source_joints().count(), sandbox.scene("assets/clips/walk.glb").skeleton.len());
    sandbox.run(&["setup", "actor", "stuot", "-o", "x.json"]).fails().says("did you mean \"stout\"?");
}
