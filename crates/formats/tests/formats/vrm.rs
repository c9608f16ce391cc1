use glam::{Quat, Vec3};
use rigcast_anim::{Axis, Clip, Curve, CurveTarget, JointKind, JointTracks, Space, Track};
use rigcast_formats::{Asset, Format, Humanoid, WriteOptions};
use serde_json::{Value, json};

use crate::support::*;

/// A VRM 0.x model that faces -Z, in a T-pose, with a face and a swinging tail. Nodes are named by role.
pub fn model() -> Gltf {
    let mut file = Gltf::new(json!([{ "name": "hips", "translation": [0, 1, 0], "children": [] }]));
    let mut chain = |mut parent: usize, names: &[String], step: [f32; 3]| {
        for name in names {
            let node = file.push("nodes", json!({ "name": name, "translation": step, "children": [] }));
            file.0["nodes"][parent]["children"].as_array_mut().unwrap().push(json!(node));
            parent = node;
        }
    };
    chain(0, &["spine", "head", "leftEye"].map(String::from), [0.0, 0.25, 0.0]);
    chain(0, &["tail".into()], [0.0, 0.0, 0.25]);
    for (side, x) in [("left", -0.25), ("right", 0.25)] {
        let sided = |bones: &[&str]| bones.iter().map(|bone| format!("{side}{bone}")).collect::<Vec<_>>();
        chain(1, &sided(&["UpperArm", "LowerArm", "Hand", "ThumbProximal", "ThumbIntermediate"]), [x, 0.0, 0.0]);
        chain(0, &sided(&["UpperLeg", "LowerLeg", "Foot"]), [x / 8.0, -0.3, 0.0]);
    }
    let nodes = file.0["nodes"].as_array().unwrap().iter().enumerate().filter(|(node, _)| *node != 4);
    let bones: Vec<Value> = nodes.map(|(node, item)| json!({ "bone": item["name"], "node": node })).collect();
    let points = json!({ "POSITION": file.floats(3, &[0.0; 9]) });
    file.push(
        "meshes",
        json!({ "primitives": [{ "attributes": points, "targets": [points], "extras": { "targetNames": ["grin"] } }] }),
    );
    file.push("nodes", json!({ "name": "Face", "mesh": 0 }));
    file.0["extensionsUsed"] = json!(["VRM"]);
    file.0["extensions"]["VRM"] = json!({
        "meta": { "licenseName": "CC0" },
        "humanoid": { "humanBones": bones },
        "blendShapeMaster": { "blendShapeGroups": [{ "presetName": "joy", "binds": [{ "mesh": 0, "index": 0, "weight": 50 }] }] },
        "secondaryAnimation": { "boneGroups": [{ "bones": [4] }] },
    });
    file
}

/// The model walking a metre forward with its left arm raised, smiling, and moving what VRMA cannot hold.
pub fn playing() -> Asset {
    let mut asset = model().read();
    let (skeleton, second) = (&asset.scene.skeleton, || std::sync::Arc::from([0.0, 1.0]));
    let mut joints = vec![JointTracks::default(); skeleton.len()];
    joints[0].translation = Some(Track::linear(second(), vec![Vec3::Y, Vec3::new(0.0, 1.0, -1.0)]));
    for name in ["leftUpperArm", "leftEye", "tail"] {
        joints[skeleton.find(name).unwrap()].rotation =
            Some(Track::constant(Quat::from_rotation_z(-90f32.to_radians())));
    }
    let curves = vec![Curve {
        name: "happy".into(),
        target: CurveTarget::Expression,
        track: Track::linear(second(), vec![0.0, 1.0]),
    }];
    asset.scene.clips.push(Clip { name: "walk".into(), duration: 1.0, fps: 10.0, joints, curves });
    asset
}

#[test]
fn old_thumb_names_shift_and_the_old_version_faces_backwards() {
    let scene = model().read().scene;
    let named = |role: &str| scene.skeleton.name(scene.hints.roles[role]);
    assert_eq!(
        [named("leftThumbMetacarpal"), named("leftThumbProximal")],
        ["leftThumbProximal", "leftThumbIntermediate"]
    );
    assert_eq!(scene.hints.forward, Some(Axis::NegZ));
}

