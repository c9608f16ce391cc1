//! The pose in which a skin was bound.

use glam::{Affine3A, Mat3, Vec3};
use rigcast_anim::{Axis, Mesh, Skeleton, SkinBinding, Transform};
use rigcast_math::signal::quantile;

/// Bind matrices give the pose only up to a transform of the whole, since a mesh may be modelled in any space.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// The mesh has the axes of the node that holds it.
    MeshNode,
    /// The topmost joint is turned about as its node is.
    TopJoint,
}

/// The local transforms under which the skin is as it was modelled, at the size that the nodes give it.
pub fn bind_pose(skeleton: &Skeleton, meshes: &[Mesh], anchor: Anchor) -> Vec<Transform> {
    let (mut world, mut locals) = (skeleton.rest_world(), skeleton.rest_pose());
    let mut bound: Vec<Option<Affine3A>> = vec![None; skeleton.len()];
    for mesh in meshes {
        let mut is_weighted = vec![false; skeleton.len()];
        (0..mesh.positions.len()).flat_map(|vertex| mesh.joints_of(vertex)).for_each(|(j, _)| is_weighted[j] = true);
        let weighted: Vec<&SkinBinding> = mesh.skin.iter().filter(|binding| is_weighted[binding.joint]).collect();
        let Some(mesh_to_world) = place_mesh(&weighted, &world, world[mesh.node], anchor) else { continue };
        for binding in &mesh.skin {
            let matrix = mesh_to_world * binding.mesh_to_joint.inverse();
            // Exporters fill in any matrix, often the identity, for a joint that moves no vertex.
            let is_meant = is_weighted[binding.joint]
                || binding.mesh_to_joint != Affine3A::IDENTITY
                    && (size(matrix) / size(world[binding.joint]) - 1.0).abs() < 0.1;
            bound[binding.joint] = bound[binding.joint].or((is_meant && matrix.is_finite()).then_some(matrix));
        }
    }
    for joint in 0..skeleton.len() {
        let parent = skeleton.parent(joint).map_or(Affine3A::IDENTITY, |parent| world[parent]);
        let local = bound[joint].map(|matrix| Transform::from_affine(parent.inverse() * matrix));
        locals[joint] = local.filter(Transform::is_finite).unwrap_or(locals[joint]);
        world[joint] = parent * locals[joint].to_affine();
    }
    locals
}

fn size(matrix: Affine3A) -> f32 {
    libm::cbrtf(matrix.matrix3.determinant().abs())
}

/// The matrix from a mesh's own space to the world, when it was bound.
fn place_mesh(bindings: &[&SkinBinding], world: &[Affine3A], node: Affine3A, anchor: Anchor) -> Option<Affine3A> {
    let as_posed = |binding: &&SkinBinding| world[binding.joint] * binding.mesh_to_joint;
    let placed = match anchor {
        Anchor::MeshNode => node,
        Anchor::TopJoint => {
            let axes = as_posed(bindings.iter().min_by_key(|binding| binding.joint)?).matrix3;
            let [x, y] = [axes.x_axis, axes.y_axis].map(|axis| Axis::nearest(axis.into()).vector());
            Affine3A::from_mat3(Mat3::from_cols(x, y, x.cross(y)))
        }
    };
    let ratio = quantile(bindings.iter().map(as_posed).map(size), 0.5)? / size(placed);
    // A ratio this near one is rounding, or a pose's own squash.
    let ratio = if (ratio - 1.0).abs() < 0.02 { 1.0 } else { ratio };
    ratio.is_normal().then(|| placed * Affine3A::from_scale(Vec3::splat(ratio)))
}
