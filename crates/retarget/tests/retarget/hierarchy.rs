//! Skeletons that differ in scale, joint count and parenting, and the maps between them.

use rigcast_anim::{Joint, Transform};
use rigcast_rig::Character;
use rigcast_samples::Mannequin;

use crate::kit::*;

const FK: &str = "pelvis; fk";

#[test]
fn hips_at_half_the_height_travel_half_as_far_on_the_floor() {
    let half = skinned(Mannequin { proportions: Mannequin::ACTOR.proportions.scaled(0.5), ..Mannequin::SLIM });
    let result = WALK.onto(&half, FK);
    for joint in ["hips", "head", "leftToes", "rightHand"] {
        result.frames().for_each(|frame| near(result.at(frame, joint), WALK.at(frame, joint) * 0.5, 5.0 * EXACT));
    }
}

#[test]
fn a_scaled_armature_stays_and_the_hips_are_keyed_inside_it() {
    let result = WALK.onto(&SLIM, "default");
    assert!(result.clip.joints[SLIM.joint("Armature")].is_empty());
    let keys = result.clip.joints[SLIM.joint("hips")].translation.as_ref().unwrap();
    about(keys.values[result.last()].z - keys.values[0].z, 100.0 * WALK.travel("hips").z, 0.05);
}

#[test]
fn hips_that_rest_at_the_origin_or_under_it_are_measured_by_their_legs() {
    for height in [0.0, -2.0] {
        let source = WALK.resting(|pose| pose.shift("hips", Vec3::Y * (height - pose.at("hips").y)));
        let (result, wanted) = (source.onto(&TALL, FK), WALK.onto(&TALL, FK));
        near(result.travel("hips"), wanted.travel("hips"), EXACT);
        result.frames().for_each(|frame| near(result.at(frame, "leftFoot"), wanted.at(frame, "leftFoot"), 0.01));
    }
}

#[test]
fn translation_keys_on_the_sources_bones_are_dropped_with_a_note() {
    let source = WALK.edited(|frame, pose| {
        pose.shift("leftHand", (pose.at("leftHand") - pose.at("leftLowerArm")) * 0.01 * frame as f32)
    });
    let result = source.onto(&STOUT, "default");
    let moved = result
        .clip
        .joints
        .iter()
        .enumerate()
        .filter(|(_, tracks)| tracks.translation.is_some() || tracks.scale.is_some());
    assert_eq!(moved.map(|(joint, _)| joint).collect::<Vec<_>>(), [STOUT.joint("hips")]);
    assert!(Job::new(&source, &STOUT, "default").remarks("LeftArm"));
    assert!(!Job::new(&WALK, &STOUT, "default").remarks("length"));
    let opted_in = "pelvis; fk; fk chains = ['LeftArm'], translation = 'stretch_per_bone'";
    assert!(!Job::new(&source, &STOUT, opted_in).remarks("length"));
}

#[test]
fn a_mirror_above_the_skeleton_swaps_no_sides() {
    let mirrored = |actor: &Actor| {
        // Reflected twice, so the body is as it was and every joint's own space is left-handed.
        let (topped, flip) = (actor.regrouped(|_| None), vec3(-1.0, 1.0, 1.0));
        let reflect = |turn: Quat| Quat::from_xyzw(turn.x, -turn.y, -turn.z, turn.w);
        let (mut skeleton, mut clip) = (topped.skeleton.clone(), topped.clip.clone());
        for (joint, tracks) in clip.joints.iter_mut().enumerate() {
            let Transform { translation, rotation, scale } = skeleton.joints()[joint].rest;
            let scale = if joint == 0 { flip } else { scale };
            skeleton.set_rest(joint, Transform { translation: translation * flip, rotation: reflect(rotation), scale });
            tracks.translation.iter_mut().flat_map(|track| &mut track.values).for_each(|key| *key *= flip);
            tracks.rotation.iter_mut().flat_map(|track| &mut track.values).for_each(|key| *key = reflect(*key));
        }
        Actor::new(skeleton, Vec::new(), topped.rig).playing(clip)
    };
    let (wave, target) = (acting(Motion::Wave), TALL.without_skin());
    let wanted = wave.onto(&target, "default");
    same_motion(&mirrored(&wave).onto(&target, "default"), &wanted, 2.0 * EXACT);
    same_motion(&wave.onto(&mirrored(&target), "default"), &wanted, 2.0 * EXACT);
}

#[test]
fn chest_head_and_hands_keep_their_turn_with_fewer_joints_on_either_side() {
    let sparse = |actor: &Actor| {
        actor.with_rig(|rig| {
            rig.chains.retain(|name, _| name != "Neck" && !name.ends_with("Clavicle"));
            rig.chains["Spine"].from = "UpperChest".into();
        })
    };
    let source = acting(Motion::WideReach);
    for result in [source.onto(&sparse(&ACTOR), FK), sparse(&source).onto(&ACTOR, FK)] {
        for joint in ["UpperChest", "Head", "LeftHand", "RightHand"] {
            source.frames().for_each(|frame| turned(result.turn(frame, joint), source.turn(frame, joint), 0.05));
        }
    }
}

