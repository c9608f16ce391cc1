//! A chain, a pose or a profile that is renamed or deleted is followed by every file that names it.

use super::run;
use crate::harness::Sandbox;

const RULE: &str = "configs/exports/samples.toml";
const STACK: &str = "configs/stacks/grounded.toml";
const MAP: &str = "configs/maps/actor-to-stout.toml";
const CLIP: &str = "configs/clips/reach.toml";

/// One clip on one character.
fn small() -> Sandbox {
    let sandbox = Sandbox::samples();
    sandbox.edit(RULE, "*.glb", "reach.glb");
    sandbox.edit(RULE, "\"slim\", \"tall\", ", "");
    sandbox
}

fn mention_neck(sandbox: &Sandbox) {
    sandbox.append("rigs/stout.toml", "\n[[style]]\nchain = \"Neck\"\nturn = [5, 0, 0]\n");
    sandbox.append(
        CLIP,
        "\n[[adjust]]\nchain = \"Neck\"\nturn = [0, 9, 0]\n\n[[adjust]]\njoint = \"pelvis\"\nturn = [0, 1, 0]\n",
    );
    sandbox.edit(STACK, "type = \"twist\"", "type = \"filter\"\nchains = \"Neck\"\n\n[[op]]\ntype = \"twist\"");
}

#[test]
fn a_targets_chain_is_followed_and_stays_paired() {
    let sandbox = small();
    mention_neck(&sandbox);
    run(&sandbox, "chain rename stout Neck Head").fails().says("already");
    run(&sandbox, "chain rename stout Nekc Throat").fails().says("did you mean \"Neck\"");
    run(&sandbox, "chain rename stout Neck Throat").ok().says(STACK);
    assert!(sandbox.read(MAP).contains("Throat = \"Neck\""));
    assert!(["rigs/stout.toml", CLIP, STACK].map(|file| sandbox.read(file)).iter().all(|text| !text.contains("Neck")));
    run(&sandbox, "check").ok();

    run(&sandbox, "chain delete stout Throat").ok();
    assert!(
        ["rigs/stout.toml", CLIP, STACK, MAP]
            .map(|file| sandbox.read(file))
            .iter()
            .all(|text| !text.contains("Throat"))
    );
    assert!(sandbox.read(CLIP).contains("joint = \"pelvis\"") && sandbox.read(STACK).contains("chains = []"));
    run(&sandbox, "check").ok();
}

#[test]
fn a_sources_chain_is_followed_by_maps_and_contacts() {
    let sandbox = small();
    sandbox.append(CLIP, "\n[contacts]\nLeftArm = [[0, 9]]\n");
    run(&sandbox, "chain rename actor LeftArm Near").ok();
    assert!(sandbox.read(MAP).contains("LeftArm = \"Near\"") && sandbox.read(CLIP).contains("Near = [[0, 9]]"));
    run(&sandbox, "chain delete actor Near").ok();
    assert!(sandbox.read(MAP).contains("LeftArm = false") && !sandbox.read(CLIP).contains("Near"));
}

#[test]
fn what_another_target_needs_stays_with_a_warning() {
    let sandbox = Sandbox::samples();
    let adjustment = |targets: &str| format!("\n[[adjust]]\nchain = \"Neck\"\nturn = [0, 9, 0]\n{targets}");
    sandbox
        .append(CLIP, &(adjustment("") + &adjustment("targets = \"stout\"\n") + &adjustment("targets = [\"tall\"]\n")));
    run(&sandbox, "chain rename stout Neck Throat").ok().says("stays, since slim uses it too");
    let text = sandbox.read(CLIP);
    assert!(text.matches("Neck").count() == 2 && text.contains("\"Throat\"\nturn = [0, 9, 0]\ntargets = \"stout\""));
}

#[test]
fn a_pose_is_followed_by_maps_ops_and_additive_clips() {
    let sandbox = small();
    let plain = sandbox.read(STACK);
    sandbox.edit(
        STACK,
        "[[op]]\ntype = \"plant\"",
        "[[op]]\ntype = \"additive\"\npose = \"t-pose\"\n\n[[op]]\ntype = \"plant\"",
    );
    sandbox.append(STACK, "\n[profiles.faint.op.additive]\nweight = 0.1\n");
    sandbox.append(RULE, "additive = { pose = \"t-pose\" }\n");
    run(&sandbox, "pose rename stout t-pose level").ok();
    assert!([STACK, RULE, MAP].iter().all(|file| sandbox.read(file).contains("pose = \"level\"")));
    run(&sandbox, "pose delete stout level").ok().says(MAP);
    assert!(sandbox.read(MAP).contains("target_pose = \"auto\"") && sandbox.read(RULE).contains("pose = \"rest\""));
    assert!(sandbox.read(STACK).starts_with(&plain) && !sandbox.read(STACK).contains("additive"));
    run(&sandbox, "build").ok();
}

#[test]
fn a_profile_is_followed_by_its_heirs_and_by_the_rules_of_its_stack_alone() {
    let sandbox = small();
    sandbox.append(STACK, "\n[profiles.low.op.pelvis]\noffset = [0, -0.1, 0]\n\n[profiles.lower]\nextends = \"low\"\n");
    sandbox.write("configs/stacks/other.toml", "format = 1\n[[op]]\ntype = \"fk\"\n[profiles.low]\n");
    let other = "\n[[override]]\nclips = \"none\"\nstack = \"other\"\nprofiles = [\"low\"]\n";
    sandbox.append(
        RULE,
        &format!("profiles = \"low\"\n\n[[override]]\nclips = \"reach\"\nprofiles = [\"lower\", \"low\"]\n{other}"),
    );
    run(&sandbox, "profile rename grounded low crouch").ok();
    let rule = sandbox.read(RULE);
    assert!(
        rule.contains("profiles = \"crouch\"") && rule.contains("[\"lower\", \"crouch\"]") && rule.ends_with(other)
    );
    assert!(sandbox.read(STACK).contains("extends = \"crouch\""));
    run(&sandbox, "profile delete grounded crouch").ok();
    assert!(!(sandbox.read(RULE) + &sandbox.read(STACK)).contains("crouch"));
    run(&sandbox, "check").ok();
}
