//! Bodies that are no humanoids.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use rigcast_anim::Axis;
use rigcast_autorig::BodyPlan;
use rigcast_rig::RigSpec;

use crate::corpus;
use crate::disguise::Case;
use crate::sketch::{MIXAMO, Sketch};

/// Its joints are named as a person's, as HumanIK has them.
pub fn dog() -> Sketch {
    Sketch::default()
        .run("", "Hips", &[[0.0, 0.6, -0.3]])
        .line("Hips", "Spine,Spine1,Spine2", [0.0, 0.62, -0.15], [0.0, 0.62, 0.25])
        .run("Spine2", "Neck,Head,Jaw", &[[0.0, 0.68, 0.35], [0.0, 0.8, 0.45], [0.0, 0.76, 0.52]])
        .run("Head", "{Left}Ear,{Left}Ear_End", &[[0.05, 0.86, 0.44], [0.07, 0.94, 0.43]])
        .line("Hips", "Tail1,Tail2,Tail3", [0.0, 0.62, -0.38], [0.0, 0.7, -0.65])
        .run(
            "Spine2",
            "{Left}Arm,{Left}ForeArm,{Left}Hand",
            &[[0.09, 0.55, 0.28], [0.09, 0.3, 0.22], [0.09, 0.04, 0.26]],
        )
        .run(
            "Hips",
            "{Left}UpLeg,{Left}Leg,{Left}Foot",
            &[[0.09, 0.56, -0.3], [0.09, 0.36, -0.22], [0.09, 0.18, -0.38]],
        )
        .run("{Left}Foot", "{Left}ToeBase", &[[0.09, 0.03, -0.34]])
}

fn goals(rig: &RigSpec) -> Vec<String> {
    let left = rig.chains.iter().filter(|(name, chain)| chain.goal && name.starts_with("Left"));
    left.map(|(name, chain)| format!("{name} {}..{}", chain.from, chain.to)).collect()
}

/// The same plan, axes and feet, with no names and however it lies.
fn assert_steady(case: &Case, plan: BodyPlan) {
    let rig = case.detect().rig;
    assert_eq!((BodyPlan::of(&rig), rig.up, rig.forward), (plan, Axis::Y, Axis::Z));
    let feet = |case: &Case| {
        let (rig, skeleton) = (case.detect().rig, &case.scene.skeleton);
        let name = |label: &str| case.true_names.get(skeleton.find(label).unwrap()).cloned().unwrap_or(label.into());
        rig.chains.values().filter(|chain| chain.goal).map(|chain| name(&chain.to)).collect::<Vec<_>>()
    };
    for (turn, up, forward) in
        [(Quat::from_rotation_y(PI), Axis::Y, Axis::NegZ), (Quat::from_rotation_x(FRAC_PI_2), Axis::Z, Axis::NegY)]
    {
        let turned = case.under(turn, Vec3::splat(100.0)).scrambled(2);
        let rig = turned.detect().rig;
        assert_eq!((BodyPlan::of(&rig), rig.up, rig.forward, feet(&turned)), (plan, up, forward, feet(case)));
    }
}

#[test]
fn a_quadruped_with_a_persons_names_is_a_quadruped() {
    assert_steady(&dog().case(), BodyPlan::Legged { pairs: 2, wings: false });
    let rig = dog().case().detect().rig;
    assert_eq!(goals(&rig), ["LeftLegA LeftArm..LeftHand", "LeftLegB LeftUpLeg..LeftToeBase"]);
    let ends = ["Spine", "Neck", "Head", "Tail"].map(|chain| &*rig.chains[chain].to);
    assert_eq!(ends, ["Spine2", "Neck", "Head", "Tail3"]);
}

#[test]
fn a_hierarchy_that_starts_mid_back_has_a_half_to_each_side() {
    let sketch = dog().hang("Spine", "").hang("Hips", "Spine");
    let rig = sketch.case().detect().rig;
    assert_eq!(goals(&rig), goals(&dog().case().detect().rig));
    assert_eq!((&*rig.pelvis, &*rig.chains["Rump"].to, &*rig.chains["Tail"].from), ("Spine", "Hips", "Tail1"));
}

#[test]
fn paws_on_ik_controls_follow_their_legs() {
    let sketch = dog()
        .run("", "root", &[[0.0; 3]])
        .hang("Hips", "root")
        .hang("{Left}Hand", "root")
        .hang("{Left}ToeBase", "root");
    let rig = sketch.skinned(|name| name != "root").detect().rig;
    assert_eq!(goals(&rig), goals(&dog().case().detect().rig));
    assert_eq!((&*rig.follows["LeftHand"], rig.root.as_deref()), ("LeftForeArm", Some("root")));
}

#[test]
fn a_dragon_has_four_legs_and_wings() {
    let dragon = dog().line("Spine1", "a_{l},b_{l},c_{l},d_{l}", [0.06, 0.7, 0.1], [1.2, 0.9, 0.0]);
    assert_steady(&dragon.case(), BodyPlan::Legged { pairs: 2, wings: true });
}

#[test]
fn a_centaur_stands_on_four_legs() {
    let centaur = Sketch::humanoid(MIXAMO)
        .run("", "Rump,Barrel", &[[0.0, 0.96, -0.9], [0.0, 0.96, -0.45]])
        .hang("Hips", "Barrel")
        .run(
            "Rump",
            "a_{l},b_{l},c_{l},d_{l}",
            &[[0.1, 0.9, -0.9], [0.1, 0.6, -0.8], [0.1, 0.3, -1.0], [0.1, 0.03, -0.95]],
        );
    assert_eq!(BodyPlan::of(&centaur.case().detect().rig), BodyPlan::Legged { pairs: 2, wings: false });
}

#[test]
fn a_lone_run_of_joints_is_a_spine() {
    let rig = Sketch::default().line("", "a,b,c,d,e", [0.0; 3], [0.0, 1.0, 0.0]).case().detect().rig;
    assert_eq!((BodyPlan::of(&rig), rig.chains.contains_key("Spine")), (BodyPlan::Legless, true));
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn real_creatures_get_their_legs() {
    let legged = |pairs: usize, wings: bool| BodyPlan::Legged { pairs, wings };
    let creatures: [(&str, BodyPlan, &[&str]); 5] = [
        ("khronos_fox", legged(2, false), &["b_LeftHand_011", "b_LeftFoot02_018"]),
        ("m2m_horse", legged(2, false), &["front_leg_foot_l", "back_leg_foot_l"]),
        ("m2m_bird", legged(1, true), &["Foot_L"]),
        ("m2m_spider", legged(4, false), &["leg_a_tip_l", "leg_b_tip_l", "leg_c_tip_l", "leg_d_tip_l"]),
        ("m2m_snake", BodyPlan::Legless, &[]),
    ];
    for (name, plan, feet) in creatures {
        let scene = corpus::scene(&format!("creatures/{name}.glb"));
        let case = Case::new(scene, Default::default());
        let found = goals(&case.detect().rig);
        assert_eq!(found.iter().map(|goal| goal.split_once("..").unwrap().1).collect::<Vec<_>>(), feet);
        if plan != BodyPlan::Legless {
            assert_steady(&case, plan);
            assert_steady(&case.clone().without_meshes().without_clips(), plan);
        }
        assert_eq!(BodyPlan::of(&case.scrambled(1).detect().rig), plan);
    }
}
