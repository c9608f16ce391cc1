//! Candidates for a pair of arms or legs, scored from what does not depend on the pose.
//!
//! Scores add up like log odds: a point is a fair hint, and three are hard to overrule.

use rigcast_math::geometry::squared;
use std::cell::OnceCell;

use indexmap::IndexSet;

use super::hands::palm_bones;
use crate::tree::{Tree, cosine, mean, score_if};
use crate::words::{Name, Slot};

/// How far up from a limb's end its first joint is looked for.
const MAX_JOINTS: usize = 18;
/// The penalty for a limb of one bone: as much as for a second bone of two thirds the length.
const ONE_BONE: f32 = 1.0;
const KEPT_LIMBS: usize = 400;
const KEPT_PAIRS: usize = 48;
const KEPT_FOR_A_BRANCH: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Arm,
    Leg,
}

/// Which limbs are looked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Search {
    /// Those of two bones and a hand or foot, alike on both sides.
    Whole,
    /// Also those of one bone, and those that end in a stump.
    Short,
}

/// Shoulder, elbow and wrist; or hip, knee and ankle. A limb of one bone has its first joint twice.
pub(crate) type Limb = [usize; 3];

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub limbs: [Limb; 2],
    /// The joint that both hang from.
    pub junction: usize,
    pub length: f32,
    pub score: f32,
}

pub(super) fn length(tree: &Tree<'_>, limb: Limb) -> f32 {
    tree.depth[limb[2]] - tree.depth[limb[0]]
}

fn bones(tree: &Tree<'_>, limb: Limb) -> [f32; 2] {
    [0, 1].map(|bone| tree.depth[limb[bone + 1]] - tree.depth[limb[bone]])
}

pub(super) fn is_short(tree: &Tree<'_>, limb: Limb) -> bool {
    limb[0] == limb[1] || tree.evidence.is_added(limb[2]) || tree.evidence.names[limb[2]].is_tip()
}

/// Whether its names, or the fingers or foot at its end, leave no doubt of what it is.
pub(super) fn is_certain(tree: &Tree<'_>, kind: Kind, limb: Limb) -> bool {
    let slots = if kind == Kind::Arm { Slot::ARM } else { Slot::LEG };
    let is_named = limb.into_iter().zip(slots).all(|(joint, slot)| tree.evidence.named(joint, slot) > 0.0);
    is_named
        || match kind {
            Kind::Arm => digits(tree, limb) >= 3,
            Kind::Leg => (0.05..0.4).contains(&(tree.reach[limb[2]] / length(tree, limb))),
        }
}

/// Candidates for one limb, ignoring the other side. The best comes first.
pub(super) fn singles(tree: &Tree<'_>, kind: Kind) -> Vec<Limb> {
    candidates(tree, kind, Search::Short).into_iter().map(|candidate| candidate.limb).collect()
}

/// The best pairs, with a few readings of each pair of branches.
pub(super) fn pairs(tree: &Tree<'_>, kind: Kind, search: Search) -> Vec<Pair> {
    let limbs = candidates(tree, kind, search);
    let (mut forks, mut kept) = (Forks::new(tree, &limbs), Vec::<Vec<(usize, Pair)>>::new());
    let mut by_start = vec![Vec::new(); forks.starts.len()];
    forks.start_of.iter().enumerate().for_each(|(candidate, &start)| by_start[start].push(candidate));
    let ranked = |a: &(usize, Pair), b: &(usize, Pair)| b.1.score.total_cmp(&a.1.score).then(a.0.cmp(&b.0));
    for (first, a) in limbs.iter().enumerate() {
        for (start, others) in by_start.iter().enumerate() {
            let others = &others[others.partition_point(|&second| second <= first)..];
            let Some((junction, fork)) = others.first().and_then(|_| forks.of(first, start)) else { continue };
            kept.resize_with(kept.len().max(fork + 1), Vec::new);
            let kept = &mut kept[fork];
            for &second in others {
                let (b, to_beat) = (&limbs[second], kept.get(KEPT_FOR_A_BRANCH - 1).map(|(_, pair)| pair.score));
                // Candidates come best first, so none after this one can do better.
                if to_beat.is_some_and(|to_beat| at_best(a, b) < to_beat) {
                    break;
                }
                if let Some(pair) = pair(tree, kind, [a, b], junction, to_beat) {
                    let found = (first * limbs.len() + second, pair);
                    kept.insert(kept.partition_point(|known| ranked(known, &found).is_lt()), found);
                    kept.truncate(KEPT_FOR_A_BRANCH);
                }
            }
        }
    }
    let mut pairs = kept.concat();
    pairs.sort_by(ranked);
    pairs.into_iter().map(|(_, pair)| pair).take(KEPT_PAIRS).collect()
}

