//! `rigcast review`: findings, their places, reports and fixes.

use serde_json::{Value, json};

use crate::harness::Sandbox;

pub const STACK: &str = "configs/stacks/grounded.toml";
pub const RULE: &str = "configs/exports/samples.toml";
pub const WALK: &str = "out/stout/walk.glb";

/// The samples, cut down to some clips on the stout character.
pub fn stout(clips: &str) -> Sandbox {
    let sandbox = Sandbox::samples();
    let rule = format!(
        "format = 1\nclips = [\"assets/clips/{{{clips}}}.glb\"]\ntargets = [\"stout\"]\nstack = \"grounded\"\nto = \"out/{{target}}/{{clip}}.glb\"\n"
    );
    sandbox.write(RULE, rule);
    sandbox
}

pub fn stack_of(ops: &[&str]) -> String {
    ops.iter().fold("format = 1\n".to_owned(), |stack, op| format!("{stack}\n[[op]]\ntype = \"{op}\"\n"))
}

pub fn job(review: &Value, output: &str) -> Value {
    review["jobs"].as_array().unwrap().iter().find(|job| job["output"] == output).unwrap().clone()
}

fn figure(job: &Value, check: &str) -> f64 {
    job["clips"][0]["measures"][check]["value"].as_f64().unwrap()
}

/// The layer of an output's first finding, its file, and the text of its line.
fn first_finding(sandbox: &Sandbox, output: &str) -> [String; 3] {
    let job = job(&sandbox.run(&["review", "--json"]).fails().json(), output);
    let (finding, text) = (&job["findings"][0], |value: &Value| value.as_str().unwrap().to_owned());
    assert_eq!(job["passed"], false);
    let line = finding["line"]
        .as_u64()
        .map(|line| sandbox.read(&text(&finding["file"])).lines().nth(line as usize - 1).unwrap().to_owned());
    [text(&finding["layer"]), text(&finding["file"]), line.unwrap_or_default()]
}

#[test]
fn the_samples_pass() {
    let sandbox = Sandbox::samples();
    sandbox.run(&["review"]).ok().says("21 outputs: 21 passed, 0 failed");
    assert!(sandbox.exists(WALK));
    sandbox.run(&["review", "--pilots"]).ok().says("6 outputs");
    sandbox.run(&["review", "--built-in", "--target", "tall"]).ok().says("4 outputs: 4 passed");
}

#[test]
fn a_finding_names_its_layer_and_line_and_fix_cures_it() {
    const MAP: &str = "configs/maps/actor-to-stout.toml";
    let mistakes = [
        ("asset", "rigs/stout.toml", "pelvis =", "forward = \"-Z\"\npelvis =", "forward = \"-Z\""),
        ("chain", MAP, "the source's\n", "the source's\n[chains]\nLeftArm = false\n", "LeftArm = false"),
        ("pose", MAP, "\"t-pose\" #", "\"rest\" #", "target_pose = \"rest\""),
    ];
    for (layer, file, from, to, line) in mistakes {
        let sandbox = stout("walk");
        sandbox.edit(file, from, to);
        let found = first_finding(&sandbox, WALK);
        assert!(found[..2] == [layer, file] && found[2].starts_with(line), "{found:?}");
        sandbox.run(&["review", "--fix"]).ok().says("outputs failed");
        assert!(sandbox.read(file).starts_with("# "), "comments are kept");
        sandbox.run(&["review"]).ok();
    }
}

#[test]
fn a_bare_stack_is_fixed_layer_by_layer() {
    let sandbox = stout("walk");
    for (ops, layer) in [(&["pelvis", "fk"][..], "contact"), (&["pelvis"], "chain"), (&["fk"], "root")] {
        sandbox.write(STACK, stack_of(ops));
        assert_eq!(first_finding(&sandbox, WALK)[..2], [layer, STACK]);
    }
    let fixed = sandbox.run(&["review", "--fix", "--json"]).ok().json();
    let travel = fixed["fix"]["figures"].as_array().unwrap().iter().find(|row| row["check"] == "travel").unwrap();
    assert!(travel["before"]["worst"].as_f64() > Some(100.0) && travel["after"]["worst"].as_f64() < Some(10.0));
    assert!(sandbox.read(STACK).starts_with(&stack_of(&["pelvis", "fk", "plant"])), "{}", sandbox.read(STACK));
}

#[test]
fn one_cause_is_one_row() {
    let sandbox = stout("walk,carry,idle");
    sandbox.edit("rigs/stout.toml", "pelvis =", "unit = 100\npelvis =");
    let run = sandbox.run(&["review"]).fails().says("3 failed").says("set unit = 1");
    assert_eq!(run.stdout.matches("fix:").count(), 1, "{}", run.stdout);
}

