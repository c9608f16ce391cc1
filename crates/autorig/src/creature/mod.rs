//! Finds the chains of a body that is no humanoid: a quadruped, a bird, a spider, a snake.

mod axes;
mod limb_pairs;

use glam::Vec3;
use rigcast_anim::Space;
use rigcast_rig::{Part, Side};

use self::limb_pairs::LimbPair;
use crate::Detection;
use crate::draft::Draft;
use crate::humanoid::appendage;
use crate::tree::{Tree, best, cosine, score_if};
use crate::unit::CREATURE;
use crate::words::Slot;

/// A creature's skeleton at rest, and how it lies in its file.
struct Creature<'a> {
    tree: &'a Tree<'a>,
    /// The first joint that is part of the body.
    top: usize,
    up: Vec3,
    forward: Vec3,
    floor: f32,
}

/// `around_hub` and `deforming` are the fixed readings of `bones`, where it is in pieces.
pub(crate) fn find(bones: &Tree<'_>, around_hub: Option<&Tree<'_>>, deforming: Option<&Tree<'_>>) -> Option<Detection> {
    let interpretations = match deforming {
        _ if !is_in_pieces(bones) => vec![bones],
        Some(deforming) => vec![deforming],
        None => [bones].into_iter().chain(around_hub).collect(),
    };
    let legs = |found: &Detection| found.rig.chains.values().filter(|chain| chain.goal).count() as f32;
    best(interpretations.into_iter().filter_map(read), legs)
}

fn read(tree: &Tree<'_>) -> Option<Detection> {
    let top = body_top(tree)?;
    let (across, mut limb_pairs) = limb_pairs::find(tree, top);
    let (up, forward) = axes::find(tree, top, across, &limb_pairs);
    let floor = axes::floor(tree, top, up.vector());
    let creature = Creature { tree, top, up: up.vector(), forward: forward.vector(), floor };
    let left = creature.up.cross(creature.forward);
    for pair in &mut limb_pairs {
        if (pair.tip(tree, 0) - pair.tip(tree, 1)).dot(left) < 0.0 {
            pair.paths.reverse();
        }
    }
    limb_pairs.sort_by(|a, b| creature.frontness(b).total_cmp(&creature.frontness(a)));
    let (legs, others): (Vec<&LimbPair>, Vec<&LimbPair>) =
        limb_pairs.iter().partition(|pair| pair.stands(tree, creature.up, floor));

    let mut draft = Draft::new(tree, top);
    let head = creature.add_trunk(&mut draft, &limb_pairs, &legs, &others);
    for (letter, pair) in ('A'..='Z').zip(&legs) {
        for (side, path) in Side::BOTH.into_iter().zip(&pair.paths) {
            draft.chain(format!("{side:?}Leg{letter}"), creature.leg(path), true);
        }
    }
    creature.add_other_limbs(&mut draft, &others, head);
    let places = || tree.subtree(top).iter().map(|&joint| tree.at(joint));
    let size = (places().reduce(Vec3::max)? - places().reduce(Vec3::min)?).max_element();
    let leg = legs.first().map_or(0.1 * size, |pair| pair.length(tree));
    draft.find_root(tree.evidence.rest(), creature.up, floor, leg);
    let unit = CREATURE.unit(size, tree.evidence.hints.unit, &mut draft.notes);
    Some(draft.finish(Space { up, forward, unit })).filter(|found| !found.rig.chains.is_empty())
}

