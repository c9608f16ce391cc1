//! Translation and scale that an animator keyed on joints.

use glam::{Quat, Vec3};
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::{JointId, SourcePose, TargetPose};

use crate::pair::RigPair;

/// A joint whose offset from its parent changes as a source joint's does.
pub struct AuthoredMove {
    joint: JointId,
    source_joint: JointId,
    source_parent: JointId,
    source_offset: Vec3,
    offset: Vec3,
    /// These turn a change of the one offset into a change of the other.
    rotation: Quat,
    factor: f32,
    /// Whether the scales above it are carried over too, so that later ops are to see their effect.
    grows: bool,
}

impl AuthoredMove {
    pub fn new(pair: &RigPair, source_joint: JointId, joint: JointId) -> Self {
        let (source_tree, tree) = (&pair.source.rig.tree, &pair.target.rig.tree);
        let source_parent = source_tree.parent[source_joint];
        Self {
            joint,
            source_joint,
            source_parent,
            source_offset: pair.source.standing.offset(source_tree, source_joint),
            offset: pair.target.standing.offset(tree, joint),
            rotation: pair.retarget_offset(source_parent, tree.parent[joint]).inverse(),
            factor: pair.size_ratio,
            grows: pair.is_same_skeleton,
        }
    }

    pub fn apply<const N: usize>(&self, source: &SourcePose<N>, rest_offset: Vec3, pose: &mut TargetPose<N>) {
        let growth = source.growth.get(self.source_parent).copied().unwrap_or(SimdFloat::ONE);
        let offset = source.relative(self.source_parent, self.source_joint).1;
        let change = SimdVec3::select_positive(
            growth.abs() - 1e-4,
            offset * (SimdFloat::ONE / growth) - self.source_offset,
            SimdVec3::ZERO,
        );
        // Rounding must not make a joint that is at rest look moved.
        let change = SimdVec3::select_positive(
            change.abs_sum() - 1e-4 * self.source_offset.length() - 2e-5,
            change,
            SimdVec3::ZERO,
        );
        let mut offset = SimdQuat::from(self.rotation).rotate(change) * self.factor + self.offset;
        if self.grows && (growth - 1.0).abs().any_positive() {
            (offset, pose.offset_growth[self.joint]) = (offset * growth, growth);
        } else if change.is_zero() {
            return;
        }
        pose.translation_offset[self.joint] = offset - rest_offset;
    }
}
