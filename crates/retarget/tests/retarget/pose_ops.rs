//! The ops that set the pose directly: `pelvis`, `base_pose`, `additive`, `filter`, `stretch`, `twist` and `curves`.

use rigcast_anim::{Curve, CurveTarget, Track};
use rigcast_retarget::bake::SolveOptions;
use rigcast_samples::Mannequin;

use crate::kit::*;

#[test]
fn each_pelvis_setting_moves_the_hips_as_it_says() {
    let half = skinned(Mannequin { proportions: Mannequin::ACTOR.proportions.scaled(0.5), ..Mannequin::SLIM });
    let source = ACTOR.posed(|pose| {
        pose.turn("hips", about_y(90.0));
        pose.shift("hips", vec3(0.4, -0.2, 2.0));
    });
    let (standing, source_height) = (half.hips(0), source.hips(0).y);
    for (keys, moved, heading) in [
        ("", vec3(0.2, -0.1, 1.0), 90.0),
        ("rotation_weight = 0.5", vec3(0.2, -0.1, 1.0), 45.0),
        ("translation_weight = 0.5", vec3(0.1, -0.05, 0.5), 90.0),
        ("scale_horizontal = 2", vec3(0.4, -0.1, 2.0), 90.0),
        ("scale_vertical = 0", vec3(0.2, 0.0, 1.0), 90.0),
        ("blend_to_source = 1", vec3(0.4, source_height - standing.y, 2.0), 90.0),
        ("blend_to_source = 1, blend_axes = [0, 0, 0.5]", vec3(0.2, -0.1, 1.5), 90.0),
        ("offset = [0, 0, 0.3]", vec3(0.2, -0.1, 1.3), 90.0),
        ("local_offset = [0, 0, 0.3]", vec3(0.5, -0.1, 1.0), 90.0),
        ("rotation_offset = [0, 10, 0]", vec3(0.2, -0.1, 1.0), 100.0),
    ] {
        let result = Job::new(&source, &half, &format!("pelvis {keys}")).about("floor = 0").run();
        near(result.hips(0) - standing, moved, 5.0 * EXACT);
        turned(result.turn(0, "hips"), about_y(heading), 0.01);
    }
}

#[test]
fn goals_follow_as_much_of_a_pelvis_offset_as_they_are_told() {
    for (keys, moved) in [
        ("", vec3(0.0, 0.0, 0.1)),
        ("goals_follow_horizontal = 0", Vec3::ZERO),
        ("goals_follow_vertical = 0.5", vec3(0.0, -0.1, 0.1)),
    ] {
        let result =
            ACTOR.onto(&SLIM, &format!("pelvis offset = [0, -0.2, 0.1], {keys}; fk; goals chains = ['LeftLeg']"));
        near(result.at(0, "leftFoot") - SLIM.rest_at("leftFoot"), moved, 5.0 * EXACT);
    }
}

#[test]
fn base_pose_copies_namesakes() {
    let (source, target) = (bent(&tail(&[0.2; 3]), &[10.0, 20.0, 30.0]), tail(&[0.5; 3]));
    for (keys, bones) in [
        ("", [(10.0, 0.2), (30.0, 0.2), (60.0, 0.2)]),
        ("rotation_only = true", [(10.0, 0.5), (30.0, 0.5), (60.0, 0.5)]),
        ("from = 'j2'", [(0.0, 0.5), (0.0, 0.2), (30.0, 0.2)]),
        ("exclude = ['j2']", [(10.0, 0.2), (30.0, 0.5), (30.0, 0.5)]),
    ] {
        let result = source.onto(&target, &format!("base_pose {keys}"));
        for (n, (degrees, length)) in bones.into_iter().enumerate() {
            near(result.bone(0, &format!("j{n}"), &format!("j{}", n + 1)), about_z(degrees) * Vec3::X * length, EXACT);
        }
    }
}

#[test]
fn an_additive_pose_goes_on_top_of_the_motion() {
    let pose = toml::from_str("j0 = [0, 0, 20]\nj1 = { shift = [0.1, 0, 0] }").unwrap();
    let target = tail(&[0.2; 3]).with_rig(|rig| _ = rig.poses.insert("lifted".into(), pose));
    let source = bent(&tail(&[0.2; 3]), &[10.0]);
    for (weight, degrees, length) in [(1.0, 30.0, 0.3), (0.5, 20.0, 0.25)] {
        let result = source.onto(&target, &format!("fk; additive pose = 'lifted', weight = {weight}"));
        near(result.bone(0, "j0", "j1"), about_z(degrees) * Vec3::X * length, EXACT);
    }
    Job::new(&source, &target, "fk; additive pose = 'lifter'").is_refused("did you mean \"lifted\"");
}

#[test]
fn the_filter_takes_out_jitter_and_lags_only_on_live_input() {
    let body = tail(&[0.2; 3]);
    let source = body.animated(61, |frame, pose| pose.turn("j0", about_z(frame as f32 + [1.0, -1.0][frame % 2])));
    let filtered = |keys: &str, live: bool| {
        let job = Job::new(&source, &body, &format!("fk; filter responsiveness = 0, {keys}"));
        let result = job.options(SolveOptions { live, ..Default::default() }).run();
        [30, 31].map(|frame| degrees(result.turn(frame, "j0")) - frame as f32)
    };
    // A one-pole filter at 2 Hz, run at 30: what is left of a flicker, and the frames that it lags a ramp by.
    let share = 1.0 - (-std::f32::consts::TAU * 2.0 / 30.0).exp();
    let (left, lag) = (share / (2.0 - share), (1.0 - share) / share);
    for (found, wanted) in [
        (filtered("", false), [left, -left]),
        (filtered("", true), [left - lag, -left - lag]),
        (filtered("joints = ['j2']", false), [1.0, -1.0]),
    ] {
        found.into_iter().zip(wanted).for_each(|(found, wanted)| about(found, wanted, 0.01));
    }
}

