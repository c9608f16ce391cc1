//! The `fk` op's modes, on tails that bend in one plane.

use rigcast_anim::{Space, Track};

use crate::kit::*;

/// The source's three bones point 10°, 30° and 60° up. `wanted` is the same for the target's.
#[track_caller]
fn check_rotation(target: &Actor, keys: &str, wanted: &[f32]) {
    let result = bent(&tail(&[0.2; 3]), &[10.0, 20.0, 30.0]).onto(target, &format!("fk {keys}"));
    for (n, &degrees) in wanted.iter().enumerate() {
        points(result.bone(0, &format!("j{n}"), &format!("j{}", n + 1)), about_z(degrees) * Vec3::X, 0.02);
    }
}

#[test]
fn interpolated_pairs_by_length_along_the_chain() {
    for keys in ["", "rotation = 'interpolated'"] {
        check_rotation(&tail(&[0.1; 6]), keys, &[5.0, 10.0, 20.0, 30.0, 45.0, 60.0]);
        check_rotation(&tail(&[0.5, 0.5]), keys, &[20.0, 60.0]);
        check_rotation(&tail(&[0.5, 0.1]), keys, &[45.0, 60.0]);
        check_rotation(&tail(&[1.0]), keys, &[60.0]);
    }
}

#[test]
fn auto_pairs_a_limb_joint_to_joint_where_interpolated_would_not() {
    let (source, target) = (bent(&links(&[1.0, 1.0], "goal = true"), &[0.0, 60.0]), links(&[1.5, 0.5], "goal = true"));
    points(source.onto(&target, "fk").bone(0, "j0", "j1"), Vec3::X, 0.01);
    points(source.onto(&target, "fk rotation = 'interpolated'").bone(0, "j0", "j1"), about_z(30.0) * Vec3::X, 0.02);
}

#[test]
fn one_to_one_pairs_from_either_end() {
    check_rotation(&tail(&[0.1; 5]), "rotation = 'one_to_one'", &[10.0, 30.0, 60.0, 60.0, 60.0]);
    check_rotation(&tail(&[0.1; 5]), "rotation = 'one_to_one_reversed'", &[0.0, 0.0, 10.0, 30.0, 60.0]);
    check_rotation(&tail(&[0.1; 2]), "rotation = 'one_to_one'", &[10.0, 30.0]);
    check_rotation(&tail(&[0.1; 2]), "rotation = 'one_to_one_reversed'", &[30.0, 60.0]);
}

#[test]
fn matching_lays_the_joints_along_the_source() {
    check_rotation(&tail(&[0.05; 6]), "rotation = 'match_chain'", &[10.0, 10.0, 10.0, 10.0, 30.0]);
    check_rotation(&tail(&[0.05; 5]), "rotation = 'match_scaled_chain'", &[10.0, 10.0, 30.0, 30.0]);
}

#[test]
fn copy_local_alone_depends_on_the_joints_axes() {
    let rolled = tail(&[0.2; 3]).restated(Space::MODEL, |_| about_x(180.0));
    check_rotation(&rolled, "rotation = 'copy_local'", &[-10.0, -30.0, -60.0]);
    check_rotation(&rolled, "rotation = 'one_to_one'", &[10.0, 30.0, 60.0]);
}

#[test]
fn rotation_can_be_left_out_weakened_or_exaggerated() {
    check_rotation(&tail(&[0.2; 3]), "rotation = 'none'", &[0.0; 3]);
    check_rotation(&tail(&[0.2; 3]), "rotation_weight = 0.5", &[5.0, 15.0, 30.0]);
    check_rotation(&tail(&[0.2; 3]), "rotation_weight = 1.5", &[15.0, 45.0, 90.0]);
}

#[test]
fn each_translation_mode_gives_its_lengths() {
    // The source's first bone grows from 0.2 to 0.3. The target is twice its size.
    let source = links(&[0.2, 0.2], "").posed(|pose| pose.shift("j1", Vec3::X * 0.1));
    for (keys, wanted) in [
        ("", [0.2, 0.6]),
        ("translation = 'absolute'", [0.3, 0.2]),
        ("translation = 'absolute', translation_weight = 0.5", [0.25, 0.4]),
        ("translation = 'globally_scaled'", [0.6, 0.4]),
        ("translation = 'stretch_uniformly'", [0.25, 0.75]),
        ("translation = 'stretch_per_bone'", [0.3, 0.6]),
        ("translation = 'orient_and_scale'", [0.3, 0.6]),
    ] {
        let result = source.onto(&links(&[0.2, 0.6], ""), &format!("fk {keys}"));
        near(result.bone(0, "j0", "j1"), Vec3::X * wanted[0], EXACT);
        near(result.bone(0, "j1", "j2"), Vec3::X * wanted[1], EXACT);
    }
}

#[test]
fn orient_and_scale_turns_a_sideways_move_onto_the_targets_bone() {
    let source = links(&[0.2, 0.2], "").posed(|pose| pose.shift("j2", Vec3::Y * 0.1));
    let target = links(&[0.2, 0.6], "").resting(|pose| pose.turn("j1", about_z(90.0)));
    let result = source.onto(&target, "fk translation = 'orient_and_scale'");
    near(result.bone(0, "j1", "j2"), vec3(-0.3, 0.6, 0.0), EXACT);
}

#[test]
fn scale_is_carried_over_on_request() {
    let (mut source, target) = (links(&[0.2, 0.2], ""), links(&[0.2, 0.6], ""));
    let joint = source.joint("j1");
    source.clip.joints[joint].scale = Some(Track::constant(vec3(2.0, 1.0, 1.5)));
    assert_eq!(source.onto(&target, "fk").clip.joints[joint].scale, None);
    let scale = source.onto(&target, "fk scale = true").clip.joints[joint].scale.clone().unwrap();
    near(scale.sample(0.0), vec3(2.0, 1.0, 1.5), 1e-5);
}

#[test]
fn named_retarget_poses_meet() {
    let with_pose = |degrees: f32| {
        let pose = toml::from_str(&format!("j0 = [0, 0, {degrees}]")).unwrap();
        tail(&[0.2; 3]).with_rig(|rig| _ = rig.poses.insert("raised".into(), pose))
    };
    let (source, target) = (bent(&with_pose(15.0), &[40.0]), with_pose(70.0));
    for (map, wanted) in [
        ("target_pose = 'rest'", 40.0),
        ("target_pose = 'raised'", 110.0),
        ("source_pose = 'raised'\ntarget_pose = 'rest'", 25.0),
        ("source_pose = 'raised'\ntarget_pose = 'raised'", 95.0),
    ] {
        let result = Job::new(&source, &target, "fk rotation = 'one_to_one'").map(map).run();
        points(result.bone(0, "j0", "j1"), about_z(wanted) * Vec3::X, 0.01);
    }
}
