//! Joints that both rigs have outside their chains: a hand below the wrist, sockets, a jaw, eyes and a cape.

use indexmap::IndexMap;
use rigcast_anim::JointKind;
use rigcast_rig::{ByJoint, CalibratedRig, ChainId, JointId, Part, Rig};

use crate::pair::RigPair;

/// The words of a name in lower case, less its namespace. Capitals, digits and any other mark divide them.
fn words(name: &str) -> Vec<String> {
    let bare: Vec<char> = name.rsplit([':', '|']).next().unwrap_or(name).chars().collect();
    let mut spaced = String::new();
    for (place, &letter) in bare.iter().enumerate() {
        let (before, after) = (place.checked_sub(1).map(|place| bare[place]), bare.get(place + 1));
        let starts_word = before.is_some_and(|before| {
            before.is_numeric() != letter.is_numeric()
                || letter.is_uppercase() && (before.is_lowercase() || after.is_some_and(|after| after.is_lowercase()))
        });
        spaced.extend(starts_word.then_some(' ').into_iter().chain(letter.to_lowercase()));
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// What a joint is known by on any rig. A jaw and an eye go by that word alone, since no two families spell them alike.
fn identity(rig: &Rig, joint: JointId) -> String {
    let mut words = words(&rig.labels[joint]);
    let head = rig.part(Part::Head).map(|head| head.start()).filter(|&head| rig.tree.is_ancestor_or_self(head, joint));
    let is_side = |word: &String| ["l", "r", "left", "right"].contains(&word.as_str());
    let last = words.iter().rfind(|word| !is_side(word)).map(String::as_str);
    match head.zip(last) {
        Some((_, "jaw")) => "a jaw".to_owned(),
        Some((head, "eye")) => format!("an eye {}", rig.tree.rest_position(joint).x > rig.tree.rest_position(head).x),
        _ => {
            words.iter_mut().filter(|word| is_side(word)).for_each(|side| side.truncate(1));
            words.sort_by_key(is_side);
            words.concat()
        }
    }
}

/// For each joint of the target, the source's joint of the same name.
pub fn namesakes(pair: &RigPair) -> ByJoint<Option<JointId>> {
    let (source, target) = (&*pair.source.rig, &*pair.target.rig);
    let mut known = IndexMap::new();
    for joint in source.tree.file_joints() {
        known.entry(source.labels[joint].clone()).or_insert(joint);
        if source.skeleton.joints()[joint.index()].kind == JointKind::Bone {
            known.entry(format!("~{}", identity(source, joint))).or_insert(joint);
        }
    }
    let namesake = |joint: JointId| {
        let kind = target.skeleton.joints().get(joint.index())?.kind;
        let by_identity = || known.get(&format!("~{}", identity(target, joint))).filter(|_| kind == JointKind::Bone);
        known
            .get(&target.labels[joint])
            .filter(|_| kind == JointKind::Bone || pair.is_same_skeleton)
            .or_else(by_identity)
            .copied()
    };
    target.tree.joints().map(namesake).collect()
}

/// Whether a joint is left to its namesake: it is in no chain, is not skipped by one, and does not carry the pelvis.
pub fn is_unchained(rig: &Rig, joint: JointId) -> bool {
    let is_skipped = || rig.spec.chains.values().any(|chain| chain.skip.contains(&rig.labels[joint]));
    !rig.in_chain(joint) && !rig.tree.is_ancestor_or_self(joint, rig.pelvis) && !is_skipped()
}

/// The joint that turns a hand, where that is one below the wrist which carries most of its skin.
pub fn hand_carrier(calibrated: &CalibratedRig, arm: ChainId) -> Option<JointId> {
    let (rig, segmented) = (&calibrated.rig, calibrated.segmented());
    let probes = &segmented.body.segments()[segmented.end_of(arm)?].probes;
    let carries_most = |&joint: &JointId| {
        let carried =
            probes.iter().filter(|probe| rig.tree.is_ancestor_or_self(joint, (probe.influences[0].0 as usize).into()));
        3 * carried.count() > 2 * probes.len()
    };
    rig.tree.children(rig.chains[arm].end()).filter(|&joint| !rig.in_chain(joint)).find(carries_most)
}
