//! `RIGCAST_BODIES=40` tries more of each kind. With `RIGCAST_KEEP=DIR` the results are left there, to be looked at.

use glam::Vec3;

use super::generator::{Body, Oddity};
use super::{frames, load, save};
use crate::harness::{Run, Sandbox, repository};

fn median(mut values: Vec<f32>) -> f32 {
    values.sort_by(f32::total_cmp);
    values[values.len() / 2]
}

fn correlation(a: &[f32], b: &[f32]) -> f32 {
    let centred = |values: &[f32]| -> Vec<f32> {
        values.iter().map(|value| value - values.iter().sum::<f32>() / values.len() as f32).collect()
    };
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let (a, b) = (centred(a), centred(b));
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt().max(1e-9)
}

fn ensure(holds: bool, fault: String) -> Result<(), String> {
    holds.then_some(()).ok_or(fault)
}

/// Judged on the skin's bones by the part that the generator gave them, whatever the product took them for.
fn judge(oddity: Oddity, body: &Body, sandbox: &Sandbox) -> Result<(), String> {
    let (source, result) = (load(sandbox, "walk.glb"), load(sandbox, "out.glb"));
    let (source_frames, frames) = (frames(&source), frames(&result));
    let path = |parts: &[&str], end: usize| -> Option<Vec<Vec3>> {
        let (joint, ends) = body.bone(parts)?;
        let mut bindings = body.scene.meshes.iter().flat_map(|mesh| &mesh.skin);
        let bind_scale = if oddity == Oddity::BindPoseAtOtherScale { 100.0 } else { 1.0 };
        let point = body.to_design.inverse().transform_point3(ends[end]);
        let local = match bindings.find(|binding| binding.joint == joint) {
            Some(binding) => binding.mesh_to_joint.transform_point3(point * bind_scale),
            None => body.scene.skeleton.rest_world()[joint].inverse().transform_point3(point),
        };
        let joint = result.skeleton.find(body.scene.skeleton.name(joint))?;
        Some(frames.iter().map(|world| (body.to_design * world[joint]).transform_point3(local)).collect())
    };
    let direction = |parts: &[&str]| -> Option<Vec<Vec3>> {
        Some(path(parts, 1)?.iter().zip(path(parts, 0)?).map(|(tail, head)| (tail - head).normalize()).collect())
    };
    let source_swing = |from: &str, to: &str| -> Vec<f32> {
        let [from, to] = [from, to].map(|name| source.skeleton.find(name).unwrap());
        source_frames.iter().map(|world| (world[to].translation - world[from].translation).normalize().z).collect()
    };
    for (side, word) in [("L", "Left"), ("R", "Right")] {
        let limbs = [
            ("arm", [format!("upper_arm.{side}"), String::new()], ["UpperArm", "LowerArm"]),
            ("leg", [format!("thigh+D.{side}"), format!("thigh.{side}")], ["UpperLeg", "Foot"]),
        ];
        for (limb, [first, second], [from, to]) in limbs {
            let Some(bone) = direction(&[&first, &second]) else { continue };
            let swing: Vec<f32> = bone.iter().map(|direction| direction.z).collect();
            let likeness = correlation(&swing, &source_swing(&format!("{word}{from}"), &format!("{word}{to}")));
            let range = swing.iter().fold(f32::MIN, |a, &b| a.max(b)) - swing.iter().fold(f32::MAX, |a, &b| a.min(b));
            ensure(likeness > 0.5 && range > 0.25, format!("{word} {limb} swings by {range}, {likeness} in step"))?;
            let hang = median(bone.iter().map(|direction| direction.y).collect());
            ensure(hang < -0.7, format!("{word} {limb} does not hang: {hang}"))?;
        }
        if let Some(forearm) = direction(&[&format!("forearm.{side}"), &format!("gun.{side}")]) {
            let outward = median(forearm.iter().map(|direction| direction.x.abs()).collect());
            ensure(outward < 0.45, format!("the {word} forearm points sideways: {outward}"))?;
        }
        if oddity == Oddity::Digitigrade {
            let [shin, foot] = ["shin", "foot"].map(|part| direction(&[&format!("{part}.{side}")]).unwrap());
            let bend = shin.iter().zip(foot).map(|(shin, foot)| shin.cross(foot).x).fold(f32::MIN, f32::max);
            ensure(bend < 0.0, format!("the {word} hock turns over: {bend}"))?;
        }
    }
    let apart = |a: &str, b: &str| {
        Some(path(&[a], 0)?.iter().zip(path(&[b], 0)?).map(|(a, b)| a.distance(b)).fold(0.0, f32::max))
    };
    let joined = [("Prop1", "hand.R", 0.1), ("upper_arm+_coat.L", "upper_arm.L", 0.002), ("hips", "thigh.L", 0.17)];
    for (a, b, most) in joined {
        ensure(apart(a, b).is_none_or(|gap| gap < most), format!("{a} leaves {b}: {:?}", apart(a, b)))?;
    }
    if oddity == Oddity::ArmsOnly {
        return Ok(());
    }
    let (hips, head) = (path(&["hips"], 0).unwrap(), path(&["head"], 1).unwrap());
    let travel = hips[hips.len() - 1] - hips[0];
    ensure(travel.z > 0.5 && travel.x.abs() < 0.1, format!("it travels {travel}"))?;
    let stature = median(head.iter().map(|top| top.y).collect()) / body.height;
    ensure((0.88..1.03).contains(&stature), format!("it is {stature} of its height"))?;
    if oddity != Oddity::LegsOutsideSkin {
        let lowest = |world: &Vec<_>| {
            let points = result.meshes.iter().flat_map(|mesh| mesh.posed_positions(world));
            points.map(|point| body.to_design.transform_point3(point).y).fold(f32::MAX, f32::min)
        };
        let soles: Vec<f32> = frames.iter().map(lowest).collect();
        let worst = soles.iter().fold(0.0, |worst: f32, sole| worst.max(sole.abs()));
        ensure(worst < 0.03, format!("its soles are up to {worst} m from the floor"))?;
    }
    Ok(())
}

