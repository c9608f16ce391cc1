//! Turns a rig's names into indices, reporting every one that does not fit the skeleton.

use std::collections::HashMap;

use glam::Vec3;
use rigcast_anim::{Skeleton, Transform};

use super::shear::is_uneven;
use super::tree::{JointTree, TreeOverrides};
use super::{Chain, Rig};
use crate::ids::{ByChain, ByJoint, JointId, JointSlice};
use crate::names::joint_labels;
use crate::part::{Appendage, Part};
use crate::problem::{Checked, Document, DocumentPath, Problem, has_error};
use crate::spec::{ChainSpec, RigSpec};

struct JointFinder<'a> {
    skeleton: &'a Skeleton,
    labels: &'a JointSlice<String>,
    indices: HashMap<&'a str, JointId>,
    problems: Vec<Problem>,
}

impl JointFinder<'_> {
    fn joint(&mut self, label: &str, path: DocumentPath) -> Option<JointId> {
        let found = self.indices.get(label).copied();
        if found.is_none() {
            let describe = |joint: JointId| {
                let parent = self
                    .skeleton
                    .parent(joint.index())
                    .map_or("the scene", |parent| &self.labels[JointId::new(parent)]);
                format!("\"{}\" (under {parent})", self.labels[joint])
            };
            let namesakes: Vec<String> = self
                .labels
                .indices()
                .filter(|joint| self.skeleton.name(joint.index()) == label)
                .map(describe)
                .collect();
            self.problems.push(if namesakes.is_empty() {
                path.unknown_joint(label, self.labels.iter().map(String::as_str))
            } else {
                path.error(format!("several joints are called \"{label}\"; write {}", namesakes.join(" or ")))
            });
        }
        found
    }

    fn joints(&mut self, labels: &[String], path: &DocumentPath) -> Vec<JointId> {
        labels.iter().enumerate().filter_map(|(index, label)| self.joint(label, path.at(index))).collect()
    }

    /// The file's parents, but for the joints that follow another.
    fn parents(&mut self, spec: &RigSpec, path: &DocumentPath) -> ByJoint<Option<JointId>> {
        let mut parents: ByJoint<Option<JointId>> =
            self.skeleton.joints().iter().map(|joint| joint.parent.map(JointId::new)).collect();
        for (label, leader_label) in &spec.follows {
            let (joint, leader) = (self.joint(label, path.key(label)), self.joint(leader_label, path.at(label)));
            let (Some(joint), Some(leader)) = (joint, leader) else { continue };
            if std::iter::successors(Some(leader), |&above| parents[above]).any(|above| above == joint) {
                let message = format!("\"{label}\" cannot follow \"{leader_label}\", which moves with it");
                self.problems.push(path.at(label).error(message));
            } else {
                parents[joint] = Some(leader);
            }
        }
        parents
    }

    fn overrides(&mut self, spec: &RigSpec, pelvis: Option<JointId>, root_path: &DocumentPath) -> TreeOverrides {
        let end = |chain: &ChainSpec| self.indices.get(chain.to.as_str()).copied();
        let tips = spec.chains.values().filter_map(|chain| end(chain).zip(chain.tip.map(Vec3::from))).collect();
        let chain_ends = spec.chains.values().filter_map(end).collect();
        TreeOverrides { parents: self.parents(spec, &root_path.at("follows")), tips, pelvis, chain_ends }
    }

    fn chain(
        &mut self,
        name: &str,
        spec: &ChainSpec,
        tree: &JointTree,
        twist: &[JointId],
        path: &DocumentPath,
    ) -> Option<Chain> {
        let (from, to) = (self.joint(&spec.from, path.at("from")), self.joint(&spec.to, path.at("to")));
        let skipped = self.joints(&spec.skip, &path.at("skip"));
        let (from, to) = (from?, to?);
        if !tree.is_ancestor_or_self(from, to) {
            let advice = if tree.is_ancestor_or_self(to, from) {
                "swap `from` and `to`"
            } else {
                "if it should be, add it to [follows]"
            };
            self.problems
                .push(path.at("to").error(format!("\"{}\" is not below \"{}\"; {advice}", spec.to, spec.from)));
            return None;
        }
        let kept = |joint: &JointId| *joint == to || !(skipped.contains(joint) || twist.contains(joint));
        let mut joints: Vec<JointId> =
            tree.ancestors_and_self(to).take_while(|&joint| joint != from).filter(kept).collect();
        joints.push(from);
        joints.reverse();
        joints.extend(spec.tip.and_then(|_| tree.children(to).find(|&child| tree.is_tip(child))));

        let inner = joints.len().saturating_sub(2);
        if spec.goal && joints.len() < 2 {
            self.problems.push(path.at("goal").error("a goal needs a chain of two joints or more, or a `tip`"));
        }
        if !spec.limits.is_empty() && spec.limits.len() != inner {
            let message = format!("the chain has {inner} inner joints, and needs one [least, most] for each");
            self.problems.push(path.at("limits").error(message));
        }
        let off_centre = |place: &usize| {
            let position = tree.rest_position(joints[*place]);
            (position.distance(tree.rest_position(from)) - position.distance(tree.rest_position(joints[inner + 1])))
                .abs()
        };
        Some(Chain {
            name: name.to_owned(),
            part: Part::from_chain_name(name),
            appendage: Appendage::from_chain_name(name),
            middle: (1..=inner).min_by(|a, b| off_centre(a).total_cmp(&off_centre(b))),
            joints,
            goal: spec.goal,
            solver: spec.solver,
            limits: spec.limits.iter().map(|limit| limit.map(f32::to_radians)).collect(),
        })
    }

    /// The mentions of joints that are looked up only when they are used.
    fn check_mentions(&mut self, spec: &RigSpec, root_path: &DocumentPath) {
        for (label, leader) in &spec.pins {
            self.joint(label, root_path.at("pins").key(label));
            self.joint(leader, root_path.at("pins").at(label));
        }
        for (name, pose) in &spec.poses {
            pose.keys().for_each(|label| _ = self.joint(label, root_path.at("poses").at(name).key(label)));
        }
        for (name, marker) in &spec.markers {
            marker.joint.iter().for_each(|label| _ = self.joint(label, root_path.at("markers").at(name).at("joint")));
        }
        for (index, shape) in spec.shapes.iter().enumerate() {
            self.joint(&shape.joint, root_path.at("shapes").at(index).at("joint"));
        }
    }
}

