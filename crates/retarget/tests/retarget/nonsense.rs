//! Bad input gives an error or a sane pose, and never NaN.

use rigcast_anim::{Track, Transform};
use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::stack::{OpSpec, op_catalog};
use rigcast_rig::Character;
use serde_json::{Value, json};

use crate::kit::*;

/// Whether it was solved, baked and live.
#[track_caller]
fn is_sane_or_refused(job: &Job) -> bool {
    [false, true].into_iter().all(|live| {
        let attempt = job.clone().options(SolveOptions { live, ..Default::default() }).attempt();
        let Some(solved) = attempt.value else {
            assert!(!errors(&attempt.problems).is_empty());
            return false;
        };
        assert!(job.target.playing(solved.clip).is_finite(), "not finite under {}", json!(job.stack));
        true
    })
}

/// The ends of a key's range and beyond, and each of its choices.
fn extremes(schema: &Value) -> Vec<Value> {
    let numbers = [0.0, 1e-30, -1.0, 1e6, -1e6].map(Value::from).into_iter();
    let choices = schema["oneOf"].as_array().into_iter().flatten().map(|choice| choice["const"].clone());
    match schema["type"].as_str() {
        Some("number") => numbers.chain(["minimum", "maximum"].map(|end| schema[end].clone())).collect(),
        Some("array") => numbers.map(|number| json!([number, number, number])).collect(),
        Some("boolean") => vec![json!(true), json!(false)],
        _ => choices.collect(),
    }
}

fn short_walk() -> Actor {
    let pose = |frame: usize| WALK.clip.pose_at(&WALK.skeleton, frame as f64 / 10.0);
    WALK.in_poses(&(0..6).map(pose).collect::<Vec<_>>())
}

#[test]
fn no_setting_of_any_op_gives_nan() {
    let (source, mut solved) = (short_walk(), 0);
    for op in op_catalog() {
        let example = stack(op.example);
        let place = example.op.iter().rposition(|table| table.0["type"] == op.name).unwrap();
        for (key, schema) in op.schema["properties"].as_object().unwrap() {
            for value in extremes(schema).into_iter().filter(|value| !value.is_null()) {
                let mut job = Job { stack: example.clone(), ..Job::new(&source, &TALL, "fk") };
                let OpSpec(table) = &mut job.stack.op[place];
                table.insert(key.clone(), value);
                solved += usize::from(is_sane_or_refused(&job));
            }
        }
    }
    assert!(solved > 200, "only {solved} were solved");
}

const EVERY_OP: &str = "scale_source factor = 2; pelvis; fk translation = 'orient_and_scale'; filter;
    goals from = 'source_extension'; stride forward = 2; plant; floor; pole; stretch match_source = 0.5, to_goal = 2;
    solve full_body = true; twist; root; pin";

/// With the bones that lead to some joints of no length.
fn collapsed(actor: &Actor, roles: &[&str]) -> Actor {
    let mut skeleton = actor.skeleton.clone();
    for joint in roles.iter().map(|role| actor.joint(role)) {
        skeleton.set_rest(joint, Transform { translation: Vec3::ZERO, ..skeleton.joints()[joint].rest });
    }
    Actor::new(skeleton, actor.meshes.to_vec(), actor.rig.clone()).playing(actor.clip.clone())
}

#[test]
fn bones_of_no_length_give_a_sane_pose() {
    let (walk, roles) = (short_walk(), ACTOR.character().roles());
    let all: Vec<&str> = roles.keys().map(String::as_str).collect();
    for roles in [
        &["leftLowerLeg"][..],
        &["leftFoot", "rightHand"],
        &["leftLowerLeg", "leftFoot", "rightLowerLeg", "rightFoot"],
        &["leftUpperLeg", "rightUpperLeg", "leftToes", "leftLowerArm", "leftHand", "leftUpperArm"],
        &["spine", "chest", "upperChest", "neck", "head", "leftIndexProximal", "leftIndexIntermediate"],
        &all,
    ] {
        let (source, target) = (collapsed(&walk, roles), collapsed(&TALL, roles));
        for (source, target) in [(&source, &*TALL), (&walk, &target), (&source, &target.without_skin())] {
            for ops in ["default", EVERY_OP, "fk rotation = 'match_scaled_chain', translation = 'stretch_per_bone'"] {
                assert!(is_sane_or_refused(&Job::new(source, target, ops)), "{roles:?} {ops}");
            }
        }
    }
}