#[test]
fn a_vrma_faces_forward_with_the_same_arm_raised_and_reports_what_it_drops() {
    let written = write(Format::Vrma, &playing(), false);
    says(&written.warnings[0], &["\"leftEye\"", "\"tail\""]);
    assert_eq!(json_of(&written.bytes)["extensions"]["VRMC_vrm_animation"]["specVersion"], "1.0");
    let back = read("a.vrma", written.bytes);
    near(place(&back, "leftHand", 1.0), [0.25, 1.75, 1.0]);
    assert!(!back.scene.hints.roles.contains_key("leftEye"));
    assert_eq!(curve(&back, "happy", 0.5), (CurveTarget::Expression, 0.5));
    let happy = back.scene.skeleton.find("happy").unwrap();
    assert!(
        back.scene.skeleton.joints()[happy].kind == JointKind::Other && back.scene.clips[0].joints[happy].is_empty()
    );
}

#[test]
fn a_vrma_rests_unrotated_in_a_t_pose_in_metres_on_the_floor() {
    let mut asset = playing();
    let (t_pose, roles) = (asset.scene.skeleton.rest_pose(), std::mem::take(&mut asset.scene.hints.roles));
    let (arm, mut lowered) = (roles["rightUpperArm"], t_pose[roles["rightUpperArm"]]);
    lowered.rotation = Quat::from_rotation_z(-90f32.to_radians());
    asset.scene.skeleton.set_rest(arm, lowered);
    let space = Space { up: Axis::Y, forward: Axis::NegZ, unit: 2.0 };
    let options = WriteOptions {
        space: Some(space),
        humanoid: Some(Humanoid { roles, t_pose, floor: 0.2 }),
        ..Default::default()
    };
    let back =
        read("a.vrma", rigcast_formats::write(Format::Vrma, &asset, &asset.scene.clips, &options).unwrap().bytes);
    let skeleton = &back.scene.skeleton;
    assert!(
        skeleton.joints().iter().all(|joint| (joint.rest.rotation, joint.rest.scale) == (Quat::IDENTITY, Vec3::ONE))
    );
    near(skeleton.rest_world()[back.scene.hints.roles["rightHand"]].translation.into(), [-1.5, 2.3, 0.0]);
    near(place(&back, "rightHand", 0.0), [-0.5, 1.3, 0.0]);
}

#[test]
fn a_missing_required_bone_is_named() {
    let mut asset = playing();
    asset.scene.hints.roles.remove("rightFoot");
    says(
        &rigcast_formats::write(Format::Vrma, &asset, &[], &WriteOptions::default()).unwrap_err().0,
        &["\"rightFoot\""],
    );
}

#[test]
fn expression_weights_are_clamped() {
    let mut file = Gltf::new(json!([{}, {}]));
    file.keys(0, "translation", "LINEAR", &[0.0], &[3.0, 0.0, 0.0]);
    file.0["extensions"]["VRMC_vrm_animation"] =
        json!({ "expressions": { "custom": { "wink": { "node": 0 } } }, "lookAt": { "node": 1 } });
    assert_eq!(curve(&file.read(), "wink", 0.0), (CurveTarget::Expression, 1.0));
    assert!(file.read().scene.skeleton.joints().iter().all(|joint| joint.kind == JointKind::Other));
}

#[test]
fn a_vrm_keeps_its_extensions_and_its_springs_get_no_keys() {
    let written = write(Format::Glb, &playing(), true);
    let json = json_of(&written.bytes);
    assert_eq!((&json["extensions"], &json["nodes"]), (&model().0["extensions"], &model().0["nodes"]));
    assert!(json["animations"][0]["channels"].as_array().unwrap().iter().all(|channel| channel["target"]["node"] != 4));
    says(&written.warnings[0], &["spring", "\"tail\""]);
}

#[test]
fn expressions_reach_a_vrms_own_morph_targets_in_every_format() {
    for format in [Format::Glb, Format::Fbx, Format::Usdz] {
        assert_eq!(curve(&through(format, &playing()), "grin", 1.0), (CurveTarget::Morph, 0.5), "{format:?}");
    }
}