/// Finds the common ancestor of two candidates. Many start at one joint, so the results are cached.
struct Forks<'a> {
    tree: &'a Tree<'a>,
    /// The joints that candidates start at, and each candidate's place among them.
    starts: IndexSet<usize>,
    start_of: Vec<usize>,
    answers: Vec<OnceCell<Option<(usize, usize)>>>,
    branches: IndexSet<[Option<usize>; 2]>,
}

impl<'a> Forks<'a> {
    fn new(tree: &'a Tree<'a>, limbs: &[Candidate]) -> Self {
        let mut starts = IndexSet::new();
        let start_of = limbs.iter().map(|candidate| starts.insert_full(candidate.limb[0]).0).collect();
        Self { tree, answers: vec![OnceCell::new(); starts.len().pow(2)], starts, start_of, branches: IndexSet::new() }
    }

    /// For a candidate and one of the `starts`: their junction, and a number for the pair of branches from it.
    /// `None` if one hangs from the other.
    fn of(&mut self, candidate: usize, start: usize) -> Option<(usize, usize)> {
        let (tree, places) = (self.tree, [self.start_of[candidate], start]);
        *self.answers[places[0] * self.starts.len() + places[1]].get_or_init(|| {
            let [a, b] = places.map(|place| self.starts[place]);
            let junction = tree.junction(a, b).filter(|_| !tree.related(a, b))?;
            let mut branches =
                [a, b].map(|start| tree.ancestors_and_self(start).find(|&up| tree.parent[up] == Some(junction)));
            branches.sort_unstable();
            Some((junction, self.branches.insert_full(branches).0))
        })
    }
}

struct Candidate {
    limb: Limb,
    bones: [f32; 2],
    named: f32,
    score: f32,
    /// Its last bone may be of any length: a stump, a peg or a gun.
    is_short: bool,
}

fn candidates(tree: &Tree<'_>, kind: Kind, search: Search) -> Vec<Candidate> {
    let evidence = tree.evidence;
    let slots = if kind == Kind::Arm { Slot::ARM } else { Slot::LEG };
    let names: Vec<[f32; 3]> = (0..tree.parent.len()).map(|j| slots.map(|slot| evidence.named(j, slot))).collect();
    let twists: Vec<bool> = evidence.names.iter().map(Name::is_twist).collect();
    let tips: Vec<bool> = (0..tree.parent.len()).map(|joint| tree.is_tip(joint)).collect();
    let mut found: Vec<Candidate> = Vec::new();
    let keep_best = |found: &mut Vec<Candidate>, count: usize| {
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found.truncate(count);
    };
    // Each export from Blender adds an `_end` to the last one. Only the first marks where a bone ends.
    let is_past_end = |&joint: &usize| {
        let is_marker = |joint: usize| evidence.names[joint].is_tip() && evidence.mass[joint] == 0.0;
        tree.parent[joint].is_some_and(is_marker) && tree.subtree(joint).iter().all(|&below| is_marker(below))
    };
    for end in tree.order.iter().copied().filter(|joint| !is_past_end(joint)) {
        let above: Vec<usize> = tree.ancestors_and_self(end).take(MAX_JOINTS).collect();
        let two_bones = (1..above.len()).flat_map(|middle| (middle + 1..above.len()).map(move |top| (middle, top)));
        let one_bone = (search == Search::Short && above.len() > 1).then_some((1, 1));
        for (middle, top) in two_bones.chain(one_bone) {
            let limb = [above[top], above[middle], end];
            let (bones, is_short) = (bones(tree, limb), search == Search::Short && is_short(tree, limb));
            let fits = if middle == top {
                bones[1] > 0.0
            } else {
                bones[0] > 0.0 && (0.25..4.0).contains(&(bones[1] / bones[0]))
            };
            if fits {
                // A stump's end has no name to go by, nor has the knee that a limb lacks.
                let is_nameless = |place: usize| is_short && (place == 1 && middle == top || place == 2 && tips[end]);
                let named = (0..3).filter(|&place| !is_nameless(place)).map(|place| names[limb[place]][place]).sum();
                let score = named + proportions(kind, bones) - 0.1 * top as f32;
                found.push(Candidate { limb, bones, named, score, is_short });
            }
        }
        if found.len() > 64 * KEPT_LIMBS {
            keep_best(&mut found, 8 * KEPT_LIMBS);
        }
    }
    keep_best(&mut found, 8 * KEPT_LIMBS);
    for Candidate { limb, bones, named, score, .. } in &mut found {
        *score = *named
            + proportions(kind, *bones)
            + joints(tree, &twists, *limb)
            + extremity(tree, kind, *limb, tips[limb[2]]);
    }
    keep_best(&mut found, KEPT_LIMBS);
    found
}

