//! One interpretation of a file's hierarchy: which nodes count as the body, and what hangs from what.

use glam::Vec3;
use rigcast_anim::JointKind;

use crate::evidence::Evidence;

/// Indexed like the skeleton. Nodes that do not count have no parent and no children.
pub(crate) struct Tree<'a> {
    pub evidence: &'a Evidence<'a>,
    pub parent: Vec<Option<usize>>,
    pub children: Vec<Vec<usize>>,
    /// The members, depth first, so that every subtree is one run.
    pub order: Vec<usize>,
    place: Vec<usize>,
    count: Vec<usize>,
    /// The distance from the top, along the bones.
    pub depth: Vec<f32>,
    /// The distance to the farthest tip below, along the bones.
    pub reach: Vec<f32>,
    /// The most joints on a way down, the joint itself included.
    pub height: Vec<usize>,
    /// The share of the skin at and below each joint.
    pub load: Vec<f32>,
    /// Joints that hang from another parent than in the file.
    pub moved: Vec<usize>,
}

impl<'a> Tree<'a> {
    /// The file's own hierarchy over some of its nodes.
    pub fn over(evidence: &'a Evidence<'a>, members: &[bool]) -> Self {
        let mut parent: Vec<Option<usize>> = Vec::with_capacity(members.len());
        for joint in 0..members.len() {
            parent.push(evidence.skeleton.parent(joint).and_then(|up| if members[up] { Some(up) } else { parent[up] }));
        }
        Self::new(evidence, members, parent, Vec::new())
    }

    /// The bones, and whatever nodes lie between them.
    pub fn of_bones(evidence: &'a Evidence<'a>) -> Self {
        let skeleton = evidence.skeleton;
        let mut members: Vec<bool> =
            (0..skeleton.len()).map(|j| evidence.kind(j) != JointKind::Other && !evidence.spare[j]).collect();
        evidence.hints.roles.values().for_each(|&joint| members[joint] = true);
        let (mut under, mut over) = (members.clone(), members.clone());
        let links = || (0..skeleton.len()).filter_map(|joint| Some((joint, skeleton.parent(joint)?)));
        links().for_each(|(joint, parent)| under[joint] |= under[parent]);
        links().rev().for_each(|(joint, parent)| over[parent] |= over[joint]);
        Self::over(evidence, &under.iter().zip(over).map(|(under, over)| *under && over).collect::<Vec<_>>())
    }

    pub fn new(
        evidence: &'a Evidence<'a>,
        members: &[bool],
        mut parent: Vec<Option<usize>>,
        moved: Vec<usize>,
    ) -> Self {
        let len = members.len();
        let (mut children, mut pending) = (vec![Vec::new(); len], Vec::new());
        for joint in 0..len {
            match parent[joint] {
                _ if !members[joint] => parent[joint] = None,
                Some(up) => children[up].push(joint),
                None => pending.push(joint),
            }
        }
        let rest = evidence.rest();
        let (mut order, mut place, mut depth) = (Vec::new(), vec![usize::MAX; len], vec![0.0; len]);
        while let Some(joint) = pending.pop() {
            place[joint] = order.len();
            order.push(joint);
            depth[joint] = parent[joint].map_or(0.0, |up| depth[up] + rest[up].distance(rest[joint]));
            pending.extend(children[joint].iter().rev());
        }
        let (mut count, mut height, mut reach) = (vec![1; len], vec![1; len], vec![0.0_f32; len]);
        let mut load = evidence.mass.clone();
        for (joint, up) in order.iter().rev().filter_map(|&joint| Some((joint, parent[joint]?))) {
            count[up] += count[joint];
            load[up] += load[joint];
            height[up] = height[up].max(height[joint] + 1);
            reach[up] = reach[up].max(reach[joint] + depth[joint] - depth[up]);
        }
        Self { evidence, parent, children, order, place, count, depth, reach, height, load, moved }
    }

    pub fn has(&self, joint: usize) -> bool {
        self.place[joint] != usize::MAX
    }

