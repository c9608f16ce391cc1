//! Turns a rig's names into indices, reporting every one that does not fit the skeleton.

use std::collections::HashMap;

use glam::Vec3;
use rigcast_anim::{Skeleton, Transform};

use super::shear::is_uneven;
use super::tree::{Layout, Tree};
use super::{Chain, Rig};
use crate::names::joint_labels;
use crate::part::{Appendage, Part};
use crate::problem::{Checked, Document, Place, Problem, has_error};
use crate::spec::{ChainSpec, RigSpec};

struct Finder<'a> {
    skeleton: &'a Skeleton,
    labels: &'a [String],
    indices: HashMap<&'a str, usize>,
    problems: Vec<Problem>,
}

impl Finder<'_> {
    fn joint(&mut self, label: &str, place: Place) -> Option<usize> {
        let found = self.indices.get(label).copied();
        if found.is_none() {
            let describe = |joint: usize| {
                let parent = self.skeleton.parent(joint).map_or("the scene", |parent| &self.labels[parent]);
                format!("\"{}\" (under {parent})", self.labels[joint])
            };
            let namesakes: Vec<String> =
                (0..self.labels.len()).filter(|&joint| self.skeleton.name(joint) == label).map(describe).collect();
            self.problems.push(if namesakes.is_empty() {
                place.unknown_joint(label, self.labels.iter().map(String::as_str))
            } else {
                place.error(format!("several joints are called \"{label}\"; write {}", namesakes.join(" or ")))
            });
        }
        found
    }

    fn joints(&mut self, labels: &[String], place: &Place) -> Vec<usize> {
        labels.iter().enumerate().filter_map(|(index, label)| self.joint(label, place.at(index))).collect()
    }

    /// The file's parents, but for the joints that follow another.
    fn parents(&mut self, spec: &RigSpec, place: &Place) -> Vec<Option<usize>> {
        let mut parents: Vec<Option<usize>> = self.skeleton.joints().iter().map(|joint| joint.parent).collect();
        for (label, leader_label) in &spec.follows {
            let (joint, leader) = (self.joint(label, place.key(label)), self.joint(leader_label, place.at(label)));
            let (Some(joint), Some(leader)) = (joint, leader) else { continue };
            if std::iter::successors(Some(leader), |&above| parents[above]).any(|above| above == joint) {
                let message = format!("\"{label}\" cannot follow \"{leader_label}\", which moves with it");
                self.problems.push(place.at(label).error(message));
            } else {
                parents[joint] = Some(leader);
            }
        }
        parents
    }

    fn layout(&mut self, spec: &RigSpec, pelvis: Option<usize>, top: &Place) -> Layout {
        let end = |chain: &ChainSpec| self.indices.get(chain.to.as_str()).copied();
        let tips = spec.chains.values().filter_map(|chain| end(chain).zip(chain.tip.map(Vec3::from))).collect();
        let chain_ends = spec.chains.values().filter_map(end).collect();
        Layout { parents: self.parents(spec, &top.at("follows")), tips, pelvis, chain_ends }
    }

    fn chain(&mut self, name: &str, spec: &ChainSpec, tree: &Tree, twist: &[usize], place: &Place) -> Option<Chain> {
        let (from, to) = (self.joint(&spec.from, place.at("from")), self.joint(&spec.to, place.at("to")));
        let skipped = self.joints(&spec.skip, &place.at("skip"));
        let (from, to) = (from?, to?);
        if !tree.holds(from, to) {
            let cure =
                if tree.holds(to, from) { "swap `from` and `to`" } else { "if it should be, add it to [follows]" };
            self.problems.push(place.at("to").error(format!("\"{}\" is not below \"{}\"; {cure}", spec.to, spec.from)));
            return None;
        }
        let kept = |joint: &usize| *joint == to || !(skipped.contains(joint) || twist.contains(joint));
        let mut joints: Vec<usize> = tree.lineage(to).take_while(|&joint| joint != from).filter(kept).collect();
        joints.push(from);
        joints.reverse();
        joints.extend(spec.tip.and_then(|_| tree.children(to).find(|&child| tree.is_tip(child))));

        let inner = joints.len().saturating_sub(2);
        if spec.goal && joints.len() < 2 {
            self.problems.push(place.at("goal").error("a goal needs a chain of two joints or more, or a `tip`"));
        }
        if !spec.limits.is_empty() && spec.limits.len() != inner {
            let message = format!("the chain has {inner} inner joints, and needs one [least, most] for each");
            self.problems.push(place.at("limits").error(message));
        }
        let lopsided = |place: &usize| {
            let at = tree.at(joints[*place]);
            (at.distance(tree.at(from)) - at.distance(tree.at(joints[inner + 1]))).abs()
        };
        Some(Chain {
            name: name.to_owned(),
            part: Part::from_chain_name(name),
            appendage: Appendage::from_chain_name(name),
            middle: (1..=inner).min_by(|a, b| lopsided(a).total_cmp(&lopsided(b))),
            joints,
            goal: spec.goal,
            solver: spec.solver,
            limits: spec.limits.iter().map(|limit| limit.map(f32::to_radians)).collect(),
        })
    }

    /// The mentions of joints that are looked up only when they are used.
    fn check_mentions(&mut self, spec: &RigSpec, top: &Place) {
        for (label, leader) in &spec.pins {
            self.joint(label, top.at("pins").key(label));
            self.joint(leader, top.at("pins").at(label));
        }
        for (name, pose) in &spec.poses {
            pose.keys().for_each(|label| _ = self.joint(label, top.at("poses").at(name).key(label)));
        }
        for (name, marker) in &spec.markers {
            marker.joint.iter().for_each(|label| _ = self.joint(label, top.at("markers").at(name).at("joint")));
        }
        for (index, shape) in spec.shapes.iter().enumerate() {
            self.joint(&shape.joint, top.at("shapes").at(index).at("joint"));
        }
    }
}

