//! The heel and ball points by which a source's foot is judged to be down.

use glam::{Quat, Vec3};
use rigcast_math::geometry::{centroid, horizontal};
use rigcast_rig::{CalibratedRig, ChainId, JointId};

/// The heel and the ball of a foot, on its sole.
#[derive(Clone, Copy, Debug)]
pub struct FootPoints {
    pub foot: JointId,
    /// From the foot's joint, as at rest.
    pub points: [Vec3; 2],
    /// The direction, as at rest, that points up when the foot is flat.
    pub up: Vec3,
}

impl FootPoints {
    pub fn new(calibrated: &CalibratedRig, leg: ChainId) -> Self {
        let (rig, chain) = (&calibrated.rig, &calibrated.rig.chains[leg]);
        let foot = chain.end();
        let flat = calibrated.t_pose.rotation[foot];
        let sole: Vec<Vec3> = calibrated
            .limb_skin(leg)
            .iter()
            .flat_map(|skin| &skin.sole.points)
            .map(|point| flat * (point.position - rig.tree.rest_position(foot)))
            .collect();
        let bottom = sole.iter().map(|point| point.y).reduce(f32::min).unwrap_or(0.0);
        let underside = || sole.iter().filter(|point| point.y < bottom + 0.02 * calibrated.leg_length);
        let [back, front] =
            [f32::min, f32::max].map(|pick| underside().map(|point| point.z).reduce(pick).unwrap_or(0.0));
        let middle = horizontal(centroid(underside().copied()));
        // The toes bend at the ball, so the rigid part of the sole ends there.
        let ball =
            rig.toe(chain).map_or(front, |toe| calibrated.t_pose.bone(foot, toe).z.clamp(0.5 * (back + front), front));
        let points = [back, ball].map(|along| flat.inverse() * Vec3::new(middle.x, bottom, along));
        Self { foot, points, up: flat.inverse() * Vec3::Y }
    }

    pub fn posed(&self, (rotation, position): (Quat, Vec3)) -> [Vec3; 2] {
        self.points.map(|point| position + rotation * point)
    }
}
