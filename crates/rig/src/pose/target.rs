//! The target's pose, which ops read and write, in `N` frames at once. Lists in model space have the world last.

use glam::{Quat, Vec3};
use index_vec::index_vec;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};

use super::ModelPose;
use super::overrides::SparseOverrides;
use crate::ids::{ByJoint, JointId, JointSlice};
use crate::rig::tree::JointTree;

/// The joints of either pose, in model space.
#[derive(Clone, Copy)]
pub struct PoseView<'a, const N: usize> {
    pub rotation: &'a JointSlice<SimdQuat<N>>,
    pub position: &'a JointSlice<SimdVec3<N>>,
}

/// Which model-space values are out of date. They are left so between ops that need only local rotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stale {
    Nothing,
    Positions,
    RotationsAndPositions,
}

/// The local values are the pose. `rotation` and `position`, in model space, follow from them by forward kinematics.
#[derive(Clone, Debug)]
pub struct TargetPose<const N: usize> {
    /// The rotation from the parent, in model-space axes at rest.
    pub local_rotation: SparseOverrides<SimdQuat<N>>,
    /// Added to the offset from the parent at rest.
    pub translation_offset: SparseOverrides<SimdVec3<N>>,
    /// Multiplies the local scale when the pose is written. Ops see its effect on children only through `offset_growth`.
    pub scale_factor: SparseOverrides<SimdVec3<N>>,
    /// The factor by which the offset from the parent already allows for the scales above it.
    pub offset_growth: SparseOverrides<SimdFloat<N>>,
    pub rotation: ByJoint<SimdQuat<N>>,
    pub position: ByJoint<SimdVec3<N>>,
    pub stale: Stale,
}

#[inline(always)]
fn offset<const N: usize>(shift: &SparseOverrides<SimdVec3<N>>, tree: &JointTree, joint: JointId) -> SimdVec3<N> {
    let at_rest = SimdVec3::from(tree.rest_offset[joint]);
    if shift.is_touched(joint) { at_rest + shift[joint] } else { at_rest }
}

impl<const N: usize> TargetPose<N> {
    pub fn new(tree: &JointTree, pose: &ModelPose) -> Self {
        let joints = tree.joints();
        // Rounding must not make a joint that is at rest look posed.
        let shift = |joint: JointId| {
            let shift = pose.offset(tree, joint) - tree.rest_offset[joint];
            if shift.length() > 2e-6 * (tree.rest_position(joint).length() + 1e-3) {
                shift.into()
            } else {
                SimdVec3::ZERO
            }
        };
        Self {
            local_rotation: SparseOverrides::new(
                joints.clone().map(|joint| pose.local(tree, joint).into()).collect(),
                SimdQuat::IDENTITY,
            ),
            translation_offset: SparseOverrides::new(joints.map(shift).collect(), SimdVec3::ZERO),
            scale_factor: SparseOverrides::new(index_vec![SimdVec3::ONE; tree.joint_count()], SimdVec3::ONE),
            offset_growth: SparseOverrides::new(index_vec![SimdFloat::ONE; tree.joint_count()], SimdFloat::ONE),
            rotation: pose.rotation.iter().map(|&rotation| rotation.into()).collect(),
            position: pose.position.iter().map(|&position| position.into()).collect(),
            stale: Stale::Nothing,
        }
    }

    /// Goes back to the pose that this one is a clone of.
    pub fn restore(&mut self, original: &Self) {
        self.local_rotation.restore(&original.local_rotation);
        self.translation_offset.restore(&original.translation_offset);
        self.scale_factor.restore(&original.scale_factor);
        self.offset_growth.restore(&original.offset_growth);
        self.stale = Stale::RotationsAndPositions;
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.local_rotation.copy_from(&other.local_rotation);
        self.translation_offset.copy_from(&other.translation_offset);
        self.scale_factor.copy_from(&other.scale_factor);
        self.offset_growth.copy_from(&other.offset_growth);
        self.rotation.copy_from_slice(&other.rotation);
        self.position.copy_from_slice(&other.position);
        self.stale = other.stale;
    }

