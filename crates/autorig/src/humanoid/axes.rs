//! Which way is up, which side is the left, and how large a unit is.

use glam::Vec3;
use rigcast_anim::{Axis, Space};
use rigcast_rig::{Digit, Side};

use super::body::Body;
use super::hands;
use crate::Uncertainty;
use crate::draft::Draft;
use crate::evidence::Pose;
use crate::tree::{Tree, best, cosine, mean, score_if};
use crate::unit::HUMANOID;

/// The way that files with a given up axis mostly face.
pub(crate) fn usual_forward(up: Axis) -> Axis {
    if matches!(up, Axis::Z | Axis::NegZ) { Axis::NegY } else { Axis::Z }
}

/// Puts the left side first. Where the body faces decides; names only tip a close call.
pub(super) fn put_left_first(tree: &Tree<'_>, body: &mut Body) -> Option<Uncertainty> {
    let (evidence, pose) = (tree.evidence, body.upright_pose(tree));
    let (leg, front) = (body.leg_length(tree), body.front(pose));
    let feet =
        |ahead: &dyn Fn(usize) -> f32| mean(body.legs.map(|limb| (ahead(limb[2]) / leg * 16.0).clamp(-1.0, 1.0)));
    let toes = feet(&|ankle| (pose[tree.longest_path(ankle).pop().unwrap_or(ankle)] - pose[ankle]).dot(front));
    let rest_front = body.front(evidence.rest());
    let skin = feet(&|ankle| tree.skin_centre(ankle).map_or(0.0, |centre| (centre - tree.at(ankle)).dot(rest_front)));
    let knees = |pose: &Pose| {
        let bend = |[hip, knee, ankle]: [usize; 3]| (pose[knee] - pose[hip]).cross(pose[ankle] - pose[knee]);
        (mean(body.legs.map(|limb| bend(limb).dot(body.side(pose)))) / (leg * leg) * 12.0).clamp(-1.0, 1.0)
    };
    let thumbs = mean(body.arms.map(|arm| {
        let hand = hands::find(tree, arm);
        let thumb = hand.fingers.iter().find(|finger| finger.digit == Digit::Thumb);
        thumb.map_or(0.0, |thumb| cosine(pose[thumb.joints[thumb.joints.len() - 1]] - pose[arm[2]], front))
    }));
    let shape = 2.0 * toes + 1.5 * skin + knees(pose) + 3.0 * mean(evidence.frames().iter().map(knees)) + thumbs;

    let side = |joint: usize| evidence.names[joint].side.map_or(0.0, Side::sign);
    let names = mean([body.arms, body.legs].map(|limbs| (side(limbs[0][1]) - side(limbs[1][1])) / 2.0));
    let usual = evidence.hints.forward.unwrap_or(usual_forward(Axis::nearest(body.torso(pose))));
    let total = shape + 1.5 * names + 0.4 * front.dot(usual.vector());
    if total < 0.0 {
        body.swap_sides();
    }
    let left = tree.label(body.legs[0][0]);
    let reason = if names * total < 0.0 {
        let is_mirrored = |&joint: &usize| evidence.skeleton.joints()[joint].rest.scale.element_product() < 0.0;
        let mirror = evidence.skeleton.ancestors_and_self(body.legs[0][0]).find(is_mirrored);
        let cause =
            mirror.map_or(String::new(), |joint| format!(", as \"{}\" has a mirroring scale", tree.label(joint)));
        format!(
            "\"{left}\" is named as a right joint but lies on the left{cause}; its position was used, and not its name"
        )
    } else if total.abs() < 0.8 {
        format!("neither feet, knees nor names show which way it faces; assumed that \"{left}\" is the left thigh")
    } else {
        return None;
    };
    Some(Uncertainty { subject: "left and right".into(), reason })
}

pub(super) fn space(draft: &mut Draft<'_>, body: &Body) -> Space {
    let (tree, evidence) = (draft.tree, draft.tree.evidence);
    let stance = body.upright_pose(tree);
    let up = up(draft, body);
    let level = |pose: &Pose| {
        let facing = body.side(pose).cross(up.vector());
        (facing.length() > 0.7).then(|| Axis::nearest(facing))
    };
    let forward = evidence.poses.iter().find_map(level).unwrap_or(usual_forward(up));
    // From ankle to shoulder is about three quarters of a body's height.
    let height = (body.leg_length(tree) + body.torso(stance).length()) / 0.76;
    Space { up, forward, unit: HUMANOID.unit(height, evidence.hints.unit, &mut draft.notes) }
}

fn up(draft: &mut Draft<'_>, body: &Body) -> Axis {
    let evidence = draft.tree.evidence;
    let (rest, frames, declared) = (evidence.rest(), evidence.frames(), evidence.hints.up);
    let leg = body.leg_length(draft.tree);
    let rising = |pose: &Pose| (body.shoulders(pose) - body.ankles(pose)).normalize_or_zero();
    let stands = body.uprightness(rest) > 0.6;
    let at_rest = Axis::nearest(rising(rest));
    if frames.is_empty() {
        if stands {
            return at_rest;
        }
        let up = declared.unwrap_or(Axis::Y);
        draft.uncertainty(
            "the up axis",
            format!("the rest pose is not upright, and there is no clip to go by; assumed that up is {up}"),
        );
        return up;
    }
    let along = |axis: Axis| mean(frames.iter().map(|pose| rising(pose).dot(axis.vector())));
    let in_motion = best(Axis::ALL, |&axis| along(axis) + score_if(Some(axis) == declared, 0.2)).unwrap_or(at_rest);
    // A clip of someone lying down also runs along another axis, but neither stands on the
    // origin's plane nor travels sideways.
    let vertical = in_motion.vector();
    let lowest = |pose: &Pose| body.legs.iter().map(|limb| pose[limb[2]].dot(vertical)).fold(f32::MAX, f32::min);
    let is_on_floor = mean(frames.iter().map(|pose| lowest(pose).abs())) < 0.3 * leg;
    let strays = |pose: &Pose| (body.hips(pose) - body.hips(&frames[0])).dot(at_rest.vector()).abs() > 1.5 * leg;
    let is_upright = along(in_motion) > 0.8 && matches!(in_motion, Axis::Y | Axis::Z);
    let is_trusted = match declared {
        Some(declared) => declared == in_motion,
        None => is_upright && (is_on_floor || frames.iter().any(strays) || !matches!(at_rest, Axis::Y | Axis::Z)),
    };
    if stands && !is_trusted {
        return at_rest;
    }
    let up = if is_upright || is_trusted { in_motion } else { declared.unwrap_or(Axis::Y) };
    if !stands || up != at_rest {
        draft.notes.push(format!("the rest pose is not upright; going by the motion, assumed that {up} is up"));
    }
    up
}

/// The height of the lowest joint of the feet.
pub(super) fn floor(tree: &Tree<'_>, body: &Body, pose: &Pose, up: Vec3) -> f32 {
    let feet = body.legs.iter().flat_map(|leg| tree.subtree(leg[2]));
    feet.map(|&joint| pose[joint].dot(up)).fold(f32::MAX, f32::min)
}
