//! Which pair of limbs are the legs and which the arms.

use glam::Vec3;
use rigcast_rig::Side;

use super::limbs::{self, Kind, Limb, Pair, Search};
use crate::evidence::Pose;
use crate::tree::{Tree, best, cosine, mean, score_if};

/// The search judges a body in the rest pose and in every so many of the sampled frames.
const POSE_STRIDE: usize = 6;

/// Four limbs. The first arm is on the same side as the first leg.
#[derive(Clone, Copy)]
pub(crate) struct Body {
    pub arms: [Limb; 2],
    /// A digitigrade leg runs to the ball of its foot.
    pub legs: [Limb; 2],
    pub hocks: Option<[usize; 2]>,
}

fn middle(pose: &Pose, limbs: [Limb; 2], joint: usize) -> Vec3 {
    pose[limbs[0][joint]].midpoint(pose[limbs[1][joint]])
}

fn across(pose: &Pose, limbs: [Limb; 2]) -> Vec3 {
    pose[limbs[0][0]] - pose[limbs[1][0]]
}

impl Body {
    pub fn new(arms: [Limb; 2], legs: [Limb; 2]) -> Self {
        Self { arms, legs, hocks: None }
    }

    pub fn limbs(&self) -> impl Iterator<Item = Limb> {
        self.arms.into_iter().chain(self.legs)
    }

    /// Whether its arms start level with each other, either side of the spine, and so does each leg.
    pub fn has_square_shoulders(&self, tree: &Tree<'_>) -> bool {
        let pose = self.upright_pose(tree);
        let (torso, shoulders) = (self.torso(pose), across(pose, self.arms));
        cosine(shoulders, across(pose, self.legs)) > 0.85 && cosine(shoulders, torso).abs() < 0.2
    }

    pub fn hips(&self, pose: &Pose) -> Vec3 {
        middle(pose, self.legs, 0)
    }

    pub fn shoulders(&self, pose: &Pose) -> Vec3 {
        middle(pose, self.arms, 0)
    }

    pub fn ankles(&self, pose: &Pose) -> Vec3 {
        middle(pose, self.legs, 2)
    }

    pub fn torso(&self, pose: &Pose) -> Vec3 {
        self.shoulders(pose) - self.hips(pose)
    }

    /// The direction from the second side to the first.
    pub fn side(&self, pose: &Pose) -> Vec3 {
        across(pose, self.legs).try_normalize().unwrap_or(across(pose, self.arms).normalize_or_zero())
    }

    /// The way that it faces, if its first side is its left.
    pub fn front(&self, pose: &Pose) -> Vec3 {
        self.side(pose).cross(self.torso(pose)).normalize_or_zero()
    }

    /// 1 where the legs run straight on from the torso, and 0 where they are square to it.
    pub fn uprightness(&self, pose: &Pose) -> f32 {
        mean(self.legs.map(|leg| cosine(pose[leg[0]] - pose[leg[2]], self.torso(pose))))
    }

    pub fn leg_length(&self, tree: &Tree<'_>) -> f32 {
        mean(self.legs.map(|leg| limbs::length(tree, leg)))
    }

    /// The pose in which it stands straightest: the rest pose, if that stands at all.
    pub fn upright_pose<'a>(&self, tree: &Tree<'a>) -> &'a Pose {
        let evidence = tree.evidence;
        let straightest = best(&evidence.poses, |pose| self.uprightness(pose));
        straightest.filter(|_| self.uprightness(evidence.rest()) < 0.75).unwrap_or(evidence.rest())
    }

    pub fn swap_sides(&mut self) {
        self.arms.reverse();
        self.legs.reverse();
        self.hocks.iter_mut().for_each(|hocks| hocks.reverse());
    }
}

/// Every plausible body with its score, the best first.
pub(super) fn search(tree: &Tree<'_>) -> Vec<(f32, Body)> {
    among(tree, &limbs::pairs(tree, Kind::Leg, Search::Whole), &limbs::pairs(tree, Kind::Arm, Search::Whole))
}

pub(super) fn among(tree: &Tree<'_>, legs: &[Pair], arms: &[Pair]) -> Vec<(f32, Body)> {
    let scored = |legs: &Pair, own: &Pair| {
        let (score, body) = combine(tree, legs, own)?;
        Some((score - score_if(arms.iter().any(|other| is_on_head(tree, legs, own, other)), 2.5), body))
    };
    let combined = legs.iter().flat_map(|legs| arms.iter().filter_map(move |arms| scored(legs, arms)));
    let mut bodies: Vec<(f32, Body)> = combined.collect();
    bodies.sort_by(|a, b| b.0.total_cmp(&a.0));
    bodies
}

