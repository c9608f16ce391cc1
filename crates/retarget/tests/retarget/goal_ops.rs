//! The ops that move goals: `goals`, `scale_source`, `pole`, `stride`, `floor` and `speed_plant`.

use rigcast_anim::{Curve, CurveTarget, Track};

use crate::kit::*;

/// Its end is at (1, 1, 0), turned by 90°. On [`long_arm`], FK alone puts the end at (3, 2, 0).
fn square_arm() -> Actor {
    bent(&links(&[1.0, 1.0], "goal = true"), &[0.0, 90.0])
}

fn long_arm() -> Actor {
    links(&[3.0, 2.0], "goal = true")
}

#[test]
fn each_goal_setting_moves_the_end_as_it_says() {
    for (keys, end, heading) in [
        ("", vec3(3.0, 2.0, 0.0), 90.0),
        ("from = 'source_extension'", vec3(2.5, 2.5, 0.0), 90.0),
        ("extension = 0.5", vec3(1.5, 1.0, 0.0), 90.0),
        ("scale_vertical = 0.5", vec3(3.0, 1.0, 0.0), 90.0),
        ("scale_horizontal = 0.5", vec3(1.5, 2.0, 0.0), 90.0),
        ("blend_to_source = 1", vec3(1.0, 1.0, 0.0), 90.0),
        ("blend_to_source = 1, blend_axes = [0.5, 0, 0]", vec3(2.0, 2.0, 0.0), 90.0),
        ("offset = [0.5, 0, 1]", vec3(3.5, 2.0, 1.0), 90.0),
        ("local_offset = [0.5, 0, 1]", vec3(3.0, 2.5, 1.0), 90.0),
        ("rotation_offset = [0, 0, 25]", vec3(3.0, 2.0, 0.0), 115.0),
    ] {
        let result = square_arm().onto(&long_arm(), &format!("fk; goals {keys}"));
        near(result.at(0, "j2"), end, EXACT);
        turned(result.turn(0, "j2"), about_z(heading), 0.01);
    }
}

#[test]
fn a_goal_takes_the_sources_rotation_with_no_fk() {
    let result = square_arm().onto(&long_arm(), "goals blend_to_source = 1, blend_rotation = 0.5");
    near(result.at(0, "j2"), vec3(1.0, 1.0, 0.0), EXACT);
    turned(result.turn(0, "j2"), about_z(45.0), 0.01);
}

#[test]
fn scale_source_resizes_about_its_pivot() {
    for (keys, end) in [
        ("factor = 2", vec3(2.0, 2.0, 0.0)),
        ("factor = 2, pivot = 'j1'", vec3(1.0, 2.0, 0.0)),
        ("factor = 3, pivot = 'j2'", vec3(1.0, 3.0, 0.0)),
        ("factor = 3, pivot = 'j2', on_floor = false", vec3(1.0, 1.0, 0.0)),
    ] {
        let ops = format!("scale_source {keys}; fk; goals blend_to_source = 1");
        near(square_arm().onto(&long_arm(), &ops).at(0, "j2"), end, EXACT);
    }
}

/// The way that a limb's middle stands out from the line between its ends.
fn pole(result: &Actor) -> Vec3 {
    result.bone(0, "j0", "j1").reject_from(result.bone(0, "j0", "j2"))
}

#[test]
fn pole_swings_the_middle_and_leaves_the_end() {
    let arm = bent(&links(&[1.0, 1.0], "goal = true"), &[-45.0, 90.0]);
    let source = arm.posed(|pose| pose.turn("j0", about_x(40.0)));
    // With no FK the target's elbow would point down, as it does at rest.
    let target = arm.resting(|pose| {
        pose.turn("j0", about_z(-45.0));
        pose.turn("j1", about_z(90.0));
    });
    for (keys, swing) in [("", 40.0), ("align = 0.5", 20.0), ("align = 0, angle = 15", 15.0), ("angle = -70", -30.0)] {
        let result = Job::new(&source, &target, &format!("pole {keys}")).map("target_pose = 'rest'").run();
        points(pole(&result), about_x(swing) * Vec3::NEG_Y, 0.05);
        near(result.at(0, "j2"), target.rest_at("j2"), EXACT);
    }
}

#[test]
fn pole_can_keep_the_angle_between_the_retarget_poses() {
    let resting = |swing: f32| {
        links(&[1.0, 1.0], "goal = true").resting(|pose| {
            pose.turn("j0", about_z(-45.0));
            pose.turn("j1", about_z(90.0));
            pose.turn("j0", about_x(swing));
        })
    };
    let source = bent(&resting(0.0), &[-45.0, 90.0]).posed(|pose| pose.turn("j0", about_x(40.0)));
    let result = Job::new(&source, &resting(25.0), "pole keep_offset = true").map("target_pose = 'rest'").run();
    points(pole(&result), about_x(65.0) * Vec3::NEG_Y, 0.05);
}

