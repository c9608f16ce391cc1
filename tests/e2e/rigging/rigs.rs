use rigcast_anim::{Scene, Transform};

use super::{respell, run};
use crate::bodies::{load, save};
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
fn a_rig_file_with_no_workspace_fixes_a_one_shot() {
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
    run(&sandbox, "rig fix stout").ok().says("renamed 4 joints: \"hip\" to \"cog\"");
    assert_eq!(sandbox.read("rigs/stout.toml"), changes.iter().fold(before, |text, (old, new)| text.replace(old, new)));
    run(&sandbox, "check").ok();
    run(&sandbox, "rig fix stout").ok().says("nothing to fix");
}

#[test]
fn fix_fills_gaps_around_the_authors_own_chains() {
    let sandbox = Sandbox::samples();
    let sparse = "# Mine.\nformat = 1\nasset = 'assets/characters/tall.glb'\n\n[chains.Back] # shorter\nfrom = 'spine_02'\nto = 'spine_05'\n";
    sandbox.write("rigs/tall.toml", sparse);
    run(&sandbox, "rig fix tall").ok().says("added pelvis").says("added 20 chains");
    let text = sandbox.read("rigs/tall.toml");
    assert!(
        sparse.lines().all(|line| text.contains(line)) && text.contains("ik_foot_l") && !text.contains("Spine"),
        "{text}"
    );
    run(&sandbox, "check").ok();
}

