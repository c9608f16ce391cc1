//! Pelvis, spine, neck, head, clavicles and toes, once the four limbs are known.

use glam::Vec3;

use super::body::Body;
use super::limbs::Limb;
use crate::evidence::Pose;
use crate::tree::{Tree, best, cosine, score_if};
use crate::words::Slot;

#[derive(Default)]
pub(super) struct Trunk {
    pub pelvis: usize,
    pub spine: Vec<usize>,
    pub neck: Vec<usize>,
    pub head: Option<usize>,
    /// A joint that would do for the head nearly as well.
    pub other_head: Option<usize>,
}

pub(super) fn find(tree: &Tree<'_>, body: &Body) -> Option<Trunk> {
    let (evidence, pose) = (tree.evidence, body.upright_pose(tree));
    let hips = tree.junction(body.legs[0][0], body.legs[1][0])?;
    let chest = tree.junction(body.arms[0][0], body.arms[1][0])?;
    let top = tree.junction(hips, chest)?;
    let pelvis = pelvis(tree, body, hips, top);
    let torso = body.torso(pose);
    let rise = |joint: usize, from: Vec3| (pose[joint] - from).dot(torso) / torso.length_squared();

    let mut spine = tree.below(pelvis, chest);
    spine.retain(|&joint| tree.is_ancestor_or_self(top, joint) && (evidence.is_bone(joint) || joint == chest));
    while spine.len() > 1 && evidence.named(spine[0], Slot::Spine) <= 0.0 {
        if evidence.named(spine[0], Slot::Hips) <= 0.0 && rise(spine[0], pose[pelvis]) > -0.03 {
            break;
        }
        spine.remove(0);
    }
    // What hangs beside arms that have no body is a camera or a weapon, unless it is called a head.
    let is_arms_alone = spine.is_empty() && evidence.is_added(body.legs[0][0]);
    let (head, other_head) = match head(tree, body, chest, pose) {
        (Some(head), _) if is_arms_alone && evidence.named(head, Slot::Head) <= 0.0 => (None, None),
        found => found,
    };
    let mut neck = head.map_or(Vec::new(), |head| tree.between(chest, head));
    neck.retain(|&joint| evidence.is_bone(joint));

    // A Biped hangs its clavicles from the neck.
    let level = rise(chest, body.shoulders(pose));
    let looks_like_neck = level > if neck.is_empty() { -0.05 } else { 0.06 };
    let named = evidence.named(chest, Slot::Neck);
    if spine.len() > 1 && head.is_some() && (named > 0.0 || (named == 0.0 && looks_like_neck)) {
        neck.splice(..0, spine.pop());
    }
    Some(Trunk { pelvis, spine, neck, head, other_head })
}

/// Usually `top`, which carries both the legs and the spine.
fn pelvis(tree: &Tree<'_>, body: &Body, hips: usize, top: usize) -> usize {
    let (evidence, pose) = (tree.evidence, body.upright_pose(tree));
    let gap = |joint: usize| pose[joint].distance(body.hips(pose)) / body.leg_length(tree);
    if evidence.named(top, Slot::Hips) > 0.0 || evidence.is_added(body.legs[0][0]) {
        return top;
    }
    if gap(top) > 0.6 && gap(hips) < 0.6 {
        return hips;
    }
    // A Biped hangs its thighs from the first spine joint, which lies above the true pelvis.
    let is_high = gap(top) > 0.04 && cosine(pose[top] - body.hips(pose), body.torso(pose)) > 0.5;
    let above = tree.ancestors_and_self(top).skip(1).take(3).filter(|&joint| evidence.is_bone(joint));
    let nearer = above.filter(|&joint| {
        (is_high && gap(joint) < 0.3 * gap(top)) || (evidence.named(joint, Slot::Hips) > 0.0 && gap(joint) < 0.4)
    });
    let likelihood = |&joint: &usize| {
        evidence.named(joint, Slot::Hips) + score_if(evidence.mass[joint] > 0.0, 0.5)
            - score_if(tree.parent[joint].is_some_and(|up| evidence.is_bone(up)) && !evidence.skinned, 0.1)
    };
    best(nearer, likelihood).unwrap_or(top)
}

