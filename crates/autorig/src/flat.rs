//! A hierarchy for joints that all hang from one node, as ragdolls, rigid parts and some exporters leave them.

use glam::Vec3;
use rigcast_rig::Side;

use crate::reattach::distance_variation;
use crate::tree::{Tree, best, mean, score_if};
use crate::words::Slot;

/// Two legs, two arms and a body.
const MIN_PARTS: usize = 5;
/// The work grows with the square of this.
const MAX_PARTS: usize = 400;

struct Parts<'a> {
    tree: &'a Tree<'a>,
    /// By joint.
    sides: Vec<Option<Side>>,
    skin_ends: Vec<Option<Vec3>>,
    /// The body's greatest extent.
    size: f32,
}

/// `None` unless most joints are children of the topmost node.
pub(crate) fn interpretation<'a>(tree: &Tree<'a>) -> Option<Tree<'a>> {
    let evidence = tree.evidence;
    let mut members: Vec<bool> = (0..tree.parent.len()).map(|joint| tree.has(joint)).collect();
    let has_body = |joint: &usize| evidence.is_bone(*joint) || tree.load[*joint] > 0.0 || tree.height[*joint] > 1;
    let mut loose: Vec<usize> =
        tree.order.iter().copied().filter(|&j| tree.parent[j].is_none()).filter(has_body).collect();
    while let [hub] = loose[..] {
        loose = tree.children[hub].iter().copied().filter(has_body).collect();
        members[hub] = evidence.mass[hub] > 0.0 && loose.len() > 1;
        loose.extend(Some(hub).filter(|&hub| members[hub]));
    }
    let is_lone =
        |&&joint: &&usize| tree.subtree(joint)[1..].iter().all(|&below| !evidence.is_bone(below) || tree.is_tip(below));
    let lone = loose.iter().filter(is_lone).count();
    let joints = tree.order.iter().filter(|&joint| has_body(joint) && !tree.is_tip(*joint)).count();
    if !(MIN_PARTS..=MAX_PARTS).contains(&lone) || lone * 2 < joints || loose.len() > MAX_PARTS {
        return None;
    }
    let parts = Parts::new(tree, &loose);
    let pelvis = parts.pelvis(&loose)?;
    let (mut parent, mut moved) = (tree.parent.clone(), Vec::new());
    parent.iter_mut().for_each(|parent| *parent = parent.filter(|&parent| members[parent]));
    parent[pelvis] = None;
    // The tree grows from the pelvis, by the likeliest bone each time.
    let mut waiting: Vec<(usize, usize, f32)> = loose
        .iter()
        .filter(|&&joint| joint != pelvis)
        .map(|&joint| (joint, pelvis, parts.cost(pelvis, joint)))
        .collect();
    while let Some(next) = best(0..waiting.len(), |&place| -waiting[place].2) {
        let (placed, onto, _) = waiting.swap_remove(next);
        // A node that the others hang from in the file cannot follow one of them.
        if evidence.skeleton.ancestors_and_self(onto).any(|above| above == placed) {
            return None;
        }
        moved.extend(Some(placed).filter(|_| parent[placed].replace(onto) != Some(onto)));
        for (joint, onto, cost) in &mut waiting {
            let own = parts.cost(placed, *joint);
            if own < *cost {
                (*onto, *cost) = (placed, own);
            }
        }
    }
    Some(Tree::new(evidence, &members, parent, moved))
}

impl<'a> Parts<'a> {
    fn new(tree: &'a Tree<'a>, joints: &[usize]) -> Self {
        let places = || joints.iter().map(|&joint| tree.at(joint));
        let size = (places().fold(Vec3::MIN, Vec3::max) - places().fold(Vec3::MAX, Vec3::min)).max_element();
        let centre = places().sum::<Vec3>() / joints.len() as f32;
        // A body is flat enough to mirror from front to back too, but only its sides swap joints.
        let symmetry = |across: &Vec3| {
            let is_paired = |place: Vec3| {
                let image = centre + (place - centre).reflect(*across);
                image.distance(place) > 0.04 * size && places().any(|other| other.distance(image) < 0.02 * size)
            };
            mean(places().map(|place| score_if(is_paired(place), 1.0)))
        };
        let across = best(Vec3::AXES, symmetry).unwrap_or(Vec3::X);
        let names = &tree.evidence.names;
        let has_named_sides = joints.iter().filter(|&&joint| names[joint].side.is_some()).count() >= 4;
        let side = |joint: usize| match (tree.at(joint) - centre).dot(across) / size {
            _ if has_named_sides => names[joint].side,
            aside if aside.abs() < 0.012 => None,
            aside => Some(if aside > 0.0 { Side::Left } else { Side::Right }),
        };
        Self { tree, sides: (0..tree.parent.len()).map(side).collect(), skin_ends: tree.evidence.skin_ends(), size }
    }

    /// The lowest joint on the body's middle that is part of it.
    fn pelvis(&self, joints: &[usize]) -> Option<usize> {
        let (tree, evidence) = (self.tree, self.tree.evidence);
        let up = evidence.hints.up.map_or(Vec3::Y, |up| up.vector());
        let floor = joints.iter().map(|&joint| tree.at(joint).dot(up)).fold(f32::MAX, f32::min);
        best(joints.iter().copied().filter(|&joint| self.sides[joint].is_none()), |&joint| {
            let height = (tree.at(joint).dot(up) - floor) / self.size;
            let is_root = height < 0.1 && evidence.mass[joint] == 0.0;
            evidence.named(joint, Slot::Hips).max(0.0)
                - height
                - score_if(is_root || evidence.names[joint].is_accessory(), 2.0)
        })
    }

    /// How unlikely it is that a bone joins the two, as a length.
    fn cost(&self, parent: usize, child: usize) -> f32 {
        let (tree, names) = (self.tree, &self.tree.evidence.names);
        let (start, place) = (tree.at(parent), tree.at(child));
        let gap = self.skin_ends[parent].map_or(start.distance(place), |end| {
            let along = ((place - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
            place.distance(start.lerp(end, along)) + 0.25 * place.distance(end)
        });
        let crosses_sides = self.sides[parent].is_some_and(|side| self.sides[child] != Some(side));
        let crosses_fingers = names[parent].digit().is_some_and(|digit| names[child].digit() != Some(digit));
        let is_idle = tree.is_bare(parent) && !tree.is_bare(child) && names[parent].slots().is_empty();
        let is_aside = names[parent].is_twist() || names[parent].is_control() || names[parent].is_accessory();
        let (above, below) = (names[parent].slots(), names[child].slots());
        let is_out_of_order = !above.is_empty()
            && !below.is_empty()
            && !above.iter().any(|above| below.iter().any(|below| above.can_carry(*below)));
        gap + 4.0 * distance_variation(tree, parent, child)
            + self.size
                * (score_if(crosses_sides || crosses_fingers || is_out_of_order, 1.0)
                    + score_if(is_idle || is_aside, 0.1))
    }
}
