//! A skeleton of each family, with its oddities: found by name, and by shape alone.

use glam::Vec3;
use rigcast_rig::RigSpec;

use crate::disguise::{Case, assert_all};
use crate::sketch::{MIXAMO, Names, Sketch, UNREAL};

const DIGITS: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Pinky"];

fn plain(hips: &'static str, spine: &'static str, head: &'static str, arm: &'static str, leg: &'static str) -> Sketch {
    Sketch::humanoid(Names { hips, spine, head, arm, leg })
}

fn on_root(sketch: Sketch, root: &str, hips: &str) -> Sketch {
    sketch.run("", root, &[[0.0; 3]]).hang(hips, root)
}

pub fn mixamo() -> Sketch {
    Sketch::humanoid(MIXAMO)
        .fingers("{Left}Hand", |digit, joint| (joint > 0).then(|| format!("{{Left}}Hand{}{joint}", DIGITS[digit])))
        .run("Head", "HeadTop_End", &[[0.0, 1.8, 0.02]])
        .run("{Left}ToeBase", "{Left}Toe_End", &[[0.09, 0.02, 0.18]])
}

pub fn unreal(five: bool) -> Sketch {
    let newer = Names { spine: "spine_01,spine_02,spine_03,spine_04,spine_05", head: "neck_01,neck_02,head", ..UNREAL };
    let finger = |digit: usize, joint: usize| match joint {
        0 => five.then(|| format!("{}_metacarpal_{{l}}", DIGITS[digit].to_lowercase())),
        1..4 => Some(format!("{}_0{joint}_{{l}}", DIGITS[digit].to_lowercase())),
        _ => None,
    };
    let mut sketch = on_root(Sketch::humanoid(if five { newer } else { UNREAL }), "root", "pelvis");
    for (bone, next) in [("upperarm", "lowerarm"), ("lowerarm", "hand"), ("thigh", "calf"), ("calf", "foot")] {
        for twist in 1..2 + u8::from(five) {
            let [name, from, to] = [format!("{bone}_twist_0{twist}"), bone.into(), next.into()].map(|n| n + "_{l}");
            sketch = sketch.along(&name, &from, &to, f32::from(twist) / 3.0);
        }
    }
    sketch
        .fingers("hand_{l}", finger)
        .run("root", "ik_foot_root", &[[0.0; 3]])
        .run("ik_foot_root", "ik_foot_{l}", &[[0.09, 0.09, -0.02]])
        .run("root", "ik_hand_root,ik_hand_gun", &[[0.0; 3], [-0.72, 1.44, -0.02]])
        .run("ik_hand_gun", "ik_hand_{l}", &[[0.72, 1.44, -0.02]])
}

fn metahuman() -> Sketch {
    let mut sketch = unreal(true).run("head", "FACIAL_C_FacialRoot", &[[0.0, 1.61, 0.0]]);
    for (bone, next) in [("upperarm", "lowerarm"), ("lowerarm", "hand"), ("thigh", "calf"), ("calf", "foot")] {
        let root = format!("{bone}_correctiveRoot_{{l}}");
        sketch = sketch.along(&root, &format!("{bone}_{{l}}"), &format!("{next}_{{l}}"), 0.0);
        for (way, offset) in [("fwd", Vec3::Z), ("bck", Vec3::NEG_Z), ("in", Vec3::NEG_Y)] {
            let place = sketch.at(&root) + offset * 0.05;
            sketch = sketch.run(&root, &format!("{bone}_{way}_{{l}}"), &[place.to_array()]);
        }
    }
    for patch in 0..120 {
        let (x, y) = (0.005 + 0.006 * (patch % 10) as f32, 1.58 + 0.012 * (patch / 10) as f32);
        let names = format!("FACIAL_{{L}}_Skin{patch},FACIAL_{{L}}_12IPV_Skin{patch}");
        sketch = sketch.run("FACIAL_C_FacialRoot", &names, &[[x, y, 0.09], [x, y, 0.1]]);
    }
    sketch.run("ball_{l}", "bigtoe_01_{l},bigtoe_02_{l}", &[[0.07, 0.02, 0.13], [0.07, 0.02, 0.16]])
}

