//! `rigcast check`, and documents as people write them.

use crate::project::{NOTHING, RULE, STACK, built_project, project, rope_bvh};

#[test]
fn every_problem_comes_in_one_run_with_its_place_and_a_suggestion() {
    let sandbox = project();
    sandbox.edit("rigs/stout.toml", "from = \"lThighBend\"", "from = \"lThighBent\"");
    sandbox.edit("rigs/stout.toml", "pelvis =", "pelvs =");
    sandbox.edit(STACK, "\"fk\"", "\"fkk\"");
    sandbox.edit(RULE, "\"slim\"", "\"slime\"");
    sandbox.append(RULE, "mesh = \"true\"\nfps = -3\n");
    sandbox.write(
        "configs/maps/m.toml",
        "format = 1\nsource = \"actor\"\ntarget = \"slim\"\n[chains]\nSpine = \"Spnie\"\n",
    );
    sandbox.write("configs/clips/c.toml", "format = 1\nfile = \"assets/clips/walk.glb\"\nframes = [9, 3]\n");

    let line = |text: &str| sandbox.read("rigs/stout.toml").lines().position(|line| line.contains(text)).unwrap() + 1;
    let expected = [
        ("configs/clips/c.toml:3".to_owned(), "the first frame, 9, comes after the last, 3"),
        (format!("{RULE}:3"), "no rig \"slime\"; did you mean \"slim\"?"),
        (format!("{RULE}:6"), "expected true or false, but found text in quotes; leave out the quotes"),
        (format!("{RULE}:7"), "this must be at least 1"),
        ("configs/maps/m.toml:5".to_owned(), "did you mean \"Spine\"?"),
        (format!("{STACK}:7"), "did you mean \"fk\"?"),
        (format!("rigs/stout.toml:{}", line("pelvs")), "unknown key \"pelvs\"; did you mean \"pelvis\"?"),
        (format!("rigs/stout.toml:{}", line("lThighBent")), "no joint \"lThighBent\"; did you mean \"lThighBend\"?"),
    ];
    let errors = sandbox.run(&["check", "--json"]).fails().errors();
    assert_eq!(errors.len(), expected.len(), "{errors:#?}");
    for (error, (place, message)) in errors.iter().zip(expected) {
        assert!(error.starts_with(&format!("{place} ")) && error.ends_with(message), "{error}");
    }
    sandbox.run(&["check"]).says("targets = [\"slime\", \"stout\"]\n  |            ^^^^^^^\n");
    assert!(!sandbox.exists("out"));
}

#[test]
fn a_newer_format_is_refused_by_name_and_not_picked_apart() {
    let sandbox = project();
    sandbox.write(STACK, "format = 2\nlayers = []\n");
    let errors = sandbox.run(&["check", "--json"]).fails().errors();
    assert_eq!(errors, [format!("{STACK}:1 this file is in format 2, and this rigcast reads up to format 1")]);
}

#[test]
fn slips_of_syntax_name_their_cause() {
    let sandbox = project();
    let cases = [
        ("clips = [“assets”]", "straight quotes"),
        ("clips = [\"assets\\mocap\"]", "write / between folders"),
        ("<<<<<<< ours\nmesh = true\n=======\nmesh = false\n>>>>>>> theirs", "merge conflict"),
        ("fps\u{a0}= 30", "no-break"),
        ("targets = tall", "write \"tall\""),
        ("targets = [nina, tall]", "write \"nina\""),
        ("mesh = False", "write false"),
        ("fps: 30", "write fps = 30"),
        ("fps = 29,97", "write fps = 29.97"),
        ("fps = 30\nfps = 60", "given twice"),
        ("fps = nan", "must be finite"),
        ("[[override]]\nclips = [\"a\"]\nmesh = true", "belongs at the top"),
        ("clips = [\"../elsewhere/*.bvh\"]", "outside the workspace"),
        ("to = \"out/{clips}.glb\"", "no placeholder {clips}"),
        ("to = \"out/{clip}.obj\"", "end it in one of .glb"),
        ("clips = [\"assets/clisp/*.glb\"]", "did you mean assets/clips?"),
    ];
    for (lines, cause) in cases {
        let missing = ["clips = [\"assets\"]\n", "targets = [\"slim\"]\n", "to = \"out/{clip}.glb\"\n"];
        let missing: String =
            missing.into_iter().filter(|line| lines.starts_with('[') || !lines.starts_with(&line[..4])).collect();
        sandbox.write(RULE, format!("format = 1\n{missing}{lines}\n"));
        sandbox.run(&["check"]).fails().says(cause);
    }
}

