//! The fingers of a hand, and which is which.

use glam::Vec3;
use rigcast_rig::Digit;

use super::limbs::{self, Limb};
use crate::tree::{Tree, best, cosine, mean};

pub(crate) struct Finger {
    pub digit: Digit,
    pub metacarpal: Option<usize>,
    /// One to three joints.
    pub joints: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Hand {
    pub fingers: Vec<Finger>,
    /// Bones of the hand that hang from the forearm beside the one taken for the hand.
    pub beside: Vec<usize>,
}

/// Where a rig has no hand joint, its palm bones and thumb all hang from the forearm.
pub(super) fn palm_bones(tree: &Tree<'_>, arm: Limb) -> Vec<usize> {
    let wrist = arm[2];
    let is_palm = |&joint: &usize| {
        let name = &tree.evidence.names[joint];
        tree.at(joint).distance(tree.at(wrist)) < 0.15 * limbs::length(tree, arm)
            && tree.children[joint].iter().any(|&child| !tree.is_tip(child))
            && !(name.is_twist() || name.is_control() || name.is_accessory() || name.is_corrective())
    };
    let is_forearm = tree.offset(wrist) > 0.2 * limbs::length(tree, arm);
    let siblings = tree.parent[wrist].filter(|_| is_forearm).map_or(&[][..], |forearm| &tree.children[forearm]);
    let palms: Vec<usize> = siblings.iter().copied().filter(is_palm).collect();
    if palms.len() >= 3 && palms.iter().all(|&palm| tree.children[palm].len() == 1) { palms } else { Vec::new() }
}

/// The joint that stands for the hand: of several palm bones at the wrist, the middle one.
pub(super) fn wrist(tree: &Tree<'_>, arm: Limb) -> usize {
    let mut palms = palm_bones(tree, arm);
    let longest = palms.iter().map(|&palm| tree.reach[palm]).fold(0.0, f32::max);
    palms.retain(|&palm| tree.reach[palm] > 0.6 * longest);
    let knuckle = |palm: usize| tree.at(tree.children[palm][0]);
    let centre = palms.iter().map(|&palm| knuckle(palm)).sum::<Vec3>() / palms.len() as f32;
    best(palms, |&palm| -knuckle(palm).distance(centre)).unwrap_or(arm[2])
}

pub(crate) fn find(tree: &Tree<'_>, arm: Limb) -> Hand {
    let wrist = arm[2];
    let mut beside = palm_bones(tree, arm);
    beside.retain(|&palm| palm != wrist);
    let mut paths = Vec::new();
    for &start in tree.children[wrist].iter().chain(&beside) {
        collect_paths(tree, start, 0, &mut paths);
    }
    let named = |path: &[usize]| path.iter().find_map(|&joint| tree.evidence.names[joint].digit());
    let is_called_finger = |path: &[usize]| {
        named(path).is_some() || path.iter().any(|&joint| tree.evidence.names[joint].contains(&["finger", "digit"]))
    };
    let is_aside = |path: &[usize]| {
        let name = &tree.evidence.names[path[0]];
        name.is_accessory() || name.is_control() || name.is_twist() || name.contains(&["slot", "attach", "hold"])
    };
    let arm_length = limbs::length(tree, arm);
    let is_finger = |path: &Vec<usize>| {
        let reach = tree.at(path[path.len() - 1]).distance(tree.at(wrist));
        let is_shaped = path.len() >= 2 && reach < arm_length && !is_aside(path) && !tree.is_bare(path[0]);
        !tree.is_tip(path[0]) && tree.evidence.is_bone(path[0]) && (is_called_finger(path) || is_shaped)
    };
    paths.retain(is_finger);
    if matches!(&paths[..], [only] if only.len() < 3 && !is_called_finger(only)) {
        paths.clear();
    }
    paths.sort_by_key(|path| (!is_called_finger(path), std::cmp::Reverse(path.len().min(3))));
    let called = paths.iter().filter(|path| is_called_finger(path)).count();
    paths.truncate(if called >= 4 { called.min(5) } else { 5 });

    let by_name: Vec<Digit> = paths.iter().filter_map(|path| named(path)).collect();
    let is_distinct = by_name.iter().enumerate().all(|(at, digit)| !by_name[..at].contains(digit));
    let digits = if by_name.len() == paths.len() && is_distinct {
        by_name
    } else {
        by_place(tree, wrist, &paths, paths.iter().position(|path| named(path) == Some(Digit::Thumb)))
    };
    let mut fingers: Vec<Finger> =
        paths.into_iter().zip(digits).filter_map(|(path, digit)| finger(tree, wrist, path, digit)).collect();
    fingers.sort_by_key(|finger| finger.digit);
    Hand { fingers, beside }
}

/// One path for each finger at or below `start`, which may be a carpal that several share.
fn collect_paths(tree: &Tree<'_>, start: usize, depth: usize, paths: &mut Vec<Vec<usize>>) {
    let path = tree.longest_path(start);
    let branches = |joint: usize| {
        let is_long = move |child: &&usize| tree.offset(**child) + tree.reach[**child] > 0.45 * tree.reach[joint];
        tree.children[joint].iter().filter(|&&child| tree.height[child] >= 2).filter(is_long)
    };
    match path.iter().take(2).find(|&&joint| branches(joint).count() >= 2).filter(|_| depth < 3) {
        Some(&carpal) => branches(carpal).for_each(|&child| collect_paths(tree, child, depth + 1, paths)),
        None => paths.push(path),
    }
}

/// The thumb starts nearest the wrist and points away from the rest, which lie in a row from it.
fn by_place(tree: &Tree<'_>, wrist: usize, paths: &[Vec<usize>], named_thumb: Option<usize>) -> Vec<Digit> {
    let knuckle = |at: usize| tree.at(paths[at][usize::from(has_metacarpal(tree, wrist, &paths[at]))]);
    let tip = |at: usize| tree.at(paths[at][paths[at].len() - 1]);
    let others = |at: usize| (0..paths.len()).filter(move |&other| other != at);
    let apartness = |at: usize| {
        let out = |at: usize| knuckle(at).distance(tree.at(wrist));
        let nearness = 1.0 - out(at) / mean(others(at).map(out)).max(f32::MIN_POSITIVE);
        let heading = |at: usize| tip(at) - tree.at(paths[at][0]);
        nearness + 1.0 - mean(others(at).map(|other| cosine(heading(at), heading(other))))
    };
    let is_plain = |&at: &usize| paths.len() == 5 || (paths.len() > 1 && apartness(at) > 0.2);
    let thumb = named_thumb.or_else(|| best(0..paths.len(), |&at| apartness(at)).filter(is_plain));
    let mut row: Vec<usize> = (0..paths.len()).filter(|&at| Some(at) != thumb).collect();
    let spans = row.iter().flat_map(|&a| row.iter().map(move |&b| (a, b))).map(|(a, b)| knuckle(a) - knuckle(b));
    let line = best(spans, |span| span.length()).unwrap_or_default();
    let centre = row.iter().map(|&at| knuckle(at)).sum::<Vec3>() / row.len() as f32;
    // With no thumb to go by, the shorter end of the row is the little finger's.
    let toward_pinky = match thumb {
        Some(thumb) => (centre - tip(thumb).midpoint(knuckle(thumb))).dot(line),
        None => -row.iter().map(|&at| (knuckle(at) - centre).dot(line) * tip(at).distance(tree.at(wrist))).sum::<f32>(),
    };
    let place = |at: usize| knuckle(at).dot(line) * toward_pinky.signum();
    row.sort_by(|&a, &b| place(a).total_cmp(&place(b)));
    let digit = |at: usize| row.iter().position(|&other| other == at).map_or(0, |place| place + 1);
    (0..paths.len()).map(|at| Digit::ALL[digit(at).min(4)]).collect()
}

/// A metacarpal starts near the wrist, and is longer than the way to it.
fn has_metacarpal(tree: &Tree<'_>, wrist: usize, path: &[usize]) -> bool {
    let name = &tree.evidence.names[path[0]];
    let [first, second, ..] = path[..] else { return false };
    let joints = path.iter().filter(|&&joint| !tree.is_tip(joint)).count();
    let is_long =
        tree.at(first).distance(tree.at(wrist)) < [0.5, 1.0, 1.5][joints.clamp(3, 5) - 3] * tree.offset(second);
    !tree.is_tip(second) && (name.contains(&["carpal", "palm", "inhand"]) || (is_long && path.len() > 2))
}

fn finger(tree: &Tree<'_>, wrist: usize, path: Vec<usize>, digit: Digit) -> Option<Finger> {
    let metacarpal = (digit != Digit::Thumb && has_metacarpal(tree, wrist, &path)).then_some(path[0]);
    let is_joint = |&joint: &usize| Some(joint) != metacarpal && !tree.is_tip(joint) && tree.evidence.is_bone(joint);
    let joints: Vec<usize> = path.into_iter().filter(is_joint).take(3).collect();
    (!joints.is_empty()).then_some(Finger { digit, metacarpal, joints })
}