fn genesis_8() -> Sketch {
    let (spine, head) = ("abdomenLower,abdomenUpper,chestLower,chestUpper", "neckLower,neckUpper,head");
    plain("hip", spine, head, "{l}Collar,{l}ShldrBend,{l}ForearmBend,{l}Hand", "{l}ThighBend,{l}Shin,{l}Foot,{l}Toe")
        .run("hip", "pelvis", &[[0.0, 0.98, 0.0]])
        .hang("{l}ThighBend", "pelvis")
        .within("{l}ShldrTwist", "{l}ShldrBend", "{l}ForearmBend", 0.45)
        .within("{l}ForearmTwist", "{l}ForearmBend", "{l}Hand", 0.45)
        .within("{l}ThighTwist", "{l}ThighBend", "{l}Shin", 0.45)
        .within("{l}Metatarsals", "{l}Foot", "{l}Toe", 0.2)
        .run("chestLower", "{l}Pectoral", &[[0.05, 1.3, 0.03]])
        .run("head", "{l}Eye", &[[0.03, 1.68, 0.08]])
        .expect("{left}Eye", "{l}Eye")
        .fingers("{l}Hand", |digit, joint| match joint {
            0 => Some(format!("{{l}}Carpal{digit}")),
            1..4 => Some(format!("{{l}}{}{joint}", DIGITS[digit].replace("Middle", "Mid"))),
            _ => None,
        })
}

fn genesis_9() -> Sketch {
    let (arm, leg) = ("{l}_shoulder,{l}_upperarm,{l}_forearm,{l}_hand", "{l}_thigh,{l}_shin,{l}_foot,{l}_toes");
    plain("hip", "spine1,spine2,spine3,spine4", "neck1,neck2,head", arm, leg)
        .run("hip", "pelvis", &[[0.0, 0.98, 0.0]])
        .hang("{l}_thigh", "pelvis")
        .along("{l}_upperarmtwist1", "{l}_upperarm", "{l}_forearm", 0.3)
        .along("{l}_forearmtwist1", "{l}_forearm", "{l}_hand", 0.6)
}

fn reallusion() -> Sketch {
    let (arm, leg) = ("{L}_Clavicle,{L}_Upperarm,{L}_Forearm,{L}_Hand", "{L}_Thigh,{L}_Calf,{L}_Foot,{L}_ToeBase");
    on_root(plain("Hip", "Waist,Spine01,Spine02", "NeckTwist01,NeckTwist02,Head", arm, leg), "BoneRoot", "Hip")
        .run("Hip", "Pelvis", &[[0.0, 0.96, 0.0]])
        .hang("{L}_Thigh", "Pelvis")
        .line("{L}_Upperarm", "{L}_UpperarmTwist01,{L}_UpperarmTwist02", [0.18, 1.44, -0.02], [0.32, 1.44, -0.025])
        .along("{L}_ElbowShareBone", "{L}_Forearm", "{L}_Hand", 0.0)
        .along("{L}_ToeBaseShareBone", "{L}_Foot", "{L}_ToeBase", 1.0)
        .run("Head", "FacialBone,JawRoot", &[[0.0, 1.61, 0.0], [0.0, 1.62, 0.03]])
        .run("FacialBone", "{L}_Eye", &[[0.03, 1.68, 0.08]])
}

