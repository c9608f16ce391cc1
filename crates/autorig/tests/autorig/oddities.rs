//! Axes, units, hierarchies and names as files really have them.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use rigcast_anim::{Axis, Clip, Joint, JointTracks, Scene, Skeleton, Track, Transform};
use rigcast_autorig::detect;

use crate::disguise::{Case, assert_all};
use crate::families::{mixamo, unreal};
use crate::sketch::{MIXAMO, Names, Sketch, UNREAL};

fn assert_found(case: Case) {
    assert_all([("named".into(), case.clone()), ("scrambled".into(), case.scrambled(7))]);
}

fn uncertainties(case: &Case) -> String {
    case.detect().uncertainties.iter().map(ToString::to_string).collect()
}

/// One clip, whose only frame holds `pose`.
fn holding(mut case: Case, pose: &[Transform]) -> Case {
    let tracks = |local: &Transform| JointTracks {
        translation: Some(Track::constant(local.translation)),
        rotation: Some(Track::constant(local.rotation)),
        scale: None,
    };
    let joints = pose.iter().map(tracks).collect();
    case.scene.clips.push(Clip { name: "hold".into(), duration: 1.0, fps: 30.0, joints, curves: Vec::new() });
    case
}

#[test]
fn every_way_of_standing_gives_its_axes() {
    for (up, forward) in Axis::ALL.into_iter().flat_map(|up| Axis::ALL.map(|forward| (up, forward))) {
        if up.vector().dot(forward.vector()) == 0.0 {
            let turn = rigcast_anim::Space { up, forward, unit: 1.0 }.file_to_model_rotation().inverse();
            let case = mixamo().case().scrambled(1).under(turn, Vec3::ONE);
            assert_eq!((case.detect().rig.up, case.detect().rig.forward, case.mistakes()), (up, forward, vec![]));
        }
    }
}

#[test]
fn a_believable_unit_is_kept_and_any_other_is_guessed_aloud() {
    let unit = |scale: f32, declared: Option<f32>| {
        let mut case = mixamo().case().under(Quat::IDENTITY, Vec3::splat(scale));
        case.scene.hints.unit = declared;
        let found = case.detect();
        (found.rig.unit, found.notes.len())
    };
    assert_eq!(unit(100.0, Some(0.01)), (0.01, 0));
    assert_eq!(unit(3.0, Some(1.0)), (1.0, 0), "a giant");
    assert_eq!(unit(0.3, Some(1.0)), (1.0, 0), "a gnome");
    assert_eq!(unit(100.0, Some(1.0)), (0.01, 1));
    assert_eq!(unit(0.01, Some(1.0)), (100.0, 1));
    assert_eq!(unit(39.37, None), (0.0254, 1));
}

#[test]
fn a_mirror_is_told_and_sides_go_by_position() {
    let case = mixamo().case().under(Quat::IDENTITY, Vec3::new(-1.0, 1.0, 1.0));
    assert_eq!(case.detect().rig.chains["LeftArm"].to, "RightHand");
    assert!(uncertainties(&case).contains("\"stage\" has a mirroring scale"), "{}", uncertainties(&case));
}

#[test]
fn a_body_with_no_front_is_a_doubt() {
    let flat =
        Sketch::humanoid(Names { leg: "{Left}UpLeg,{Left}Leg,{Left}Foot", ..MIXAMO }).moved(|_, at| at.with_z(0.0));
    assert_eq!(uncertainties(&flat.case()), "");
    assert!(uncertainties(&flat.case().scrambled(1)).contains("unsure of left and right"));
    assert_found(flat.case());
}

#[test]
fn a_missing_required_role_is_named() {
    let headless = Sketch::humanoid(MIXAMO).hang("Neck", "gone").only(|role| !["neck", "head"].contains(&role));
    assert!(uncertainties(&headless.case()).contains("unsure of head"));
}

#[test]
fn bones_all_along_one_axis_are_read_from_the_motion() {
    let standing = mixamo().case();
    let mut folded = standing.clone();
    let skeleton = &standing.scene.skeleton;
    // Each bone lies along its joint's X, and only the clip's rotations stand the body up.
    let aim = |joint: usize| match skeleton.children()[joint].first() {
        Some(&child) => Quat::from_rotation_arc(Vec3::X, skeleton.joints()[child].rest.translation.normalize()),
        None => Quat::IDENTITY,
    };
    let mut pose = Vec::new();
    for joint in 0..skeleton.len() {
        let undo = skeleton.parent(joint).map_or(Quat::IDENTITY, |parent| aim(parent).inverse());
        let rest = Transform::from_translation(undo * skeleton.joints()[joint].rest.translation);
        folded.scene.skeleton.set_rest(joint, rest);
        pose.push(Transform { rotation: undo * aim(joint), ..rest });
    }
    let case = holding(folded, &pose);
    assert_eq!(case.detect().rig.up, Axis::Y);
    assert_found(case.limbs_and_head());
}

