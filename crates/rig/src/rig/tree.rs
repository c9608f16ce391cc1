//! A skeleton as the solver sees it: in model space, with the parents that the rig gives it.
//!
//! Throughout the solver, a joint's `rotation` is measured in model space from its rest pose. So local axes drop out
//! here, and come back only when a pose is written.

use std::ops::Range;

use glam::{Affine3A, Mat3, Mat4, Quat, Vec3, Vec4};
use index_vec::index_vec;
use rigcast_anim::{Skeleton, Space, Transform};

use super::shear::{Shear, evened, is_uneven};
use crate::ids::{ByJoint, JointId, JointSlice};

/// Splits a scale into a signed uniform part and a half turn, which is all that a mirror needs.
pub fn split_scale(scale: Vec3) -> (f32, Quat) {
    let uniform = if scale.x == scale.y && scale.y == scale.z { scale.x } else { libm::cbrtf(scale.element_product()) };
    let flip = match (scale * uniform.signum()).to_array().map(f32::is_sign_positive) {
        [true, false, false] => Quat::from_xyzw(1.0, 0.0, 0.0, 0.0),
        [false, true, false] => Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
        [false, false, true] => Quat::from_xyzw(0.0, 0.0, 1.0, 0.0),
        _ => Quat::IDENTITY,
    };
    (uniform, flip)
}

/// A joint's transform in model space, with a uniform scale.
#[derive(Clone, Copy, Debug)]
pub struct ModelTransform {
    pub position: Vec3,
    pub orientation: Quat,
    /// Metres in one unit of the joint's own space; negative under a mirror.
    pub scale: f32,
}

impl ModelTransform {
    /// `shear` is the part of this joint's axes that its size and rotation leave out.
    pub fn child(self, local: Transform, shear: Option<Mat3>) -> Self {
        let (size, flip) = split_scale(local.scale);
        let translation = shear.map_or(local.translation, |shear| shear * local.translation);
        Self {
            position: self.position + self.orientation * (translation * self.scale),
            orientation: (self.orientation * local.rotation * flip).normalize(),
            scale: self.scale * size,
        }
    }
}

/// Where a rig departs from its skeleton's own hierarchy.
pub struct TreeOverrides {
    /// Free of cycles.
    pub parents: ByJoint<Option<JointId>>,
    /// Joints that the file lacks: each one's parent, and its offset along that parent's axes, in metres.
    pub tips: Vec<(JointId, Vec3)>,
    pub pelvis: Option<JointId>,
    /// The last joint of each chain that the file has.
    pub chain_ends: Vec<JointId>,
}

/// What it takes to bring a joint's local transform into model space and back, worked out once.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    /// The two parts of its scale at rest, as [`split_scale`] gives them.
    pub size: f32,
    pub flip: Option<Quat>,
    /// For a joint below an uneven scale, as [`ModelTransform::child`] takes it.
    pub parent_shear: Option<Mat3>,
    /// The inverse of its orientation at rest.
    pub inverse_rest: Quat,
    /// Both constants of [`JointTree::to_local_rotation`] at once, as the rows of a matrix on a rotation's four numbers.
    pub to_local: [[f32; 4]; 4],
}

/// The parent of every root is [the world](Self::world), a last entry that only lists in model space have.
#[derive(Clone, Debug)]
pub struct JointTree {
    /// How many joints the file has. Any after those are the tips of chains.
    pub file_joint_count: usize,
    /// The local transforms that count as the rest pose.
    pub rest_locals: ByJoint<Transform>,
    pub rest: ByJoint<ModelTransform>,
    pub file_parent: ByJoint<JointId>,
    /// As `file_parent`, but for the joints that the rig has follow another.
    pub parent: ByJoint<JointId>,
    /// From the parent to the joint, at rest.
    pub rest_offset: ByJoint<Vec3>,
    pub conversions: ByJoint<Conversion>,
    /// Whether the rig gives any joint another parent than the file does.
    pub reparents: bool,
    pub shear: Option<Shear>,
    /// Each file joint's matrix to model space at rest, for the skin.
    pub rest_matrices: Vec<Affine3A>,
    /// Depth first, so that each subtree is one run.
    order: Vec<JointId>,
    runs: ByJoint<Range<usize>>,
}