/// Only the deform bones, which an export leaves in pieces under the root.
pub fn rigify() -> Sketch {
    let arm = "DEF-shoulder.{L},DEF-upper_arm.{L},DEF-forearm.{L},DEF-hand.{L}";
    let leg = "DEF-thigh.{L},DEF-shin.{L},DEF-foot.{L},DEF-toe.{L}";
    let (spine, head) = ("DEF-spine.001,DEF-spine.002,DEF-spine.003", "DEF-spine.004,DEF-spine.005,DEF-spine.006");
    on_root(plain("DEF-spine", spine, head, arm, leg), "root", "DEF-spine")
        .within("DEF-upper_arm.{L}.001", "DEF-upper_arm.{L}", "DEF-forearm.{L}", 0.5)
        .within("DEF-forearm.{L}.001", "DEF-forearm.{L}", "DEF-hand.{L}", 0.5)
        .within("DEF-thigh.{L}.001", "DEF-thigh.{L}", "DEF-shin.{L}", 0.5)
        .within("DEF-shin.{L}.001", "DEF-shin.{L}", "DEF-foot.{L}", 0.5)
        .run("root", "DEF-pelvis.{L}", &[[0.0, 0.96, 0.0]])
        .run("root", "DEF-breast.{L}", &[[0.1, 1.3, 0.03]])
        .hang("DEF-thigh.{L}", "root")
        .hang("DEF-shoulder.{L}", "root")
        .hang("DEF-upper_arm.{L}", "root")
}

/// The deform bones hang from a whole second skeleton of controls.
fn rigify_with_controls() -> Sketch {
    let copy = |sketch: Sketch, parent: &str, names: &str| {
        let deform = |name: &str| sketch.at(&name.replace("ORG-", "DEF-").replace("_fk", "").replace("MCH-", "DEF-"));
        let places: Vec<[f32; 3]> = names.split(',').map(|name| deform(name).to_array()).collect();
        sketch.run(parent, names, &places)
    };
    let runs = [
        ("root", "ORG-spine,ORG-spine.001,ORG-spine.002,ORG-spine.003,ORG-spine.004,ORG-spine.006"),
        ("ORG-spine.003", "ORG-shoulder.{L},ORG-upper_arm.{L},ORG-forearm.{L},ORG-hand.{L}"),
        ("ORG-shoulder.{L}", "MCH-upper_arm_fk.{L},MCH-forearm_fk.{L},MCH-hand_fk.{L}"),
        ("ORG-spine", "ORG-thigh.{L},ORG-shin.{L},ORG-foot.{L},ORG-toe.{L}"),
    ];
    runs.into_iter()
        .fold(rigify(), |sketch, (parent, names)| copy(sketch, parent, names))
        .hang("DEF-thigh.{L}", "ORG-spine")
        .hang("DEF-shoulder.{L}", "ORG-shoulder.{L}")
        .hang("DEF-upper_arm.{L}", "ORG-shoulder.{L}")
}

pub fn biped(spine: &'static str, head: &'static str) -> Sketch {
    let (arm, leg) = ("{L} Clavicle,{L} UpperArm,{L} Forearm,{L} Hand", "{L} Thigh,{L} Calf,{L} Foot,{L} Toe0");
    let (neck, skull) = head.split_once(',').unwrap();
    let finger = |digit: usize, joint: usize| {
        ["", "1", "2", "Nub"].get(joint.wrapping_sub(1)).map(|link| format!("{{L}} Finger{digit}{link}"))
    };
    plain("Pelvis", spine, head, arm, leg)
        .moved(|name, at| if name == "Pelvis" { at.with_y(0.91) } else { at })
        .hang("{L} Thigh", "Spine")
        .hang("{L} Clavicle", neck)
        .fingers("{L} Hand", finger)
        .run(skull, "HeadNub", &[[0.0, 1.8, 0.0]])
        .run("{L} Toe0", "{L} Toe0Nub", &[[0.09, 0.02, 0.18]])
}

