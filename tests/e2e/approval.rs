//! `rigcast accept`, `reject`, and `review --locked`.

use crate::harness::Sandbox;
use crate::review::{RULE, STACK, WALK, job, stack_of, stout};

const APPROVAL: &str = "configs/approvals/out/stout/walk.glb.toml";

fn lift_arm(sandbox: &Sandbox, from: &str, to: &str) {
    sandbox.edit("rigs/stout.toml", &format!("lShldrBend = [0, 0, {from}]"), &format!("lShldrBend = [0, 0, {to}]"));
}

#[test]
fn an_approval_holds_within_its_tolerance_and_then_names_the_input() {
    let sandbox = stout("walk,idle");
    sandbox.run(&["accept"]).exits(2);
    sandbox.run(&["accept", "--passed"]).ok().says("accepted 2 of 2");
    let approval = sandbox.read(APPROVAL);
    for part in [
        "verdict = \"accepted\"",
        "unit = 1.0",
        "fps = 30.0",
        "source_rig = ",
        "fingerprint = ",
        "slide = ",
        "tolerance_mm = 5.0",
    ] {
        assert!(approval.contains(part), "no {part} in {approval}");
    }
    sandbox.run(&["accept", WALK]).ok();
    assert_eq!(sandbox.read(APPROVAL), approval);

    lift_arm(&sandbox, "30", "30.1");
    sandbox.run(&["review", "--locked"]).ok().says("2 accepted");
    lift_arm(&sandbox, "30.1", "38");
    sandbox.run(&["review"]).ok().says("2 stale");
    sandbox.run(&["review", "--locked"]).fails().says("since it was accepted; the target changed");
    lift_arm(&sandbox, "38", "30");
    sandbox.append(RULE, "fps = 60\n");
    sandbox.run(&["review", "--locked"]).fails().says("at 30 fps to 137 at 60");
}

#[test]
fn a_waiver_holds_until_the_finding_worsens() {
    let sandbox = stout("idle");
    let hover = |metres: f32| {
        sandbox.write(
            STACK,
            stack_of(&["pelvis", "fk"]).replace("\"pelvis\"", &format!("\"pelvis\"\noffset = [0, {metres}, 0]")),
        )
    };
    hover(0.03);
    sandbox.run(&["accept", "--passed"]).ok().says("accepted none");
    sandbox.run(&["accept", "idle"]).fails().says("--waive float");
    sandbox.run(&["accept", "idle", "--waive", "float"]).exits(2);
    sandbox.run(&["accept", "idle", "--waive", "float", "--reason", "a ghost"]).ok();
    let waived = job(&sandbox.run(&["review", "--locked", "--json"]).ok().json(), "out/stout/idle.glb");
    assert_eq!([&waived["findings"][0]["waived"], &waived["standing"]], ["a ghost", "accepted"]);
    hover(0.025);
    sandbox.run(&["review"]).ok();
    hover(0.045);
    sandbox.run(&["review"]).fails().says("that was waived");
}

#[test]
fn a_rejection_gates_until_someone_accepts() {
    let sandbox = stout("walk");
    sandbox.run(&["reject", WALK, "--frames", "9..3", "--reason", "x"]).exits(2);
    sandbox.run(&["reject", WALK, "--frames", "3..99", "--reason", "x"]).fails().says("frames 0..68");
    sandbox.run(&["reject", WALK, "--frames", "10..20", "--reason", "the arm is stiff"]).ok();
    sandbox.run(&["accept", "--passed"]).ok().says("accepted none");
    sandbox.run(&["review", "--locked"]).fails().says("rejected: frames 10..20: the arm is stiff");
    lift_arm(&sandbox, "30", "38");
    sandbox.run(&["review", "--locked"]).fails().says("since it was rejected");
    sandbox.run(&["accept", WALK]).ok();
    sandbox.run(&["review", "--locked"]).ok();

    sandbox.append(APPROVAL, "<<<<<<< ours\n=======\n>>>>>>> theirs\n");
    sandbox.run(&["review", "--locked"]).fails().says("merge conflict");
}

#[test]
fn an_approval_left_behind_by_a_renamed_output_is_told() {
    let sandbox = stout("walk");
    sandbox.run(&["accept", "--passed"]).ok();
    assert_eq!(sandbox.run(&["review", "--locked"]).ok().stderr, "");
    sandbox.append(RULE, "prefix = \"slow_\"\n");
    sandbox.run(&["review", "--locked"]).ok().says(&format!("{APPROVAL}: no job makes"));
}
