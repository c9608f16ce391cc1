use super::{respell, run};
use crate::harness::Sandbox;

#[test]
fn a_clip_that_fits_no_rig_names_the_command_that_adds_one() {
    let sandbox = Sandbox::samples();
    run(&sandbox, "retarget assets/clips/walk.glb assets/characters/stout.glb --no-mesh -o assets/clips/daz.glb").ok();
    sandbox.remove("rigs/stout.toml");
    sandbox.remove("configs/maps");
    sandbox.write(
        "configs/exports/samples.toml",
        "format = 1\nclips = 'assets/clips/{daz,idle}.glb'\ntargets = ['tall']\nto = 'out/{clip}.glb'",
    );
    run(&sandbox, "build").fails().says("rigcast rig new \"assets/clips/daz.glb\"");
    assert_eq!(sandbox.files("out"), ["out/idle.glb"]);
    run(&sandbox, "rig new assets/clips/daz.glb").ok();
    assert!(!sandbox.read("rigs/daz.toml").contains("asset ="));
    assert_eq!(run(&sandbox, "build --json").ok().json()["built"], 1);
    run(&sandbox, "rig new assets/clips/daz.glb").fails().says("--force");
}

#[test]
fn a_detected_rig_is_the_one_that_the_samples_state() {
    let sandbox = Sandbox::samples();
    for name in ["slim", "tall", "stout"] {
        run(&sandbox, &format!("rig new assets/characters/{name}.glb --name found --force")).ok();
        let inspect =
            |rig: &str| run(&sandbox, &format!("inspect assets/characters/{name}.glb --json --rig {rig}")).ok().json();
        assert_eq!(inspect("found")["joints"], inspect(name)["joints"], "{name}");
    }
}

#[test]
fn a_character_from_outside_is_copied_in() {
    let (sandbox, outside) = (Sandbox::samples(), Sandbox::samples());
    sandbox.run(&["rig", "new", outside.path("assets/characters/stout.glb").to_str().unwrap(), "--name", "a"]).ok();
    outside.copy_in(outside.path("assets/characters/stout.glb"), "tall.glb");
    sandbox.run(&["rig", "new", outside.path("tall.glb").to_str().unwrap(), "--name", "b"]).ok();
    assert!(sandbox.read("rigs/a.toml").contains("asset = \"assets/characters/stout.glb\""));
    assert!(sandbox.read("rigs/b.toml").contains("asset = \"assets/characters/tall/tall.glb\""));
    run(&sandbox, "check").ok();
}

#[test]
fn a_rig_file_with_no_workspace_mends_a_one_shot() {
    let sandbox = Sandbox::samples();
    sandbox.remove("rigcast.toml");
    run(&sandbox, "rig new assets/characters/tall.glb").fails().says("-o FILE.toml");
    run(&sandbox, "rig new assets/characters/tall.glb -o mine/tall.toml").ok();
    run(&sandbox, "pose t-pose mine/tall.toml").ok();
    run(&sandbox, "retarget assets/clips/idle.glb assets/characters/tall.glb --target-rig mine/tall.toml -o a.glb")
        .ok();
}

#[test]
fn a_rig_serves_another_mesh_by_its_names() {
    let sandbox = Sandbox::samples();
    sandbox.copy_in(sandbox.path("assets/characters/stout.glb"), "assets/twin.glb");
    respell(&sandbox, "assets/twin.glb", &[("\"lShldrBend", "\"LSHLDRBEND"), ("\"lPinky", "\"lSpare")]);
    run(&sandbox, "rig new assets/twin.glb --like stout").ok().says("only loosely").says("lacks: LeftPinky");
    assert!(sandbox.read("rigs/twin.toml").contains("LSHLDRBEND = [0, 0, 30]"));
    run(&sandbox, "check").ok();
    run(&sandbox, "rig new assets/twin.glb --like tall --force").fails().says("not named as in");
}

#[test]
fn fix_follows_renamed_joints_and_keeps_all_else() {
    let sandbox = Sandbox::samples();
    let changes = [("lShldrBend", "joint_0001"), ("lForearmBend", "joint_000002"), ("lHand", "LHAND"), ("hip", "cog")];
    sandbox.edit(
        "rigs/stout.toml",
        "to = \"lHand\", goal = true }",
        "to = \"lHand\", solver = \"limb\", goal = true } # mine",
    );
    let before = sandbox.read("rigs/stout.toml").replace('\n', "\r\n");
    sandbox.write("rigs/stout.toml", &before);
    for (old, new) in changes {
        respell(&sandbox, "assets/characters/stout.glb", &[(&format!("\"{old}\""), &format!("\"{new}\""))]);
    }
    run(&sandbox, "check").fails();
    run(&sandbox, "rig fix stout").ok().says("renamed \"hip\" to \"cog\"");
    assert_eq!(sandbox.read("rigs/stout.toml"), changes.iter().fold(before, |text, (old, new)| text.replace(old, new)));
    run(&sandbox, "check").ok();
    run(&sandbox, "rig fix stout").ok().says("nothing to mend");
}

#[test]
fn fix_fills_gaps_around_the_authors_own_chains() {
    let sandbox = Sandbox::samples();
    let sparse = "# Mine.\nformat = 1\nasset = 'assets/characters/tall.glb'\n\n[chains.Back] # shorter\nfrom = 'spine_02'\nto = 'spine_05'\n";
    sandbox.write("rigs/tall.toml", sparse);
    run(&sandbox, "rig fix tall").ok().says("added pelvis").says("added the chain LeftArm");
    let text = sandbox.read("rigs/tall.toml");
    assert!(
        sparse.lines().all(|line| text.contains(line)) && text.contains("ik_foot_l") && !text.contains("Spine"),
        "{text}"
    );
    run(&sandbox, "check").ok();
}

#[test]
fn what_fix_cannot_mend_stays_and_is_pointed_at() {
    let sandbox = Sandbox::samples();
    sandbox.append("rigs/stout.toml", "cape_3 = [1, 2, 3]\n");
    run(&sandbox, "rig fix stout").fails().says("no joint \"cape_3\"");
    assert!(sandbox.read("rigs/stout.toml").contains("cape_3"));
    sandbox.edit("rigs/actor.toml", "to = \"LeftHand\"", "to = \"LeftPaw\"");
    run(&sandbox, "rig fix actor --asset assets/clips/walk.glb").ok().says("to \"LeftHand\"");
}

#[test]
fn fitted_shapes_are_written_into_the_rig_and_edits_to_them_count() {
    let sandbox = Sandbox::samples();
    let before = sandbox.read("rigs/stout.toml");
    run(&sandbox, "rig shapes stout").ok();
    let after = sandbox.read("rigs/stout.toml");
    assert!(after.starts_with(&before) && after.contains("[[shapes]]\njoint = \"head\""), "{after}");
    run(&sandbox, "rig shapes stout").fails().says("--force");

    run(&sandbox, "build --target stout").ok();
    let walk = sandbox.bytes("out/stout/walk.glb");
    sandbox.append("rigs/stout.toml", "\n[[shapes]]\njoint = 'hip'\ncenter = [0, 0, 0]\nradii = [0.5, 0.3, 0.4]\n");
    run(&sandbox, "build --target stout").ok();
    assert!(sandbox.bytes("out/stout/walk.glb") != walk, "the arms did not make way for a wider body");
}
