//! Digitigrade legs: three long bones in a zigzag, standing on the ball of the foot.

use glam::Vec3;

use super::body::Body;
use super::limbs::{self, Limb};
use crate::tree::{Tree, best, cosine};

/// The sine of the least bend at the knee and at the hock.
const MIN_BEND: f32 = 0.35;
/// Each bone's least share of the leg. A person's foot, even in high heels, has less.
const MIN_SHARE: f32 = 0.18;

/// Where both legs are such, makes them run from hip to ball and notes their hocks.
pub(super) fn find(tree: &Tree<'_>, body: &mut Body) {
    let (side, Some(hips)) = (body.side(tree.evidence.rest()), tree.junction(body.legs[0][0], body.legs[1][0])) else {
        return;
    };
    if let [Some(left), Some(right)] =
        body.legs.map(|leg| zigzag(tree, hips, leg, side, body.torso(tree.evidence.rest())))
    {
        body.legs = [left, right].map(|[hip, knee, _, ball]| [hip, knee, ball]);
        body.hocks = Some([left[2], right[2]]);
    }
}

/// Hip, knee, hock and ball. `leg` holds any three of them.
fn zigzag(tree: &Tree<'_>, hips: usize, leg: Limb, side: Vec3, up: Vec3) -> Option<[usize; 4]> {
    let least = 0.05 * limbs::length(tree, leg);
    let mut path = [tree.between(hips, leg[2]), tree.longest_path(leg[2])].concat();
    path.retain(|&joint| !tree.evidence.names[joint].is_twist());
    path.dedup_by(|later, earlier| {
        let is_doubled = tree.at(*later).distance(tree.at(*earlier)) < least;
        *earlier = if is_doubled && leg.contains(later) { *later } else { *earlier };
        is_doubled
    });
    let bones = |joints: &[usize; 4]| [0, 1, 2].map(|bone| tree.at(joints[bone + 1]) - tree.at(joints[bone]));
    let length = |joints: &[usize; 4]| bones(joints).iter().map(|bone| bone.length()).sum::<f32>();
    let is_zigzag = |joints: &[usize; 4]| {
        let [thigh, shin, cannon] = bones(joints);
        let bend = |a: Vec3, b: Vec3| a.normalize_or_zero().cross(b.normalize_or_zero()).dot(side);
        let (knee, hock) = (bend(thigh, shin), bend(shin, cannon));
        leg.iter().filter(|joint| joints.contains(joint)).count() >= 2
            && [thigh, shin, cannon].iter().all(|bone| bone.length() > MIN_SHARE * length(joints))
            && knee * hock < 0.0
            && knee.abs().min(hock.abs()) > MIN_BEND
            && cosine(cannon, thigh + shin + cannon).min(cosine(cannon, -up)) > 0.6
    };
    best(path.array_windows::<4>().copied().filter(is_zigzag), length)
}