#[test]
fn a_goal_out_of_reach_is_pointed_at() {
    for lengths in [&[1.0][..], &[0.5, 0.5], &[0.3, 0.3, 0.4]] {
        let (arm, end) = (links(lengths, "goal = true"), format!("j{}", lengths.len()));
        for goal in [Vec3::X * 1e5, Vec3::NEG_X * 50.0, Vec3::Y * 3.0] {
            let result = arm.onto(&arm, &format!("fk; goals offset = {}", goal - Vec3::X));
            near(result.at(0, &end), goal.normalize(), 2e-3);
        }
        assert!(arm.onto(&arm, "fk; goals extension = 0").at(0, &end).length() <= 1.0 + 1e-5);
    }
}

#[test]
fn rests_that_point_opposite_ways_are_aligned() {
    let target = links(&[1.0, 1.0], "goal = true").resting(|pose| pose.turn("j0", about_z(180.0)));
    near(links(&[0.5, 0.5], "goal = true").onto(&target, "fk").at(0, "j2"), Vec3::X * 2.0, EXACT);
}

#[test]
fn keys_that_are_no_numbers_are_refused_by_joint() {
    let with = |edit: &dyn Fn(&mut rigcast_anim::JointTracks)| {
        let mut source = short_walk();
        let joint = source.joint("leftHand");
        edit(&mut source.clip.joints[joint]);
        source
    };
    for bad in [f32::NAN, f32::INFINITY, 1e30] {
        let source = with(&|tracks| tracks.translation = Some(Track::constant(Vec3::splat(bad))));
        Job::new(&source, &SLIM, "default").is_refused("\"LeftHand\" has an impossibly large position at frame 0");
    }
    assert!(is_sane_or_refused(&Job::new(
        &with(&|tracks| tracks.scale = Some(Track::constant(Vec3::ZERO))),
        &SLIM,
        "default"
    )));
}

#[test]
fn rates_and_clip_settings_that_make_no_sense_are_refused() {
    let job = Job::new(&WALK, &SLIM, "default");
    for fps in [0.0, -30.0, f64::NAN, f64::INFINITY, 1e9] {
        job.clone().cut(ClipEdit { fps: Some(fps), ..ClipEdit::default() }).is_refused("frame rate");
    }
    for floor in ["nan", "inf", "1e38"] {
        job.clone().about(&format!("floor = {floor}")).is_refused("finite");
    }
    assert!(is_sane_or_refused(&job.clone().cut(ClipEdit { fps: Some(1e-3), ..ClipEdit::default() })));
    assert!(is_sane_or_refused(&job.about("floor = 1e6\ncontacts.LeftLeg = [[0, 1000000000]]")));
}

#[test]
fn rigs_that_make_no_sense_are_refused() {
    for (keys, words) in [
        ("unit = 0", "metres in one unit"),
        ("unit = nan", "metres in one unit"),
        ("up = 'Z'", "at right angles"),
        ("root = 'j1'", "above the pelvis"),
        ("chains.A = { from = 'j2', to = 'j0' }", "swap `from` and `to`"),
        ("chains.A = { from = 'j0', to = 'j0', goal = true }", "two joints or more"),
        ("chains.A = { from = 'j0', to = 'j2', limits = [[90, 10]] }", "[least, most]"),
        ("chains = { A = { from = 'j0', to = 'j1' }, B = { from = 'j1', to = 'j2' } }", "a joint has one chain"),
        ("follows.j0 = 'j2'", "moves with it"),
        ("poses.a.j0 = [inf, 0, 0]", "finite"),
    ] {
        let rig = toml::from_str(&format!("pelvis = 'base'\n{keys}")).unwrap();
        let problems = Character::bind(&rig, &links(&[1.0, 1.0], "").skeleton, &[]).problems;
        assert!(errors(&problems).iter().any(|error| error.contains(words)), "{keys}: {problems:?}");
    }
}
