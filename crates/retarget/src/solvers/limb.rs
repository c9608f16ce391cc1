//! The solver for three bones or more. All inner joints open or close together, each towards its
//! limit, so a hind leg keeps its zigzag and the answer changes smoothly with the goal.

use super::{Bend, soft_zone};
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::pose::Pose;
use crate::rig::tree::Tree;

const HALVINGS: usize = 18;

/// A joint's change for `fold`, which runs from -1, fully open, through 0 to 1, fully closed.
fn change<const N: usize>(pose: &Pose<N>, bend: &Bend, fold: Real<N>) -> Turn<N> {
    vectorised!(N, {
        let [before, joint, after] = bend.hinged.joints;
        let axis = bend.hinged.axis_in(&pose.turn, &pose.at);
        let angle = pose.bone(before, joint).angle_about(axis, pose.bone(joint, after));
        let [least, most] = bend.limits;
        Turn::about(axis, fold * fold.if_positive((-angle + most).max(0.0), angle - angle.abs().min(least)))
    })
}

/// From the base to the end, at a fold.
fn span<const N: usize>(pose: &Pose<N>, bends: &[Bend], fold: Real<N>) -> Vector<N> {
    let below = bends.iter().rev().fold(Vector::ZERO, |below, bend| {
        change(pose, bend, fold).rotate(below + pose.bone(bend.hinged.joints[1], bend.hinged.joints[2]))
    });
    below + pose.bone(bends[0].hinged.joints[0], bends[0].hinged.joints[1])
}

/// As the two-bone solver's `bend`.
pub(super) fn bend<const N: usize>(
    tree: &Tree,
    pose: &mut Pose<N>,
    bends: &[Bend],
    distance: Real<N>,
    softness: f32,
) -> Vector<N> {
    let now = span(pose, bends, Real::ZERO).length();
    let longest = span(pose, bends, -Real::ONE).length().max(now);
    let zone = soft_zone(now, longest, softness);
    let distance = distance.soft_cap(longest - zone, zone);

    // A limb that curls one way grows longer again once closed far enough, so stop at the first quarter that does.
    let (mut open, mut closed) = ((distance - now).if_positive(-Real::ONE, Real::ZERO), Real::ONE);
    for fold in [0.75, 0.5, 0.25, 0.0].map(Real::from) {
        closed = (span(pose, bends, fold).length() - distance).if_positive(closed, fold);
    }
    for _ in 0..HALVINGS {
        let fold = (open + closed) * 0.5;
        let too_long = span(pose, bends, fold).length() - distance;
        (open, closed) = (too_long.if_positive(fold, open), too_long.if_positive(closed, fold));
    }

    let reached = span(pose, bends, closed);
    for bend in bends {
        let joint = bend.hinged.joints[1];
        // Only `local` changes, so every joint's change is worked out from the same pose.
        pose.local[joint] =
            (pose.turn[tree.parent[joint]].inverse() * change(pose, bend, closed) * pose.turn[joint]).normalized();
    }
    reached
}
