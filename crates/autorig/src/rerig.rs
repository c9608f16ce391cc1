//! What became of a rig's joints after its skeleton was renamed or added to.

use indexmap::{IndexMap, IndexSet};
use rigcast_anim::{Scene, Skeleton};
use rigcast_rig::{RigSpec, joint_labels};

use crate::words::Name;
use crate::{Detection, detect, match_joints, mentioned_joints, role_of_name};

/// The present name of each joint that `rig` or `other_names` knows by an old one. That is the joint spelled like it,
/// or else the one that has its place in a chain or its role. `found` is the rig detected in the skeleton as it is.
pub fn renamed_joints(
    rig: &RigSpec,
    other_names: &[String],
    skeleton: &Skeleton,
    found: &Detection,
) -> IndexMap<String, String> {
    let labels = joint_labels(skeleton);
    let mut names: IndexSet<String> = mentioned_joints(rig);
    names.extend(other_names.iter().cloned());
    let spelt_alike = match_joints(&names, skeleton);
    let by_spelling = |name: &String| spelt_alike.get(name).map(|found| &labels[found.0]);

    let mut places = vec![(&rig.pelvis, &found.rig.pelvis)];
    places.extend(rig.root.iter().zip(&found.rig.root));
    for (old, new) in rig.chains.iter().filter_map(|(name, old)| Some((old, found.rig.chains.get(name)?))) {
        places.extend([(&old.from, &new.from), (&old.to, &new.to)]);
    }
    let by_place = |name: &String| places.iter().find(|(old, _)| *old == name).map(|(_, new)| *new);

    // `spine_02` lay between `spine_01` and `spine_03`, though the rig names only those two.
    let by_number = |name: &String| {
        rig.chains.values().find_map(|chain| {
            let (stem, number) = numbered(name);
            let [(first_stem, first), (last_stem, last)] = [&chain.from, &chain.to].map(|end| numbered(end));
            if stem != first_stem || stem != last_stem || !(first..last).contains(&number) {
                return None;
            }
            let [from, to] = [&chain.from, &chain.to].map(|end| by_spelling(end).or_else(|| by_place(end)));
            let (from, to) = (from?, labels.iter().position(|label| Some(label) == to)?);
            let upward = skeleton.ancestors_and_self(to).map(|joint| &labels[joint]);
            let upward: Vec<&String> = upward.filter(|label| !found.rig.twist.contains(label)).collect();
            (upward.get(last - first) == Some(&from)).then(|| upward[last - number])
        })
    };
    let by_role = |name: &String| {
        let letters = Name::alone(name).words().concat();
        let role =
            role_of_name(name).or_else(|| found.roles.keys().find(|role| role.to_lowercase() == letters).cloned());
        Some(&labels[*found.roles.get(&role?)?])
    };
    let renamed = |name: &String| {
        let new = by_spelling(name).or_else(|| by_place(name)).or_else(|| by_number(name)).or_else(|| by_role(name))?;
        (new != name).then(|| (name.clone(), new.clone()))
    };
    names.iter().filter_map(renamed).collect()
}

/// A name without its last run of digits, and that number, which is zero for the `Spine` before `Spine1`.
fn numbered(name: &str) -> (String, usize) {
    let Some(last) = name.rfind(|c: char| c.is_ascii_digit()) else { return (letters_and_digits(name), 0) };
    let head = name[..=last].trim_end_matches(|c: char| c.is_ascii_digit());
    let number = name[head.len()..=last].parse().unwrap_or(usize::MAX);
    (letters_and_digits(&format!("{head}{}", &name[last + 1..])), number)
}

fn letters_and_digits(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric(), "")
}

/// The twist joints of a scene that a rig says nothing of.
pub fn unlisted_twist_joints(rig: &RigSpec, scene: &Scene) -> Vec<String> {
    let mut stated = rig.clone();
    stated.poses.clear();
    stated.markers.clear();
    stated.shapes.clear();
    let mentioned = mentioned_joints(&stated);
    let mut unlisted = joint_labels(&scene.skeleton);
    unlisted.retain(|label| !mentioned.contains(label) && Name::alone(label).is_twist());
    if !unlisted.is_empty() {
        let twist = detect(scene).map(|found| found.rig.twist).unwrap_or_default();
        unlisted.retain(|label| twist.contains(label));
    }
    unlisted
}
