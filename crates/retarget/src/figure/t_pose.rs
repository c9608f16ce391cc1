//! Brings a standing humanoid into one ideal T-pose, which is what aligns any two of them.
//!
//! Limbs and fingers are straightened, with knees and elbows set to bend forward, palms down and
//! feet ahead; a digitigrade leg keeps its zigzag. Pelvis, spine, neck, head, clavicles and the pitch of the feet are left as they
//! stand: joints sit differently in every body, so matching their directions would tilt them.

use glam::{Quat, Vec3};

use super::{LimbBuild, Stance};
use crate::geometry::{align, angle, centroid, heading, level, swing};
use crate::part::{Digit, Part, Side};
use crate::rig::{Chain, Rig};
use crate::signal::ease;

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

/// `evidence` has one entry a chain, or none. Other creatures keep their stance.
pub fn t_pose(rig: &Rig, standing: &Stance, evidence: &[LimbEvidence]) -> Stance {
    let mut pose = standing.clone();
    if rig.humanoid().is_none() {
        return pose;
    }
    for (index, chain) in rig.chains.iter().enumerate().filter(|(_, chain)| chain.joints.len() > 1) {
        let Some((part, ideal)) = chain.part.and_then(|part| Some((part, ideal_limb(part)?))) else { continue };
        let evidence = evidence.get(index).copied().unwrap_or_default();
        let hinged = chain.limb().filter(|_| LimbBuild::of(chain, standing) == LimbBuild::Hinged);
        match hinged {
            Some(limb) => straighten(rig, &mut pose, limb, ideal, None),
            None => pose.rotate(&rig.tree, chain.start(), swing(pose.bone(chain.start(), chain.end()), ideal[0])),
        }
        // The hand is placed before the motion's hinge rolls the arm, which says nothing of the palm.
        let end = match part {
            Part::Arm(side) => flat_hand(rig, &pose, chain.end(), side),
            _ => flat_foot(rig, standing, chain, evidence.sole_up),
        };
        if let Some((limb, hinge)) = hinged.zip(evidence.hinge) {
            let hinge = pose.turn[limb[0]] * hinge;
            straighten(rig, &mut pose, limb, ideal, Some(hinge));
        }
        pose.set_turn(&rig.tree, chain.end(), end);
    }
    for chain in &rig.chains {
        if let Some(Part::Finger(side, digit)) = chain.part {
            let direction = if digit == Digit::Thumb { Vec3::new(0.75, -0.25, 0.6) } else { Vec3::X };
            straighten_finger(rig, &mut pose, chain, direction.with_x(direction.x * side.sign()));
        }
    }
    pose
}

fn straighten(rig: &Rig, pose: &mut Stance, [base, middle, end]: [usize; 3], ideal: [Vec3; 2], hinge: Option<Vec3>) {
    let (upper, lower) = (pose.bone(base, middle).normalize_or_zero(), pose.bone(middle, end).normalize_or_zero());
    let hinge = hinge.unwrap_or_else(|| {
        // A slight bend is as likely an accident of modelling as a sign of the hinge.
        let (usual, bend) = (swing(ideal[0], upper) * ideal[1], upper.cross(lower));
        // So is a kink to the side, such as a shoulder joint that lies inboard of the elbow gives, unless it is deep.
        let agreement = bend.normalize_or_zero().dot(usual);
        let is_deep = ease(angle(upper, lower), DEEP_BEND[0], DEEP_BEND[1]) * f32::from(agreement > -0.3);
        usual + bend * (16.0 * bend.length_squared() * ease(agreement, 0.15, 0.5).max(is_deep))
    });
    pose.rotate(&rig.tree, base, align([upper, hinge], ideal));
    pose.rotate(&rig.tree, middle, swing(pose.bone(middle, end), ideal[0]));
}

/// The hand's turn with its palm down, as far as its knuckles and thumb tell.
fn flat_hand(rig: &Rig, pose: &Stance, hand: usize, side: Side) -> Quat {
    let outward = Vec3::X * side.sign();
    let finger = |digit| rig.part(Part::Finger(side, digit));
    let knuckles: Vec<Vec3> =
        Digit::ALL[1..].iter().filter_map(|&digit| finger(digit)).map(|chain| pose.bone(hand, chain.start())).collect();
    let mend = match knuckles[..] {
        [first, .., last] if first.distance(last) > 0.1 * first.length() => {
            let along = if knuckles.len() > 2 {
                centroid(knuckles.iter().copied())
            } else {
                centroid([first, last]).with_z(0.0)
            };
            align([along, first - last], [outward, Vec3::Z])
        }
        _ => {
            // Thumbs lie anywhere from beside the palm to under it, so one only mends a gross roll.
            let thumb = finger(Digit::Thumb).map(|chain| tip(rig, pose, chain.end()).unwrap_or(pose.at[chain.end()]));
            let across = thumb.map_or(Vec3::Z, |thumb| (thumb - pose.at[hand]).with_x(0.0));
            let usual = Vec3::new(0.0, -0.35, 1.0);
            if angle(across, usual) > 55_f32.to_radians() {
                align([outward, across], [outward, usual])
            } else {
                Quat::IDENTITY
            }
        }
    };
    mend * pose.turn[hand]
}

/// The foot's turn with its sole level and its toes ahead.
fn flat_foot(rig: &Rig, standing: &Stance, leg: &Chain, sole_up: Option<Vec3>) -> Quat {
    let foot = leg.end();
    let flatten = sole_up.map_or(Quat::IDENTITY, |up| swing(standing.turn[foot] * up, Vec3::Y));
    let toe = rig.toe(leg).map(|toe| standing.at[toe]).or_else(|| tip(rig, standing, foot));
    let ahead = toe.map_or(Vec3::ZERO, |toe| level(flatten * (toe - standing.at[foot])));
    let telling = ahead.length() > 0.06 * standing.length(&leg.joints) && heading(ahead).abs() < 60_f32.to_radians();
    Quat::from_rotation_y(if telling { -heading(ahead) } else { 0.0 }) * flatten * standing.turn[foot]
}

fn straighten_finger(rig: &Rig, pose: &mut Stance, finger: &Chain, direction: Vec3) {
    for (place, &joint) in finger.joints.iter().enumerate() {
        let next = finger.joints.get(place + 1).map(|&next| pose.at[next]).or_else(|| tip(rig, pose, joint));
        let Some(bone) = next.map(|next| next - pose.at[joint]) else { continue };
        // An exporter's made-up tip can point anywhere.
        if place + 1 < finger.joints.len() || angle(bone, direction) < 60_f32.to_radians() {
            pose.rotate(&rig.tree, joint, swing(bone, direction));
        }
    }
}

/// Where a bone ends: the middle of the nearest joints below it that are not on top of it.
pub fn tip(rig: &Rig, pose: &Stance, joint: usize) -> Option<Vec3> {
    let tree = &rig.tree;
    let near = 1e-4 * pose.bone(rig.pelvis, joint).length() + 1e-7;
    let apart = |other: usize| pose.bone(joint, other).length() > near;
    let first_apart = |&&below: &&usize| {
        apart(below)
            && !apart(tree.parent[below])
            && rig.skeleton.joints().get(below).is_none_or(|joint| joint.kind != rigcast_anim::JointKind::Other)
    };
    let ends: Vec<Vec3> = tree.subtree(joint).iter().filter(first_apart).map(|&below| pose.at[below]).collect();
    (!ends.is_empty()).then(|| centroid(ends))
}