/// Whether a body that passes for a humanoid, with its torso along `torso`, is a spider, a centaur or a dragon. `arm` is a joint of what was taken for an arm.
pub(crate) fn has_more_legs(tree: &Tree<'_>, torso: Vec3, arm: usize) -> bool {
    let Some(top) = body_top(tree) else { return false };
    let (across, limb_pairs) = limb_pairs::find(tree, top);
    let (up, forward) = axes::find(tree, top, across, &limb_pairs);
    let floor = axes::floor(tree, top, up.vector());
    let mut legs: Vec<&LimbPair> = limb_pairs.iter().filter(|pair| pair.stands(tree, up.vector(), floor)).collect();
    let longest = legs.iter().map(|pair| pair.length(tree)).fold(0.0, f32::max);
    legs.retain(|pair| pair.length(tree) > 0.5 * longest);
    // The panels of a long skirt reach the floor too, but close together.
    let feet = || legs.iter().map(|pair| pair.tip(tree, 0).midpoint(pair.tip(tree, 1)).dot(forward.vector()));
    let spread = feet().fold(f32::MIN, f32::max) - feet().fold(f32::MAX, f32::min);
    let has_free_arms = !legs.iter().flat_map(|pair| &pair.paths).any(|path| path.contains(&arm));
    let is_raised = has_free_arms && cosine(torso, up.vector()) > 0.1;
    let is_sprawled =
        legs.iter().filter(|pair| pair.tip(tree, 0).distance(pair.tip(tree, 1)) > 0.6 * longest).count() > 2;
    let start = |pair: &LimbPair| tree.at(pair.paths[0][0]).dot(forward.vector());
    let apart = legs.iter().any(|pair| (start(pair) - start(legs[0])).abs() > 0.4 * longest);
    spread > 0.5 * longest && (is_sprawled || (is_raised && apart))
}

/// Whether the skin is on bones outside the body's own tree, or that tree is mostly controls.
fn is_in_pieces(tree: &Tree<'_>) -> bool {
    let Some(top) = body_top(tree) else { return true };
    let is_control = |&&joint: &&usize| tree.is_bare(joint) || tree.evidence.names[joint].is_control();
    let is_whole =
        if tree.evidence.skinned { tree.load[top] > 0.995 } else { tree.subtree(top).len() + 2 >= tree.order.len() };
    !is_whole || tree.subtree(top).iter().filter(is_control).count() * 2 > tree.subtree(top).len()
}

/// Passes over roots and hubs: joints with no skin that lie at the origin or hold only controls
/// beside the body.
fn body_top(tree: &Tree<'_>) -> Option<usize> {
    let evidence = tree.evidence;
    let tops = tree.order.iter().copied().filter(|&joint| tree.parent[joint].is_none());
    let weight = |&joint: &usize| tree.subtree(joint).len() as f32 * (1.0 + tree.load[joint]);
    let mut top = best(tops, weight).filter(|&top| tree.reach[top] > 0.0)?;
    let origin = evidence.skeleton.parent(top).map_or(Vec3::ZERO, |parent| tree.at(parent));
    while let Some(child) = best(tree.children[top].iter().copied(), weight) {
        let is_at_origin = tree.at(top).distance(origin) < 0.01 * tree.reach[top];
        let is_root = evidence.mass[top] == 0.0 && (is_at_origin || evidence.names[top].has(&["root"]));
        // Some rigs start in the middle of the back, with a half of the body to each side.
        let is_half = |&other: &usize| {
            let is_body = if evidence.skinned { tree.load[other] > 0.03 } else { !evidence.names[other].is_control() };
            other != child && is_body && tree.bone_length_below(other) > 0.4 * tree.bone_length_below(child)
        };
        if !is_root
            || tree.children[top].iter().any(is_half)
            || tree.height[child] < 3
            || tree.bone_length_below(child) < 0.4 * tree.bone_length_below(top)
        {
            break;
        }
        top = child;
    }
    Some(top)
}