#[test]
fn lengths_that_are_only_in_the_keys_count() {
    let mut case = mixamo().case();
    let pose = case.scene.skeleton.rest_pose();
    (0..pose.len()).for_each(|joint| case.scene.skeleton.set_rest(joint, Transform::IDENTITY));
    assert_found(holding(case, &pose));
}

#[test]
fn up_is_that_of_the_motion_unless_it_lies_down() {
    let up = |hips: Vec3| {
        let case = mixamo().case();
        let mut pose = case.scene.skeleton.rest_pose();
        pose[0] = Transform { translation: hips, rotation: Quat::from_rotation_x(FRAC_PI_2), ..pose[0] };
        holding(case, &pose).detect().rig.up
    };
    assert_eq!(up(Vec3::new(0.3, 0.2, 0.96)), Axis::Z);
    assert_eq!(up(Vec3::new(0.0, 0.12, 0.0)), Axis::Y);
}

#[test]
fn a_rest_pose_in_mid_stride_or_seated_is_still_a_humanoid() {
    let posed = |turns: &[(&str, Quat)]| {
        let mut case = mixamo().case();
        for (name, rotation) in turns {
            let joint = case.scene.skeleton.find(name).unwrap();
            let rest = Transform { rotation: *rotation, ..case.scene.skeleton.joints()[joint].rest };
            case.scene.skeleton.set_rest(joint, rest);
        }
        assert_eq!((case.detect().rig.up, case.detect().rig.forward), (Axis::Y, Axis::Z));
        assert_found(case.limbs_and_head());
    };
    let (x, z) = (Quat::from_rotation_x, Quat::from_rotation_z);
    let arms =
        [("LeftArm", x(0.7) * z(-1.3)), ("RightArm", x(-0.7) * z(1.3)), ("RightForeArm", Quat::from_rotation_y(1.5))];
    posed(
        &[&arms[..], &[("LeftUpLeg", x(-0.9)), ("LeftLeg", x(0.8)), ("RightUpLeg", x(0.5)), ("RightLeg", x(1.2))]]
            .concat(),
    );
    posed(&[("LeftUpLeg", x(-1.5)), ("LeftLeg", x(1.5)), ("RightUpLeg", x(-1.5)), ("RightLeg", x(1.5))]);
}

#[test]
fn odd_proportions_and_arm_poses_do_not_mislead() {
    let mut random = fastrand::Rng::with_seed(11);
    let body = |seed: u64| {
        let mut within = |least: f32, most: f32| least + (most - least) * random.f32();
        let [legs, torso, arms, width] = [within(0.35, 1.4), within(0.6, 1.4), within(0.5, 1.4), within(0.8, 2.0)];
        let (droop, knee, elbow) = (Quat::from_rotation_z(within(-1.4, 0.1)), within(-0.07, 0.07), within(-0.04, 0.05));
        let sketch = if seed.is_multiple_of(2) { Sketch::humanoid(MIXAMO) } else { mixamo() }.moved(|name, at| {
            let (side, at) = (Vec3::new(at.x.signum(), 1.0, 1.0), at.with_x(at.x.abs()));
            let at = at
                + Vec3::new(
                    elbow * f32::from(name.ends_with("ForeArm")),
                    knee * f32::from(name.ends_with("tLeg")),
                    0.0,
                );
            let trunk =
                |at: Vec3| Vec3::new(at.x * width, at.y.min(0.91) * legs + (at.y - 0.91).max(0.0) * torso, at.z);
            let shoulder = Vec3::new(0.18, 1.44, -0.02);
            side * if at.x > 0.19 { trunk(shoulder) + droop * (at - shoulder) * arms } else { trunk(at) }
        });
        (format!("body {seed}"), sketch.case().scrambled(seed).limbs_and_head())
    };
    assert_all((0..60).map(body));
}

#[test]
fn feet_on_ik_controls_follow_the_shin() {
    let sketch = Sketch::humanoid(UNREAL)
        .run("", "root", &[[0.0; 3]])
        .hang("pelvis", "root")
        .hang("foot_{l}", "root")
        .run("root", "knee_pole_{l}", &[[0.09, 0.5, 0.6]]);
    let follows = sketch.case().detect().rig.follows;
    assert_eq!((follows.len(), &*follows["foot_l"], &*follows["foot_r"]), (2, "calf_l", "calf_r"));
    assert_found(sketch.case());
    // Blender's FBX export adds a tip where the foot is.
    let tipped = sketch.run("calf_{l}", "calf_{l}_end", &[[0.09, 0.09, -0.02]]);
    assert_found(tipped.skinned(|name| !["end", "pole", "root"].iter().any(|word| name.contains(word))));
}

