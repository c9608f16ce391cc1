//! The two-bone, limb and full-body solvers.

use rigcast_rig::Solver;

use crate::kit::*;

/// Solves `target` for one goal a frame, from the pose that it is in.
fn reaching(target: &Actor, goals: &[Vec3], keys: &str) -> Actor {
    let end = &target.rig.chains["Links"].to;
    let source = target.animated(goals.len(), |frame, pose| pose.shift(end, goals[frame] - pose.at(end)));
    source.onto(target, &format!("fk; goals blend_to_source = 1; solve {keys}"))
}

/// Degrees from straight at link `n`, anticlockwise about +Z.
fn bend(result: &Actor, frame: usize, n: usize) -> f32 {
    let bone = |n: usize| result.bone(frame, &format!("j{n}"), &format!("j{}", n + 1));
    angle(bone(n - 1), bone(n)).copysign(bone(n - 1).cross(bone(n)).z)
}

/// Along +X, from one distance to another.
fn sweep(from: f32, to: f32, steps: usize) -> Vec<Vec3> {
    (0..=steps).map(|step| Vec3::X * (from + (to - from) * step as f32 / steps as f32)).collect()
}

#[test]
fn two_bones_make_the_triangle_on_the_side_that_they_were_bent() {
    for side in [1.0, -1.0] {
        let result = reaching(&bent(&links(&[3.0, 4.0], "goal = true"), &[0.0, 40.0 * side]), &[Vec3::X * 5.0], "");
        near(result.at(0, "j1"), vec3(1.8, -2.4 * side, 0.0), EXACT);
        near(result.at(0, "j2"), Vec3::X * 5.0, EXACT);
    }
}

#[test]
fn any_goal_in_reach_is_met_with_the_bones_their_length() {
    let mut random = fastrand::Rng::with_seed(7);
    for lengths in [&[0.5, 0.4][..], &[0.3, 0.3, 0.3], &[0.2, 0.3, 0.2, 0.2]] {
        for bends in [[0.0; 4], [10.0, 50.0, -40.0, 30.0], [10.0, 30.0, 30.0, 30.0]] {
            let mut goal = || random_vector(&mut random).normalize() * (0.35 + 0.5 * random.f32());
            let goals: Vec<Vec3> = (0..24).map(|_| goal()).collect();
            let result = reaching(&bent(&links(lengths, "goal = true"), &bends[..lengths.len()]), &goals, "");
            for (frame, &goal) in goals.iter().enumerate() {
                near(result.at(frame, &format!("j{}", lengths.len())), goal, EXACT);
                for (n, &length) in lengths.iter().enumerate() {
                    about(result.bone(frame, &format!("j{n}"), &format!("j{}", n + 1)).length(), length, 1e-5);
                }
            }
        }
    }
}

#[test]
fn a_soft_reach_never_snaps_the_knee_straight() {
    let (leg, goals) = (bent(&links(&[0.5, 0.5], "goal = true"), &[0.0, 60.0]), sweep(0.9, 1.1, 200));
    let steps = |keys: &str| {
        let result = reaching(&leg, &goals, keys);
        near(result.at(50, "j2"), goals[50], EXACT);
        assert!((0.995..=1.0 + 1e-5).contains(&result.at(200, "j2").x));
        (0..200).map(|frame| bend(&result, frame, 1) - bend(&result, frame + 1, 1)).collect::<Vec<_>>()
    };
    // The last millimetre of a hard reach is 2 acos(0.999), or 5.1°.
    about(most(steps("softness = 0")), 5.1, 0.2);
    assert!(most(steps("")) < 0.8 && least(steps("")) > -0.01);
}

#[test]
fn a_goal_where_the_end_already_is_changes_nothing() {
    for target in characters() {
        same_motion(&WALK.onto(target, "pelvis; fk; goals; solve"), &WALK.onto(target, "pelvis; fk"), EXACT);
    }
}

#[test]
fn the_end_takes_as_much_of_the_goals_rotation_as_it_is_told() {
    let arm = bent(&links(&[3.0, 4.0], "goal = true"), &[0.0, 40.0]);
    let with_limb = 3_f32.atan2(4.0).to_degrees();
    for (weight, wanted) in [(1.0, 40.0), (0.5, 20.0 + with_limb / 2.0), (0.0, with_limb)] {
        turned(
            reaching(&arm, &[Vec3::X * 5.0], &format!("rotation_weight = {weight}")).turn(0, "j2"),
            about_z(wanted),
            0.01,
        );
    }
}

