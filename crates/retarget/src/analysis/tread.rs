//! The two points by which a source's foot is judged to be down.

use glam::{Quat, Vec3};

use crate::figure::Figure;
use crate::geometry::level;

/// The heel and the ball of a foot, on its sole.
#[derive(Clone, Copy, Debug)]
pub struct Tread {
    pub foot: usize,
    /// From the foot's joint, as at rest.
    pub points: [Vec3; 2],
    /// The direction, as at rest, that points up when the foot is flat.
    pub up: Vec3,
}

impl Tread {
    pub fn new(figure: &Figure, leg: usize) -> Self {
        let (rig, chain) = (&figure.rig, &figure.rig.chains[leg]);
        let foot = chain.end();
        let flat = figure.t_pose.turn[foot];
        let sole: Vec<Vec3> = figure
            .skin(leg)
            .iter()
            .flat_map(|skin| &skin.sole.points)
            .map(|point| flat * (point.at - rig.tree.at(foot)))
            .collect();
        let bottom = sole.iter().map(|point| point.y).reduce(f32::min).unwrap_or(0.0);
        let underside = || sole.iter().filter(|point| point.y < bottom + 0.02 * figure.leg);
        let [back, front] =
            [f32::min, f32::max].map(|pick| underside().map(|point| point.z).reduce(pick).unwrap_or(0.0));
        let middle = level(crate::geometry::centroid(underside().copied()));
        // The toes bend at the ball, so the rigid part of the sole ends there.
        let ball =
            rig.toe(chain).map_or(front, |toe| figure.t_pose.bone(foot, toe).z.clamp(0.5 * (back + front), front));
        let points = [back, ball].map(|along| flat.inverse() * Vec3::new(middle.x, bottom, along));
        Self { foot, points, up: flat.inverse() * Vec3::Y }
    }

    pub fn posed(&self, (turn, at): (Quat, Vec3)) -> [Vec3; 2] {
        self.points.map(|point| at + turn * point)
    }
}
