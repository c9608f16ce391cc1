//! One rig on other skeletons, and the chains of two rigs paired.

use rigcast_anim::Skeleton;
use rigcast_autorig::{adapt, auto_map};
use rigcast_rig::RigSpec;

use crate::creatures::dog;
use crate::families::{mixamo, unreal};
use crate::sketch::{MIXAMO, Names, Sketch};

/// A joint's new name, from its index and its old one.
type Spelling = fn(usize, &str) -> String;

fn rig(sketch: &Sketch) -> RigSpec {
    sketch.case().detect().rig
}

fn respelt(sketch: &Sketch, spell: Spelling) -> Skeleton {
    let mut skeleton = sketch.case().scene.skeleton;
    (0..skeleton.len()).for_each(|joint| skeleton.rename(joint, spell(joint, skeleton.name(joint))));
    skeleton
}

#[test]
fn a_rig_fits_under_any_prefix_and_takes_the_skeletons_spelling() {
    let own = rig(&mixamo()).with_joints_renamed(|name| format!("mixamorig:{name}"));
    let spellings: [(Spelling, usize); 6] = [
        (|_, name| name.to_owned(), 0),
        (|_, name| format!("mixamorig1:{name}"), 0),
        (|_, name| format!("mixamorig{name}"), 1),
        (|joint, name| format!("mixamorig_{name}_0{joint}"), 1),
        (|_, name| format!("Actor2_{name}"), 1),
        (|_, name| name.replace("Left", "l_").replace("Right", "r_").to_lowercase(), 1),
    ];
    for (spell, warnings) in spellings {
        let skeleton = respelt(&mixamo(), spell);
        let adapted = adapt(&own, &skeleton).unwrap_or_else(|| panic!("{}", skeleton.name(1)));
        let hand = mixamo().case().roles["leftHand"];
        assert_eq!(adapted.rig.chains["LeftArm"].to, skeleton.name(hand));
        assert_eq!((adapted.rig.chains.len(), adapted.warnings.len()), (own.chains.len(), warnings));
    }
}

#[test]
fn an_exact_name_wins() {
    let sketch = mixamo().run("", "other:Hips", &[[1.0, 1.0, 0.0]]);
    assert_eq!(adapt(&rig(&mixamo()), &sketch.case().scene.skeleton).unwrap().rig.pelvis, "Hips");
}

#[test]
fn missing_chains_are_left_out_with_a_warning_but_missing_limbs_are_no_fit() {
    let adapted = adapt(&rig(&mixamo()), &Sketch::humanoid(MIXAMO).case().scene.skeleton).unwrap();
    assert!(!adapted.rig.chains.contains_key("LeftIndex") && adapted.warnings[1].contains("LeftThumb"));
    let handless = respelt(&mixamo(), |_, name| name.replace("LeftHand", "Paw"));
    assert!(adapt(&rig(&mixamo()), &handless).is_none());
    assert!(adapt(&rig(&mixamo()), &unreal(false).case().scene.skeleton).is_none());
}

#[test]
fn a_spine_with_fewer_joints_ends_where_the_arms_start() {
    let [long, short] = ["Spine,Spine1,Spine2,Spine3", "Spine,Spine1"].map(|spine| Names { spine, ..MIXAMO });
    let adapted = adapt(&rig(&Sketch::humanoid(long)), &Sketch::humanoid(short).case().scene.skeleton).unwrap();
    assert_eq!([&adapted.rig.chains["Spine"].from, &adapted.rig.chains["Spine"].to], ["Spine", "Spine1"]);
    assert_eq!(adapted.warnings.last().unwrap(), "ended the chain Spine at \"Spine1\"");
}

#[test]
fn the_rig_made_for_a_hierarchy_fits_it_best() {
    let sketches =
        [mixamo(), Sketch::humanoid(MIXAMO), Sketch::humanoid(Names { spine: "Spine,Spine1,Spine2,Spine3", ..MIXAMO })];
    for (own, sketch) in sketches.iter().enumerate() {
        let fits = sketches.each_ref().map(|other| adapt(&rig(other), &sketch.case().scene.skeleton).unwrap().fit);
        assert!((0..3).all(|other| other == own || fits[other] < fits[own]), "{own}: {fits:?}");
    }
}

#[test]
fn chains_pair_by_name_then_by_likeness() {
    let mut source = rig(&mixamo());
    for (standard, own) in [("LeftArm", "arm_l"), ("RightClavicle", "Shoulder.R"), ("LeftPinky", "left little finger")]
    {
        let chain = source.chains.shift_remove(standard).unwrap();
        source.chains.insert(own.into(), chain);
    }
    source.chains.retain(|name, _| !["RightPinky", "RightThumb", "Neck"].contains(&&**name));
    let map = auto_map(&source, &rig(&mixamo())).unwrap();
    let paired = ["Spine", "LeftArm", "RightClavicle", "LeftPinky", "RightPinky", "RightThumb", "Neck"];
    let expected =
        [Some("Spine"), Some("arm_l"), Some("Shoulder.R"), Some("left little finger"), Some("RightRing"), None, None];
    assert_eq!(paired.map(|chain| map.source_of(chain)), expected);
}

#[test]
fn a_pair_that_makes_no_sense_is_refused_with_the_reason() {
    let why = auto_map(&rig(&mixamo()), &rig(&dog())).unwrap_err().to_string();
    assert!(why.contains("the source is a humanoid and the target is a quadruped"), "{why}");
    let mut stranger = rig(&mixamo());
    stranger.chains = [("Rope".to_owned(), stranger.chains["Spine"].clone())].into();
    assert!(auto_map(&stranger, &rig(&dog())).unwrap_err().to_string().contains("no chain of the target"));
    assert!(auto_map(&rig(&dog()), &rig(&dog())).unwrap().chains.is_empty());
}
