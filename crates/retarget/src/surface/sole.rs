//! A few skinned points that stand in for a whole foot or hand.

use glam::{Affine3A, Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::rig::tree::Tree;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SolePoint {
    pub at: Vec3,
    /// Joints and their weights, heaviest first.
    pub weights: [(usize, f32); 4],
}

impl SolePoint {
    pub fn rigid(at: Vec3, joint: usize) -> Self {
        Self { at, weights: [(joint, 1.0), (joint, 0.0), (joint, 0.0), (joint, 0.0)] }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<SolePoint>", into = "Vec<SolePoint>")]
pub struct Sole {
    pub points: Vec<SolePoint>,
    /// The points again, by the joints that move them: index, position and weight.
    by_joint: Vec<(usize, Vec<Share>)>,
}

impl From<Vec<SolePoint>> for Sole {
    fn from(points: Vec<SolePoint>) -> Self {
        let mut by_joint = std::collections::BTreeMap::<usize, Vec<_>>::new();
        for (index, point) in points.iter().enumerate() {
            for (joint, weight) in point.weights.into_iter().filter(|(_, weight)| *weight > 0.0) {
                by_joint.entry(joint).or_default().push((index, point.at.into(), weight));
            }
        }
        Self { points, by_joint: by_joint.into_iter().collect() }
    }
}

impl From<Sole> for Vec<SolePoint> {
    fn from(sole: Sole) -> Self {
        sole.points
    }
}

impl Sole {
    /// Skins the points into `posed`, given each joint's turn and position.
    pub fn pose(&self, tree: &Tree, joint_now: impl Fn(usize) -> (Quat, Vec3), posed: &mut Vec<Vec3A>) {
        posed.clear();
        posed.resize(self.points.len(), Vec3A::ZERO);
        for (joint, shares) in &self.by_joint {
            let (turn, at) = joint_now(*joint);
            let carry = Affine3A::from_rotation_translation(turn, at - turn * tree.at(*joint));
            shares.iter().for_each(|&(index, point, weight)| posed[index] += carry.transform_point3a(point) * weight);
        }
    }

    pub fn lowest(posed: &[Vec3A]) -> f32 {
        posed.iter().map(|point| point.y).fold(f32::MAX, f32::min)
    }
}

/// One joint's part in one point: the point's index, its offset and its weight.
type Share = (usize, Vec3A, f32);