fn head(tree: &Tree<'_>, body: &Body, chest: usize, pose: &Pose) -> (Option<usize>, Option<usize>) {
    let evidence = tree.evidence;
    let (torso, shoulders) = (body.torso(pose), body.shoulders(pose));
    let is_neck =
        |child: &&usize| !body.arms.iter().chain(&body.legs).any(|limb| tree.is_ancestor_or_self(**child, limb[0]));
    let joints = || {
        tree.children[chest]
            .iter()
            .filter(is_neck)
            .flat_map(|&child| tree.subtree(child))
            .copied()
            .filter(|&joint| !evidence.is_added(joint))
    };

    // A file that marks the end of each toe marks the top of the head too.
    let has_tips = body.legs.iter().all(|leg| tree.height[leg[2]] == 3);
    let mass = |joint: usize| if has_tips && tree.height[joint] == 2 { tree.load[joint] } else { evidence.mass[joint] };
    let heaviest = joints().map(mass).fold(f32::MIN_POSITIVE, f32::max);
    // The root of a face lies on the head joint, and what branches from it branches from the head.
    let is_doubled = |joint: usize| tree.parent[joint] != Some(chest) && tree.offset(joint) < 0.01 * torso.length();
    let fans = |joint: usize| {
        let branches = |&child: &usize| if is_doubled(child) { tree.children[child].len() } else { 1 };
        [0.0, 0.0, 0.8, 1.3][tree.children[joint].iter().map(branches).sum::<usize>().min(3)]
    };
    let score = |joint: usize| {
        let neck = tree.between(chest, joint);
        let offset = (pose[joint] - shoulders) / torso.length();
        let is_leaf = tree.children[joint].is_empty();
        let is_far_leaf = is_leaf && neck.last().is_some_and(|&up| tree.offset(joint) > 1.5 * tree.offset(up));
        let is_above_skin = |centre: Vec3| (centre - tree.at(joint)).dot(body.torso(evidence.rest())) < 0.0;
        let bones = neck.iter().filter(|&&up| evidence.is_bone(up)).count();
        evidence.named(joint, Slot::Head) * 1.5
            + fans(joint)
            + score_if(evidence.skinned, 2.5 * mass(joint) / heaviest)
            + [0.0, 0.9, 1.0, 0.5, -0.5][bones.min(4)]
            - neck
                .iter()
                .filter(|&&up| 2 * tree.children[up].len() > tree.children[joint].len())
                .map(|&up| fans(up))
                .fold(0.0, f32::max)
            + score_if(tree.children[joint].len() >= 8, 0.7)
            - score_if(tree.is_tip(joint), 3.0)
            - score_if(is_leaf && has_tips, 1.5)
            - score_if(is_far_leaf && !evidence.skinned && bones > 1, 1.0)
            - score_if(is_leaf && tree.skin_centre(joint).is_some_and(is_above_skin), 1.0)
            - score_if(is_doubled(joint), 0.5)
            - score_if(!evidence.is_bone(joint), 1.0)
            - 8.0 * offset.dot(body.side(pose)).abs().min(0.4)
            - 3.0 * (offset.dot(body.front(pose)).abs() - 0.25).max(0.0)
            - 10.0 * (0.12 - offset.dot(torso.normalize_or_zero())).max(0.0)
    };
    let near = joints().filter(|&joint| tree.ancestors_and_self(joint).take(24).any(|up| up == chest));
    let mut scored: Vec<(f32, usize)> = near.map(|joint| (score(joint), joint)).filter(|s| s.0 > -2.5).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rival = scored.get(1).filter(|rival| scored[0].0 - rival.0 < 0.3);
    (scored.first().map(|first| first.1), rival.map(|rival| rival.1))
}

/// The longest bone between the trunk and an arm.
pub(super) fn clavicle(tree: &Tree<'_>, body: &Body, arm: Limb) -> Option<usize> {
    let chest = tree.junction(body.arms[0][0], body.arms[1][0])?;
    let path = tree.below(chest, arm[0]);
    let length = super::limbs::length(tree, arm);
    let bones = path.iter().rev().skip(1).copied().filter(|&joint| tree.evidence.is_bone(joint));
    let span = |joint: usize| tree.at(joint).distance(tree.at(arm[0])) / length;
    let named = |joint: usize| tree.evidence.named(joint, Slot::Clavicle);
    best(bones.filter(|&joint| span(joint) > 0.02 || named(joint) > 0.0), |&joint| named(joint) + span(joint))
}

/// The ball of the foot: the first joint well on the way to the foot's front.
pub(super) fn toe(tree: &Tree<'_>, body: &Body, leg: Limb) -> Option<usize> {
    let (evidence, pose, ankle) = (tree.evidence, body.upright_pose(tree), leg[2]);
    let below = || tree.subtree(ankle)[1..].iter().copied();
    let is_joint = |&joint: &usize| evidence.is_bone(joint) && !tree.is_tip(joint);
    let named = best(below().filter(is_joint), |&joint| evidence.named(joint, Slot::Toe));
    if let Some(toe) = named.filter(|&joint| evidence.named(joint, Slot::Toe) > 0.0) {
        return Some(toe);
    }
    let ahead = |joint: usize| (pose[joint] - pose[ankle]).dot(body.front(pose));
    let front = best(below(), |&joint| ahead(joint) + 0.5 * pose[joint].distance(pose[ankle]))?;
    let least =
        (0.45 * pose[front].distance(pose[ankle])).min(0.1 * body.leg_length(tree)).max(0.02 * body.leg_length(tree));
    let mut way = tree.below(ankle, front).into_iter().filter(is_joint);
    way.find(|&joint| pose[joint].distance(pose[ankle]) >= least && evidence.named(joint, Slot::Toe) > -2.0)
}