#[test]
fn a_value_tuned_to_one_clip_is_told_as_tuning() {
    let sandbox = stout("walk,idle,wave,reach");
    sandbox.remove("configs/clips/reach.toml");
    sandbox.write("configs/review.toml", "format = 1\n[limits]\nslide = 99\nfloat = 2.5\nsink = 2\n[[override]]\nclips = [\"walk\"]\nlimits = { float = 9 }\n");
    sandbox.write(STACK, stack_of(&["pelvis", "fk"]));
    assert_eq!(first_finding(&sandbox, WALK)[0], "contact");
    sandbox.edit(STACK, "\"pelvis\"", "\"pelvis\"\noffset = [0, 0.03, 0]");
    assert_eq!(first_finding(&sandbox, "out/stout/idle.glb"), ["tuning", STACK, "offset = [0, 0.03, 0]"]);
    sandbox.run(&["review"]).fails().says("suits \"walk\", and fails 3 other clips");
}

#[test]
fn every_format_is_measured_as_it_plays() {
    let sandbox = Sandbox::samples();
    let formats = ["glb", "gltf", "fbx", "bvh", "vrma", "usda"];
    let to = formats.map(|format| format!("out/{{target}}/{{clip}}.{format}"));
    sandbox.write(RULE, format!("format = 1\nclips = [\"assets/clips/walk.glb\"]\ntargets = [\"slim\", \"stout\"]\nstack = \"fk\"\nto = {to:?}\n"));
    let review = sandbox.run(&["review", "--json"]).fails().json();
    for (target, format) in ["slim", "stout"].into_iter().flat_map(|target| formats.map(|format| (target, format))) {
        let [glb, other] = ["glb", format].map(|format| job(&review, &format!("out/{target}/walk.{format}")));
        assert!(other["clips"][0].is_object(), "{other}");
        assert!(
            ["sink", "float", "height"].iter().all(|check| (figure(&glb, check) - figure(&other, check)).abs() < 0.1),
            "{other}"
        );
    }
}

#[test]
fn keys_dropped_from_the_file_show_in_the_figures() {
    let sandbox = stout("walk");
    sandbox.append(RULE, "max_error_mm = 60\n");
    assert_eq!(first_finding(&sandbox, WALK)[..2], ["contact", RULE]);
}

#[test]
fn the_seam_between_two_cuts_is_measured() {
    let sandbox = stout("walk");
    sandbox.write(STACK, stack_of(&["pelvis", "fk"]) + "\n[profiles.low.op.pelvis]\noffset = [0, -0.05, 0]\n");
    sandbox.append(RULE, "ranges = { first = [0, 30], second = [30, 68] }\n");
    let seams =
        |sandbox: &Sandbox| sandbox.run(&["review", "--json"]).stdout.matches("\"check\":\"seam_pose\"").count();
    assert_eq!(seams(&sandbox), 0);
    sandbox.edit(RULE, "ranges = { first = [0, 30], second = [30, 68] }", "frames = [0, 30]");
    let second = sandbox.read(RULE).replace("[0, 30]", "[30, 68]\nprofiles = [\"low\"]").replace("out/", "out/second/");
    sandbox.write("configs/exports/second.toml", second);
    assert_eq!(seams(&sandbox), 1);
}

#[test]
fn limits_are_checked_and_heeded() {
    let sandbox = stout("walk");
    sandbox.write(STACK, stack_of(&["pelvis", "fk"]));
    sandbox.write("configs/review.toml", "format = 1\n[limits]\nslid = 50\n");
    sandbox.run(&["review"]).fails().says("configs/review.toml:3").says("did you mean \"slide\"");
    sandbox.write("configs/review.toml", "format = 1\n[[override]]\ntargets = [\"stout\"]\nlimits = { slide = 90, sink = 9, float = 9, penetration = 20 }\n");
    sandbox.run(&["review"]).ok();
    sandbox.run(&["review", "--pilots"]).fails().says("no pilot clips");
}

#[test]
fn a_job_that_does_not_build_fails_review() {
    let sandbox = stout("walk");
    sandbox.run(&["review"]).ok();
    sandbox.edit("rigs/stout.toml", "from = \"lShldrBend\"", "from = \"lShldrBent\"");
    assert_eq!(first_finding(&sandbox, WALK)[..2], ["chain", "rigs/stout.toml"]);
}

