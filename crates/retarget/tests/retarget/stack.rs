//! The keys that all ops share, sub-stacks, profiles, and the mistakes that a stack can hold.

use std::sync::atomic::AtomicBool;

use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::debug::{DebugGeometry, DebugKind};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::Key;

use crate::kit::*;

/// How far a stack turns a tail whose source is turned by 40°.
#[track_caller]
fn check_turn(ops: &str, options: SolveOptions, wanted: f32) {
    let (source, target) = (bent(&tail(&[0.2]), &[40.0]), tail(&[0.5]));
    turned(Job::new(&source, &target, ops).options(options).run().turn(0, "j0"), about_z(wanted), 0.01);
}

fn at_lod(lod: u32) -> SolveOptions<'static> {
    SolveOptions { lod, ..Default::default() }
}

fn under(profiles: &[&str]) -> SolveOptions<'static> {
    SolveOptions { profiles: profiles.iter().map(|&name| name.into()).collect(), ..Default::default() }
}

#[test]
fn an_op_can_be_switched_off_weighted_or_cut_off_by_lod() {
    check_turn("fk enabled = false", at_lod(0), 0.0);
    check_turn("fk weight = 0", at_lod(0), 0.0);
    check_turn("fk weight = 0.25", at_lod(0), 10.0);
    check_turn("fk weight = 0.5; fk weight = 0.5", at_lod(0), 30.0);
    check_turn("fk max_lod = 2", at_lod(2), 40.0);
    check_turn("fk max_lod = 2", at_lod(3), 0.0);
}

#[test]
fn a_weight_on_a_goal_op_moves_the_goal_part_of_the_way() {
    let arm = bent(&links(&[1.0, 1.0], "goal = true"), &[0.0, 90.0]);
    near(arm.onto(&arm, "fk; goals offset = [0, -0.4, 0], weight = 0.25").at(0, "j2"), vec3(1.0, 0.9, 0.0), EXACT);
}

#[test]
fn a_solver_is_implied_unless_the_stack_has_one_switched_off() {
    let arm = bent(&links(&[1.0, 1.0], "goal = true"), &[0.0, 90.0]);
    for (solver, height) in
        [("curves", 0.6), ("solve enabled = false", 1.0), ("stack weight = 0, op = [{ type = 'solve' }]", 1.0)]
    {
        near(
            arm.onto(&arm, &format!("fk; goals offset = [0, -0.4, 0]; {solver}")).at(0, "j2"),
            vec3(1.0, height, 0.0),
            EXACT,
        );
    }
}

#[test]
fn an_op_limited_to_chains_leaves_the_others_at_rest() {
    for ops in [
        "fk chains = ['LeftLeg']",
        "stack chains = ['LeftLeg'], op = [{ type = 'fk' }]",
        "stack chains = ['LeftLeg', 'Head'], op = [{ type = 'fk', chains = ['LeftLeg', 'RightLeg'] }]",
    ] {
        let result = WALK.onto(&SLIM, ops);
        points(result.bone(3, "leftUpperLeg", "leftFoot"), WALK.bone(3, "leftUpperLeg", "leftFoot"), 0.05);
        for joint in ["rightFoot", "leftHand", "head"] {
            near(result.at(3, joint), SLIM.rest_at(joint), 1e-5);
            turned(result.turn(3, joint), Quat::IDENTITY, 0.01);
        }
    }
}

#[test]
fn a_sub_stack_passes_its_keys_down() {
    let nested = |outer: &str| {
        format!("stack op = [{{ type = 'stack', op = [{{ type = 'fk', weight = 0.5, max_lod = 2 }}] }}], {outer}")
    };
    check_turn(&nested(""), at_lod(2), 20.0);
    check_turn(&nested("weight = 0.5"), at_lod(0), 10.0);
    check_turn(&nested("enabled = false"), at_lod(0), 0.0);
    check_turn(&nested("max_lod = 1"), at_lod(2), 0.0);
    check_turn(&nested("max_lod = 5"), at_lod(3), 0.0);
}

const PROFILED: &str = "
    op = [{ type = 'stack', name = 'group', op = [{ type = 'fk' }] }]
    profiles.half.op.fk.rotation_weight = 0.5
    profiles.quarter = { extends = 'half', op.group.weight = 0.5 }
    profiles.double = { extends = 'half', op.fk.rotation_weight = 2 }
    profiles.off.op.group.enabled = false
