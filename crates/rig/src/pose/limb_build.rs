//! How an arm or a leg is built, which decides how it takes another's motion.

use glam::Vec3;

use super::ModelPose;
use crate::ids::JointId;
use crate::part::Part;
use crate::rig::Chain;

/// The sine of the least backward bend that makes a hock. No knee hyperextends this far.
const MIN_HOCK_BEND: f32 = 0.35;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimbBuild {
    /// One bone.
    Rigid,
    /// One knee or elbow, which straightens.
    Hinged,
    /// A leg with a joint that points back, as a digitigrade's hock does. It stands bent.
    Digitigrade,
}

impl LimbBuild {
    /// The humanoid must face forward in `standing`.
    pub fn of(chain: &Chain, standing: &ModelPose) -> Self {
        let direction = |from: JointId, to: JointId| standing.bone(from, to).normalize_or_zero();
        let hangs = direction(chain.start(), chain.end()).y < -0.7;
        let is_hock = |joints: &[JointId]| {
            direction(joints[0], joints[1]).cross(direction(joints[1], joints[2])).dot(Vec3::X) < -MIN_HOCK_BEND
        };
        match chain.part {
            _ if chain.middle.is_none() => Self::Rigid,
            Some(Part::Leg(_)) if hangs && chain.joints.windows(3).any(is_hock) => Self::Digitigrade,
            _ => Self::Hinged,
        }
    }
}
