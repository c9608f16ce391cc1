//! `rigcast retarget`: one shot, with no workspace.

use crate::harness::{Run, Sandbox};
use crate::project::{SLIM, distance, frames, position, project_with};

const WALK: &str = "assets/clips/walk.glb";
const TARGET: &str = "assets/characters/slim.glb";

fn files() -> Sandbox {
    let sandbox = project_with("");
    sandbox.remove("rigcast.toml");
    sandbox
}

fn retarget(sandbox: &Sandbox, source: &str, output: &str, flags: &[&str]) -> Run {
    sandbox.run(&[&["retarget", source, TARGET, "--stack", "fk", "-o", output], flags].concat())
}

#[test]
fn the_output_holds_the_target_and_the_chosen_clips_under_their_names() {
    let sandbox = files();
    sandbox.write_named_takes("library.glb", &["Armature|Run", "Run [2]", "Run 2"]);
    retarget(&sandbox, "library.glb", "all.glb", &[]).ok();
    let (all, target) = (sandbox.scene("all.glb"), sandbox.scene(TARGET));
    assert_eq!(all.clips.iter().map(|clip| &clip.name).collect::<Vec<_>>(), ["Armature|Run", "Run [2]", "Run 2"]);
    assert!(all.meshes == target.meshes && all.skeleton == target.skeleton);

    retarget(&sandbox, "library.glb", "one.bvh", &[]).fails().says("--clip");
    retarget(&sandbox, "library.glb", "one.bvh", &["--clip", "Run [2]", "--fps", "60"]).ok();
    assert_eq!(frames(&sandbox.scene("one.bvh")), 2 * frames(&all) - 1);
    retarget(&sandbox, "library.glb", "one.bvh", &["--clip", "Rnu 2"]).fails().says("did you mean \"Run 2\"?");
    assert!(!sandbox.exists(".rigcast"));
}

#[test]
fn with_the_same_rigs_it_gives_the_motion_that_a_build_does() {
    let sandbox = project_with("");
    sandbox.build(&[]).ok();
    let rigs = ["--source-rig", "rigs/actor.toml", "--target-rig", "rigs/slim.toml"];
    sandbox
        .run(
            &[&["retarget", WALK, TARGET, "--stack", "configs/stacks/plain.toml", "-o", "shot.glb"], &rigs[..]]
                .concat(),
        )
        .ok();
    assert!(sandbox.scene("shot.glb").clips == sandbox.scene(SLIM[0]).clips);
    sandbox.edit("rigs/slim.toml", "Hips", "Hisp");
    retarget(&sandbox, WALK, "shot.glb", &rigs).fails().says("--> rigs/slim.toml:").says("did you mean");
}

#[test]
fn a_folder_gives_a_file_a_clip_and_a_bad_clip_fails_alone() {
    let sandbox = files();
    sandbox.write_named_takes("assets/clips/more/Jump.fbx", &["mixamo.com"]);
    sandbox.write("assets/clips/bad.bvh", "HIERARCHY");
    retarget(&sandbox, "assets/clips", "made", &["--no-mesh"]).fails().says("assets/clips/bad.bvh");
    assert_eq!(sandbox.files("made"), ["made/more/Jump.glb", "made/walk.glb", "made/wave.glb"]);
    assert_eq!(sandbox.scene("made/more/Jump.glb").clips[0].name, "Jump");
    sandbox.remove("assets/clips/bad.bvh");
    retarget(&sandbox, "assets/clips", "all.glb", &[]).ok();
    assert_eq!(sandbox.scene("all.glb").clips.len(), 3);
}

#[test]
fn a_rest_pose_comes_from_another_file() {
    let sandbox = files();
    sandbox.write_takes("stride.glb", |scene, walk| {
        walk.pose_at(&scene.skeleton, 0.0)
            .into_iter()
            .enumerate()
            .for_each(|(joint, pose)| scene.skeleton.set_rest(joint, pose));
        vec![walk]
    });
    retarget(&sandbox, WALK, "good.glb", &[]).ok();
    retarget(&sandbox, "stride.glb", "fixed.glb", &["--rest", "assets/clips/wave.glb"]).ok();
    for joint in ["LeftToeBase", "Head", "RightHandIndex3"] {
        let [good, fixed] = ["good.glb", "fixed.glb"].map(|file| position(&sandbox.scene(file), joint, 7));
        assert!(distance(good, fixed) < 1e-4, "{joint}");
    }
    retarget(&sandbox, "stride.glb", "x.glb", &["--rest", "assets/characters/stout.glb"])
        .fails()
        .says("cannot lend its pose");
    retarget(&sandbox, "stride.glb", "x.glb", &["--rest-frame", "999"]).fails().says("no frame 999");
}

#[test]
fn mistakes_are_named_and_no_input_is_lost() {
    let sandbox = files();
    let before = sandbox.bytes(TARGET);
    retarget(&sandbox, WALK, TARGET, &[]).fails().says("is an input");
    assert_eq!(sandbox.bytes(TARGET), before);
    retarget(&sandbox, WALK, "x.obj", &[]).fails().says(".glb");
    retarget(&sandbox, "nothing.bvh", "x.glb", &[]).fails().says("nothing.bvh: there is no such file");
    retarget(&sandbox, WALK, "x.glb", &["--fps", "0"]).exits(2);
    sandbox.run(&["retarget", TARGET, WALK, "-o", "x.glb"]).fails().says("the file with the motion comes first");
    assert!(!sandbox.exists("x.glb"));
}