";

#[test]
fn profiles_override_extend_and_apply_in_order() {
    for (profiles, wanted) in [
        (&[][..], 40.0),
        (&["half"], 20.0),
        (&["quarter"], 10.0),
        (&["double"], 80.0),
        (&["off"], 0.0),
        (&["double", "half"], 20.0),
        (&["quarter", "double"], 40.0),
    ] {
        check_turn(PROFILED, under(profiles), wanted);
    }
    Job::new(&WALK, &SLIM, PROFILED).options(under(&["halve"])).is_refused("did you mean \"half\"");
}

/// Expects one error, at a dotted path, with some words in it.
#[track_caller]
fn check_error(ops: &str, path: &str, words: &str) {
    let problems = stack(ops).check_for(TALL.character(), &[]);
    let [problem] = &problems[..] else { panic!("{ops}: {problems:#?}") };

    assert_eq!(problem.path.iter().map(Key::to_string).collect::<Vec<_>>().join("."), path, "{ops}");
    assert!(errors(&problems)[0].contains(words), "{ops}: {problem}");
}

#[test]
fn one_goal_has_one_owner() {
    check_error("fk; plant; speed_plant", "op.2.type", "both decide every goal");
    check_error("fk; goals; goals chains = ['LeftArm']", "op.2.type", "both decide the goal of LeftArm");
    check_error("fk; goals; solve; solve chains = ['LeftLeg']", "op.3.type", "both decide the goal of LeftLeg");
    for fine in [
        "fk; plant chains = ['LeftLeg']; speed_plant chains = ['RightLeg']",
        "fk; plant; speed_plant enabled = false",
        "fk; goals; stride; plant; pole",
    ] {
        assert_eq!(stack(fine).check(), []);
    }
    let only_in_a_profile = "op = [{ type = 'plant' }, { type = 'speed_plant', enabled = false }]
        profiles.both.op.speed_plant.enabled = true";
    check_error(only_in_a_profile, "op.1.type", "both decide");
}

#[test]
fn an_order_that_cannot_work_is_an_error() {
    check_error("pelvis; plant; fk", "op.2.type", "`fk` must come before `plant`");
    check_error("fk; plant; pelvis", "op.2.type", "`pelvis` must come before `plant`");
    check_error("fk; base_pose", "op.1.type", "wipe out");
    check_error("fk; scale_source", "op.1.type", "has read the source already");
    check_error("fk; solve; plant", "op.2.type", "put it before `solve`");
    check_error("fk; root; plant", "op.2.type", "needs the finished pose");
}

#[test]
fn a_goal_that_no_solver_takes_is_an_error() {
    check_error("fk; goals chains = ['LeftArm']; solve chains = ['LeftLeg']", "op.1.type", "no `solve`");
}

#[test]
fn mistakes_are_placed_and_explained() {
    check_error("pelvs", "op.0.type", "did you mean \"pelvis\"");
    check_error("fk wieght = 1", "op.0.wieght", "did you mean \"weight\"");
    check_error("fk rotation = 'one_two_one'", "op.0.rotation", "did you mean \"one_to_one\"");
    check_error("fk weight = 2", "op.0.weight", "at least 0 and at most 1");
    check_error("fk weight = 'half'", "op.0.weight", "a number");
    check_error("fk max_lod = -1", "op.0.max_lod", "a whole number");
    check_error("pelvis offset = [0, nan, 0]", "op.0.offset", "finite");
    check_error("pelvis offset = [0, 1]", "op.0.offset", "3");
    check_error("fk chains = ['Spine', 'LeftLag']", "op.0.chains.1", "did you mean \"LeftLeg\"");
    check_error("goals chains = ['Spine']", "op.0.chains.0", "Spine has no goal");
    check_error("pin joints = { ik_hand_gun = 'hand_R' }", "op.0.joints.ik_hand_gun", "did you mean \"hand_r\"");
    check_error("stack", "op.0", "needs ops of its own");
    check_error("op = []", "", "no ops");
    check_error("op = [{ weight = 1 }]", "op.0", "needs a `type`");
    check_error("op = [{ type = 'fk' }]\nprofiles.a.op.kf.weight = 1", "profiles.a.op.kf", "no op \"kf\"");
    check_error("op = [{ type = 'fk' }]\nprofiles.a.op.fk.weight = 3", "profiles.a.op.fk.weight", "at most 1");
    check_error("op = [{ type = 'fk' }]\nprofiles.a.extends = 'a'", "profiles.a.extends", "extends itself");
    check_error("op = [{ type = 'fk' }]\nprofiles.a.extends = 'b'", "profiles.a.extends", "no profile \"b\"");
    let in_a_group = "stack chains = ['LeftLeg'], op = [{ type = 'fk', chains = ['LeftLag'] }]";
    check_error(in_a_group, "op.0.op.0.chains.0", "did you mean \"LeftLeg\"");
}

