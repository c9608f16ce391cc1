//! The source's pose: forward kinematics from its local transforms.

use glam::{Mat3, Quat, Vec3};
use index_vec::index_vec;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};

use super::PoseView;
use crate::ids::{ByJoint, JointId, JointSlice};
use crate::rig::tree::JointTree;

/// The source's joints in model space.
#[derive(Clone, Debug)]
pub struct SourcePose<const N: usize> {
    pub rotation: ByJoint<SimdQuat<N>>,
    pub position: ByJoint<SimdVec3<N>>,
    /// Local scales; empty where none is animated.
    pub scale: ByJoint<SimdVec3<N>>,
    /// By how much its own scale and those above it enlarge a joint; empty as `scale` is.
    pub growth: ByJoint<SimdFloat<N>>,
}

/// One joint's local transform in each lane.
#[derive(Clone, Copy)]
pub struct LocalTransform<const N: usize> {
    pub translation: SimdVec3<N>,
    pub rotation: SimdQuat<N>,
    /// `None` for the scale at rest.
    pub scale: Option<SimdVec3<N>>,
}

impl<const N: usize> SourcePose<N> {
    pub fn new(tree: &JointTree, scaled: bool) -> Self {
        let count = tree.rest.len();
        let scale = index_vec![SimdVec3::ONE; if scaled { count } else { 0 }];
        let growth = index_vec![SimdFloat::ONE; scale.len()];
        Self {
            rotation: index_vec![SimdQuat::IDENTITY; count],
            position: index_vec![SimdVec3::ZERO; count],
            scale,
            growth,
        }
    }

    /// Forward kinematics, from rotations of unit length. `sizes` is scratch, one for each joint.
    pub fn set(
        &mut self,
        tree: &JointTree,
        sizes: &mut JointSlice<SimdFloat<N>>,
        locals: &JointSlice<LocalTransform<N>>,
    ) {
        let world = tree.world();
        let (rotation, position, sizes) =
            (&mut self.rotation[..=world], &mut self.position[..=world], &mut sizes[..=world]);
        let (locals, conversions) = (&locals[..world], &tree.conversions[..world]);
        vectorised!(N, {
            (rotation[world], sizes[world]) = (tree.rest[world].orientation.into(), tree.rest[world].scale.into());
            for (joint, &parent) in tree.file_parent[..world].iter_enumerated() {
                let (local, conversion) = (&locals[joint], &conversions[joint]);
                let translation = match &conversion.parent_shear {
                    Some(shear) => sheared(&local.translation, shear),
                    None => local.translation,
                };
                position[joint] = position[parent] + rotation[parent].rotate(translation * sizes[parent]);
                rotation[joint] = rotation[parent] * local.rotation;
                if let Some(flip) = conversion.flip {
                    rotation[joint] = rotation[joint] * flip;
                }
                sizes[joint] = sizes[parent]
                    * match &local.scale {
                        Some(scale) => size_of(scale, tree.rest_locals[joint].scale, conversion.size),
                        None => conversion.size.into(),
                    };
            }
            for (rotation, conversion) in rotation.iter_mut().zip(conversions) {
                *rotation = (*rotation * conversion.inverse_rest).renormalized();
            }
            rotation[world] = SimdQuat::IDENTITY;
        });
        for ((kept, local), rest) in self.scale.iter_mut().zip(locals).zip(&tree.rest_locals) {
            *kept = local.scale.unwrap_or(rest.scale.into());
        }
        for ((growth, &size), rest) in self.growth.iter_mut().zip(sizes.iter()).zip(&tree.rest) {
            *growth = if rest.scale == 0.0 { SimdFloat::ONE } else { size / rest.scale };
        }
    }

    #[inline(always)]
    pub fn joints(&self) -> PoseView<'_, N> {
        PoseView { rotation: &self.rotation, position: &self.position }
    }

    pub fn joint(&self, joint: JointId, lane: usize) -> (Quat, Vec3) {
        (self.rotation[joint].lane(lane), self.position[joint].lane(lane))
    }

    pub fn copy_lane<const M: usize>(&mut self, other: &SourcePose<M>, lane: usize) {
        self.rotation.iter_mut().zip(&other.rotation).for_each(|(own, other)| *own = other.lane(lane).into());
        self.position.iter_mut().zip(&other.position).for_each(|(own, other)| *own = other.lane(lane).into());
        self.growth.truncate(other.growth.len());
        self.growth.iter_mut().zip(&other.growth).for_each(|(own, other)| *own = other.0[lane].into());
        self.scale.truncate(other.scale.len());
        self.scale.iter_mut().zip(&other.scale).for_each(|(own, other)| *own = other.lane(lane).into());
    }

    /// A joint's rotation and offset as seen from another joint, usually its parent.
    #[inline(always)]
    pub fn relative(&self, parent: JointId, joint: JointId) -> (SimdQuat<N>, SimdVec3<N>) {
        let undo = self.rotation[parent].inverse();
        (undo * self.rotation[joint], undo.rotate(self.position[joint] - self.position[parent]))
    }

    /// A joint's scale over its scale at rest.
    pub fn scale_from_rest(&self, tree: &JointTree, joint: JointId) -> SimdVec3<N> {
        let rest = tree.rest_locals[joint].scale;
        self.scale
            .get(joint)
            .filter(|_| rest.recip().is_finite())
            .map_or(SimdVec3::ONE, |scale| scale.mul_components(rest.recip()))
    }
}

#[cold]
fn sheared<const N: usize>(vector: &SimdVec3<N>, shear: &Mat3) -> SimdVec3<N> {
    SimdVec3::from(shear.x_axis) * vector.x
        + SimdVec3::from(shear.y_axis) * vector.y
        + SimdVec3::from(shear.z_axis) * vector.z
}

/// The uniform part of a scale, which is known where that is the joint's scale at rest.
#[inline(never)]
fn size_of<const N: usize>(scale: &SimdVec3<N>, rest: Vec3, at_rest: f32) -> SimdFloat<N> {
    let size = |scale: Vec3| match scale.element_sum() / 3.0 {
        _ if scale == rest => at_rest,
        // Exporters key scales that are uniform but for rounding, whose mean is as good and far cheaper.
        mean if scale.abs_diff_eq(Vec3::splat(mean), 1e-4 * mean.abs()) => mean,
        _ => libm::cbrtf(scale.element_product()),
    };
    SimdFloat(std::array::from_fn(|lane| size(scale.lane(lane))))
}
