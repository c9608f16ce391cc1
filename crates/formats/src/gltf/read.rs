//! A glTF document as a scene.

use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json;
use rigcast_anim::{Axis, Hints, Joint, JointKind, Keyable, Scene, Skeleton, Transform};

use super::accessor::Accessors;
use super::document::{Document, name_of};
use super::{animation_read, mesh_read, vrm};
use crate::asset::{Loaded, Original};
use crate::characters::Skin;
use crate::error::Fallible;
use crate::source::Source;
use crate::{limits, tree};

/// The file's nodes and skins, and the joint that each node became.
pub struct Nodes {
    pub nodes: Vec<json::Node>,
    pub skins: Vec<json::Skin>,
    pub joint_of: Vec<usize>,
}

pub fn read(bytes: &[u8], source: &mut Source) -> Fallible<Loaded> {
    let document = Document::parse(bytes, source)?;
    limits::check("nodes", document.list("nodes").len(), limits::JOINTS)?;
    let nodes = (0..document.list("nodes").len()).map(|node| document.typed("nodes", node));
    let skins = (0..document.list("skins").len()).map(|skin| document.typed("skins", skin));
    let mut file =
        Nodes { nodes: nodes.collect::<Fallible<_>>()?, skins: skins.collect::<Fallible<_>>()?, joint_of: Vec::new() };

    let name = |node: usize| name_of(&document.list("nodes")[node], node);
    let children: Vec<Vec<usize>> =
        file.nodes.iter().map(|node| node.children.iter().flatten().map(|child| child.value()).collect()).collect();
    let order = tree::depth_first(&children, name)?;
    let roles = vrm::roles(&document)?;
    let kinds = kinds(&document, &file, &order, roles.values().copied())?;
    let mut skeleton = Skeleton::default();
    file.joint_of = vec![0; order.len()];
    for &(node, parent) in &order {
        let joint = Joint { name: name(node), parent, rest: local(&file.nodes[node]), kind: kinds[node] };
        file.joint_of[node] = skeleton.push(joint);
    }

    let hints = Hints {
        up: Some(Axis::Y),
        forward: vrm::forward(&document),
        unit: Some(1.0),
        roles: roles.into_iter().map(|(role, node)| (role, file.joint_of[node])).collect(),
    };
    let mut scene = Scene { skeleton, hints, ..Scene::default() };
    let accessors = Accessors::new(&document);
    if source.options.clips {
        scene.clips = animation_read::clips(&accessors, &file, source)?;
    }
    if source.options.meshes {
        (scene.meshes, scene.materials) = mesh_read::meshes(&accessors, &file)?;
    }
    let joints = |skin: &json::Skin| skin.joints.iter().map(|node| file.joint_of[node.value()]).collect();
    let mut skins: Vec<Skin> =
        file.skins.iter().map(|skin| Skin { joints: joints(skin), meshes: Vec::new() }).collect();
    for (node, &joint) in file.nodes.iter().zip(&file.joint_of) {
        node.skin.iter().for_each(|skin| skins[skin.value()].meshes.push(joint));
    }
    let nodes = Some(order.into_iter().map(|(node, _)| node).collect());
    Ok(Loaded { scene, skins, original: Original::Gltf(Arc::new(document)), nodes })
}

pub fn local(node: &json::Node) -> Transform {
    match node.matrix {
        Some(matrix) => Transform::from_affine(Affine3A::from_mat4(Mat4::from_cols_array(&matrix))),
        None => Transform {
            translation: node.translation.map_or(Vec3::ZERO, Vec3::from),
            rotation: node.rotation.map_or(Quat::IDENTITY, |rotation| unit(Quat::from_array(rotation.0))),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from),
        },
    }
}

/// Leaves a rotation that is already of unit length bit for bit as it is.
pub fn unit(rotation: Quat) -> Quat {
    if (rotation.length_squared() - 1.0).abs() < 1e-6 { rotation } else { rotation.normalized() }
}

/// Checks each node's and skin's indices on the way.
fn kinds(
    document: &Document,
    file: &Nodes,
    order: &[(usize, Option<usize>)],
    humanoid: impl Iterator<Item = usize>,
) -> Fallible<Vec<JointKind>> {
    let mut bones = vec![false; file.nodes.len()];
    for (number, skin) in file.skins.iter().enumerate() {
        for joint in &skin.joints {
            document.item("nodes", joint.value()).map_err(|cause| format!("skins[{number}]: {cause}"))?;
            bones[joint.value()] = true;
        }
    }
    humanoid.for_each(|node| bones[node] = true);

    let controls = vrm::control_nodes(document);
    for (number, node) in file.nodes.iter().enumerate() {
        let uses = [("meshes", node.mesh.map(|mesh| mesh.value())), ("skins", node.skin.map(|skin| skin.value()))];
        for (list, item) in uses.into_iter().filter_map(|(list, item)| Some((list, item?))) {
            document.item(list, item).map_err(|cause| format!("nodes[{number}]: {cause}"))?;
        }
    }
    let plain = |node: usize| file.nodes[node].mesh.is_none() && file.nodes[node].camera.is_none();
    Ok(tree::kinds(order, bones, |node| plain(node) && !controls.contains(&node)))
}