#[test]
fn every_mistake_is_reported_in_one_run() {
    let stack = stack("pelvis ofset = 1, weight = 9; fk chains = ['Tail']; plont");
    assert_eq!(errors(&stack.check_for(TALL.character(), &[])).len(), 4);
}

#[test]
fn a_stack_past_its_limits_is_refused() {
    let deep = (0..12).fold("{ type = 'fk' }".to_owned(), |inner, _| format!("{{ type = 'stack', op = [{inner}] }}"));
    for ops in [format!("op = [{deep}]"), ["fk"; 300].join(";")] {
        assert!(errors(&stack(&ops).check())[0].contains("at most 256 ops, nested at most 8 deep"));
    }
}

#[test]
fn the_built_in_stacks_pass_and_default_is_fk_and_root_far_away() {
    for name in StackSpec::BUILT_IN {
        assert_eq!(StackSpec::built_in(name).unwrap().check_for(TALL.character(), &[]), []);
    }
    let far = Job::new(&WALK, &TALL, "default").options(at_lod(9)).run();
    same_motion(&far, &WALK.onto(&TALL, "pelvis; fk; root; pin"), 1e-6);
}

#[test]
fn costs_name_the_ops_that_ran_and_a_solve_can_stop_early() {
    let job = Job::new(&WALK, &STOUT, "pelvis; fk name = 'chains'; filter enabled = false; plant");
    let costs = job.clone().options(SolveOptions { time_ops: true, ..Default::default() }).solved().op_costs;
    assert_eq!(costs.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["pelvis", "chains", "plant", "solve"]);
    assert!(!costs.is_empty() && costs.iter().all(|(_, cost)| !cost.is_zero()));
    let early = job.options(SolveOptions { ops: Some(2), ..Default::default() }).run();
    same_motion(&early, &WALK.onto(&STOUT, "pelvis; fk"), 1e-6);
}

#[test]
fn a_cancelled_solve_gives_neither_a_clip_nor_an_error() {
    let cancel = AtomicBool::new(true);
    let attempt = Job::new(&WALK, &SLIM, "default")
        .options(SolveOptions { cancel: Some(&cancel), ..Default::default() })
        .attempt();
    assert!(attempt.value.is_none() && errors(&attempt.problems).is_empty());
}

#[test]
fn debug_shapes_show_goals_contacts_poles_and_the_root_where_they_are() {
    let job = Job::new(&WALK, &TALL, "pelvis; fk; plant chains = ['LeftLeg']; solve chains = ['LeftLeg']; root");
    assert_eq!(job.solved().debug, []);
    let drawn = job.clone().options(SolveOptions { debug_shapes: true, ..Default::default() }).solved();
    assert_eq!(drawn.clip, job.solved().clip);
    let start = |op: &str, kind: DebugKind, frame: usize| {
        let shape = drawn.debug.iter().find(|shape| shape.op == op && shape.kind == kind && shape.frame == frame)?;
        let (DebugGeometry::Point(at) | DebugGeometry::Line(at, _) | DebugGeometry::Ellipsoid { center: at, .. }) =
            shape.geometry;
        Some(at)
    };
    let result = job.run();
    near(start("plant", DebugKind::Goal, 8).unwrap(), result.at(8, "leftFoot"), 1e-3);
    about(start("plant", DebugKind::Contact, 8).unwrap().y, 0.0, 0.007);
    assert_eq!(start("plant", DebugKind::Contact, 27), None);
    near(start("solve", DebugKind::Pole, 8).unwrap(), result.at(8, "leftLowerLeg"), EXACT);
    near(start("root", DebugKind::Root, 8).unwrap(), result.at(8, "root"), EXACT);
}
