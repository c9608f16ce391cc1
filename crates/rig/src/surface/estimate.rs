//! A likely skin for a skeleton that has no mesh: a slim adult's, in leg lengths.

use glam::Vec3;
use rigcast_math::geometry::{centroid, horizontal};

use super::{LimbSkin, Region, Shape, SkinnedPoint, Surface};
use crate::ids::{ChainId, JointId};
use crate::part::{Part, Side};
use crate::pose::{ModelPose, tip};
use crate::rig::{Chain, Humanoid, Rig};

/// How far a leg's end is above the floor that its foot stands on.
pub fn ankle_height(rig: &Rig, t_pose: &ModelPose, chain: &Chain, leg: f32) -> f32 {
    let lowest = rig.tree.subtree(chain.end()).iter().map(|&joint| t_pose.position[joint].y).fold(f32::MAX, f32::min);
    let drop = t_pose.position[chain.end()].y - lowest;
    // A tip is where the leg meets the floor.
    if rig.humanoid().is_some() && !rig.tree.is_tip(chain.end()) { (drop + 0.02 * leg).max(0.06 * leg) } else { drop }
}

/// `ankles` gives each leg, by its chain, with the height of its end above the floor.
pub fn estimate(rig: &Rig, t_pose: &ModelPose, ankles: &[(ChainId, f32)], leg: f32) -> Surface {
    let at_rest = |joint: JointId, offset: Vec3| {
        SkinnedPoint::rigid(rig.tree.rest_position(joint) + t_pose.rotation[joint].inverse() * offset, joint)
    };
    let humanoid = rig.humanoid();
    let limb = |(index, chain): (ChainId, &Chain)| {
        let end = chain.end();
        let (points, radii, palm) = match (ankles.iter().find(|(leg, _)| *leg == index), chain.part) {
            (Some(&(_, height)), _) if humanoid.is_some() && !rig.tree.is_tip(end) => {
                let ball = rig.toe(chain).map(|toe| t_pose.position[toe]).or_else(|| tip(rig, t_pose, end));
                let facing =
                    ball.map_or(0.15 * leg, |ball| horizontal(ball - t_pose.position[end]).length().max(0.08 * leg));
                (
                    vec![Vec3::new(0.0, -height, -0.03 * leg), Vec3::new(0.0, -height, facing)],
                    [0.08, 0.055, 0.055, 0.035],
                    Vec3::ZERO,
                )
            }
            (Some(&(_, height)), _) => (vec![Vec3::NEG_Y * height], [0.0; 4], Vec3::ZERO),
            (None, Some(Part::Arm(side))) => {
                let along = |fraction: f32| Vec3::new(side.sign() * fraction, -0.022, 0.0) * leg;
                (vec![along(0.02), along(0.11)], [0.045, 0.04, 0.037, 0.027], along(0.075))
            }
            _ => return None,
        };
        let sole = points.into_iter().map(|offset| at_rest(end, offset)).collect::<Vec<_>>().into();
        Some(LimbSkin {
            sole,
            radii: radii.map(|radius| radius * leg),
            palm: t_pose.rotation[end].inverse() * palm,
            measured: false,
        })
    };
    let limbs = rig.chains.iter_enumerated().map(limb).collect();
    let shapes = humanoid.and_then(Humanoid::torso).map_or(Vec::new(), |torso| body(rig, t_pose, torso, leg));
    Surface { limbs, shapes, ..Surface::default() }
}

fn body(rig: &Rig, t_pose: &ModelPose, torso: [[JointId; 2]; 2], leg: f32) -> Vec<Shape> {
    let shape = |region, joint: JointId, center: Vec3, radii: Vec3| {
        let axes = t_pose.rotation[joint].inverse();
        Shape { joint, region, center: axes * (center - t_pose.position[joint]), axes, radii: radii * leg }
    };
    let [hips, shoulders] = torso.map(|pair| centroid(pair.map(|joint| t_pose.position[joint])));
    let spine = rig.part(Part::Spine).map_or(&[][..], |chain| &chain.joints);
    let slices =
        [(0.05, 0.19, 0.125, 0.13), (0.25, 0.17, 0.115, 0.2), (0.48, 0.155, 0.115, 0.2), (0.72, 0.165, 0.125, 0.2)];
    let mut shapes: Vec<Shape> = Vec::new();
    for (fraction, width, depth, height) in slices {
        let center = hips.lerp(shoulders, fraction) + Vec3::Z * 0.025 * leg * fraction;
        let carrier = spine.iter().rfind(|&&joint| t_pose.position[joint].y < center.y).copied().unwrap_or(rig.pelvis);
        shapes.push(shape(Region::Torso, carrier, center, Vec3::new(width, height, depth)));
    }
    if let Some(head) = rig.part(Part::Head).map(Chain::start) {
        let center = t_pose.position[head] + Vec3::new(0.0, 0.06, 0.025) * leg;
        shapes.push(shape(Region::Head, head, center, Vec3::new(0.09, 0.13, 0.11)));
    }
    for (side, [hip, knee, _]) in
        Side::BOTH.into_iter().filter_map(|side| Some((side, rig.part(Part::Leg(side))?.limb()?)))
    {
        for (fraction, radius) in [(0.3, 0.092), (0.7, 0.072)] {
            let center = t_pose.position[hip].lerp(t_pose.position[knee], fraction);
            shapes.push(shape(Region::Thigh(side), hip, center, Vec3::new(radius, 0.25, radius)));
        }
    }
    shapes
}