/// Crouched, so that its legs have room to reach, with the left foot 20 cm ahead and the right as far behind.
fn mid_step() -> Actor {
    ACTOR.posed(|pose| {
        let feet = ["leftFoot", "rightFoot"].map(|foot| pose.at(foot));
        pose.shift("hips", Vec3::NEG_Y * 0.2);
        pose.reach(["leftUpperLeg", "leftLowerLeg", "leftFoot"], feet[0] + Vec3::Z * 0.2, Vec3::Z);
        pose.reach(["rightUpperLeg", "rightLowerLeg", "rightFoot"], feet[1] - Vec3::Z * 0.2, Vec3::Z);
    })
}

#[test]
fn stride_moves_the_feet_around_the_body_whichever_way_it_faces() {
    let source = mid_step().posed(|pose| pose.turn("hips", about_y(90.0)));
    let out = ACTOR.rest_at("leftFoot").x;
    for (keys, side, ahead) in [
        ("forward = 1.5", out, 0.3),
        ("forward = 1.5, direction = 'goals'", out, 0.3),
        ("sideways = 0.05", out + 0.05, 0.2),
        ("splay = 0.5", 0.5 * out, 0.1),
        // With no root, forward is +Z, along which each foot is under its hip.
        ("forward = 1.5, direction = 'root'", out, 0.2),
    ] {
        let result = source.onto(&SLIM, &format!("pelvis; fk; stride {keys}"));
        let height = SLIM.rest_at("leftFoot").y;
        near(result.at(0, "leftFoot"), vec3(ahead, height, -side), 5.0 * EXACT);
        near(result.at(0, "rightFoot"), vec3(-ahead, height, side), 5.0 * EXACT);
    }
}

#[test]
fn stride_can_take_its_direction_from_the_spine() {
    let source = mid_step().posed(|pose| pose.turn("spine", about_x(80.0)));
    let result = source.onto(&SLIM, "pelvis; fk; stride forward = 1.5, direction = 'spine'");
    about(result.at(0, "leftFoot").z, 0.3, 5.0 * EXACT);
}

#[test]
fn floor_gives_a_goal_the_sources_height_as_it_comes_down() {
    for (keys, height) in [("near = 1, far = 2", 1.0), ("near = 0.5, far = 1.5", 1.5), ("near = 0.5, far = 1", 2.0)] {
        near(square_arm().onto(&long_arm(), &format!("fk; floor {keys}")).at(0, "j2"), vec3(3.0, height, 0.0), EXACT);
    }
    Job::new(&square_arm(), &long_arm(), "fk; floor near = 0.3, far = 0.2").is_refused("`far` must be above `near`");
}

#[test]
fn floor_keeps_the_difference_in_ankle_height_and_the_sole_out_of_the_floor() {
    let ankle = |keys: &str| mid_step().onto(&TALL, &format!("pelvis; fk; floor {keys}")).at(0, "leftFoot").y;
    about(ankle("sole = false"), TALL.rest_at("leftFoot").y, 5.0 * EXACT);
    about(ankle("sole = false, keep_height_offset = 0"), ACTOR.rest_at("leftFoot").y, 5.0 * EXACT);
    about(ankle("keep_height_offset = 0"), TALL.rest_at("leftFoot").y, 5.0 * EXACT);
}

#[test]
fn speed_plant_freezes_a_slow_goal_and_lets_it_catch_up() {
    let rise = |frame: usize| 0.002 * frame.min(10) as f32 + 0.02 * frame.saturating_sub(10) as f32;
    let source = square_arm()
        .animated(31, |frame, pose| pose.reach(["j0", "j1", "j2"], vec3(1.0, 1.0 - rise(frame), 0.0), Vec3::X));
    let (free, planted) = (source.onto(&long_arm(), "fk"), source.onto(&long_arm(), "fk; speed_plant"));
    assert!(free.at(10, "j2").distance(free.at(0, "j2")) > 0.04);
    near(planted.at(10, "j2"), free.at(0, "j2"), EXACT);
    near(planted.at(30, "j2"), free.at(30, "j2"), EXACT);
    same_motion(&source.onto(&long_arm(), "fk; speed_plant threshold = 0.05"), &free, EXACT);

    let mut keyed = source.clone();
    keyed.clip.curves.push(Curve { name: "speed".into(), target: CurveTarget::Custom, track: Track::constant(0.0) });
    let ops = "fk; speed_plant curves = { Links = 'speed' }";
    near(keyed.onto(&long_arm(), ops).at(30, "j2"), free.at(0, "j2"), EXACT);
    assert!(Job::new(&source, &long_arm(), ops).remarks("no curve \"speed\""));
}
