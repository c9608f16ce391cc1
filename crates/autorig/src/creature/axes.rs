//! Which way up a creature is, and which end is its front.

use glam::Vec3;
use rigcast_anim::Axis;
use rigcast_math::geometry::squared;

use super::limb_pairs::LimbPair;
use crate::humanoid::usual_forward;
use crate::tree::{Tree, best, mean, score_if};

/// The height of the body's lowest joint.
pub(super) fn floor(tree: &Tree<'_>, top: usize, up: Vec3) -> f32 {
    tree.subtree(top).iter().map(|&joint| tree.at(joint).dot(up)).fold(f32::MAX, f32::min)
}

/// Up and forward. `across` is the axis that its limbs mirror in.
pub(super) fn find(tree: &Tree<'_>, top: usize, across: Option<Vec3>, limb_pairs: &[LimbPair]) -> (Axis, Axis) {
    let hints = tree.evidence.hints;
    let size = tree.reach[top];
    let longest = limb_pairs.iter().map(|pair| pair.length(tree)).fold(0.0, f32::max);
    let in_plane = |axis: &Axis| across.is_none_or(|across| axis.vector().dot(across) == 0.0);
    let supports = |&axis: &Axis| {
        let floor = floor(tree, top, axis.vector());
        let standing = limb_pairs.iter().filter(|pair| pair.stands(tree, axis.vector(), floor));
        let legs: f32 = standing.map(|pair| squared((2.0 * pair.length(tree) / longest).min(1.0))).sum();
        legs + score_if(legs > 0.0 && floor.abs() < 0.05 * size, 0.5)
            + score_if(Some(axis) == hints.up, 0.75)
            + score_if(axis == Axis::Y, 0.25)
            + score_if(axis == Axis::Z, 0.1)
    };
    let up = best(Axis::ALL.into_iter().filter(in_plane), supports).unwrap_or(Axis::Y);

    let joints = tree.subtree(top);
    let names = &tree.evidence.names;
    let frontness = |&axis: &Axis| {
        let along = |joint: usize| tree.at(joint).dot(axis.vector()) / size;
        let (rear, front) = joints.iter().fold((f32::MAX, f32::MIN), |(a, b), &j| (a.min(along(j)), b.max(along(j))));
        let place = |joint: usize| (2.0 * along(joint) - rear - front) / (front - rear).max(0.05);
        let of = |keep: &dyn Fn(usize) -> bool| mean(joints.iter().copied().filter(|&j| keep(j)).map(place));
        let named = of(&|j| names[j].has(&["head", "neck", "jaw"])) - of(&|j| names[j].has(&["tail"]));
        // A head branches into jaw and ears; a tail is one run. Hierarchies start at the hips.
        let forks = of(&|joint| tree.children[joint].len() > 1) - score_if(!limb_pairs.is_empty(), place(top));
        let limbs = mean(limb_pairs.iter().map(|pair| (10.0 * (place(pair.junction) - place(top))).clamp(-1.0, 1.0)));
        let usual = axis == hints.forward.unwrap_or(usual_forward(up));
        4.0 * (front - rear) + 2.0 * named + forks + 2.0 * limbs + score_if(usual, 0.3)
    };
    let level = Axis::ALL.into_iter().filter(in_plane).filter(|axis| axis.vector().dot(up.vector()) == 0.0);
    (up, best(level, frontness).unwrap_or(usual_forward(up)))
}