#[test]
fn a_bend_of_three_spine_joints_is_spread_over_five() {
    let source = ACTOR
        .posed(|pose| ["spine", "chest", "upperChest"].into_iter().for_each(|joint| pose.turn(joint, about_x(20.0))));
    let result = source.onto(&TALL, FK);
    let bends = [1, 2, 3, 4, 5].map(|n| degrees(result.turn(0, &format!("spine_0{n}"))));
    about(bends[4], 60.0, 0.01);
    assert!(bends[0] > 3.0 && bends.windows(2).all(|pair| (3.0..25.0).contains(&(pair[1] - pair[0]))), "{bends:?}");
}

#[test]
fn a_roll_on_the_sources_twist_joint_is_composed_through() {
    let rolled = |joint: &str| {
        STOUT.posed(|pose| {
            let axis = (pose.at("leftLowerArm") - pose.at("leftUpperArm")).normalize();
            pose.turn(joint, Quat::from_axis_angle(axis, 1.0));
        })
    };
    same_motion(&rolled("lShldrTwist").onto(&SLIM, FK), &rolled("lShldrBend").onto(&SLIM, FK), EXACT);
}

#[test]
fn joints_in_no_chain_and_chains_with_no_source_keep_their_rest() {
    let mut skeleton = TALL.skeleton.clone();
    let rest = Transform { translation: Vec3::X * 0.1, rotation: about_y(30.0), ..Transform::IDENTITY };
    let sword = skeleton.push(Joint {
        name: "sword".into(),
        parent: Some(TALL.joint("rightHand")),
        rest,
        kind: Default::default(),
    });
    let target = Actor::new(skeleton, TALL.meshes.to_vec(), TALL.rig.clone());
    let result = Job::new(&WALK, &target, "default").map("chains.LeftThumb = false").run();
    for joint in [sword, target.joint("leftThumbProximal"), target.joint("body")] {
        assert!(result.clip.joints[joint].is_empty(), "{}", target.skeleton.name(joint));
    }
    turned(result.turn(20, "sword"), result.turn(20, "rightHand"), 0.01);
}

#[test]
fn feet_that_hang_from_the_root_stay_on_the_leg() {
    let hanging = |actor: &Actor| {
        let follows = ["Left", "Right"].map(|side| (format!("{side}Foot"), format!("{side}LowerLeg")));
        actor.regrouped(|joint| joint.ends_with("Foot").then_some("top")).with_rig(|rig| rig.follows = follows.into())
    };
    let stout = skinned(Mannequin { style: Mannequin::ACTOR.style, ..Mannequin::STOUT }).without_skin();
    for ops in [FK, "default"] {
        same_motion(&WALK.onto(&hanging(&stout), ops), &WALK.onto(&stout, ops), 2.0 * EXACT);
        same_motion(&hanging(&WALK).onto(&stout, ops), &WALK.onto(&stout, ops), 2.0 * EXACT);
    }
}

#[test]
fn a_name_that_two_joints_share_is_an_error_that_lists_them() {
    let mut skeleton = links(&[1.0, 1.0], "").skeleton;
    skeleton.rename(3, "j1".into());
    let bind = |to: &str| {
        let rig = toml::from_str(&format!("pelvis = 'base'\nchains.A = {{ from = 'j0', to = '{to}' }}")).unwrap();
        Character::bind(&rig, &skeleton, &[])
    };
    assert!(errors(&bind("j1").problems)[0].contains("\"j1#1\" (under j0) or \"j1#2\" (under j1#1)"));
    assert_eq!(bind("j1#2").value.unwrap().chain_joints("A"), Some(vec![1, 2, 3]));
}

#[test]
fn a_map_pairs_chains_of_other_names_and_never_freezes_a_clip_silently() {
    let source = bent(&tail(&[0.2]), &[40.0]);
    let target = tail(&[0.5]).with_rig(|rig| rig.chains = [("Trunk".to_owned(), rig.chains["Links"].clone())].into());
    let job = Job::new(&source, &target, FK);
    turned(job.clone().map("chains.Trunk = 'Links'").run().turn(0, "j0"), about_z(40.0), 0.01);
    job.is_refused("no chain is paired");
    job.clone().map("chains.Trunk = 'Linsk'").is_refused("did you mean \"Links\"");
    job.clone().map("chains.Trunc = 'Links'").is_refused("did you mean \"Trunk\"");
    job.map("chains.Trunk = 'Links'\ntarget_pose = 'res'").is_refused("did you mean \"rest\"");
}