impl Creature<'_> {
    fn ahead(&self, joint: usize) -> f32 {
        self.tree.at(joint).dot(self.forward)
    }

    fn frontness(&self, pair: &LimbPair) -> f32 {
        let path = &pair.paths[0];
        self.ahead(path[0]) + 0.3 * self.ahead(path[path.len() - 1])
    }

    /// Spine, neck, head and tail. Returns the head.
    fn add_trunk(
        &self,
        draft: &mut Draft<'_>,
        all: &[LimbPair],
        legs: &[&LimbPair],
        others: &[&LimbPair],
    ) -> Option<usize> {
        let (tree, top) = (self.tree, self.top);
        let in_limb = |joint: usize| {
            all.iter().flat_map(|pair| pair.branches).any(|branch| tree.is_ancestor_or_self(branch, joint))
        };
        let aside = |joint: usize| (tree.at(joint) - tree.at(top)).dot(self.up.cross(self.forward)).abs();
        let is_aside =
            |joint: usize| !all.is_empty() && tree.children[joint].is_empty() && aside(joint) > 0.02 * tree.reach[top];
        let central: Vec<usize> =
            tree.subtree(top)[1..].iter().copied().filter(|&joint| !in_limb(joint) && !is_aside(joint)).collect();
        let extent = |sign: f32, joint: usize| {
            let out = tree.at(joint) - tree.at(top);
            sign * out.dot(self.forward) + 0.5 * (tree.depth[joint] - tree.depth[top]) + sign * 0.3 * out.dot(self.up)
        };
        let names = &tree.evidence.names;
        let is_behind = |&joint: &usize| self.ahead(joint) < self.ahead(top) - 0.02 * tree.reach[top];
        let in_tail = |joint: usize| names[joint].has(&["tail"]);
        let rear = best(central.iter().copied().filter(|j| is_behind(j) || in_tail(*j)), |&joint| extent(-1.0, joint));
        let fore = central.iter().copied().filter(|joint| !is_behind(joint) && !in_tail(*joint));
        let is_all_tail = legs.is_empty() && rear.is_some_and(|rear| tree.below(top, rear).len() * 2 > central.len());
        let nose = best(fore, |&joint| extent(1.0, joint)).filter(|_| !is_all_tail || self.has_forebody(&central));

        let mut front = nose.map_or(Vec::new(), |nose| tree.below(top, nose));
        front.retain(|&joint| tree.evidence.is_bone(joint) && !tree.is_tip(joint));
        let wings = best(others, |pair| pair.length(tree)).filter(|pair| legs.len() < 2 && self.is_wing_sized(pair));
        let large = legs.iter().chain(wings);
        let chest = large.filter_map(|pair| front.iter().position(|&joint| joint == pair.junction)).max();
        let beyond = chest.map_or(0, |chest| chest + 1);
        let head = self.head(&front[beyond..]).map(|at| at + beyond).filter(|&at| at > 0 || !legs.is_empty());
        let spine_end = if chest.is_some() { beyond } else { head.unwrap_or(front.len()) };
        draft.chain(Part::Spine.chain_name(), front[..spine_end].iter().copied(), false);
        draft.chain(Part::Neck.chain_name(), front[spine_end..head.unwrap_or(spine_end)].iter().copied(), false);
        draft.chain(Part::Head.chain_name(), head.map(|at| front[at]), false);

        let mut back = rear.map_or(Vec::new(), |rear| tree.below(top, rear));
        back.retain(|&joint| tree.evidence.is_bone(joint) && !tree.is_tip(joint) && !front.contains(&joint));
        let rump = legs.iter().filter_map(|pair| back.iter().position(|&joint| joint == pair.junction)).max();
        let tail = back.split_off(rump.map_or(0, |rump| rump + 1));
        draft.chain("Rump", back, false);
        draft.chain("Tail", tail, false);
        head.map(|at| front[at])
    }

    /// Whether more than a jaw lies ahead of the first joint.
    fn has_forebody(&self, central: &[usize]) -> bool {
        central.iter().any(|&joint| self.ahead(joint) - self.ahead(self.top) > 0.15 * self.tree.reach[self.top])
    }

    /// The place of the head among the joints from the chest to the nose: where ears and jaw
    /// branch off, and the skin is densest.
    fn head(&self, joints: &[usize]) -> Option<usize> {
        let (tree, evidence) = (self.tree, self.tree.evidence);
        let heaviest = joints.iter().map(|&joint| evidence.mass[joint]).fold(f32::MIN_POSITIVE, f32::max);
        let score = |&at: &usize| {
            let joint = joints[at];
            2.0 * evidence.named(joint, Slot::Head).max(0.0)
                + 0.6 * (tree.children[joint].len().clamp(1, 3) - 1) as f32
                + evidence.mass[joint] / heaviest
                + 0.5 * (at + 1) as f32 / joints.len() as f32
        };
        // The root of a face lies on the head joint.
        let is_doubled = |at: usize| {
            at > 0
                && (tree.offset(joints[at]) < 0.002 * tree.reach[self.top] || evidence.names[joints[at]].has(&["face"]))
        };
        best(0..joints.len(), score).map(|at| at - usize::from(is_doubled(at)))
    }

    /// From the first long bone down to the first joint on the ground.
    fn leg(&self, path: &[usize]) -> Vec<usize> {
        let tree = self.tree;
        let length = tree.depth[path[path.len() - 1]] - tree.depth[path[0]];
        let height = |joint: usize| (tree.at(joint).dot(self.up) - self.floor) / length;
        let lowest = path[1..].iter().map(|&joint| height(joint)).fold(f32::MAX, f32::min);
        let is_far = |joint: usize| tree.depth[joint] - tree.depth[path[0]] > 0.7 * length;
        let last = path.iter().position(|&joint| is_far(joint) && height(joint) < lowest + 0.11);
        let mut leg = &path[..=last.unwrap_or(path.len() - 1).max(2).min(path.len() - 1)];
        while leg.len() > 3 && self.is_girdle(leg[0], leg[1], length) {
            leg = &leg[1..];
        }
        leg.to_vec()
    }

    /// A shoulder blade, a side of the pelvis or a mere anchor.
    fn is_girdle(&self, joint: usize, next: usize, leg: f32) -> bool {
        self.tree.offset(next) < 0.1 * leg
            || self.tree.evidence.names[joint].contains(&["scapula", "clav", "pelvis", "shoulder"])
    }

    fn is_wing_sized(&self, pair: &LimbPair) -> bool {
        pair.length(self.tree) > 0.15 * self.tree.reach[self.top]
    }

    /// Limbs that do not reach the ground: wings, a theropod's arms, fins, ears.
    fn add_other_limbs(&self, draft: &mut Draft<'_>, pairs: &[&LimbPair], head: Option<usize>) {
        let tree = self.tree;
        let mut taken: Vec<&str> = Vec::new();
        for pair in pairs {
            let says = |words: &[&str]| pair.paths[0].iter().any(|&joint| tree.evidence.names[joint].has(words));
            let on_head = head.is_some_and(|head| tree.is_ancestor_or_self(head, pair.junction));
            let span = score_if(!on_head, pair.length(tree) / tree.reach[self.top]);
            let kind = match () {
                () if says(&["wing"]) => "Wing",
                () if says(&["ear"]) => "Ear",
                () if says(&["fin", "flipper"]) => "Fin",
                () if says(&["antenna"]) => "Antenna",
                () if !on_head && says(&["arm", "upperarm", "forearm", "hand"]) => "Arm",
                () if span > 0.4 => "Wing",
                () if span > 0.15 => "Arm",
                () => continue,
            };
            let count = taken.iter().filter(|&&other| other == kind).count();
            let suffix = if count == 0 { String::new() } else { (count + 1).to_string() };
            taken.push(kind);
            for (side, path) in Side::BOTH.into_iter().zip(&pair.paths) {
                let kind = if kind == "Arm" { "Forelimb" } else { kind };
                draft.chain(format!("{side:?}{kind}{suffix}"), appendage(tree, path[0]), false);
            }
        }
    }
}
