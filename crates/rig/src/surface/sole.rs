//! A few skinned points that stand in for a whole foot or hand.

use glam::Vec3;
use rigcast_collide::Probe;
use serde::Serialize;

use crate::ids::JointId;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct SkinnedPoint {
    pub position: Vec3,
    /// Joints and their weights, heaviest first.
    pub weights: [(JointId, f32); 4],
}

impl SkinnedPoint {
    pub fn probe(&self) -> Probe {
        Probe::new(self.position, self.weights.map(|(joint, weight)| (joint.index(), weight)))
    }

    pub fn rigid(position: Vec3, joint: JointId) -> Self {
        Self { position, weights: [(joint, 1.0), (joint, 0.0), (joint, 0.0), (joint, 0.0)] }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Sole {
    pub points: Vec<SkinnedPoint>,
    /// The joints that move the points.
    #[serde(skip)]
    pub joints: Vec<JointId>,
    /// Each point's influences, laid out for skinning.
    #[serde(skip)]
    pub influences: Vec<Vec<Influence>>,
}

/// One joint's influence on one point.
#[derive(Clone, Copy, Debug)]
pub struct Influence {
    /// The joint's place in [`Sole::joints`].
    pub joint_slot: usize,
    /// The point times the weight.
    pub weighted: Vec3,
    pub weight: f32,
}

impl From<Vec<SkinnedPoint>> for Sole {
    fn from(points: Vec<SkinnedPoint>) -> Self {
        let mut joints = indexmap::IndexSet::new();
        let influences = |point: &SkinnedPoint| {
            let influence = |(joint, weight)| Influence {
                joint_slot: joints.insert_full(joint).0,
                weighted: point.position * weight,
                weight,
            };
            point.weights.into_iter().filter(|(_, weight)| *weight > 0.0).map(influence).collect()
        };
        let influences = points.iter().map(influences).collect();
        Self { points, joints: joints.into_iter().collect(), influences }
    }
}