fn mmd() -> Sketch {
    let (arm, leg) = ("{左}肩,{左}腕,{左}ひじ,{左}手首", "{左}足,{左}ひざ,{左}足首,{左}つま先");
    on_root(plain("センター", "上半身,上半身２", "首,頭", arm, leg), "全ての親", "センター")
        .moved(|name, at| if name == "センター" { at.with_y(0.65) } else { at })
        .run("センター", "下半身", &[[0.0, 1.05, 0.0]])
        .hang("{左}足", "下半身")
        .within("{左}腕捩", "{左}腕", "{左}ひじ", 0.6)
        .within("{左}手捩", "{左}ひじ", "{左}手首", 0.6)
        .run("全ての親", "{左}足ＩＫ,{左}つま先ＩＫ", &[[0.09, 0.09, -0.02], [0.09, 0.02, 0.11]])
}

fn cmu() -> Sketch {
    Sketch::humanoid(Names { spine: "LowerBack,Spine,Spine1", head: "Neck,Neck1,Head", ..MIXAMO }).within(
        "{L}HipJoint",
        "Hips",
        "{Left}UpLeg",
        0.0,
    )
}

fn prefixed(mut case: Case, prefix: &str) -> Case {
    let skeleton = &mut case.scene.skeleton;
    (0..skeleton.len()).for_each(|joint| skeleton.rename(joint, format!("{prefix}{}", skeleton.name(joint))));
    case
}

