//! Brings a standing humanoid into one ideal T-pose, which is what aligns any two of them.
//!
//! Limbs and fingers are straightened, with knees and elbows set to bend forward, palms down and
//! feet ahead; a digitigrade leg keeps its zigzag. Pelvis, spine, neck, head, clavicles and the pitch of the feet are left as they
//! stand: joints sit differently in every body, so matching their directions would tilt them.

use glam::{Quat, Vec3};
use rigcast_math::geometry::{align_axes, angle_between, centroid, heading, horizontal, rotation_arc};
use rigcast_math::signal::smoothstep;

use super::{LimbBuild, ModelPose};
use crate::ids::{ByChain, JointId};
use crate::part::{Digit, Part, Side};
use crate::rig::{Chain, Rig};

/// Radians between which a bend at rest comes to be a pose, in whatever plane it lies.
const DEEP_BEND: [f32; 2] = [0.8, 1.1];

/// What a clip shows of a limb that its rest pose does not. Directions are as at rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct LimbEvidence {
    /// The axis that the knee or elbow bends about, carried by the limb's base.
    pub hinge: Option<Vec3>,
    /// The direction, carried by the foot, that points up when it stands flat.
    pub sole_up: Option<Vec3>,
}

/// The direction of a limb in the T-pose, and the axis that it then bends about.
pub fn ideal_limb(part: Part) -> Option<[Vec3; 2]> {
    match part {
        Part::Arm(side) => Some([Vec3::X * side.sign(), Vec3::NEG_Y * side.sign()]),
        Part::Leg(_) => Some([Vec3::NEG_Y, Vec3::X]),
        _ => None,
    }
}

/// `evidence` has one entry for each chain, or none. Other creatures keep their stance.
pub fn t_pose(rig: &Rig, standing: &ModelPose, evidence: &ByChain<LimbEvidence>) -> ModelPose {
    let mut pose = standing.clone();
    if rig.humanoid().is_none() {
        return pose;
    }
    for (index, chain) in rig.chains.iter_enumerated().filter(|(_, chain)| chain.joints.len() > 1) {
        let Some((part, ideal)) = chain.part.and_then(|part| Some((part, ideal_limb(part)?))) else { continue };
        let evidence = evidence.get(index).copied().unwrap_or_default();
        let hinged_limb = chain.limb().filter(|_| LimbBuild::of(chain, standing) == LimbBuild::Hinged);
        match hinged_limb {
            Some(limb) => straighten(rig, &mut pose, limb, ideal, None),
            None => {
                pose.rotate(&rig.tree, chain.start(), rotation_arc(pose.bone(chain.start(), chain.end()), ideal[0]))
            }
        }
        // The hand is placed before the motion's hinge rolls the arm, which says nothing of the palm.
        let end = match part {
            Part::Arm(side) => flat_hand(rig, &pose, chain.end(), side),
            _ => flat_foot(rig, standing, chain, evidence.sole_up),
        };
        if let Some((limb, hinge)) = hinged_limb.zip(evidence.hinge) {
            let hinge = pose.rotation[limb[0]] * hinge;
            straighten(rig, &mut pose, limb, ideal, Some(hinge));
        }
        pose.set_rotation(&rig.tree, chain.end(), end);
    }
    for chain in &rig.chains {
        if let Some(Part::Finger(side, digit)) = chain.part {
            let direction = if digit == Digit::Thumb { Vec3::new(0.75, -0.25, 0.6) } else { Vec3::X };
            straighten_finger(rig, &mut pose, chain, direction.with_x(direction.x * side.sign()));
        }
    }
    pose
}

fn straighten(
    rig: &Rig,
    pose: &mut ModelPose,
    [base, middle, end]: [JointId; 3],
    ideal: [Vec3; 2],
    hinge: Option<Vec3>,
) {
    let (upper, lower) = (pose.bone(base, middle).normalize_or_zero(), pose.bone(middle, end).normalize_or_zero());
    let hinge = hinge.unwrap_or_else(|| {
        // A slight bend is as likely an accident of modelling as a sign of the hinge.
        let (usual, bend) = (rotation_arc(ideal[0], upper) * ideal[1], upper.cross(lower));
        // So is a kink to the side, such as a shoulder joint that lies inboard of the elbow gives, unless it is deep.
        let agreement = bend.normalize_or_zero().dot(usual);
        let is_deep = smoothstep(angle_between(upper, lower), DEEP_BEND[0], DEEP_BEND[1]) * f32::from(agreement > -0.3);
        usual + bend * (16.0 * bend.length_squared() * smoothstep(agreement, 0.15, 0.5).max(is_deep))
    });
    pose.rotate(&rig.tree, base, align_axes([upper, hinge], ideal));
    pose.rotate(&rig.tree, middle, rotation_arc(pose.bone(middle, end), ideal[0]));
}

