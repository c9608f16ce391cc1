//! A rig under construction, by joint index, with the notes and uncertainties found on the way.

use std::collections::{BTreeMap, HashSet};

use glam::Vec3;
use rigcast_anim::Space;
use rigcast_rig::{ChainSpec, RigSpec};

use crate::tree::{Tree, best, score_if};
use crate::{Detection, Uncertainty};

pub(crate) struct Draft<'a> {
    pub tree: &'a Tree<'a>,
    pub pelvis: usize,
    pub root: Option<usize>,
    /// Name, joints from the top down, and whether it has a goal.
    chains: Vec<(String, Vec<usize>, bool)>,
    pub twist: Vec<usize>,
    pub follows: BTreeMap<usize, usize>,
    pub pins: Vec<(usize, usize)>,
    pub roles: BTreeMap<String, usize>,
    pub uncertainties: Vec<Uncertainty>,
    pub notes: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(tree: &'a Tree<'a>, pelvis: usize) -> Self {
        Self {
            tree,
            pelvis,
            root: None,
            chains: Vec::new(),
            twist: Vec::new(),
            follows: BTreeMap::new(),
            pins: Vec::new(),
            roles: BTreeMap::new(),
            uncertainties: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// With no joints of the file's own, there is no chain.
    pub fn chain(&mut self, name: impl Into<String>, joints: impl IntoIterator<Item = usize>, goal: bool) {
        let joints: Vec<usize> = joints.into_iter().collect();
        if joints.first().is_some_and(|&first| !self.tree.evidence.is_added(first)) {
            self.chains.push((name.into(), joints, goal));
        }
    }

    pub fn uncertainty(&mut self, subject: impl Into<String>, reason: impl Into<String>) {
        self.uncertainties.push(Uncertainty { subject: subject.into(), reason: reason.into() });
    }

    /// The pelvis, the joints of the chains, and all that they hang from.
    pub fn used(&self) -> HashSet<usize> {
        let mut used = HashSet::new();
        for &joint in self.chains.iter().flat_map(|(_, joints, _)| joints).chain([&self.pelvis]) {
            self.tree.ancestors_and_self(joint).take_while(|&up| used.insert(up)).for_each(drop);
        }
        used
    }

    /// Takes for the root a bone above the pelvis that lies on the floor, under feet `leg` long.
    pub fn find_root(&mut self, pose: &[Vec3], up: Vec3, floor: f32, leg: f32) {
        let evidence = self.tree.evidence;
        let on_floor = |&joint: &usize| (-0.3..0.15).contains(&((pose[joint].dot(up) - floor) / leg));
        let above = evidence.skeleton.ancestors_and_self(self.pelvis).skip(1).filter(|&joint| evidence.is_bone(joint));
        let mut candidates: Vec<usize> = above.filter(on_floor).collect();
        candidates.reverse();
        let travels = |joint: usize| evidence.poses.iter().any(|other| other[joint].distance(pose[joint]) > 0.1 * leg);
        self.root = best(candidates, |&joint| {
            let name = &evidence.names[joint];
            score_if(travels(joint), 2.0) + score_if(name.has(&["root"]), 0.5) + score_if(name.stem == "root", 0.5)
        });
    }

    pub fn finish(mut self, space: Space) -> Detection {
        let (tree, used) = (self.tree, self.used());
        let skeleton = tree.evidence.skeleton;
        for &joint in tree.moved.iter().filter(|&&joint| used.contains(&joint) || tree.load[joint] > 0.0) {
            self.follows.entry(joint).or_insert(tree.parent[joint].unwrap_or(self.pelvis));
        }
        let label = |joint: usize| tree.label(joint).to_owned();
        let parent = |&joint: &usize| self.follows.get(&joint).copied().or(skeleton.parent(joint));
        let mut rig = RigSpec::new(label(self.pelvis), space);
        for (name, joints, goal) in &self.chains {
            let (from, end) = (joints[0], joints[joints.len() - 1]);
            let to = skeleton.parent(end).filter(|_| tree.evidence.is_added(end)).unwrap_or(end);
            let tip = (to != end).then(|| {
                let (offset, length) = (skeleton.joints()[end].rest.translation, tree.at(to).distance(tree.at(end)));
                (offset.normalize_or_zero() * length * space.unit)
                    .to_array()
                    .map(|metres| (metres * 1e4).round() / 1e4 + 0.0)
            });
            let way = std::iter::successors(Some(to), parent).take_while(|&joint| joint != from);
            let mut skip: Vec<String> =
                way.filter(|joint| !joints.contains(joint) && !self.twist.contains(joint)).map(label).collect();
            skip.reverse();
            let chain = ChainSpec { from: label(from), to: label(to), tip, skip, goal: *goal, ..ChainSpec::default() };
            rig.chains.insert(name.clone(), chain);
        }
        rig.root = self.root.map(label);
        rig.twist = self.twist.iter().copied().map(label).collect();
        rig.follows = self.follows.iter().map(|(&joint, &parent)| (label(joint), label(parent))).collect();
        rig.pins = self.pins.iter().map(|&(joint, onto)| (label(joint), label(onto))).collect();
        self.roles.retain(|_, joint| !tree.evidence.is_added(*joint));
        let family = tree.evidence.family.filter(|_| !self.roles.is_empty()).map(|family| family.name);
        Detection { rig, roles: self.roles, family, uncertainties: self.uncertainties, notes: self.notes }
    }
}