#[test]
fn a_spine_and_legs_that_hang_apart_meet_at_the_pelvis() {
    let sketch = Sketch::humanoid(UNREAL).run("", "root", &[[0.0; 3]]).hang("pelvis", "root").hang("spine_01", "root");
    assert_eq!(sketch.case().detect().rig.follows["spine_01"], "pelvis");
    assert_found(sketch.case());
}

#[test]
fn helper_nodes_between_joints_are_skipped() {
    let sketch = ["{Left}UpLeg", "{Left}Leg", "{Left}Foot"]
        .into_iter()
        .zip(["Hips", "{Left}UpLeg", "{Left}Leg"])
        .fold(mixamo(), |sketch, (joint, parent)| {
            sketch.within(&format!("{joint}_$AssimpFbx$_PreRotation"), parent, joint, 1.0)
        });
    let case = sketch.case();
    let leg = &case.detect().rig.chains["LeftLeg"];
    assert_eq!(leg.skip, ["LeftLeg_$AssimpFbx$_PreRotation", "LeftFoot_$AssimpFbx$_PreRotation"]);
    assert_eq!(case.mistakes(), [""; 0]);
}

#[test]
fn joints_that_share_a_name_are_told_apart() {
    let mut case = mixamo().case();
    let skeleton = &mut case.scene.skeleton;
    (0..skeleton.len())
        .for_each(|joint| skeleton.rename(joint, skeleton.name(joint).replace("Left", "").replace("Right", "")));
    let chains = case.detect().rig.chains;
    assert_eq!((&*chains["LeftArm"].to, &*chains["RightArm"].to), ("Hand#2", "Hand#1"));
}

#[test]
fn only_a_joint_on_the_floor_is_a_root() {
    let root =
        |place: [f32; 3]| mixamo().run("", "Reference", &[place]).hang("Hips", "Reference").case().detect().rig.root;
    assert_eq!(root([0.0; 3]).as_deref(), Some("Reference"));
    assert_eq!(root([0.0, 0.9, 0.0]), None);
}

#[test]
fn a_tail_and_wings_get_chains_and_a_skirt_none() {
    let chains = |case: Case| -> Vec<String> {
        case.detect().rig.chains.into_keys().filter(|name| name.contains("Wing") || name == "Tail").collect()
    };
    assert_eq!(chains(unreal(false).case().dressed()), ["Tail", "LeftWing", "RightWing"]);
    let tailed = mixamo().line("Hips", "a,b,c,d", [0.0, 0.95, -0.1], [0.0, 0.7, -0.6]);
    assert_eq!(chains(tailed.case().scrambled(1).under(Quat::from_rotation_y(PI), Vec3::ONE)), ["Tail"]);
}

#[test]
fn a_table_of_roles_wins_unless_it_is_broken() {
    let mut case = mixamo().case();
    case.scene.hints.roles = case.roles.clone();
    case.scene.hints.roles.remove("leftToes");
    assert!(!case.detect().rig.chains.contains_key("LeftToe"));
    case.scene.hints.roles.remove("leftHand");
    assert!(uncertainties(&case).contains("lacks the required role \"leftHand\""));
    assert_eq!(case.mistakes(), [""; 0]);
}

#[test]
fn no_tree_makes_detection_panic() {
    assert!(detect(&Scene::default()).is_err());
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..300 {
        let mut skeleton = Skeleton::default();
        for joint in 0..random.usize(1..40) {
            let step = [0.0, 1.0, -1.0, 1e30, 1e-30];
            let mut axis = || step[random.usize(..if round % 9 == 0 { 5 } else { 3 })];
            let rest = Transform::from_translation(Vec3::new(axis(), axis(), axis()));
            let parent = joint.checked_sub(1 + random.usize(..3) * random.usize(..3));
            skeleton.push(Joint { name: format!("j{joint}"), parent, rest, kind: Default::default() });
        }
        let scene = Scene { skeleton, ..Scene::default() };
        if let Ok(found) = detect(&scene) {
            assert!(
                found.rig.unit > 0.0 && rigcast_autorig::adapt(&found.rig, &scene.skeleton).is_some(),
                "round {round}"
            );
        }
    }
}
