//! A rig bound to a skeleton: indices where its document has names.

mod bind;
mod humanoid;
mod roles;
pub mod shear;
pub mod tree;

use rigcast_anim::Skeleton;

use crate::ids::{ByChain, ByJoint, ChainId, JointId};
use crate::part::{Appendage, Part};
use crate::problem::{DocumentPath, Problem};
use crate::spec::{RigSpec, Solver};
pub use humanoid::Humanoid;
use tree::JointTree;

#[derive(Clone, Debug)]
pub struct Chain {
    pub name: String,
    pub part: Option<Part>,
    pub appendage: Option<Appendage>,
    /// Never empty. Skipped and twist joints are left out, and its tip comes last if it has one.
    pub joints: Vec<JointId>,
    /// The place in `joints` of the knee or elbow: the inner joint nearest the middle.
    pub middle: Option<usize>,
    pub goal: bool,
    pub solver: Solver,
    /// Radians, one pair an inner joint.
    pub limits: Vec<[f32; 2]>,
}

impl Chain {
    #[inline]
    pub fn start(&self) -> JointId {
        self.joints[0]
    }

    #[inline]
    pub fn end(&self) -> JointId {
        self.joints[self.joints.len() - 1]
    }

    /// Base, knee or elbow, and end.
    pub fn limb(&self) -> Option<[JointId; 3]> {
        self.middle.map(|middle| [self.start(), self.joints[middle], self.end()])
    }
}

#[derive(Clone, Debug)]
pub struct Rig {
    pub spec: RigSpec,
    pub skeleton: Skeleton,
    pub labels: ByJoint<String>,
    pub tree: JointTree,
    pub pelvis: JointId,
    pub root: Option<JointId>,
    pub chains: ByChain<Chain>,
    pub twist: Vec<JointId>,
}

impl Rig {
    pub fn joint(&self, label: &str) -> Option<JointId> {
        self.file_labels().position(|known| known == label).map(JointId::new)
    }

    fn file_labels(&self) -> impl Iterator<Item = &str> {
        self.labels.raw[..self.tree.file_joint_count].iter().map(String::as_str)
    }

    /// As [`Self::joint`], and reports a name that there is no joint of.
    pub fn find(&self, label: &str, place: &DocumentPath, problems: &mut Vec<Problem>) -> Option<JointId> {
        let joint = self.joint(label);
        problems.extend(joint.is_none().then(|| place.unknown_joint(label, self.file_labels())));
        joint
    }

    pub fn chain_index(&self, name: &str) -> Option<ChainId> {
        self.chains.position(|chain| chain.name == name)
    }

    pub fn part_index(&self, part: Part) -> Option<ChainId> {
        self.chains.position(|chain| chain.part == Some(part))
    }

    pub fn part(&self, part: Part) -> Option<&Chain> {
        self.part_index(part).map(|index| &self.chains[index])
    }

    /// The joints above the pelvis, parents first.
    pub fn down_to_pelvis(&self) -> Vec<JointId> {
        let mut joints: Vec<JointId> = self.tree.ancestors_and_self(self.pelvis).skip(1).collect();
        joints.reverse();
        joints
    }

    /// The last joint of a chain that the file has.
    pub fn last_file_joint(&self, chain: &Chain) -> JointId {
        if self.tree.is_tip(chain.end()) { self.tree.parent[chain.end()] } else { chain.end() }
    }

    pub fn in_chain(&self, joint: JointId) -> bool {
        self.chains.iter().any(|chain| chain.joints.contains(&joint))
    }

    /// The joint at the ball of a leg's foot.
    pub fn toe(&self, leg: &Chain) -> Option<JointId> {
        let Some(Part::Leg(side)) = leg.part else { return None };
        self.part(Part::Toe(side)).map(Chain::start).filter(|&toe| self.tree.is_ancestor_or_self(leg.end(), toe))
    }

    /// The joint that has all of the roll of a limb's upper bone: its last twist joint, where those
    /// lie on the way to the knee or elbow.
    pub fn roll_carrier(&self, chain: &Chain) -> JointId {
        let above_middle = chain.limb().map(|[_, middle, _]| self.tree.parent[middle]);
        above_middle.filter(|joint| self.twist.contains(joint)).unwrap_or(chain.start())
    }
}
