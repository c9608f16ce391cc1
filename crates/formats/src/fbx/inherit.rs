//! FBX has three ways for a node to take its parent's scale; a skeleton has one.

use glam::{Affine3A, Vec3};
use rigcast_anim::{Skeleton, Transform};
use ufbx::InheritMode;

/// Changes local transforms so that plain inheritance puts every node where FBX's `modes` do.
pub fn flatten(skeleton: &Skeleton, modes: &[InheritMode], pose: &mut [Transform]) {
    let is_uniform = |scale: Vec3| scale.max_element() - scale.min_element() <= 1e-4 * scale.abs().max_element();
    let has = |mode| modes.contains(&mode);
    let differs = |joint: usize| match (modes[joint], skeleton.parent(joint)) {
        (InheritMode::IgnoreParentScale, Some(parent)) => !pose[parent].scale.abs_diff_eq(Vec3::ONE, 1e-5),
        _ => !is_uniform(pose[joint].scale) && has(InheritMode::ComponentwiseScale),
    };
    if !(0..pose.len()).any(differs) {
        return;
    }
    let mut states: Vec<State> = Vec::with_capacity(pose.len());
    for (joint, local) in pose.iter_mut().enumerate() {
        let (matrix, unscaled) = (local.to_affine(), Transform { scale: Vec3::ONE, ..*local }.to_affine());
        let Some(parent) = skeleton.parent(joint).map(|parent| states[parent]) else {
            states.push(State { world: matrix, unscaled, scale: local.scale, inherited: Vec3::ONE, flat: matrix });
            continue;
        };
        let mut state = State { scale: local.scale, inherited: Vec3::ONE, ..parent };
        if modes[joint] == InheritMode::Normal {
            (state.world, state.unscaled) = (parent.world * matrix, parent.world * unscaled);
        } else {
            state.inherited =
                if modes[joint] == InheritMode::IgnoreParentScale { parent.inherited } else { parent.scale };
            state.scale *= state.inherited;
            state.unscaled *= Affine3A::from_rotation_translation(local.rotation, local.translation * parent.scale);
            state.world = state.unscaled * Affine3A::from_scale(state.scale);
        }
        let wanted = parent.flat.inverse() * state.world;
        if wanted.is_finite() && !wanted.abs_diff_eq(matrix, 1e-5 * (1.0 + local.translation.length())) {
            // The rotation stays the node's own; what its axes cannot hold of the scale is shear, and is lost.
            let lengths = Vec3::from_array([0, 1, 2].map(|axis| wanted.matrix3.col(axis).length()));
            (local.translation, local.scale) = (wanted.translation.into(), lengths.copysign(local.scale));
        }
        state.flat = parent.flat * local.to_affine();
        states.push(state);
    }
}

#[derive(Clone, Copy)]
struct State {
    /// Where FBX puts the node, with and without its scale.
    world: Affine3A,
    unscaled: Affine3A,
    /// The scale between those two, and the part of it that came from above.
    scale: Vec3,
    inherited: Vec3,
    /// Where the changed transforms put the node.
    flat: Affine3A,
}