#[rustfmt::skip]
fn families() -> Vec<(&'static str, Case)> {
    let vrm = plain("hips", "spine,chest,upperChest", "neck,head", "{left}Shoulder,{left}UpperArm,{left}LowerArm,{left}Hand", "{left}UpperLeg,{left}LowerLeg,{left}Foot,{left}Toes");
    let vroid = plain("C_Hips", "C_Spine,C_Chest,C_UpperChest", "C_Neck,C_Head", "{L}_Shoulder,{L}_UpperArm,{L}_LowerArm,{L}_Hand", "{L}_UpperLeg,{L}_LowerLeg,{L}_Foot,{L}_ToeBase");
    let auto_rig = plain("root.x", "spine_01.x,spine_02.x,spine_03.x", "neck.x,head.x", "shoulder.{l},arm_stretch.{l},forearm_stretch.{l},hand.{l}", "thigh_stretch.{l},leg_stretch.{l},foot.{l},toes_01.{l}");
    let game_rigify = plain("hips", "spine.001,spine.002,spine.003", "neck,head", "shoulder.{L},upper_arm.{L},forearm.{L},hand.{L}", "thigh.{L},shin.{L},foot.{L},toe.{L}");
    let human_ik = Sketch::humanoid(MIXAMO).within("{Left}ArmRoll", "{Left}Arm", "{Left}ForeArm", 0.5).along("Leaf{Left}ForeArmRoll1", "{Left}ForeArm", "{Left}Hand", 0.5);
    let neuron = Sketch::humanoid(Names { spine: "Spine,Spine1,Spine2,Spine3", leg: "{Left}UpLeg,{Left}Leg,{Left}Foot", ..MIXAMO })
        .fingers("{Left}Hand", |digit, joint| (joint < 4).then(|| if joint == 0 { format!("{{Left}}InHand{}", DIGITS[digit]) } else { format!("{{Left}}Hand{}{joint}", DIGITS[digit]) }));
    let soma = Sketch::humanoid(Names { spine: "Spine1,Spine2,Chest", head: "Neck1,Neck2,Head", leg: "{Left}Leg,{Left}Shin,{Left}Foot,{Left}ToeBase", ..MIXAMO })
        .fingers("{Left}Hand", |digit, joint| (joint < 4).then(|| format!("{{Left}}Hand{}{}", DIGITS[digit], joint + usize::from(digit > 0))));
    vec![
        ("Unreal 4 Mannequin", unreal(false).case()),
        ("Unreal 5 Mannequin", unreal(true).case()),
        ("MetaHuman", metahuman().case()),
        ("Mixamo", prefixed(mixamo().case(), "mixamorig:")),
        ("HumanIK", prefixed(human_ik.case(), "Character1_")),
        ("Daz Genesis 3/8", genesis_8().case()),
        ("Daz Genesis 9", genesis_9().case()),
        ("Poser and early Daz", plain("hip", "abdomen,chest", "neck,head", "{l}Collar,{l}Shldr,{l}ForeArm,{l}Hand", "{l}Thigh,{l}Shin,{l}Foot,{l}Toe").case()),
        ("Reallusion and NVIDIA Digital Human", prefixed(reallusion().case(), "CC_Base_")),
        ("Rigify", rigify().skinned(|name| name.starts_with("DEF-"))),
        ("Rigify", rigify_with_controls().skinned(|name| name.starts_with("DEF-"))),
        ("Rigify game", prefixed(game_rigify.case(), "DEF-")),
        ("Auto-Rig Pro", on_root(auto_rig, "root", "root.x").case()),
        ("3ds Max Biped", prefixed(biped("Spine,Spine1,Spine2", "Neck,Head").case(), "Bip001 ")),
        ("ValveBiped", prefixed(biped("Spine,Spine1,Spine2,Spine4", "Neck1,Head1").case(), "ValveBiped.Bip01_")),
        ("VRM and Unity", vrm.case()),
        ("VRoid", prefixed(vroid.case(), "J_Bip_")),
        ("MMD", mmd().case()),
        ("SMPL", plain("pelvis", "spine1,spine2,spine3", "neck,head", "{left}_collar,{left}_shoulder,{left}_elbow,{left}_wrist", "{left}_hip,{left}_knee,{left}_ankle,{left}_foot").case()),
        ("CMU", cmu().case()),
        ("LAFAN1", Sketch::humanoid(Names { leg: "{Left}UpLeg,{Left}Leg,{Left}Foot,{Left}Toe", ..MIXAMO }).case()),
        ("Xsens MVN", plain("Pelvis", "L5,L3,T12,T8", "Neck,Head", "{Left}Shoulder,{Left}UpperArm,{Left}ForeArm,{Left}Hand", "{Left}UpperLeg,{Left}LowerLeg,{Left}Foot,{Left}Toe").case()),
        ("Classic BVH", plain("Hips", "Chest,Chest2,Chest3,Chest4", "Neck,Head", "{Left}Collar,{Left}Shoulder,{Left}Elbow,{Left}Wrist", "{Left}Hip,{Left}Knee,{Left}Ankle,{Left}Toe").case()),
        ("Rokoko", Sketch::humanoid(Names { spine: "Spine1,Spine2,Spine3,Spine4", leg: "{Left}Thigh,{Left}Shin,{Left}Foot,{Left}Toe", ..MIXAMO }).case()),
        ("Perception Neuron", neuron.case()),
        ("Sony mocopi", plain("root", "torso_1,torso_2,torso_3,torso_4,torso_5,torso_6,torso_7", "neck_1,neck_2,head", "{l}_shoulder,{l}_up_arm,{l}_low_arm,{l}_hand", "{l}_up_leg,{l}_low_leg,{l}_foot,{l}_toes").case()),
        ("NVIDIA Omniverse biped", plain("Pelvis", "Spine1,Spine2,Spine3,Chest", "Neck1,Head", "{L}_Clavicle,{L}_UpArm,{L}_LoArm,{L}_Wrist", "{L}_UpLeg,{L}_LoLeg,{L}_Ankle,{L}_Ball").case()),
        ("NVIDIA SOMA", soma.case()),
        ("Synty Polygon", plain("Hips", "Spine_01,Spine_02,Spine_03", "Neck,Head", "Clavicle_{L},Shoulder_{L},Elbow_{L},Hand_{L}", "UpperLeg_{L},LowerLeg_{L},Ankle_{L},Ball_{L}").case()),
    ]
}

fn check(disguise: impl Fn(&Case) -> Case) {
    assert_all(families().iter().map(|(family, case)| ((*family).to_owned(), disguise(case))));
}

#[test]
fn each_family_is_named_and_leaves_no_doubt() {
    for (family, case) in families() {
        let found = case.detect();
        assert_eq!((found.family, &found.uncertainties[..]), (Some(family), &[][..]));
    }
}

