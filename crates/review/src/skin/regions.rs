//! Which part of the body each joint's skin belongs to.

use rigcast_anim::{JointKind, Mesh};
use rigcast_rig::{Character, Part, find_joint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    /// With the neck and the shoulders.
    Trunk,
    Head,
    UpperArm,
    Forearm,
    /// With its fingers.
    Hand,
    /// Props that a hand carries.
    Held,
    /// Above the foot.
    Leg,
    Foot,
    /// A tail, a wing, or any other chain.
    Appendage,
}

/// A region, and the chain that it is of. Trunk and head are of none.
pub(super) type Owner<'a> = (Region, &'a str);

/// `None` for what hangs on joints of its own, as hair, skirts and capes do. A game simulates those.
pub(super) fn owners<'a>(character: &'a Character, meshes: &[Mesh]) -> Vec<Option<Owner<'a>>> {
    let (skeleton, spec, legs) = (character.skeleton(), character.spec(), character.legs());
    let mut named: Vec<Option<Owner>> = vec![None; skeleton.len()];
    let chains = || spec.chains.keys().filter_map(|name| Some((name.as_str(), character.chain_joints(name)?)));
    for (name, joints) in chains() {
        let has_tip = spec.chains[name].tip.is_some();
        for (place, &joint) in joints.iter().enumerate() {
            let is_end = place + 1 == joints.len();
            named[joint] = match Part::from_chain_name(name) {
                _ if legs.contains(&name) => Some((if is_end { Region::Foot } else { Region::Leg }, name)),
                Some(Part::Spine | Part::Neck | Part::Clavicle(_)) => Some((Region::Trunk, "")),
                Some(Part::Head) => Some((Region::Head, "")),
                Some(Part::Arm(_)) if is_end && !has_tip => Some((Region::Hand, name)),
                Some(Part::Arm(_)) if place < joints.len() / 2 => Some((Region::UpperArm, name)),
                Some(Part::Arm(_)) => Some((Region::Forearm, name)),
                Some(Part::Toe(_) | Part::Finger(..) | Part::Metacarpal(..)) => None,
                _ => Some((Region::Appendage, name)),
            };
        }
    }
    for pair in &spec.follows {
        let (Some(follower), Some(leader)) = (find_joint(skeleton, pair.0), find_joint(skeleton, pair.1)) else {
            continue;
        };
        named[follower] = named[follower].or(named[leader]);
    }
    for joint in skeleton.ancestors_and_self(character.pelvis()) {
        named[joint].get_or_insert((Region::Trunk, ""));
    }
    // By joint, the joints from it down that carry skin, and whether any of them is in a chain.
    let mut below = vec![(0, false); skeleton.len()];
    for mesh in meshes.iter().filter(|mesh| !mesh.skin.is_empty()) {
        let weights = (0..mesh.positions.len()).flat_map(|vertex| mesh.joints_of(vertex));
        weights.filter(|(_, weight)| *weight > 0.3).for_each(|(joint, _)| below[joint].0 = 1);
    }
    for joint in (0..skeleton.len()).rev() {
        below[joint].1 |= named[joint].is_some();
        if let Some(parent) = skeleton.parent(joint) {
            below[parent] = (below[parent].0 + below[joint].0, below[parent].1 || below[joint].1);
        }
    }
    let skipped = spec.chains.values().flat_map(|chain| &chain.skip);
    let helpers: Vec<usize> =
        spec.twist.iter().chain(skipped).filter_map(|label| find_joint(skeleton, label)).collect();
    let mut owners: Vec<Option<Owner>> = Vec::with_capacity(skeleton.len());
    for (joint, named) in named.into_iter().enumerate() {
        let above = skeleton.parent(joint).and_then(|parent| owners[parent]);
        let is_part = helpers.contains(&joint) || skeleton.joints()[joint].kind != JointKind::Bone;
        let dangles = below[joint].0 > 1 && !below[joint].1 && !is_part;
        owners.push(match (named, above) {
            // Toes and fingers are part of their foot or hand, whatever their chains are called.
            (Some((Region::Appendage, _)), Some((Region::Foot | Region::Hand, _))) => above,
            (None, Some((Region::Trunk | Region::Head, _))) if dangles => None,
            _ => named.or(above),
        });
    }
    owners
}
