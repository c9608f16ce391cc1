//! Poses one character like another.

use rigcast_rig::{Character, MapSpec, ModelPose, PoseSpec};

use crate::live::LiveSolver;
use crate::op::RootLock;
use crate::pair::RigPair;
use crate::stack::{Input, Plan, ResolvedOp};

/// The pose in which `character` stands as `other` does in `other_pose`. Chains pair by name.
pub fn pose_matching(character: &Character, other: &Character, other_pose: &PoseSpec) -> PoseSpec {
    let posed_other = std::sync::Arc::new(other.standing(ModelPose::from_spec(&other.rig, other_pose)));
    let pair = RigPair::bind(other, &posed_other, other.floor(), character, &MapSpec::default()).value;
    let Some(mut plan) =
        pair.and_then(|pair| Plan::bind(pair, ResolvedOp::implied("fk").as_slice(), Input::Live, RootLock::None).value)
    else {
        return PoseSpec::new();
    };
    plan.remove_style();
    let mut live = LiveSolver::new(&plan);
    live.source.rotation = posed_other.standing.rotation.iter().map(|&rotation| rotation.into()).collect();
    let pose = live.run(&plan, 0.0, 0, None);
    pose.update_fk(&character.rig.tree);
    let (rotation, position) = pose.position.indices().map(|joint| pose.joint(joint, 0)).unzip();
    ModelPose { rotation, position }.to_spec(&character.rig)
}