fn walks(oddity: Oddity) {
    let sandbox = Sandbox::empty();
    sandbox.copy_in(repository().join("assets/clips/walk.glb"), "walk.glb");
    let count = std::env::var("RIGCAST_BODIES").map_or(5, |count| count.parse().unwrap());
    let mut faults = Vec::new();
    for seed in (0..count).map(|number| 1000 * oddity as u64 + number) {
        let body = Body::new(oddity, seed);
        save(&sandbox, "body.glb", &body.scene);
        let Run { code, stderr, .. } = sandbox.run(&["retarget", "walk.glb", "body.glb", "-o", "out.glb"]);
        let verdict = ensure(code == Some(0), "refused".into()).and_then(|()| judge(oddity, &body, &sandbox));
        if let Some(folder) = std::env::var_os("RIGCAST_KEEP") {
            for file in ["body.glb", "out.glb"].into_iter().filter(|file| sandbox.exists(file)) {
                std::fs::copy(
                    sandbox.path(file),
                    std::path::Path::new(&folder).join(format!("{oddity:?}-{seed}-{file}")),
                )
                .unwrap();
            }
        }
        let example = body.scene.skeleton.name(4);
        faults.extend(verdict.err().map(|fault| format!("seed {seed}, names like {example}: {fault}\n{stderr}")));
    }
    assert!(faults.is_empty(), "{} of {count}:\n{}", faults.len(), faults.join(""));
}

macro_rules! walking {
    ($($test:ident: $oddity:ident,)*) => { $(#[test] fn $test() { walks(Oddity::$oddity) })* };
}

walking! {
    a_plain_body: None,
    limbs_of_one_bone: OneBoneLimbs,
    limbs_of_two_bones: TwoBoneLimbs,
    a_missing_hand: MissingHand,
    a_gun_for_a_forearm: GunForearm,
    weightless_end_leaves: EndLeaves,
    digitigrade_legs: Digitigrade,
    deform_legs_beside_control_legs: DeformLegs,
    a_flat_hierarchy: FlatHierarchy,
    first_person_arms: ArmsOnly,
    legs_that_no_mesh_is_bound_to: LegsOutsideSkin,
    a_bind_pose_at_another_scale: BindPoseAtOtherScale,
    uneven_scale_above_the_body: UnevenScale,
    an_elbow_kinked_sideways: SidewaysElbow,
    a_coat_on_its_own_skeleton: Coat,
    a_prop_bone_beside_the_pelvis: PropBesidePelvis,
}

#[test]
fn a_mesh_that_no_joint_moves_is_pointed_out() {
    let (sandbox, mut scene) = (Sandbox::samples(), Body::new(Oddity::None, 1).scene);
    let mesh = &mut scene.meshes[0];
    (mesh.skin, mesh.influences, mesh.weights) = Default::default();
    save(&sandbox, "statue.glb", &scene);
    sandbox
        .run(&["retarget", "assets/clips/walk.glb", "statue.glb", "-o", "out.glb"])
        .says("no joint of the rig moves the mesh");
}

#[test]
fn a_workspace_finds_the_same_rig_as_one_shot_and_its_review_finds_no_fault_in_it() {
    let oddities = [
        Oddity::TwoBoneLimbs,
        Oddity::OneBoneLimbs,
        Oddity::MissingHand,
        Oddity::Digitigrade,
        Oddity::Coat,
        Oddity::ArmsOnly,
    ];
    let sandbox = Sandbox::empty();
    sandbox.copy_in(repository().join("assets/clips/walk.glb"), "walk.glb");
    for oddity in oddities {
        save(&sandbox, &format!("bodies/{oddity:?}.glb"), &Body::new(oddity, 7).scene);
    }
    sandbox.run(&["init", "game", "--source", "walk.glb", "--target", "bodies"]).ok();
    let review = sandbox.run(&["-C", "game", "review", "--json"]).json();
    for job in review["jobs"].as_array().unwrap() {
        let in_rig =
            |finding: &&serde_json::Value| ["asset", "chain", "pose"].iter().any(|layer| finding["layer"] == *layer);
        assert_eq!(job["findings"].as_array().unwrap().iter().find(in_rig), None, "{}", job["output"]);
    }
    for oddity in oddities {
        sandbox.run(&["retarget", "walk.glb", &format!("bodies/{oddity:?}.glb"), "-o", "once.glb"]).ok();
        let built = load(&sandbox, &format!("game/out/{oddity:?}/walk.glb"));
        assert!(built.clips == load(&sandbox, "once.glb").clips, "{oddity:?}");
    }
}
