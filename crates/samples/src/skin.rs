//! Binds the parts of a body to one style's joints, in its rest pose, as one mesh a paint.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use rigcast_anim::{JointKind, Mesh, SkinBinding};
use rigcast_puppet::{Bone, Pose};

use crate::anatomy::parts;
use crate::loft::Surface;
use crate::looks::Paint;
use crate::style::Node;

/// `world` holds the nodes' matrices in the `rest` pose, and `holder` is the meshes' own node.
pub(crate) fn meshes(nodes: &[Node], world: &[Affine3A], rest: &Pose, holder: usize) -> Vec<Mesh> {
    let bones: Vec<usize> = (0..nodes.len()).filter(|&node| nodes[node].kind == JointKind::Bone).collect();
    let skin: Vec<SkinBinding> =
        bones.iter().map(|&joint| SkinBinding { joint, mesh_to_joint: world[joint].inverse() }).collect();
    let carries: BTreeMap<Bone, Affine3A> = Bone::all().map(|bone| (bone, rest.carry(bone))).collect();
    let mut riders: BTreeMap<Bone, Vec<(u16, f32)>> = BTreeMap::new();
    for (slot, node) in bones.iter().map(|&node| &nodes[node]).enumerate().filter(|(_, node)| node.has_skin) {
        riders.entry(node.bone.unwrap_or(Bone::Hips)).or_default().push((slot as u16, node.along));
    }
    let empty = |paint: Paint| Mesh {
        name: "body".into(),
        node: holder,
        material: Some(paint as usize),
        skin: skin.clone(),
        ..Mesh::default()
    };
    let mut meshes = Paint::ALL.map(empty);
    for part in parts(&rest.body) {
        let at_rest = |(point, weights): (&Vec3, &Vec<(Bone, f32)>)| -> Vec3 {
            weights.iter().map(|(bone, weight)| carries[bone].transform_point3(*point) * *weight).sum()
        };
        let positions = part.surface.positions.iter().zip(&part.weights).map(at_rest).collect();
        let posed = Surface { positions, triangles: part.surface.triangles };
        let normals = posed.normals();
        let mut placed = vec![[None; Paint::ALL.len()]; normals.len()];
        for &(triangle, paint) in &posed.triangles {
            let mesh = &mut meshes[paint as usize];
            let triangle = triangle.map(|vertex| vertex as usize).map(|vertex| {
                *placed[vertex][paint as usize].get_or_insert_with(|| {
                    let point = part.surface.positions[vertex];
                    let shares = part.weights[vertex].iter().flat_map(|&(bone, weight)| {
                        share_out(rest, bone, &riders[&bone], point).map(|(slot, share)| (slot, share * weight))
                    });
                    let (influences, weights) = heaviest(shares.collect());
                    mesh.positions.push(posed.positions[vertex]);
                    mesh.normals.push(normals[vertex]);
                    mesh.influences.push(influences);
                    mesh.weights.push(weights);
                    mesh.positions.len() as u32 - 1
                })
            });
            mesh.triangles.push(triangle);
        }
    }
    meshes.into()
}

/// Splits a bone's weight between its one or two joints, by where the point lies along it.
fn share_out(rest: &Pose, bone: Bone, riders: &[(u16, f32)], point: Vec3) -> [(u16, f32); 2] {
    let (main, (second, place)) = (riders[0].0, riders[riders.len() - 1]);
    if main == second {
        return [(main, 1.0), (main, 0.0)];
    }
    let span = rest.body.tip(bone) - rest.body.joint(bone);
    let along = (point - rest.body.joint(bone)).dot(span) / span.length_squared();
    // A twist joint near a limb's top leaves the skin at the far end to the limb itself.
    let is_top_twist = place < 0.4 && bone.side().is_some();
    let fading = if is_top_twist { (1.0 - along) / (1.0 - place) } else { 1.0 };
    let share = (along / place).min(fading).clamp(0.0, 1.0);
    [(main, 1.0 - share), (second, share)]
}

fn heaviest(mut shares: Vec<(u16, f32)>) -> ([u16; 4], [f32; 4]) {
    shares.retain(|(_, weight)| *weight > 0.004);
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares.resize(4, (0, 0.0));
    let total: f32 = shares.iter().map(|(_, weight)| weight).sum();
    (std::array::from_fn(|n| shares[n].0), std::array::from_fn(|n| shares[n].1 / total))
}