/// Whether `own` hangs a neck's length above another good pair of arms, as pigtails and ears do.
fn is_on_head(tree: &Tree<'_>, legs: &Pair, own: &Pair, other: &Pair) -> bool {
    let rest = tree.evidence.rest();
    let height = |pair: &Pair| middle(rest, pair.limbs, 0).distance(middle(rest, legs.limbs, 0));
    other.score > own.score - 3.0
        && other.junction != own.junction
        && tree.is_ancestor_or_self(other.junction, own.junction)
        && (0.45..0.85).contains(&(height(other) / height(own)))
        && !other.limbs.iter().any(|limb| legs.limbs.iter().any(|leg| tree.related(limb[0], leg[0])))
}

fn combine(tree: &Tree<'_>, legs: &Pair, arms: &Pair) -> Option<(f32, Body)> {
    let overlap = legs.limbs.iter().any(|leg| arms.limbs.iter().any(|arm| tree.related(leg[0], arm[0])));
    if overlap || !(0.2..4.0).contains(&(arms.length / legs.length)) {
        return None;
    }
    let top = tree.junction(legs.junction, arms.junction)?;
    let mut body = Body::new(arms.limbs, legs.limbs);
    let poses = tree.evidence.poses.iter().step_by(POSE_STRIDE);
    let (posture, pose) = best(poses.map(|pose| (posture(tree, &body, arms, pose), pose)), |scored| scored.0)?;
    if !(0.12..5.0).contains(&(body.torso(pose).length() / legs.length)) {
        return None;
    }
    let side = |limbs: [Limb; 2]| tree.evidence.names[limbs[0][1]].side.map_or(0.0, Side::sign);
    if cosine(across(pose, body.arms), across(pose, body.legs)) + 0.3 * side(body.arms) * side(body.legs) < 0.0 {
        body.arms.reverse();
    }
    // Hierarchies start at the hips.
    let order = if tree.depth[arms.junction] > tree.depth[legs.junction] { 1.5 } else { -2.0 };
    let is_flat = arms.junction == top;
    let overlong = 2.5 * libm::logf(arms.length / legs.length / 0.85).max(0.0);
    let all = || body.arms.iter().chain(&body.legs);
    let moved = tree.moved.iter().filter(|&&joint| all().any(|limb| tree.is_ancestor_or_self(joint, limb[2]))).count();
    let fixing = score_if(!tree.moved.is_empty(), 0.5) + 0.1 * moved as f32;
    // A control rig has a spine too, which moves no skin.
    let evidence = tree.evidence;
    let is_idle =
        |joint: usize| evidence.names[joint].is_control() || (evidence.skinned && evidence.mass[joint] == 0.0);
    let spine = tree.below(top, arms.junction);
    let idle = score_if(spine.len() > 1 && spine.iter().all(|&joint| is_idle(joint)), 2.5);
    Some((legs.score + arms.score + posture + order - score_if(is_flat, 1.0) - overlong - fixing - idle, body))
}

/// Legs under the torso, shoulders parallel to the hips, as wide, and on the spine, a head above them, and
/// arms that do not sweep up and back as wings do.
fn posture(tree: &Tree<'_>, body: &Body, arms: &Pair, pose: &Pose) -> f32 {
    let torso = body.torso(pose);
    let (up, height) = (torso.normalize_or_zero(), torso.length().max(f32::MIN_POSITIVE));
    let (hip_line, shoulder_line) = (across(pose, body.legs), across(pose, body.arms));
    let shoulders = body.shoulders(pose);
    let off_spine = |point: Vec3, joint: usize| (point - pose[joint]).reject_from_normalized(up).length() / height;
    let hips_off_spine = tree.junction(body.legs[0][0], body.legs[1][0]).map_or(0.0, |j| off_spine(body.hips(pose), j));
    let is_neck_joint = |offset: Vec3| {
        cosine(offset, up) > 0.5 && offset.dot(shoulder_line).abs() < 0.1 * shoulder_line.length_squared()
    };
    let is_neck = |&child: &usize| {
        let mut joints = tree.subtree(child).iter().take(4);
        !body.arms.iter().any(|arm| tree.is_ancestor_or_self(child, arm[0]))
            && joints.any(|&j| is_neck_joint(pose[j] - shoulders))
    };
    let reach = (middle(pose, body.arms, 2) - shoulders) / arms.length;
    2.0 * body.uprightness(pose) + 1.5 * cosine(hip_line, shoulder_line).abs()
        - 2.0 * (cosine(hip_line, up).abs() + cosine(shoulder_line, up).abs())
        - 3.0 * (off_spine(shoulders, arms.junction).min(0.6) + hips_off_spine.min(0.6))
        - (6.0 * (0.85 - shoulder_line.length() / hip_line.length())).clamp(0.0, 3.0)
        - 2.0 * reach.dot(up).max(0.0)
        - reach.dot(body.front(pose)).abs()
        + score_if(tree.children[arms.junction].iter().any(is_neck), 1.5)
}
