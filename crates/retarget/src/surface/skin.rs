//! A character's meshes as points in model space, each owned by one joint of the rig.

use glam::Vec3;
use rigcast_anim::Mesh;

use super::SolePoint;
use crate::rig::Rig;

pub struct SkinPoint {
    pub point: SolePoint,
    /// The joint of a chain, or the pelvis, whose flesh this is.
    pub owner: usize,
}

pub struct Skin {
    pub points: Vec<SkinPoint>,
    triangles: Vec<[usize; 3]>,
}

/// The joint of a chain, or the pelvis, that each joint is part of. Hair, skirts and coats have none:
/// they are runs of two joints or more that hang from the trunk or a limb's upper bones.
fn owners(rig: &Rig, weighted: &[bool]) -> Vec<Option<usize>> {
    let tree = &rig.tree;
    let mut owners = vec![None; tree.world() + 1];
    let mut core = vec![false; tree.world() + 1];
    for &joint in rig.chains.iter().flat_map(|chain| &chain.joints).chain([&rig.pelvis]) {
        owners[joint] = Some(joint);
        tree.lineage(joint).for_each(|above| core[above] = true);
    }
    let in_limb_end = |joint| rig.chains.iter().any(|chain| chain.goal && tree.holds(chain.end(), joint));
    for &joint in tree.order() {
        let parent = tree.parent[joint];
        let dangles = || {
            let run = tree.subtree(joint).iter().filter(|&&below| weighted[below]).count();
            let forks = tree.children(joint).nth(2).is_some();
            core[parent] && !core[joint] && run > 1 && !forks && !rig.twist.contains(&joint) && !in_limb_end(joint)
        };
        if owners[joint].is_none() && !dangles() {
            owners[joint] = owners[parent];
        }
    }
    owners
}

impl Skin {
    /// A mesh with no weights counts only where its joint has no skin: elsewhere it is a prop.
    pub fn new(rig: &Rig, meshes: &[Mesh]) -> Self {
        let to_model = rig.spec.space().file_to_model();
        let world = rig.skeleton.world(&rig.tree.locals);
        let mut weighted = vec![false; rig.tree.world()];
        for mesh in meshes.iter().filter(|mesh| !mesh.skin.is_empty()) {
            (0..mesh.positions.len())
                .flat_map(|vertex| mesh.joints_of(vertex))
                .for_each(|(joint, _)| weighted[joint] = true);
        }
        let owners = owners(rig, &weighted);
        let mut has_skin = vec![false; rig.tree.world()];
        (0..weighted.len())
            .filter(|&joint| weighted[joint])
            .filter_map(|joint| owners[joint])
            .for_each(|o| has_skin[o] = true);

        let mut skin = Self { points: Vec::new(), triangles: Vec::new() };
        for mesh in
            meshes.iter().filter(|mesh| !mesh.skin.is_empty() || owners[mesh.node].is_some_and(|o| !has_skin[o]))
        {
            let place = |(vertex, at): (usize, Vec3)| {
                let mut weights = [(0, 0.0); 4];
                weights.iter_mut().zip(mesh.joints_of(vertex)).for_each(|(slot, share)| *slot = share);
                weights.sort_by(|a, b| b.1.total_cmp(&a.1));
                let (at, owner) = (to_model.transform_point3(at), owners[weights[0].0]?);
                (at.is_finite() && weights[0].1 > 0.0).then(|| {
                    skin.points.push(SkinPoint { point: SolePoint { at, weights }, owner });
                    skin.points.len() - 1
                })
            };
            let kept: Vec<Option<usize>> = mesh.posed_positions(&world).into_iter().enumerate().map(place).collect();
            let corners = |triangle: &[u32; 3]| {
                let [a, b, c] = triangle.map(|corner| kept.get(corner as usize).copied().flatten());
                Some([a?, b?, c?])
            };
            skin.triangles.extend(mesh.triangles.iter().filter_map(corners));
        }
        skin
    }

    /// Points with their owners, at most about `spacing` apart, on the skin of the joints that are
    /// `wanted`: a low-polygon mesh has no vertices where most of its surface is.
    pub fn samples(&self, spacing: f32, wanted: impl Fn(usize) -> bool) -> Vec<(Vec3, usize)> {
        let chosen: Vec<bool> = self.points.iter().map(|point| wanted(point.owner)).collect();
        let vertices = self.points.iter().zip(&chosen).filter(|(_, chosen)| **chosen);
        let mut samples: Vec<(Vec3, usize)> = vertices.map(|(point, _)| (point.point.at, point.owner)).collect();
        for corners in self.triangles.iter().filter(|corners| corners.iter().any(|&corner| chosen[corner])) {
            let [a, b, c] = corners.map(|corner| self.points[corner].point.at);
            let steps = ((a.distance(b).max(b.distance(c)).max(c.distance(a)) / spacing) as usize).min(12);
            for (u, v) in (0..steps).flat_map(|u| (0..steps - u).map(move |v| (u, v))) {
                let shares = Vec3::new(u as f32 + 0.34, v as f32 + 0.33, (steps - u - v) as f32 - 0.67) / steps as f32;
                let nearest = corners[shares.max_position()];
                if chosen[nearest] {
                    samples.push((a * shares.x + b * shares.y + c * shares.z, self.points[nearest].owner));
                }
            }
        }
        samples
    }
}