impl JointTree {
    pub fn new(skeleton: &Skeleton, locals: Vec<Transform>, space: Space, overrides: &TreeOverrides) -> Self {
        let mut locals = ByJoint::from(locals);
        let (file_joint_count, count) = (skeleton.len(), skeleton.len() + overrides.tips.len());
        let (world, joints) = (JointId::new(count), || (0..count).map(JointId::new));
        let with_tips = |parents: &mut dyn Iterator<Item = Option<JointId>>| -> ByJoint<JointId> {
            parents.map(|parent| parent.unwrap_or(world)).chain(overrides.tips.iter().map(|tip| tip.0)).collect()
        };
        let file_parent = with_tips(&mut skeleton.joints().iter().map(|joint| joint.parent.map(JointId::new)));
        let parent = with_tips(&mut overrides.parents.iter().copied());

        let mut is_evened = index_vec![false; file_joint_count];
        let mut carries_chain: ByJoint<bool> = is_evened.clone();
        let above = |joint: &JointId| skeleton.ancestors_and_self(joint.index()).skip(1).map(JointId::new);
        overrides.pelvis.iter().flat_map(above).for_each(|joint| is_evened[joint] = is_uneven(locals[joint].scale));
        overrides.chain_ends.iter().flat_map(above).for_each(|joint| carries_chain[joint] = true);
        let solved = |(joint, &local): (JointId, &Transform)| if is_evened[joint] { evened(local) } else { local };
        let in_file = skeleton.world(&locals.iter_enumerated().map(solved).collect::<Vec<_>>());
        let rest_matrices: Vec<Affine3A> = in_file.into_iter().map(|matrix| space.file_to_model() * matrix).collect();

        let origin =
            ModelTransform { position: Vec3::ZERO, orientation: space.file_to_model_rotation(), scale: space.unit };
        let mut rest: ByJoint<ModelTransform> = index_vec![origin; count + 1];
        let mut shears: ByJoint<Option<Mat3>> = index_vec![None; count];
        for joint in joints().take(file_joint_count) {
            let (above, placed) = (file_parent[joint], rest[file_parent[joint]]);
            let shears_children = |above: JointId| {
                shears[above].is_some() || carries_chain[above] && !is_evened[above] && is_uneven(locals[above].scale)
            };
            shears[joint] = (above != world && shears_children(above))
                .then(|| {
                    Mat3::from_quat(placed.orientation.inverse()) * Mat3::from(rest_matrices[above.index()].matrix3)
                        / placed.scale
                })
                .filter(Mat3::is_finite);
            rest[joint] = placed.child(locals[joint], shears[joint]);
        }
        for &(above, offset) in &overrides.tips {
            let translation = offset / rest[above].scale.abs();
            let local = Transform::from_translation(if translation.is_finite() { translation } else { Vec3::ZERO });
            let tip = locals.push(local);
            rest[tip] = rest[above].child(local, None);
        }
        let rest_offset = joints().map(|joint| rest[joint].position - rest[parent[joint]].position).collect();
        let conversion = |joint: JointId| {
            let ((size, flip), axes) = (split_scale(locals[joint].scale), rest[joint].orientation);
            let (before, after) = (rest[file_parent[joint]].orientation.inverse(), axes * flip.inverse());
            let columns = Vec4::AXES.map(|part| (before * Quat::from_vec4(part) * after).to_array());
            let to_local = Mat4::from_cols_array_2d(&columns).transpose().to_cols_array_2d();
            let flip = (flip != Quat::IDENTITY).then_some(flip);
            Conversion { size, flip, parent_shear: shears[joint], inverse_rest: axes.inverse(), to_local }
        };
        let (order, runs) = depth_first(&parent);
        let mut tree = Self {
            file_joint_count,
            conversions: joints().map(conversion).collect(),
            reparents: parent != file_parent,
            rest_locals: locals,
            rest,
            file_parent,
            parent,
            rest_offset,
            shear: None,
            rest_matrices,
            order,
            runs,
        };
        tree.shear = shears.iter().any(Option::is_some).then(|| Shear::new(&tree, is_evened));
        tree
    }

    /// The parent of every root. It comes after the last joint.
    #[inline]
    pub fn world(&self) -> JointId {
        self.parent.next_idx()
    }

    /// Tips count, and the world does not.
    #[inline]
    pub fn joint_count(&self) -> usize {
        self.parent.len()
    }

    /// Every joint, parents in the file first.
    #[inline]
    pub fn joints(&self) -> impl DoubleEndedIterator<Item = JointId> + ExactSizeIterator + Clone + use<> {
        (0..self.joint_count()).map(JointId::new)
    }