#[test]
fn by_op_and_runtime_compare_solves() {
    let sandbox = stout("walk");
    sandbox.write(STACK, stack_of(&["pelvis", "fk", "plant"]) + "max_lod = 0\n");
    let ops = sandbox.run(&["review", "--by-op", "--json"]).json()["by_op"][0]["ops"].clone();
    let after = |index: usize, check: &str| ops[index]["measures"][check].as_f64().unwrap();
    assert_eq!([&ops[0]["op"], &ops[1]["op"], &ops[2]["op"]], ["pelvis", "fk", "plant"]);
    assert!(
        after(0, "limb") > 30.0 && after(1, "limb") < 5.0 && after(1, "sink") > 3.0 && after(2, "sink") < 1.0,
        "{ops}"
    );

    let live = |lod: &str| sandbox.run(&["review", "--runtime", "--lod", lod, "--json"]).json()["runtime"][0].clone();
    let (near, far) = (live("0"), live("1"));
    assert!(far["gap_mm"].as_f64() > Some(20.0) && far["live"]["sink"].as_f64() > Some(3.0), "{far}");
    assert!(near["live"]["sink"].as_f64() < far["live"]["sink"].as_f64(), "{near}");
    sandbox.run(&["review", "--runtime", "--profile", "absent"]).fails().says("no profile \"absent\"");
}

#[test]
fn names_and_reasons_stay_text_in_every_report() {
    const REASON: &str = "<script>alert(1)</script> | `x` & \"y\"\n\u{1b}[2J @someone";
    let sandbox = stout("idle");
    sandbox.write("assets/clips/a&b 'c'.glb", sandbox.bytes("assets/clips/idle.glb"));
    sandbox.edit(RULE, "{idle}", "a&*");
    sandbox.run(&["reject", "--target", "stout", "--reason", REASON]).ok();
    let run = sandbox
        .run(&[
            "review",
            "--locked",
            "--html",
            "r.html",
            "--junit",
            "r.xml",
            "--markdown",
            "r.md",
            "--pictures",
            "shots",
        ])
        .fails();
    assert!(!run.stdout.contains('\u{1b}'));
    for report in [sandbox.read("r.html"), sandbox.read("r.xml")] {
        assert!(
            report.contains("&lt;script&gt;alert(1)&lt;/script&gt; | `x` &amp; &quot;y&quot;")
                && report.contains("a&amp;b")
        );
        assert!(!report.contains("<script") && !report.contains('\u{1b}') && !report.contains("a&b"));
    }
    assert!(sandbox.read("r.xml").contains("failures=\"1\""));
    assert!(["<polyline", "data:image/png", "data:image/gif"].iter().all(|part| sandbox.read("r.html").contains(part)));
    assert!(sandbox.read("r.md").contains("| `` <script>alert(1)</script> \\| `x` & \"y\"  [2J @someone `` |\n"));
    let heads: Vec<Vec<u8>> = sandbox.files("shots").iter().map(|file| sandbox.bytes(file)[..4].to_vec()).collect();
    assert_eq!(heads, [b"GIF8", b"\x89PNG"]);
}

#[test]
fn causes_come_before_the_worst_outputs_and_the_waiver_that_is_shown_works() {
    let sandbox = Sandbox::samples();
    sandbox.edit(STACK, "type = \"pelvis\"", "type = \"pelvis\"\noffset = [0, -0.15, 0]");
    let text = sandbox.run(&["review", "--clip", "idle"]).fails().stdout;
    let [cause, worst] = ["the pelvis op's `offset", "score"].map(|words| text.find(words).expect(&text));
    assert!(cause < worst, "{text}");

    let review = sandbox.run(&["review", "--clip", "idle", "--json"]).json();
    let failed = job(&review, "out/tall/idle.glb");
    assert!(failed["score"].as_f64().unwrap() > 1.5, "{failed}");
    let (_, command) = failed["findings"][0]["cure"].as_str().unwrap().split_once(": rigcast ").unwrap();
    sandbox.run(&shlex::split(command).unwrap().iter().map(String::as_str).collect::<Vec<_>>()).ok();
    let review = sandbox.run(&["review", "--clip", "idle", "--target", "tall", "--json"]).ok().json();
    assert!(review["jobs"][0]["score"].as_f64().unwrap() <= 1.0);
}

#[test]
fn contacts_are_listed_in_the_frames_of_the_source() {
    let sandbox = Sandbox::samples();
    sandbox.write(
        "configs/clips/walk.toml",
        "format = 1\nfile = \"assets/clips/walk.glb\"\ncontacts.LeftLeg = [[34, 54]]\n",
    );
    let listed = sandbox.run(&["contacts", "--clip", "walk", "--target", "tall"]).ok().stdout;
    assert!(listed.lines().any(|line| line.contains("LeftLeg") && line.ends_with(" [[34, 54]]")), "{listed}");
    let clap = sandbox.run(&["contacts", "--clip", "clap", "--target", "tall", "--json"]).ok().json();
    let contacts = clap["clips"][0]["contacts"].as_array().unwrap();
    assert!(
        contacts.iter().any(|contact| contact["on"] == "other hand" && contact["frames"] == json!([23, 25])),
        "{clap}"
    );
}
