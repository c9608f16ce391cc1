//! What was stored or written against the first release still works. See `tests/compat/README.md`.

use rigcast_retarget::{Error, JointPose, Retargeter};
use serde_json::Value;

use crate::harness::{Reaped, Sandbox, repository};

fn frozen() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.copy_in(repository().join("tests/compat/format-1"), ".");
    sandbox
}

/// Each line's command, and the words after its colon.
fn promises(file: &str) -> Vec<(Vec<String>, Vec<String>)> {
    let text = std::fs::read_to_string(repository().join("tests/compat").join(file)).unwrap();
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
    let lines = text.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once(':').unwrap());
    let promises: Vec<_> = lines.map(|(command, promised)| (words(command), words(promised))).collect();
    assert!(!promises.is_empty(), "{file} promises nothing");
    promises
}

/// Review now looks at more of an arm, and finds this one deeper in the body than the first release did.
fn with_room_for_the_posed_arm(sandbox: Sandbox) -> Sandbox {
    sandbox.append("configs/review.toml", "\n[[override]]\nclips = [\"out/posed/*\"]\nlimits = { penetration = 10 }\n");
    sandbox
}

#[test]
fn the_workspace_builds_over_its_old_output_and_keeps_its_verdicts() {
    let sandbox = with_room_for_the_posed_arm(frozen());
    assert_eq!(sandbox.run(&["check", "--json"]).ok().json()["warnings"], 0);
    assert_eq!(
        sandbox.run(&["build", "--json"]).ok().json()["jobs"].as_array().map(|jobs| jobs.len() >= 7),
        Some(true)
    );
    let review = sandbox.run(&["review", "--json"]).fails().json();
    let jobs = review["jobs"].as_array().unwrap();
    assert_eq!(jobs.len(), 8);
    for job in jobs {
        let (output, standing) = (job["output"].as_str().unwrap(), job["standing"].as_str().unwrap());
        match output {
            "out/plain/tall/walk/A_loop_v1.glb" => assert_eq!(standing, "rejected"),
            // A release may plant a foot better, and then the verdict must go stale rather than missing.
            _ if output.starts_with("out/planted") => assert!(["accepted", "stale"].contains(&standing), "{job}"),
            _ => assert!(standing == "accepted" && job["passed"] == true, "{job}"),
        }
    }
}

#[test]
fn its_approvals_keep_their_verdicts_and_waivers_when_they_are_written_anew() {
    let sandbox = with_room_for_the_posed_arm(frozen());
    let verdicts = || {
        let review = sandbox.run(&["review", "--json"]).json();
        let jobs = review["jobs"].as_array().unwrap().iter();
        let kept = jobs.filter(|job| !job["output"].as_str().unwrap().starts_with("out/planted"));
        kept.map(|job| ["output", "standing", "concern", "findings"].map(|key| job[key].clone())).collect::<Vec<_>>()
    };
    let before = verdicts();
    assert!(!before.is_empty());
    sandbox.run(&["accept", "--passed"]).ok();
    assert!(sandbox.read("configs/approvals/out/posed/walk.bvh.toml").contains("fingerprint = \"2:"));
    assert_eq!(verdicts(), before);
    sandbox.run(&["reject", "out/plain/tall/walk/A_loop_v1.glb", "--reason", "It limps"]).ok();
    sandbox.run(&["review"]).says("frames 0..9: The feet slide; It limps");
}

#[test]
fn a_pose_file_is_imported_whole() {
    let sandbox = frozen();
    sandbox.run(&["pose", "import", "tall", "again", "stored/hunched.toml"]).ok();
    let rig: toml::Table = sandbox.read("rigs/tall.toml").parse().unwrap();
    assert_eq!(rig["poses"]["again"], rig["poses"]["hunched"]);
}

#[test]
fn a_game_loads_its_set_up_files() -> Result<(), Error> {
    let sandbox = frozen();
    let pelvis_drop = |file: &str, profile: Option<&str>| -> Result<f32, Error> {
        let retargeter = Retargeter::from_setup(&sandbox.bytes(file))?;
        assert!(profile.is_none_or(|profile| retargeter.profiles().any(|known| known == profile)));
        let source: Vec<JointPose> = retargeter.source_joints().map(|joint| joint.rest).collect();
        let rest: Vec<JointPose> = retargeter.target_joints().map(|joint| joint.rest).collect();
        let pelvis = retargeter.target_joints().position(|joint| joint.name == "pelvis" && joint.parent.is_some());
        let (pelvis, mut live, mut prepared) = (pelvis.unwrap(), rest.clone(), rest.clone());
        let mut instance = retargeter.instance();
        instance.set_lod(0);
        instance.set_profile(profile)?;
        instance.retarget(&source, 1.0 / 30.0, &mut live)?;
        instance.reset();
        let controls = instance.prepare(&[&source, &source], 30.0)?;
        instance.retarget_prepared(&source, &controls, 1, &mut prepared)?;
        let place = |pose: &[JointPose]| glam::Vec3::from(pose[pelvis].translation);
        assert!(place(&live).distance(place(&prepared)) < 0.01 * place(&rest).length());
        Ok(place(&live).distance(place(&rest)) / place(&rest).length())
    };
    assert!(pelvis_drop("stored/default.json", None)? < 0.01);
    assert!(pelvis_drop("stored/plain.json", None)? < 0.01);
    assert!((0.04..0.06).contains(&pelvis_drop("stored/plain.json", Some("short"))?));
    Ok(())
}

#[test]
fn every_command_keeps_its_flags() {
    let sandbox = Sandbox::empty();
    for (command, flags) in promises("flags.txt") {
        let args: Vec<&str> = command.iter().map(String::as_str).chain(["--help"]).collect();
        let help = sandbox.run(&args).ok().stdout;
        let listed = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let listed: Vec<&str> =
            listed.flat_map(|line| line.split([' ', ',']).filter(|w| !w.is_empty()).take(2)).collect();
        flags.iter().for_each(|flag| assert!(listed.contains(&flag.as_str()), "{command:?} has lost {flag}"));
    }
}

#[test]
fn every_answer_keeps_its_keys() {
    fn has(value: &Value, path: &[&str]) -> bool {
        match (value, path) {
            (_, []) => true,
            (Value::Array(items), _) => items.iter().any(|item| has(item, path)),
            (_, [key, rest @ ..]) => value.get(key).is_some_and(|inner| has(inner, rest)),
        }
    }
    let Reaped(sandbox) = &Reaped(frozen());
    // Its warning puts an entry into each list of diagnostics.
    sandbox.write("configs/clips/gone.toml", "format = 1\nfile = \"assets/clips/gone.bvh\"\n");
    for (command, keys) in promises("answers.txt") {
        let args: Vec<&str> = command.iter().map(String::as_str).chain(["--json"]).collect();
        let answer = sandbox.run(&args).json();
        for key in keys {
            assert!(has(&answer, &key.split('.').collect::<Vec<_>>()), "{command:?} has lost {key}: {answer}");
        }
    }
}
