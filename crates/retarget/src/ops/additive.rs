//! The `additive` op.

use glam::{Quat, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::figure::Stance;
use crate::frame::Frame;
use crate::lanes::Real;
use crate::stack::Binder;

/// Adds one of the target's poses on top of the motion.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Additive {
    /// The name of a pose in the target's rig. Required.
    pose: String,
}

pub struct Bound {
    changes: Vec<(usize, Quat, Vec3)>,
}

impl Settings for Additive {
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
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (rig, tree) = (binder.target(), &binder.target().tree);
        let Some(pose) = rig.spec.poses.get(&self.pose) else {
            binder.problems.push(binder.place.at("pose").unknown(
                "pose",
                &self.pose,
                rig.spec.poses.keys().map(String::as_str),
            ));
            return None;
        };
        let stance = Stance::from_spec(rig, pose);
        let change = |(name, change): (&String, &crate::spec::JointPose)| {
            rig.joint(name)
                .filter(|&joint| binder.covers(joint))
                .map(|joint| (joint, stance.local(tree, joint), change.shift().into()))
        };
        Some(Bound { changes: pose.iter().filter_map(change).collect() })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (tree, pose) = (&frame.pair.target.rig.tree, &mut frame.state.pose);
        for &(joint, turn, shift) in &self.changes {
            pose.local[joint] = pose.local[joint] * turn;
            pose.shift[joint] = pose.shift[joint] + shift;
        }
        pose.refresh(tree, tree.world());
    }
}