/// The hand's rotation with its palm down, as far as its knuckles and thumb tell.
fn flat_hand(rig: &Rig, pose: &ModelPose, hand: JointId, side: Side) -> Quat {
    let outward = Vec3::X * side.sign();
    let finger = |digit| rig.part(Part::Finger(side, digit));
    let knuckles: Vec<Vec3> =
        Digit::ALL[1..].iter().filter_map(|&digit| finger(digit)).map(|chain| pose.bone(hand, chain.start())).collect();
    let correction = match knuckles[..] {
        [first, .., last] if first.distance(last) > 0.1 * first.length() => {
            let along = if knuckles.len() > 2 {
                centroid(knuckles.iter().copied())
            } else {
                centroid([first, last]).with_z(0.0)
            };
            align_axes([along, first - last], [outward, Vec3::Z])
        }
        _ => {
            // Thumbs lie anywhere from beside the palm to under it, so one only fixes a gross roll.
            let thumb =
                finger(Digit::Thumb).map(|chain| tip(rig, pose, chain.end()).unwrap_or(pose.position[chain.end()]));
            let across = thumb.map_or(Vec3::Z, |thumb| (thumb - pose.position[hand]).with_x(0.0));
            let usual = Vec3::new(0.0, -0.35, 1.0);
            if angle_between(across, usual) > 55_f32.to_radians() {
                align_axes([outward, across], [outward, usual])
            } else {
                Quat::IDENTITY
            }
        }
    };
    correction * pose.rotation[hand]
}

/// The foot's rotation with its sole level and its toes ahead.
fn flat_foot(rig: &Rig, standing: &ModelPose, leg: &Chain, sole_up: Option<Vec3>) -> Quat {
    let foot = leg.end();
    let flatten = sole_up.map_or(Quat::IDENTITY, |up| rotation_arc(standing.rotation[foot] * up, Vec3::Y));
    let toe = rig.toe(leg).map(|toe| standing.position[toe]).or_else(|| tip(rig, standing, foot));
    let facing = toe.map_or(Vec3::ZERO, |toe| horizontal(flatten * (toe - standing.position[foot])));
    let is_reliable =
        facing.length() > 0.06 * standing.length(&leg.joints) && heading(facing).abs() < 60_f32.to_radians();
    Quat::from_rotation_y(if is_reliable { -heading(facing) } else { 0.0 }) * flatten * standing.rotation[foot]
}

fn straighten_finger(rig: &Rig, pose: &mut ModelPose, finger: &Chain, direction: Vec3) {
    for (place, &joint) in finger.joints.iter().enumerate() {
        let next = finger.joints.get(place + 1).map(|&next| pose.position[next]).or_else(|| tip(rig, pose, joint));
        let Some(bone) = next.map(|next| next - pose.position[joint]) else { continue };
        // An exporter's made-up tip can point anywhere.
        if place + 1 < finger.joints.len() || angle_between(bone, direction) < 60_f32.to_radians() {
            pose.rotate(&rig.tree, joint, rotation_arc(bone, direction));
        }
    }
}

/// Where a bone ends: the middle of the nearest joints below it that are not on top of it.
pub fn tip(rig: &Rig, pose: &ModelPose, joint: JointId) -> Option<Vec3> {
    let tree = &rig.tree;
    let near = 1e-4 * pose.bone(rig.pelvis, joint).length() + 1e-7;
    let apart = |other: JointId| pose.bone(joint, other).length() > near;
    let first_apart = |&&below: &&JointId| {
        apart(below)
            && !apart(tree.parent[below])
            && rig.skeleton.joints().get(below.index()).is_none_or(|joint| joint.kind != rigcast_anim::JointKind::Other)
    };
    let ends: Vec<Vec3> = tree.subtree(joint).iter().filter(first_apart).map(|&below| pose.position[below]).collect();
    (!ends.is_empty()).then(|| centroid(ends))
}
