//! Fits a rig to a skeleton that spells its joints another way, or lacks some.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use rigcast_anim::{JointKind, Skeleton};
use rigcast_rig::{RigSpec, Side, joint_labels};

use crate::words::{Name, without_namespace};

/// A rig that names one skeleton's joints exactly.
#[derive(Clone, Debug)]
pub struct Adapted {
    pub rig: RigSpec,
    /// From 0 to 1. Of several rigs, the one made for this hierarchy has the highest.
    pub fit: f32,
    /// Names that matched only loosely, and what was left out.
    pub warnings: Vec<String>,
}

/// How closely a name in a rig matches a joint's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameMatch {
    Exact,
    /// The same but for a namespace, as in `mixamorig:Hips`.
    Prefix,
    /// The same letters and digits, in any case.
    Letters,
    /// The same words, prefixes aside, whichever way the side is written.
    Loose,
}

/// Every joint that a rig mentions, once, in its order.
pub fn mentioned_joints(rig: &RigSpec) -> IndexSet<String> {
    let mut names = IndexSet::new();
    rig.with_joints_renamed(|name| {
        names.insert(name.to_owned());
        String::new()
    });
    names
}

/// The joint that each of a document's names means. A name that could mean several is left out.
pub fn match_joints(wanted: &IndexSet<String>, skeleton: &Skeleton) -> IndexMap<String, (usize, NameMatch)> {
    let labels = joint_labels(skeleton);
    let is_bone: Vec<bool> = skeleton.joints().iter().map(|joint| joint.kind == JointKind::Bone).collect();
    let [own, theirs] = [wanted.iter().map(String::as_str).collect::<Vec<_>>(), labels.iter().map(|l| &**l).collect()];
    let mut found: IndexMap<String, (usize, NameMatch)> = IndexMap::new();
    let mut taken: HashSet<usize> = HashSet::new();
    for similarity in [NameMatch::Exact, NameMatch::Prefix, NameMatch::Letters, NameMatch::Loose] {
        if found.len() == own.len() {
            break;
        }
        let mut by_key: HashMap<Key, Vec<usize>> = HashMap::new();
        for (joint, key) in keys(&theirs, &is_bone, similarity).into_iter().enumerate() {
            by_key.entry(key).or_default().extend((!taken.contains(&joint)).then_some(joint));
        }
        for (&name, key) in own.iter().zip(keys(&own, &vec![true; own.len()], similarity)) {
            let all = by_key.get(&key).map_or(&[][..], Vec::as_slice);
            let bones: Vec<usize> = all.iter().copied().filter(|&joint| is_bone[joint]).collect();
            if let (&[joint], _) | (_, &[joint]) = (all, &bones[..])
                && !found.contains_key(name)
                && taken.insert(joint)
            {
                found.insert(name.to_owned(), (joint, similarity));
            }
        }
    }
    found
}

type Key = (String, Option<Side>);

fn keys(names: &[&str], counts: &[bool], similarity: NameMatch) -> Vec<Key> {
    match similarity {
        NameMatch::Exact => names.iter().map(|&name| (name.to_owned(), None)).collect(),
        NameMatch::Prefix => names.iter().map(|name| (without_namespace(name).to_owned(), None)).collect(),
        NameMatch::Letters => {
            let letters =
                |name: &str| without_namespace(name).replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
            names.iter().map(|name| (letters(name), None)).collect()
        }
        NameMatch::Loose => Name::all(names, counts).into_iter().map(|name| (name.stem, name.side)).collect(),
    }
}

