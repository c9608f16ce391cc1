//! Humanoids whose limbs are short of joints, or that lack some limbs.
//!
//! The joints that are missing are added for the search. A tip stays in the rig as its chain's `tip`, and a limb that
//! was made up only lends its place to the search for the trunk.

use glam::Vec3;
use rigcast_anim::Axis;

use super::body::{self, Body};
use super::limbs::{self, Kind, Limb, Pair, Search};
use super::{WholeBody, describe, describe_best};
use crate::Detection;
use crate::evidence::Evidence;
use crate::extension::Extension;
use crate::tree::{Tree, best, cosine, score_if};
use crate::words::Slot;

/// `whole` is the best body of whole limbs, if one was found. This must beat it.
pub(crate) fn find(base: &Tree<'_>, whole: Option<&WholeBody>) -> Option<Detection> {
    let mut extension = Extension::with_tips(base);
    let tipped = extension.clone();
    let evidence = Evidence::on(base.evidence.scene, &tipped.skeleton);
    let tree = tipped.tree(base, &evidence);
    let [legs, arms] = [Kind::Leg, Kind::Arm].map(|kind| limbs::pairs(&tree, kind, Search::Short));

    let body = if let Some(arms) = arms.first().filter(|arms| has_no_legs(&tree, arms, &legs)) {
        Body::new(arms.limbs, placeholder_legs(&tree, &mut extension, arms))
    } else {
        let mut bodies = body::among(&tree, &legs, &arms);
        bodies.retain(|(_, body)| body.has_square_shoulders(&tree));
        match bodies.first() {
            Some((score, body)) => {
                let is_short = body.limbs().any(|limb| limbs::is_short(&tree, limb));
                // With no skin the tips are mere guesses, and a body in pieces looks short until it is rejoined.
                let margin =
                    |whole: &WholeBody| score_if(!evidence.skinned || whole.is_rejoined && base.moved.is_empty(), 3.0);
                return (is_short && whole.is_none_or(|whole| *score > whole.score + margin(whole)))
                    .then(|| describe_best(&tree, &bodies))?;
            }
            None if whole.is_some() => return None,
            None => with_placeholder_arms(&tree, &mut extension, &legs)?,
        }
    };
    let evidence = Evidence::on(base.evidence.scene, &extension.skeleton);
    describe(&extension.tree(base, &evidence), body, &[])
}

fn are_apart(tree: &Tree<'_>, a: &[Limb], b: &[Limb]) -> bool {
    a.iter().all(|a| b.iter().all(|b| !tree.related(a[0], b[0])))
}

fn middle(tree: &Tree<'_>, limbs: [Limb; 2], joint: usize) -> Vec3 {
    tree.at(limbs[0][joint]).midpoint(tree.at(limbs[1][joint]))
}

/// Whether these are surely arms, and nothing else could be legs: first-person arms, a bust or a mermaid.
fn has_no_legs(tree: &Tree<'_>, arms: &Pair, legs: &[Pair]) -> bool {
    let could_be_legs = |legs: &Pair| {
        legs.length > 0.3 * arms.length
            && are_apart(tree, &legs.limbs, &arms.limbs)
            && legs.limbs.iter().all(|leg| !tree.evidence.names[leg[0]].is_accessory())
            && tree.at(legs.limbs[0][0]).distance(tree.at(legs.limbs[1][0])) > 0.05 * arms.length
    };
    arms.limbs.iter().all(|&arm| limbs::is_certain(tree, Kind::Arm, arm)) && !legs.iter().any(could_be_legs)
}

fn placeholder_legs(tree: &Tree<'_>, extension: &mut Extension, arms: &Pair) -> [Limb; 2] {
    let (evidence, shoulders) = (tree.evidence, middle(tree, arms.limbs, 0));
    let is_trunk = |&joint: &usize| {
        let is_named = [Slot::Hips, Slot::Spine].into_iter().any(|slot| evidence.named(joint, slot) > 0.0);
        is_named || evidence.mass[joint] > 0.0
    };
    let pelvis = tree.ancestors_and_self(arms.junction).filter(is_trunk).last().unwrap_or(arms.junction);
    let spine = Some(tree.at(arms.junction) - tree.at(pelvis)).filter(|spine| spine.length() > 0.2 * arms.length);
    let up = spine.map(Axis::nearest).or(evidence.hints.up).unwrap_or(Axis::Y).vector();
    let across = (tree.at(arms.limbs[0][0]) - tree.at(arms.limbs[1][0])).reject_from_normalized(up);
    let side = Axis::nearest(across).vector();
    // An adult's proportions, in lengths of the arm.
    let hips = shoulders - up * (shoulders - tree.at(pelvis)).dot(up).max(0.9 * arms.length);
    [side, -side].map(|side| {
        extension.add_run(tree, pelvis, [0.0, 0.75, 1.5].map(|down| hips + (side * 0.17 - up * down) * arms.length))
    })
}