#[test]
fn what_fix_cannot_resolve_stays_and_is_pointed_at() {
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

/// Rewrites the tall sample after `change` has been made to it.
fn rerig(sandbox: &Sandbox, change: impl FnOnce(&mut Scene)) {
    let mut scene = load(sandbox, "assets/characters/tall.glb");
    change(&mut scene);
    save(sandbox, "assets/characters/tall.glb", &scene);
}

fn rename(scene: &mut Scene, changes: &[(&str, &str)]) {
    for (old, new) in changes {
        scene.skeleton.rename(scene.skeleton.find(old).unwrap(), (*new).into());
    }
}

#[test]
fn fix_follows_a_rename_through_every_document_that_is_the_rigs_alone() {
    let sandbox = Sandbox::samples();
    sandbox.append("rigs/tall.toml", "\n[poses.slouch]\nspine_03 = [12, 0, 0]\n");
    let rule = "format = 1\nclips = 'assets/clips/idle.glb'\ntargets = ['tall']\nto = 'out/own.glb'\nstack = 'own'\n\
        markers.grip.joint = 'hand_r'\n[[override]]\nclips = ['*']\nmarkers.back = { joint = 'spine_04' } # mine\n";
    let stack = "format = 1\nop = [{ type = 'pelvis' }, { type = 'fk' }, { type = 'filter', name = 'calm', joints = ['spine_02'] }]\n\
        [profiles.more.op.calm]\njoints = ['hand_r']\n";
    sandbox.write("configs/exports/own.toml", rule);
    sandbox.write("configs/stacks/own.toml", stack);
    run(&sandbox, "check").ok();
    let changes = [
        ("spine_01", "Waist"),
        ("spine_02", "Belly"),
        ("spine_03", "Ribs"),
        ("spine_04", "Chest"),
        ("spine_05", "Yoke"),
        ("hand_r", "R_Wrist"),
        ("foot_l", "L_Ankle"),
    ];
    rerig(&sandbox, |scene| rename(scene, &changes));
    run(&sandbox, "check").fails().says("no joint \"foot_l\"; did you mean \"L_Ankle\"?").says("rigcast rig fix tall");
    let fixed = run(&sandbox, "rig fix tall").ok().says("configs/stacks/own.toml");
    assert!(fixed.stdout.lines().count() < 4, "{}", fixed.stdout);
    let renamed = |text: &str| {
        changes
            .iter()
            .fold(text.to_owned(), |text, (old, new)| text.replace(&format!("'{old}'"), &format!("\"{new}\"")))
    };
    assert_eq!(
        [sandbox.read("configs/exports/own.toml"), sandbox.read("configs/stacks/own.toml")],
        [rule, stack].map(renamed)
    );
    assert!(sandbox.read("rigs/tall.toml").contains("Ribs = [12, 0, 0]"));
    run(&sandbox, "check").ok();
}

#[test]
fn fix_leaves_a_name_that_another_target_still_has() {
    let sandbox = Sandbox::samples();
    sandbox.copy_in(sandbox.path("assets/characters/tall.glb"), "assets/twin.glb");
    run(&sandbox, "rig new assets/twin.glb").ok();
    let rule = "format = 1\nclips = 'assets/clips/idle.glb'\ntargets = ['tall', 'twin']\nto = 'out/own/{target}.glb'\nmarkers.grip.joint = 'hand_r'\n";
    sandbox.write("configs/exports/own.toml", rule);
    rerig(&sandbox, |scene| rename(scene, &[("hand_r", "R_Wrist")]));
    run(&sandbox, "rig fix tall").ok().says("\"hand_r\" stays, since twin uses it too");
    assert_eq!(sandbox.read("configs/exports/own.toml"), rule);
}

#[test]
fn fix_tells_a_bigger_character_from_a_new_unit() {
    for (factor, growth) in [(1.5, 1.5), (100.0, 1.0), (120.0, 1.2)] {
        let sandbox = Sandbox::samples();
        let lengths =
            "\n[markers.hip]\njoint = 'pelvis'\nposition = [0.2, 0, 0]\n[markers.door]\nposition = [1, 1, 1]\n";
        sandbox.append("rigs/tall.toml", lengths);
        let height = || {
            run(&sandbox, "build --target tall --clip walk").ok();
            let walk = load(&sandbox, "out/tall/walk.glb");
            let head =
                walk.skeleton.world(&walk.clips[0].pose_at(&walk.skeleton, 0.5))[walk.skeleton.find("head").unwrap()];
            head.translation.length()
        };
        let before = height();
        rerig(&sandbox, |scene| {
            let top = scene.skeleton.ancestors_and_self(scene.skeleton.find("pelvis").unwrap()).last().unwrap();
            let rest = scene.skeleton.joints()[top].rest;
            scene.skeleton.set_rest(top, Transform { scale: rest.scale * factor, ..rest });
        });
        run(&sandbox, "check").says("rigcast rig fix tall");
        run(&sandbox, "rig fix tall").ok();
        let rig: toml::Table = sandbox.read("rigs/tall.toml").parse().unwrap();
        assert!((rig["markers"]["hip"]["position"][0].as_float().unwrap_or(0.0) - 0.2 * growth).abs() < 1e-3, "{rig}");
        assert_eq!(rig["markers"]["door"]["position"][0].as_integer(), Some(1));
        assert!((height() / before / factor - 1.0).abs() < 0.01);
        assert!(!run(&sandbox, "check").ok().stderr.contains("rig fix"));
        run(&sandbox, "rig fix tall").ok().says("nothing to fix");
    }
}

#[test]
fn twist_joints_that_the_rig_does_not_list_are_driven_unless_skipped() {
    let sandbox = Sandbox::samples();
    let built = || {
        run(&sandbox, "build --target tall --clip wave").ok();
        load(&sandbox, "out/tall/wave.glb").clips
    };
    let listed = built();
    let mut rig: toml::Table = sandbox.read("rigs/tall.toml").parse().unwrap();
    let twist = rig.remove("twist").unwrap();
    sandbox.write("rigs/tall.toml", rig.to_string());
    assert!(built() == listed);
    rig["chains"]["RightArm"].as_table_mut().unwrap().insert("skip".into(), twist);
    sandbox.write("rigs/tall.toml", rig.to_string());
    assert!(built() != listed);
}

#[test]
fn an_op_asks_nothing_of_a_rig_on_which_it_does_not_run() {
    let sandbox = Sandbox::samples();
    sandbox.append("rigs/tall.toml", "\n[poses.slouch]\nspine_03 = [12, 0, 0]\n");
    for (enabled, overridden) in [(false, "tall"), (true, "slim")] {
        let stack = format!(
            "format = 1\nop = [{{ type = 'pelvis' }}, {{ type = 'fk' }}, {{ type = 'additive', pose = 'slouch', enabled = {enabled} }}]\n\
             profiles.other.op.additive.enabled = {}\n",
            !enabled
        );
        let rule = format!(
            "format = 1\nclips = 'assets/clips/idle.glb'\ntargets = ['tall', 'slim']\nto = 'out/{{target}}.glb'\nstack = 'own'\n\
             [[override]]\nclips = ['*']\ntargets = ['{overridden}']\nprofiles = ['other']\n"
        );
        sandbox.write("configs/stacks/own.toml", stack);
        sandbox.write("configs/exports/samples.toml", &rule);
        run(&sandbox, "check").ok();
        sandbox.write(
            "configs/exports/samples.toml",
            rule.replace(&format!("targets = ['{overridden}']"), if enabled { "targets = ['tall']" } else { "" }),
        );
        run(&sandbox, "check").fails().says("slouch");
    }
}