#[test]
fn stretch_sets_a_chains_length() {
    let (source, target) = (links(&[1.0, 1.0], "goal = true"), links(&[0.25, 0.75], "goal = true"));
    for (ops, length) in [
        ("stretch match_source = 1", 2.0),
        ("stretch match_source = 0.5", 1.5),
        ("stretch match_source = 1, scale = 0.25", 0.5),
        ("goals blend_to_source = 1; stretch to_goal = 1.3; solve", 1.3),
        ("goals blend_to_source = 1; stretch to_goal = 5; solve", 2.0),
    ] {
        let result = source.onto(&target, &format!("fk; {ops}"));
        near(result.at(0, "j1"), Vec3::X * 0.25 * length, 5.0 * EXACT);
        near(result.at(0, "j2"), Vec3::X * length, EXACT);
    }
}

#[test]
fn stretch_reaches_a_goal_in_a_stack_that_names_no_solver() {
    let (source, target) = (links(&[1.0, 1.0], "goal = true"), links(&[0.25, 0.75], "goal = true"));
    near(source.onto(&target, "fk; goals blend_to_source = 1; stretch to_goal = 5").at(0, "j2"), Vec3::X * 2.0, EXACT);
}

fn roll_between(result: &Actor, fixed: &str, rolling: &str) -> f32 {
    degrees(result.turn(0, fixed).inverse() * result.turn(0, rolling))
}

#[test]
fn twist_joints_take_a_share_of_the_roll_by_their_place_and_move_nothing_else() {
    let source = ACTOR.posed(|pose| pose.turn("leftHand", about_x(90.0)));
    for (target, twist, share) in [(&*TALL, "lowerarm_twist_01_l", 0.6), (&STOUT, "lForearmTwist", 0.5)] {
        let (plain, twisted) = (source.onto(target, "pelvis; fk"), source.onto(target, "pelvis; fk; twist"));
        about(roll_between(&plain, "leftLowerArm", twist), 0.0, 0.01);
        about(roll_between(&twisted, "leftLowerArm", twist), 90.0 * share, 0.5);
        about(roll_between(&twisted, twist, "leftHand"), 90.0 * (1.0 - share), 2.0);
        near(twisted.at(0, "leftMiddleDistal"), plain.at(0, "leftMiddleDistal"), EXACT);
    }
}

#[test]
fn an_upper_arms_twist_joint_lags_its_roll() {
    let source = ACTOR.posed(|pose| pose.turn("leftUpperArm", about_x(60.0)));
    let [still, rolled] = [&*ACTOR, &source].map(|source| source.onto(&TALL, "pelvis; fk; twist"));
    let roll = |joint| rolled.turn(0, joint) * still.turn(0, joint).inverse();
    turned(roll("leftUpperArm"), about_x(60.0), 0.1);
    turned(roll("upperarm_twist_01_l"), about_x(0.35 * 60.0), 0.5);
}

#[test]
fn a_wrist_with_no_twist_joint_is_kept_from_collapsing() {
    let source = ACTOR.posed(|pose| pose.turn("leftHand", about_x(120.0)));
    let result = source.onto(&SLIM, "pelvis; fk; twist wrist = 40, limit = 180");
    about(roll_between(&result, "leftLowerArm", "leftHand"), 40.0, 0.5);
    turned(result.turn(0, "leftHand"), about_x(120.0), 0.1);
    turned(source.onto(&SLIM, "pelvis; fk; twist limit = 50").turn(0, "leftHand"), about_x(50.0), 0.5);
}

#[test]
fn curves_are_copied_renamed_scaled_and_added_up() {
    let mut source = tail(&[0.2; 3]);
    let curve = |(name, value): (&str, f32)| Curve {
        name: name.into(),
        target: CurveTarget::Morph,
        track: Track::constant(value),
    };
    source.clip.curves = [("jaw", 0.5), ("lip", 0.25)].map(curve).into();
    let curves = |ops: &str| {
        let describe = |curve: &Curve| format!("{:?} {} {}", curve.target, curve.name, curve.track.sample(0.0));
        source.onto(&source, ops).clip.curves.iter().map(describe).collect::<Vec<_>>()
    };
    assert!(curves("fk").is_empty());
    assert_eq!(curves("fk; curves"), ["Morph jaw 0.5", "Morph lip 0.25"]);
    assert_eq!(curves("fk; curves weight = 0.5"), ["Morph jaw 0.25", "Morph lip 0.125"]);
    assert_eq!(curves("fk; curves map = [{ from = 'jaw', to = 'lip' }]"), ["Morph lip 0.75"]);
    assert_eq!(
        curves(
            "fk; curves copy_all = false, map = [{ from = 'jaw', to = 'aa', kind = 'expression', gain = 0.5, offset = 1 }]"
        ),
        ["Expression aa 1.25"]
    );
}
