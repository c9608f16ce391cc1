//! Moves the body towards goals that a limb cannot reach alone.

use super::Reacher;
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::pose::Pose;
use crate::rig::tree::Tree;

/// Swings a joint by up to `most` radians, so that the limb that it carries makes up its shortfall.
/// Only its `local` changes.
pub fn lean<const N: usize>(pose: &mut Pose<N>, joint: usize, limb: &Reacher, shortfall: Vector<N>, most: f32) {
    vectorised!(N, {
        let lever = pose.bone(joint, limb.base);
        let wanted = lever.cross(shortfall) * (Real::ONE / lever.dot(lever).max(1e-12));
        let angle = wanted.length().soft_cap((0.5 * most).into(), (0.5 * most).into());
        let (change, before) = (Turn::about(wanted.unit(), angle), pose.turn[joint]);
        pose.local[joint] = pose.local[joint] * Turn { v: before.inverse().rotate(change.v), w: change.w };
    })
}

const ROUNDS: usize = 8;
/// The most that the whole spine leans, in radians.
const MOST_LEAN: f32 = 0.9;

/// A limb with its goal, and whether the body helps it. The others only hold the pelvis back.
pub type Pull<'a, const N: usize> = (&'a Reacher, Vector<N>, bool);

/// Leans the spine and moves the pelvis, a little each round, until the limbs can reach.
pub fn pull<'a, const N: usize>(
    tree: &Tree,
    pose: &mut Pose<N>,
    (pelvis, spine): (usize, &[usize]),
    pulls: impl Iterator<Item = Pull<'a, N>> + Clone,
    softness: f32,
) {
    let most = MOST_LEAN / (ROUNDS * spine.len().max(1)) as f32;
    for round in 0..ROUNDS {
        for (limb, goal, _) in pulls.clone().filter(|(_, _, helped)| *helped) {
            for &joint in spine.iter().filter(|&&joint| tree.holds(joint, limb.base)) {
                lean(pose, joint, limb, limb.shortfall(pose, goal, softness) * (0.5 / spine.len() as f32), 2.0 * most);
                pose.refresh(tree, joint);
            }
            // The spine gets its chance first; the pelvis takes all that is left by the last round.
            let share = ((round + 1) as f32 / ROUNDS as f32).powi(2);
            pose.translate(tree, pelvis, limb.shortfall(pose, goal, softness) * share);
        }
        for (limb, goal, _) in
            pulls.clone().filter(|(limb, ..)| spine.first().is_none_or(|&top| !tree.holds(top, limb.base)))
        {
            pose.translate(tree, pelvis, limb.shortfall(pose, goal, softness));
        }
    }
}