/// A body that stands upright on one pair of legs, and has one arm or none.
fn with_placeholder_arms(tree: &Tree<'_>, extension: &mut Extension, pairs: &[Pair]) -> Option<Body> {
    let (legs, evidence) = (pairs.first()?, tree.evidence);
    let hips = middle(tree, legs.limbs, 0);
    let up = Axis::nearest(hips - middle(tree, legs.limbs, 2)).vector();
    let side = (tree.at(legs.limbs[0][0]) - tree.at(legs.limbs[1][0])).try_normalize()?;
    let is_rival = |other: &Pair| {
        other.length > 0.6 * legs.length && are_apart(tree, &other.limbs, &legs.limbs) && {
            let [a, b] = other.limbs.map(|limb| (tree.at(limb[2]) - hips).dot(side));
            (a + b).abs() < 0.3 * (a - b).abs()
        }
    };
    // A snake's jaw and tail make no pair of legs.
    let [left_foot, right_foot] = legs.limbs.map(|leg| tree.at(leg[2]) - hips);
    let are_twins = left_foot.distance(right_foot.reflect(side)) < 0.25 * legs.length
        && legs.limbs.iter().all(|leg| tree.reach[leg[2]] < 0.6 * legs.length);
    if !are_twins || up != evidence.hints.up.unwrap_or(Axis::Y).vector() || pairs.iter().any(is_rival) {
        return None;
    }
    let top = tree.ancestors_and_self(legs.junction).last()?;
    let offset = |joint: usize| (tree.at(joint) - hips) / legs.length;
    let is_above_legs =
        |joint: &usize| legs.limbs.iter().all(|leg| !tree.related(*joint, leg[0])) && !tree.is_bare(*joint);
    let central: Vec<usize> =
        tree.subtree(top).iter().copied().filter(is_above_legs).filter(|&j| offset(j).dot(side).abs() < 0.03).collect();
    // A bird or a dinosaur reaches out ahead of its legs and behind them.
    if central.iter().any(|&joint| offset(joint).length() > 0.4 && cosine(offset(joint), up) < 0.8) {
        return None;
    }
    let is_arm = |arm: &Limb| {
        is_above_legs(&arm[0])
            && !evidence.names[arm[0]].is_accessory()
            && offset(arm[0]).dot(up) > 0.1
            && offset(arm[0]).dot(side).abs() > 0.08
            && limbs::length(tree, *arm) > 0.35 * legs.length
    };
    if let Some(arm) = limbs::singles(tree, Kind::Arm).into_iter().find(is_arm) {
        let chest = tree
            .ancestors_and_self(arm[0])
            .find(|joint| central.contains(joint) || tree.is_ancestor_or_self(*joint, legs.junction))?;
        let twin = extension.add_run(tree, chest, arm.map(|joint| hips + (tree.at(joint) - hips).reflect(side)));
        return Some(Body::new(if offset(arm[0]).dot(side) > 0.0 { [arm, twin] } else { [twin, arm] }, legs.limbs));
    }
    let head = best(central.iter().copied().filter(|&joint| !tree.is_tip(joint)), |&joint| {
        evidence.named(joint, Slot::Head) + offset(joint).dot(up)
    });
    let below_head = head.into_iter().flat_map(|head| tree.ancestors_and_self(head).skip(1));
    let chest = below_head.into_iter().find(|&joint| evidence.named(joint, Slot::Neck) <= 0.0).unwrap_or(legs.junction);
    let shoulders = hips + up * legs.length * head.map_or(0.5, |head| (0.8 * offset(head).dot(up)).max(0.15));
    let arms = [side, -side]
        .map(|side| extension.add_run(tree, chest, [0.2, 0.5, 0.8].map(|out| shoulders + side * out * legs.length)));
    Some(Body::new(arms, legs.limbs))
}