/// The rig with this skeleton's own names, without what the skeleton lacks. `None` where it lacks the
/// pelvis or a chain with a goal, or, in a rig with no goals, half of the chains.
pub fn adapt(rig: &RigSpec, skeleton: &Skeleton) -> Option<Adapted> {
    let mentioned = mentioned_joints(rig);
    let (found, labels) = (match_joints(&mentioned, skeleton), joint_labels(skeleton));
    let joint = |name: &String| found.get(name).map(|found| found.0);
    let has = |name: &String| found.contains_key(name);
    let follows: HashMap<usize, usize> = rig.follows.iter().filter_map(|(a, b)| joint(a).zip(joint(b))).collect();
    let ancestors = |from: usize| {
        let parent = |&joint: &usize| follows.get(&joint).copied().or(skeleton.parent(joint));
        std::iter::successors(Some(from), parent).take(skeleton.len())
    };

    let mut kept = rig.clone();
    let mut covered: HashSet<usize> = HashSet::from([joint(&rig.pelvis)?]);
    let mut dropped: Vec<&str> = Vec::new();
    for (name, chain) in &rig.chains {
        match joint(&chain.from).zip(joint(&chain.to)).filter(|&(from, to)| ancestors(to).any(|up| up == from)) {
            Some((from, to)) => covered.extend(ancestors(to).take_while(|&up| up != from).chain([from])),
            None if chain.goal => return None,
            None => dropped.push(name),
        }
    }
    if !rig.chains.values().any(|chain| chain.goal) && dropped.len() * 2 > rig.chains.len() {
        return None;
    }
    let whole = 1.0 - dropped.len() as f32 / rig.chains.len().max(1) as f32;
    // A spine or a neck with fewer joints still has an end: the joint that the next chains hang from.
    let starts: Vec<usize> = rig.chains.values().filter_map(|chain| joint(&chain.from)).collect();
    let other_end = |name: &str| {
        let from = joint(&rig.chains[name].from).filter(|_| !has(&rig.chains[name].to))?;
        let paths = starts.iter().map(|&start| ancestors(start).skip(1).collect::<Vec<_>>());
        let paths: Vec<Vec<usize>> = paths.filter(|way| way.contains(&from)).collect();
        paths.first()?.iter().copied().find(|joint| paths.iter().all(|way| way.contains(joint)))
    };
    let shortened: IndexMap<&str, usize> = dropped.iter().filter_map(|&name| Some((name, other_end(name)?))).collect();
    dropped.retain(|name| !shortened.contains_key(name));
    kept.chains.retain(|name, _| !dropped.contains(&name.as_str()));
    kept.chains.values_mut().for_each(|chain| chain.skip.retain(has));
    kept.root = kept.root.filter(has);
    kept.twist.retain(has);
    kept.follows.retain(|joint, parent| has(joint) && has(parent));
    kept.pins.retain(|joint, onto| has(joint) && has(onto));
    kept.poses.values_mut().for_each(|pose| pose.retain(|joint, _| has(joint)));
    kept.markers.retain(|_, marker| marker.joint.iter().all(has));
    kept.shapes.retain(|shape| has(&shape.joint));

    let missing: Vec<String> = mentioned.iter().filter(|name| !has(name)).map(|name| format!("\"{name}\"")).collect();
    let loose = found.iter().filter(|(_, found)| found.1 > NameMatch::Prefix);
    let loose: Vec<String> = loose.map(|(name, found)| format!("\"{name}\" as \"{}\"", labels[found.0])).collect();
    let mut warnings = Vec::new();
    if !loose.is_empty() {
        warnings.push(format!("the rig's names match this skeleton only loosely: matched {}", some_of(&loose)));
    }
    if !missing.is_empty() {
        warnings.push(format!("this skeleton has no joint {}", some_of(&missing)));
    }
    warnings.extend(shortened.iter().map(|(name, &end)| format!("ended the chain {name} at \"{}\"", labels[end])));
    if !dropped.is_empty() {
        warnings.push(format!("left out the chains that this skeleton lacks: {}", some_of(&dropped)));
    }

    // Poses and the like do not count, so that editing one never changes which rig a clip takes.
    let (poses, markers, style) = Default::default();
    let core = mentioned_joints(&RigSpec { poses, markers, style, ..rig.clone() });
    let worth = |name: &String| found.get(name).map_or(0.0, |found| [1.0, 0.999, 0.96, 0.95][found.1 as usize]);
    let matched = core.iter().map(worth).sum::<f32>() / core.len() as f32;
    covered.extend(core.iter().filter_map(joint));
    let fit = matched * whole * (0.95 + 0.05 * covered.len() as f32 / skeleton.len() as f32);
    // Only the end of a shortened chain has no match, and that is replaced next.
    let mut rig = kept.with_joints_renamed(|name| found.get(name).map_or(name, |found| &labels[found.0]).to_owned());
    shortened.iter().for_each(|(&name, &end)| rig.chains[name].to = labels[end].clone());
    Some(Adapted { rig, fit, warnings })
}

fn some_of(items: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 4;
    let shown = items.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > SHOWN { format!("{shown} and {} more", items.len() - SHOWN) } else { shown }
}
