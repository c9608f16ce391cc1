//! Which chains a rig stands on.

use super::ModelPose;
use crate::ids::{ChainId, JointId};
use crate::part::{Appendage, Part};
use crate::rig::{Chain, Rig};

/// The chains that a rig stands on: those named as legs, and other goals that reach the ground.
pub fn legs(rig: &Rig, pose: &ModelPose) -> Vec<ChainId> {
    let lowest =
        |joint: JointId| rig.tree.subtree(joint).iter().map(|&below| pose.position[below].y).fold(f32::MAX, f32::min);
    let (ground, humanoid) = (lowest(rig.pelvis), rig.humanoid().is_some());
    let stands = |chain: &Chain| match chain.part {
        Some(part) => matches!(part, Part::Leg(_)),
        None if humanoid || !chain.goal => false,
        None => {
            let height = pose.position[chain.start()].y - ground;
            chain.appendage == Some(Appendage::Leg)
                || height > 0.3 * pose.length(&chain.joints) && lowest(chain.end()) - ground < 0.15 * height
        }
    };
    rig.chains.indices().filter(|&index| stands(&rig.chains[index])).collect()
}