/// Long limbs with bones of like length are the likeliest.
fn proportions(kind: Kind, [upper, lower]: [f32; 2]) -> f32 {
    let usual = if kind == Kind::Arm { -0.1 } else { 0.0 };
    let unevenness =
        if upper > 0.0 { libm::log1pf(squared((libm::logf(lower / upper) - usual) / 0.3)) } else { ONE_BONE };
    1.5 * libm::logf(upper + lower) - unevenness
}

/// A limb bends at its middle joint alone, and carries skin all along.
fn joints(tree: &Tree<'_>, twists: &[bool], limb: Limb) -> f32 {
    let evidence = tree.evidence;
    let mut score = 0.0;
    for (bone, length) in bones(tree, limb).into_iter().enumerate().filter(|(_, length)| *length > 0.0) {
        let (from, to) = (limb[bone], limb[bone + 1]);
        for joint in tree.between(from, to).into_iter().filter(|&joint| !twists[joint]) {
            score -= match (tree.depth[joint] - tree.depth[from]) / length {
                0.02..0.24 | 0.7..0.98 => 0.75,
                0.24..0.7 => 0.35,
                _ => 0.0,
            };
        }
        if tree.parent[to] != Some(from) {
            let slack = evidence.poses.iter().map(|pose| 1.0 - pose[from].distance(pose[to]) / length);
            score -= (25.0 * slack.fold(0.0, f32::max)).min(3.0);
        }
        score -= score_if(evidence.skinned && tree.load[from] - tree.load[to] < 1e-6, 1.5);
    }
    for joint in limb {
        let is_doubled = tree.parent[joint].is_some() && tree.offset(joint) < 0.01 * length(tree, limb);
        score -= score_if(!evidence.is_bone(joint) && !evidence.is_added(joint) && evidence.mass[joint] == 0.0, 1.0)
            + score_if(is_doubled, 0.05);
        score += score_if(evidence.mass[joint] > 0.0, 0.1);
    }
    let bends = evidence.poses.iter().map(|pose| cosine(pose[limb[1]] - pose[limb[0]], pose[limb[2]] - pose[limb[1]]));
    let (least, most) = bends.fold((1.0_f32, -1.0_f32), |(least, most), bend| (least.min(bend), most.max(bend)));
    score + score_if(most - least > 0.03, 0.7)
}

/// They may hang from a palm joint just past the wrist, or beside it from the forearm.
fn digits(tree: &Tree<'_>, limb: Limb) -> usize {
    let branches = |joint: usize| tree.children[joint].iter().filter(|&&child| tree.height[child] >= 2).count();
    let palms = tree.children[limb[2]].iter().filter(|&&child| tree.offset(child) < 0.12 * length(tree, limb));
    palms.map(|&palm| branches(palm)).fold(branches(limb[2]), usize::max).max(palm_bones(tree, limb).len())
}

/// An arm ends in fingers, and a leg in a foot that sticks out from the shin.
fn extremity(tree: &Tree<'_>, kind: Kind, limb: Limb, is_tip: bool) -> f32 {
    let [_, middle, end] = limb;
    let tip = tree.longest_path(end).pop().unwrap_or(end);
    let sticks_out = |pose: &Vec<glam::Vec3>| {
        tip != end && (-0.5..0.8).contains(&cosine(pose[end] - pose[middle], pose[tip] - pose[end]))
    };
    let shape = match kind {
        Kind::Arm => [0.0, 0.0, 0.5, 1.5][digits(tree, limb).min(3)],
        Kind::Leg => {
            mean(tree.evidence.poses.iter().map(|pose| score_if(sticks_out(pose), 1.0))) - score_if(tip == end, 0.3)
        }
    };
    shape - score_if(is_tip, 1.5) - score_if(tree.is_bare(end), 0.7)
}