#[test]
fn a_rule_in_the_wrong_folder_is_pointed_out() {
    let sandbox = project();
    std::fs::rename(sandbox.path("configs/exports"), sandbox.path("configs/export")).unwrap();
    sandbox.run(&["check"]).ok().says("there is no export rule").says("move them to configs/exports");
}

#[test]
fn a_file_saved_on_windows_means_the_same() {
    let sandbox = built_project();
    let rule = sandbox.read(RULE).replace("[\"assets/clips/**/*\"]", "'.\\assets\\clips\\**\\*'").replace('\n', "\r\n");
    sandbox.write(RULE, format!("\u{feff}{rule}"));
    let rig = format!("\u{feff}# Größe\n{}", sandbox.read("rigs/stout.toml"));
    sandbox.write("rigs/stout.toml", rig.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    sandbox.write("assets/clips/._walk.glb", "a resource fork");
    sandbox.write("assets/clips/Thumbs.db", "thumbnails");
    assert_eq!(sandbox.rebuilt(&[]), NOTHING);
    assert_eq!(sandbox.build(&[]).counts(), [0, 0, 4, 0]);
}

#[test]
fn a_slip_in_a_rig_with_no_asset_is_found_against_its_clips() {
    for (right, wrong) in [("LeftUpperLeg", "LeftUperLeg"), ("UpperChest", "UpperChset")] {
        let sandbox = project();
        sandbox.edit("rigs/actor.toml", right, wrong);
        let errors = sandbox.run(&["check", "--json"]).fails().errors();
        assert_eq!(errors.len(), 1, "{errors:?}");
        assert!(errors[0].starts_with("rigs/actor.toml:"), "{errors:?}");
        assert!(errors[0].ends_with(&format!("no joint \"{wrong}\"; did you mean \"{right}\"?")), "{errors:?}");
    }
}

#[test]
fn a_clip_that_fits_no_rig_fails_alone_and_names_the_cure() {
    let sandbox = project();
    sandbox.write("assets/clips/rope.bvh", rope_bvh());
    sandbox.run(&["check"]).fails().says("assets/clips/rope.bvh: its skeleton fits no rig").says("rigcast rig new");
    assert_eq!(sandbox.build(&[]).fails().counts(), [4, 0, 0, 2]);
}

#[test]
fn two_jobs_for_one_path_are_an_error_whatever_the_case() {
    let sandbox = project();
    sandbox.write_named_takes("assets/clips/WALK.gltf", &["other"]);
    sandbox
        .run(&["check"])
        .fails()
        .says("letter case aside")
        .says("assets/clips/WALK.gltf")
        .says("assets/clips/walk.glb");
    sandbox.build(&[]).fails();
    assert_eq!(sandbox.files("out"), ["out/slim/wave.glb", "out/stout/wave.glb"]);
}

#[test]
fn names_in_a_clips_file_are_checked_where_they_stand() {
    let sandbox = project();
    let head = "format = 1\nfile = \"assets/clips/walk.glb\"\n";
    for (lines, place, message) in [
        ("[contacts]\nLeftLge = [[0, 5]]", 4, "did you mean \"LeftLeg\"?"),
        ("frames = [0, 5000]", 3, "walk has no frame 5000"),
        ("take = \"wlak\"", 3, "no take \"wlak\"; did you mean \"walk\"?"),
    ] {
        sandbox.write("configs/clips/walk.toml", format!("{head}{lines}\n"));
        let errors = sandbox.run(&["check", "--json"]).fails().errors();
        assert!(
            errors[0].starts_with(&format!("configs/clips/walk.toml:{place} ")) && errors[0].contains(message),
            "{errors:?}"
        );
    }
}
