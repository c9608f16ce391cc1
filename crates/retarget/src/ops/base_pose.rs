//! The `base_pose` op.

use glam::{Quat, Vec3};
use rigcast_math::simd::{SimdFloat, SimdQuat};
use rigcast_rig::JointId;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fk::local_copy;
use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Copies the local transforms of joints that have the same name in both skeletons, with no
/// retargeting, as the pose that later ops start from.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BasePoseSettings {
    /// Copies only this joint and those below it.
    from: Option<String>,
    /// Leaves out these joints and those below them.
    exclude: Vec<String>,
    /// Copies rotations alone, so that bones keep their length.
    rotation_only: bool,
}

struct CopiedJoint {
    joint: JointId,
    source_joint: JointId,
    /// Multiplied on either side of the source's rotation from its parent, to give the same local rotation on the
    /// target.
    local_offsets: [Quat; 2],
    /// `rotation` and `scale` turn the source joint's offset from its parent into the target's axes and unit.
    rotation: Quat,
    scale: f32,
    /// The target joint's offset from its parent at rest.
    rest: Vec3,
}

pub struct BasePoseOp {
    joints: Vec<CopiedJoint>,
    rotation_only: bool,
}

impl OpSettings for BasePoseSettings {
    const NAME: &'static str = "base_pose";
    const STAGE: Stage = Stage::Base;
    const EXAMPLE: &'static str = r#"# Face, hair and cloth joints that both skeletons share come across as they are.
[[op]]
type = "base_pose"
rotation_only = true

[[op]]
type = "pelvis"

[[op]]
type = "fk"
"#;
    type Op = BasePoseOp;

    fn bind(self, binder: &mut Binder) -> Option<BasePoseOp> {
        let (pair, rig, tree) = (binder.pair, binder.target(), &binder.target().tree);
        let top = self.from.map_or(Some(tree.world()), |name| binder.joint(&name, binder.path.at("from")));
        let excluded: Vec<JointId> = self
            .exclude
            .iter()
            .enumerate()
            .filter_map(|(index, name)| binder.joint(name, binder.path.at("exclude").at(index)))
            .collect();
        let wanted = |joint: &&JointId| {
            binder.covers(**joint)
                && tree.parent[**joint] == tree.file_parent[**joint]
                && !excluded.iter().any(|&top| tree.is_ancestor_or_self(top, **joint))
        };
        let copied = |&joint: &JointId| {
            let source_joint = pair.source.rig.joint(&rig.labels[joint])?;
            let ((from, source_factor), (to_target, target_factor)) =
                (pair.source.rig.tree.to_local_translation(source_joint), tree.to_local_translation(joint));
            let scale = if target_factor == 0.0 { 0.0 } else { source_factor / target_factor };
            Some(CopiedJoint {
                joint,
                source_joint,
                local_offsets: local_copy(pair, source_joint, joint),
                rotation: to_target.inverse() * from,
                scale,
                rest: tree.rest_offset[joint],
            })
        };
        Some(BasePoseOp {
            joints: tree.subtree(top?).iter().filter(wanted).filter_map(copied).collect(),
            rotation_only: self.rotation_only,
        })
    }
}

impl Op for BasePoseOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (source_tree, tree, pose) =
            (&frame.pair.source.rig.tree, &frame.pair.target.rig.tree, &mut frame.state.pose);
        for copied in &self.joints {
            let (rotation, offset) =
                frame.source.relative(source_tree.file_parent[copied.source_joint], copied.source_joint);
            pose.local_rotation[copied.joint] =
                (SimdQuat::from(copied.local_offsets[0]) * rotation * copied.local_offsets[1]).normalized();
            if !self.rotation_only {
                pose.translation_offset[copied.joint] =
                    SimdQuat::from(copied.rotation).rotate(offset) * copied.scale - copied.rest;
                pose.scale_factor[copied.joint] = frame.source.scale_from_rest(source_tree, copied.source_joint);
            }
        }
        pose.update_subtree(tree, tree.world());
    }
}
