//! The exact solver for a limb with one knee or elbow.

use glam::Vec3;

use super::{Bend, soft_zone};
use crate::figure::Figure;
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::pose::Pose;
use crate::rig::Chain;
use crate::rig::tree::Tree;

/// A joint that bends, between the joints before and after it.
#[derive(Clone, Copy, Debug)]
pub struct Hinged {
    pub joints: [usize; 3],
    /// What it bends about, as at rest and carried by the joint before.
    pub axis: Vec3,
}

impl Hinged {
    /// A chain's knee or elbow, between its two ends.
    pub fn of(figure: &Figure, chain: &Chain) -> Option<Self> {
        Some(Self { joints: chain.limb()?, axis: figure.hinge(chain, chain.middle?) })
    }

    /// The unit axis that it bends about in a pose.
    #[inline(always)]
    pub fn axis_in<const N: usize>(&self, turn: &[Turn<N>], at: &[Vector<N>]) -> Vector<N> {
        let [base, middle, end] = self.joints;
        bend_axis(at[middle] - at[base], at[end] - at[middle], turn[base].rotate(self.axis))
    }
}

/// The axis of the bend that is there, giving way to the anatomical `hinge` as the limb straightens
/// past about 17°: a straight limb has no plane of its own.
pub fn bend_axis<const N: usize>(upper: Vector<N>, lower: Vector<N>, hinge: Vector<N>) -> Vector<N> {
    vectorised!(N, {
        let (upper, lower) = (upper.unit(), lower.unit());
        let bend = upper.cross(lower);
        // The hinge has no say in a clear bend, or the limb would leave its plane and never quite straighten.
        let square = bend.dot(bend);
        (hinge.across(upper) * (square.ease(0.4, 0.1) * 0.027) + bend * square).unit()
    })
}

/// Bends the middle joint to put the end at `distance` from the base, and returns the new offset
/// between them. The joints below are left out of date.
pub(super) fn bend<const N: usize>(
    tree: &Tree,
    pose: &mut Pose<N>,
    bend: &Bend,
    distance: Real<N>,
    softness: f32,
) -> Vector<N> {
    vectorised!(N, {
        let [base, middle, end] = bend.hinged.joints;
        let (upper, lower, axis) =
            (pose.bone(base, middle), pose.bone(middle, end), bend.hinged.axis_in(&pose.turn, &pose.at));
        let squares = upper.dot(upper) + lower.dot(lower);
        let product = (upper.length() * lower.across(axis).length() * 2.0).max(1e-20);
        let (now, longest) = ((upper + lower).length(), (squares + product).sqrt());
        let zone = soft_zone(now, longest, softness);
        let distance = distance.soft_cap(longest - zone, zone);

        let before = upper.angle_about(axis, lower);
        // The difference of two arc cosines is exactly zero for a goal that has not moved.
        let (wanted, had) =
            (((distance * distance - squares) / product).acos(), ((now * now - squares) / product).acos());
        let [least, most] = bend.limits;
        let after = (before.abs() + wanted - had).clamp(before.abs().min(least), before.abs().max(most));
        // A limb bent backwards is brought round to the right side only as the goal asks for a change.
        let backwards = (before - before.abs()) * ((distance - now).abs() / longest.max(1e-20)).ease(0.01, 0.0);
        let turn = Turn::about(axis, after + backwards - before);
        pose.aim(tree, middle, turn * pose.turn[middle]);
        upper + turn.rotate(lower)
    })
}
