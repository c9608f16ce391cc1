//! What a humanoid has beside its body: twist joints, IK markers, a tail, wings, eyes and a jaw.

use rigcast_rig::Side;

use super::body::Body;
use super::limbs::{self, Limb};
use super::trunk::Trunk;
use crate::draft::Draft;
use crate::tree::{Tree, best, cosine};

/// Joints along a limb's two bones, in its chain or beside it, that only take a share of its roll.
pub(crate) fn twist_joints(tree: &Tree<'_>, limb: Limb) -> Vec<usize> {
    let evidence = tree.evidence;
    let mut found = Vec::new();
    for (from, to) in [(limb[0], limb[1]), (limb[1], limb[2])] {
        let bone = tree.at(to) - tree.at(from);
        let is_twist = |&joint: &usize| {
            let (name, offset) = (&evidence.names[joint], tree.at(joint) - tree.at(from));
            let along = offset.dot(bone) / bone.length_squared();
            let astray = offset.distance(bone * along) / bone.length();
            let is_other = name.is_control() || name.is_corrective() || name.is_accessory();
            let is_end = name.is_tip() && !name.has(&["leaf"]);
            let is_placed = astray < 0.04 && (0.15..0.9).contains(&along) && !tree.is_bare(joint);
            let is_named = name.is_twist() && astray < 0.25 && (-0.1..1.1).contains(&along);
            evidence.is_bone(joint)
                && !tree.is_ancestor_or_self(to, joint)
                && !is_other
                && !is_end
                && (is_named || is_placed)
        };
        found.extend(tree.subtree(from)[1..].iter().copied().filter(is_twist));
    }
    found
}

/// Bones outside the body that sit on a hand or a foot, or are named as its IK marker.
pub(super) fn pin_markers(draft: &mut Draft<'_>, body: &Body) {
    let (tree, evidence) = (draft.tree, draft.tree.evidence);
    let (used, skeleton) = (draft.used(), evidence.skeleton);
    let mut carries: Vec<bool> = (0..skeleton.len()).map(|j| evidence.mass[j] > 0.0 || used.contains(&j)).collect();
    for joint in (0..skeleton.len()).rev() {
        skeleton.parent(joint).into_iter().for_each(|parent| carries[parent] |= carries[joint]);
    }
    let limbs = [body.arms[0], body.arms[1], body.legs[0], body.legs[1]];
    for joint in (0..skeleton.len()).filter(|&joint| evidence.is_bone(joint) && !carries[joint]) {
        let name = &evidence.names[joint];
        let named = match (&*name.stem, name.side) {
            ("ikhandgun", _) => Some(body.arms[1]),
            ("ikhand", Some(side)) => Some(body.arms[side as usize]),
            ("ikfoot", Some(side)) => Some(body.legs[side as usize]),
            _ => None,
        };
        let sits_on = |limb: &Limb| {
            tree.at(joint).distance(tree.at(limb[2])) < 0.02 * limbs::length(tree, *limb)
                && !skeleton.ancestors_and_self(joint).take(32).any(|up| up == draft.pelvis || up == limb[0])
                && !name.has(&["mch", "org", "tweak", "vis", "fk", "end"])
        };
        if let Some(limb) = named.or_else(|| limbs.into_iter().find(sits_on)).filter(|limb| !evidence.is_added(limb[2]))
        {
            draft.pins.push((joint, limb[2]));
        }
    }
}

/// The joints of an appendage that starts at `start`, without its tip.
pub(crate) fn appendage(tree: &Tree<'_>, start: usize) -> Vec<usize> {
    tree.longest_path(start).into_iter().filter(|&joint| tree.evidence.is_bone(joint) && !tree.is_tip(joint)).collect()
}

pub(super) fn tail_and_wings(draft: &mut Draft<'_>, body: &Body, trunk: &Trunk) {
    let (tree, used) = (draft.tree, draft.used());
    let (names, pose) = (&tree.evidence.names, body.upright_pose(tree));
    let (leg, front, left) = (body.leg_length(tree), body.front(pose), body.side(pose));
    let spare = |parents: Vec<usize>| -> Vec<usize> {
        parents.into_iter().flat_map(|parent| &tree.children[parent]).copied().filter(|j| !used.contains(j)).collect()
    };
    let sweep = |start: usize| pose[tree.longest_path(start).pop().unwrap_or(start)] - pose[start];
    let is_unnamed =
        |start: usize| !names[start].is_accessory() && !names[start].is_control() && tree.height[start] >= 3;

    let hips =
        tree.ancestors_and_self(body.legs[0][0]).skip(1).filter(|&joint| tree.is_ancestor_or_self(trunk.pelvis, joint));
    let around_hips = spare(hips.collect());
    // The back panel of a skirt has others around it.
    let is_alone = around_hips.iter().filter(|&&start| tree.height[start] >= 3).count() == 1;
    let is_tail = |&start: &usize| {
        let trails = cosine(sweep(start), front) < -0.3 && cosine(sweep(start), left).abs() < 0.3;
        let is_named = names[start].has(&["tail"]) && names[start].side.is_none() && !names[start].has(&["coat"]);
        is_named || (is_alone && is_unnamed(start) && trails && tree.reach[start] > 0.2 * leg)
    };
    if let Some(tail) = best(around_hips.iter().copied().filter(is_tail), |&start| tree.reach[start]) {
        draft.chain("Tail", appendage(tree, tail), false);
    }

    let on_back = spare(trunk.spine.clone());
    let wing = |side: Side| {
        let is_wing = |&start: &usize| {
            let outward = cosine(sweep(start), left) * side.sign();
            let spreads = is_unnamed(start) && outward > 0.5 && tree.reach[start] > 0.5 * leg && !tree.is_bare(start);
            spreads || (names[start].has(&["wing"]) && outward > 0.0)
        };
        best(on_back.iter().copied().filter(is_wing), |&start| tree.reach[start])
    };
    if let [Some(left), Some(right)] = Side::BOTH.map(wing) {
        draft.chain("LeftWing", appendage(tree, left), false);
        draft.chain("RightWing", appendage(tree, right), false);
    }
}

/// Eyes and jaw have roles but no chains. Brows and lids lie just as eyes do, so where there are
/// more than two joints in the face, names decide.
pub(super) fn face_roles(draft: &mut Draft<'_>, body: &Body, head: usize) {
    let (tree, pose) = (draft.tree, body.upright_pose(draft.tree));
    let offset = |joint: usize| pose[joint] - pose[head];
    let bones = || tree.subtree(head)[1..].iter().copied().filter(|&joint| tree.evidence.is_bone(joint));
    let is_in_face = |&joint: &usize| {
        let [aside, ahead, up] =
            [body.side(pose), body.front(pose), body.torso(pose)].map(|way| cosine(offset(joint), way));
        tree.parent[joint] == Some(head) && tree.height[joint] <= 2 && aside.abs() > 0.1 && ahead > 0.4 && up > 0.0
    };
    let in_face: Vec<usize> = bones().filter(is_in_face).collect();
    for joint in bones() {
        let name = &tree.evidence.names[joint];
        let eye = if offset(joint).dot(body.side(pose)) > 0.0 { "leftEye" } else { "rightEye" };
        let role = match &*name.stem {
            "eye" | "faceeye" | "adjfaceeye" | "facialeye" | "目" => eye,
            "jaw" | "lowerjaw" | "jawroot" | "mjaw" | "facialcjaw" => "jaw",
            _ if name.side.is_none() && in_face.len() == 2 && in_face.contains(&joint) => eye,
            _ => continue,
        };
        draft.roles.entry(role.to_owned()).or_insert(joint);
    }
}
