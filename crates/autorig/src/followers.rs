//! Joints outside a body's hierarchy that must move with it: a garment's copy of the skeleton, and props in a hand.

use std::collections::HashSet;

use crate::draft::Draft;
use crate::tree::best;

/// A copy lies within this of its joint, in lengths of the leg.
const COPY_WITHIN: f32 = 0.01;
/// A prop lies within this of the palm, in lengths of the arm.
const HELD_WITHIN: f32 = 0.3;

/// Has each run of skinned joints that lies on a run of the body's follow it, joint for joint.
pub(crate) fn copies(draft: &mut Draft<'_>, leg: f32) {
    let (tree, evidence) = (draft.tree, draft.tree.evidence);
    let (skeleton, mut body) = (evidence.skeleton, draft.used());
    body.extend(&draft.twist);
    let children = skeleton.children();
    let mut leaders: Vec<usize> = body.iter().copied().filter(|&joint| evidence.is_bone(joint)).collect();
    leaders.sort_unstable();
    let is_on = |joint: usize, leader: usize| tree.at(joint).distance(tree.at(leader)) < COPY_WITHIN * leg;
    let is_outside = |joint: &usize| !body.contains(joint) && evidence.is_bone(*joint);
    for joint in (0..evidence.stored).filter(|&joint| is_outside(&joint) && evidence.mass[joint] > 0.0) {
        let carrier = skeleton.ancestors_and_self(joint).find(|above| body.contains(above));
        // A lone helper on a knee is no copy of it. Its parent or a child must lie on the leader's too.
        let similarity = |&leader: &usize| {
            let parents = skeleton.parent(joint).filter(is_outside).zip(tree.parent[leader]);
            let shares_child = children[joint].iter().filter(|child| is_outside(child)).any(|&child| {
                !is_on(child, leader)
                    && tree.children[leader].iter().any(|&own| body.contains(&own) && is_on(child, own))
            });
            let shares_parent = parents.is_some_and(|(own, leaders)| is_on(own, leaders) && !is_on(own, leader));
            let is_namesake = skeleton.name(joint).contains(skeleton.name(leader)) && carrier.is_none();
            f32::from(shares_parent) + 2.0 * f32::from(shares_child) + 4.0 * f32::from(is_namesake)
        };
        let leader = best(leaders.iter().copied().filter(|&leader| is_on(joint, leader)), similarity);
        if let Some(leader) = leader.filter(|leader| similarity(leader) > 0.0 && Some(*leader) != carrier) {
            draft.follows.entry(joint).or_insert(leader);
        }
    }
    // What hangs from a garment's weightless hips, such as a coat's tails, comes along too.
    let copied: HashSet<usize> = draft.follows.keys().flat_map(|&joint| skeleton.ancestors_and_self(joint)).collect();
    for joint in (0..evidence.stored).filter(|joint| is_outside(joint) && copied.contains(joint)) {
        let is_apart =
            skeleton.ancestors_and_self(joint).all(|above| !body.contains(&above) || !evidence.is_bone(above));
        let namesake =
            leaders.iter().find(|&&leader| is_on(joint, leader) && skeleton.name(joint) == skeleton.name(leader));
        if let Some(&leader) = namesake.filter(|_| is_apart) {
            draft.follows.entry(joint).or_insert(leader);
        }
    }
}

/// Has each bone that hangs beside the body, but lies in a hand, follow that hand. Each of `arms` is elbow, wrist and length.
pub(crate) fn props(draft: &mut Draft<'_>, arms: &[(usize, usize, f32)]) {
    let (tree, evidence, body) = (draft.tree, draft.tree.evidence, draft.used());
    let above_pelvis: HashSet<usize> = evidence.skeleton.ancestors_and_self(draft.pelvis).collect();
    for joint in (0..evidence.stored).filter(|&joint| evidence.is_bone(joint) && !body.contains(&joint)) {
        let name = &evidence.names[joint];
        // A holster on the hips lies near a hanging hand too, but hips have skin and a root has none.
        let hangs_beside = evidence.skeleton.parent(joint).is_none_or(|parent| {
            above_pelvis.contains(&parent)
                && (parent != draft.pelvis || evidence.skinned && evidence.mass[parent] == 0.0)
        });
        let is_named = name.contains(&["prop", "weapon", "item", "sword", "shield", "gun"]);
        let is_prop = !name.is_control() && (is_named || tree.has(joint) && evidence.skinned && tree.load[joint] > 0.0);
        let gap = |&(elbow, wrist, length): &(usize, usize, f32)| {
            let palm = tree.at(wrist) + (tree.at(wrist) - tree.at(elbow)).normalize_or_zero() * 0.12 * length;
            tree.at(joint).distance(palm) / length
        };
        let is_free = draft.pins.iter().all(|pin| pin.0 != joint);
        if let Some(&(_, wrist, _)) =
            best(arms, |arm| -gap(arm)).filter(|arm| hangs_beside && is_prop && is_free && gap(arm) < HELD_WITHIN)
        {
            draft.follows.entry(joint).or_insert(if evidence.is_added(wrist) {
                tree.parent[wrist].unwrap_or(wrist)
            } else {
                wrist
            });
        }
    }
}