impl Rig {
    /// `rest` holds the local transforms that count as the rest pose.
    pub fn bind(spec: &RigSpec, skeleton: &Skeleton, rest: Vec<Transform>) -> Checked<Self> {
        let top = Place::root(Document::Rig);
        let labels = joint_labels(skeleton);
        let indices = labels.iter().enumerate().map(|(index, label)| (label.as_str(), index)).collect();
        let mut finder = Finder { skeleton, labels: &labels, indices, problems: spec.check() };
        let space = if has_error(&finder.problems) { rigcast_anim::Space::MODEL } else { spec.space() };

        let root = spec.root.as_ref().and_then(|label| finder.joint(label, top.at("root")));
        let pelvis = finder.joint(&spec.pelvis, top.at("pelvis"));
        let twist = finder.joints(&spec.twist, &top.at("twist"));
        let tree = Tree::new(skeleton, rest, space, &finder.layout(spec, pelvis, &top));
        let place = top.at("chains");
        let chains: Vec<Chain> = spec
            .chains
            .iter()
            .filter_map(|(name, chain)| finder.chain(name, chain, &tree, &twist, &place.at(name)))
            .collect();
        finder.check_mentions(spec, &top);

        let mut problems = finder.problems;
        let tips = (tree.stored..tree.world()).map(|tip| format!("the tip of {}", labels[tree.parent[tip]]));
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
        problems.extend(rig.iter().flat_map(|rig| rig.conflicts(&top)));
        Checked::new(rig, problems)
    }

    fn conflicts(&self, top: &Place) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.root.is_some_and(|root| root == self.pelvis || !self.tree.holds(root, self.pelvis)) {
            problems.push(top.at("root").error("the root must be above the pelvis; leave it out if there is none"));
        }
        let mut owners: HashMap<usize, &str> = HashMap::new();
        for chain in &self.chains {
            let shared =
                chain.joints.iter().filter_map(|&joint| Some((joint, owners.insert(joint, &chain.name)?))).last();
            problems.extend(shared.map(|(joint, other)| {
                let message = format!("\"{}\" is in the chain {other} too; a joint has one chain", self.labels[joint]);
                top.at("chains").at(&chain.name).error(message)
            }));
        }
        let ends = self.chains.iter().map(|chain| self.stored_end(chain)).chain([self.pelvis]);
        let mut carriers: Vec<usize> = ends.flat_map(|end| self.skeleton.lineage(end).skip(1)).collect();
        carriers.sort_unstable();
        carriers.dedup();
        for joint in carriers {
            let (scale, label) = (self.tree.locals[joint].scale.abs(), &self.labels[joint]);
            if scale.min_element() == 0.0 {
                problems.push(top.error(format!("\"{label}\" has a scale of zero; mend it in the asset")));
            } else if is_uneven(scale) {
                let message =
                    format!("\"{label}\" is scaled unevenly {scale}, so the skin below it shears as it turns");
                problems.push(top.note(message));
            }
        }
        problems
    }
}