#[test]
fn each_family_gets_every_role() {
    check(Case::clone);
}

#[test]
fn each_family_gets_every_role_without_its_names() {
    check(|case| case.scrambled(1));
}

#[test]
fn each_family_keeps_its_limbs_when_dressed_up() {
    check(|case| case.dressed().limbs_and_head());
    // With neither names nor bone axes, nothing tells whether a loose arm sits on a shoulder or on hair.
    let whole = families().into_iter().filter(|(family, _)| *family != "Rigify");
    assert_all(whole.map(|(family, case)| (family.to_owned(), case.dressed().scrambled(2).limbs_and_head())));
}

fn pairs(table: &indexmap::IndexMap<String, String>) -> Vec<String> {
    let mut pairs: Vec<String> = table.iter().map(|(joint, other)| format!("{joint} > {other}")).collect();
    pairs.sort();
    pairs
}

fn rig(sketch: &Sketch) -> RigSpec {
    sketch.case().detect().rig
}

#[test]
fn unreal_has_a_root_twist_joints_and_pinned_markers() {
    let rig = rig(&unreal(true));
    assert_eq!((rig.root.as_deref(), rig.twist.len()), (Some("root"), 16));
    let pins = [
        "ik_foot_l > foot_l",
        "ik_foot_r > foot_r",
        "ik_hand_gun > hand_r",
        "ik_hand_l > hand_l",
        "ik_hand_r > hand_r",
    ];
    assert_eq!(pairs(&rig.pins), pins);
    assert_eq!(rig.chains["LeftIndexMetacarpal"].from, "index_metacarpal_l");
    assert!(rig.chains["LeftLeg"].goal && rig.follows.is_empty());
}

#[test]
fn twist_joints_within_a_chain_are_told_from_its_own() {
    let named = rig(&genesis_8());
    assert_eq!(named.twist[..3], ["lShldrTwist", "lForearmTwist", "lThighTwist"]);
    assert_eq!((named.root, named.chains["LeftArm"].skip.len()), (None, 0));
    assert_eq!(genesis_8().case().scrambled(1).detect().rig.twist.len(), 6);
    assert_eq!(rig(&reallusion()).twist[..2], ["L_UpperarmTwist01", "L_UpperarmTwist02"]);
    assert_eq!(rig(&reallusion()).chains["Neck"].from, "NeckTwist01");
}

#[test]
fn a_bipeds_thighs_and_clavicles_follow_pelvis_and_chest() {
    let follows = ["L Clavicle > Spine2", "L Thigh > Pelvis", "R Clavicle > Spine2", "R Thigh > Pelvis"];
    assert_eq!(pairs(&rig(&biped("Spine,Spine1,Spine2", "Neck,Head")).follows), follows);
}

#[test]
fn loose_clavicles_that_meet_in_the_middle_do_not_hang_from_each_other() {
    let sketch =
        rigify().moved(|name, at| if name.contains("shoulder") { glam::vec3(at.x / 3.0, at.y, 0.07) } else { at });
    let follows = sketch.skinned(|name| name != "root").detect().rig.follows;
    assert_eq!([&follows["DEF-shoulder.L"], &follows["DEF-shoulder.R"]], ["DEF-spine.003"; 2]);
}

#[test]
fn loose_deform_bones_follow_the_bones_that_they_sit_on() {
    let rig = rigify_with_controls().skinned(|name| name.starts_with("DEF-")).detect().rig;
    let follows = |joint: &str| rig.follows[joint].as_str();
    assert_eq!(follows("DEF-thigh.L"), "DEF-spine");
    assert_eq!(follows("DEF-shoulder.L"), "DEF-spine.003");
    assert_eq!(follows("DEF-upper_arm.L"), "DEF-shoulder.L");
    assert_eq!(follows("DEF-breast.R"), "DEF-spine.002");
    assert_eq!(rig.root.as_deref(), Some("root"));
}
