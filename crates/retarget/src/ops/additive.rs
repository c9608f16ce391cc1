//! The `additive` op.

use glam::{Quat, Vec3};
use rigcast_math::simd::SimdFloat;
use rigcast_rig::{JointId, JointPose, ModelPose};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Adds one of the target's poses on top of the motion.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AdditiveSettings {
    /// The name of a pose in the target's rig. Required.
    pose: String,
}

pub struct AdditiveOp {
    /// Each joint that the pose changes, with the rotation and the translation that it adds.
    changes: Vec<(JointId, Quat, Vec3)>,
}

impl OpSettings for AdditiveSettings {
    const NAME: &'static str = "additive";
    const STAGE: Stage = Stage::Pose;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Half of the rig's `hunched` pose, on every clip.
[[op]]
type = "additive"
pose = "hunched"
weight = 0.5
"#;
    type Op = AdditiveOp;

    fn bind(self, binder: &mut Binder) -> Option<AdditiveOp> {
        let (rig, tree) = (binder.target(), &binder.target().tree);
        let Some(pose) = rig.spec.poses.get(&self.pose) else {
            binder.problems.push(binder.path.at("pose").unknown(
                "pose",
                &self.pose,
                rig.spec.poses.keys().map(String::as_str),
            ));
            return None;
        };
        let posed = ModelPose::from_spec(rig, pose);
        let change = |(name, change): (&String, &JointPose)| {
            rig.joint(name)
                .filter(|&joint| binder.covers(joint))
                .map(|joint| (joint, posed.local(tree, joint), change.shift().into()))
        };
        Some(AdditiveOp { changes: pose.iter().filter_map(change).collect() })
    }
}

impl Op for AdditiveOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (tree, pose) = (&frame.pair.target.rig.tree, &mut frame.state.pose);
        for &(joint, rotation, shift) in &self.changes {
            pose.local_rotation[joint] = pose.local_rotation[joint] * rotation;
            pose.translation_offset[joint] = pose.translation_offset[joint] + shift;
        }
        pose.update_subtree(tree, tree.world());
    }
}