    /// The joints that the file has.
    #[inline]
    pub fn file_joints(&self) -> impl Iterator<Item = JointId> + use<> {
        self.joints().take(self.file_joint_count)
    }

    /// The joint and all below it, parents first.
    #[inline]
    pub fn subtree(&self, joint: JointId) -> &[JointId] {
        &self.order[self.runs[joint].clone()]
    }

    /// The subtree of `top` as the two runs either side of the joints under `end`, which must be in it.
    pub fn subtree_up_to(&self, top: JointId, end: JointId) -> [&[JointId]; 2] {
        debug_assert!(self.is_ancestor_or_self(top, end));
        let (outer, inner) = (&self.runs[top], &self.runs[end]);
        [&self.order[outer.start..=inner.start], &self.order[inner.end..outer.end]]
    }

    #[inline]
    pub fn order(&self) -> &[JointId] {
        &self.order
    }

    /// Whether `joint` is `top` or hangs below it.
    #[inline]
    pub fn is_ancestor_or_self(&self, top: JointId, joint: JointId) -> bool {
        joint != self.world() && self.runs[top].contains(&self.runs[joint].start)
    }

    pub fn children(&self, joint: JointId) -> impl Iterator<Item = JointId> + '_ {
        self.subtree(joint).iter().copied().filter(move |&child| self.parent[child] == joint)
    }

    /// The joint, then its parent, and so on up to a root.
    pub fn ancestors_and_self(&self, joint: JointId) -> impl Iterator<Item = JointId> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parent.get(joint).copied()).take_while(|&j| j != self.world())
    }

    #[inline]
    pub fn rest_position(&self, joint: JointId) -> Vec3 {
        self.rest[joint].position
    }

    /// `locals` are those of the file's joints.
    pub fn model_transforms(&self, locals: &[Transform]) -> ByJoint<ModelTransform> {
        let (mut placed, tips) = (self.rest.clone(), &self.rest_locals.raw[self.file_joint_count..]);
        for (joint, &local) in self.joints().zip(locals[..self.file_joint_count].iter().chain(tips)) {
            placed[joint] = placed[self.file_parent[joint]].child(local, self.conversions[joint].parent_shear);
        }
        placed
    }

    pub fn is_tip(&self, joint: JointId) -> bool {
        joint.index() >= self.file_joint_count
    }

    /// The rest pose of the joints that the file has.
    pub fn file_rest_pose(&self) -> &[Transform] {
        &self.rest_locals.raw[..self.file_joint_count]
    }

    /// The constants either side of a rotation from the file's parent that make it a local rotation.
    pub fn to_local_rotation(&self, joint: JointId) -> [Quat; 2] {
        let flip = self.conversions[joint].flip.unwrap_or_default();
        [self.rest[self.file_parent[joint]].orientation.inverse(), self.rest[joint].orientation * flip.inverse()]
    }

    /// The rotation and factor that make an offset from the file's parent a local translation.
    #[inline]
    pub fn to_local_translation(&self, joint: JointId) -> (Quat, f32) {
        let parent = self.rest[self.file_parent[joint]];
        (parent.orientation.inverse(), if parent.scale == 0.0 { 0.0 } else { 1.0 / parent.scale })
    }
}

/// The joints in depth-first order, and the run of that order which each subtree takes, the world's too.
fn depth_first(parent: &JointSlice<JointId>) -> (Vec<JointId>, ByJoint<Range<usize>>) {
    let count = parent.len();
    let mut children: ByJoint<Vec<JointId>> = index_vec![Vec::new(); count + 1];
    parent.iter_enumerated().rev().for_each(|(joint, &parent)| children[parent].push(joint));
    let (mut order, mut waiting) = (Vec::with_capacity(count), children[JointId::new(count)].clone());
    while let Some(joint) = waiting.pop() {
        order.push(joint);
        waiting.extend(&children[joint]);
    }
    debug_assert_eq!(order.len(), count, "the parents hold a cycle");
    let mut sizes: ByJoint<usize> = index_vec![1; count + 1];
    let mut runs = index_vec![0..count; count + 1];
    for (start, &joint) in order.iter().enumerate().rev() {
        sizes[parent[joint]] += sizes[joint];
        runs[joint] = start..start + sizes[joint];
    }
    (order, runs)
}
