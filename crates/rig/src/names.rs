//! How documents refer to joints, and which name a mistyped one was meant to be.

use std::collections::HashMap;

use rigcast_anim::{JointKind, Skeleton};

/// What a document calls each joint: its name, or `name#2` for the second of that name. Only bones
/// count where a bone shares its name with a mesh or a group.
pub fn joint_labels(skeleton: &Skeleton) -> Vec<String> {
    let mut labels: Vec<String> = skeleton.joints().iter().map(|joint| joint.name.clone()).collect();
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, joint) in skeleton.joints().iter().enumerate() {
        namesakes.entry(&joint.name).or_default().push(index);
    }
    let is_bone = |joint: usize| skeleton.joints()[joint].kind == JointKind::Bone;
    for (name, mut joints) in namesakes.into_iter().filter(|(_, joints)| joints.len() > 1) {
        joints.sort_by_key(|&joint| !is_bone(joint));
        let lone_bone = is_bone(joints[0]) && !is_bone(joints[1]);
        for (place, &joint) in joints.iter().enumerate().skip(usize::from(lone_bone)) {
            labels[joint] = format!("{name}#{}", place + 1);
        }
    }
    labels
}

/// The joint that a document means by `label`.
pub fn find_joint(skeleton: &Skeleton, label: &str) -> Option<usize> {
    joint_labels(skeleton).iter().position(|known| known == label)
}

/// The known name that `name` most resembles, if any is close.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let bare = |text: &str| text.rsplit([':', '|']).next().unwrap_or(text).to_lowercase();
    let wanted = bare(name);
    let likeness = |other: &str| {
        let other = bare(other);
        let holds = wanted.len().min(other.len()) >= 3 && (other.contains(&wanted) || wanted.contains(&other));
        let alike = strsim::normalized_damerau_levenshtein(&wanted, &other);
        if holds { alike.max(0.5 + alike / 10.0) } else { alike }
    };
    let scored = known.into_iter().map(|other| (likeness(other), other)).filter(|(score, _)| *score >= 0.5);
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, other)| other)
}

/// The joint that `name` is a misspelling of. Joints' names differ by a letter or two, so this asks more than
/// [`nearest_name`] does: `root` is no guess for `foot_l`, nor `foot_r`, nor `spine_02` for `spine_03`.
pub fn nearest_joint_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MIN_LIKENESS: f64 = 0.72;
    let spelling = |text: &str| -> (String, Option<char>, Option<u64>) {
        let text = text.rsplit([':', '|']).next().unwrap_or(text);
        let spaced =
            text.chars().flat_map(|c| [c.is_uppercase().then_some(' '), Some(c)]).flatten().collect::<String>();
        let spaced = spaced.to_lowercase();
        let side = spaced.split(|c: char| !c.is_alphabetic()).find(|word| ["l", "r", "left", "right"].contains(word));
        let number = text.chars().filter(char::is_ascii_digit).collect::<String>().parse().ok();
        (spaced.chars().filter(|c| c.is_alphanumeric()).collect(), side.and_then(|side| side.chars().next()), number)
    };
    let (letters, side, number) = spelling(name);
    let likeness = |other: &'a str| {
        let (other_letters, other_side, other_number) = spelling(other);
        let is_other_joint =
            side.zip(other_side).is_some_and(|(a, b)| a != b) || number.zip(other_number).is_some_and(|(a, b)| a != b);
        let likeness = strsim::normalized_damerau_levenshtein(&letters, &other_letters);
        (!is_other_joint && likeness >= MIN_LIKENESS).then_some((likeness, other))
    };
    known.into_iter().filter_map(likeness).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, other)| other)
}
