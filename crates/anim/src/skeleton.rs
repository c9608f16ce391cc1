//! The node tree of a file, and forward kinematics over it.

use glam::Affine3A;
use serde::{Deserialize, Serialize};

use crate::Transform;

/// What a file uses a node for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum JointKind {
    /// A joint of a skin or a skeleton; in a file that marks none, any plain node.
    #[default]
    Bone,
    /// The tip of a bone, which takes no keys: a BVH `End Site`.
    EndSite,
    /// An armature, group, mesh, camera or any other node.
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    /// As the file spells it. A nameless node is `#N`, by its index in the file. Names may repeat.
    pub name: String,
    pub parent: Option<usize>,
    pub rest: Transform,
    pub kind: JointKind,
}

/// Every node of a file, bones or not, with parents before their children.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Joint>", into = "Vec<Joint>")]
pub struct Skeleton {
    joints: Vec<Joint>,
}

impl TryFrom<Vec<Joint>> for Skeleton {
    type Error = String;

    fn try_from(joints: Vec<Joint>) -> Result<Self, String> {
        match joints.iter().enumerate().find(|(index, joint)| joint.parent >= Some(*index)) {
            Some((_, joint)) => Err(format!("joint \"{}\" comes before its parent", joint.name)),
            None => Ok(Self { joints }),
        }
    }
}

impl From<Skeleton> for Vec<Joint> {
    fn from(skeleton: Skeleton) -> Self {
        skeleton.joints
    }
}

impl Skeleton {
    /// Appends a joint, whose parent must be present already, and returns its index.
    pub fn push(&mut self, joint: Joint) -> usize {
        assert!(joint.parent < Some(self.joints.len()), "a parent comes before its children");
        self.joints.push(joint);
        self.joints.len() - 1
    }

    pub fn len(&self) -> usize {
        self.joints.len()
    }

    pub fn is_empty(&self) -> bool {
        self.joints.is_empty()
    }

    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    pub fn name(&self, joint: usize) -> &str {
        &self.joints[joint].name
    }

    pub fn parent(&self, joint: usize) -> Option<usize> {
        self.joints[joint].parent
    }

    pub fn rename(&mut self, joint: usize, name: String) {
        self.joints[joint].name = name;
    }

    pub fn set_kind(&mut self, joint: usize, kind: JointKind) {
        self.joints[joint].kind = kind;
    }

    pub fn set_rest(&mut self, joint: usize, rest: Transform) {
        self.joints[joint].rest = rest;
    }

    /// The first joint of exactly that name; a bone wins over a mesh node that shares it.
    pub fn find(&self, name: &str) -> Option<usize> {
        (0..self.len()).filter(|&j| self.name(j) == name).min_by_key(|&j| self.joints[j].kind != JointKind::Bone)
    }

    /// The joint itself, then its parent, and so on up.
    pub fn ancestors_and_self(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&j| self.parent(j))
    }

    /// The children of every joint.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.len()];
        for (index, joint) in self.joints.iter().enumerate() {
            if let Some(parent) = joint.parent {
                children[parent].push(index);
            }
        }
        children
    }

    pub fn rest_pose(&self) -> Vec<Transform> {
        self.joints.iter().map(|joint| joint.rest).collect()
    }

    /// Each joint's matrix to the file's world, given one local transform a joint.
    pub fn world(&self, pose: &[Transform]) -> Vec<Affine3A> {
        debug_assert_eq!(pose.len(), self.len(), "the pose is of another skeleton");
        let mut world: Vec<Affine3A> = Vec::with_capacity(self.len());
        for (joint, local) in self.joints.iter().zip(pose) {
            let local = local.to_affine();
            world.push(joint.parent.map_or(local, |parent| world[parent] * local));
        }
        world
    }

    pub fn rest_world(&self) -> Vec<Affine3A> {
        self.world(&self.rest_pose())
    }
}
