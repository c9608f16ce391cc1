//! A character's meshes as points in model space, each owned by one joint of the rig.

use glam::Vec3;
use index_vec::index_vec;
use rigcast_anim::Mesh;

use super::SkinnedPoint;
use crate::ids::{ByJoint, JointId, JointSlice};
use crate::rig::Rig;

pub struct OwnedPoint {
    pub point: SkinnedPoint,
    /// The joint of a chain, or the pelvis, whose flesh this is.
    pub owner: JointId,
    /// Whether it is of a mesh with no weights that rides on skin, as a helmet or a sword does.
    pub is_attached: bool,
}

pub struct Skin {
    pub points: Vec<OwnedPoint>,
    pub triangles: Vec<[u32; 3]>,
    /// The owners of the points that are not attached, since most looks at the skin need no more.
    owners: Vec<Option<JointId>>,
    joint_count: usize,
}

/// The joint of a chain, or the pelvis, that each joint is part of. Hair, skirts and coats have none:
/// they are runs of two joints or more that hang from the trunk or a limb's upper bones.
fn owners(rig: &Rig, weighted: &JointSlice<bool>) -> ByJoint<Option<JointId>> {
    let tree = &rig.tree;
    let mut owners = index_vec![None; tree.joint_count() + 1];
    let mut core: ByJoint<bool> = index_vec![false; tree.joint_count() + 1];
    for &joint in rig.chains.iter().flat_map(|chain| &chain.joints).chain([&rig.pelvis]) {
        owners[joint] = Some(joint);
        tree.ancestors_and_self(joint).for_each(|above| core[above] = true);
    }
    let in_limb_end = |joint| rig.chains.iter().any(|chain| chain.goal && tree.is_ancestor_or_self(chain.end(), joint));
    for &joint in tree.order() {
        let parent = tree.parent[joint];
        let dangles = || {
            let run = tree.subtree(joint).iter().filter(|&&below| weighted[below]).count();
            let forks = tree.children(joint).nth(2).is_some();
            core[parent] && !core[joint] && run > 1 && !forks && !rig.twist.contains(&joint) && !in_limb_end(joint)
        };
        // A pinned joint goes where its leader does, whatever it hangs from.
        let is_pinned = || rig.spec.pins.contains_key(&rig.labels[joint]) && !in_limb_end(joint);
        if owners[joint].is_none() && !dangles() && !is_pinned() {
            owners[joint] = owners[parent];
        }
    }
    owners
}

impl Skin {
    pub fn new(rig: &Rig, meshes: &[Mesh]) -> Self {
        let mut weighted: ByJoint<bool> = index_vec![false; rig.tree.joint_count()];
        for mesh in meshes.iter().filter(|mesh| !mesh.skin.is_empty()) {
            let fractions = mesh.influences.as_flattened().iter().zip(mesh.weights.as_flattened());
            fractions.for_each(|(&slot, &weight)| {
                if weight > 0.0 {
                    weighted[JointId::new(mesh.skin[usize::from(slot)].joint)] = true;
                }
            });
        }
        let owners = owners(rig, &weighted);
        let mut has_skin: ByJoint<bool> = index_vec![false; rig.tree.joint_count()];
        weighted
            .indices()
            .filter(|&joint| weighted[joint])
            .filter_map(|joint| owners[joint])
            .for_each(|o| has_skin[o] = true);

        let points = Vec::with_capacity(meshes.iter().map(|mesh| mesh.positions.len()).sum());
        let mut skin = Self { points, triangles: Vec::new(), owners: Vec::new(), joint_count: rig.tree.joint_count() };
        for mesh in meshes {
            let is_attached =
                mesh.skin.is_empty() && owners[JointId::new(mesh.node)].is_some_and(|owner| has_skin[owner]);
            let place = |(vertex, position): (usize, Vec3)| {
                let (mut weights, mut count) = ([(JointId::default(), 0.0); 4], 0);
                mesh.joints_of(vertex).for_each(|(joint, weight)| {
                    weights[count] = (JointId::new(joint), weight);
                    count += 1;
                });
                if !weights.is_sorted_by(|a, b| a.1 >= b.1) {
                    weights.sort_by(|a, b| b.1.total_cmp(&a.1));
                }
                let owner = owners[weights[0].0]?;
                (position.is_finite() && weights[0].1 > 0.0).then(|| {
                    skin.points.push(OwnedPoint { point: SkinnedPoint { position, weights }, owner, is_attached });
                    skin.owners.push((!is_attached).then_some(owner));
                    skin.points.len() as u32 - 1
                })
            };
            let kept: Vec<Option<u32>> =
                mesh.posed_positions(&rig.tree.rest_matrices).into_iter().enumerate().map(place).collect();
            let corners = |triangle: &[u32; 3]| {
                let [a, b, c] = triangle.map(|corner| kept.get(corner as usize).copied().flatten());
                Some([a?, b?, c?])
            };
            skin.triangles.extend(mesh.triangles.iter().filter_map(corners));
        }
        skin
    }

    pub fn flesh(&self) -> impl Iterator<Item = &OwnedPoint> {
        self.points.iter().filter(|point| !point.is_attached)
    }

    /// Points with their owners, at most about `spacing` apart, on the skin of the joints that are
    /// `wanted`: a low-polygon mesh has no vertices where most of its surface is.
    pub fn samples(&self, spacing: f32, wanted: impl Fn(JointId) -> bool) -> Vec<(Vec3, JointId)> {
        let wanted: ByJoint<bool> = (0..self.joint_count).map(JointId::new).map(wanted).collect();
        let chosen: Vec<bool> = self.owners.iter().map(|owner| owner.is_some_and(|owner| wanted[owner])).collect();
        let vertices = self.points.iter().zip(&chosen).filter(|(_, chosen)| **chosen);
        let mut samples: Vec<(Vec3, JointId)> =
            vertices.map(|(point, _)| (point.point.position, point.owner)).collect();
        for &[a, b, c] in &self.triangles {
            let corners = [a as usize, b as usize, c as usize];
            if !(chosen[corners[0]] | chosen[corners[1]] | chosen[corners[2]]) {
                continue;
            }
            let [a, b, c] = corners.map(|corner| self.points[corner].point.position);
            let steps = ((a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)).sqrt() / spacing)
                as usize)
                .min(12);
            for (u, v) in (0..steps).flat_map(|u| (0..steps - u).map(move |v| (u, v))) {
                let fractions =
                    Vec3::new(u as f32 + 0.34, v as f32 + 0.33, (steps - u - v) as f32 - 0.67) / steps as f32;
                let nearest = corners[fractions.max_position()];
                if chosen[nearest] {
                    samples.push((a * fractions.x + b * fractions.y + c * fractions.z, self.points[nearest].owner));
                }
            }
        }
        samples
    }
}