    #[inline(always)]
    pub fn joints(&self) -> PoseView<'_, N> {
        PoseView { rotation: &self.rotation, position: &self.position }
    }

    pub fn joint(&self, joint: JointId, lane: usize) -> (Quat, Vec3) {
        (self.rotation[joint].lane(lane), self.position[joint].lane(lane))
    }

    #[inline(always)]
    pub fn bone(&self, from: JointId, to: JointId) -> SimdVec3<N> {
        self.position[to] - self.position[from]
    }

    /// Forward kinematics for some joints, given parents first.
    pub fn update_joints(&mut self, tree: &JointTree, joints: &[JointId]) {
        let (rotation, position, local, shift) =
            (&mut self.rotation[..], &mut self.position[..], &self.local_rotation, &self.translation_offset);
        vectorised!(N, {
            for &joint in joints {
                let (parent, above) = (tree.parent[joint], rotation[tree.parent[joint]]);
                position[joint] = position[parent] + above.rotate(offset(shift, tree, joint));
                rotation[joint] = if local.is_touched(joint) { above * local[joint] } else { above };
            }
        });
    }

    /// Forward kinematics for a joint and all below it.
    pub fn update_subtree(&mut self, tree: &JointTree, joint: JointId) {
        self.update_joints(tree, tree.subtree(joint));
    }

    /// As `update_subtree`, but leaves the joints under `end` out of date.
    pub fn update_subtree_above(&mut self, tree: &JointTree, joint: JointId, end: JointId) {
        tree.subtree_up_to(joint, end).into_iter().for_each(|run| self.update_joints(tree, run));
    }

    /// Forward kinematics for whatever is stale.
    pub fn update_fk(&mut self, tree: &JointTree) {
        match std::mem::replace(&mut self.stale, Stale::Nothing) {
            Stale::Nothing => {}
            Stale::RotationsAndPositions => self.update_joints(tree, tree.order()),
            Stale::Positions => {
                let (rotation, position, shift) =
                    (&self.rotation[..], &mut self.position[..], &self.translation_offset);
                vectorised!(N, {
                    for &joint in tree.order() {
                        let parent = tree.parent[joint];
                        position[joint] = position[parent] + rotation[parent].rotate(offset(shift, tree, joint));
                    }
                });
            }
        }
    }

    /// Sets a joint's rotation in model space, and leaves the joints below it out of date.
    #[inline(always)]
    pub fn set_rotation(&mut self, tree: &JointTree, joint: JointId, rotation: SimdQuat<N>) {
        self.local_rotation[joint] = (self.rotation[tree.parent[joint]].inverse() * rotation).renormalized();
        self.rotation[joint] = rotation;
    }

    /// Sets a joint's position, and leaves the joints below it out of date.
    #[inline(always)]
    pub fn set_position(&mut self, tree: &JointTree, joint: JointId, position: SimdVec3<N>) {
        let parent = tree.parent[joint];
        self.translation_offset[joint] =
            self.rotation[parent].inverse().rotate(position - self.position[parent]) - tree.rest_offset[joint];
        self.position[joint] = position;
    }

    /// After a joint's rotation or position was set, puts its children back where they were.
    pub fn keep_children(&mut self, tree: &JointTree, joint: JointId) {
        for child in tree.children(joint) {
            self.set_position(tree, child, self.position[child]);
            self.set_rotation(tree, child, self.rotation[child]);
        }
    }

    /// Moves a joint, and all below it, in model space.
    #[inline(always)]
    pub fn translate(&mut self, tree: &JointTree, joint: JointId, by: SimdVec3<N>) {
        self.translation_offset[joint] =
            self.translation_offset[joint] + self.rotation[tree.parent[joint]].inverse().rotate(by);
        self.offset_positions(tree.subtree(joint), by);
    }

    /// Updates model-space positions after a move that rotated nothing.
    #[inline(always)]
    pub fn offset_positions(&mut self, joints: &[JointId], by: SimdVec3<N>) {
        for &joint in joints {
            self.position[joint] = self.position[joint] + by;
        }
    }

    /// A joint's local translation in the file's own hierarchy, axes and unit; `None` if it is at rest in every lane.
    /// This and [`Self::file_rotation`] need current FK only where the tree [reparents](JointTree::reparents).
    #[inline(always)]
    pub fn file_translation(&self, tree: &JointTree, joint: JointId) -> Option<SimdVec3<N>> {
        let parent = tree.file_parent[joint];
        let shift = if parent != tree.parent[joint] {
            self.rotation[parent].inverse().rotate(self.bone(parent, joint))
                - (tree.rest_position(joint) - tree.rest_position(parent))
        } else if !self.translation_offset.is_touched(joint) || self.translation_offset[joint].is_zero() {
            return None;
        } else if self.offset_growth.is_touched(joint) {
            let (growth, at_rest) = (self.offset_growth[joint], tree.rest_offset[joint]);
            let unscaled = (self.translation_offset[joint] + at_rest) * (SimdFloat::ONE / growth) - at_rest;
            // Under a scale of zero, any translation is as good as another.
            SimdVec3::select_positive(growth.abs() - 1e-4, unscaled, SimdVec3::ZERO)
        } else {
            self.translation_offset[joint]
        };
        let (to_parent, factor) = tree.to_local_translation(joint);
        Some(SimdQuat::from(to_parent).rotate(shift) * factor + tree.rest_locals[joint].translation)
    }

    #[inline(always)]
    pub fn file_rotation(&self, tree: &JointTree, joint: JointId) -> Option<SimdQuat<N>> {
        let (parent, [x, y, z, w]) = (tree.file_parent[joint], &tree.conversions[joint].to_local);
        let rotation = if parent != tree.parent[joint] {
            (self.rotation[parent].inverse() * self.rotation[joint]).renormalized()
        } else if !self.local_rotation.is_touched(joint) || self.local_rotation[joint].v.is_zero() {
            return None;
        } else {
            self.local_rotation[joint]
        };
        Some(SimdQuat {
            v: SimdVec3 { x: rotation.dot_array(x), y: rotation.dot_array(y), z: rotation.dot_array(z) },
            w: rotation.dot_array(w),
        })
    }

    #[inline(always)]
    pub fn file_scale(&self, tree: &JointTree, joint: JointId) -> Option<SimdVec3<N>> {
        if !self.scale_factor.is_touched(joint) || (self.scale_factor[joint] - SimdVec3::ONE).is_zero() {
            return None;
        }
        Some(self.scale_factor[joint].mul_components(tree.rest_locals[joint].scale))
    }
}