#[test]
fn limits_stop_two_bones_at_both_ends() {
    let arm = bent(&links(&[1.0, 1.0], "goal = true, limits = [[30, 90]]"), &[0.0, 60.0]);
    let result = reaching(&arm, &[Vec3::X * 0.2, Vec3::X * 5.0], "");
    about(bend(&result, 0, 1), 90.0, 0.01);
    about(bend(&result, 1, 1), 30.0, 0.01);
    near(result.at(0, "j2"), Vec3::X * 2_f32.sqrt(), EXACT);
}

#[test]
fn a_hind_leg_folds_as_a_zigzag() {
    let leg = bent(&links(&[1.0; 3], "goal = true"), &[0.0, 40.0, -40.0]);
    // With both joints at a right angle, the end is at (2, 1).
    let result = reaching(&leg, &[Vec3::X * 5_f32.sqrt()], "");
    about(bend(&result, 0, 1), 90.0, 0.02);
    about(bend(&result, 0, 2), -90.0, 0.02);
}

#[test]
fn the_limb_solver_keeps_each_joint_in_its_limits_and_moves_smoothly() {
    let leg = bent(&links(&[1.0; 3], "goal = true, limits = [[20, 60], [10, 120]]"), &[0.0, 40.0, -40.0]);
    let result = reaching(&leg, &sweep(1.0, 3.5, 250), "");
    for (n, sign, [low, high]) in [(1, 1.0, [20.0, 60.0]), (2, -1.0, [10.0, 120.0])] {
        let bends: Vec<f32> = result.frames().map(|frame| sign * bend(&result, frame, n)).collect();
        about(most(bends.clone()), high, 0.02);
        assert!((low - 0.02..low + 1.0).contains(&least(bends.clone())), "{bends:?}");
        assert!(bends.windows(2).all(|step| (-0.01..3.0).contains(&(step[0] - step[1]))), "{bends:?}");
    }
}

#[test]
fn the_two_bone_solver_bends_one_joint_of_a_longer_chain() {
    let leg = bent(&links(&[1.0, 0.6, 0.4], "goal = true, solver = 'two_bone'"), &[0.0, 40.0, -15.0]);
    let result = reaching(&leg, &[Vec3::X * 1.2], "");
    near(result.at(0, "j3"), Vec3::X * 1.2, EXACT);
    about(bend(&result, 0, 2), -15.0, 0.01);
}

#[test]
fn the_full_body_solver_leans_in_for_a_goal_out_of_reach_and_leaves_the_feet() {
    let source = acting(Motion::Idle).animated(1, |_, _| {});
    let plain = source.onto(&SLIM, "pelvis; fk");
    let offset = vec3(0.2, 1.15, 0.8) - plain.at(0, "leftHand");
    let ops = |keys: &str| format!("pelvis; fk; goals chains = ['LeftArm'], offset = {offset}; solve {keys}");
    let miss = |result: &Actor| result.at(0, "leftHand").distance(vec3(0.2, 1.15, 0.8));
    let (arm_alone, with_clavicle) = (source.onto(&SLIM, &ops("clavicle = 0")), source.onto(&SLIM, &ops("")));
    assert!(miss(&with_clavicle) > 0.15 && miss(&arm_alone) > miss(&with_clavicle) + 0.03);
    near(with_clavicle.at(0, "head"), plain.at(0, "head"), EXACT);

    let by_rig = SLIM.with_rig(|rig| rig.chains["LeftArm"].solver = Solver::FullBody);
    for result in [source.onto(&SLIM, &ops("full_body = true")), source.onto(&by_rig, &ops(""))] {
        assert!(miss(&result) < 0.005, "{}", miss(&result));
        assert!(result.at(0, "hips").z > plain.at(0, "hips").z + 0.01);
        assert!(angle(result.bone(0, "hips", "neck"), plain.bone(0, "hips", "neck")) > 5.0);
        for foot in ["leftFoot", "rightFoot"] {
            near(result.at(0, foot), plain.at(0, foot), 1e-3);
        }
    }
}

#[test]
fn the_full_body_solver_leaves_the_body_alone_while_goals_are_in_reach() {
    let ops = |keys| format!("pelvis; fk; goals chains = ['LeftArm'], extension = 0.8; solve {keys}");
    same_motion(&WALK.onto(&STOUT, &ops("full_body = true")), &WALK.onto(&STOUT, &ops("")), EXACT);
}
