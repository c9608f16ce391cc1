//! Each mistake is seeded into good set-ups, and the layer that owns it must come first.

use glam::{Quat, Vec3};
use rigcast_anim::{Axis, Joint, JointKind, Scene, Skeleton, Transform};
use rigcast_review::Layer::{self, Asset, Chain, Contact, Pose, Root};
use rigcast_review::{model_world, op_type};
use rigcast_rig::{ChainSource, RigSpec, joint_labels};
use rigcast_samples::{CLIPS, Mannequin, Motion, Proportions};
use serde_json::json;

use crate::setup::{Case, bind, from_corpus, rig_of};

type Mistake = (&'static str, Layer, fn(&mut Case));

const MISTAKES: [Mistake; 25] = [
    ("faces backwards", Asset, |case| case.rig.forward = Axis::nearest(-case.rig.forward.vector())),
    ("faces sideways", Asset, |case| {
        case.rig.forward = Axis::nearest(case.rig.up.vector().cross(case.rig.forward.vector()))
    }),
    ("wrong up axis", Asset, |case| {
        (case.rig.up, case.rig.forward) = (case.rig.forward, Axis::nearest(-case.rig.up.vector()))
    }),
    ("centimetres as metres", Asset, |case| case.rig.unit *= 100.0),
    ("source's metres as centimetres", Asset, |case| case.source_rig.unit /= 100.0),
    ("uneven scale above the skeleton", Asset, |case| scale_all(&mut case.target, Vec3::new(1.0, 1.4, 1.0))),
    ("no pelvis op", Root, |case| case.stack.op.retain(|op| op_type(&op.0) != "pelvis")),
    ("pelvis op off", Root, |case| case.set("pelvis", "enabled", json!(false))),
    ("no travel", Root, |case| case.set("pelvis", "scale_horizontal", json!(0))),
    ("twice the travel", Root, |case| case.set("pelvis", "scale_horizontal", json!(2))),
    ("pelvis too low", Root, |case| {
        case.set("pelvis", "offset", json!([0, -0.3 * bind(&case.rig, &case.target).leg_length(), 0]))
    }),
    ("pelvis turned", Root, |case| case.set("pelvis", "rotation_offset", json!([0, 45, 0]))),
    ("no fk op", Chain, |case| case.stack.op.retain(|op| op_type(&op.0) != "fk")),
    ("arm not mapped", Chain, |case| _ = case.map.chains.insert("LeftArm".into(), ChainSource::SameName(false))),
    ("leg not mapped", Chain, |case| _ = case.map.chains.insert("RightLeg".into(), ChainSource::SameName(false))),
    ("legs crossed in the map", Chain, |case| drive(case, &[("LeftLeg", "RightLeg"), ("RightLeg", "LeftLeg")])),
    ("arm driven by a leg", Chain, |case| drive(case, &[("LeftArm", "LeftLeg")])),
    ("sides swapped in the rig", Chain, |case| swap_sides(&mut case.rig)),
    ("chain misnamed", Chain, |case| {
        let arm = case.rig.chains.shift_remove("RightArm").unwrap();
        case.rig.chains.insert("ArmRight".into(), arm);
    }),
    ("arm ends at the elbow", Chain, |case| {
        let elbow = bind(&case.rig, &case.target).chain_joints("LeftArm").unwrap()[1];
        case.rig.chains["LeftArm"].to = joint_labels(&case.target.skeleton)[elbow].clone();
    }),
    ("A-pose for T-pose", Pose, |case| pose(case, &[("LeftArm", Vec3::Z, -45.0), ("RightArm", Vec3::Z, 45.0)])),
    ("one arm forward", Pose, |case| pose(case, &[("RightArm", Vec3::Y, 25.0)])),
    ("legs splayed", Pose, |case| pose(case, &[("LeftLeg", Vec3::Z, 22.0), ("RightLeg", Vec3::Z, -22.0)])),
    ("plain fk", Contact, |case| *case = case.clone().with_fk()),
    ("plant op off", Contact, |case| case.set("plant", "enabled", json!(false))),
];

fn drive(case: &mut Case, pairs: &[(&str, &str)]) {
    case.map.chains.extend(pairs.iter().map(|&(target, source)| (target.into(), ChainSource::Chain(source.into()))));
}

fn swap_sides(rig: &mut RigSpec) {
    let other = |name: &str| {
        name.strip_prefix("Left").map_or_else(|| name.replace("Right", "Left"), |rest| format!("Right{rest}"))
    };
    rig.chains = rig.chains.drain(..).map(|(name, chain)| (other(&name), chain)).collect();
}

/// Hangs the whole scene from a new, scaled node.
fn scale_all(scene: &mut Scene, scale: Vec3) {
    let top = Joint {
        name: "scaled".into(),
        parent: None,
        rest: Transform { scale, ..Transform::IDENTITY },
        kind: JointKind::Other,
    };
    let below = scene
        .skeleton
        .joints()
        .iter()
        .map(|joint| Joint { parent: Some(joint.parent.map_or(0, |parent| parent + 1)), ..joint.clone() });
    scene.skeleton = Skeleton::try_from([top].into_iter().chain(below).collect::<Vec<_>>()).unwrap();
    for mesh in &mut scene.meshes {
        mesh.node += 1;
        mesh.skin.iter_mut().for_each(|binding| binding.joint += 1);
    }
}

/// Names a pose that is the T-pose with some chains turned about axes of model space.
fn pose(case: &mut Case, rotations: &[(&str, Vec3, f32)]) {
    let who = bind(&case.rig, &case.target);
    let mut locals = who.posed(&who.t_pose());
    let world = model_world(&who, &locals);
    for &(chain, axis, degrees) in rotations {
        let joint = who.chain_joints(chain).unwrap()[0];
        locals[joint].rotation *=
            Quat::from_axis_angle(world[joint].inverse().transform_vector3(axis).normalize(), degrees.to_radians());
    }
    case.rig.poses.insert("seeded".into(), who.pose_from(&locals));
    case.map.target_pose = "seeded".into();
}

fn complaints(case: &Case) -> Vec<String> {
    case.diagnoses().unwrap().into_iter().map(|diagnosis| diagnosis.message).collect()
}

/// A mistake that raises nothing, or stops the build, counts as a miss.
fn prove(good: &[(&str, Case)]) {
    let mut misses = Vec::new();
    for (name, case) in good {
        assert_eq!(complaints(case), [""; 0], "the clean set-up of {name}");
        for (mistake, layer, seed) in MISTAKES {
            let mut seeded = case.clone();
            seed(&mut seeded);
            let first = seeded
                .diagnoses()
                .map(|diagnoses| diagnoses.into_iter().next().map(|first| (first.cause.layer, first.message)));
            if !matches!(first, Ok(Some((found, _))) if found == layer) {
                misses.push(format!("{name}, {mistake}: {first:?}"));
            }
        }
    }
    let total = good.len() * MISTAKES.len();
    println!("the right layer came first in {} of {total} cases; missed: {misses:#?}", total - misses.len());
    assert!(misses.len() * 10 <= total);
}

#[test]
fn the_right_layer_comes_first_on_the_samples() {
    // Plain FK is no mistake on a target of the source's own build, so the actor is given another.
    let actor = Mannequin {
        proportions: Proportions { thigh: 0.5, shin: 0.42, foot: 0.2, ..Proportions::ADULT },
        ..Mannequin::ACTOR
    };
    let walk = || (actor.performing(Motion::Walk), rig_of(actor));
    prove(&Mannequin::CHARACTERS.map(|(name, who)| (name, Case::new(walk(), (who.character(), rig_of(who))))));
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn the_right_layer_comes_first_on_real_rigs() {
    let mut walk = from_corpus("motion/cmu_12_01_walk.bvh");
    walk.0.clips[0].duration = 2.0;
    let files = ["m2m_female.glb", "mannequiny.glb", "cool_loops.vrm", "kenney_character.fbx"];
    prove(&files.map(|file| (file, Case::new(walk.clone(), from_corpus(&format!("characters/{file}"))))));
}

#[test]
fn clean_set_ups_raise_nothing() {
    for (name, who) in [("tall", Mannequin::TALL), ("stout", Mannequin::STOUT)] {
        for motion in CLIPS.into_iter().chain([Motion::LongStride, Motion::DeepCrouch, Motion::WideReach]) {
            assert_eq!(complaints(&Case::sample(motion, who)), [""; 0], "{motion:?} on {name}");
        }
    }
}