/// Hair, cloth and feathers run on in even steps, past where a limb would start or end.
fn is_strand(tree: &Tree<'_>, junction: usize, limb: Limb) -> bool {
    let joints = [tree.between(junction, limb[2]), tree.longest_path(limb[2])].concat();
    let steps: Vec<_> = joints.windows(2).map(|bone| tree.at(bone[1]) - tree.at(bone[0])).collect();
    let is_even = |run: &[glam::Vec3]| run.iter().all(|step| step.distance(run[0]) < 0.2 * run[0].length());
    // A limb whose bones are each halved by a twist joint has four even steps, and no more.
    let own = tree.below(limb[0], limb[2]).len();
    steps.windows(own + 1).any(is_even)
}

/// The score of two limbs that are named as left and right, and faultless as a pair.
fn at_best(a: &Candidate, b: &Candidate) -> f32 {
    (a.score + b.score) / 2.0 + 0.5
}

/// `None` too for a pair that cannot reach `to_beat`.
fn pair(tree: &Tree<'_>, kind: Kind, [a, b]: [&Candidate; 2], junction: usize, to_beat: Option<f32>) -> Option<Pair> {
    let limbs = [a.limb, b.limb];
    let unlike = |bone: usize| (a.bones[bone] / b.bones[bone]).max(b.bones[bone] / a.bones[bone]) - 1.0;
    let totals = [a, b].map(|limb| limb.bones[0] + limb.bones[1]);
    let unlike = match [a, b].map(|limb| limb.bones[0] > 0.0) {
        [false, false] => 2.0 * unlike(1),
        [true, true] if a.is_short != b.is_short || a.is_short && kind == Kind::Arm => unlike(0) + unlike(1).min(0.15),
        [true, true] => unlike(0) + unlike(1),
        // A peg leg reaches the floor too, but an arm may stop anywhere.
        _ if kind == Kind::Leg => 0.15 + ((totals[0] / totals[1]).max(totals[1] / totals[0]) - 1.2).max(0.0),
        _ => 0.3,
    };
    // Names can vouch for a character with one limb larger than the other.
    if (unlike > 0.45 && a.named.min(b.named) < 2.0)
        || to_beat.is_some_and(|to_beat| at_best(a, b) - 4.0 * unlike.min(0.6) < to_beat)
    {
        return None;
    }
    let length = mean(limbs.map(|limb| length(tree, limb)));
    let leads = limbs.map(|limb| (tree.depth[limb[0]] - tree.depth[junction]) / length);
    let beyond = tree.reach[a.limb[2]].min(tree.reach[b.limb[2]]) / length;
    let width = tree.at(a.limb[0]).distance(tree.at(b.limb[0])) / length;
    let narrowest = if kind == Kind::Arm { 0.25 } else { 0.1 };
    let sides = match limbs.map(|limb| tree.evidence.names[limb[1]].side) {
        [Some(a), Some(b)] => 0.5 - score_if(a == b, 3.5),
        _ => 0.0,
    };
    let is_bone = |&joint: &usize| tree.offset(joint) > 0.1 * length;
    let leading = tree.below(junction, a.limb[0]).into_iter().skip(1).filter(is_bone).count();
    let is_uneven =
        a.is_short == b.is_short && tree.below(junction, a.limb[2]).len() != tree.below(junction, b.limb[2]).len();
    let score = (a.score + b.score) / 2.0 + sides
        - 4.0 * unlike.min(0.6)
        - 4.0 * (leads[0] - leads[1]).abs()
        - (mean(leads) - 0.7).max(0.0)
        - 0.6 * leading.saturating_sub(1).min(3) as f32
        - score_if(digits(tree, a.limb) < 3, (3.0 * (beyond - 0.5)).clamp(0.0, 2.0))
        - 2.5 * (1.0 - width / narrowest).max(0.0)
        - score_if(is_uneven, 0.5)
        - score_if(kind == Kind::Leg && mean(leads) > 0.9, 1.5)
        - score_if(is_strand(tree, junction, a.limb) && digits(tree, a.limb) < 3, 1.5);
    Some(Pair { limbs, junction, length, score })
}
