//! All that one file holds.

use std::collections::{BTreeMap, HashSet};

use crate::{Axis, Clip, Joint, JointKind, JointTracks, Material, Mesh, Skeleton, Transform};

/// What a file states about itself. Files lie, so this is evidence and no more.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    pub up: Option<Axis>,
    pub forward: Option<Axis>,
    /// Metres in one unit of the file's world.
    pub unit: Option<f32>,
    /// A VRM or VRMA humanoid table: joints by their VRM 1.0 role names.
    pub roles: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub skeleton: Skeleton,
    pub clips: Vec<Clip>,
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    pub hints: Hints,
}

impl Scene {
    /// Adds a node that is no bone, and returns its index. A name that is taken gets a number.
    pub fn add_node(&mut self, name: &str, parent: Option<usize>, rest: Transform) -> usize {
        let mut names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
        let name = names.find(|name| self.skeleton.find(name).is_none()).unwrap_or_default();
        self.clips.iter_mut().for_each(|clip| clip.joints.push(JointTracks::default()));
        self.skeleton.push(Joint { name, parent, rest, kind: JointKind::Other })
    }

    /// Hangs another scene's nodes and meshes from a node, with no keys, and returns the index of the first. If any of
    /// their names is taken, all get that node's name before them.
    pub fn append(&mut self, other: &Self, parent: usize) -> usize {
        let (first, first_material) = (self.skeleton.len(), self.materials.len());
        let taken: HashSet<&str> = self.skeleton.joints().iter().map(|joint| joint.name.as_str()).collect();
        let clashes = other.skeleton.joints().iter().any(|joint| taken.contains(joint.name.as_str()));
        let prefix = if clashes { format!("{}_", self.skeleton.name(parent)) } else { String::new() };
        for joint in other.skeleton.joints() {
            let (name, parent) = (format!("{prefix}{}", joint.name), joint.parent.map_or(parent, |own| first + own));
            self.skeleton.push(Joint { name, parent: Some(parent), ..joint.clone() });
        }
        self.clips.iter_mut().for_each(|clip| clip.joints.resize(self.skeleton.len(), JointTracks::default()));
        for mut mesh in other.meshes.iter().cloned() {
            (mesh.node, mesh.material) = (first + mesh.node, mesh.material.map(|own| first_material + own));
            mesh.skin.iter_mut().for_each(|bind| bind.joint += first);
            self.meshes.push(mesh);
        }
        self.materials.extend_from_slice(&other.materials);
        first
    }

    /// The meshes that a node and those below it move, as one rigid body in that node's own space: a scene whose
    /// meshes are all on node 0, and which has no skeleton.
    pub fn rigid_part(&self, node: usize) -> Self {
        let (world, mut part) = (self.skeleton.rest_world(), Self::default());
        let from_node: Vec<_> = world.iter().map(|matrix| world[node].inverse() * *matrix).collect();
        let is_below = |joint: usize| self.skeleton.ancestors_and_self(joint).any(|above| above == node);
        for mesh in self.meshes.iter().filter(|mesh| is_below(mesh.carrier())) {
            let material = mesh.material.map(|material| {
                part.materials.push(self.materials[material].clone());
                part.materials.len() - 1
            });
            part.meshes.push(Mesh {
                name: mesh.name.clone(),
                positions: mesh.posed_positions(&from_node),
                normals: mesh.posed_normals(&from_node),
                uv_sets: mesh.uv_sets.clone(),
                triangles: mesh.triangles.clone(),
                material,
                ..Mesh::default()
            });
        }
        part
    }

    /// Puts the meshes of a [rigid part](Self::rigid_part) on a node.
    pub fn add_rigid_part(&mut self, part: Self, node: usize) {
        let first_material = self.materials.len();
        let placed = |mesh: Mesh| Mesh { node, material: mesh.material.map(|own| first_material + own), ..mesh };
        self.meshes.extend(part.meshes.into_iter().map(placed));
        self.materials.extend(part.materials);
    }
}