    /// The joint and all below it.
    pub fn subtree(&self, joint: usize) -> &[usize] {
        &self.order[self.place[joint]..][..self.count[joint]]
    }

    /// Whether `joint` is `top` or lies below it.
    pub fn is_ancestor_or_self(&self, top: usize, joint: usize) -> bool {
        self.place[joint].checked_sub(self.place[top]).is_some_and(|after| after < self.count[top])
    }

    pub fn related(&self, a: usize, b: usize) -> bool {
        self.is_ancestor_or_self(a, b) || self.is_ancestor_or_self(b, a)
    }

    pub fn ancestors_and_self(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parent[joint])
    }

    pub fn junction(&self, a: usize, b: usize) -> Option<usize> {
        self.ancestors_and_self(a).find(|&up| self.is_ancestor_or_self(up, b))
    }

    /// The joints below `top`, down to and including `joint`.
    pub fn below(&self, top: usize, joint: usize) -> Vec<usize> {
        let mut path: Vec<usize> =
            self.ancestors_and_self(joint).take_while(|&up| !self.is_ancestor_or_self(up, top)).collect();
        path.reverse();
        path
    }

    /// The joints strictly between two.
    pub fn between(&self, top: usize, joint: usize) -> Vec<usize> {
        let mut path = self.below(top, joint);
        path.pop();
        path
    }

    /// The joint, and the longest way down from it.
    pub fn longest_path(&self, joint: usize) -> Vec<usize> {
        let next = |&joint: &usize| best(self.children[joint].iter().copied(), |&c| self.depth[c] + self.reach[c]);
        std::iter::successors(Some(joint), next).collect()
    }

    /// The length of the bone that ends at a joint.
    pub fn offset(&self, joint: usize) -> f32 {
        self.parent[joint].map_or(0.0, |up| self.depth[joint] - self.depth[up])
    }

    /// The summed length of the bones below a joint.
    pub fn bone_length_below(&self, joint: usize) -> f32 {
        self.subtree(joint)[1..].iter().map(|&below| self.offset(below)).sum()
    }

    pub fn at(&self, joint: usize) -> Vec3 {
        self.evidence.rest()[joint]
    }

    /// Whether the file has a skin, and none of it is at or below the joint.
    pub fn is_bare(&self, joint: usize) -> bool {
        self.evidence.skinned && self.load[joint] == 0.0
    }

    /// A leaf that only marks where its parent's bone ends.
    pub fn is_tip(&self, joint: usize) -> bool {
        let evidence = self.evidence;
        let is_unused = self.is_bare(joint) && evidence.names[joint].slots().is_empty();
        self.children[joint].iter().all(|&child| evidence.kind(child) == JointKind::EndSite)
            && (evidence.kind(joint) == JointKind::EndSite
                || evidence.names[joint].is_tip()
                || (is_unused && evidence.names[joint].digit().is_none()))
    }

    /// The middle of the skin at and below a joint, at rest.
    pub fn skin_centre(&self, joint: usize) -> Option<Vec3> {
        let moment: Vec3 = self.subtree(joint).iter().map(|&below| self.evidence.moment[below]).sum();
        (self.evidence.skinned && self.load[joint] > 0.0).then(|| moment / self.load[joint])
    }

    pub fn label(&self, joint: usize) -> &'a str {
        &self.evidence.labels[joint]
    }
}

/// The first item with the highest score.
pub(crate) fn best<T>(items: impl IntoIterator<Item = T>, mut score: impl FnMut(&T) -> f32) -> Option<T> {
    let scored = items.into_iter().map(|item| (score(&item), item)).filter(|(score, _)| !score.is_nan());
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, item)| item)
}

pub(crate) fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    if count > 0.0 { sum / count } else { 0.0 }
}

pub(crate) fn cosine(a: Vec3, b: Vec3) -> f32 {
    a.normalize_or_zero().dot(b.normalize_or_zero())
}

/// `points` if the condition is true, and zero otherwise.
pub(crate) fn score_if(holds: bool, points: f32) -> f32 {
    if holds { points } else { 0.0 }
}
