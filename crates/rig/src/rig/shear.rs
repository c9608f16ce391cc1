//! Joints that are scaled unevenly, which shears whatever turns below them.
//!
//! The solver knows only even scales. Above the pelvis, an uneven one stretches the whole result, floor and contacts
//! alike, so the solver works on the body as it is before that. Further down, the solver works on the body as it is
//! seen, and [`Shear::correct`] then finds the local transforms that put each joint where the solver has it.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use rigcast_anim::Transform;

use super::tree::{JointTree, ModelTransform, split_scale};
use crate::ids::{ByJoint, JointId};

/// A scale whose parts differ by less than this ratio counts as even.
const EVEN_WITHIN: f32 = 1.02;

pub fn is_uneven(scale: Vec3) -> bool {
    scale.abs().max_element() > EVEN_WITHIN * scale.abs().min_element()
}

/// The transform with an even scale of the same volume, and the same mirror.
pub fn evened(local: Transform) -> Transform {
    Transform { scale: local.scale.signum() * split_scale(local.scale).0.abs(), ..local }
}

#[derive(Clone, Debug)]
pub struct Shear {
    /// By joint, for those below an uneven scale.
    joints: ByJoint<Option<Sheared>>,
    /// By joint: whether it is above the pelvis.
    is_evened: ByJoint<bool>,
}

#[derive(Clone, Copy, Debug)]
struct Sheared {
    /// Its axes in model space at rest, with their scale and shear.
    rest_axes: Mat3A,
    /// The local axis nearest to its bone, which is kept exact.
    main_axis: usize,
}

/// Working memory for one pose: where the solver has each joint, and where the file's transforms put it.
pub type ShearScratch = ByJoint<(ModelTransform, Affine3A)>;

impl Shear {
    pub fn new(tree: &JointTree, is_evened: ByJoint<bool>) -> Self {
        let sheared = |joint: JointId| {
            tree.conversions[joint].parent_shear?;
            let bones = tree.subtree(joint).iter().filter(|&&child| tree.file_parent[child] == joint);
            let bone: Vec3 =
                bones.map(|&child| tree.rest_locals[child].translation * tree.rest_locals[joint].scale).sum();
            Some(Sheared { rest_axes: tree.rest_matrices[joint.index()].matrix3, main_axis: bone.abs().max_position() })
        };
        Self { joints: tree.file_joints().map(sheared).collect(), is_evened }
    }

    pub fn changes(&self, joint: JointId) -> bool {
        self.joints[joint].is_some()
    }

    /// `locals` are the solver's, one for each joint of the file.
    pub fn correct(&self, tree: &JointTree, locals: &mut [Transform], scratch: &mut ShearScratch) {
        let origin = tree.rest[tree.world()];
        let top = (
            origin,
            Affine3A::from_scale_rotation_translation(Vec3::splat(origin.scale), origin.orientation, origin.position),
        );
        scratch.clear();
        for (joint, local) in tree.joints().zip(locals) {
            let parent = Some(tree.file_parent[joint]).filter(|&parent| parent != tree.world());
            let (parent_placed, parent_matrix) = parent.map_or(top, |parent| scratch[parent]);
            let placed = parent_placed.child(*local, tree.conversions[joint].parent_shear);
            if let Some(Sheared { rest_axes, main_axis }) = self.joints[joint] {
                let rotation = Mat3A::from_quat(placed.orientation * tree.conversions[joint].inverse_rest);
                let wanted = Affine3A { matrix3: rotation * rest_axes, translation: placed.position.into() };
                let growth = local.scale / tree.rest_locals[joint].scale;
                let fitted = nearest_transform(parent_matrix.inverse() * wanted, main_axis, local.scale.signum());
                *local = Some(Transform { scale: fitted.scale * growth, ..fitted })
                    .filter(Transform::is_finite)
                    .unwrap_or(*local);
            }
            let own = if self.is_evened[joint] { evened(*local) } else { *local };
            scratch.push((placed, parent_matrix * own.to_affine()));
        }
    }
}

/// The transform that matches a sheared matrix exactly along one axis. `signs` are those of its scale.
fn nearest_transform(matrix: Affine3A, main_axis: usize, signs: Vec3) -> Transform {
    let [first, second, third] = [0, 1, 2].map(|step| (main_axis + step) % 3);
    let column = |axis: usize| matrix.matrix3.col(axis) * signs[axis];
    let mut axes = [Vec3A::ZERO; 3];
    axes[first] = column(first).normalize();
    // The two others are squared up evenly, so that neither takes all of the shear.
    axes[second] = (column(second).normalize() + column(third).normalize().cross(axes[first]))
        .reject_from_normalized(axes[first])
        .normalize();
    axes[third] = axes[first].cross(axes[second]);
    Transform {
        translation: matrix.translation.into(),
        rotation: Quat::from_mat3a(&Mat3A::from_cols(axes[0], axes[1], axes[2])).normalize(),
        scale: Vec3::from_array([0, 1, 2].map(|axis| column(axis).dot(axes[axis]))) * signs,
    }
}