impl Rig {
    /// `rest` holds the local transforms that count as the rest pose.
    pub fn bind(spec: &RigSpec, skeleton: &Skeleton, rest: Vec<Transform>) -> Checked<Self> {
        let root_path = DocumentPath::root(Document::Rig);
        let labels = ByJoint::from(joint_labels(skeleton));
        let indices = labels.iter_enumerated().map(|(joint, label)| (label.as_str(), joint)).collect();
        let mut finder = JointFinder { skeleton, labels: &labels, indices, problems: spec.check() };
        let space = if has_error(&finder.problems) { rigcast_anim::Space::MODEL } else { spec.space() };

        let root = spec.root.as_ref().and_then(|label| finder.joint(label, root_path.at("root")));
        let pelvis = finder.joint(&spec.pelvis, root_path.at("pelvis"));
        let twist = finder.joints(&spec.twist, &root_path.at("twist"));
        let tree = JointTree::new(skeleton, rest, space, &finder.overrides(spec, pelvis, &root_path));
        let path = root_path.at("chains");
        let chains: ByChain<Chain> = spec
            .chains
            .iter()
            .filter_map(|(name, chain)| finder.chain(name, chain, &tree, &twist, &path.at(name)))
            .collect();
        finder.check_mentions(spec, &root_path);

        let mut problems = finder.problems;
        let tips =
            tree.joints().skip(tree.file_joint_count).map(|tip| format!("the tip of {}", labels[tree.parent[tip]]));
        let labels = labels.iter().cloned().chain(tips).collect();
        let rig = pelvis.map(|pelvis| Self {
            spec: spec.clone(),
            skeleton: skeleton.clone(),
            labels,
            tree,
            pelvis,
            root,
            chains,
            twist,
        });
        problems.extend(rig.iter().flat_map(|rig| rig.conflicts(&root_path)));
        Checked::new(rig, problems)
    }

    fn conflicts(&self, root_path: &DocumentPath) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.root.is_some_and(|root| root == self.pelvis || !self.tree.is_ancestor_or_self(root, self.pelvis)) {
            problems
                .push(root_path.at("root").error("the root must be above the pelvis; leave it out if there is none"));
        }
        let mut owners: HashMap<JointId, &str> = HashMap::new();
        for chain in &self.chains {
            let shared =
                chain.joints.iter().filter_map(|&joint| Some((joint, owners.insert(joint, &chain.name)?))).last();
            problems.extend(shared.map(|(joint, other)| {
                let message = format!("\"{}\" is in the chain {other} too; a joint has one chain", self.labels[joint]);
                root_path.at("chains").at(&chain.name).error(message)
            }));
        }
        let ends = self.chains.iter().map(|chain| self.last_file_joint(chain)).chain([self.pelvis]);
        let mut carriers: Vec<JointId> =
            ends.flat_map(|end| self.skeleton.ancestors_and_self(end.index()).skip(1).map(JointId::new)).collect();
        carriers.sort_unstable();
        carriers.dedup();
        for joint in carriers {
            let (scale, label) = (self.tree.rest_locals[joint].scale.abs(), &self.labels[joint]);
            if scale.min_element() == 0.0 {
                problems.push(root_path.error(format!("\"{label}\" has a scale of zero; fix it in the asset")));
            } else if is_uneven(scale) {
                let message =
                    format!("\"{label}\" is scaled unevenly {scale}, so the skin below it shears as it turns");
                problems.push(root_path.note(message));
            }
        }
        problems
    }
}
